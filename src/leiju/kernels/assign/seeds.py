"""Each row's exact distance to the nearest seed, and what a few candidates would do to it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import append_where, gather, load, load_first, load_one, prefetch, scratch, store
from leiju.kernels.points import (
    BLOCK,
    CHUNK,
    LIST,
    LIST_PADDING,
    Points,
    chunk,
    fetch_soon,
    scale_of,
    squared_distance,
    weight_of,
)
from leiju.kernels.target import LANES32
from leiju.kernels.vectors import bits, lane_numbers, maximum, min_lanes, multiply_add, splat, sum_lanes, where

TRIALS = 8
"""Candidates that one pass tries: one to a lane, and one to a bit of a row's flag."""

_STRETCH = 32
_STAGED = 4 * _STRETCH


class Closest(NamedTuple):
    """The arrays of rows are padded with zeros to whole blocks."""

    distances: NDArray[np.float64]
    owners: NDArray[np.uint32]
    totals: NDArray[np.float64]
    """Each block's weighted sum of distances."""


@inline
def _add_square(total: Any, value: float, candidates: Any) -> Any:
    difference = value - candidates
    return multiply_add(difference, difference, total)


@kernel
def line_up(
    points: Points,
    candidates: NDArray[np.intp],
    seeds: NDArray[np.float64],
    lineup: NDArray[np.float64],
    safe: NDArray[np.float64],
) -> None:
    """Put the candidates in `lineup` by (column, candidate), and find each seed's safe squared radius.

    A row within half the distance from its seed to the nearest candidate is nearer that seed (Raff 2021).
    """
    for trial in range(TRIALS):
        row = candidates[min(trial, len(candidates) - 1)]
        for column in range(seeds.shape[1]):
            lineup[column, trial] = points.values[row, column] * scale_of(points, row)
    for seed in range(len(seeds)):
        total = splat(0.0, TRIALS)
        for column in range(seeds.shape[1]):
            total = _add_square(total, seeds[seed, column], load(lineup, (column, 0), TRIALS))
        safe[seed] = min_lanes(total) * (0.25 - 1e-12)


@inline
def _measure_four(points: Points, rows: NDArray[np.uint32], at: int, lineup: NDArray[np.float64]) -> tuple[Any, ...]:
    """Four rows' squared distances to the candidates. Columns go two at a time, so that eight sums are in flight."""
    staged, columns = scratch(_STAGED, np.float64), points.values.shape[1]
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(0.0, TRIALS)
    for first in range(0, columns, _STRETCH):
        width = min(_STRETCH, columns - first)
        for i in range(4):
            row, coming = load_one(rows, at + i), load_one(rows, at + i + 4)
            for column in range(0, width, CHUNK):
                prefetch(points.values, (coming, first + column))
                store(staged, i * _STRETCH + column, chunk(points.values, row, first + column) * scale_of(points, row))
        for column in range(0, width, 2):
            even, odd = load(lineup, (first + column, 0), TRIALS), load(lineup, (first + column + 1, 0), TRIALS)
            a0, b0 = _add_two(a0, b0, staged, column, even, odd)
            a1, b1 = _add_two(a1, b1, staged, column + _STRETCH, even, odd)
            a2, b2 = _add_two(a2, b2, staged, column + 2 * _STRETCH, even, odd)
            a3, b3 = _add_two(a3, b3, staged, column + 3 * _STRETCH, even, odd)
    return a0 + b0, a1 + b1, a2 + b2, a3 + b3


@inline
def _add_two(a: Any, b: Any, staged: NDArray[np.float64], at: int, even: Any, odd: Any) -> tuple[Any, Any]:
    return _add_square(a, load_one(staged, at), even), _add_square(b, load_one(staged, at + 1), odd)


@inline
def list_exposed(
    block: int,
    end: int,
    closest: Closest,
    safe: NDArray[np.float64],
    flags: NDArray[np.uint8],
    rows: NDArray[np.uint32],
) -> int:
    """Clear a block's flags, and list the rows that lie beyond their seed's safe radius. The list is padded."""
    count = 0
    for at in range(block, end, LANES32):
        exposed = load(closest.distances, at, LANES32) > gather(safe, load(closest.owners, at, LANES32))
        count = append_where(rows, count, lane_numbers(LANES32) + at, exposed)
        store(flags, at, splat(np.uint8(0), LANES32))
    store(rows, count, splat(rows[0], LIST_PADDING))
    return count


@inline
def _list_flagged(block: int, end: int, flags: NDArray[np.uint8], wanted: int, rows: NDArray[np.uint32]) -> int:
    count = 0
    for at in range(block, end, LANES32):
        numbers = lane_numbers(LANES32) + at
        count = append_where(rows, count, numbers, (load(flags, at, LANES32) & wanted != 0) & (numbers < end))
    store(rows, count, splat(rows[0], LIST_PADDING))
    return count


