"""Labels for rows of a few columns, which are sorted so that whole boxes of them can be skipped."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats, NotFiniteError
from leiju.kernels.assign.boxes import FAN, LEAF, MOST_COLUMNS, ROW_BITS, Tree, find_keys, plant, restore_order
from leiju.kernels.assign.cells import MIXED, Labels, count_cells, sweep_cells
from leiju.kernels.assign.sums import Sums
from leiju.kernels.lattice import Frame
from leiju.kernels.memory import aligned
from leiju.kernels.points import BLOCK, Points, padded
from leiju.kernels.threads import parallel_map, run_spans, spans

_FEWEST_ROWS = 8 * BLOCK


def suits_cells(points: Points) -> bool:
    """Whether sorting the rows will pay."""
    rows, columns = points.values.shape
    return columns <= MOST_COLUMNS and rows >= _FEWEST_ROWS and not len(points.scales)


@cache
def _spread_bits(columns: int) -> NDArray[np.uint64]:
    """Each grid coordinate with its bits `columns` apart, above the bits that number the row."""
    width = min(14, (64 - ROW_BITS) // columns)
    cells = np.arange(1 << width, dtype=np.uint64)
    return np.bitwise_or.reduce([(cells >> bit & 1) << (bit * columns + ROW_BITS) for bit in range(width)])


class Cells:
    """A `Sweeper`. Rows are sorted in segments of a fixed size, each of which stays in the cache."""

    def __init__(self, points: Points, frame: Frame) -> None:
        X, (rows, columns) = points.values, points.values.shape
        blocks, segment = padded(rows, BLOCK) // BLOCK, padded(-(-rows // -(-rows >> ROW_BITS)), BLOCK)
        boxes = (np.zeros((count, 2, columns, FAN), X.dtype) for count in (blocks, -(-blocks // FAN)))
        self.tree = Tree(aligned((blocks * FAN, columns, LEAF), X.dtype, np.empty), np.empty(0), rows, *boxes)
        self.order = np.empty(blocks * BLOCK, np.uint32)
        self.sorted = Labels(aligned((blocks * BLOCK,), np.uint32, np.empty), np.full(blocks * FAN, MIXED, np.uint32))

        def sort(start: int) -> None:
            values = X[start : start + segment]
            keys = np.empty(padded(len(values), BLOCK), np.uint64)
            if not find_keys(values, frame, _spread_bits(columns), keys):
                raise NotFiniteError
            keys[: len(values)].sort()
            keys[len(values) :] = keys[len(values) - 1]
            plant(start, values, keys, self.order, self.tree)

        parallel_map(sort, range(0, rows, segment))
        if len(points.weights):
            self.tree = self.tree._replace(weights=points.weights[self.order])

    def sweep(self, centres: Floats, sums: Sums, fresh: bool) -> int:
        def run(span: tuple[int, int]) -> int:
            work = np.empty((4, len(centres) + 1), np.uint32)
            return sweep_cells(*span, self.tree, centres, self.sorted, sums, work, fresh)

        return sum(parallel_map(run, spans(self.tree.rows, 3 + len(centres) / 30, sums.part_rows)))

    def count(self, sums: Sums) -> int:
        return sum(run_spans(count_cells, spans(self.tree.rows, 3, sums.part_rows), self.tree, self.sorted, sums))

    def labels(self) -> NDArray[np.int32]:
        labels = np.empty(self.tree.rows, np.int32)
        run_spans(restore_order, spans(len(labels), 4), self.order, self.sorted.rows, labels)
        return labels
