"""Measures over arrays of true and given labels."""

import math
from dataclasses import dataclass

import numpy as np

from irostereo.store import Array

# Below this, an accuracy's 95% interval can be over 0.2 wide.
FEW_AUTHORS = 100

_Z_95 = 1.959964


@dataclass(frozen=True)
class ClassFigures:
    """How well one class is found."""

    precision: float
    recall: float
    f1: float
    authors: int


def accuracy(truth: Array, answers: Array) -> float:
    return float(np.mean(truth == answers))


def class_figures(truth: Array, answers: Array, label: object) -> ClassFigures:
    actual, given = int(np.sum(truth == label)), int(np.sum(answers == label))
    hits = int(np.sum((truth == label) & (answers == label)))
    return ClassFigures(
        hits / max(given, 1), hits / max(actual, 1), 2 * hits / max(actual + given, 1), actual
    )


def macro_f1(truth: Array, answers: Array) -> float:
    """The mean F1 of the classes in the truth."""
    return float(np.mean([class_figures(truth, answers, label).f1 for label in np.unique(truth)]))


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of a proportion; unlike the normal one, it stays sound near 1."""
    spread = _Z_95**2 / count
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def mcnemar_p(only_first: int, only_second: int) -> float:
    """The exact two-sided test, from the authors that just one of two runs got right."""
    total = only_first + only_second
    tail = sum(math.comb(total, count) for count in range(min(only_first, only_second) + 1))
    return min(1.0, float(2 * tail / 2**total))


def reliability(
    confidence: Array, correct: Array, bins: int = 10
) -> list[tuple[float, float, int]]:
    """Mean confidence, accuracy and authors for each occupied bin of confidence."""
    places = np.minimum((confidence * bins).astype(int), bins - 1)
    return [
        (float(confidence[inside].mean()), float(correct[inside].mean()), int(inside.sum()))
        for inside in (places == place for place in np.unique(places))
    ]


def calibration_error(confidence: Array, correct: Array) -> float:
    bins = reliability(confidence, correct)
    return sum(abs(sure - right) * count for sure, right, count in bins) / len(confidence)


def roc_auc(is_positive: Array, scores: Array) -> float:
    """The chance that a positive outranks a negative; a half where either kind is absent."""
    negatives, positives = np.sort(scores[~is_positive]), scores[is_positive]
    if not len(negatives) or not len(positives):
        return 0.5
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(
        negatives, positives, "right"
    )
    return float(beaten.mean() / (2 * len(negatives)))
