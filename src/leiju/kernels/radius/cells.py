"""Rows of up to three columns, sorted into square cells so small that any two rows of a cell are within the radius.

Cells are numbered with the last column running fastest, and only the occupied ones are kept. The rows within the radius
of a cell then lie in 1, 5 or 25 *strips* of five cells, and a strip is one stretch of the sorted rows (Gunawan 2013).
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_one, prefetch, read_only
from leiju.kernels.threads import run_spans, spans
from leiju.kernels.vectors import bit_count, bits

STEP = 8
"""Rows or cells that are compared at once. Arrays are padded by as many."""

_REACH = 2
_WIDEST = 2**30
_SHRINK = 1 - 1e-5  # Outweighs rounding, which is under 2^-21 of a cell in a grid of `_WIDEST`.
_AHEAD = 24


class Grid(NamedTuple):
    """The sorted rows and their cells."""

    table: NDArray[np.float64]
    """The rows, column by column."""
    order: NDArray[np.int32]
    """The original number of each."""
    cells: NDArray[np.int64]
    """The numbers of the occupied cells, and then some that are above all."""
    starts: NDArray[np.int32]
    """The first row of each cell, and then the number of rows."""
    strips: NDArray[np.int64]
    """What to add to a cell's number for the first cell of each strip, nearest strip first."""


@kernel
def _find_corners(start: int, stop: int, rows: NDArray[Any], corners: NDArray[np.float64]) -> None:
    for column in range(rows.shape[1]):
        low = high = load_one(rows, (start, column))
        for row in range(start, stop):
            value = load_one(rows, (row, column))
            low, high = value if value < low else low, value if value > high else high
        corners[0, column], corners[1, column] = low, high


@kernel
def _tag_rows(start: int, stop: int, rows: Any, lows: Any, widths: Any, scale: float, shift: int, tags: Any) -> None:
    """A row's tag holds its cell above its own number."""
    for row in range(start, stop):
        cell = 0
        for column in range(rows.shape[1]):
            place = int((load_one(rows, (row, column)) - load_one(lows, column)) * scale)
            cell = cell * load_one(widths, column) + place + _REACH
        tags[row] = cell << shift | row


@kernel
def _place_rows(start: int, stop: int, rows: NDArray[Any], shift: int, grid: Grid) -> None:
    mask = (1 << shift) - 1
    for place in range(start, stop):
        prefetch(rows, (load_one(grid.cells, min(place + _AHEAD, stop - 1)) & mask, 0))
        row = grid.order[place] = load_one(grid.cells, place) & mask
        for column in range(rows.shape[1]):
            grid.table[column, place] = load_one(rows, (row, column))


@kernel
def _list_cells(shift: int, grid: Grid) -> int:
    """Overwrite the sorted tags with the distinct cells, and return how many there are."""
    count, previous = 0, -1
    for place in range(len(grid.order)):
        cell = load_one(grid.cells, place) >> shift
        grid.cells[count], grid.starts[count] = cell, place
        count, previous = count + (cell != previous), cell
    return count


def build_grid(rows: NDArray[Any], limit: float) -> Grid | None:
    """The grid for squared distances up to `limit`, or None if its cells are too many to number."""
    (count, columns), rows = rows.shape, read_only(rows)
    tasks, shift = spans(count, 6 * columns), count.bit_length()

    def corners(start: int, stop: int) -> NDArray[np.float64]:
        _find_corners(start, stop, rows, found := np.empty((2, columns)))
        return found

    found, scale = np.concatenate(run_spans(corners, tasks)), math.sqrt(columns / max(limit, 1e-300)) / _SHRINK
    lows, extents = found.min(axis=0), np.ptp(found, axis=0) * scale
    if limit < 1e-300 or extents.max() > _WIDEST or count >= 2**31:
        return None
    widths = extents.astype(np.int64) + 2 * _REACH + 1
    if math.prod(widths.tolist()) << shift >= 2**63:
        return None
    tags = np.empty(count + STEP, np.int64)
    run_spans(_tag_rows, tasks, rows, lows, widths, scale, shift, tags)
    tags[:count].sort()
    sides = sorted(itertools.product(range(-_REACH, _REACH + 1), repeat=columns - 1), key=lambda s: math.hypot(*s))
    strips = np.array(sides, np.int64) @ np.cumprod(widths[:0:-1])[::-1] - _REACH
    table, order, starts = np.zeros((columns, count + STEP)), np.empty(count, np.int32), np.empty(count + 1, np.int32)
    grid = Grid(table, order, tags, starts, strips)
    run_spans(_place_rows, tasks, rows, shift, grid)
    cells = _list_cells(shift, grid)
    tags[cells : cells + STEP], starts[cells] = 2**63 - 1, count
    return grid._replace(cells=tags[: cells + STEP], starts=starts[: cells + 1])


@inline
def find_strip(grid: Grid, cell: int, strip: int, cursors: NDArray[np.intp]) -> tuple[int, int]:
    """The range of occupied cells in one strip of a cell. Cells must ascend from call to call, as the cursors do."""
    lowest, first, passed = load_one(grid.cells, cell) + load_one(grid.strips, strip), load_one(cursors, strip), STEP
    while passed == STEP:
        passed = bit_count(bits(load(grid.cells, first, STEP) < lowest))
        first += passed
    cursors[strip] = first
    return first, first + bit_count(bits(load(grid.cells, first, STEP) <= lowest + 2 * _REACH))


def cursors_at(grid: Grid, cell: int) -> NDArray[np.intp]:
    """Cursors for `find_strip` to start from."""
    return grid.cells.searchsorted(grid.cells[cell] + grid.strips)
