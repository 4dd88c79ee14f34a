"""Fits linear SVMs for each label column, and links their margins to the classes' logits."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC

from irostereo.classical.log_linear import fit_weights
from irostereo.classical.splits import stratified_parts
from irostereo.data.task import Task
from irostereo.store import Array, Arrays

# A short timeline's margins are smaller and shifted: one link would give them all the same class.
_SHORT_LENGTHS = (1, 4, 16, 64)
_INNER_PARTS = 4
# Short versions cost more than the fits. They are far from separable, so few authors will do.
_AUTHORS_SHORTENED = 600
_LEAST_SLOPE = 0.2


def fit_linked_svm(
    rows: Any,
    truth: Array,
    task: Task,
    *,
    c: float,
    seed: int,
    usual_tweets: int,
    shortened: Callable[[Array, int], Any],
    apart: int = 0,
) -> Arrays:
    """[features, margins] `weights`, and for each of the timeline `lengths` one of the `links`.

    `shortened` gives the rows of the authors at some places, each cut to so many tweets. The last
    `apart` features get margins of their own. Links are fitted on margins of held-out authors.
    """
    sides, loadings = _questions(task)
    lengths = [length for length in _SHORT_LENGTHS if 1.5 * length <= usual_tweets]
    svm = LinearSVC(
        C=c,
        class_weight="balanced" if task.measure == "macro_f1" else None,
        tol=0.1,
        dual=True,
        random_state=seed,
    )

    def fit(some_rows: Any, classes: Array) -> tuple[Array, Array]:
        machines = (svm.fit(some_rows, side[classes]) for side in sides)
        fitted = np.array([np.r_[machine.coef_[0], machine.intercept_] for machine in machines]).T
        return fitted[:-1], fitted[-1]

    weights, bias = fit(rows, truth)
    part_of = stratified_parts(truth, min(_INNER_PARTS, np.bincount(truth).max()), seed)
    is_apart = np.arange(len(weights))[:, None] >= len(weights) - apart
    places, whole = np.zeros(0, dtype=int), []
    short: dict[int, list[Array]] = {length: [] for length in lengths}
    for part in np.unique(part_of):
        inner, inner_bias = fit(rows[part_of != part], truth[part_of != part])
        outside = np.flatnonzero(part_of == part)
        slopes = np.hstack([inner * ~is_apart, inner * is_apart]) if apart else inner
        shift = np.pad(inner_bias - bias, (0, slopes.shape[1] - len(bias)))
        whole.append(rows[outside] @ slopes + shift)
        for length in lengths if len(places) < _AUTHORS_SHORTENED else ():
            short[length].append(shortened(outside, length) @ slopes + shift)
        places = np.r_[places, outside]
    links = [
        _link(margins, truth[places[: len(margins)]], task, loadings)
        for margins in map(np.concatenate, (*short.values(), whole))
    ]
    return {
        "weights": weights,
        "links": np.stack(links),
        "lengths": np.array([*lengths, usual_tweets]),
    }


def _questions(task: Task) -> tuple[Array, Array]:
    """[margins, classes]: which classes each SVM takes as one side. Then [columns, margins,
    classes]: how its margin counts for them. Values that split the classes alike share an SVM."""
    sides: dict[tuple[bool, ...], int] = {}
    loadings = np.zeros((len(task.columns), np.size(task.classes), len(task.classes)))
    for column, values in enumerate(np.array(task.classes).T):
        for value in np.unique(values) if len(set(values)) > 1 else ():
            has_it = values == value
            margin = sides.setdefault(tuple(has_it != has_it[0]), len(sides))
            loadings[column, margin, has_it] = -1 if has_it[0] else 1
    return np.array(list(sides)), loadings[:, : len(sides)]


def _link(margins: Array, truth: Array, task: Task, loadings: Array) -> Array:
    """[margins and a 1, classes]. Each column has a slope for the sum of the kinds of margin,
    as the SVM itself would use them, and a correction for the last kind."""
    kinds, classes = margins.shape[1] // loadings.shape[1], len(task.classes)
    by_kind = np.tri(kinds).T[:, None, :, None, None] * loadings[:, None]
    patterns = by_kind.reshape(-1, margins.shape[1], classes)
    centre = margins.mean(axis=0)
    evidence = np.einsum("am,pmc->acp", margins - centre, patterns)
    # Standardised, so that the penalty treats every length's margins alike.
    spread = evidence.std(axis=(0, 1)) + 1e-3
    biases = np.broadcast_to(np.eye(classes), (len(truth), classes, classes))
    lowest = np.full(len(patterns) + classes, -np.inf)
    lowest[: len(loadings)] = _LEAST_SLOPE
    fitted = fit_weights(
        np.concatenate([evidence / spread, biases], axis=2),
        truth,
        class_weights=task.class_weights(truth),
        prior=np.zeros(len(lowest)),
        penalty=2,
        lowest=lowest,
    )
    slopes = np.tensordot(fitted[: len(patterns)] / spread, patterns, 1)
    return np.vstack([slopes, fitted[len(patterns) :] - centre @ slopes])
