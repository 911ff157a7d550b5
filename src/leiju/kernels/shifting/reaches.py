"""For every row, the least squared distance within which the rows weigh a given amount.

Keys are kept as the integers that their bits spell. Those rank the same, and each has a next.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Euclidean, add
from leiju.kernels.kdtree import LEAF
from leiju.kernels.memory import aligned, append_where, load, load_one, scratch, store
from leiju.kernels.points import padded
from leiju.kernels.shifting.groups import enclose, shell
from leiju.kernels.vectors import bit_count, bits, lane, reinterpret, splat, sum_lanes, where

Floats = NDArray[np.float64]
Keys = NDArray[np.int64]

_STEP = 8
_DOUBLE = 2 * _STEP
_SAMPLE = 32
_PAST = 2**63 - 1
"""The key that pads a list."""


class Room(NamedTuple):
    """One thread's working space."""

    shell: Floats
    """Some of the table's rows."""
    keys: Keys
    weights: Floats
    queries: Floats
    """Four points, one to a column."""

    @classmethod
    def empty(cls, table: Floats) -> "Room":
        """Room for any rows of a table."""
        shapes = (table.shape, np.float64), ((4, table.shape[1]), np.int64), (table.shape[1:], np.float64)
        return cls(*(aligned(*shape) for shape in shapes), np.zeros((len(table) - 1, 4)))


def as_table(rows: Floats, weights: Floats) -> Floats:
    """Rows column by column, and then their weights. The lines are padded so as not to share the cache's sets."""
    table = aligned((rows.shape[1] + 1, padded(len(rows) + _DOUBLE, _DOUBLE) + _STEP), np.float64)
    table[:-1, : len(rows)], table[-1, : len(rows)] = rows.T, weights
    return table


@inline
def _write_keys(table: Floats, count: int, room: Room) -> None:
    squares = Euclidean(1.0)
    for at in range(0, count, _DOUBLE):
        k0 = k1 = k2 = k3 = splat(0.0, _DOUBLE)
        for column in range(len(room.queries)):
            values = load(table, (column, at), _DOUBLE)
            k0 = add(squares, k0, values, splat(load_one(room.queries, (column, 0)), _DOUBLE), column)
            k1 = add(squares, k1, values, splat(load_one(room.queries, (column, 1)), _DOUBLE), column)
            k2 = add(squares, k2, values, splat(load_one(room.queries, (column, 2)), _DOUBLE), column)
            k3 = add(squares, k3, values, splat(load_one(room.queries, (column, 3)), _DOUBLE), column)
        store(room.keys, (0, at), reinterpret(k0, np.int64))
        store(room.keys, (1, at), reinterpret(k1, np.int64))
        store(room.keys, (2, at), reinterpret(k2, np.int64))
        store(room.keys, (3, at), reinterpret(k3, np.int64))


@inline
def _bracket(keys: Keys, count: int, share: float, margin: int, sample: Keys) -> tuple[int, int]:
    """Two keys that a sample puts `margin` places below and above a share of all (Floyd and Rivest 1975)."""
    for place in range(_SAMPLE):
        sample[place] = load_one(keys, (2 * place + 1) * count // (2 * _SAMPLE))
    middle, low, high, drawn = int(share * _SAMPLE), 0, 0, load(sample, 0, _SAMPLE)
    for place in range(_SAMPLE):
        key = load_one(sample, place)
        rank = bit_count(bits(drawn < key))
        low, high = max(low, key * (rank <= middle - margin)), max(high, key * (rank <= middle + margin))
    return low, high


@inline
def _weigh(keys: Keys, weights: Floats, count: int, low: int, high: int) -> tuple[float, float]:
    """The weight of the keys below `low`, and of those up to `high`."""
    store(keys, count, splat(_PAST, _DOUBLE))
    below = up_to = splat(0.0, _DOUBLE)
    for at in range(0, count, _DOUBLE):
        part, more = load(keys, at, _DOUBLE), load(weights, at, _DOUBLE)
        below, up_to = where(part < low, below + more, below), where(part <= high, up_to + more, up_to)
    return sum_lanes(below), sum_lanes(up_to)


@inline
def _keep(keys: Keys, count: int, low: int, high: int, line: Floats, out: Floats) -> int:
    """Gather the values of a line whose keys are from `low` to `high`, and return how many."""
    kept = 0
    for at in range(0, count, _STEP):
        part = load(keys, at, _STEP)
        kept = append_where(out, kept, load(line, at, _STEP), (part >= low) & (part <= high))
    return kept


@kernel
def _select(keys: Keys, weights: Floats, count: int, total: float, target: float, spare: Floats) -> int:
    """The least key at which weights that sum to `total` reach a positive target. The keys are overwritten."""
    sample, stuck = scratch(_SAMPLE, np.int64), False
    while True:
        low, high = _bracket(keys, count, min(target / total, 1.0), 0 if stuck or count < 64 else 3, sample)
        below, up_to = _weigh(keys, weights, count, low, high)
        if target <= below:
            first, last, total = 0, low - 1, below
        elif target > up_to:
            first, last, target, total = high + 1, _PAST - 1, target - up_to, max(total - up_to, target - up_to)
        elif low == high:
            return low
        else:
            first, last, target, total = low, high, target - below, up_to - below
        kept = 0
        for at in range(0, count, _STEP):
            part = load(keys, at, _STEP)
            chosen = (part >= first) & (part <= last)
            append_where(spare, kept, load(weights, at, _STEP), chosen)
            kept = append_where(keys, kept, part, chosen)
        if not kept:  # Rounding has put the target above the total.
            return high
        weights, stuck, count = spare, kept == count, kept


@inline
def _as(value: Any, dtype: Any) -> Any:
    return lane(reinterpret(splat(value, 1), dtype), 0)


@kernel
def find_reaches(
    start: int, stop: int, rows: Floats, table: Floats, total: float, target: float, room: Room, out: Floats
) -> None:
    """Answer for some of the table's rows, which are in the order of a kd-tree.

    No row of a leaf is farther than some spread from its centre, and a reach changes no faster than the point moves. So
    rows nearer to the centre than its reach less twice the spread count for the whole leaf, and rows beyond the sum for
    none of it. Only the shell between is searched.
    """
    count, keys = len(rows), room.keys[1]
    for head in range(start, stop, LEAF):
        tail = min(head + LEAF, stop)
        spread = enclose(rows, head, tail, room.queries, 0)
        for column in range(len(room.queries)):
            store(room.queries, (column, 0), splat(room.queries[column, 0], 4))
        _write_keys(table, count, room)
        inner, outer = shell(
            _as(_select(room.keys[0], table[-1], count, total, target, room.weights), np.float64), 2 * spread
        )
        low, high = _as(max(inner, 0.0), np.int64), _as(outer, np.int64)
        below, up_to = _weigh(keys, table[-1], count, low, high)
        source, size, whole, wanted = table, count, total, target
        if up_to - below < 0.8 * total and below < target:
            for line in range(len(table)):
                size = _keep(keys, count, low, high, table[line], room.shell[line])
            source, whole, wanted = room.shell, up_to - below, target - below
        for first in range(head, tail, 4):
            for column in range(len(room.queries)):
                for place in range(4):
                    room.queries[column, place] = rows[min(first + place, tail - 1), column]
            _write_keys(source, size, room)
            for place in range(min(4, tail - first)):
                found = _select(room.keys[place], source[-1], size, whole, wanted, room.weights)
                out[first + place] = _as(found, np.float64)
