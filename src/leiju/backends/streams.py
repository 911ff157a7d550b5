"""Centres that are running means of batches of rows, for mini-batch k-means."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.backends.local.dense import DenseRows
from leiju.kernels.batches import absorb
from leiju.kernels.memory import aligned
from leiju.kernels.points import CHUNK, padded


class Stream(Protocol):
    """Each centre is the mean of the rows that it has taken in; until it has any, it stays where it started."""

    counts: Floats
    """The weight of those rows."""

    def take_in(self, numbers: NDArray[np.intp] | None) -> float:
        """Give some rows, each of weight 1, to their nearest centres, and return their SSE before these move.

        None means all rows, with their own weights.
        """

    def move(self, clusters: NDArray[np.intp], numbers: NDArray[np.intp], count: float) -> None:
        """Put some centres on rows, as though each were the mean of `count` rows."""

    def centres(self) -> Floats:
        """A copy of the centres."""

    def label_all(self) -> tuple[NDArray[np.int32], float]:
        """Each row's nearest centre, and the weighted SSE."""


class DenseStream:
    """Implements `Stream` for dense rows in memory."""

    def __init__(self, rows: DenseRows, centres: Floats, counts: Floats) -> None:
        self.rows, self.means, self.counts = rows, centres.copy(), counts.copy()
        self.offsets = aligned((len(centres), padded(rows.shape[1], CHUNK)), np.float64)
        self.drawn, self.batch = rows.points.values[:0], rows

    def take_in(self, numbers: NDArray[np.intp] | None) -> float:
        rows = self.rows if numbers is None else self._batch_of(numbers)
        return absorb(rows.points, rows.nearest(self.means), self.means, self.counts, self.offsets)

    def move(self, clusters: NDArray[np.intp], numbers: NDArray[np.intp], count: float) -> None:
        self.means[clusters], self.counts[clusters] = self.rows.take(numbers), count

    def centres(self) -> Floats:
        return self.means.copy()

    def label_all(self) -> tuple[NDArray[np.int32], float]:
        labels = self.rows.nearest(self.means)
        return labels, absorb(self.rows.points, labels, self.means.copy(), self.counts.copy(), self.offsets)

    def _batch_of(self, numbers: NDArray[np.intp]) -> DenseRows:
        """`nearest` keeps nothing of the rows, so one back end serves every batch that is copied into its array."""
        if len(numbers) == len(self.drawn):
            self.rows.points.values.take(numbers, axis=0, out=self.drawn, mode="clip")
        else:
            self.drawn = self.rows.points.values.take(numbers, axis=0)
            self.batch = DenseRows(self.drawn)
        return self.batch


def open_stream(rows: Any, centres: Floats, counts: Floats) -> Stream:
    """A stream over a back end in memory that is not spherical."""
    if isinstance(rows, DenseRows):
        return DenseStream(rows, centres, counts)
    from leiju.backends.local.sparse_stream import SparseStream

    return SparseStream(rows, centres, counts)
