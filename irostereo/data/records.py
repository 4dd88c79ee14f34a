"""Records, as any reader gives them, and the pages and envelopes that they come in."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from irostereo.data.exports import CONTAINERS, NOTICES, Export
from irostereo.data.fields import Record, routes, values_at

_DEEPEST_CONTAINER = 6


class BadRow(NamedTuple):
    """Stands for a record that could not be read."""

    cause: str


Rows = Iterable[tuple[int, Record | BadRow]]
"""Records with their line or row numbers."""


class Table(NamedTuple):
    """A file, a sheet or a frame. Its rows can be gone through once."""

    origin: str
    rows: Rows
    unit: str = "line"
    sheet: str | None = None
    """Its name, if it is one of a file's several sheets."""


def unpacked(rows: Rows, columns: Mapping[str, str]) -> Rows:
    """One record for each tweet, which also has the fields of whatever contained it.

    `columns` are those that the user chose.
    """
    texts = (columns["text"],) if "text" in columns else Export.text
    # The way to the user's own text column can lead through a list too.
    containers = (*CONTAINERS, texts[0].split(".")[0]) if "text" in columns else CONTAINERS

    def contents(record: Record, depth: int) -> Iterator[Record]:
        keys = [key for key, _ in routes(tuple(record), containers)]
        keys = [key for key in keys if isinstance(record[key], dict | list)]
        outer = {name: value for name, value in record.items() if name not in keys} if keys else {}
        if not keys or not depth or any(isinstance(text, str) for text in values_at(outer, texts)):
            yield record
            return
        key = keys[0]
        # A timeline's `id` is not its tweets' `id`.
        author = {name: outer[name] for name in outer.keys() & {columns.get("author")}}
        for item in record[key] if isinstance(record[key], list) else [record[key]]:
            fields = item if isinstance(item, dict) else {"text": item}
            for inner in contents({**outer, **fields, **author}, depth - 1):
                # The item also stays under its key, so that a path from the top leads to it.
                yield {key: item, **inner}

    for number, record in rows:
        if isinstance(record, BadRow):
            yield number, record
        elif NOTICES.issuperset(record):
            continue
        elif routes(tuple(record), containers):
            yield from ((number, inner) for inner in contents(record, _DEEPEST_CONTAINER))
        else:
            yield number, record
