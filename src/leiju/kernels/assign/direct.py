"""Labelling narrow rows against a few centres directly in float64, which is then cheaper than any screen."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_first, load_one, scratch, store
from leiju.kernels.points import CHUNK, Points, squared_distance
from leiju.kernels.target import LANES64
from leiju.kernels.transposing import turned_square
from leiju.kernels.vectors import bits, lowest_bit, maximum, minimum, multiply_add, splat, where

MOST_COLUMNS = 64

_TILE = 4 * LANES64
_STAGED = MOST_COLUMNS * _TILE


@inline
def _stage(points: Points, first: int, staged: NDArray[np.float64]) -> None:
    """Put a tile of rows in `staged`, column by column."""
    for at in range(0, _TILE, CHUNK):
        scales = splat(1.0, CHUNK)
        if len(points.scales):
            scales = load_first(points.scales, first + at, len(points.scales) - first - at, CHUNK)
        for column in range(0, points.values.shape[1], CHUNK):
            for i, values in enumerate(turned_square(points.values, first + at, column)):
                store(staged, (column + i) * _TILE + at, values * scales)


@inline
def _measure(staged: NDArray[np.float64], centres: NDArray[np.float64], centre: int) -> Any:
    total = splat(0.0, _TILE)
    for column in range(centres.shape[1]):
        difference = load(staged, column * _TILE, _TILE) - load_one(centres, (centre, column))
        total = multiply_add(difference, difference, total)
    return total


@kernel
def label_directly(
    start: int, stop: int, points: Points, centres: NDArray[np.float64], labels: NDArray[np.uint32]
) -> bool:
    """Label whole tiles of rows. Return False if one is not finite, or too large to square.

    The sums run in another order than `squared_distance`'s, so that decides wherever rounding could.
    """
    staged = scratch(_STAGED, np.float64)
    for first in range(start, stop, _TILE):
        _stage(points, first, staged)
        least = second = splat(np.inf, _TILE)
        winners, present = splat(np.uint32(0), _TILE), (1 << min(_TILE, stop - first)) - 1
        for centre in range(len(centres)):
            distances = _measure(staged, centres, centre)
            winners, second = where(distances < least, centre, winners), minimum(second, maximum(distances, least))
            least = minimum(distances, least)
        if present & ~bits(least < 1e290):
            return False
        store(labels, first, winners)
        close = present & bits(second <= least * (1 + 1e-13))
        while close:
            row, nearest = first + lowest_bit(close), np.inf
            for centre in range(len(centres)):
                distance = squared_distance(points, row, centres, centre)
                if distance < nearest:
                    nearest, labels[row] = distance, centre
            close &= close - 1
    return True
