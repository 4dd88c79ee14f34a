"""`--scores` and `--tweet-scores`: a row for each answered author, or for each tweet."""

import csv
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, Literal

from irostereo.ensemble.prediction import Prediction, ScoredAuthor
from irostereo.errors import RecipeError
from irostereo.saved.manifest import Manifest
from irostereo.store import replacing

Backend = Literal["pandas", "polars", "pyarrow"]

_BACKENDS: tuple[Backend, ...] = ("pandas", "polars", "pyarrow")
_BYTES_IN_MEMORY = 4_000_000
# Spreadsheets may also split at a semicolon, tab or line break, and then read what follows.
_FORMULA_START = re.compile(r"(^|(?<=[;\t\n]))(?=[\s\"]*[=+\-@])(?!-\d+$)")
_FIRST_FIELDS = ("id", "lang", "label")
_LATER_FIELDS = ("agreement", "tweets", "too_short", "decided_by", "distinct_tweets")
_TRAINING_FIELDS = ("truth", "fold")


class _AuthorColumns:
    """The columns of a scores file, and of a frame."""

    def __init__(
        self, classes: Sequence[str], statistics: Sequence[str], of_training: bool
    ) -> None:
        self._classes = classes
        self._statistics = statistics
        self._last = _TRAINING_FIELDS if of_training else ()
        probabilities = (f"p_{name}" for name in classes)
        self.names = [*_FIRST_FIELDS, *probabilities, *_LATER_FIELDS, *statistics, *self._last]

    def row(self, prediction: Prediction) -> list[object]:
        return [
            *(getattr(prediction, name) for name in _FIRST_FIELDS),
            *_by_class(prediction.probabilities, self._classes),
            *(getattr(prediction, name) for name in _LATER_FIELDS),
            *map(prediction.statistics.get, self._statistics),
            *(getattr(prediction, name, None) for name in self._last),
        ]


def to_frame(predictions: Iterable[Prediction], backend: Backend | None = None) -> Any:
    """A frame with the scores file's columns, from the first `backend` that is installed."""
    import narwhals  # slow to import, and the commands do not need it

    installed = [name for name in _BACKENDS if find_spec(name)]
    if backend not in (None, *installed):
        raise RecipeError(f"backend must be one of {', '.join(installed)} here, not {backend!r}")
    rows = list(predictions)
    columns = _AuthorColumns(
        list(dict.fromkeys(name for row in rows for name in row.probabilities)),
        list(dict.fromkeys(name for row in rows for name in row.statistics)),
        any(isinstance(row, ScoredAuthor) for row in rows),
    )
    cells = list(map(columns.row, rows))
    by_name = {name: [row[at] for row in cells] for at, name in enumerate(columns.names)}
    return narwhals.from_dict(by_name, backend=backend or installed[0]).to_native()


def _by_class(probabilities: Mapping[str, float], classes: Sequence[str]) -> list[float]:
    return [probabilities.get(name, 0.0) for name in classes]


def _classes(manifest: Manifest) -> list[str]:
    tasks = (part.task for part in manifest.languages.values())
    return list(dict.fromkeys(name for task in tasks for name in task.class_names))


def spreadsheet_text(value: str) -> str:
    return _FORMULA_START.sub("'", value)


def _cell(value: object) -> object:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.4f}"
        case str():
            return spreadsheet_text(value)
    return value


class _Sheet(ABC):
    """Keeps its rows in a temporary file, so that a long run stays small."""

    def __init__(self, header: Sequence[str]) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY, "w+", encoding="utf-8", newline="")  # noqa: SIM115
        self._writer = csv.writer(self._file)
        self._add_row(header)

    @abstractmethod
    def add(self, prediction: Prediction) -> None: ...

    def write(self, path: Path) -> None:
        self._file.seek(0)
        with (
            self._file,
            replacing(path) as temporary,
            temporary.open("w", encoding="utf-8", newline="") as file,
        ):
            shutil.copyfileobj(self._file, file)

    def _add_row(self, values: Iterable[object]) -> None:
        self._writer.writerow(map(_cell, values))


class AuthorSheet(_Sheet):
    """A row for each author. One `of_training` also has the truth and the fold."""

    def __init__(self, manifest: Manifest, of_training: bool = False) -> None:
        self._columns = _AuthorColumns(_classes(manifest), manifest.statistics, of_training)
        super().__init__(self._columns.names)

    def add(self, prediction: Prediction) -> None:
        self._add_row(self._columns.row(prediction))


class TweetSheet(_Sheet):
    """A row for each tweet that was read."""

    def __init__(self, manifest: Manifest) -> None:
        self._classes = _classes(manifest)
        super().__init__(["id", "text", *(f"p_{name}" for name in self._classes)])

    def add(self, prediction: Prediction) -> None:
        for text, probabilities in prediction.tweet_scores:
            self._add_row([prediction.id, text, *_by_class(probabilities, self._classes)])
