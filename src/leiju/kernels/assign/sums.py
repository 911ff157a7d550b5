"""Running sums for each cluster, updated for the rows that moved.

Sums are of differences from an anchor near the cluster, so that an offset costs no precision. Rows that have left
still leave their rounding behind. A cluster is *worn* when that could matter beside what it now holds, as when a far
outlier has passed through or its rows are all alike; it is then counted afresh about its mean.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.assign.moves import Moves
from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_one, prefetch, store, store_first
from leiju.kernels.points import BLOCK, CHUNK, Points, chunk, fetch_soon, scale_of, weight_of
from leiju.kernels.vectors import absolute, lane, multiply_add, splat, sum_lanes, where

# The last chunk of a cluster's sums holds these. Weight and squares are totalled apart for arrivals and departures.
_WEIGHT_IN, _SQUARES_IN, _WEIGHT_OUT, _SQUARES_OUT, _COUNT = range(5)
_LEAST_SCATTER, _LEAST_WEIGHT = 1e-5, 1e-3  # As shares of all that has arrived.
_UNDERFLOW = 1e-300


class Sums(NamedTuple):
    """The rows are cut into fixed parts, each with sums of its own, so the totals are the same on any threads."""

    anchors: NDArray[np.float64]
    parts: NDArray[np.float64]
    """By (part, cluster, column)."""
    worn: NDArray[np.bool_]
    part_rows: int


@inline
def post_totals(sums: Sums, part: int, cluster: int, weight: float, squares: float, count: int, leaving: bool) -> None:
    """Record all but the column sums of some rows that arrive or leave."""
    p, c, tail = np.uintp(part), np.uintp(cluster), sums.anchors.shape[1]
    sums.parts[p, c, np.uintp(tail + (_WEIGHT_OUT if leaving else _WEIGHT_IN))] += weight
    sums.parts[p, c, np.uintp(tail + (_SQUARES_OUT if leaving else _SQUARES_IN))] += squares
    sums.parts[p, c, np.uintp(tail + _COUNT)] += -count if leaving else count


@inline
def _post(points: Points, row: int, sums: Sums, part: int, cluster: int, leaving: bool) -> None:
    weight, scale, squares = weight_of(points, row), scale_of(points, row), splat(0.0, CHUNK)
    signed, last = -weight if leaving else weight, sums.anchors.shape[1]
    for column in range(0, last, CHUNK):
        offset = chunk(points.values, row, column) * scale - load(sums.anchors, (cluster, column), CHUNK)
        squares = multiply_add(offset, offset, squares)
        index = part, cluster, column
        store(sums.parts, index, multiply_add(offset, signed, load(sums.parts, index, CHUNK)))
    post_totals(sums, part, cluster, weight, weight * sum_lanes(squares), 1, leaving)


@kernel
def count_rows(start: int, stop: int, low: int, high: int, points: Points, moves: Moves, sums: Sums) -> int:
    """Post the rows of whole parts to the worn clusters from `low` up to `high`, and return how many there were."""
    counted = 0
    for block in range(start, stop, BLOCK):
        part = block // sums.part_rows
        for row in range(block, min(block + BLOCK, stop)):
            cluster = load_one(moves.labels, row)
            if low <= cluster < high and sums.worn[cluster] and weight_of(points, row):
                _post(points, row, sums, part, cluster, False)
                counted += 1
    return counted


@kernel
def post_moves(start: int, stop: int, low: int, high: int, points: Points, moves: Moves, sums: Sums) -> int:
    """Post the moves of whole parts to the clusters from `low` up to `high`, and return how many rows arrived."""
    arrived = 0
    for block in range(start, stop, BLOCK):
        part, count = block // sums.part_rows, np.intp(moves.counts[block // BLOCK])
        coming = np.intp(moves.counts[block // BLOCK + 1]) if block + BLOCK < stop else 0
        prefetch(moves.places, block + 2 * BLOCK)
        prefetch(moves.sources, block + 2 * BLOCK)
        for i in range(max(count, coming)):
            if i < coming:  # Moved rows are scattered, so fetch the next block's while adding up this one's.
                row = block + BLOCK + load_one(moves.places, block + BLOCK + i)
                prefetch(moves.labels, row)
                fetch_soon(points.values, row)
            if i >= count:
                continue
            row, source = block + load_one(moves.places, block + i), load_one(moves.sources, block + i)
            cluster, counts = load_one(moves.labels, row), weight_of(points, row) > 0
            if counts and low <= cluster < high:
                _post(points, row, sums, part, cluster, False)
                arrived += 1
            if counts and low <= source < high:
                _post(points, row, sums, part, source, True)
    return arrived


@inline
def _total(sums: Sums, cluster: int, column: int) -> Any:
    total = load(sums.parts, (0, cluster, column), CHUNK)
    for part in range(1, len(sums.parts)):
        total += load(sums.parts, (part, cluster, column), CHUNK)
    return total


@inline
def _start_over(sums: Sums, cluster: int, means: NDArray[np.float64]) -> None:
    """Anchor at the mean, and clear the sums. A mean that is just the old anchor's rounding error is taken as zero."""
    last = sums.anchors.shape[1]
    for column in range(0, last + CHUNK, CHUNK):
        if column < last:
            mean, anchor = chunk(means, cluster, column), load(sums.anchors, (cluster, column), CHUNK)
            store(sums.anchors, (cluster, column), where(absolute(mean) < absolute(anchor) * 1e-9, 0, mean))
        for part in range(len(sums.parts)):
            store(sums.parts, (part, cluster, column), splat(0.0, CHUNK))


