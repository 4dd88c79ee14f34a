"""The vocabularies of several folds, as one."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from irostereo.classical.look_up import HashIndex
from irostereo.classical.tfidf import Tfidf, Vector
from irostereo.store import Array
from irostereo.text.ngrams import Counts, distinct


class Vocabularies:
    """Several folds' vocabularies. They overlap, so a document is looked up once for all."""

    def __init__(self, each: Sequence[Tfidf]) -> None:
        self.each = each
        self.hashes = distinct(np.concatenate([tfidf.hashes for tfidf in each]))
        self.index = HashIndex(self.hashes)
        self.places = [self.index.find(tfidf.hashes)[1] for tfidf in each]
        """For each fold, where its columns are among the `hashes`."""

    @cached_property
    def _columns(self) -> Array:
        by_fold = np.full((len(self.each), len(self.hashes)), -1, dtype=np.int32)
        for columns, places in zip(by_fold, self.places, strict=True):
            columns[places] = np.arange(len(places))
        return by_fold

    def vectors(self, document: Counts) -> list[Vector]:
        known, places = self.index.find(document.hashes)
        vectors = []
        for tfidf, columns in zip(self.each, self._columns.take(places, axis=1), strict=True):
            own = np.flatnonzero(columns >= 0)
            vectors.append(tfidf.weigh(document, known.take(own), columns.take(own)))
        return vectors


class Products:
    """Each fold's TF-IDF vector times its [columns, margins] weights, all in one table.

    No vector is made, so this takes little longer than the look-up.
    """

    def __init__(self, vocabularies: Vocabularies, weights: Sequence[Array]) -> None:
        self._index = vocabularies.index
        shape = len(vocabularies.hashes), len(weights)
        squares = np.zeros(shape, dtype=np.float32)
        slopes = np.zeros((*shape, weights[0].shape[1]), dtype=np.float32)
        for fold, tfidf in enumerate(vocabularies.each):
            squares[vocabularies.places[fold], fold] = np.square(tfidf.idf, dtype=np.float32)
            slopes[vocabularies.places[fold], fold] = tfidf.idf[:, None] * weights[fold]
        self._squares, self._slopes = squares, slopes.reshape(len(slopes), -1)

    def __call__(self, document: Counts) -> Array:
        """[folds, margins]"""
        known, places = self._index.find(document.hashes)
        counts = document.counts.take(known)
        lengths = np.sqrt(np.square(counts) @ self._squares.take(places, axis=0))
        sums = (counts @ self._slopes.take(places, axis=0)).reshape(len(lengths), -1)
        return np.asarray(sums / np.where(lengths, lengths, 1)[:, None])
