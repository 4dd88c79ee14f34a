"""Reads the labels back from a scores file, or from any table with `id` and `label` columns."""

import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from irostereo.data.fields import values_at
from irostereo.data.formats import read_tables
from irostereo.data.label_columns import LabelColumns, Names
from irostereo.data.languages import named_language
from irostereo.data.options import TableOptions
from irostereo.data.problems import printable, some
from irostereo.data.records import BadRow
from irostereo.data.truth import Label, Truth, parse_label
from irostereo.data.values import ROUNDED_NUMBER, cell_value
from irostereo.errors import DataError
from irostereo.evaluation.scoring import Outcome, Truths, outcome_of

# The columns that the header is known by.
_HEADER = TableOptions(author_column="id", text_column="label")
_FORMULA_GUARD = re.compile(r"(^|(?<=[;\t\n]))'(?=[\s\"]*[=+\-@])")


class _Answer(NamedTuple):
    where: str
    id: str
    lang: str | None
    label: Label


def outcomes_from_scores(path: Path, truths: Truths, names: Names) -> list[Outcome]:
    """One for each truth. Other rows, such as those of unlabelled authors, are ignored."""
    answers = list(_read(path))
    if not answers:
        raise DataError(f"{path}: holds no scores")
    return [
        _matched([row for row in answers if not lang or row.lang in (lang, None)], truth, names)
        for lang, truth in truths
    ]


def _read(path: Path) -> Iterator[_Answer]:
    for table in read_tables(path, _HEADER):
        for number, record in table.rows:
            where = f"{table.origin}, {table.unit} {number}"
            if isinstance(record, BadRow):
                raise DataError(f"{where}: {record.cause}")
            cells = [values_at(record, (name,)) for name in ("id", "lang", "label")]
            author, lang, label = (cell_value(cell[0]) if cell else None for cell in cells)
            if not author or not label:
                raise DataError(
                    f"{where}: no {'label' if author else 'id'}. A scores file has the columns id "
                    f"and label, filled in; this row has {some(map(str, record), 12)}"
                )
            if ROUNDED_NUMBER.fullmatch(author):
                raise DataError(f"{where}: a spreadsheet has rounded the id {author}")
            yield _Answer(
                where, author, lang and (named_language(lang) or lang), parse_label(label, where)
            )


def _matched(answers: list[_Answer], truth: Truth, names: Names) -> Outcome:
    labels = list(truth.labels.values())
    columns = LabelColumns.choose(labels, names, truth.origin).names
    values = {value for label in labels for value in label}
    given: dict[str, dict[str, str]] = {}
    for where, author, _, (first, *others) in answers:
        if (author := _unguarded(author, truth.labels)) in given:
            raise DataError(f"{where}: a second row for {printable(author)}")
        if 1 + len(others) != len(columns):
            raise DataError(
                f"{where}: the label has {1 + len(others)} of the truth's columns, not "
                f"{len(columns)} ({', '.join(columns)}); choose them with --columns"
            )
        given[author] = dict(zip(columns, [_unguarded(first, values), *others], strict=True))
    return outcome_of(truth, given, names)


def _unguarded(cell: str, known: Container[str]) -> str:
    """Without the apostrophes that keep a spreadsheet from running it as a formula."""
    return cell if cell in known else _FORMULA_GUARD.sub("", cell)
