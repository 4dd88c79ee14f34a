"""What the training report shows."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from irostereo.data.measures import (
    ClassFigures,
    accuracy,
    class_figures,
    macro_f1,
    reliability,
    wilson_interval,
)
from irostereo.data.task import Task
from irostereo.ensemble.held_out import HeldOut
from irostereo.report import card
from irostereo.report.labels import in_words, is_open
from irostereo.report.plots import Axis, Plot, Series
from irostereo.saved.manifest import VALIDATIONS, Language
from irostereo.store import Array

# The card's notes that the page gives in its own way, with a baseline or an explanation.
_SHOWN_ELSEWHERE = ("Accuracy for", "ROC-AUC")


@dataclass(frozen=True)
class Comparison:
    """The model beside the majority baseline, which gives every author the commonest value."""

    name: str
    among: str
    """The authors that were scored, if not all."""
    authors: int
    accuracy: float
    interval: tuple[float, float]
    macro_f1: float
    majority: str
    baseline_accuracy: float
    baseline_macro_f1: float
    weakest: tuple[str, ClassFigures]
    """The value with the lowest recall."""

    @classmethod
    def measure(cls, name: str, truth: Array, answers: Array, among: str = "") -> Self:
        counts = Counter(sorted(truth.tolist()))
        [(majority, _)] = counts.most_common(1)
        constant = np.full_like(truth, majority)
        figures = [(value, class_figures(truth, answers, value)) for value in counts]
        right = accuracy(truth, answers)
        return cls(
            name=name,
            among=among,
            authors=len(truth),
            accuracy=right,
            interval=wilson_interval(right, len(truth)),
            macro_f1=macro_f1(truth, answers),
            majority=majority,
            baseline_accuracy=accuracy(truth, constant),
            baseline_macro_f1=macro_f1(truth, constant),
            weakest=min(figures, key=lambda pair: pair[1].recall),
        )


def comparisons(task: Task, truth: Array, answers: Array) -> Iterator[Comparison]:
    """Each column; again among the authors for whom it is no formality; and all at once."""
    columns = np.array(task.classes).T
    for at, (name, values) in enumerate(zip(task.columns, columns, strict=True)):
        is_asked = np.array([is_open(task, label, at) for label in task.classes])
        if not is_asked.any():
            continue
        yield Comparison.measure(name, values[truth], values[answers])
        if (asked := is_asked[truth]).any() and not asked.all():
            groups = {in_words(task, task.classes[number][:at]) for number in truth[asked]}
            yield Comparison.measure(
                name, values[truth[asked]], values[answers[asked]], " or ".join(sorted(groups))
            )
    # A column that tells all classes apart has said this already.
    if all(len(set(values)) < len(task.classes) for values in columns):
        names = np.array([in_words(task, label) for label in task.classes])
        yield Comparison.measure(" and ".join(task.columns), names[truth], names[answers])


def language_section(part: Language, held_out: HeldOut) -> dict[str, Any]:
    """The template's values for one language."""
    task, truth = part.task, held_out.truth
    shares = held_out.own_shares(part.recipe)
    answers = held_out.answers(task, shares)
    confusion = np.zeros((len(task.classes),) * 2, dtype=int)
    np.add.at(confusion, (truth, answers), 1)
    return {
        "part": part,
        "validation": VALIDATIONS[part.scores.validation],
        "comparisons": list(comparisons(task, truth, answers)),
        "classes": [in_words(task, label) for label in task.classes],
        "confusion": confusion,
        "reliability": Plot(
            "Share of right answers, by their probability",
            Axis.covering("probability of the answer", 0, 1, is_percent=True),
            Axis.covering("answers that were right", 0, 1, is_percent=True),
            [
                Series(
                    "larger dots hold more authors",
                    0,
                    reliability(*held_out.confidence(task, shares)),
                )
            ],
        ),
        "lengths": card.length_rows(part),
        "members": _without_repeats(*card.score_rows(part)),
        "curves": list(_curves(part)),
        "notes": [note for note in card.score_notes(part) if not note.startswith(_SHOWN_ELSEWHERE)],
    }


def _without_repeats(header: list[str], rows: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    """Rows with the same figures become one, under all their names."""
    names: dict[tuple[str, ...], list[str]] = {}
    for name, *figures in rows:
        names.setdefault(tuple(figures), []).append(name)
    return header, [[", ".join(same), *figures] for figures, same in names.items()]


def _curves(part: Language) -> Iterator[Plot]:
    for member, folds in part.curves.items():
        for at, measure in enumerate(("training loss", "validation score")):
            series = [
                Series(f"fold {fold}", fold, points)
                for fold, epochs in enumerate(folds)
                if (points := _numbered([epoch[at] for epoch in epochs]))
            ]
            if series:
                xs, ys = zip(*(point for line in series for point in line.points), strict=True)
                yield Plot(
                    f"{member}: {measure}",
                    Axis.covering("epoch", 1, max(xs), least_step=1),
                    Axis.covering(measure, min(0, *ys), max(ys)),
                    series,
                )


def _numbered(values: list[float | None]) -> list[tuple[float, float]]:
    """Without the epochs that were not scored, or whose loss overflowed."""
    numbered = enumerate(values, start=1)
    return [(at, value) for at, value in numbered if value is not None and math.isfinite(value)]
