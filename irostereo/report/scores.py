"""`--scores` and `--tweet-scores`: one CSV row for each answered author, or for each tweet."""

import csv
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from tempfile import SpooledTemporaryFile

from irostereo.ensemble.prediction import Prediction
from irostereo.saved.manifest import Manifest
from irostereo.store import replacing

_BYTES_IN_MEMORY = 4_000_000
# Spreadsheets may also split at a semicolon, tab or line break, and then read what follows.
_FORMULA_START = re.compile(r"(^|(?<=[;\t\n]))(?=[\s\"]*[=+\-@])(?!-\d+$)")


def _as_text(value: str) -> str:
    return _FORMULA_START.sub("'", value)


class _Sheet(ABC):
    """Keeps its rows in a temporary file, so that a long run stays small."""

    def __init__(self, manifest: Manifest) -> None:
        tasks = [part.task for part in manifest.languages.values()]
        self._classes = list(dict.fromkeys(name for task in tasks for name in task.class_names))
        self._statistics = manifest.statistics
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY, "w+", encoding="utf-8", newline="")  # noqa: SIM115
        self._writer = csv.writer(self._file)
        self._writer.writerow(self._header([_as_text(f"p_{name}") for name in self._classes]))

    @abstractmethod
    def _header(self, probabilities: list[str]) -> list[str]: ...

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

    def _cells(self, probabilities: Mapping[str, float]) -> list[str]:
        return [f"{probabilities.get(name, 0):.4f}" for name in self._classes]


class AuthorSheet(_Sheet):
    """A row for each author."""

    def _header(self, probabilities: list[str]) -> list[str]:
        rest = ["agreement", "tweets", "too_short", "decided_by", "distinct_tweets"]
        return ["id", "lang", "label", *probabilities, *rest, *self._statistics]

    def add(self, prediction: Prediction) -> None:
        measured = prediction.statistics
        self._writer.writerow(
            [
                _as_text(prediction.id),
                prediction.lang,
                _as_text(prediction.label),
                *self._cells(prediction.probabilities),
                f"{prediction.agreement:.4f}",
                prediction.tweets,
                "yes" if prediction.too_short else "no",
                _as_text(prediction.decided_by),
                prediction.distinct_tweets,
                *(f"{measured[name]:.4f}" if name in measured else "" for name in self._statistics),
            ]
        )


class TweetSheet(_Sheet):
    """A row for each tweet that was read."""

    def _header(self, probabilities: list[str]) -> list[str]:
        return ["id", "text", *probabilities]

    def add(self, prediction: Prediction) -> None:
        self._writer.writerows(
            [_as_text(prediction.id), _as_text(text), *self._cells(probabilities)]
            for text, probabilities in prediction.tweet_scores
        )
