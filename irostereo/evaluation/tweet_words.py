"""Ranks words by the scores of the tweets that they occur in, for a system of any kind."""

import re
from collections.abc import Sequence

import numpy as np

from irostereo.store import Array
from irostereo.systems.base import Cues
from irostereo.text.masking import PLACEHOLDER
from irostereo.text.schemes import plain

_WORD = re.compile(rf"{PLACEHOLDER.pattern}|[#@]?\w+(?:['’]\w+)*|\S")


def _words(tweet: str) -> dict[str, None]:
    """Each once. PAN's placeholders keep their capitals."""
    found = _WORD.finditer(plain(tweet))
    return dict.fromkeys(word[0] if word[1] else word[0].lower() for word in found)


class WordTally:
    """Correlates a word's presence in a tweet with the tweet's scores. Authors are added one at a
    time, and each counts the same however much it writes."""

    def __init__(self, classes: int) -> None:
        self._numbers: dict[str, int] = {}
        self.authors = 0
        # Of all tweets: the sums of the scores and of their squares.
        self._moments = np.zeros((2, classes))
        # For each word: its authors, and the sums of its tweets' weights and scores.
        self._sums = np.zeros((0, 2 + classes))

    def add(self, tweets: Sequence[str], scores: Array) -> None:
        """`scores` are [tweets, classes]."""
        scores = scores - scores.mean(axis=1, keepdims=True, dtype=np.float64)
        self.authors += 1
        self._moments += [scores.mean(axis=0), np.square(scores).mean(axis=0)]
        occurrences = [
            (self._numbers.setdefault(word, len(self._numbers)), at)
            for at, tweet in enumerate(tweets)
            for word in _words(tweet)
        ]
        if len(self._numbers) > len(self._sums):
            self._sums = np.pad(self._sums, ((0, len(self._numbers)), (0, 0)))
        words, places = np.array(occurrences, dtype=np.int64).reshape(-1, 2).T
        self._sums[np.unique(words), 0] += 1
        rows = np.c_[np.zeros(len(tweets)), np.ones(len(tweets)), scores] / len(tweets)
        np.add.at(self._sums, words, rows[places])

    def cues(self) -> Cues:
        sums = self._sums[: len(self._numbers)]
        share, with_word = sums[:, 1:2] / self.authors, sums[:, 2:] / self.authors
        mean, mean_square = self._moments / self.authors
        variances = share * (1 - share) * (mean_square - np.square(mean))
        varies = (share < 1 - 1e-9) & (mean_square > (1 + 1e-9) * np.square(mean))
        correlations = (with_word - share * mean) / np.sqrt(np.where(varies, variances, np.inf))
        return Cues("words by tweet", list(self._numbers), correlations, sums[:, 0].astype(int))
