"""Single texts labelled for irony: `text,label` tables, SemEval-2018 Task 3A, the Ironic Corpus."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from irostereo.data.delimited import delimited_rows
from irostereo.data.exports import Export
from irostereo.data.fields import Picker
from irostereo.data.header import Wanted
from irostereo.data.records import BadRow
from irostereo.errors import DataError

_TEXT_COLUMNS = ("comment_text", *Export.text)
# pandas writes whole numbers with a point once a column has had a gap.
_LABELS = {"1": 1, "0": 0, "-1": 0, "1.0": 1, "0.0": 0, "-1.0": 0}
_GIVEAWAY = re.compile(r"#(irony|sarcasm|not)\b", re.IGNORECASE)
_LEAKING_SHARE = 0.2


class LabelledText(NamedTuple):
    """`ironic` is 1 or 0."""

    text: str
    ironic: int


@dataclass(frozen=True)
class ExternalData:
    """What an encoder is tuned on before any fold, and a test set that trains nothing."""

    sources: list[tuple[str, list[LabelledText]]]
    """Each training file's name and texts."""
    test: list[LabelledText]
    background: Sequence[str] = ()
    """Everyday tweets, which count as sincere."""

    @property
    def train(self) -> list[LabelledText]:
        return [text for _, texts in self.sources for text in texts]

    def refuse_giveaway_tags(self) -> None:
        """For a system that reads the tags which labels were collected by."""
        for name, texts in self.sources:
            leaking = sum(bool(_GIVEAWAY.search(text)) for text, _ in texts)
            if leaking > _LEAKING_SHARE * len(texts):
                raise DataError(
                    f"{name}: {leaking} of {len(texts)} texts give their label away with #irony, "
                    "#sarcasm or #not. Use the release without them; for SemEval's gold test "
                    "file, give its input_test file too"
                )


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
            (name for name, other in labelled.items() if other.texts.keys() == file.texts.keys()),
            None,
        )
        if gold is None:
            raise DataError(f"{path}: has no labels; give the gold file with the same rows too")
        # The gold file's own text still has the hashtags that the labels were collected by.
        labels = labelled.pop(gold).labels
        test += [LabelledText(text, labels[key]) for key, text in file.texts.items()]
    sources = [
        (path.name, [LabelledText(text, file.labels[key]) for key, text in file.texts.items()])
        for path, file in labelled.items()
    ]
    if len({text.ironic for _, texts in sources for text in texts}) < 2:
        raise DataError(f"{', '.join(map(str, paths))}: pre-training needs ironic and other texts")
    return ExternalData(sources, test)


def _read(path: Path) -> _File:
    file = _File({}, {})
    pick = Picker({"index": ("tweet_index",), "text": _TEXT_COLUMNS, "label": ("label",)})
    for line, row in delimited_rows(path, Wanted([_TEXT_COLUMNS, ("label",)])):
        where = f"{path}, line {line}"
        if isinstance(row, BadRow):
            raise DataError(f"{where}: {row.cause}")
        cells = {role: values[0] for role, values in pick(row).items()}
        key = cells.get("index", "").strip() or str(len(file.texts) + 1)
        if key in file.texts:
            raise DataError(f"{where}: the index {key[:40]!r} is used twice")
        if "text" not in cells:
            raise DataError(f"{where}: no text; name its column one of {', '.join(_TEXT_COLUMNS)}")
        file.texts[key] = cells["text"].strip()
        if (label := cells.get("label")) is not None:
            if label.strip() not in _LABELS:
                raise DataError(f"{where}: the label must be 1, 0 or -1, not {label[:40]!r}")
            file.labels[key] = _LABELS[label.strip()]
        if file.labels and len(file.labels) != len(file.texts):
            raise DataError(f"{where}: only some rows have a label")
    if not any(file.texts.values()):
        raise DataError(f"{path}: no texts")
    return file
