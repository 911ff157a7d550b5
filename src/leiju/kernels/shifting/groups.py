"""A ball around a group of points, and what the triangle inequality then says of them all."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline
from leiju.kernels.memory import load_one

_SLACK = 1e-9  # Far more than the relative rounding of a distance.


@inline
def enclose(points: NDArray[np.float64], start: int, stop: int, centres: NDArray[np.float64], place: int) -> float:
    """Put the mean of some points in one column of `centres`, and return the distance from it to the farthest."""
    for column in range(points.shape[1]):
        first, total = load_one(points, (start, column)), 0.0
        for row in range(start + 1, stop):
            total += load_one(points, (row, column)) - first
        centres[column, place] = first + total / (stop - start)
    farthest = 0.0
    for row in range(start, stop):
        key = 0.0
        for column in range(points.shape[1]):
            gap = load_one(points, (row, column)) - load_one(centres, (column, place))
            key += gap * gap
        farthest = max(farthest, key)
    return np.sqrt(farthest)


@inline
def shell(key: float, spread: float) -> tuple[float, float]:
    """The squares of `sqrt(key) - spread` from below, or -1 if that is not positive, and of the sum from above."""
    inner, outer = np.sqrt(key) * (1 - _SLACK) - spread * (1 + _SLACK), (np.sqrt(key) + spread) * (1 + _SLACK)
    return inner * inner if inner > 0 else -1.0, outer * outer
