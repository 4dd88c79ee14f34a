"""Rows of cells become records once their header is found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from statistics import median_high
from typing import Any

from irostereo.data.exports import EXPORTS, Export, Paths
from irostereo.data.fields import plain_name
from irostereo.data.options import TableOptions
from irostereo.data.records import BadRow, Rows
from irostereo.errors import DataError

ROWS_BEFORE_HEADER = 20

Cells = Sequence[Any]


@dataclass(frozen=True)
class Wanted:
    """The columns to know a header by."""

    roles: Sequence[Paths]
    """The names that each wanted column can have, the most telling column first."""
    is_numbered: bool = False

    @classmethod
    def given(cls, options: TableOptions) -> "Wanted":
        columns = options.columns
        roles = [
            (columns[role],)
            if role in columns and not columns[role].isdecimal()
            else tuple(path for export in EXPORTS for path in getattr(export, role))
            for role in ("text", "author", "label")
        ]
        return cls(roles, any(map(str.isdecimal, columns.values())))

    @cached_property
    def _plain_names(self) -> list[set[str]]:
        return [set(map(plain_name, paths)) for paths in self.roles]

    def likeness(self, cells: Cells) -> tuple[bool, ...]:
        """Sorts rows by how much they look like the header."""
        names = set(map(plain_name, cells))
        found = [not names.isdisjoint(role) for role in self._plain_names]
        return (all(found[:2]), found[0] and len(names - {""}) > 1, *found)


def with_header(
    rows: Iterable[tuple[int, Cells | BadRow]], wanted: Wanted, origin: str, advice: str = ""
) -> Rows:
    """Title rows and empty rows are skipped. `advice` is for a row with too many cells."""
    filled = (row for row in rows if any(map(_is_filled, row[1])))
    first = list(islice(filled, ROWS_BEFORE_HEADER))
    tops = {at: cells for at, (_, cells) in enumerate(first) if not isinstance(cells, BadRow)}
    if not tops:
        yield from ((number, bad) for number, bad in first if isinstance(bad, BadRow))
        return
    at = _header_place(tops, wanted)
    if wanted.is_numbered:
        header = [str(place + 1) for place in range(max(map(len, tops.values())))]
        # Numbers can be given for a table with a header too, which is then no tweet.
        at = at if wanted.likeness(tops[at])[0] or (at == 0 and _names_text(tops[at])) else -1
    else:
        header = _header(tops[at], wanted, f"{origin}, line {first[at][0]}")
    names = set() if wanted.is_numbered else set(header) - {""}
    unnamed = _unnamed(header)
    for number, cells in chain(first[at + 1 :], filled):
        if isinstance(cells, BadRow):
            yield number, cells
        elif (
            names
            and len(names.intersection(cells)) >= min(2, len(names))
            and _is_known(cells, wanted)
        ):
            # Exports that were joined end to end need not have their columns in one order.
            header = _header(cells, wanted, f"{origin}, line {number}")
            names, unnamed = set(header) - {""}, _unnamed(header)
        elif (len(cells) > len(header) and any(map(_is_filled, cells[len(header) :]))) or (
            unnamed and any(_is_filled(cells[place]) for place in unnamed if place < len(cells))
        ):
            yield number, BadRow(f"more cells than named columns{advice}")
        else:
            yield number, dict(zip(header, cells, strict=False))


def _header_place(tops: dict[int, Cells], wanted: Wanted) -> int:
    """The first row with the wanted columns; failing that, the best up to the first full row."""
    for at, cells in tops.items():
        if wanted.likeness(cells)[0]:
            return at
    widths = {at: sum(map(_is_filled, cells)) for at, cells in tops.items()}
    usual = median_high(widths.values())
    last = next(at for at, width in widths.items() if width >= usual)
    return max((at for at in tops if at <= last), key=lambda at: (wanted.likeness(tops[at]), at))


def _names_text(cells: Cells) -> bool:
    return not set(Export.text).isdisjoint(map(plain_name, cells))


def _is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _is_known(cells: Cells, wanted: Wanted) -> bool:
    return any(wanted.likeness(cells))


def _header(cells: Cells, wanted: Wanted, where: str) -> list[str]:
    header = [str(cell) if _is_filled(cell) else "" for cell in cells]
    names = [name.strip().lower() for name in header]
    for name in (path for paths in wanted.roles for path in paths):
        if names.count(name.lower()) > 1:
            raise DataError(f"{where}: two columns are named {name}")
    return header


def _unnamed(header: list[str]) -> list[int]:
    """Columns without a name, apart from the first ones, where pandas writes its index."""
    start = next(place for place, name in enumerate(header) if name)
    return [place for place in range(start, len(header)) if not header[place]]
