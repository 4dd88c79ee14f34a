"""The `svm` member: a linear SVM on how far an author's tweet vectors reach in fixed directions.

The mean vector hides the few tweets that mark an author. The furthest tweets along each of many
random directions show them, and unlike example tweets, such directions give nobody's text away.
"""

import math
from collections.abc import Sequence

import numpy as np

from irostereo.classical.calibration import linked
from irostereo.data.task import Task
from irostereo.store import Array, Arrays

_DIRECTIONS = 1024
_FURTHEST_SHARE = 0.05
_C = 2.0


def _reach(vectors: Array, directions: Array) -> Array:
    """The mean of the furthest tweets, at both ends of each direction."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    along = np.sort(directions @ (vectors / lengths.clip(1e-12)).T, axis=1)
    count = math.ceil(_FURTHEST_SHARE * len(vectors))
    return np.concatenate([along[:, :count].mean(axis=1), along[:, -count:].mean(axis=1)])


def fit_vector_svm(vectors: Sequence[Array], truth: Array, task: Task, seed: int) -> Arrays:
    """`vectors` has each author's [passages, size]."""
    from irostereo.classical.linked_svm import fit_linked_svm  # scikit-learn is slow to import

    rng = np.random.default_rng(seed)
    # Whole numbers, so that they are saved exactly in a byte each.
    directions = rng.normal(0, 8, (_DIRECTIONS, vectors[0].shape[1])).round().astype(np.float32)
    whole = np.array([_reach(own, directions) for own in vectors])
    centre, scale = whole.mean(axis=0), (whole.std(axis=0) + 1e-3) * math.sqrt(whole.shape[1])

    def shortened(places: Array, length: int) -> Array:
        samples = (rng.permutation(vectors[at])[:length] for at in places)
        return np.asarray(([_reach(sample, directions) for sample in samples] - centre) / scale)

    svm = fit_linked_svm(
        (whole - centre) / scale,
        truth,
        task,
        c=_C,
        seed=seed,
        usual_tweets=int(np.median(list(map(len, vectors)))),
        shortened=shortened,
    )
    weights = (svm["weights"] / scale[:, None]).astype(np.float32)
    return {**svm, "weights": weights, "centre": centre, "directions": directions.astype(np.int8)}


class VectorSvm:
    """A fitted one."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self._directions = arrays["directions"].astype(np.float32)

    def probabilities(self, vectors: Array) -> Array:
        """One row, from an author's [passages, size] vectors."""
        reach = _reach(vectors, self._directions) - self._arrays["centre"]
        return linked(reach @ self._arrays["weights"], len(vectors), self._arrays)
