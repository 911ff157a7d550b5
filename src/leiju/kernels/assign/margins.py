"""One bound a row (after Hamerly 2010), for when scoring a row against every centre is cheap.

A row's margin is at most its distance to any other centre less that to its own. A step erodes it by the drift of its
own centre plus the largest other drift. While it stays positive the row cannot change cluster, and is not read.
"""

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
from leiju.kernels.memory import append_where, gather, load, load_one, scratch, store
from leiju.kernels.points import BLOCK, LIST, Points, fetch_soon
from leiju.kernels.target import LANES32
from leiju.kernels.vectors import lane_numbers


@inline
def _find_erosions(drifts: NDArray[np.float32], erosions: NDArray[np.float32]) -> None:
    largest = second = np.float32(0)
    for centre in range(len(drifts)):
        largest, second = max(largest, drifts[centre]), max(second, min(largest, drifts[centre]))
    for centre in range(len(drifts)):
        erosions[centre] = (drifts[centre] + (second if drifts[centre] == largest else largest)) * GROW


@inline
def _list_doubtful(
    block: int,
    end: int,
    labels: Keys,
    margins: NDArray[np.float32],
    erosions: NDArray[np.float32],
    fresh: bool,
    rows: Keys,
) -> int:
    """Erode a block's margins, and list the rows that have none left."""
    count = 0
    for at in range(block, end, LANES32):
        numbers = lane_numbers(LANES32) + at
        doubtful = numbers < end
        if not fresh:
            margin = (load(margins, at, LANES32) - gather(erosions, load(labels, at, LANES32))) * SHRINK
            store(margins, at, margin)
            doubtful &= ~(margin > 0)
        count = append_where(rows, count, numbers, doubtful)
    pad_list(rows, count)
    return count


@inline
def _measure_margins(
    points: Points,
    base: int,
    words: Keys,
    rows: Keys,
    count: int,
    panels: Panels,
    scale: float,
    error: float,
    winners: Keys,
    gaps: NDArray[np.float32],
) -> None:
    """Find each listed row's nearest centre and margin: by the screen or, where that leaves no margin, exactly."""
    leaders, everything = Leaders(scratch(LIST, np.uint32), winners, scratch(LIST, np.uint32)), (0, len(panels.slots))
    close, uppers, unsure = scratch(LIST, np.uint32), scratch(LIST, np.float32), 0
    find_leaders(words, rows, count, panels.slots, everything, leaders)
    for at in range(0, count, LANES32):
        upper = upper_bounds(load(leaders.firsts, at, LANES32), load(winners, at, LANES32), panels, error)
        gap, numbers = lower_bounds(load(leaders.seconds, at, LANES32), error) - upper, lane_numbers(LANES32) + at
        store(uppers, at, upper)
        store(gaps, at, gap)
        unsure = append_where(close, unsure, numbers, ~(gap > 0) & (numbers < count))

    close_rows, reaches = scratch(LIST, np.uint32), scratch(BLOCK, np.float32)
    verdicts = Verdicts(scratch(BLOCK, np.uint32), scratch(BLOCK, np.float64), scratch(BLOCK, np.float64))
    for i in range(unsure):
        row = close_rows[i] = rows[close[i]]
        fetch_soon(points.values, base + row)
        place = row % BLOCK
        reaches[place], verdicts.winners[place] = uppers[close[i]], winners[close[i]]
        verdicts.nearest[place] = verdicts.runners_up[place] = np.inf
    pad_list(close_rows, unsure)
    settle(points, base, words, close_rows, unsure, reaches, error, panels, everything, verdicts)
    for i in range(unsure):
        place = close_rows[i] % BLOCK
        # Every centre that was not measured lies beyond the reach.
        others = min(np.sqrt(verdicts.runners_up[place]) * scale, reaches[place], 1e30)
        gaps[close[i]] = (others * (1 - 1e-12) - np.sqrt(verdicts.nearest[place]) * scale) * SHRINK
        winners[close[i]] = verdicts.winners[place]


@kernel
def sweep_margins(
    start: int,
    stop: int,
    points: Points,
    base: int,
    words: Keys,
    panels: Panels,
    scale: float,
    error: float,
    moves: Moves,
    margins: NDArray[np.float32],
    erosions: NDArray[np.float32],
    fresh: bool,
) -> int:
    """Label whole blocks of rows and return how many moved. Row i of all but `points` is row `base + i` of that.

    A `fresh` sweep knows nothing of earlier labels, and records no moves.
    """
    rows, winners, gaps, moved = scratch(LIST, np.uint32), scratch(LIST, np.uint32), scratch(LIST, np.float32), 0
    _find_erosions(panels.drifts, erosions)  # Every thread writes the same values.
    for block in range(start, stop, BLOCK):
        count, changed = (
            _list_doubtful(block, min(block + BLOCK, stop), moves.labels, margins, erosions, fresh, rows),
            0,
        )
        _measure_margins(points, base, words, rows, count, panels, scale, error, winners, gaps)
        if fresh:
            for at in range(0, count, LANES32):
                store(margins, block + at, load(gaps, at, LANES32))
                store(moves.labels, block + at, load(winners, at, LANES32))
        else:
            for i in range(count):
                row = load_one(rows, i)
                margins[row] = gaps[i]
                changed = relabel(moves, block, changed, row, winners[i])
        moves.counts[block // BLOCK], moved = changed, moved + changed
    return moved
