"""Swapping a medoid for another row, as FasterPAM does (Schubert and Rousseeuw 2021).

A row matters to a candidate only if their distance d is less than the row's `reach`, the distance to its second nearest
medoid. So the change in cost, if the candidate replaces medoid m, is the sum of

- `losses[m]`: what the rows of m would lose by going to their second medoids,
- `min(d - nearest, 0)` over all rows: what those gain that the candidate attracts in any case,
- `clip(d, nearest, reach) - reach` over the rows of m: the part of their loss that the candidate spares them.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import append_where, load, load_first, load_one, prefetch, scratch, store
from leiju.kernels.points import CHUNK
from leiju.kernels.vectors import (
    bits,
    convert,
    lane,
    lane_numbers,
    maximum,
    minimum,
    multiply_add,
    splat,
    sum_lanes,
    where,
)

STEP = 2 * CHUNK
COST, BAR = range(2)
_LEAST_GAIN = 1e-11  # As a share of the cost. A swap that gains less may be rounding, and could be undone for ever.
_ROUNDING = 1e-12  # As a share of the greatest loss, which cancels in the sum above.
_STRETCH = 512
_FEW_SUMS = 8 * CHUNK


class Ranking(NamedTuple):
    """How near each row is to the medoids. The rows run on to a multiple of STEP, with weights of zero."""

    medoids: NDArray[np.intp]
    table: NDArray[np.float64]
    """The distance from each medoid to each row."""
    weights: NDArray[np.float64]
    labels: NDArray[np.int64]
    nearest: NDArray[np.float64]
    seconds: NDArray[np.float64]
    reaches: NDArray[np.float64]
    """`seconds`, but no farther than where the row alone would lose the whole cost, which no swap can repay."""
    losses: NDArray[np.float64]
    figures: NDArray[np.float64]
    """The COST, and the BAR: a swap may gain enough only if its change is summed to less than that."""


@inline
def _chunk(matrix: NDArray[Any], row: int, at: int) -> Any:
    if at + CHUNK <= matrix.shape[1]:
        return convert(load(matrix, (row, at), CHUNK), np.float64)
    return convert(load_first(matrix, (row, at), matrix.shape[1] - at, CHUNK), np.float64)


@inline
def _rank_chunk(ranking: Ranking, at: int) -> None:
    labels, nearest, seconds = splat(0, CHUNK), load(ranking.table, (0, at), CHUNK), splat(np.inf, CHUNK)
    for medoid in range(1, len(ranking.medoids)):
        distances = load(ranking.table, (medoid, at), CHUNK)
        seconds = minimum(maximum(distances, nearest), seconds)
        labels, nearest = where(distances < nearest, medoid, labels), minimum(distances, nearest)
    store(ranking.labels, at, labels)
    store(ranking.nearest, at, nearest)
    store(ranking.seconds, at, seconds)


@kernel
def rank_rows(ranking: Ranking, medoid: int, matrix: NDArray[Any], row: int) -> None:
    """Give one medoid the distances `matrix[row]`, and rank again the rows that had or have it in their first two."""
    costs = splat(0.0, CHUNK)
    for at in range(0, len(ranking.weights), CHUNK):
        old, new = load(ranking.table, (medoid, at), CHUNK), _chunk(matrix, row, at)
        store(ranking.table, (medoid, at), new)
        if bits(minimum(old, new) <= load(ranking.seconds, at, CHUNK)):
            _rank_chunk(ranking, at)
        costs = multiply_add(load(ranking.nearest, at, CHUNK), load(ranking.weights, at, CHUNK), costs)
    cost, greatest = sum_lanes(costs), 0.0
    for at in range(0, len(ranking.weights), CHUNK):
        weights, nearest = load(ranking.weights, at, CHUNK), load(ranking.nearest, at, CHUNK)
        reaches = minimum(load(ranking.seconds, at, CHUNK), nearest + cost / weights)
        store(ranking.reaches, at, where(weights > 0.0, reaches, 0.0))
    for cluster in range(len(ranking.losses)):
        ranking.losses[cluster] = 0
    for i in range(len(ranking.weights)):
        loss = (load_one(ranking.reaches, i) - load_one(ranking.nearest, i)) * load_one(ranking.weights, i)
        ranking.losses[np.uintp(load_one(ranking.labels, i))] += loss
    for loss in ranking.losses:
        greatest = max(greatest, loss)
    ranking.figures[COST], ranking.figures[BAR] = cost, _ROUNDING * greatest - _LEAST_GAIN * cost


@inline
def swap_terms(distances: Any, nearest: Any, reaches: Any) -> tuple[Any, Any]:
    """A row's two terms in the change of cost, before its weight: for every medoid, and for its own alone."""
    return minimum(distances - nearest, 0.0), minimum(maximum(distances, nearest) - reaches, 0.0)


