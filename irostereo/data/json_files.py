"""JSON Lines, JSON arrays and single documents, a record at a time whatever the file's suffix."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from irostereo.data.files import File, suffix, text_lines
from irostereo.data.records import BadRow, Rows

MAX_RECORD_CHARACTERS = 100_000_000
_PIECE = 1_000_000
# X's archive assigns its array to a variable.
_ASSIGNMENT = re.compile(r"^\s*window\.[\w.]+\s*=")
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_TOO_LONG = BadRow(f"a record is over the limit of {MAX_RECORD_CHARACTERS // 10**6} MB")
_DECODER = json.JSONDecoder(strict=False)


def json_rows(file: File, encoding: str | None = None) -> Rows:
    top = islice(filter(None, map(str.strip, text_lines(file, encoding, _PIECE))), 1)
    first = next(top, "")
    spans_lines = first == "{" or first.startswith(("[", "window."))
    is_lines = not spans_lines and (first.endswith("}") or suffix(file) != ".json")
    pieces = text_lines(file, encoding, _PIECE)
    for number, value in _by_line(pieces) if is_lines else _by_value(pieces):
        if isinstance(value, BadRow):
            yield number, value
        elif isinstance(value, dict):
            yield from ((number, record) for record in _frame_rows(value) or [value])
        else:
            yield number, BadRow("expected a JSON object")


def _malformed(error: Exception) -> BadRow:
    return BadRow(f"malformed JSON: {getattr(error, 'msg', error)}")


def _by_line(pieces: Iterator[str]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(pieces, start=1):
        parts = [line]
        while line and not line.endswith(("\n", "\r")):
            line = next(pieces, "")
            parts += [line] if len(parts) * _PIECE <= MAX_RECORD_CHARACTERS else []
        if len(parts) * _PIECE > MAX_RECORD_CHARACTERS:
            yield number, _TOO_LONG
        elif text := "".join(parts).strip():
            try:
                yield number, _DECODER.decode(text)
            except (ValueError, RecursionError) as error:
                if getattr(error, "msg", "") == "Extra data":
                    # Files without a final line break were joined, or none was ever written.
                    yield from ((number, value) for _, value in _by_value(iter([text])))
                else:
                    yield number, _malformed(error)


def _by_value(pieces: Iterator[str]) -> Iterator[tuple[int, Any]]:
    """The items of an array. `json.load` would hold all of them, at ten times the file's size."""
    pieces = chain([_ASSIGNMENT.sub("", next(pieces, ""))], pieces)
    text, at, number = "", 0, 1
    while True:
        start = _BETWEEN_RECORDS.match(text, at).end()  # type: ignore[union-attr]
        number += text.count("\n", at, start)
        try:
            value, at = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            # Most likely the record goes on in what has not been read yet.
            text, at = text[start:], 0
            if len(text) > MAX_RECORD_CHARACTERS:
                yield number, BadRow(f"{_TOO_LONG.cause} or malformed; the rest is not read")
                return
            if more := _take(pieces, max(_PIECE, len(text) // 2)):
                text += more
                continue
            if text.strip(" \r\n;"):
                line = number + getattr(error, "lineno", 1) - 1
                line -= getattr(error, "doc", "").count("\n", 0, start)
                yield line, BadRow(f"{_malformed(error).cause}; the rest is not read")
            return
        yield number, value
        number += text.count("\n", start, at)


def _take(pieces: Iterator[str], characters: int) -> str:
    taken = []
    for piece in pieces:
        taken.append(piece)
        if (characters := characters - len(piece)) <= 0:
            break
    return "".join(taken)


def _frame_rows(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of what pandas' `to_json` writes by default: each column, by row number."""
    first = next(iter(value.values()), None)
    if not isinstance(first, dict) or not all(map(str.isdecimal, first)):
        return []
    if not all(
        isinstance(cells, dict) and cells.keys() == first.keys() for cells in value.values()
    ):
        return []
    return [{name: cells[row] for name, cells in value.items()} for row in first]
