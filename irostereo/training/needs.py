"""Says what a training will take, before its slow part starts."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from irostereo.progress import duration, log
from irostereo.systems.base import Needs

# The interpreter and its libraries, and for each character of the corpus the text in memory.
_BASE_BYTES = 200_000_000
_BYTES_PER_CHARACTER = 4


def announce(lang: str, each: Sequence[Needs | None], characters: int, cache: Path) -> None:
    """Silent unless every system can tell."""
    known = [needs for needs in each if needs]
    if len(known) < len(each):
        return
    memory, disk, seconds = map(sum, zip(*known, strict=True))
    memory += _BASE_BYTES + _BYTES_PER_CHARACTER * characters
    message = f"{lang} needs about {memory / 1e9:.1f} GB of memory"
    if disk:
        message += (
            f" and {disk / 1e9:.1f} GB of disk for its cache. Filling that takes about "
            f"{duration(seconds)}, and the members train after it"
        )
    log.info("%s", message)
    present = next(folder for folder in (cache, *cache.absolute().parents) if folder.exists())
    if disk > (free := shutil.disk_usage(present).free):
        log.warning("%s has only %.1f GB free; --cache names another folder", cache, free / 1e9)
