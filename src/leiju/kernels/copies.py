"""Finding equal rows by hashing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load_one, prefetch
from leiju.kernels.vectors import lane, reinterpret, splat

_GOLDEN = -7046029254386353131  # 2**64 over the golden ratio, as an int64.
_AHEAD = 16


@kernel
def _hash_rows(rows: NDArray[Any], mask: int, hashes: NDArray[np.intp]) -> None:
    for row in range(len(rows)):
        state = 0
        for column in range(rows.shape[1]):
            value = np.float64(load_one(rows, (row, column))) + 0.0  # The sum turns -0 into 0.
            state ^= lane(reinterpret(splat(value, 1), np.int64), 0)
            state = (state ^ (state >> 32 & 0xFFFFFFFF)) * _GOLDEN
        hashes[row] = ((state ^ (state >> 32 & 0xFFFFFFFF)) * _GOLDEN >> 31) & mask


@inline
def _equal(rows: NDArray[Any], i: int, j: int) -> bool:
    column = 0
    while column < rows.shape[1] and load_one(rows, (i, column)) == load_one(rows, (j, column)):
        column += 1
    return column == rows.shape[1]


@kernel
def _look_up(rows: NDArray[Any], table: NDArray[np.int32], found: NDArray[np.intp]) -> None:
    for row in range(len(rows)):
        prefetch(table, found[min(row + _AHEAD, len(rows) - 1)])
        place = found[row]
        while table[place] and not _equal(rows, row, table[place] - 1):
            place = (place + 1) & (len(table) - 1)
        table[place] = table[place] or row + 1
        found[row] = table[place] - 1


def first_copies(rows: NDArray[Any]) -> NDArray[np.intp]:
    """For each of some read-only rows without NaN, the first row that equals it."""
    table, found = np.zeros(4 << len(rows).bit_length(), np.int32), np.empty(len(rows), np.intp)
    _hash_rows(rows, len(table) - 1, found)
    _look_up(rows, table, found)
    return found