@kernel
def try_candidates(
    start: int,
    stop: int,
    points: Points,
    closest: Closest,
    lineup: NDArray[np.float64],
    safe: NDArray[np.float64],
    flags: NDArray[np.uint8],
    shortlist: int,
    results: NDArray[np.float64],
) -> None:
    """Flag the candidates that each row would move to. Write each block's gains and captured weights to `results`.

    Given a `shortlist` of candidates, as bits, only the rows that are flagged for one of them are measured.
    """
    rows = scratch(LIST, np.uint32)
    for block in range(start, stop, BLOCK):
        end = min(block + BLOCK, stop)
        if shortlist:
            count = _list_flagged(block, end, flags, shortlist, rows)
        else:
            count = list_exposed(block, end, closest, safe, flags, rows)
        gains = captured = splat(0.0, TRIALS)
        for at in range(0, count, 4):
            distances = _measure_four(points, rows, at, lineup)
            for i in range(4):
                if at + i < count:
                    row = load_one(rows, at + i)
                    fall, weight = load_one(closest.distances, row) - distances[i], weight_of(points, row)
                    gains = multiply_add(maximum(fall, 0), weight, gains)
                    captured = where(fall > 0, captured + weight, captured)
                    flags[row] = bits(fall > 0)
        store(results, (block // BLOCK, 0, 0), gains)
        store(results, (block // BLOCK, 1, 0), captured)


@kernel
def add_seed(
    start: int,
    stop: int,
    points: Points,
    closest: Closest,
    seeds: NDArray[np.float64],
    flags: NDArray[np.uint8],
    bit: int,
) -> None:
    """Move to the last of `seeds` the rows with `bit` in their flag. Rows of weight zero stay at distance zero."""
    rows, seed = scratch(LIST, np.uint32), len(seeds) - 1
    for block in range(start, stop, BLOCK):
        end = min(block + BLOCK, stop)
        count = _list_flagged(block, end, flags, bit, rows)
        for i in range(count):
            row = load_one(rows, i)
            fetch_soon(points.values, load_one(rows, min(i + 6, count - 1)))
            distance = squared_distance(points, row, seeds, seed)
            closest.distances[row], closest.owners[row] = distance if weight_of(points, row) else 0 * distance, seed
        if count:
            total = splat(0.0, CHUNK)
            for at in range(block, end, CHUNK):
                weights = load_first(points.weights, at, end - at, CHUNK) if len(points.weights) else splat(1.0, CHUNK)
                total = multiply_add(load(closest.distances, at, CHUNK), weights, total)
            closest.totals[block // BLOCK] = sum_lanes(total)


@kernel
def draw_rows(points: Points, closest: Closest, fractions: NDArray[np.float64], drawn: NDArray[np.intp]) -> None:
    """Where the running sum of weight times distance passes each fraction of its total; see `Seeder.draw`."""
    total, rows = 0.0, len(points.values)
    for block in range(len(closest.totals)):
        total += closest.totals[block]
    for trial in range(len(fractions)):
        # Each search keeps the last place with any mass, so that rounding cannot land it on a row with none.
        target, running, before, first = fractions[trial] * total, 0.0, 0.0, 0
        for block in range(len(closest.totals)):
            if closest.totals[block] > 0:
                first, before, running = block * BLOCK, running, running + closest.totals[block]
                if running > target:
                    break
        for row in range(first, min(first + BLOCK, rows) if total else rows):
            mass = weight_of(points, row) * (closest.distances[row] if total else 1.0)
            if mass > 0:
                drawn[trial], before = row, before + mass
                if before > target:
                    break


@kernel
def measure_own(
    start: int,
    stop: int,
    points: Points,
    labels: NDArray[np.uint32],
    centres: NDArray[np.float64],
    out: NDArray[np.float64],
) -> None:
    """Each row's squared distance to its own centre."""
    for row in range(start, stop):
        out[row] = squared_distance(points, row, centres, labels[row])


@kernel
def find_farthest(
    start: int,
    stop: int,
    points: Points,
    labels: NDArray[np.uint32],
    centres: NDArray[np.float64],
    distances: NDArray[np.float64],
    rows: NDArray[np.intp],
) -> None:
    """Fill `distances`, zero at first, with the largest distinct ones from a row to its centre, falling."""
    for row in range(start, stop):
        distance = squared_distance(points, row, centres, labels[row])
        if distance > distances[-1] and weight_of(points, row):
            place = len(distances) - 1
            while place and distances[place - 1] < distance:
                place -= 1
            if not place or distances[place - 1] > distance:
                for later in range(len(distances) - 1, place, -1):
                    distances[later], rows[later] = distances[later - 1], rows[later - 1]
                distances[place], rows[place] = distance, row
