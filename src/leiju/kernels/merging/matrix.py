"""Merging the closest pair, one after another, in a triangle of distances (Muellner 2011, the generic algorithm).

Each slot keeps a lower bound on its row, which lies side by side in memory. The row is read again only when that bound
is the least of all and has gone stale. A union takes the earlier of its two slots, whose column is the shorter.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_first, load_one, store, store_first
from leiju.kernels.merging.rules import WARD, combine, lightness
from leiju.kernels.merging.tournament import Tournament, enter, key_of, winner
from leiju.kernels.merging.triangle import STEP, Roster, Triangle, fetch_ahead, first_least, rank_of, withdraw
from leiju.kernels.vectors import lane, minimum, splat, where

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]


class Slots(NamedTuple):
    """The clusters."""

    weights: Floats
    tournament: Tournament
    partners: Numbers
    roster: Roster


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
        values = load_first(triangle.values, offset + at, size - at, STEP) + load(slots.roster.penalties, at, STEP)
        best, places = minimum(values, best), where(values < best, at, places)
    key, slots.partners[row] = first_least(best, places)
    enter(slots.tournament, row, key)


@inline
def _merge(rule: int, triangle: Triangle, slots: Slots, count: int, a: int, b: int) -> None:
    """Write the union's distances into slot a, and strike b from the `count` living."""
    (values, offsets), (living, _, line), size = triangle, slots.roster, len(triangle.offsets)
    gap, first, second = key_of(slots.tournament, a), slots.weights[a], slots.weights[b]
    withdraw(triangle, slots.roster, count, b)
    for at in range(rank_of(slots.roster, a)):
        fetch_ahead(triangle, slots.roster, at, a)
        row = load_one(living, at)
        place, own = load_one(offsets, row) + a, load(slots.weights, row, 1)
        value = combine(rule, load(values, place, 1), load(line, row, 1), gap, first, second, own)
        store(values, place, value)
        if lane(value, 0) < key_of(slots.tournament, row):
            slots.partners[row] = a
            enter(slots.tournament, row, lane(value, 0))
    for at in range(a + 1, size, STEP):
        to_a, own = load_first(values, offsets[a] + at, size - at, STEP), load_first(slots.weights, at, size - at, STEP)
        store_first(
            values, offsets[a] + at, size - at, combine(rule, to_a, load(line, at, STEP), gap, first, second, own)
        )
    slots.weights[a] = first + second
    enter(slots.tournament, b, np.inf)
    _read_row(triangle, slots, a)


@kernel
def merge_in_matrix(start: int, stop: int, rule: int, triangle: Triangle, slots: Slots, ends: Any, keys: Floats) -> int:
    """Make the merges numbered from `start`, and return the number of the next. It stops short at an infinite key."""
    while start < stop and slots.tournament[1] < np.inf:
        a = winner(slots.tournament)
        b, key = slots.partners[a], key_of(slots.tournament, a)
        if key < 0 or triangle.values[triangle.offsets[a] + b] + slots.roster.penalties[b] != key:
            _read_row(triangle, slots, a)
        else:
            _merge(rule, triangle, slots, len(triangle.offsets) - start, a, b)
            ends[start, 0], ends[start, 1], keys[start] = a, b, key
            start += 1
    return start
