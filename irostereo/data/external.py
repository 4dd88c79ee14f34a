"""Tweet-level irony data for pre-training: SemEval-2018 Task 3A and the Ironic Corpus."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from irostereo.data.tables import TEXT_COLUMNS, cell, delimited_rows
from irostereo.errors import DataError

_TEXT_COLUMNS = ("comment_text", *TEXT_COLUMNS)
# pandas writes whole numbers with a point once a column has had a gap.
_LABELS = {"1": 1, "0": 0, "-1": 0, "1.0": 1, "0.0": 0, "-1.0": 0}
_GIVEAWAY = re.compile(r"#(irony|sarcasm|not)\b", re.IGNORECASE)
_LEAKING_SHARE = 0.2


class LabelledText(NamedTuple):
    text: str
    ironic: int


@dataclass(frozen=True)
class ExternalData:
    train: list[LabelledText]
    test: list[LabelledText]


class _File(NamedTuple):
    texts: dict[str, str]
    labels: dict[str, int]


def read_external(paths: Sequence[Path]) -> ExternalData:
    """A file without labels, and the labelled file with the same rows, make the test set."""
    files = {path: _read(path) for path in paths}
    labelled = {path: file for path, file in files.items() if file.labels}
    test = []
    for path, file in files.items():
        if file.labels:
            continue
        gold = next(
            (name for name, one in labelled.items() if one.texts.keys() == file.texts.keys()), None
        )
        if gold is None:
            raise DataError(f"{path}: has no labels; give the gold file with the same rows too")
        # The gold file's own text still has the hashtags that the labels were collected by.
        labels = labelled.pop(gold).labels
        test += [LabelledText(text, labels[key]) for key, text in file.texts.items()]
    train = []
    for path, file in labelled.items():
        leaking = sum(bool(_GIVEAWAY.search(text)) for text in file.texts.values())
        if leaking > _LEAKING_SHARE * len(file.texts):
            raise DataError(
                f"{path}: {leaking} of {len(file.texts)} texts give their label away with #irony, "
                "#sarcasm or #not. Use the release without them; for SemEval's gold test file, "
                "give its input_test file too"
            )
        train += [LabelledText(text, file.labels[key]) for key, text in file.texts.items()]
    if len({one.ironic for one in train}) < 2:
        raise DataError(f"{', '.join(map(str, paths))}: pre-training needs ironic and other texts")
    return ExternalData(train, test)


def _read(path: Path) -> _File:
    file = _File({}, {})
    # SemEval's .txt files never quote, and some of their tweets begin with a lone quotation mark.
    for line, row in delimited_rows(path, _TEXT_COLUMNS, quoted=path.suffix.lower() == ".csv"):
        where = f"{path}, line {line}"
        key = (cell(row, ("tweet_index",), where) or "").strip() or str(len(file.texts) + 1)
        if key in file.texts:
            raise DataError(f"{where}: the index {key} is used twice")
        if (text := cell(row, _TEXT_COLUMNS, where)) is None:
            raise DataError(f"{where}: the row has no text")
        file.texts[key] = text.strip()
        if (label := cell(row, ("label",), where)) is not None:
            if label.strip() not in _LABELS:
                raise DataError(f"{where}: the label must be 1, 0 or -1, not {label[:40]!r}")
            file.labels[key] = _LABELS[label.strip()]
        if file.labels and len(file.labels) != len(file.texts):
            raise DataError(f"{where}: only some rows have a label")
    if not any(file.texts.values()):
        raise DataError(f"{path}: no texts")
    return file
