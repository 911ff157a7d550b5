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
from leiju.kernels.vectors import lane, lane_numbers, minimum, multiply_add_pairs, splat, sum_lanes, where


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
    """For each row of the block from `first` up to `end`: the nearest centre so far, and bounds on its distance."""

    first: int
    end: int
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
def _list_rows(groups: Groups, holders: _Holders, low: int, high: int, rows: Keys) -> int:
    """List the rows for which one of the groups from `low` up to `high` may hold a nearer centre."""
    count = 0
    for at in range(holders.first, holders.end, LANES32):
        least, numbers = splat(np.float32(np.inf), LANES32), lane_numbers(LANES32) + at
        for group in range(low, high):
            least = minimum(least, load(groups.lowers, (at // LANES32, group, 0), LANES32))
        doubtful = (least <= load(holders.uppers, at - holders.first, LANES32)) & (numbers < holders.end)
        count = append_where(rows, count, numbers, doubtful)
    pad_list(rows, count)
    return count


@inline
def _panels_of(groups: Groups, group: int, panels: Panels) -> tuple[int, int]:
    return group * groups.span, min((group + 1) * groups.span, len(panels.slots))


@inline
def _loosen(groups: Groups, holders: _Holders, labels: Keys, panels: Panels, fresh: bool) -> None:
    """Allow for the drifts; or, if `fresh`, start from bounds that say nothing."""
    zeros = splat(np.float32(0), LANES32)
    for at in range(holders.first, holders.end, LANES32):
        centres = load(labels, at, LANES32) * (0 if fresh else 1)
        upper = zeros + np.inf if fresh else (load(groups.uppers, at, LANES32) + gather(panels.drifts, centres)) * GROW
        store(holders.centres, at - holders.first, centres)
        store(holders.uppers, at - holders.first, upper)
        store(holders.lowers, at - holders.first, zeros)
        for group in range(len(groups.drifts)):
            index = at // LANES32, group, 0
            lower = zeros if fresh else (load(groups.lowers, index, LANES32) - groups.drifts[group]) * SHRINK
            store(groups.lowers, index, lower)


@inline
def _lower_if_known(keys: Any, upper: Any, error: float) -> Any:
    return where(upper < np.inf, lower_bounds(keys, error), 0)


@inline
def _tighten(holders: _Holders, rows: Keys, count: int, words: Keys, panels: Panels, error: float) -> None:
    """Score the listed rows against their holders alone, which often spares whole groups."""
    scores, centres = scratch(LANES32, np.uint32), scratch(LANES32, np.uint32)
    for at in range(0, count, LANES32):
        for i in range(LANES32):
            fetch_soon(words, rows[min(at + i + 4, count - 1)])
            centres[i] = holders.centres[rows[at + i] % BLOCK]
            scores[i] = _score(words, rows[at + i], panels, centres[i])
        upper = upper_bounds(load(scores, 0, LANES32), load(centres, 0, LANES32), panels, error)
        lower = _lower_if_known(load(scores, 0, LANES32), upper, error)
        for i in range(LANES32):
            holders.uppers[rows[at + i] % BLOCK], holders.lowers[rows[at + i] % BLOCK] = lane(upper, i), lane(lower, i)


@inline
def _screen_group(groups: Groups, group: int, holders: _Holders, words: Keys, panels: Panels, error: float) -> None:
    """Renew a group's bound for the rows that need it. Its best centre takes a row if its upper bound is lower."""
    rows, takers = scratch(LIST, np.uint32), scratch(LIST, np.uint32)
    leaders = Leaders(scratch(LIST, np.uint32), scratch(LIST, np.uint32), scratch(LIST, np.uint32))
    uppers, lowers, seconds = scratch(LIST, np.float32), scratch(LIST, np.float32), scratch(LIST, np.float32)
    count, taken = _list_rows(groups, holders, group, group + 1, rows), 0
    find_leaders(words, rows, count, panels.slots, _panels_of(groups, group, panels), leaders)
    for at in range(0, count, LANES32):
        keys, centres = load(leaders.firsts, at, LANES32), gather(panels.owners, load(leaders.slots, at, LANES32))
        upper = upper_bounds(keys, centres, panels, error)
        store(leaders.slots, at, centres)
        store(uppers, at, upper)
        store(lowers, at, _lower_if_known(keys, upper, error))
        store(seconds, at, _lower_if_known(load(leaders.seconds, at, LANES32), upper, error))
    for i in range(count):
        row, takers[np.uintp(taken)] = load_one(rows, i), i
        groups.lowers[_lower_at(groups, row, group)] = load_one(lowers, i)
        nearer = load_one(uppers, i) < load_one(holders.uppers, row % BLOCK)
        taken += nearer | (load_one(leaders.slots, i) == load_one(holders.centres, row % BLOCK))
    for taker in range(taken):
        i = load_one(takers, taker)
        _hand_over(groups, holders, rows[i], leaders.slots[i])
        holders.uppers[rows[i] % BLOCK], holders.lowers[rows[i] % BLOCK] = uppers[i], lowers[i]
        groups.lowers[_lower_at(groups, rows[i], group)] = seconds[i]


@inline
def _settle_close_calls(
    groups: Groups, holders: _Holders, points: Points, words: Keys, panels: Panels, scale: float, error: float
) -> None:
    """Measure exactly wherever a group's fresh bound is still within the holder's."""
    close, rows = scratch(LIST, np.uint32), scratch(LIST, np.uint32)
    verdicts = Verdicts(scratch(BLOCK, np.uint32), scratch(BLOCK, np.float64), scratch(BLOCK, np.float64))
    unsure = _list_rows(groups, holders, 0, len(groups.drifts), close)
    for i in range(unsure):
        fetch_soon(points.values, close[min(i + 2, unsure - 1)])
        place = close[i] % BLOCK
        verdicts.winners[place], verdicts.runners_up[place] = holders.centres[place], np.inf
        verdicts.nearest[place] = squared_distance(points, close[i], panels.exact, holders.centres[place])
        if holders.uppers[place] < np.inf:
            holders.uppers[place] = np.sqrt(verdicts.nearest[place]) * scale * GROW
    for group in range(len(groups.drifts) if unsure else 0):
        count = _list_rows(groups, holders, group, group + 1, rows)
        settle(
            points, 0, words, rows, count, holders.uppers, error, panels, _panels_of(groups, group, panels), verdicts
        )
    for i in range(unsure):
        place = close[i] % BLOCK
        if verdicts.winners[place] != holders.centres[place]:  # The upper bound holds for a nearer centre too.
            _hand_over(groups, holders, close[i], verdicts.winners[place])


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
    doubtful, centres = scratch(LIST, np.uint32), scratch(BLOCK, np.uint32)
    lowers, uppers, moved = scratch(BLOCK, np.float32), scratch(BLOCK, np.float32), 0
    for block in range(start, stop, BLOCK):
        holders = _Holders(block, min(block + BLOCK, stop), centres, lowers, uppers)
        _loosen(groups, holders, moves.labels, panels, fresh)
        doubts, changed = _list_rows(groups, holders, 0, len(groups.drifts), doubtful), 0
        _tighten(holders, doubtful, 0 if fresh else doubts, words, panels, error)
        for group in range(len(groups.drifts) if doubts else 0):
            _screen_group(groups, group, holders, words, panels, error)
        _settle_close_calls(groups, holders, points, words, panels, scale, error)
        for i in range(doubts):
            changed = relabel(moves, block, changed, doubtful[i], centres[doubtful[i] % BLOCK])
        for at in range(block, holders.end, LANES32):
            store(groups.uppers, at, load(uppers, at - block, LANES32))
        moves.counts[block // BLOCK], moved = changed, moved + changed
    return moved
