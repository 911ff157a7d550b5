"""One lower bound a row for each group of centres (Yinyang; Ding et al. 2015), for when scoring all is dear.

A row keeps an upper bound on the distance to its own centre and, for each group, a lower bound on the distance to the
group's other centres. A step loosens them by the drifts. A group is scored only if its bound is within the upper one.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.assign.moves import Moves, relabel
from leiju.kernels.assign.panels import Panels
from leiju.kernels.assign.screen import (
    GROW,
    SHRINK,
    Keys,
    Leaders,
    Verdicts,
    find_leaders,
    lower_bounds,
    pad_list,
    settle,
    upper_bounds,
)
from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import append_where, gather, load, load_first, load_one, scratch, store
from leiju.kernels.points import BLOCK, LIST, Points, fetch_soon, squared_distance
from leiju.kernels.target import LANES32
from leiju.kernels.vectors import lane_numbers, minimum, multiply_add_pairs, splat, sum_lanes, where


class Groups(NamedTuple):
    """Each group is `span` consecutive panels."""

    span: int
    homes: NDArray[np.uint32]
    """Each centre's group."""
    drifts: NDArray[np.float32]
    """Each group's largest drift."""
    uppers: NDArray[np.float32]
    lowers: NDArray[np.float32]
    """By (row // LANES32, group, row % LANES32)."""


class _Holders(NamedTuple):
    """For each row of the block, the nearest centre so far and the bounds on its distance."""

    centres: NDArray[np.uint32]
    lowers: NDArray[np.float32]
    uppers: NDArray[np.float32]


@inline
def _score(words: Keys, row: int, panels: Panels, centre: int) -> int:
    total, width = splat(np.uint32(0), LANES32), words.shape[1]
    for word in range(1, width, LANES32):
        theirs = load_first(panels.words, (centre, word), width - word, LANES32)
        total = multiply_add_pairs(load_first(words, (row, word), width - word, LANES32), theirs, total)
    return sum_lanes(total) + load_one(words, (row, 0)) + load_one(panels.words, (centre, 0))


@inline
def _lower_at(groups: Groups, row: int, group: int) -> Any:
    return np.uintp(row) // np.uintp(LANES32), np.uintp(group), np.uintp(row % LANES32)


@inline
def _hand_over(groups: Groups, holders: _Holders, row: int, centre: int) -> None:
    """Make `centre` the row's holder. The old holder's group bound must now cover the old holder too."""
    place = row % BLOCK
    at = _lower_at(groups, row, groups.homes[holders.centres[place]])
    groups.lowers[at] = min(groups.lowers[at], holders.lowers[place])
    holders.centres[place] = centre