@kernel
def take_stock(
    sums: Sums, centres: NDArray[np.float64], means: NDArray[np.float64], figures: NDArray[np.float64]
) -> tuple[float, float, int, int]:
    """Write each cluster's mean, and its weight and scatter as the two rows of `figures`.

    Worn clusters are flagged, anchored at their means and cleared, ready to be counted afresh. The result is the
    summed squared distance from centres to means, the SSE about the centres, and how many are empty and worn.
    """
    (k, columns), last = centres.shape, sums.anchors.shape[1]
    shift, cost, empty, worn = 0.0, 0.0, 0, 0
    for cluster in range(k):
        tail = _total(sums, cluster, last)
        occupied = lane(tail, _COUNT) > 0
        weight = lane(tail, _WEIGHT_IN) - lane(tail, _WEIGHT_OUT) if occupied else 0.0
        offsets = steps = splat(0.0, CHUNK)
        for column in range(0, last, CHUNK):
            centre = mean = chunk(centres, cluster, column)
            if weight > 0:
                anchor, offset = load(sums.anchors, (cluster, column), CHUNK), _total(sums, cluster, column) / weight
                mean, step = anchor + offset, anchor - centre + offset
                offsets, steps = multiply_add(offset, offset, offsets), multiply_add(step, step, steps)
            store_first(means, (cluster, column), columns - column, mean)
        scatter = lane(tail, _SQUARES_IN) - lane(tail, _SQUARES_OUT) - weight * sum_lanes(offsets) if occupied else 0.0
        scatter = max(scatter, 0.0)
        blurred = scatter + _UNDERFLOW < _LEAST_SCATTER * lane(tail, _SQUARES_IN)
        sums.worn[cluster] = occupied & (blurred | (weight < _LEAST_WEIGHT * lane(tail, _WEIGHT_IN)))
        if sums.worn[cluster]:
            _start_over(sums, cluster, means)
        figures[0, cluster], figures[1, cluster] = weight, scatter
        shift, cost = shift + sum_lanes(steps), cost + scatter + weight * sum_lanes(steps)
        empty, worn = empty + (not occupied), worn + sums.worn[cluster]
    return shift, cost, empty, worn
