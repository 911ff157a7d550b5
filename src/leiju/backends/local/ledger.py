"""Each cluster's weight, mean and scatter, kept up to date from the rows that move."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Census, Floats, Tally
from leiju.kernels.assign.boxes import FAN
from leiju.kernels.assign.sums import Sums, take_stock
from leiju.kernels.memory import aligned
from leiju.kernels.points import BLOCK, CHUNK, padded

_PART_ROWS = FAN * BLOCK  # Boxes are filtered FAN blocks at a time.


class Sweeper(Protocol):
    """Labels that follow the centres."""

    def sweep(self, centres: Floats, sums: Sums, fresh: bool) -> int:
        """Label the rows. Unless this is the first time, post the moves to the sums and return their number."""

    def count(self, sums: Sums) -> int:
        """Post every row of the worn clusters. If all are worn, return how many rows have any weight."""

    def labels(self) -> NDArray[np.int32]:
        """A copy, in the caller's order."""


class Ledger:
    """Sums for clusters whose number may change."""

    def __init__(self, sweeper: Sweeper, shape: tuple[int, int], k: int) -> None:
        rows, width = shape[0], padded(shape[1], CHUNK)
        # All the parts are added up at every step, so together they stay small beside the rows.
        size = padded(-(-rows // max(1, min(max(100_000, rows // 4) // (k * width), 64))), _PART_ROWS)
        self.sums = Sums(
            np.empty((0, width)), np.empty((-(-rows // size), 0, width + CHUNK)), np.empty(0, np.bool_), size
        )
        self.sweeper = sweeper

    def assign(self, centres: Floats) -> Tally:
        before, self.means = len(self.sums.worn), np.empty(centres.shape)
        if before != len(centres):
            self._resize(centres)
        moved = self.sweeper.sweep(centres, self.sums, not before)
        if not before:
            self.counted = self.sweeper.count(self.sums)
        shift, cost, empty, worn = take_stock(self.sums, centres, self.means, self.figures)
        while worn:
            self.sweeper.count(self.sums)
            shift, cost, empty, worn = take_stock(self.sums, centres, self.means, self.figures)
        return Tally(self.means, shift, moved if before == len(centres) else self.counted, cost, empty)

    def census(self) -> Census:
        return Census(self.figures[0].copy(), self.means, self.figures[1].copy())

    def _resize(self, centres: Floats) -> None:
        """Keep the sums of the clusters whose numbers remain. All rows of the others are about to move."""
        (k, columns), (anchors, parts, _, size) = centres.shape, self.sums
        kept, width, self.figures = min(k, len(anchors)), anchors.shape[1], np.empty((2, k))
        self.sums = Sums(
            np.zeros((k, width)), aligned((len(parts), k, width + CHUNK), np.float64), np.ones(k, np.bool_), size
        )
        self.sums.anchors[:kept], self.sums.anchors[kept:, :columns] = anchors[:kept], centres[kept:]
        self.sums.parts[:, :kept] = parts[:, :kept]
