"""Labelling sparse rows by the expanded square, and settling the close calls exactly.

A centre's score for a row x is `|c|^2 / 2 - x.c`: half the squared distance, less a term that all centres share. A
row's margin is at most its second-best score less its best. While that stays positive the row is not read.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_one, scratch, store
from leiju.kernels.points import CHUNK
from leiju.kernels.sparse.rows import Floats, SparsePoints, Table, measure, products
from leiju.kernels.vectors import bits, convert, lane_numbers, lowest_bit, maximum, min_lanes, minimum, splat, where

BATCH = 32
"""Rows whose products are found before any is looked at, so that their cache misses overlap."""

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
def _find_products(points: SparsePoints, rows: NDArray[np.uint32], count: int, table: Floats, found: Floats) -> None:
    first, width = 0, found.shape[1]
    while first + _FOUR_CHUNKS <= width:
        for i in range(count):
            store(found, (i, first), products(points, load_one(rows, i), table, first, _FOUR_CHUNKS))
        first += _FOUR_CHUNKS
    if first + _TWO_CHUNKS <= width:
        for i in range(count):
            store(found, (i, first), products(points, load_one(rows, i), table, first, _TWO_CHUNKS))
        first += _TWO_CHUNKS
    if first < width:
        for i in range(count):
            store(found, (i, first), products(points, load_one(rows, i), table, first, CHUNK))


@inline
def _best_two(screen: Screen, found: Floats, i: int) -> tuple[Any, float]:
    """The centre of least score, and the lead that it has."""
    best = second = splat(np.inf, CHUNK)
    owners = numbers = convert(lane_numbers(CHUNK), np.int64)
    for first in range(0, len(screen.halves), CHUNK):
        scores = load(screen.halves, first, CHUNK) - load(found, (i, first), CHUNK) * load(screen.factors, first, CHUNK)
        owners = where(scores < best, numbers + first, owners)
        best, second = minimum(scores, best), minimum(maximum(scores, best), second)
    least = min_lanes(best)
    winner = min_lanes(where(best == least, owners, len(screen.halves) - 1))
    return winner, min_lanes(where(owners == winner, second, best)) - least


@kernel
def sweep_rows(start: int, stop: int, points: SparsePoints, screen: Screen, standing: Standing, found: Floats) -> int:
    """Label the rows, and return how many are too close to call. `found` is working space, BATCH by the centres."""
    rows, slacks, doubts = scratch(BATCH, np.uint32), scratch(BATCH, np.float64), 0
    while start < stop:
        count = np.uintp(0)
        while start < stop and count < BATCH:
            former, length = load_one(standing.labels, start), np.sqrt(load_one(points.squares, start))
            slack = 2 * screen.error * (length + screen.reach)
            erosion = load_one(screen.erosions, (0, former)) * length + load_one(screen.erosions, (1, former))
            margin = standing.margins[np.uintp(start)] = load_one(standing.margins, start) - erosion - slack
            rows[count], slacks[count] = start, slack
            start, count = start + 1, count + np.uintp(not margin > 0)
        _find_products(points, rows, count, screen.values, found)
        for i in range(count):
            row, (label, lead) = rows[i], _best_two(screen, found, i)
            former = standing.labels[row]
            standing.labels[row], standing.margins[row] = label, lead - slacks[i]
            standing.products[row, 0] = load_one(found, (i, former)) * load_one(screen.factors, former)
            standing.products[row, 1] = load_one(found, (i, label)) * load_one(screen.factors, label)
            doubts += not lead > slacks[i]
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
