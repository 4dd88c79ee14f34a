"""Truncated SVD for far fewer authors than features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from irostereo.classical.privacy import coarse
from irostereo.store import Array, Arrays

_COLUMNS_AT_ONCE = 8192
_FEWEST_LEADING, _MOST_LEADING, _AUTHORS_PER_LEADING = 3, 32, 10


@dataclass(frozen=True)
class Projection:
    """The components are `rows.T @ mixing`. Multiplied out, they would take gigabytes.

    After `fit`, the rows are the authors' own vectors. What may be saved is `towards` or `leading`.
    """

    rows: sparse.csc_array
    mixing: Array

    @classmethod
    def fit(cls, matrix: sparse.csr_array, dimensions: int) -> tuple[Self, Array]:
        """The projection, with fewer dimensions if the data has no more, and `matrix` projected."""
        rows = matrix.tocsc()
        gram = np.zeros((rows.shape[0], rows.shape[0]))
        for start in range(0, rows.shape[1], _COLUMNS_AT_ONCE):
            block = rows[:, start : start + _COLUMNS_AT_ONCE].toarray()
            gram += block @ block.T
        squares, left = np.linalg.eigh(gram)
        kept = np.flatnonzero(squares > 1e-6 * squares[-1])[::-1][:dimensions]
        singular = np.sqrt(squares[kept])
        return cls(rows, (left[:, kept] / singular).astype(np.float32)), left[:, kept] * singular

    @classmethod
    def leading(cls, matrix: sparse.csr_array, dimensions: int) -> Self:
        """Far fewer components than authors, over the columns that at least as many authors have
        as there are components. No column's authors can then be solved for."""
        count = np.clip(matrix.shape[0] // _AUTHORS_PER_LEADING, _FEWEST_LEADING, _MOST_LEADING)
        common, authors = matrix.copy(), np.bincount(matrix.indices)
        count = min(count, authors.max())
        common.data[authors[common.indices] < count] = 0
        common.eliminate_zeros()
        projection, _ = cls.fit(common, min(dimensions, int(count)))
        return projection.towards(np.eye(projection.mixing.shape[1]))

    def towards(self, weights: Array) -> Self:
        """The projection onto [components, outputs] `weights`, with a row for each output."""
        levels, steps = coarse(self.rows.T @ (self.mixing @ weights).astype(np.float32), self.rows)
        return type(self)(sparse.csc_array(levels.T), np.diag(steps).astype(np.float32))

    def project_all(self, matrix: sparse.csr_array) -> Array:
        return np.asarray((matrix @ self.rows.T).toarray() @ self.mixing, dtype=np.float64)

    def project(self, columns: Array, values: Array) -> Array:
        return np.asarray(self.rows[:, columns] @ values @ self.mixing)

    def to_arrays(self) -> Arrays:
        return {
            "data": self.rows.data,
            "indices": self.rows.indices,
            "indptr": self.rows.indptr,
            "mixing": self.mixing,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        shape = len(arrays["mixing"]), len(arrays["indptr"]) - 1
        rows = sparse.csc_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape=shape)
        # SciPy trusts these indices, and a model may come from anyone.
        rows.check_format(full_check=True)
        return cls(rows, arrays["mixing"])
