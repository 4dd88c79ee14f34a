"""A vocabulary of hashes, and TF-IDF vectors over it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from irostereo.store import Array
from irostereo.text.ngrams import Counts


class Vector(NamedTuple):
    """A sparse vector of length one."""

    columns: Array
    values: Array
    known: Array
    """Picks out those of the document's hashes that have a column."""


def frequent_hashes(
    documents: Sequence[Counts], min_df: int, limit: int | Literal["all"] = "all"
) -> Counts:
    """The hashes in at least `min_df` documents, with their document frequencies."""
    hashes, frequency = np.unique(
        np.concatenate([document.hashes for document in documents]), return_counts=True
    )
    kept = np.flatnonzero(frequency >= min_df)
    if limit != "all":
        kept = np.sort(kept[np.argsort(-frequency[kept], kind="stable")[:limit]])
    return Counts(hashes[kept], frequency[kept])


def look_up(vocabulary: Array, hashes: Array) -> tuple[Array, Array]:
    """Which `hashes` the ascending `vocabulary` has, and where it has those."""
    places = np.searchsorted(vocabulary, hashes)
    known = places < len(vocabulary)
    if len(vocabulary):
        known &= vocabulary.take(places, mode="clip") == hashes
    return known, places[known]


@dataclass(frozen=True)
class Tfidf:
    """An ascending vocabulary, and the inverse document frequency of each hash."""

    hashes: Array
    idf: Array

    @classmethod
    def fit(cls, documents: Sequence[Counts], min_df: int, limit: int | Literal["all"]) -> Self:
        hashes, frequency = frequent_hashes(documents, min_df, limit)
        idf = np.log((1 + len(documents)) / (1 + frequency)) + 1
        return cls(hashes, idf.astype(np.float16))

    def vector(self, document: Counts) -> Vector:
        return self.weigh(document, *look_up(self.hashes, document.hashes))

    def weigh(self, document: Counts, known: Array, columns: Array) -> Vector:
        values = document.counts[known] * self.idf.take(columns)
        return Vector(columns, values / (np.sqrt(np.square(values).sum()) or 1), known)

    def matrix(self, documents: Sequence[Counts]) -> Any:
        """A SciPy CSR array, with the 32-bit indices that scikit-learn's SVMs want."""
        from scipy import sparse  # slow to import, and only training needs it

        columns, values, _ = zip(*map(self.vector, documents), strict=True)
        starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
        parts = np.concatenate(values), np.concatenate(columns, dtype=np.int32), starts
        return sparse.csr_array(parts, shape=(len(documents), len(self.hashes)))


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
