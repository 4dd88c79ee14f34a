"""What is to be predicted. Labels, their columns and the measure all come from the truth."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from irostereo.data.measures import accuracy, macro_f1
from irostereo.data.truth import SEPARATOR, Label
from irostereo.errors import DataError
from irostereo.store import Array

_UNBALANCED_RATIO = 1.5


class Task(BaseModel):
    """A class is a combination of values seen in training, so answers are always consistent."""

    model_config = ConfigDict(frozen=True)

    columns: tuple[str, ...]
    classes: tuple[Label, ...]
    measure: Literal["accuracy", "macro_f1"]
    by_column: bool = True
    """False for votes that are drawn towards even shares, where summing over classes would favour
    whichever value has the most classes."""

    @property
    def class_names(self) -> list[str]:
        return [SEPARATOR.join(label) for label in self.classes]

    def decide(self, probabilities: Array) -> Array:
        """Each row's class: the likeliest, or `by_column` each column's given those before."""
        if not self.by_column:
            return np.asarray(probabilities.argmax(axis=1))
        allowed = np.ones(probabilities.shape, dtype=bool)
        for values in np.array(self.classes).T:
            same_value = values[:, None] == values[None, :]
            mass = np.where(allowed, (probabilities * allowed) @ same_value, -1)
            allowed &= same_value[mass.argmax(axis=1)]
        return np.asarray(allowed.argmax(axis=1))

    def score(self, truth: Array, answers: Array) -> float:
        """The task's measure for class numbers, averaged over the label columns."""
        measure = macro_f1 if self.measure == "macro_f1" else accuracy
        columns = np.array(self.classes).T
        return float(np.mean([measure(values[truth], values[answers]) for values in columns]))

    def class_weights(self, truth: Array) -> Array:
        """Macro-F1 counts every class alike, so training for it does too."""
        if self.measure == "accuracy":
            return np.ones(len(self.classes))
        counts = np.bincount(truth, minlength=len(self.classes))
        return np.asarray(len(truth) / (len(self.classes) * np.maximum(counts, 1)))


def unify_spelling(labels: Sequence[Label]) -> list[Label]:
    """Give values that differ only in letter case their commonest spelling."""
    spellings: dict[tuple[int, str], str] = {}
    for (column, value), _ in Counter(
        cell for label in labels for cell in enumerate(label)
    ).most_common():
        spellings.setdefault((column, value.casefold()), value)
    return [
        tuple(spellings[column, value.casefold()] for column, value in enumerate(label))
        for label in labels
    ]


def infer_task(
    labels: Sequence[Label],
    columns: tuple[str, ...],
    measure: Literal["auto", "accuracy", "macro_f1"],
    origin: str,
) -> Task:
    counts = Counter(labels)
    if len(counts) < 2:
        raise DataError(
            f"{origin}: every author is {SEPARATOR.join(labels[0])}; two classes are needed"
        )
    if measure == "auto":
        unbalanced = max(counts.values()) >= _UNBALANCED_RATIO * min(counts.values())
        measure = "macro_f1" if unbalanced and len(columns) == 1 else "accuracy"
    return Task(columns=columns, classes=tuple(sorted(counts)), measure=measure)
