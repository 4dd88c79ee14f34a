"""Fitted classifiers as arrays, and the probabilities that they give. Needs only NumPy."""

import numpy as np

from irostereo.classical.calibration import softmax
from irostereo.store import Array, Arrays


def class_probabilities(model: Arrays, features: Array) -> Array:
    """[rows, features] to [rows, classes], for any model from `irostereo.classical.fitting`."""
    if "roots" in model:
        return _forest(model, features)
    if "support" in model:
        features = rbf_kernel(features, model["support"], model["gamma"].item())
    return softmax(features @ model["weights"] + model["bias"])


def rbf_kernel(rows: Array, support: Array, gamma: float) -> Array:
    # A distance is a small difference of large sums, which rounding can even make negative.
    rows, support = rows.astype(np.float64), support.astype(np.float64)
    distances = (
        np.square(rows).sum(axis=1)[:, None] - 2 * rows @ support.T + np.square(support).sum(axis=1)
    )
    return np.asarray(np.exp(-gamma * np.maximum(distances, 0)))


def _forest(model: Arrays, features: Array) -> Array:
    """Walks all trees at once. A leaf is its own child, and children come after their parent."""
    features = features.astype(np.float32)
    nodes = np.tile(model["roots"], (len(features), 1))
    while True:
        values = np.take_along_axis(features, model["feature"][nodes], axis=1)
        children = np.where(
            values <= model["threshold"][nodes], model["left"][nodes], model["right"][nodes]
        )
        if np.all(children <= nodes):
            return np.asarray(model["leaf_shares"][nodes].mean(axis=1))
        nodes = np.maximum(children, nodes)
