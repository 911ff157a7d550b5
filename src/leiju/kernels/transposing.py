"""Transposing a matrix in registers, a square of CHUNK by CHUNK at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline
from leiju.kernels.memory import load_first
from leiju.kernels.points import CHUNK
from leiju.kernels.vectors import convert, unzip


@inline
def _piece(matrix: NDArray[Any], row: int, column: int) -> Any:
    count = matrix.shape[1] - column if row < len(matrix) else 0
    inside = min(row, len(matrix) - 1)  # Even a load of nothing is slow at an address that is not mapped.
    return convert(load_first(matrix, (inside, column), count, CHUNK), np.float64)


@inline
def turned_square(matrix: NDArray[Any], row: int, column: int) -> Any:
    """A float64 vector for each column of the square from (row, column) on, with zeros beyond the matrix."""
    a, b = _piece(matrix, row, column), _piece(matrix, row + 1, column)
    c, d = _piece(matrix, row + 2, column), _piece(matrix, row + 3, column)
    e, f = _piece(matrix, row + 4, column), _piece(matrix, row + 5, column)
    g, h = _piece(matrix, row + 6, column), _piece(matrix, row + 7, column)
    for _ in range(3):
        (a, e), (b, f), (c, g), (d, h) = unzip(a, b), unzip(c, d), unzip(e, f), unzip(g, h)
    return a, b, c, d, e, f, g, h
