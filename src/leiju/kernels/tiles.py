"""The pairwise tile walk. Silhouettes, neighbours and the like are reductions over its tiles.

Up to `WIDTH` queries are packed into a panel, one to a lane. Each tile then holds their distances to the next `DEPTH`
references, a vector for each reference:

    pack_span(distance, panel, queries, first_query, last_query)
    for first in range(0, count, DEPTH):
        for j in range(fill_tile(distance, panel, references, first, count)):
            distances = load(panel.tile, (j, 0), WIDTH)    # to reference first + j

Rows are a C-ordered float32 or float64 array, or `SparseRows`; sparse queries need sparse references. Between dense
rows, a distance has the same bits in any lane, in either order and from `between`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from leiju.kernels.compiler import inline
from leiju.kernels.distances import CALLED, INLINED, Distance, add, begin, finish, settle
from leiju.kernels.given_distances import Callback
from leiju.kernels.memory import aligned, load, load_one, store
from leiju.kernels.sparse_tiles import SparsePanel, SparseRows, fill_sparse, merge_rows, pack_full, pack_sparse
from leiju.kernels.tile_shape import DEPTH, WIDTH
from leiju.kernels.vectors import lane, splat

__all__ = ["DEPTH", "WIDTH", "between", "fill_keys", "fill_tile", "key_between", "new_panel", "pack", "pack_span"]


class Panel(NamedTuple):
    """One thread's working space."""

    numbers: NDArray[np.intp]
    """The query in each lane."""
    tile: NDArray[np.float64]
    values: NDArray[np.float64]
    """The queries, column by column."""


def new_panel(queries: Any, references: Any = None) -> Panel | SparsePanel:
    """An empty panel for these queries. If they are dense and the references sparse, it must be told those too."""
    numbers, tile = np.zeros(WIDTH, np.intp), aligned((DEPTH, WIDTH), np.float64)
    if isinstance(queries, SparseRows) or isinstance(references, SparseRows):
        return SparsePanel.empty(numbers, tile, queries)
    return Panel(numbers, tile, aligned((queries.shape[1], WIDTH), np.float64))


def _pack_dense(distance: Distance, panel: Panel, queries: Any) -> None:
    for place in range(WIDTH):
        row = panel.numbers[place]
        for column in range(queries.shape[1]):
            store(panel.values, (column, place), _value(queries, row, column))


@inline
def _value(rows: Any, row: int, column: int) -> Any:
    return splat(np.float64(load_one(rows, (row, column))), 1)


@inline
def _conclude(distance: Distance, total: Any, finished: bool) -> Any:
    key = settle(distance, total)
    return finish(distance, key) if finished else key


def _fill_dense(distance: Distance, panel: Panel, rows: Any, first: int, count: int, finished: bool) -> None:
    """Four references at a time, so that each load from the panel serves four totals held in registers."""
    last = first + count - 1
    for j in range(0, count, 4):
        r0, r1, r2, r3 = first + j, min(first + j + 1, last), min(first + j + 2, last), min(first + j + 3, last)
        t0 = t1 = t2 = t3 = begin(distance, splat(0.0, WIDTH))
        for column in range(rows.shape[1]):
            queries = load(panel.values, (column, 0), WIDTH)
            t0 = add(distance, t0, queries, splat(np.float64(load_one(rows, (r0, column))), WIDTH), column)
            t1 = add(distance, t1, queries, splat(np.float64(load_one(rows, (r1, column))), WIDTH), column)
            t2 = add(distance, t2, queries, splat(np.float64(load_one(rows, (r2, column))), WIDTH), column)
            t3 = add(distance, t3, queries, splat(np.float64(load_one(rows, (r3, column))), WIDTH), column)
        store(panel.tile, (j, 0), _conclude(distance, t0, finished))
        store(panel.tile, (j + 1, 0), _conclude(distance, t1, finished))
        store(panel.tile, (j + 2, 0), _conclude(distance, t2, finished))
        store(panel.tile, (j + 3, 0), _conclude(distance, t3, finished))


def _fill_singly(distance: Distance, panel: Panel, rows: Any, first: int, count: int, finished: bool) -> None:
    """One pair at a time, and none twice, for a distance that is dear."""
    for j in range(count):
        reference, key = splat(rows[first + j, 0], 1), splat(0.0, 1)
        for place in range(WIDTH):
            if place == 0 or panel.numbers[place] != panel.numbers[place - 1]:
                key = add(distance, key, load(panel.values, place, 1), reference, 0)
            store(panel.tile, (j, place), _conclude(distance, key, finished))


def _fold_rows(distance: Distance, queries: Any, i: int, references: Any, j: int) -> Any:
    total = begin(distance, splat(0.0, 1))
    for column in range(queries.shape[1]):
        total = add(distance, total, _value(queries, i, column), _value(references, j, column), column)
    return total


def _merge(distance: Distance, queries: Any, i: int, references: Any, j: int) -> Any:
    return merge_rows(distance, queries, i, references, j)


def _pack(*_: Any) -> None: ...
def _fill(*_: Any) -> None: ...
def _total(*_: Any) -> Any: ...


@overload(_pack, jit_options=CALLED, strict=False)
def _choose_pack(distance: Any, panel: Any, queries: Any) -> Any:
    if panel.instance_class is Panel:
        return _pack_dense
    return pack_full if isinstance(queries, types.Array) else pack_sparse


@overload(_fill, jit_options=CALLED, strict=False)
def _choose_fill(distance: Any, panel: Any, rows: Any, first: Any, count: Any, finished: Any) -> Any:
    if Callback in (getattr(kind, "instance_class", None) for kind in (distance, *distance)):
        return _fill_singly
    return _fill_dense if isinstance(rows, types.Array) else fill_sparse


@overload(_total, jit_options=INLINED, strict=False)
def _choose_total(distance: Any, queries: Any, i: Any, references: Any, j: Any) -> Any:
    return _fold_rows if isinstance(references, types.Array) else _merge


@inline
def pack(distance: Distance, panel: Any, queries: Any, count: int) -> None:
    """Pack the queries named in `panel.numbers[:count]`. The spare lanes repeat the last of them."""
    for place in range(count, WIDTH):
        panel.numbers[place] = panel.numbers[count - 1]
    _pack(distance, panel, queries)


@inline
def pack_span(distance: Distance, panel: Any, queries: Any, first: int, stop: int) -> int:
    """Pack the queries from `first` on, as many before `stop` as fit, and return how many."""
    for place in range(WIDTH):
        panel.numbers[place] = min(first + place, stop - 1)
    _pack(distance, panel, queries)
    return min(WIDTH, stop - first)


@inline
def fill_tile(distance: Distance, panel: Any, references: Any, first: int, stop: int) -> int:
    """Fill the tile with distances to the references from `first` on, as many before `stop` as fit; return how many."""
    count = min(DEPTH, stop - first)
    _fill(distance, panel, references, first, count, True)
    return count


@inline
def fill_keys(distance: Distance, panel: Any, references: Any, first: int, stop: int) -> int:
    """Like `fill_tile`, with keys in place of distances: they rank the same and cost less."""
    count = min(DEPTH, stop - first)
    _fill(distance, panel, references, first, count, False)
    return count


@inline
def key_between(distance: Distance, queries: Any, i: int, references: Any, j: int) -> float:
    """The key of one pair."""
    return lane(settle(distance, _total(distance, queries, i, references, j)), 0)


@inline
def between(distance: Distance, queries: Any, i: int, references: Any, j: int) -> float:
    """The distance of one pair."""
    return lane(finish(distance, splat(key_between(distance, queries, i, references, j), 1)), 0)