@inline
def _within_reach(ranking: Ranking, matrix: NDArray[Any], row: int, start: int, stop: int, found: Any) -> int:
    count = 0
    for at in range(start, stop, STEP):
        prefetch(matrix, (row, at + _STRETCH))
        prefetch(matrix, (row, at + _STRETCH + CHUNK))
        distances = convert(load_first(matrix, (row, at), matrix.shape[1] - at, STEP), np.float64)
        count = append_where(found, count, lane_numbers(STEP) + at, distances < load(ranking.reaches, at, STEP))
    return count


@inline
def _sum_changes(ranking: Ranking, matrix: NDArray[Any], row: int, changes: NDArray[np.float64]) -> float:
    """Sum each medoid's own part of the change into `changes`, and return the part that all share."""
    found, shared = scratch(_STRETCH, np.uint32), 0.0
    for medoid in range(len(changes)):
        changes[medoid] = ranking.losses[medoid]
    for first in range(0, len(ranking.weights), _STRETCH):
        for i in range(_within_reach(ranking, matrix, row, first, min(first + _STRETCH, len(ranking.weights)), found)):
            at = load_one(found, i)
            distance, weight = convert(load(matrix, (row, at), 1), np.float64), load_one(ranking.weights, at)
            common, own = swap_terms(distance, load_one(ranking.nearest, at), load_one(ranking.reaches, at))
            shared += lane(common, 0) * weight
            changes[np.uintp(load_one(ranking.labels, at))] += lane(own, 0) * weight
    return shared


@inline
def _sum_few_changes(ranking: Ranking, matrix: NDArray[Any], row: int, changes: NDArray[np.float64]) -> float:
    """The same for few medoids. Most rows then matter, and it is quicker to offer each row to every medoid."""
    sums, shared = scratch(_FEW_SUMS, np.float64), splat(0.0, CHUNK)
    for medoid in range(len(changes)):
        store(sums, medoid * CHUNK, shared)
    for at in range(0, len(ranking.weights), CHUNK):
        prefetch(matrix, (row, at + _STRETCH))
        weights, nearest = load(ranking.weights, at, CHUNK), load(ranking.nearest, at, CHUNK)
        common, own = swap_terms(_chunk(matrix, row, at), nearest, load(ranking.reaches, at, CHUNK))
        shared, own, labels = multiply_add(common, weights, shared), own * weights, load(ranking.labels, at, CHUNK)
        for medoid in range(len(changes)):
            store(sums, medoid * CHUNK, load(sums, medoid * CHUNK, CHUNK) + where(labels == medoid, own, 0.0))
    for medoid in range(len(changes)):
        changes[medoid] = ranking.losses[medoid] + sum_lanes(load(sums, medoid * CHUNK, CHUNK))
    return sum_lanes(shared)


@inline
def _change(ranking: Ranking, matrix: NDArray[Any], row: int, medoid: int) -> float:
    """The change in cost of one swap, summed so that nothing large cancels."""
    total = splat(0.0, CHUNK)
    for at in range(0, len(ranking.weights), CHUNK):
        nearest = load(ranking.nearest, at, CHUNK)
        other = where(load(ranking.labels, at, CHUNK) == medoid, load(ranking.seconds, at, CHUNK), nearest)
        total = multiply_add(minimum(_chunk(matrix, row, at), other) - nearest, load(ranking.weights, at, CHUNK), total)
    return sum_lanes(total)


@kernel
def best_swap(ranking: Ranking, matrix: NDArray[Any], row: int, changes: NDArray[np.float64]) -> int:
    """The medoid that a candidate with the distances `matrix[row]` would best replace, or -1 if no swap gains."""
    few, best = len(changes) * CHUNK <= _FEW_SUMS, 0
    shared = _sum_few_changes(ranking, matrix, row, changes) if few else _sum_changes(ranking, matrix, row, changes)
    for medoid in range(1, len(changes)):
        best = medoid if changes[medoid] < changes[best] else best
    if shared + changes[best] > ranking.figures[BAR]:
        return -1
    return best if _change(ranking, matrix, row, best) < -_LEAST_GAIN * ranking.figures[COST] else -1


@kernel
def swap_eagerly(start: int, stop: int, ranking: Ranking, matrix: NDArray[Any], order: Any, changes: Any) -> int:
    """Make every swap that gains, for the candidates at some turns of a cyclic order. Return the last's turn, or -1."""
    latest = -1
    for turn in range(start, stop):
        candidate = order[turn % len(order)]
        medoid = best_swap(ranking, matrix, candidate, changes)
        if medoid >= 0:
            ranking.medoids[medoid], latest = candidate, turn
            rank_rows(ranking, medoid, matrix, candidate)
    return latest


@kernel
def find_swap(start: int, step: int, limit: Any, ranking: Ranking, matrix: Any, order: Any, changes: Any) -> int:
    """The first turn at which a swap gains, of every `step`th from `start`; or one that is no less than `limit[0]`.

    Threads that share `limit` lower it to what they find. It never falls below the first find, so none misses that.
    """
    turn = start
    while turn < limit[0] and best_swap(ranking, matrix, order[turn % len(order)], changes) < 0:
        turn += step
    limit[0] = min(limit[0], turn)
    return turn
