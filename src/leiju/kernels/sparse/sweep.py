"""Labelling sparse rows by the expanded square, and settling the close calls exactly.

A centre's score for a row x is `|c|^2 / 2 - x.c`: half the squared distance, less a term that all centres share. A
row's margin is at most its second-best score less its best. While that stays positive the row is not read.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_one, store
from leiju.kernels.points import CHUNK
from leiju.kernels.sparse.rows import Floats, SparsePoints, Table, measure, products
from leiju.kernels.vectors import bits, convert, lane_numbers, lowest_bit, maximum, min_lanes, minimum, splat, where

_TWO_CHUNKS, _FOUR_CHUNKS = 2 * CHUNK, 4 * CHUNK


class Screen(NamedTuple):
    """Centre j is nearly `values[:, j] * factors[j]`: no score of a row x is off by over `error * (|x| + reach)`."""

    values: Floats
    factors: Floats
    halves: Floats
    """Half of each squared length; infinity for the padding."""
    reach: float
    error: float
    erosions: Floats
    """Since the last sweep, the margin of x in cluster j fell by at most `erosions[0, j] * |x| + erosions[1, j]`."""


class Standing(NamedTuple):
    """What is known of each row."""

    labels: NDArray[np.uint32]
    margins: Floats
    products: Floats
    """By (row, 0 or 1): the dot product with its former centre and its new one, if the latest sweep read it."""


@inline
def _find_products(points: SparsePoints, row: int, table: Floats, found: Floats) -> None:
    first, width = 0, table.shape[1]
    while first + _FOUR_CHUNKS <= width:
        store(found, first, products(points, row, table, first, _FOUR_CHUNKS))
        first += _FOUR_CHUNKS
    if first + _TWO_CHUNKS <= width:
        store(found, first, products(points, row, table, first, _TWO_CHUNKS))
        first += _TWO_CHUNKS
    if first < width:
        store(found, first, products(points, row, table, first, CHUNK))


@inline
def _best_two(screen: Screen, found: Floats) -> tuple[Any, float]:
    """The centre of least score, and the lead that it has."""
    best = second = splat(np.inf, CHUNK)
    owners = numbers = convert(lane_numbers(CHUNK), np.int64)
    for first in range(0, len(screen.halves), CHUNK):
        scores = load(screen.halves, first, CHUNK) - load(found, first, CHUNK) * load(screen.factors, first, CHUNK)
        owners = where(scores < best, numbers + first, owners)
        best, second = minimum(scores, best), minimum(maximum(scores, best), second)
    least = min_lanes(best)
    winner = min_lanes(where(best == least, owners, len(screen.halves) - 1))
    return winner, min_lanes(where(owners == winner, second, best)) - least


@kernel
def sweep_rows(start: int, stop: int, points: SparsePoints, screen: Screen, standing: Standing, found: Floats) -> int:
    """Label the rows, and return how many are too close to call. `found` is working space, a value a centre."""
    doubts = 0
    for row in range(start, stop):
        former, length = load_one(standing.labels, row), np.sqrt(load_one(points.squares, row))
        slack = 2 * screen.error * (length + screen.reach)
        erosion = load_one(screen.erosions, (0, former)) * length + load_one(screen.erosions, (1, former))
        margin = load_one(standing.margins, row) - erosion - slack
        if not margin > 0:
            _find_products(points, row, screen.values, found)
            label, lead = _best_two(screen, found)
            standing.labels[np.uintp(row)], margin = label, lead - slack
            standing.products[np.uintp(row), 0] = load_one(found, former) * load_one(screen.factors, former)
            standing.products[np.uintp(row), 1] = load_one(found, label) * load_one(screen.factors, label)
            doubts += not margin > 0
        standing.margins[np.uintp(row)] = margin
    return doubts


@kernel
def settle_rows(start: int, stop: int, points: SparsePoints, table: Table, k: int, standing: Standing) -> None:
    """Label exactly the rows that have no margin."""
    for row in range(start, stop):
        if not standing.margins[row] > 0:
            label, nearest = 0, np.inf
            for first in range(0, k, CHUNK):
                distances = where(lane_numbers(CHUNK) + first < k, measure(points, row, table, first), np.inf)
                least = min_lanes(distances)
                if least < nearest:
                    label, nearest = first + lowest_bit(bits(distances == least)), least
            standing.labels[row], standing.margins[row] = label, -np.inf
            standing.products[row, 1] = 0.5 * (points.squares[row] + table.squares[0, label] - nearest)
