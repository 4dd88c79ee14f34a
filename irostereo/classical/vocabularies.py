"""The vocabularies of several folds, as one."""

from collections.abc import Sequence

import numpy as np

from irostereo.classical.look_up import look_up
from irostereo.classical.tfidf import Tfidf, Vector
from irostereo.text.ngrams import Counts


class Vocabularies:
    """Several folds' vocabularies. They overlap, so a document is looked up once for all, which
    makes `ngram`'s prediction 1.3 times as fast."""

    def __init__(self, each: Sequence[Tfidf]) -> None:
        self.each = each
        self.hashes = np.unique(np.concatenate([tfidf.hashes for tfidf in each]))
        self._columns = np.full((len(each), len(self.hashes)), -1, dtype=np.int32)
        for columns, tfidf in zip(self._columns, each, strict=True):
            columns[np.searchsorted(self.hashes, tfidf.hashes)] = np.arange(len(tfidf.hashes))

    def vectors(self, document: Counts) -> list[Vector]:
        is_known, places = look_up(self.hashes, document.hashes)
        known = np.flatnonzero(is_known)
        vectors = []
        for tfidf, columns in zip(self.each, self._columns.take(places, axis=1), strict=True):
            own = np.flatnonzero(columns >= 0)
            vectors.append(tfidf.weigh(document, known.take(own), columns.take(own)))
        return vectors