@inline
def _list_rows(groups: Groups, holders: _Holders, block: int, end: int, first: int, last: int, rows: Keys) -> int:
    """List the rows for which one of the groups from `first` up to `last` may hold a nearer centre."""
    count = 0
    for at in range(block, end, LANES32):
        least, numbers = splat(np.float32(np.inf), LANES32), lane_numbers(LANES32) + at
        for group in range(first, last):
            least = minimum(least, load(groups.lowers, (at // LANES32, group, 0), LANES32))
        count = append_where(
            rows, count, numbers, (least <= load(holders.uppers, at - block, LANES32)) & (numbers < end)
        )
    pad_list(rows, count)
    return count


@kernel
def sweep_groups(
    start: int,
    stop: int,
    points: Points,
    words: Keys,
    panels: Panels,
    scale: float,
    error: float,
    moves: Moves,
    groups: Groups,
    fresh: bool,
) -> int:
    """Label whole blocks of rows and return how many moved. A `fresh` sweep knows nothing of earlier bounds."""
    doubtful, rows, close = scratch(LIST, np.uint32), scratch(LIST, np.uint32), scratch(LIST, np.uint32)
    leaders = Leaders(scratch(LIST, np.uint32), scratch(LIST, np.uint32), scratch(LIST, np.uint32))
    verdicts = Verdicts(scratch(BLOCK, np.uint32), scratch(BLOCK, np.float64), scratch(BLOCK, np.float64))
    holders = _Holders(scratch(BLOCK, np.uint32), scratch(BLOCK, np.float32), scratch(BLOCK, np.float32))
    uppers, lowers, seconds = scratch(LIST, np.float32), scratch(LIST, np.float32), scratch(LIST, np.float32)
    group_count, moved = len(groups.drifts), 0
    for block in range(start, stop, BLOCK):
        end = min(block + BLOCK, stop)
        for at in range(block, end, LANES32):
            labels, zeros = load(moves.labels, at, LANES32), splat(np.float32(0), LANES32)
            upper = (
                zeros + np.inf if fresh else (load(groups.uppers, at, LANES32) + gather(panels.drifts, labels)) * GROW
            )
            store(holders.centres, at - block, labels * (0 if fresh else 1))
            store(holders.uppers, at - block, upper)
            store(holders.lowers, at - block, zeros)
            for group in range(group_count):
                index = at // LANES32, group, 0
                store(
                    groups.lowers,
                    index,
                    zeros if fresh else (load(groups.lowers, index, LANES32) - groups.drifts[group]) * SHRINK,
                )

        doubts = _list_rows(groups, holders, block, end, 0, group_count, doubtful)
        if not fresh:
            for i in range(doubts):
                if i + 4 < doubts:
                    fetch_soon(words, doubtful[i + 4])
                leaders.slots[i] = moves.labels[doubtful[i]]
                leaders.firsts[i] = _score(words, doubtful[i], panels, leaders.slots[i])
            pad_list(leaders.slots, doubts)
            for at in range(0, doubts, LANES32):
                keys = load(leaders.firsts, at, LANES32)
                upper = upper_bounds(keys, load(leaders.slots, at, LANES32), panels, error)
                store(uppers, at, upper)
                store(lowers, at, where(upper < np.inf, lower_bounds(keys, error), 0))
            for i in range(doubts):
                holders.uppers[doubtful[i] % BLOCK], holders.lowers[doubtful[i] % BLOCK] = uppers[i], lowers[i]

        for group in range(group_count):
            first, last = group * groups.span, min((group + 1) * groups.span, len(panels.slots))
            count = _list_rows(groups, holders, block, end, group, group + 1, rows)
            find_leaders(words, rows, count, panels.slots, first, last, leaders)
            for at in range(0, count, LANES32):
                keys, centres = (
                    load(leaders.firsts, at, LANES32),
                    gather(panels.owners, load(leaders.slots, at, LANES32)),
                )
                upper = upper_bounds(keys, centres, panels, error)
                store(leaders.slots, at, centres)
                store(uppers, at, upper)
                store(lowers, at, where(upper < np.inf, lower_bounds(keys, error), 0))
                store(seconds, at, where(upper < np.inf, lower_bounds(load(leaders.seconds, at, LANES32), error), 0))
            takers = 0
            for i in range(count):
                row = load_one(rows, i)
                groups.lowers[_lower_at(groups, row, group)] = load_one(lowers, i)
                close[np.uintp(takers)] = i
                nearer = load_one(uppers, i) < load_one(holders.uppers, row % BLOCK)
                takers += nearer | (load_one(leaders.slots, i) == load_one(holders.centres, row % BLOCK))
            for taker in range(takers):
                i = load_one(close, taker)
                _hand_over(groups, holders, rows[i], leaders.slots[i])
                holders.uppers[rows[i] % BLOCK], holders.lowers[rows[i] % BLOCK] = uppers[i], lowers[i]
                groups.lowers[_lower_at(groups, rows[i], group)] = seconds[i]

        unsure = _list_rows(groups, holders, block, end, 0, group_count, close)
        for i in range(unsure):
            if i + 2 < unsure:
                fetch_soon(points.values, close[i + 2])
            place = close[i] % BLOCK
            verdicts.winners[place], verdicts.runners_up[place] = holders.centres[place], np.inf
            verdicts.nearest[place] = squared_distance(points, close[i], panels.exact, holders.centres[place])
            if holders.uppers[place] < np.inf:
                holders.uppers[place] = np.sqrt(verdicts.nearest[place]) * scale * GROW
        for group in range(group_count if unsure else 0):
            first, last = group * groups.span, min((group + 1) * groups.span, len(panels.slots))
            count = _list_rows(groups, holders, block, end, group, group + 1, rows)
            settle(points, 0, words, rows, count, holders.uppers, error, panels, first, last, verdicts)
        for i in range(unsure):
            place = close[i] % BLOCK
            if verdicts.winners[place] != holders.centres[place]:  # The upper bound holds for a nearer centre too.
                _hand_over(groups, holders, close[i], verdicts.winners[place])

        changed = 0
        for i in range(doubts):
            changed = relabel(moves, block, changed, doubtful[i], holders.centres[doubtful[i] % BLOCK])
        for at in range(block, end, LANES32):
            store(groups.uppers, at, load(holders.uppers, at - block, LANES32))
        moves.counts[block // BLOCK] = changed
        moved += changed
    return moved
