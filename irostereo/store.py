"""Whole-or-nothing writes, and the file types that a model is made of."""

import errno
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from irostereo.errors import ModelError, OutputError

Array = NDArray[Any]
Arrays = dict[str, Array]


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path, in `scratch` or beside `path`, that becomes `path` on success."""
    temporary = (scratch or path.parent) / f".irostereo-{uuid.uuid4().hex}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch()
        # safetensors makes its files private, which would lock out a container's other users.
        usual_mode = temporary.stat().st_mode
        yield temporary
        temporary.chmod(usual_mode)
        _move(temporary, path)
    except (OSError, SafetensorError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OutputError(f"{path}: cannot be written: {cause}") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _move(source: Path, target: Path) -> None:
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # The target's folder is a link to another disk, or a mount.
        with replacing(target) as beside:
            shutil.copyfile(source, beside)


def require_writable(folder: Path) -> None:
    """Fail now, without creating anything, if files cannot be made in `folder`."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise OutputError(f"{folder}: cannot be written, as {nearest} is not a writable folder")


def write_text(path: Path, text: str, scratch: Path | None = None) -> None:
    with replacing(path, scratch) as temporary:
        temporary.write_bytes(text.encode(errors="backslashreplace"))


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    with replacing(path) as temporary:
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        safetensors.numpy.save_file(contiguous, temporary)


def read_arrays(path: Path) -> Arrays:
    try:
        return safetensors.numpy.load_file(path)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{path}: cannot be read: {error}") from error


def nest(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    """Name `arrays` so that they can share a file with others; `section` gets them back."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(arrays: Mapping[str, Array], prefix: str) -> Arrays:
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*values: object) -> str:
    """A digest of JSON-like values that is the same in every process."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def derived_seed(*values: object) -> int:
    return int(fingerprint(*values)[:7], 16)
