"""Puts text to a model's hashes, from the authors at hand, and says how much each counts."""

from collections.abc import Iterable, Sequence

import numpy as np

from irostereo.classical.vocabularies import Vocabularies
from irostereo.store import Array
from irostereo.systems.base import Cues
from irostereo.systems.linear.settings import Span
from irostereo.text.ngrams import Counts, spell


class NgramTally:
    """How each n-gram of one block varies among authors, who are added one at a time."""

    def __init__(self, unit: str, span: Span, vocabularies: Vocabularies) -> None:
        self._unit, self._span, self._vocabularies = unit, span, vocabularies
        self._added = 0
        self._authors = np.zeros(len(vocabularies.hashes), dtype=np.int64)
        self._texts: dict[int, str] = {}
        # For each fold, the sums of each column's values and of their squares.
        self._sums = [np.zeros((2, len(tfidf.hashes))) for tfidf in vocabularies.each]

    def add(self, counts: Counts, parts: Iterable[Sequence[str]]) -> None:
        """`parts` hold the normalised tweets that were counted."""
        self._added += 1
        for sums, vector in zip(self._sums, self._vocabularies.vectors(counts), strict=True):
            values = vector.values.astype(np.float64)
            np.add.at(sums[0], vector.columns, values)
            np.add.at(sums[1], vector.columns, np.square(values))
        known, places = self._vocabularies.index.find(counts.hashes)
        new = counts.hashes[known][self._authors[places] == 0]
        self._authors[places] += 1
        for texts in parts if len(new) else ():
            self._texts |= spell(texts, self._unit, *self._span, new)

    def cues(self, weights: Sequence[Array]) -> Cues:
        """From each fold's [columns, classes] weights: how far one standard deviation of an
        n-gram moves the logits, averaged over the folds."""
        hashes = self._vocabularies.hashes
        effects = np.zeros((len(hashes), weights[0].shape[1]))
        for tfidf, sums, slopes in zip(self._vocabularies.each, self._sums, weights, strict=True):
            mean, mean_square = sums / self._added
            deviations = np.sqrt(np.maximum(mean_square - np.square(mean), 0))
            effects[np.searchsorted(hashes, tfidf.hashes)] += deviations[:, None] * slopes
        seen = self._authors > 0
        texts = [self._texts[code] for code in hashes[seen].tolist()]
        return Cues(self._unit, texts, effects[seen] / len(weights), self._authors[seen])
