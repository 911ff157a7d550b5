"""Weighted sparse documents, laid out for the kernels."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.kernels.documents import LANES, Documents
from leiju.kernels.memory import aligned, read_only

Labels = NDArray[np.intp]

BLOCK = 4096
"""A pass returns to Python after this many documents, so that Ctrl-C is heard."""


class Corpus:
    """Rows of TF-IDF values, none of them empty. The passes visit them in order, so they should come shuffled."""

    def __init__(self, matrix: sparse.csr_array, weights: NDArray[np.float64]) -> None:
        self.matrix, self.weights, self.count = matrix, weights, matrix.shape[0]
        arrays = (matrix.indptr, np.int64), (matrix.indices, np.int32), (matrix.data, np.float32), (weights, np.float64)
        self.documents = Documents(*(read_only(np.ascontiguousarray(array, kind)) for array, kind in arrays))

    @cached_property
    def lengths(self) -> NDArray[np.float64]:
        return read_only(self.matrix.sum(axis=1).astype(np.float64))

    def head(self, count: int) -> "Corpus":
        return self if count >= self.count else self.take(np.arange(count))

    def take(self, rows: NDArray[np.intp]) -> "Corpus":
        """Return some rows, with only the terms that they hold."""
        matrix = self.matrix[rows]
        return Corpus(matrix[:, np.flatnonzero(np.bincount(matrix.indices))], self.weights[rows])

    def rows_within(self, entries: int, least: int) -> int:
        """Return how many of the first rows hold about this many entries, but no fewer than `least` if there are."""
        return min(max(int(np.searchsorted(self.matrix.indptr, entries)), least), self.count)


def padded(table: NDArray[Any]) -> NDArray[np.float32]:
    """Copy a table with a column for each topic into one as wide as the kernels need."""
    wide = aligned((len(table), -(-table.shape[1] // LANES) * LANES), np.float32)
    wide[:, : table.shape[1]] = table
    return wide


def one_hot(labels: Labels, count: int) -> NDArray[np.float32]:
    return (labels[:, None] == np.arange(count)).astype(np.float32)
