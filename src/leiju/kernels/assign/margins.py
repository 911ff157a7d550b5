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
    rows, close, close_rows = scratch(LIST, np.uint32), scratch(LIST, np.uint32), scratch(LIST, np.uint32)
    leaders = Leaders(scratch(LIST, np.uint32), scratch(LIST, np.uint32), scratch(LIST, np.uint32))
    verdicts = Verdicts(scratch(BLOCK, np.uint32), scratch(BLOCK, np.float64), scratch(BLOCK, np.float64))
    uppers, gaps, reaches = scratch(LIST, np.float32), scratch(LIST, np.float32), scratch(BLOCK, np.float32)
    _find_erosions(panels.drifts, erosions)  # Every thread writes the same values.
    moved = 0
    for block in range(start, stop, BLOCK):
        end, count = min(block + BLOCK, stop), 0
        for at in range(block, end, LANES32):
            numbers = lane_numbers(LANES32) + at
            doubtful = numbers < end
            if not fresh:
                margin = (load(margins, at, LANES32) - gather(erosions, load(moves.labels, at, LANES32))) * SHRINK
                store(margins, at, margin)
                doubtful &= ~(margin > 0)
            count = append_where(rows, count, numbers, doubtful)
        pad_list(rows, count)

        find_leaders(words, rows, count, panels.slots, 0, len(panels.slots), leaders)
        unsure = 0
        for at in range(0, count, LANES32):
            upper = upper_bounds(load(leaders.firsts, at, LANES32), load(leaders.slots, at, LANES32), panels, error)
            gap = lower_bounds(load(leaders.seconds, at, LANES32), error) - upper
            store(uppers, at, upper)
            store(gaps, at, gap)
            numbers = lane_numbers(LANES32) + at
            unsure = append_where(close, unsure, numbers, ~(gap > 0) & (numbers < count))

        for i in range(unsure):
            row = close_rows[i] = rows[close[i]]
            fetch_soon(points.values, base + row)
            place = row % BLOCK
            reaches[place], verdicts.winners[place] = uppers[close[i]], leaders.slots[close[i]]
            verdicts.nearest[place] = verdicts.runners_up[place] = np.inf
        pad_list(close_rows, unsure)
        settle(points, base, words, close_rows, unsure, reaches, error, panels, 0, len(panels.slots), verdicts)
        for i in range(unsure):
            place = close_rows[i] % BLOCK
            # Every centre that was not measured lies beyond the reach.
            others = min(np.sqrt(verdicts.runners_up[place]) * scale, reaches[place], 1e30)
            gaps[close[i]] = (others * (1 - 1e-12) - np.sqrt(verdicts.nearest[place]) * scale) * SHRINK
            leaders.slots[close[i]] = verdicts.winners[place]

        changed = 0
        if fresh:
            for at in range(0, count, LANES32):
                store(margins, block + at, load(gaps, at, LANES32))
                store(moves.labels, block + at, load(leaders.slots, at, LANES32))
        else:
            for i in range(count):
                row = load_one(rows, i)
                margins[row] = gaps[i]
                changed = relabel(moves, block, changed, row, leaders.slots[i])
        moves.counts[block // BLOCK] = changed
        moved += changed
    return moved
