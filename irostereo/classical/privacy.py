"""Takes single training authors out of a fitted classifier, so that it can be shared."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from irostereo.classical.classifiers import rbf_kernel
from irostereo.store import Array, Arrays

_STEP = 0.5
_SMALLEST_GROUP = 5
_RARE_SHARE = 0.1
_USUAL_QUANTILE = 0.75
_PENALTY = 1e-6


def coarse(weights: Array, rows: Any) -> tuple[Array, Array]:
    """[n-grams, outputs] weights as whole steps, and each output's step.

    A weight is a sum over the authors that use the n-gram. With all its digits, it is a signature
    by which rare n-grams can be sorted into those of the same authors. The largest rare weights
    are those of the author that was hardest to fit, so they are cut to a size that many share.
    `rows` are the authors' sparse vectors.
    """
    used = np.maximum(np.count_nonzero(weights, axis=0), 1)
    steps = _STEP * np.sqrt(np.square(weights).sum(axis=0) / used)
    levels = np.round(weights / np.where(steps, steps, 1))
    authors = np.bincount(rows.nonzero()[1], minlength=len(weights))
    is_rare = (authors > 0) & (authors < min(_SMALLEST_GROUP, _RARE_SHARE * rows.shape[0]))
    if is_rare.any():
        usual = np.quantile(np.abs(levels[is_rare]), _USUAL_QUANTILE, axis=0, method="lower")
        levels[is_rare] = np.clip(levels[is_rare], -np.maximum(usual, 1), np.maximum(usual, 1))
    return levels.astype(np.int16), steps


def without_support_vectors(svm: Arrays, rows: Array, truth: Array) -> Arrays:
    """An RBF machine over the centres of groups of `rows`, which imitates `svm` on those rows.

    A support vector is one author's row. This is a reduced set method, as in Burges (1996).
    """
    # Near groups make the system of equations too ill-conditioned for single precision.
    rows, gamma = rows.astype(np.float64), svm["gamma"].item()
    centres = np.array(
        [
            group.mean(axis=0)
            for label in np.unique(truth)
            for group in _groups(rows[truth == label])
        ]
    )
    logits = rbf_kernel(rows, svm["support"], gamma) @ svm["weights"] + svm["bias"]
    kernel = rbf_kernel(rows, centres, gamma)
    mean = kernel.mean(axis=0)
    products = (kernel - mean).T @ (kernel - mean)
    ridge = _PENALTY * (products.trace() or 1) / len(centres) * np.eye(len(centres))
    weights = np.linalg.solve(products + ridge, (kernel - mean).T @ logits)
    bias = logits.mean(axis=0) - mean @ weights
    return {**svm, "support": centres, "weights": weights, "bias": bias}


def _groups(rows: Array) -> Iterator[Array]:
    """Halves `rows` along their main axis for as long as both halves are large enough."""
    if len(rows) < 2 * _SMALLEST_GROUP:
        yield rows
        return
    along = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False).U[:, 0]
    for half in np.array_split(np.argsort(along), 2):
        yield from _groups(rows[half])
