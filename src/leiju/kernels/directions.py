"""Rows scaled to unit length, for the cosine distance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load_first, store_first
from leiju.kernels.vectors import absolute, convert, max_lanes, maximum, multiply_add, splat, sum_lanes

_LANES = 8


@inline
def _piece(X: NDArray[Any], row: int, column: int) -> Any:
    return convert(load_first(X, (row, column), X.shape[1] - column, _LANES), np.float64)


@kernel
def write_directions(start: int, stop: int, X: NDArray[Any], out: NDArray[np.float64]) -> None:
    """Scale rows into `out`, whose one further column is 1 for a row of zeros. No square overflows or vanishes."""
    columns = X.shape[1]
    for row in range(start, stop):
        peaks = squares = splat(0.0, _LANES)
        for column in range(0, columns, _LANES):
            peaks = maximum(peaks, absolute(_piece(X, row, column)))
        peak = max_lanes(peaks)
        unit = 2.0**-600 if peak > 2.0**300 else 2.0**600 if peak < 2.0**-300 else 1.0
        for column in range(0, columns, _LANES):
            piece = _piece(X, row, column) * unit
            squares = multiply_add(piece, piece, squares)
        length = np.sqrt(sum_lanes(squares)) if peak else 1.0
        for column in range(0, columns, _LANES):
            store_first(out, (row, column), columns - column, _piece(X, row, column) * unit / length)
        out[row, columns] = peak == 0
