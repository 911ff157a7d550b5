"""Taking a batch of dense rows into running means."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.memory import load, store, store_first
from leiju.kernels.points import CHUNK, Points, chunk, weight_of
from leiju.kernels.vectors import multiply_add, splat, sum_lanes

Floats = NDArray[np.float64]


@kernel
def absorb(points: Points, labels: NDArray[np.int32], centres: Floats, counts: Floats, offsets: Floats) -> float:
    """Move each centre, the mean of `counts` rows so far, to take in its rows. Return their SSE about where it was.

    `offsets` holds zeros, before and after: a row for each centre, padded to whole chunks.
    """
    cost = splat(0.0, CHUNK)
    for row in range(len(labels)):
        label, weight, squares = labels[row], weight_of(points, row), splat(0.0, CHUNK)
        for column in range(0, centres.shape[1], CHUNK):
            offset = chunk(points.values, row, column) - chunk(centres, label, column)
            squares = multiply_add(offset, offset, squares)
            store(offsets, (label, column), multiply_add(offset, weight, load(offsets, (label, column), CHUNK)))
        counts[label] += weight
        cost = multiply_add(squares, weight, cost)
    for label in range(len(centres)):
        for column in range(0, centres.shape[1] if counts[label] else 0, CHUNK):
            moved = chunk(centres, label, column) + load(offsets, (label, column), CHUNK) / counts[label]
            store_first(centres, (label, column), centres.shape[1] - column, moved)
            store(offsets, (label, column), splat(0.0, CHUNK))
    return sum_lanes(cost)
