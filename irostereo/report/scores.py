"""`--scores`: one CSV row for each answered author."""

import csv
import io
import re
from pathlib import Path

from irostereo.ensemble.prediction import Prediction
from irostereo.saved.manifest import Manifest
from irostereo.store import write_text

# Spreadsheets also split at a semicolon, depending on the country, and then read what follows.
_FORMULA_START = re.compile(r"(^|(?<=;))(?=[\s\"]*[=+\-@])(?!-\d+$)")


def _as_text(value: str) -> str:
    return _FORMULA_START.sub("'", value)


class ScoreSheet:
    """Keeps each author only as a line of text, so that a long run stays small."""

    def __init__(self, manifest: Manifest) -> None:
        tasks = [part.task for part in manifest.languages.values()]
        self._classes = list(dict.fromkeys(name for task in tasks for name in task.class_names))
        self._text = io.StringIO()
        self._writer = csv.writer(self._text)
        shares = (_as_text(f"p_{name}") for name in self._classes)
        self._writer.writerow(
            ["id", "lang", "label", *shares, "agreement", "tweets", "too_short", "decided_by"]
        )

    def add(self, one: Prediction) -> None:
        self._writer.writerow(
            [
                _as_text(one.id),
                one.lang,
                _as_text(one.label),
                *(f"{one.probabilities.get(name, 0):.4f}" for name in self._classes),
                f"{one.agreement:.4f}",
                one.tweets,
                "yes" if one.too_short else "no",
                _as_text(one.decided_by),
            ]
        )

    def write(self, path: Path) -> None:
        write_text(path, self._text.getvalue())
