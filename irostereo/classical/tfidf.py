"""A vocabulary of hashes, and TF-IDF vectors over it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from irostereo.classical.look_up import look_up
from irostereo.store import Array
from irostereo.text.ngrams import Counts

_IMAGINED_USERS = 3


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

    def by_class_ratio(self, documents: Sequence[Counts], columns: Array) -> Self:
        """In place of its rarity, a hash weighs as unevenly as the classes use it, after Wang and
        Manning (2012). `columns` has each document's value for each label column."""
        places = [
            look_up(self.hashes, document.hashes)[1].astype(np.int32) for document in documents
        ]
        ratios = []
        for values in columns:
            used = _IMAGINED_USERS + np.array(
                [
                    np.bincount(
                        np.concatenate(list(compress(places, values == value))),
                        minlength=len(self.hashes),
                    )
                    for value in np.unique(values)
                ]
            )
            ratios.append(np.ptp(np.log(used / used.sum(axis=1, keepdims=True)), axis=0))
        return type(self)(self.hashes, np.max(ratios, axis=0).astype(np.float16))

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
