"""From the scores of an author's tweets to the probability that the author is ironic."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from irostereo.classical.calibration import fit_temperature, softmax, to_logits
from irostereo.store import Array


class Link(NamedTuple):
    """A logistic curve over the log-odds of the mean score, which passes 0.5 at the threshold."""

    usual: float
    """A sincere author's usual score."""
    prior_tweets: float
    """So many usual tweets are added to every timeline, so that a few tweets prove little."""
    threshold: float = 0.0
    slope: float = 1.0

    @classmethod
    def fit(
        cls, timelines: Sequence[Array], is_ironic: Array, false_alarms: float, prior_tweets: float
    ) -> Self:
        sincere = [
            scores for scores, ironic in zip(timelines, is_ironic, strict=True) if not ironic
        ]
        plain = cls(float(np.concatenate(sincere).mean()), prior_tweets)
        margins = np.array([plain.log_odds(scores) for scores in timelines])
        threshold = float(np.quantile(margins[~is_ironic], 1 - false_alarms))
        # Where no ironic author comes near, the threshold moves to the middle of the gap.
        threshold = max(threshold, (threshold + margins[is_ironic].min()) / 2)
        logits = np.stack([np.zeros_like(margins), margins - threshold], axis=1)
        return plain._replace(
            threshold=threshold, slope=1 / fit_temperature(logits, is_ironic.astype(int))
        )

    def log_odds(self, scores: Array) -> float:
        count = len(scores) + self.prior_tweets
        mean = (scores.sum() + self.prior_tweets * self.usual) / count if count else self.usual
        sincere, ironic = to_logits(np.array([1 - mean, mean]))
        return float(self.slope * (ironic - sincere - self.threshold))

    def probability(self, scores: Array) -> float:
        return float(softmax(np.array([0, self.log_odds(scores)]))[1])
