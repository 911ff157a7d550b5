"""The rows as the splitting kernels keep them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline
from leiju.kernels.memory import load_first, store_first
from leiju.kernels.vectors import bits, convert, lane_numbers, lowest_bit, max_lanes, splat, where

Floats = NDArray[np.float64]

STEP = 16
"""Places to a vector. It is the same on every processor, and so is the order of every sum."""

NUMBER, WEIGHT, SIDE, TOTAL, FRESH_TOTAL, FARTHEST, TO_SPLINTER = range(7)
"""The lines of notes. `SIDE` is 1 for the rows that a split sets apart. The last four are DIANA's."""


class Sheet(NamedTuple):
    """Both have a column for each place."""

    values: Floats
    notes: Floats


@inline
def read(lines: Floats, line: int, at: int, stop: int) -> Any:
    """A vector of places, with zeros from `stop` on."""
    return load_first(lines, (line, at), stop - at, STEP)


@inline
def write(lines: Floats, line: int, at: int, stop: int, values: Any) -> None:
    store_first(lines, (line, at), stop - at, values)


@inline
def places(at: int) -> Any:
    return convert(lane_numbers(STEP), np.int64) + at


@inline
def no_leader() -> Any:
    """The start of a search for the greatest positive value: each lane's best, and the first place of its vector."""
    return splat(0.0, STEP), splat(-STEP, STEP)


@inline
def challenge(leaders: Any, values: Any, at: int) -> Any:
    better = values > leaders[0]
    return where(better, values, leaders[0]), where(better, at, leaders[1])


@inline
def leader(leaders: Any) -> int:
    """The first place of the greatest value; negative if none was positive."""
    tops = leaders[0] == max_lanes(leaders[0])
    first = -max_lanes(where(tops, -leaders[1], -(2**62)))
    return first + lowest_bit(bits(tops & (leaders[1] == first)))


@inline
def _swap(lines: Floats, i: int, j: int) -> None:
    for line in range(len(lines)):
        lines[line, i], lines[line, j] = lines[line, j], lines[line, i]


@inline
def partition(sheet: Sheet, start: int, stop: int) -> int:
    """Move the rows that are set apart to the end, and return where they begin."""
    while True:
        while start < stop and sheet.notes[SIDE, start] == 0:
            start += 1
        while start < stop and sheet.notes[SIDE, stop - 1] != 0:
            stop -= 1
        if start == stop:
            return start
        _swap(sheet.values, start, stop - 1)
        _swap(sheet.notes, start, stop - 1)
