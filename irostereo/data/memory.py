"""Datasets that are already in memory: a data frame, records, or a mapping of id to tweets."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, replace
from typing import Any

from irostereo.data.authors import Author, Group, make_author
from irostereo.data.exports import Export
from irostereo.data.fields import Record, routes
from irostereo.data.options import TableOptions
from irostereo.data.timelines import records_group
from irostereo.data.truth import SEPARATOR, Truth, parse_label, spelled_as
from irostereo.data.values import canonical_id, cell_value
from irostereo.errors import DataError

IN_MEMORY = "the data in memory"

_ROWS_AT_ONCE = 10_000


def memory_group(source: object, options: TableOptions) -> Group:
    if not isinstance(source, Mapping):
        return records_group(_records(source), IN_MEMORY, options)
    if _holds_columns(source, options):
        return records_group(_rows(source), IN_MEMORY, options)
    entries = [_MappingEntry(key, _kept(tweets)) for key, tweets in source.items()]
    return Group(IN_MEMORY, None, entries, lambda: None)


def with_labels(group: Group, labels: Mapping[Any, Any]) -> Group:
    """`labels` takes the place of the group's truth. A tuple has a value for each label column."""
    ids, given = {entry.id for entry in group.entries}, {}
    for key, label in labels.items():
        values = list(map(cell_value, label if isinstance(label, tuple | list) else [label]))
        if any(values):
            text = SEPARATOR.join(value or "NA" for value in values)
            given[canonical_id(str(key))] = parse_label(text, f"labels[{key!r}]")
    own = {key: label for key, label in spelled_as(given, ids).items() if key in ids}
    return replace(group, truth=lambda: Truth("labels", own, lists_all=False) if own else None)


def _holds_columns(mapping: Mapping[Any, Any], options: TableOptions) -> bool:
    """Columns of one length named as a table's author and text, which would be no authors."""
    usual, names = {"author": Export.author, "text": Export.text}, tuple(map(str, mapping))
    paths = ((options.columns[role],) if role in options.columns else usual[role] for role in usual)
    return (
        all(routes(names, wanted) for wanted in paths)
        and all(isinstance(cells, Sized) for cells in mapping.values())
        and len(set(map(len, mapping.values()))) == 1
    )


def _rows(columns: Mapping[Any, Iterable[Any]]) -> Iterator[Record]:
    names = list(map(str, columns))
    return (dict(zip(names, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _records(source: Any) -> Iterator[Record]:
    import narwhals  # slow to import, and files do not need it

    try:
        frame = narwhals.from_native(source, pass_through=True)
    except narwhals.exceptions.DuplicateError as error:
        raise DataError(f"{IN_MEMORY}: {error}") from error
    if isinstance(frame, narwhals.DataFrame | narwhals.LazyFrame):
        yield from _frame_rows(frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame)
        return
    for record in source if isinstance(source, Iterable) else [source]:
        if not isinstance(record, Mapping):
            raise DataError(
                "a dataset must be a path, a data frame, a list of records, or a mapping of "
                f"author id to tweets, not {type(source).__name__}"
                + (f" of {type(record).__name__}" if record is not source else "")
            )
        yield record


def _frame_rows(frame: Any) -> Iterator[Record]:
    import narwhals

    # pandas keeps what was grouped by in the index.
    index = narwhals.maybe_get_index(frame)
    if index is not None and (levels := [n for n in index.names if n and n not in frame.columns]):
        frame = narwhals.from_native(frame.to_native().reset_index(levels))
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        yield from _rows(
            {
                # pandas numbers the columns of a table without a header from 0.
                column.name + 1 if isinstance(column.name, int) else column.name: _cells(column)
                for column in frame[start : start + _ROWS_AT_ONCE].iter_columns()
                if not column.dtype.is_temporal()
            }
        )


def _cells(column: Any) -> list[Any]:
    import narwhals

    cells: list[Any] = column.to_list()
    if column.dtype != narwhals.Object:
        return cells
    # pandas holds a list in a cell as an array or a tuple, too.
    plain = (cell.tolist() if hasattr(cell, "tolist") else cell for cell in cells)
    return [list(cell) if isinstance(cell, tuple) else cell for cell in plain]


def _kept(tweets: object) -> object:
    """A generator could be read only once."""
    return list(tweets) if isinstance(tweets, Iterator) else tweets


@dataclass(frozen=True, slots=True)
class _MappingEntry:
    key: object
    tweets: object

    @property
    def id(self) -> str:
        return canonical_id(str(self.key))

    @property
    def origin(self) -> str:
        return f"author {self.key!r}"

    def read(self) -> Author:
        if isinstance(self.tweets, Iterable) and not isinstance(self.tweets, str | Mapping):
            texts = list(self.tweets)
            if all(isinstance(text, str) for text in texts):
                return make_author(self.id, None, texts, self.origin)
        raise DataError(f"{self.origin}: expected a list of strings, one for each tweet")
