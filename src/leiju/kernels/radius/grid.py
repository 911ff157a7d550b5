"""Density questions on the sorted grid. Rows go by their places in it, and `core` marks those that are core."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Euclidean, add
from leiju.kernels.memory import load, load_one, scratch
from leiju.kernels.radius.cells import STEP, Grid, find_strip
from leiju.kernels.union_find import find, join_shared
from leiju.kernels.vectors import bit_count, bits, lane, lowest_bit, splat

Flags = NDArray[np.uint8]
Numbers = NDArray[np.intp]

_BOX = 6
_FEW = 32
_MOST_PAIRS_A_ROW = 2000


@inline
def _keys(grid: Grid, row: int, first: int) -> Any:
    """The keys from a row to the `STEP` from `first` on, with the bits that a tile would give them."""
    total = splat(0.0, STEP)
    for column in range(len(grid.table)):
        value = splat(load_one(grid.table, (column, row)), STEP)
        total = add(Euclidean(1.0), total, value, load(grid.table, (column, first), STEP), column)
    return total


@inline
def _before(stop: int, first: int) -> int:
    return (1 << min(stop - first, STEP)) - 1


@inline
def _cores(core: Flags, first: int, stop: int) -> int:
    return bits(load(core, first, STEP) != 0) & _before(stop, first)


@inline
def _weight(weights: NDArray[np.float64], first: int, chosen: int) -> float:
    if not len(weights):
        return np.float64(bit_count(chosen))
    total = 0.0
    while chosen:
        total, chosen = total + load_one(weights, first + lowest_bit(chosen)), chosen & (chosen - 1)
    return total


@kernel
def mark_cores(
    start: int,
    stop: int,
    cell: int,
    cursors: Numbers,
    grid: Grid,
    limit: float,
    weights: Any,
    needed: float,
    enough: float,
    out: Any,
) -> None:
    """Mark by original number the rows of a span, which starts in `cell`, whose neighbours weigh what is `needed`.

    No total falls again once it is `enough`, and a cell that weighs as much needs no distance at all.
    """
    while load_one(grid.starts, cell) < stop:
        head, tail, own = load_one(grid.starts, cell), load_one(grid.starts, cell + 1), 0.0
        for first in range(head, tail, STEP):
            own += _weight(weights, first, _before(tail, first))
        for row in range(max(head, start), min(tail, stop)):
            total, strip = own if own >= enough else 0.0, 0
            while total < enough and strip < len(grid.strips):
                low, high = find_strip(grid, cell, strip, cursors)
                first, last, strip = int(load_one(grid.starts, low)), load_one(grid.starts, high), strip + 1
                while True:
                    total += _weight(weights, first, bits(_keys(grid, row, first) <= limit) & _before(last, first))
                    first += STEP
                    if first >= last or total >= enough:
                        break
            out[load_one(grid.order, row)] = total >= needed
        cell += 1


@kernel
def place_cores(start: int, stop: int, grid: Grid, given: Any, core: Flags, parents: NDArray[np.int32]) -> None:
    """Put the marks of some cells' rows in the grid's order. A cell with a core row becomes a set; others get -1."""
    for cell in range(start, stop):
        some = False
        for row in range(load_one(grid.starts, cell), load_one(grid.starts, cell + 1)):
            mark = core[row] = given[load_one(grid.order, row)]
            some |= mark
        parents[cell] = cell if some else -1


@inline
def _fit_box(grid: Grid, core: Flags, start: int, stop: int, box: NDArray[np.float64]) -> None:
    for column in range(len(grid.table)):
        low, high = np.inf, -np.inf
        for row in range(start, stop):
            if load_one(core, row):
                low, high = min(low, grid.table[column, row]), max(high, grid.table[column, row])
        box[2 * column], box[2 * column + 1] = low, high


@inline
def _box_key(grid: Grid, row: int, box: NDArray[np.float64]) -> float:
    total = splat(0.0, 1)
    for column in range(len(grid.table)):
        value = grid.table[column, row]
        nearest = min(max(value, box[2 * column]), box[2 * column + 1])
        total = add(Euclidean(1.0), total, splat(value, 1), splat(nearest, 1), column)
    return lane(total, 0)


@inline
def _touch(grid: Grid, core: Flags, limit: float, cell: int, other: int, box: NDArray[np.float64]) -> int:
    """1 if two cells have core rows within the limit, else 0; or -1 if finding out is taking too long.

    Once a row has searched a large cell in vain, only rows within the limit of the box around its cores search it.
    """
    head, tail = load_one(grid.starts, cell), load_one(grid.starts, cell + 1)
    start, stop, searches = load_one(grid.starts, other), load_one(grid.starts, other + 1), 0
    for row in range(head, tail):
        if not load_one(core, row) or (searches and stop - start > _FEW and _box_key(grid, row, box) > limit):
            continue
        for first in range(start, stop, STEP):
            if bits(_keys(grid, row, first) <= limit) & _cores(core, first, stop):
                return 1
        if not searches and stop - start > _FEW:
            _fit_box(grid, core, start, stop, box)
        searches += 1
        if searches * (stop - start) > _MOST_PAIRS_A_ROW * (stop - start + tail - head):
            return -1
    return 0


@kernel
def join_cells(start: int, stop: int, cursors: Numbers, grid: Grid, limit: float, core: Flags, parents: Any) -> bool:
    """Unite some cells with the earlier ones that they touch. Return False on giving up over two crowded cells."""
    box = scratch(_BOX, np.float64)
    for cell in range(start, stop):
        if load_one(parents, cell) < 0:
            continue
        root = int(find(parents, cell))
        for strip in range(len(grid.strips)):
            if load_one(grid.strips, strip) > 0:
                continue
            low, high = find_strip(grid, cell, strip, cursors)
            for other in range(min(high, cell) - 1, low - 1, -1):
                parent = load_one(parents, other)
                if parent < 0 or parent == root or find(parents, other) == root:
                    continue
                touch = _touch(grid, core, limit, cell, other, box)
                if touch < 0:
                    return False
                if touch:
                    root = join_shared(parents, root, other)
    return True


@kernel
def write_sets(start: int, stop: int, grid: Grid, core: Flags, parents: NDArray[np.int32], out: Numbers) -> None:
    """For the rows of some cells, by their original numbers: the set of a core row, and -1 for another."""
    for cell in range(start, stop):
        root = find(parents, cell) if load_one(parents, cell) >= 0 else -1
        for row in range(load_one(grid.starts, cell), load_one(grid.starts, cell + 1)):
            out[load_one(grid.order, row)] = root if load_one(core, row) else -1


@inline
def _sorts_first(grid: Grid, i: int, j: int) -> bool:
    column = 0
    while column < len(grid.table) - 1 and grid.table[column, i] == grid.table[column, j]:
        column += 1
    return grid.table[column, i] < grid.table[column, j]


@kernel
def attach_rows(
    start: int, stop: int, cursors: Numbers, grid: Grid, limit: float, core: Flags, labels: Numbers
) -> None:
    """Give each row of some cells that is not core the label of the nearest core row within the limit, if any."""
    for cell in range(start, stop):
        for row in range(load_one(grid.starts, cell), load_one(grid.starts, cell + 1)):
            if load_one(core, row):
                continue
            least, nearest = limit, -1
            for strip in range(len(grid.strips)):
                low, high = find_strip(grid, cell, strip, cursors)
                last = load_one(grid.starts, high)
                for first in range(load_one(grid.starts, low), last, STEP):
                    keys = _keys(grid, row, first)
                    near = bits(keys <= least) & _cores(core, first, last)
                    while near:
                        place, near = lowest_bit(near), near & (near - 1)
                        key = lane(keys, place)
                        if key < least or (
                            key == least and (nearest < 0 or _sorts_first(grid, first + place, nearest))
                        ):
                            least, nearest = key, first + place
            if nearest >= 0:
                labels[grid.order[row]] = labels[grid.order[nearest]]
