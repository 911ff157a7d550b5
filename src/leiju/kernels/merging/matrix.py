"""Merging the closest pair, one after another, in a triangle of distances (Muellner 2011, the generic algorithm).

Each slot keeps a lower bound on its row, which lies side by side in memory. The row is read again only when that bound
is the least of all and has gone stale. A union takes the later of its two slots.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_first, load_one, prefetch, store, store_first
from leiju.kernels.merging.rules import WARD, combine, lightness
from leiju.kernels.merging.tournament import Tournament, enter, key_of, winner
from leiju.kernels.merging.triangle import Triangle
from leiju.kernels.target import LANES64
from leiju.kernels.vectors import convert, lane_numbers, min_lanes, minimum, splat, where

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

STEP = 2 * LANES64
_AHEAD = 24


class Slots(NamedTuple):
    """The clusters. `living` and `penalties` run on for `STEP` entries past the last."""

    weights: Floats
    tournament: Tournament
    partners: Numbers
    living: Numbers
    """The slots in use, in order."""
    penalties: Floats
    """Zero for a slot in use, and otherwise infinity."""


@kernel
def copy_triangle(start: int, stop: int, source: Triangle, scale: float, squared: bool, target: Triangle) -> None:
    """Copy some rows; if `squared`, the squares of the values times `scale`."""
    size = len(source.offsets)
    for row in range(start, stop):
        for at in range(row + 1, size, STEP):
            values = load_first(source.values, source.offsets[row] + at, size - at, STEP) * scale
            store_first(target.values, target.offsets[row] + at, size - at, values * values if squared else values)


@kernel
def weigh_for_ward(triangle: Triangle, weights: Floats) -> None:
    """Turn the squared distances of weighted rows into Ward's keys."""
    for i in range(len(weights)):
        for j in range(i + 1, len(weights)):
            triangle.values[triangle.offsets[i] + j] /= lightness(WARD, weights[i]) + lightness(WARD, weights[j])


@inline
def _read_row(triangle: Triangle, slots: Slots, row: int) -> None:
    size, offset, best, places = len(triangle.offsets), triangle.offsets[row], splat(np.inf, STEP), splat(0, STEP)
    for at in range(row + 1, size, STEP):
        values = load_first(triangle.values, offset + at, size - at, STEP) + load(slots.penalties, at, STEP)
        best, places = minimum(values, best), where(values < best, at, places)
    key = min_lanes(best)
    slots.partners[row] = min_lanes(where(best == key, places + convert(lane_numbers(STEP), np.int64), size))
    enter(slots.tournament, row, key)


@inline
def _place(triangle: Triangle, i: int, j: int) -> int:
    return load_one(triangle.offsets, min(i, j)) + max(i, j)


@inline
def _merge(rule: int, triangle: Triangle, slots: Slots, count: int, a: int, b: int) -> None:
    """Write the union's distances into slot b, and strike a from the `count` living."""
    gap, first, second, kept = key_of(slots.tournament, a), slots.weights[a], slots.weights[b], 0
    for at in range(count):
        soon, other = load_one(slots.living, min(at + _AHEAD, count - 1)), load_one(slots.living, at)
        if soon < b:  # A column's entries lie a row apart.
            prefetch(triangle.values, _place(triangle, soon, a))
            prefetch(triangle.values, _place(triangle, soon, b))
        store(slots.living, kept, splat(other, 1))
        kept += other != a
        if other != a and other != b:
            place, own = _place(triangle, other, b), load_one(slots.weights, other)
            to_a, to_b = load_one(triangle.values, _place(triangle, other, a)), load_one(triangle.values, place)
            value = combine(rule, to_a, to_b, gap, first, second, own)
            store(triangle.values, place, splat(value, 1))
            if other < b and value <= key_of(slots.tournament, other):
                slots.partners[other] = b
                enter(slots.tournament, other, value)
    slots.weights[b], slots.penalties[a] = first + second, np.inf
    enter(slots.tournament, a, np.inf)
    _read_row(triangle, slots, b)


@kernel
def merge_in_matrix(start: int, stop: int, rule: int, triangle: Triangle, slots: Slots, ends: Any, keys: Floats) -> int:
    """Make the merges numbered from `start`, and return the number of the next. It stops short at an infinite key."""
    while start < stop and slots.tournament[1] < np.inf:
        a = winner(slots.tournament)
        b, key = slots.partners[a], key_of(slots.tournament, a)
        if key < 0 or triangle.values[triangle.offsets[a] + b] + slots.penalties[b] != key:
            _read_row(triangle, slots, a)
        else:
            _merge(rule, triangle, slots, len(triangle.offsets) - start, a, b)
            ends[start, 0], ends[start, 1], keys[start] = a, b, key
            start += 1
    return start
