"""Files of `id:::value` lines: truth files and folds files."""

import zipfile
from pathlib import Path

from irostereo.data.authors import canonical_id
from irostereo.errors import DataError

File = Path | zipfile.Path
Label = tuple[str, ...]
"""One value for each label column."""

SEPARATOR = ":::"


def read_utf8(file: File) -> str:
    try:
        text = file.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(f"{file}, line {line}: not UTF-8 text; save it as UTF-8") from error
    except (OSError, RuntimeError, zipfile.BadZipFile) as error:
        raise DataError(f"{file}: {getattr(error, 'strerror', None) or error}") from error
    if "\0" in text:
        raise DataError(f"{file}: not UTF-8 text (it holds NUL bytes); save it as UTF-8")
    return text


def read_truth(file: File) -> dict[str, Label]:
    truth: dict[str, Label] = {}
    for number, line in enumerate(read_utf8(file).splitlines(), start=1):
        if not line.strip():
            continue
        author_id, *values = map(canonical_id, line.split(SEPARATOR))
        where = f"{file}, line {number}"
        if not author_id or not values or not all(values):
            raise DataError(f"{where}: expected id{SEPARATOR}value, got {line[:80]!r}")
        if author_id in truth:
            raise DataError(f"{where}: {author_id} is listed twice")
        if len(values) != (columns := len(next(iter(truth.values()), values))):
            raise DataError(f"{where}: {len(values)} values, but the first line has {columns}")
        truth[author_id] = tuple(values)
    if not truth:
        raise DataError(f"{file}: lists no author")
    return truth


def spelled_as(truth: dict[str, Label], ids: set[str]) -> dict[str, Label]:
    """Respell the ids of `truth` that differ from one of `ids` only in letter case."""
    unlisted = {author_id.casefold(): author_id for author_id in sorted(ids - truth.keys())}
    return {
        key if key in ids else unlisted.pop(key.casefold(), key): label
        for key, label in truth.items()
    }


def some(ids: set[str]) -> str:
    """A few of `ids`, for a message."""
    shown = ", ".join(sorted(ids)[:3])
    return shown if len(ids) <= 3 else f"{shown} and {len(ids) - 3} more"
