"""CSV and TSV files, whatever their delimiter, in which a broken row costs only itself."""

import csv
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice

from irostereo.data.authors import MAX_AUTHOR_BYTES
from irostereo.data.files import File, text_lines
from irostereo.data.header import ROWS_BEFORE_HEADER, Wanted, with_header
from irostereo.data.records import BadRow, Rows

_DELIMITERS = ",;\t|"
_HEADER_CHARACTERS = 100_000
_ROWS_THAT_SETTLE_QUOTING = 200
_TOO_LONG = BadRow(f"a cell is over the limit of {MAX_AUTHOR_BYTES // 10**6} MB")


def delimited_rows(file: File, wanted: Wanted, encoding: str | None = None) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_AUTHOR_BYTES))
    top = list(islice(text_lines(file, encoding, _HEADER_CHARACTERS), 2 * ROWS_BEFORE_HEADER))
    delimiter = max(_DELIMITERS, key=lambda delimiter: _fit(top, delimiter, wanted))
    is_quoted = delimiter != "\t" or _tabs_are_quoted(text_lines(file, encoding, MAX_AUTHOR_BYTES))
    rows = _split(text_lines(file, encoding, MAX_AUTHOR_BYTES), delimiter, is_quoted)
    advice = f"; text that holds {delimiter!r} needs double quotes around it"
    return with_header(((number, cells) for number, cells, _ in rows), wanted, str(file), advice)


def _fit(lines: list[str], delimiter: str, wanted: Wanted) -> tuple[object, ...]:
    """The right delimiter brings out the header, or else the most rows of one width."""
    rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    likeness = max(map(wanted.likeness, rows), default=())
    if likeness and likeness[2] and not any(likeness[:2]):
        # The text is the only column, so what else the lines hold says nothing.
        return likeness, (0, 0)
    return likeness, max(((count, width) for width, count in widths.items()), default=(0, 0))


class _OverlongLineError(Exception):
    pass


class _Lines:
    """Feeds `csv.reader`, and remembers the lines of the row in hand so as to give them again."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self.again: deque[str] = deque()
        self.taken: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.again.popleft() if self.again else next(self._lines)
        if len(line) >= MAX_AUTHOR_BYTES:
            while line and not line.endswith(("\n", "\r")):
                line = next(self._lines, "")
            self.taken.append("\n")
            raise _OverlongLineError
        self.taken.append(line)
        return line


def _split(
    source: Iterable[str], delimiter: str, is_quoted: bool
) -> Iterator[tuple[int, list[str] | BadRow, list[str]]]:
    """Each row's first line number, its cells and its lines."""
    lines = _Lines(source)
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        skipinitialspace=delimiter != "\t",
        strict=True,
    )
    number = 1
    while True:
        lines.taken = []
        cells: list[str] | BadRow
        try:
            cells = next(reader)
        except StopIteration:
            return
        except _OverlongLineError:
            cells = _TOO_LONG
        except csv.Error as error:
            if "field limit" in str(error):
                cells = BadRow(f"{_TOO_LONG.cause}, or its double quote is never closed")
            else:
                cells = BadRow("a double quote is out of place")
            # The quote may have swallowed the rows after it.
            lines.again.extendleft(reversed(lines.taken[1:]))
            del lines.taken[1:]
        yield number, cells, lines.taken
        number += len(lines.taken)


def _tabs_are_quoted(lines: Iterable[str]) -> bool:
    """Whether quotes in a TSV file were put there by its writer, or are the tweets' own."""
    votes: Counter[bool] = Counter()
    quotes_every_row = quotes_commas = True
    is_first = True
    for _, cells, taken in _split(lines, "\t", is_quoted=True):
        raw = "".join(taken)
        has_quote = '"' in raw
        if isinstance(cells, BadRow):
            votes[False] += has_quote
        elif len(taken) > 1:
            # Where each line is a whole row, two unrelated quotes have joined them.
            tabs = {line.count("\t") for line in taken if line.strip()}
            is_ragged = len(tabs) > 1 or 0 in tabs or any(line[0] == "\t" for line in taken[1:])
            # Excel and Python end a row with CR LF, and a line inside a cell with LF alone.
            breaks_in_cell = raw.endswith("\r\n") and not taken[0].endswith("\r\n")
            votes[is_ragged or breaks_in_cell] += 1
        elif needy := [cell for cell in cells if '"' in cell or "\t" in cell]:
            votes[all('"' + cell.replace('"', '""') + '"' in raw for cell in needy)] += 1
        if "\t" in raw.strip():
            if is_first and raw.startswith('"') and raw.rstrip().endswith('"'):
                return True
            quotes_every_row &= is_first or has_quote
            # Excel quotes the cells that hold a comma.
            quotes_commas &= has_quote == ("," in raw)
            is_first = False
        if votes.total() >= _ROWS_THAT_SETTLE_QUOTING:
            break
    return votes[True] > votes[False] if votes.total() else quotes_every_row or quotes_commas
