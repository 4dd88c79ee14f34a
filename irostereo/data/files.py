"""Files on disk or in a zip archive, as bytes and as lines of text."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from irostereo.errors import DataError

File = Path | zipfile.Path

_DEEPEST_FOLDER = 20


def visible(folder: File) -> Iterator[File]:
    """A folder's contents in order, without what macOS and Office leave in it."""
    for name in sorted(child.name for child in folder.iterdir()):
        if not name.startswith((".", "~$")) and name != "__MACOSX":
            yield folder / name


def subfolders(folder: File) -> list[File]:
    """The folders inside, but no link that leads back up."""
    found = [child for child in visible(folder) if child.is_dir()]
    if isinstance(folder, zipfile.Path):
        if folder.at.count("/") > _DEEPEST_FOLDER:
            raise DataError(f"{folder}: over the limit of {_DEEPEST_FOLDER} folders deep")
        return found
    above = {path.resolve() for path in (folder, *folder.parents)}
    return [child for child in found if Path(str(child)).resolve() not in above]


def spelt_out(folder: File) -> Any:
    """`.` and `..` have neither a name nor a parent until they are resolved."""
    return folder.resolve() if isinstance(folder, Path) and folder.name in ("", "..") else folder


def suffix(file: File) -> str:
    """`.csv` for `a.csv` and `a.CSV.gz`."""
    return Path(file.name.lower().removesuffix(".gz")).suffix


def open_archive(path: Path) -> zipfile.Path:
    with _explained(path):
        archive = zipfile.ZipFile(path)
    if any(member.flag_bits & 1 for member in archive.infolist()):
        archive.close()
        raise DataError(f"{path}: the archive needs a password; unpack it, and give the folder")
    return zipfile.Path(archive)


@contextmanager
def _explained(file: File) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise DataError(f"{file}: cannot be read: {cause}") from error


@contextmanager
def open_bytes(file: File) -> Iterator[IO[bytes]]:
    with _explained(file):
        # Opening a pipe would wait for ever.
        if file.exists() and not file.is_file():
            raise DataError(f"{file}: cannot be read: not a regular file")
        with file.open("rb") as stream:
            is_gzipped = file.name.lower().endswith(".gz")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_gzipped else stream


def read_bytes(file: File, limit: int) -> bytes:
    """An archive can expand to any size, so nothing is read whole without a limit."""
    with open_bytes(file) as stream:
        content = stream.read(limit + 1)
    if len(content) > limit:
        raise DataError(f"{file}: over the limit of {limit // 10**6} MB")
    return content


def text_lines(file: File, encoding: str | None, limit: int) -> Iterator[str]:
    """Each line with its ending. A line over `limit` characters comes in several pieces."""
    advice = (
        f"not {encoding or 'UTF-8'} text; save it as UTF-8, or for a table name its encoding "
        "with --encoding, such as cp1252 or utf-16"
    )
    number = 1
    with open_bytes(file) as stream:
        text = io.TextIOWrapper(stream, encoding or "utf-8", newline="")
        try:
            while line := text.readline(limit):
                if number == 1 and "\0" in line:
                    raise DataError(f"{file}: holds NUL bytes, so it is {advice}")
                # Files that were joined end to end have a byte-order mark at each seam.
                yield line.removeprefix("\ufeff")
                number += line.endswith(("\n", "\r"))
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                number += error.object.count(b"\n", 0, error.start)
            raise DataError(f"{file}, line {number}: {advice}") from error
