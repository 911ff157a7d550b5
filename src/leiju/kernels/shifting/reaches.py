"""For every row, the least squared distance within which the rows weigh a given amount.

Keys are kept as the integers that their bits spell. Those rank the same, and each has a next.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Euclidean, add
from leiju.kernels.kdtree import LEAF
from leiju.kernels.memory import aligned, append_where, load, load_first, load_one, scratch, store, store_first
from leiju.kernels.points import padded
from leiju.kernels.shifting.groups import enclose, shell
from leiju.kernels.vectors import bit_count, bits, lane, reinterpret, splat, sum_lanes, where

Floats = NDArray[np.float64]
Keys = NDArray[np.int64]

_STEP = 8
_DOUBLE = 2 * _STEP
_SAMPLE = 32
_BLOCK = 256
_POLL = 512
_FEWEST_POLLED = 8 * _POLL
_MARGIN = 0.04
_WIDEST_SHELL = 0.01
"""With an inner key below this share of the outer, a shell holds too many rows to repay gathering them."""
_PAST = 2**63 - 1
"""The key that pads a list."""


class Room(NamedTuple):
    """One thread's working space. The four queries in hand have a column of `queries`, and a row of the others."""

    shell: Floats
    """Some of the table's rows."""
    poll: Floats
    """A sample of those."""
    centres: Floats
    """Of four leaves."""
    queries: Floats
    keys: Keys
    weights: Floats
    block: Keys
    """Keys that are not kept for long."""

    @classmethod
    def empty(cls, table: Floats) -> "Room":
        """Room for any rows of a table."""
        (lines, length), brief = table.shape, _POLL + _DOUBLE + _STEP
        shell, poll, points = (aligned(shape, np.float64) for shape in (table.shape, (lines, brief), (2, lines - 1, 4)))
        keys, block = (aligned((4, size), np.int64) for size in (length, brief))
        return cls(shell, poll, points[0], points[1], keys, aligned(keys.shape, np.float64), block)


def as_table(rows: Floats, weights: Floats) -> Floats:
    """Rows column by column, and then their weights. The lines are padded so as not to share the cache's sets."""
    table = aligned((rows.shape[1] + 1, padded(len(rows) + _DOUBLE, _DOUBLE) + _STEP), np.float64)
    table[:-1, : len(rows)], table[-1, : len(rows)] = rows.T, weights
    return table


@kernel
def _write_keys(table: Floats, start: int, count: int, queries: Floats, out: Keys) -> None:
    squares = Euclidean(1.0)
    for at in range(0, count, _DOUBLE):
        k0 = k1 = k2 = k3 = splat(0.0, _DOUBLE)
        for column in range(len(queries)):
            values = load(table, (column, start + at), _DOUBLE)
            k0 = add(squares, k0, values, splat(load_one(queries, (column, 0)), _DOUBLE), column)
            k1 = add(squares, k1, values, splat(load_one(queries, (column, 1)), _DOUBLE), column)
            k2 = add(squares, k2, values, splat(load_one(queries, (column, 2)), _DOUBLE), column)
            k3 = add(squares, k3, values, splat(load_one(queries, (column, 3)), _DOUBLE), column)
        store(out, (0, at), reinterpret(k0, np.int64))
        store(out, (1, at), reinterpret(k1, np.int64))
        store(out, (2, at), reinterpret(k2, np.int64))
        store(out, (3, at), reinterpret(k3, np.int64))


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
def _sum(weights: Floats, count: int) -> float:
    total = splat(0.0, _STEP)
    for at in range(0, count, _STEP):
        total += load_first(weights, at, count - at, _STEP)
    return sum_lanes(total)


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
def _select_by_poll(table: Floats, count: int, total: float, target: float, room: Room, found: Keys) -> None:
    """`_select` for the four queries in one pass over many rows, which keeps only the keys between two that the poll
    puts around the answer. Where the poll was wrong, the answer is -1."""
    ends, kept, below = scratch(8, np.int64), scratch(4, np.intp), scratch(4, np.float64)
    whole, weights = _sum(room.poll[-1], _POLL), table[-1]
    for end in range(8):
        if end % 4 == 0:
            _write_keys(room.poll, np.intp(0), np.intp(_POLL), room.queries, room.block)
        share, place = target / total + (_MARGIN if end >= 4 else -_MARGIN), end % 4
        ends[end], kept[place], below[place] = (_PAST - 1) * (share >= 1), 0, 0.0
        if 0 < share < 1:
            ends[end] = _select(room.block[place], room.poll[-1], np.intp(_POLL), whole, share * whole, room.weights[0])
    for start in range(0, count, _BLOCK):
        size = min(_BLOCK, count - start)
        _write_keys(table, start, size, room.queries, room.block)
        for place in range(4):
            store(room.block, (place, size), splat(_PAST, _STEP))
            low, high, at, under = ends[place], ends[4 + place], kept[place], splat(0.0, _STEP)
            listed_keys, listed_weights = room.keys[place], room.weights[place]
            for first in range(0, size, _STEP):
                keys, more = load(room.block, (place, first), _STEP), load(weights, start + first, _STEP)
                under, between = where(keys < low, under + more, under), (keys >= low) & (keys <= high)
                append_where(listed_weights, at, more, between)
                at = append_where(listed_keys, at, keys, between)
            kept[place], below[place] = at, below[place] + sum_lanes(under)
    for place in range(4):
        listed, wanted = room.weights[place], target - below[place]
        whole = _sum(listed, kept[place])
        found[place] = (
            _select(room.keys[place], listed, kept[place], whole, wanted, listed) if 0 < wanted <= whole else -1
        )


