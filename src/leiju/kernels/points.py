"""Reading the caller's rows in float64, a chunk of columns at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_first, load_one, prefetch
from leiju.kernels.vectors import convert, multiply_add, splat, sum_lanes

CHUNK = 8
"""Columns in a chunk. It is the same on every processor, and so is the order of every sum."""

BLOCK = 1024
"""Rows that a kernel works through at a time."""

LIST_PADDING = 16
LIST = BLOCK + LIST_PADDING
"""Room to list a block's rows, and for one vector written past the last."""


class Points(NamedTuple):
    """Row i is `values[i] * scales[i]`, with weight `weights[i]`. An empty array stands for all ones."""

    values: NDArray[Any]
    scales: NDArray[np.float64]
    weights: NDArray[np.float64]


def padded(count: int, multiple: int) -> int:
    """The least multiple that is not below `count`."""
    return -(-count // multiple) * multiple


@inline
def weight_of(points: Points, row: int) -> float:
    return load_one(points.weights, row) if len(points.weights) else 1.0


@inline
def scale_of(points: Points, row: int) -> float:
    return load_one(points.scales, row) if len(points.scales) else 1.0


@inline
def chunk(matrix: NDArray[Any], row: int, column: int) -> Any:
    """CHUNK columns as float64, with zeros past the end of the row."""
    left = matrix.shape[1] - column
    if left >= CHUNK:
        return convert(load(matrix, (row, column), CHUNK), np.float64)
    return convert(load_first(matrix, (row, column), left, CHUNK), np.float64)


@inline
def fetch_soon(matrix: NDArray[Any], row: int) -> None:
    """Start fetching the head of a row; the processor follows a longer one by itself."""
    step = 64 // matrix.itemsize
    for column in range(0, min(matrix.shape[1] + step - 1, 9 * step), step):
        prefetch(matrix, (row, column))


@inline
def squared_distance(points: Points, row: int, centres: NDArray[np.float64], centre: int) -> float:
    """The distance that defines "nearest": float64 differences, squared and summed."""
    scale, total = scale_of(points, row), splat(0.0, CHUNK)
    for column in range(0, points.values.shape[1], CHUNK):
        difference = chunk(points.values, row, column) * scale - chunk(centres, centre, column)
        total = multiply_add(difference, difference, total)
    return sum_lanes(total)


@kernel
def find_unit_scales(start: int, stop: int, values: NDArray[Any], scales: NDArray[np.float64]) -> None:
    """The factor that gives each row unit length; zero for a row of zeros."""
    for row in range(start, stop):
        total = splat(0.0, CHUNK)
        for column in range(0, values.shape[1], CHUNK):
            part = chunk(values, row, column)
            total = multiply_add(part, part, total)
        length = np.sqrt(sum_lanes(total))
        if not 1e-150 < length < 1e150:  # The squares left float64's range, so take the slow, safe way.
            length = 0.0
            for column in range(values.shape[1]):
                length = np.hypot(length, np.float64(values[row, column]))
        scales[row] = 1 / length if length else 0.0
