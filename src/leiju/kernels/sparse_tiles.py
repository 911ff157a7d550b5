"""Tiles of sparse rows, for the distances whose total is a plain sum that two zeros add nothing to."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from leiju.kernels.compiler import inline
from leiju.kernels.distances import CALLED, INLINED, SQUARES, Distance, add, finish
from leiju.kernels.memory import aligned, gather, load, load_one, read_only, store
from leiju.kernels.tile_shape import WIDTH
from leiju.kernels.vectors import bits, convert, lane, lowest_bit, multiply_add, splat

_CANCELLED = 2.0**-8


class SparseRows(NamedTuple):
    """CSR with sorted columns and no repeated entry, as kernels take it."""

    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.float64]
    shape: tuple[int, int]
    longest: int
    """The most entries in a row."""

    @classmethod
    def of(cls, matrix: Any) -> "SparseRows":
        """The rows of a SciPy matrix in canonical CSR form."""
        parts = (matrix.indptr, np.int64), (matrix.indices, np.int32), (matrix.data, np.float64)
        starts, columns, values = (read_only(np.ascontiguousarray(part, dtype)) for part, dtype in parts)
        return cls(starts, columns, values, matrix.shape, int(np.diff(starts).max(initial=0)))


class SparsePanel(NamedTuple):
    """A panel that holds only the columns in which some query has an entry."""

    numbers: NDArray[np.intp]
    tile: NDArray[np.float64]
    values: NDArray[np.float64]
    """A vector for each slot. Slot 0 is all zeros."""
    slots: NDArray[np.int32]
    """The slot of each column."""
    used: NDArray[np.int32]
    """The number of slots in use, then the column of each."""
    sizes: NDArray[np.float64]
    """Each query's total against a row of zeros."""
    queries: Any

    @classmethod
    def empty(cls, numbers: NDArray[np.intp], tile: NDArray[np.float64], queries: Any) -> "SparsePanel":
        """A panel with room for any of these queries."""
        room = 1 + min(queries.shape[1], WIDTH * getattr(queries, "longest", queries.shape[1]))
        slots, used = np.zeros(queries.shape[1], np.int32), np.zeros(room, np.int32)
        values = aligned((room, WIDTH), np.float64, np.empty)
        values[0] = 0
        return cls(numbers, tile, values, slots, used, np.zeros(WIDTH), queries)


@inline
def _slot_for(panel: SparsePanel, column: int) -> int:
    if panel.slots[column] == 0:
        panel.used[0] += 1
        panel.slots[column], panel.used[panel.used[0]] = panel.used[0], column
        store(panel.values, (panel.used[0], 0), splat(0.0, WIDTH))
    return panel.slots[column]


def pack_sparse(distance: Distance, panel: SparsePanel, queries: SparseRows) -> None:
    """Forget the panel's queries and take those in `panel.numbers`."""
    for slot in range(1, panel.used[0] + 1):
        panel.slots[panel.used[slot]] = 0
    panel.used[0] = 0
    for place in range(WIDTH):
        row, size = panel.numbers[place], splat(0.0, 1)
        for entry in range(queries.starts[row], queries.starts[row + 1]):
            value = load(queries.values, entry, 1)
            store(panel.values, (_slot_for(panel, queries.columns[entry]), place), value)
            size = add(distance, size, value, splat(0.0, 1), 0)
        store(panel.sizes, place, size)


def pack_full(distance: Distance, panel: SparsePanel, queries: NDArray[Any]) -> None:
    """The same for dense queries, which have an entry in every column."""
    sizes = zeros = splat(0.0, WIDTH)
    firsts = load(panel.numbers, 0, WIDTH) * queries.shape[1]
    for column in range(queries.shape[1]):
        values, panel.slots[column] = convert(gather(queries, firsts + column), np.float64), column + 1
        store(panel.values, (column + 1, 0), values)
        sizes = add(distance, sizes, values, zeros, 0)
    store(panel.sizes, 0, sizes)


