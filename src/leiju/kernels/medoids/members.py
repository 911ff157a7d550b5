"""Each row's summed distance to the members of its own cluster, and the test of a matrix for symmetry."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.distances import Distance
from leiju.kernels.memory import load, load_one, store_first
from leiju.kernels.tiles import DEPTH, WIDTH, fill_tile, pack_span
from leiju.kernels.vectors import multiply_add, splat

SQUARE = 64


@kernel
def sum_within(
    start: int, stop: int, distance: Distance, panel: Any, rows: Any, weights: Any, bounds: Any, sums: Any
) -> None:
    """Fill in `sums` for some rows. They are sorted by cluster, and `bounds[row]` is the span of a row's cluster."""
    first = start
    while first < stop:
        low, high, total = bounds[first, 0], bounds[first, 1], splat(0.0, WIDTH)
        count = pack_span(distance, panel, rows, first, min(stop, high))
        for member in range(low, high, DEPTH):
            for j in range(fill_tile(distance, panel, rows, member, high)):
                total = multiply_add(load(panel.tile, (j, 0), WIDTH), load_one(weights, member + j), total)
        store_first(sums, first, count, total)
        first += count


@kernel
def is_symmetric(start: int, stop: int, matrix: NDArray[Any], tolerance: float) -> bool:
    """Whether some rows equal their columns up to the diagonal. It reads squares that stay in the cache."""
    for top in range(start, stop, SQUARE):
        for left in range(0, top + 1, SQUARE):
            differ = False
            for i in range(top, min(top + SQUARE, stop)):
                for j in range(left, min(left + SQUARE, len(matrix))):
                    differ |= np.abs(load_one(matrix, (i, j)) - load_one(matrix, (j, i))) > tolerance
            if differ:
                return False
    return True
