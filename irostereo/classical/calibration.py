"""Temperature scaling: one number that makes probabilities honest and keeps their order."""

from collections.abc import Sequence

import numpy as np

from irostereo.store import Array, Arrays

_TEMPERATURES = np.geomspace(0.02, 20, 241)


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def to_logits(probabilities: Array) -> Array:
    return np.asarray(np.log(np.maximum(probabilities, 1e-12)))


def fit_temperature(logits: Array, truth: Array) -> float:
    """The divisor of `logits` with the least cross-entropy.

    Targets are softened by one imagined error, so a few perfect answers do not claim certainty.
    """
    authors, classes = logits.shape
    targets = (np.eye(classes)[truth] * authors + 1) / (authors + classes)
    losses = [
        -(targets * to_logits(softmax(logits / temperature))).sum() for temperature in _TEMPERATURES
    ]
    return float(_TEMPERATURES[np.argmin(losses)])


def calibrated(probabilities: Array, temperature: float) -> Array:
    return softmax(to_logits(probabilities) / temperature)


def at_length(tweets: int, lengths: Sequence[int], values: Array) -> Array:
    """Interpolates between `values` that were fitted at ascending timeline `lengths`."""
    place = float(np.interp(np.log(tweets), np.log(lengths), np.arange(len(lengths))))
    below = int(place)
    above = min(below + 1, len(lengths) - 1)
    return np.asarray(values[below] + (place - below) * (values[above] - values[below]))


def linked(margins: Array, tweets: int, svm: Arrays) -> Array:
    """One row of probabilities, by the links of `irostereo.classical.linked_svm`."""
    link = at_length(tweets, svm["lengths"].tolist(), svm["links"])
    return softmax(np.append(margins, 1)[None] @ link)