def _merge_sparse(distance: Distance, queries: SparseRows, i: int, references: SparseRows, j: int) -> Any:
    a, a_stop, b, b_stop = queries.starts[i], queries.starts[i + 1], references.starts[j], references.starts[j + 1]
    total, beyond = splat(0.0, 1), queries.shape[1]
    while a < a_stop or b < b_stop:
        left = queries.columns[a] if a < a_stop else beyond
        right = references.columns[b] if b < b_stop else beyond
        x = queries.values[a] if left <= right else 0.0
        y = references.values[b] if right <= left else 0.0
        total = add(distance, total, splat(x, 1), splat(y, 1), 0)
        a, b = a + (left <= right), b + (right <= left)
    return total


def _merge_dense(distance: Distance, queries: NDArray[Any], i: int, references: SparseRows, j: int) -> Any:
    total, entry = splat(0.0, 1), references.starts[j]
    for column in range(queries.shape[1]):
        stored = entry < references.starts[j + 1] and references.columns[entry] == column
        y = references.values[entry] if stored else 0.0
        total = add(distance, total, splat(np.float64(queries[i, column]), 1), splat(y, 1), 0)
        entry += stored
    return total


def merge_rows(distance: Distance, queries: Any, i: int, references: SparseRows, j: int) -> Any:
    """In kernels, the total of one pair, column by column as for dense rows."""


@overload(merge_rows, jit_options=CALLED, strict=False)
def _choose_merge(distance: Any, queries: Any, i: Any, references: Any, j: Any) -> Any:
    return _merge_dense if isinstance(queries, types.Array) else _merge_sparse


def _squares_saved(distance: Distance, saved: Any, a: Any, b: Any) -> Any:
    return multiply_add(a, b + b, saved)


def _terms_saved(distance: Distance, saved: Any, a: Any, b: Any) -> Any:
    zeros = splat(0.0, WIDTH)
    apart = add(distance, zeros, a, zeros, 0) + add(distance, zeros, b, zeros, 0)
    return saved + (apart - add(distance, zeros, a, b, 0))


def add_saved(distance: Distance, saved: Any, a: Any, b: Any) -> Any:
    """In kernels, add what two values in one column cost less than each against zero. If one is zero, that is 0."""


@overload(add_saved, jit_options=INLINED, strict=False)
def _choose_saved(distance: Any, saved: Any, a: Any, b: Any) -> Any:
    return _squares_saved if distance.instance_class in SQUARES else _terms_saved


def fill_sparse(distance: Distance, panel: Any, rows: SparseRows, first: int, count: int, finished: bool) -> None:
    """Visit the reference's entries only: a total is the two rows' sizes, less what their shared columns save.

    That rounds alike whichever row is the query, which keeps ties. It errs by a few roundings of the sizes, so a total
    far below them is summed again by merging.
    """
    for j in range(count):
        saved, size = splat(0.0, WIDTH), splat(0.0, 1)
        for entry in range(rows.starts[first + j], rows.starts[first + j + 1]):
            queries = load(panel.values, (load_one(panel.slots, load_one(rows.columns, entry)), 0), WIDTH)
            saved = add_saved(distance, saved, queries, splat(load_one(rows.values, entry), WIDTH))
            size = add(distance, size, load(rows.values, entry, 1), splat(0.0, 1), 0)
        sizes = load(panel.sizes, 0, WIDTH) + lane(size, 0)
        store(panel.tile, (j, 0), sizes - saved)
        doubtful = bits(sizes - saved < sizes * _CANCELLED)
        while doubtful:
            place = lowest_bit(doubtful)
            store(panel.tile, (j, place), merge_rows(distance, panel.queries, panel.numbers[place], rows, first + j))
            doubtful &= doubtful - 1
        if finished:
            store(panel.tile, (j, 0), finish(distance, load(panel.tile, (j, 0), WIDTH)))
