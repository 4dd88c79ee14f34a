"""Truncated SVD for far fewer authors than features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from irostereo.store import Array, Arrays

_COLUMNS_AT_ONCE = 8192


@dataclass(frozen=True)
class Projection:
    """The components are `rows.T @ mixing`. Multiplied out, they would take gigabytes."""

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
