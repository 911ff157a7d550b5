"""The upper triangle of a matrix of distances."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline
from leiju.kernels.memory import gather, load, load_first, load_one, prefetch, store
from leiju.kernels.target import LANES64
from leiju.kernels.vectors import bits, convert, lane_numbers, lowest_bit, maximum, min_lanes, minimum, where

STEP = 2 * LANES64
AHEAD = 48
"""How many rows ahead a column's entries, which lie far apart, are asked for."""

_MOST_CACHED = 500


class Triangle(NamedTuple):
    """For i < j, the distance is `values[offsets[i] + j]`. So one type serves condensed and square matrices.

    It is also a distance type, for rows that hold their own numbers.
    """

    values: NDArray[np.float64]
    offsets: NDArray[np.intp]

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        i, j = convert(minimum(a, b), np.int64), convert(maximum(a, b), np.int64)
        return where(i == j, 0.0, gather(self.values, maximum(gather(self.offsets, i) + j, 0)))

    @classmethod
    def condensed(cls, values: NDArray[Any], size: int) -> "Triangle":
        """Distances between `size` rows, in the order of SciPy's `pdist`."""
        steps = np.arange(size - 1, -1, -1)
        steps[0] = -1
        return cls(values, np.add.accumulate(steps))

    @classmethod
    def square(cls, matrix: NDArray[Any]) -> "Triangle":
        """The part of a C-ordered matrix above its diagonal."""
        return cls(matrix.reshape(-1), np.arange(len(matrix)) * len(matrix))


class Roster(NamedTuple):
    """The rows of a triangle that are still in play. Each array runs on for `AHEAD` entries past the last row."""

    living: NDArray[np.intp]
    """Their numbers, in order."""
    penalties: NDArray[np.float64]
    """Zero for each of them, and otherwise infinity."""
    line: NDArray[np.float64]
    """Room for one row's distances."""

    @classmethod
    def of(cls, size: int) -> "Roster":
        """All the rows."""
        roster = cls(np.arange(size + AHEAD), np.zeros(size + AHEAD), np.zeros(size + AHEAD))
        roster.living[size:], roster.penalties[size:] = 0, np.inf
        return roster


@inline
def rank_of(roster: Roster, row: int) -> int:
    """How many living rows come before a living one."""
    at = 0
    while not bits(load(roster.living, at, STEP) == row):
        at += STEP
    return at + lowest_bit(bits(load(roster.living, at, STEP) == row))


@inline
def fetch_ahead(triangle: Triangle, roster: Roster, rank: int, column: int) -> None:
    """Ask for an entry some living rows further down a column, unless the triangle lies in the cache."""
    if len(triangle.offsets) > _MOST_CACHED:
        prefetch(triangle.values, load_one(triangle.offsets, load_one(roster.living, rank + AHEAD)) + column)


@inline
def withdraw(triangle: Triangle, roster: Roster, count: int, row: int) -> None:
    """Strike one of the `count` living rows, and leave its distances to the others in the line."""
    size, rank = len(triangle.offsets), rank_of(roster, row)
    for at in range(rank):
        fetch_ahead(triangle, roster, at, row)
        other = load_one(roster.living, at)
        store(roster.line, other, load(triangle.values, load_one(triangle.offsets, other) + row, 1))
    for at in range(row + 1, size, STEP):
        store(roster.line, at, load_first(triangle.values, triangle.offsets[row] + at, size - at, STEP))
    for at in range(rank, count, STEP):
        store(roster.living, at, load(roster.living, at + 1, STEP))
    roster.penalties[row] = np.inf


@inline
def first_least(best: Any, firsts: Any) -> tuple[float, int]:
    """The least lane and its first place, given where the vector that each lane came from began."""
    key = min_lanes(best)
    return key, min_lanes(where(best == key, firsts + convert(lane_numbers(STEP), np.int64), 2**62))
