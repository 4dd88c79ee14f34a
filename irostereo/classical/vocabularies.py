"""The vocabularies of several folds, as one."""

from collections.abc import Sequence

import numpy as np

from irostereo.classical.look_up import HashIndex
from irostereo.classical.tfidf import Tfidf, Vector
from irostereo.text.ngrams import Counts, Symbols, count


class Vocabularies:
    """Several folds' vocabularies. They overlap, so a document is looked up once for all, which
    makes `ngram`'s prediction 1.3 times as fast."""

    def __init__(self, each: Sequence[Tfidf]) -> None:
        self.each = each
        # Ten times as fast as `np.unique`, which does not sort but hashes.
        self.hashes = count(Symbols(np.concatenate([tfidf.hashes for tfidf in each]), None)).hashes
        self._index = HashIndex(self.hashes)
        self._columns = np.full((len(each), len(self.hashes)), -1, dtype=np.int32)
        for columns, tfidf in zip(self._columns, each, strict=True):
            columns[self._index.find(tfidf.hashes)[1]] = np.arange(len(tfidf.hashes))

    def vectors(self, document: Counts) -> list[Vector]:
        known, places = self._index.find(document.hashes)
        vectors = []
        for tfidf, columns in zip(self.each, self._columns.take(places, axis=1), strict=True):
            own = np.flatnonzero(columns >= 0)
            vectors.append(tfidf.weigh(document, known.take(own), columns.take(own)))
        return vectors
