"""Lloyd's step for modes and means: label a tile, and post its rows to the clusters while it is in the cache."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.categories.cells import TILE, Cells, closest
from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_one, scratch, store
from leiju.kernels.points import CHUNK, chunk
from leiju.kernels.vector_math import count_bits
from leiju.kernels.vectors import bits, convert, lane, lowest_bit, multiply_add, splat, sum_lanes, where


class Books(NamedTuple):
    """The rows are cut into fixed parts, each with books of its own, so the totals are the same on any threads."""

    labels: NDArray[Any]
    counts: NDArray[np.float64]
    """By (part, cluster, place). Place 0 holds the cluster's weight, and the others that of one category in it."""
    places: NDArray[np.intp]
    """For each column that is counted: its number, its first place, and the place after its last."""
    values: NDArray[np.float64]
    """The rows' numbers again, row by row."""
    sums: NDArray[np.float64]
    """By (part, cluster, 2, column): the weighted sum of the numbers' offsets from the centre, and its weight."""


@inline
def _count(cells: Cells, tile: int, place: int, books: Books, counts: NDArray[np.float64], weight: float) -> None:
    counts[0] += weight
    for i in range(len(books.places)):
        code = load_one(cells.codes, (tile, load_one(books.places, (i, 0)), place))
        counts[np.uintp(load_one(books.places, (i, 1)) + code)] += weight


@inline
def _add_numbers(row: int, weight: float, centres: Any, books: Books, part: int, cluster: int) -> None:
    for column in range(0, books.values.shape[1], CHUNK):
        offsets = chunk(books.values, row, column) - chunk(centres, cluster, column)
        weights = where(offsets == offsets, splat(weight, CHUNK), 0.0)
        total, mass = (part, cluster, 0, column), (part, cluster, 1, column)
        store(books.sums, total, load(books.sums, total, CHUNK) + where(weights > 0.0, offsets * weights, 0.0))
        store(books.sums, mass, load(books.sums, mass, CHUNK) + weights)


@inline
def _post(cells: Cells, tile: int, rows: int, before: Any, books: Books, part: int, afresh: bool) -> None:
    """Count the rows whose bits are set in their clusters and, unless `afresh`, no longer in those `before`."""
    while rows:
        place, rows = lowest_bit(rows), rows & (rows - 1)
        weight, cluster = load_one(cells.weights, (tile * TILE) + place), load_one(books.labels, (tile, place))
        _count(cells, tile, place, books, books.counts[part, cluster], weight)
        if not afresh:
            _count(cells, tile, place, books, books.counts[part, before[place]], -weight)


@kernel
def sweep(
    start: int, stop: int, part: int, cells: Cells, centres: Any, modes: Any, books: Books, afresh: bool
) -> tuple[float, int]:
    """Label one part's tiles; return their cost and how many rows moved. Sums, and counts if `afresh`, start at 0."""
    before, costs, moved = scratch(TILE, np.uint32), splat(0.0, TILE), 0
    for tile in range(start, stop):
        labels, nearest, _ = closest(cells, tile, centres, modes)
        weights, old = load(cells.weights, tile * TILE, TILE), load(books.labels, (tile, 0), TILE)
        costs = multiply_add(nearest, weights, costs)
        counted = bits(weights > 0.0)
        changed = counted & bits(labels != old)
        moved += lane(count_bits(splat(changed, 1)), 0)
        store(books.labels, (tile, 0), labels)
        store(before, 0, convert(old, np.uint32))
        _post(cells, tile, counted if afresh else changed, before, books, part, afresh)
        if books.values.shape[1]:
            for row in range(tile * TILE, min(tile * TILE + TILE, len(books.values))):
                _add_numbers(row, load_one(cells.weights, row), centres, books, part, load_one(books.labels, row))
    return sum_lanes(costs), moved


@kernel
def move_centres(
    counts: NDArray[np.float64], places: Any, sums: NDArray[np.float64], columns: int, centres: Any
) -> int:
    """Move centres to the means and the first of the modes, given all parts' totals. Return how many are empty."""
    empty = 0
    for cluster in range(len(centres)):
        if counts[cluster, 0] == 0:
            empty += 1
            continue
        for column in range(columns):
            if sums[cluster, 1, column] > 0:
                centres[cluster, column] += sums[cluster, 0, column] / sums[cluster, 1, column]
        for i in range(len(places)):
            first = best = places[i, 1]
            for place in range(first + 1, places[i, 2]):
                best = place if counts[cluster, place] > counts[cluster, best] else best
            centres[cluster, columns + places[i, 0]] = best - first
    return empty


@kernel
def measure(start: int, stop: int, cells: Cells, centres: Any, modes: Any, labels: Any, distances: Any) -> None:
    """Write each row's label, and its distance to that centre."""
    for tile in range(start, stop):
        found, nearest, _ = closest(cells, tile, centres, modes)
        store(labels, tile * TILE, convert(found, np.int32))
        store(distances, tile * TILE, nearest)


@kernel
def add_losses(start: int, stop: int, part: int, cells: Cells, centres: Any, modes: Any, losses: Any) -> None:
    """Add to `losses[part, centre]` what the centre's rows would lose by going to their next nearest."""
    labels, rises, totals = scratch(TILE, np.uint32), scratch(TILE, np.float64), losses[part]
    for tile in range(start, stop):
        found, nearest, second = closest(cells, tile, centres, modes)
        store(labels, 0, convert(found, np.uint32))
        store(rises, 0, (second - nearest) * load(cells.weights, tile * TILE, TILE))
        for place in range(TILE):
            totals[labels[place]] += rises[place]
