"""Finds a pretrained encoder: in a folder, in the Hugging Face cache, or on the hub."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils.tqdm import disable_progress_bars

from irostereo.errors import ModelError

_SMALL_FILES = [
    "config.json",
    "tokenizer*.json",
    "*tokens*.json",
    "vocab.*",
    "merges.txt",
    "*.model",
    "bpe.codes",
]
# bertweet has only the second, which transformers reads with torch's loader for plain tensors.
_WEIGHT_FILES = ["model.safetensors", "pytorch_model.bin"]
# Any one of these sets of files makes a tokenizer.
_VOCABULARIES = (["tokenizer.json"], ["vocab.txt"], ["vocab.json", "merges.txt"], ["*.model"])


def locate_encoder(reference: str, config_only: bool = False) -> tuple[Path, str | None]:
    """The folder of `reference`, and `name@commit` if it comes from the hub.

    `reference` is a folder, or a hub name with an optional `@revision`.
    """
    if (folder := Path(reference).expanduser()).is_dir():
        return folder, None
    if reference.startswith((".", "/", "~")):
        raise ModelError(f"{reference}: no such encoder folder")
    folder = fetch_encoder(reference, config_only)
    return folder, f"{reference.partition('@')[0]}@{folder.name}"


@contextmanager
def quiet_hub() -> Iterator[None]:
    """The hub client warns about every retry, and draws its bars into log files too."""
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
            yield
    finally:
        logger.setLevel(level)


def _has(folder: Path, *patterns: str) -> bool:
    return all(any(path.is_file() for path in folder.glob(pattern)) for pattern in patterns)


@quiet_hub()
def fetch_encoder(reference: str, config_only: bool = False) -> Path:
    """Uses the network only for what is not in the cache."""
    name, _, revision = reference.partition("@")
    failure: object = "it lacks a config, a tokenizer or weights for PyTorch"
    for cached in (True, False):
        if not (cached or config_only):
            logging.getLogger("irostereo").info("downloading the encoder %s", name)
        for weights in _WEIGHT_FILES:
            try:
                folder = Path(
                    snapshot_download(
                        name,
                        revision=revision or None,
                        allow_patterns=["config.json"] if config_only else [*_SMALL_FILES, weights],
                        local_files_only=cached,
                    )
                )
            except HFValidationError as error:
                raise ModelError(
                    f"{reference}: neither an encoder folder nor a hub name"
                ) from error
            # The hub client passes on its HTTP library's errors, which have no common base.
            except Exception as error:
                failure = str(error).strip().splitlines()[0] if str(error).strip() else repr(error)
                break
            is_whole = any(_has(folder, weights, *files) for files in _VOCABULARIES)
            if _has(folder, "config.json") and (is_whole or config_only):
                return folder
    raise ModelError(
        f"the encoder {reference} is not in the Hugging Face cache and could not be downloaded "
        f"({failure}). With a network, run `irostereo fetch MODEL` or `hf download {name}"
        f"{f' --revision {revision}' if revision else ''}`; for an offline machine, copy "
        "~/.cache/huggingface/hub to it afterwards."
    )
