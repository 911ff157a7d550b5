"""Fuzzy memberships, found for a tile of rows at a time and used while they are in the cache.

With squared distances d, the least of them d0, ratios r = d0 / d and shares t = r^(1 / (m - 1)) that sum to S, a
membership is u = t / S and its weight is u^m = t r / S^m. So a pair costs one power, and nothing can overflow.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.exponentials import exp2, log2
from leiju.kernels.memory import aligned, load, load_first, load_one, store, store_first
from leiju.kernels.points import CHUNK, Points, chunk, padded
from leiju.kernels.target import LANES64, REGISTERS
from leiju.kernels.transposing import turned_square
from leiju.kernels.vector_math import power
from leiju.kernels.vectors import lane_numbers, minimum, multiply_add, splat, sum_lanes, where

Floats = NDArray[np.float64]

TILE = LANES64 * REGISTERS // 4
"""Rows worked on at once, one to a lane."""

GROUP = 4
"""Centres worked on at once. Arrays by centre are padded to a multiple of this."""

WEIGHT, SCATTER = -2, -1
"""Where a centre's sums hold w u^m and w u^m d, in a chunk of their own after w u^m (x - c)."""


class Tile(NamedTuple):
    """Working space."""

    rows: Floats
    """By (row, column), padded to whole chunks."""
    columns: Floats
    """The same by (column, row)."""
    distances: Floats
    """By (centre, row), as are the next."""
    shares: Floats
    pulls: Floats


def empty_tile(k: int, columns: int) -> Tile:
    """Room for k centres."""
    width = padded(columns, CHUNK)
    by_centre = aligned((3, padded(k, GROUP), TILE), np.float64)
    return Tile(aligned((TILE, width), np.float64), aligned((width, TILE), np.float64), *by_centre)


@inline
def _read_tile(points: Points, first: int, stop: int, tile: Tile) -> Any:
    """Copy the rows from `first` on and return their weights. Past `stop` the last row repeats, with no weight."""
    for place in range(TILE):
        for column in range(0, points.values.shape[1], CHUNK):
            store(tile.rows, (place, column), chunk(points.values, min(first + place, stop - 1), column))
    for place in range(0, TILE, CHUNK):
        for column in range(0, points.values.shape[1], CHUNK):
            square = turned_square(tile.rows, place, column)
            for i in range(CHUNK):
                store(tile.columns, (column + i, place), square[i])
    if len(points.weights):
        return load_first(points.weights, first, stop - first, TILE)
    return where(lane_numbers(TILE) < min(stop - first, TILE), splat(1.0, TILE), 0.0)


@inline
def _measure(columns: int, centres: Floats, k: int, tile: Tile) -> Any:
    """Write the squared distances, two centres at a time, and return each row's least."""
    least = splat(np.inf, TILE)
    for centre in range(0, k, 2):
        other, one, two = min(centre + 1, k - 1), splat(0.0, TILE), splat(0.0, TILE)
        for column in range(columns):
            values = load(tile.columns, column * TILE, TILE)
            a, b = values - load_one(centres, (centre, column)), values - load_one(centres, (other, column))
            one, two = multiply_add(a, a, one), multiply_add(b, b, two)
        store(tile.distances, centre * TILE, one)
        store(tile.distances, other * TILE, two)
        least = minimum(minimum(one, two), least)
    return least


@inline
def _raise(values: Any, exponent: float) -> Any:
    """Lanes that are not negative, to a positive power. Products and one root are cheaper where they will do."""
    if exponent <= 8 and 2 * exponent == int(2 * exponent):
        return power(values, exponent)
    return where(values > 0, exp2(log2(values) * exponent), 0.0)


