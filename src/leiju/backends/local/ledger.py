"""Each cluster's weight, mean and scatter, kept up to date from the rows that moved."""

import numpy as np

from leiju.backends.interface import Census, Floats, Tally
from leiju.kernels.assign.moves import Moves
from leiju.kernels.assign.sums import Sums, take_stock, update_sums
from leiju.kernels.memory import aligned
from leiju.kernels.points import BLOCK, CHUNK, Points, padded
from leiju.kernels.threads import parallel_map, thread_count

_PART_ROWS = 16 * BLOCK
_PART_VALUES = 100_000  # All the parts' sums are added up at every step, so together they stay this small.
_SERIAL_VALUES = 100_000


class Ledger:
    """Sums for k clusters. The first `update` counts every row."""

    def __init__(self, points: Points, moves: Moves, centres: Floats) -> None:
        (k, columns), rows = centres.shape, len(points.values)
        width = padded(columns, CHUNK)
        size = padded(-(-rows // max(1, min(rows // _PART_ROWS, _PART_VALUES // (k * width), 64))), BLOCK)
        self.parts = [(start, min(start + size, rows), part) for part, start in enumerate(range(0, rows, size))]
        anchors = aligned((k, width), np.float64)
        anchors[:, :columns] = centres
        self.sums = Sums(anchors, aligned((len(self.parts), k, width + CHUNK), np.float64), np.ones(k, np.bool_))
        self.points, self.moves, self.figures, self.means, self.fresh = points, moves, np.empty((2, k)), centres, True

    def update(self, centres: Floats, moves: int) -> Tally:
        """Take in the latest sweep, which recorded `moves` moves."""
        fresh, self.fresh, self.means = self.fresh, False, np.empty(centres.shape)
        moved = self._post(len(self.points.values) if fresh else moves, fresh) if fresh or moves else 0
        shift, cost, empty, worn = take_stock(self.sums, centres, self.means, self.figures)
        while worn:
            self._post(len(self.points.values) // 8, True)
            shift, cost, empty, worn = take_stock(self.sums, centres, self.means, self.figures)
        return Tally(self.means, shift, moved, cost, empty)

    def census(self) -> Census:
        return Census(self.figures[0].copy(), self.means.copy(), self.figures[1].copy())

    def _post(self, rows: int, afresh: bool) -> int:
        """Threads share out the parts, and also the clusters if parts are too few. Neither changes a sum."""
        (k, width), shared = self.sums.anchors.shape, (self.points, self.moves, self.sums, afresh)
        if rows * (width + 40) < _SERIAL_VALUES:
            return sum([update_sums(*part, 0, k, *shared) for part in self.parts])
        cuts = min(k, -(-thread_count() // len(self.parts)))
        tasks = [(*part, k * cut // cuts, k * (cut + 1) // cuts) for part in self.parts for cut in range(cuts)]
        return sum(parallel_map(lambda task: update_sums(*task, *shared), tasks))
