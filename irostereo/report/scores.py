"""`--scores`: one CSV row for each answered author."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from irostereo.manifest import Manifest
from irostereo.prediction import Prediction
from irostereo.store import write_text

# Spreadsheets also split at a semicolon, depending on the country, and then read what follows.
_FORMULA_START = re.compile(r"(^|(?<=;))(?=[\s\"]*[=+\-@])(?!-\d+$)")


def _as_text(value: str) -> str:
    return _FORMULA_START.sub("'", value)


def write_scores(path: Path, predictions: Sequence[Prediction], manifest: Manifest) -> None:
    tasks = [part.task for part in manifest.languages.values()]
    classes = list(dict.fromkeys(name for task in tasks for name in task.class_names))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        [
            "id",
            "lang",
            "label",
            *(_as_text(f"p_{name}") for name in classes),
            "agreement",
            "tweets",
            "too_short",
        ]
    )
    for one in predictions:
        shares = (f"{one.probabilities.get(name, 0):.4f}" for name in classes)
        flag = "yes" if one.too_short else "no"
        writer.writerow(
            [
                _as_text(one.id),
                one.lang,
                _as_text(one.label),
                *shares,
                f"{one.agreement:.4f}",
                one.tweets,
                flag,
            ]
        )
    write_text(path, text.getvalue())
