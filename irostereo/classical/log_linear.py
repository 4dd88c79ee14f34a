"""Weighs several kinds of evidence for each class, so that their sum is the class's logit."""

import numpy as np

from irostereo.classical.calibration import softmax, to_logits
from irostereo.store import Array


def fit_weights(
    evidence: Array,
    truth: Array,
    *,
    class_weights: Array,
    prior: Array,
    penalty: float,
    lowest: Array,
    offset: Array | float = 0.0,
) -> Array:
    """The weights with the least cross-entropy for [authors, classes, kinds] `evidence`.

    They are drawn towards `prior` and stay above `lowest`: among few authors, sound evidence can
    point the wrong way by chance. `offset` is added to the logits.
    """
    from scipy.optimize import minimize  # slow to import, and only training needs it

    is_true = np.eye(evidence.shape[1])[truth]
    counted = class_weights[truth][:, None]

    def loss_and_slope(weights: Array) -> tuple[float, Array]:
        shares, away = softmax(evidence @ weights + offset), weights - prior
        loss = -(counted * is_true * to_logits(shares)).sum() + penalty * away @ away / 2
        return loss, np.tensordot(counted * (shares - is_true), evidence, 2) + penalty * away

    start, bounds = np.maximum(prior, lowest), [(low, None) for low in lowest]
    return np.asarray(minimize(loss_and_slope, start, jac=True, bounds=bounds).x)
