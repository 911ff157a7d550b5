"""Rows of categories and numbers, laid out so that one instruction compares a column of 64 rows with a centre.

A centre is a row of float64: its numbers, then the codes of its categories.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import INLINED
from leiju.kernels.memory import load, load_one
from leiju.kernels.vector_math import filled
from leiju.kernels.vectors import convert, maximum, minimum, multiply_add, splat, where

TILE = 64
"""Rows to a tile. It is the same on every processor, and so is the order of every sum."""


class Cells(NamedTuple):
    """Arrays run on to a whole number of tiles, with rows of weight zero."""

    codes: NDArray[Any]
    """By (tile, column, row in the tile). Their unsigned type also holds any label and any count of columns."""
    numbers: NDArray[np.float64] | None
    """Laid out like the codes, with NaN for a gap; None if there are only categories."""
    weights: NDArray[np.float64]
    gamma: float
    """What one differing category adds to the squared distance between the numbers."""
    gaps: bool
    """Whether any number is NaN."""


@kernel
def write_codes(given: NDArray[Any], recoded: NDArray[Any], codes: NDArray[Any], column: int) -> None:
    """Fill one column of the tiles with `recoded[given]`."""
    for tile in range(len(codes)):
        target, first = codes[tile, column], tile * TILE
        for place in range(min(TILE, len(given) - first)):
            target[place] = load_one(recoded, load_one(given, first + place))


@inline
def _mismatches(codes: NDArray[Any], tile: int, modes: NDArray[Any], centre: int) -> Any:
    count = splat(codes.dtype.type(0), TILE)
    for column in range(codes.shape[1]):
        count = where(load(codes, (tile, column, 0), TILE) != load_one(modes, (centre, column)), count + 1, count)
    return count


def _by_categories(cells: Cells, tile: int, centres: Any, modes: NDArray[Any], centre: int) -> Any:
    return _mismatches(cells.codes, tile, modes, centre)


def _by_both(cells: Cells, tile: int, centres: Any, modes: NDArray[Any], centre: int) -> Any:
    numbers: Any = cells.numbers
    total = convert(_mismatches(cells.codes, tile, modes, centre), np.float64) * cells.gamma
    if cells.gaps:
        for column in range(numbers.shape[1]):
            offsets = load(numbers, (tile, column, 0), TILE) - load_one(centres, (centre, column))
            total = maximum(multiply_add(offsets, offsets, total), total)  # A gap leaves the total as it was.
    else:
        for column in range(numbers.shape[1]):
            offsets = load(numbers, (tile, column, 0), TILE) - load_one(centres, (centre, column))
            total = multiply_add(offsets, offsets, total)
    return total


def distances_to(cells: Cells, tile: int, centres: Any, modes: NDArray[Any], centre: int) -> Any:
    """A tile's distances to one centre. `modes` repeats the centres' categories in the type of the codes."""


@overload(distances_to, jit_options=INLINED, strict=False)
def _choose_distances(cells: Any, tile: Any, centres: Any, modes: Any, centre: Any) -> Any:
    return _by_categories if isinstance(cells[1], types.NoneType) else _by_both


@inline
def closest(cells: Cells, tile: int, centres: Any, modes: NDArray[Any]) -> tuple[Any, Any, Any]:
    """For each row of a tile, the first of its nearest centres, the distance to it, and that to the next nearest."""
    labels, nearest = splat(modes.dtype.type(0), TILE), distances_to(cells, tile, centres, modes, 0)
    second = filled(nearest, 0)
    for centre in range(1, len(modes)):
        distances = distances_to(cells, tile, centres, modes, centre)
        farther = maximum(distances, nearest)
        second = farther if centre == 1 else minimum(farther, second)
        labels, nearest = where(distances < nearest, centre, labels), minimum(distances, nearest)
    return labels, convert(nearest, np.float64), convert(second, np.float64)