@inline
def _share_out(least: Any, k: int, m: float, tile: Tile) -> Any:
    """Write the shares t, and t r as the pulls, and return S. A row that lies on centres is shared by those alone."""
    total, exponent = splat(0.0, TILE), 1 / (m - 1)
    for centre in range(k):
        distances = load(tile.distances, centre * TILE, TILE)
        ratios = where(distances > least, least / distances, 1.0)
        shares = ratios if exponent == 1 else _raise(ratios, exponent)
        store(tile.shares, centre * TILE, shares)
        store(tile.pulls, centre * TILE, shares * ratios)
        total += shares
    return total


@inline
def _add_row(totals: Any, places: Any, tile: Tile, row: int, column: int, first: int) -> Any:
    values = load(tile.rows, (row, column), CHUNK)
    return (
        multiply_add(values - places[0], load_one(tile.pulls, first * TILE + row), totals[0]),
        multiply_add(values - places[1], load_one(tile.pulls, (first + 1) * TILE + row), totals[1]),
        multiply_add(values - places[2], load_one(tile.pulls, (first + 2) * TILE + row), totals[2]),
        multiply_add(values - places[3], load_one(tile.pulls, (first + 3) * TILE + row), totals[3]),
    )


@inline
def _add_offsets(centres: Floats, tile: Tile, offsets: Floats) -> None:
    """Add the rows' weighted differences from each centre, which lose nothing to an offset."""
    zero = splat(0.0, CHUNK)
    for first in range(0, len(centres), GROUP):
        for column in range(0, centres.shape[1], CHUNK):
            places = (
                load(centres, (first, column), CHUNK),
                load(centres, (first + 1, column), CHUNK),
                load(centres, (first + 2, column), CHUNK),
                load(centres, (first + 3, column), CHUNK),
            )
            even = odd = zero, zero, zero, zero
            for row in range(0, TILE, 2):
                even = _add_row(even, places, tile, row, column, first)
                odd = _add_row(odd, places, tile, row + 1, column, first)
            for i in range(GROUP):
                store(offsets, (first + i, column), load(offsets, (first + i, column), CHUNK) + (even[i] + odd[i]))


@kernel
def sum_pulls(
    start: int, stop: int, tile: Tile, points: Points, centres: Floats, k: int, m: float, size: int, parts: Floats
) -> None:
    """Add to each centre's sums, which are kept apart for every `size` rows."""
    for first in range(start, stop, TILE):
        sums = parts[first // size]
        weights = _read_tile(points, first, stop, tile)
        total = _share_out(_measure(points.values.shape[1], centres, k, tile), k, m, tile)
        weights /= _raise(total, m)
        for centre in range(k):
            pulls = load(tile.pulls, centre * TILE, TILE) * weights
            store(tile.pulls, centre * TILE, pulls)
            sums[centre, WEIGHT] += sum_lanes(pulls)
            sums[centre, SCATTER] += sum_lanes(pulls * load(tile.distances, centre * TILE, TILE))
        _add_offsets(centres, tile, sums)


@kernel
def write_memberships(
    start: int, stop: int, tile: Tile, points: Points, centres: Floats, m: float, size: int, out: Floats, parts: Floats
) -> None:
    """Write the memberships, and add up w u^2 for every `size` rows: NaN if a distance is not finite."""
    k = len(centres)
    for first in range(start, stop, TILE):
        weights, squares = _read_tile(points, first, stop, tile), splat(0.0, TILE)
        scales = 1.0 / _share_out(_measure(points.values.shape[1], centres, k, tile), k, m, tile)
        for centre in range(k):
            memberships = load(tile.shares, centre * TILE, TILE) * scales
            store(tile.shares, centre * TILE, memberships)
            squares += memberships * memberships * weights + load(tile.distances, centre * TILE, TILE) * 0.0
        for place in range(0, TILE, CHUNK):
            for centre in range(0, k, CHUNK):
                square = turned_square(tile.shares, centre, place)
                for i in range(CHUNK):
                    if first + place + i < stop:
                        store_first(out, (first + place + i, centre), k - centre, square[i])
        parts[first // size] += sum_lanes(squares)