@kernel
def _answer(table: Floats, count: int, total: float, target: float, room: Room, found: Keys) -> None:
    """The reaches of the four queries among the first `count` rows of a table, which weigh `total`."""
    store(found, 0, splat(-1, 4))
    if count >= _FEWEST_POLLED:
        for line in range(len(table)):
            for place in range(_POLL):
                room.poll[line, place] = load_one(table, (line, (2 * place + 1) * count // (2 * _POLL)))
        _select_by_poll(table, count, total, target, room, found)
    if bits(load(found, 0, 4) < 0):
        _write_keys(table, np.intp(0), count, room.queries, room.keys)
    for place in range(4):
        if found[place] < 0:
            found[place] = _select(room.keys[place], table[-1], count, total, target, room.weights[0])


@inline
def _gather_shell(table: Floats, count: int, place: int, inner: float, outer: float, room: Room) -> tuple[int, float]:
    """Copy the rows whose keys from one centre are between two. Return how many, and the weight of those nearer."""
    low, high, kept, below = _as(max(inner, 0.0), np.int64), _as(outer, np.int64), 0, 0.0
    for start in range(0, count, _BLOCK):
        size, keys, before = min(_BLOCK, count - start), room.block[place], kept
        _write_keys(table, start, size, room.centres, room.block)
        below += _weigh(keys, table[-1][start:], size, low, high)[0]
        for line in range(len(table)):
            kept = before
            for at in range(0, size, _STEP):
                part, values = load(keys, at, _STEP), load(table, (line, start + at), _STEP)
                kept = append_where(room.shell[line], kept, values, (part >= low) & (part <= high))
    return kept, below


@kernel
def find_reaches(
    start: int, stop: int, rows: Floats, table: Floats, total: float, target: float, room: Room, out: Floats
) -> None:
    """Answer for some of the table's rows, which are in the order of a kd-tree, four leaves at a time.

    No row of a leaf is farther than some spread from its centre, and a reach changes no faster than the point moves. So
    a row counts for the whole leaf, or for none of it, unless it is within twice the spread of the centre's reach.
    """
    reaches, spreads, found = scratch(4, np.int64), scratch(4, np.float64), scratch(4, np.int64)
    for head in range(start, stop, LEAF):
        leaf, tail = (head - start) // LEAF % 4, min(head + LEAF, stop)
        if not leaf:
            for place in range(4):
                first = min(head + place * LEAF, stop - 1)
                spreads[place] = enclose(rows, first, min(first + LEAF, stop), room.centres, place)
            for column in range(len(room.queries)):
                store(room.queries, (column, 0), load(room.centres, (column, 0), 4))
            _answer(table, len(rows), total, target, room, reaches)
        source, count, whole, wanted = table, len(rows), total, target
        inner, outer = shell(_as(reaches[leaf], np.float64), 2 * spreads[leaf])
        if inner > _WIDEST_SHELL * outer or target < total / 8:
            size, below = _gather_shell(table, count, leaf, inner, outer, room)
            if below < target:
                source, count, whole, wanted = room.shell, size, _sum(room.shell[-1], size), target - below
        for first in range(head, tail, 4):
            for column in range(len(room.queries)):
                for place in range(4):
                    room.queries[column, place] = rows[min(first + place, tail - 1), column]
            _answer(source, count, whole, wanted, room, found)
            store_first(out, first, tail - first, reinterpret(load(found, 0, 4), np.float64))
