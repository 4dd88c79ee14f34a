"""A folder for a model that has not been saved."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class TemporaryFolder:
    """Goes when this object does. A copy or a pickle gets a folder of its own with the files."""

    def __init__(self, files: Mapping[str, bytes] | None = None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="irostereo-"))
        weakref.finalize(self, _remove, self.path, os.getpid())
        for name, content in (files or {}).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content)

    def __reduce__(self) -> tuple[Any, ...]:
        files = filter(Path.is_file, self.path.rglob("*"))
        return TemporaryFolder, (
            {path.relative_to(self.path).as_posix(): path.read_bytes() for path in files},
        )


def _remove(path: Path, owner: int) -> None:
    # A forked process shares the folder, and must leave it to its parent.
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)
