"""CSV and JSON Lines files with one tweet a row."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from irostereo.data.authors import MAX_AUTHOR_BYTES, canonical_id
from irostereo.data.truth import SEPARATOR, Label, read_utf8
from irostereo.errors import DataError

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")

# In order of preference, where a table has several.
AUTHOR_COLUMNS = ("author", "author_id", "user_id", "user", "username", "screen_name")
TEXT_COLUMNS = ("full_text", "text", "tweet", "tweet_text", "content")
LANGUAGE_COLUMNS = ("lang", "language")

_LINES_BEFORE_HEADER = 20
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)

Row = dict[str, object]


@dataclass
class Timeline:
    id: str
    line: int
    tweets: list[str] = field(default_factory=list)
    languages: Counter[str] = field(default_factory=Counter)
    label_lines: dict[Label, int] = field(default_factory=dict)

    def main_language(self) -> str | None:
        # Twitter tags each tweet, and has three-letter codes for "cannot tell" and "no words".
        tagged = (tag for tag, _ in self.languages.most_common())
        return next(
            (tag for tag in tagged if tag and not re.fullmatch("und|zxx|art|q..", tag)), None
        )

    def only_label(self, path: Path) -> Label | None:
        first = next(iter(self.label_lines), None)
        for label, line in self.label_lines.items():
            if first and str(label).casefold() != str(first).casefold():
                both = " and ".join(SEPARATOR.join(one) for one in (first, label))
                raise DataError(f"{path}, line {line}: {self.id} has two labels, {both}")
        return first


def read_table(path: Path) -> list[Timeline]:
    is_json = path.suffix.lower() in (".jsonl", ".ndjson")
    rows = _json_rows(path) if is_json else delimited_rows(path, AUTHOR_COLUMNS, TEXT_COLUMNS)
    timelines: dict[str, Timeline] = {}
    for line, row in rows:
        where = f"{path}, line {line}"
        author_id = canonical_id(cell(row, AUTHOR_COLUMNS, where) or "")
        text = cell(row, TEXT_COLUMNS, where)
        if not author_id or text is None:
            raise DataError(f"{where}: the row has no {'text' if author_id else 'author'}")
        if _ROUNDED_NUMBER.fullmatch(author_id):
            raise DataError(
                f"{where}: a spreadsheet has rounded the id {author_id}, which can merge "
                "authors; export again with the column formatted as text"
            )
        timeline = timelines.setdefault(author_id, Timeline(author_id, line))
        timeline.tweets.append(text)
        timeline.languages[(cell(row, LANGUAGE_COLUMNS, where) or "").strip().lower()] += 1
        if label := (cell(row, ("label",), where) or "").strip():
            timeline.label_lines.setdefault(tuple(map(canonical_id, label.split(SEPARATOR))), line)
    if not timelines:
        raise DataError(f"{path}: no tweets")
    return list(timelines.values())


def cell(row: Row, names: Iterable[str], where: str) -> str | None:
    """The value in the first of the columns `names` that the row has."""
    for name in names:
        if name in row:
            if isinstance(value := row[name], dict | list):
                raise DataError(f"{where}: {name} must be text or a number")
            return "" if value is None else str(value)
    return None


def delimited_rows(
    path: Path, *required: Sequence[str], quoted: bool = True
) -> Iterator[tuple[int, Row]]:
    """Rows with their line numbers. The header is the first line with all `required` columns."""
    lines = io.StringIO(read_utf8(path), newline="")
    skipped, delimiter, header = _find_header(lines, required, path)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_AUTHOR_BYTES))
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
    )
    line = skipped + 1
    try:
        for cells in reader:
            if any(value.strip() for value in cells[len(header) :]) or any(
                value.strip()
                for name, value in list(zip(header, cells, strict=False))[1:]
                if not name
            ):
                raise DataError(
                    f"{path}, line {line}: more cells than named columns; "
                    f"text that holds {delimiter!r} needs double quotes around it"
                )
            if any(map(str.strip, cells)) and list(map(_column_name, cells)) != header:
                yield line, dict(zip(header, cells, strict=False))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{path}, line {line}: a double quote is out of place ({error})") from error


def _find_header(
    lines: io.StringIO, required: Sequence[Sequence[str]], path: Path
) -> tuple[int, str, list[str]]:
    for number in range(1, _LINES_BEFORE_HEADER + 1):
        line = lines.readline()[:10_000]
        for delimiter in ",;\t|":
            header = [
                _column_name(name) for name in next(csv.reader([line], delimiter=delimiter), [])
            ]
            if all(set(names) & set(header) for names in required):
                for name in (
                    name for names in required for name in names if header.count(name) > 1
                ):
                    raise DataError(f"{path}, line {number}: two columns are named {name}")
                return number, delimiter, header
    wanted = " and ".join(" / ".join(names) for names in required)
    raise DataError(f"{path}: no header row with the columns {wanted}")


def _column_name(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().strip('"').lower())


def _json_rows(path: Path) -> Iterator[tuple[int, Row]]:
    # Not splitlines(), which also splits at Unicode separators inside a tweet.
    for number, line in enumerate(io.StringIO(read_utf8(path), newline=None), start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise DataError(f"{path}, line {number}: malformed JSON: {cause}") from error
        if not isinstance(row, dict):
            raise DataError(f"{path}, line {number}: expected one JSON object a line")
        yield number, {_column_name(key): value for key, value in row.items()}
