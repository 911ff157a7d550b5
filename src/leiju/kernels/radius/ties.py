"""The order that settles ties between rows."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from leiju.kernels.compiler import inline
from leiju.kernels.distances import CALLED
from leiju.kernels.sparse_tiles import SparseRows
from leiju.kernels.vectors import lane, reinterpret, splat


@inline
def _rank(value: float) -> int:
    """An integer that rises with a float, and gives NaN a place too."""
    word = lane(reinterpret(splat(np.float64(value), 1), np.int64), 0)
    return word if word >= 0 else -(word & 0x7FFFFFFFFFFFFFFF)


def _dense_first(rows: NDArray[Any], i: int, j: int) -> bool:
    for column in range(rows.shape[1]):
        a, b = _rank(rows[i, column]), _rank(rows[j, column])
        if a != b:
            return a < b
    return i < j


def _sparse_first(rows: SparseRows, i: int, j: int) -> bool:
    a, b, a_stop, b_stop = rows.starts[i], rows.starts[j], rows.starts[i + 1], rows.starts[j + 1]
    while a < a_stop or b < b_stop:
        in_a = b == b_stop or (a < a_stop and rows.columns[a] <= rows.columns[b])
        in_b = a == a_stop or (b < b_stop and rows.columns[b] <= rows.columns[a])
        x, y = rows.values[a] if in_a else 0.0, rows.values[b] if in_b else 0.0
        if x != y:
            return x < y
        a, b = a + in_a, b + in_b
    return i < j


def sorts_first(rows: Any, i: int, j: int) -> Any:
    """In kernels, whether row i is the lower in the first column where it differs from row j; or else the earlier."""


@overload(sorts_first, jit_options=CALLED, strict=False)
def _choose_order(rows: Any, i: Any, j: Any) -> Any:
    return _dense_first if isinstance(rows, types.Array) else _sparse_first
