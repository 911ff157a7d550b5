"""The plane midway between two centres, and what is done with one row, dense or sparse."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from leiju.kernels.compiler import OPTIONS
from leiju.kernels.memory import load, load_one, prefetch, store
from leiju.kernels.points import CHUNK, chunk, fetch_soon
from leiju.kernels.sparse.rows import SparsePoints, add_exactly, entries, products
from leiju.kernels.vectors import lane, multiply_add, splat, sum_lanes

Floats = NDArray[np.float64]

HALF, LEVEL, DROPPED, FAR = range(4)


class Plane(NamedTuple):
    """A row x is nearer the second centre if its *height*, `(x - anchor).normal - |normal|^2 / 2`, is positive."""

    anchor: Floats
    """The first centre, padded with zeros to whole chunks."""
    normal: Floats
    """The second less the first, as one column."""
    figures: Floats
    """HALF is |normal|^2 / 2. LEVEL is anchor.normal, and DROPPED what rounding left out of it. FAR is 1 if the anchor
    lies so far out that x.normal - LEVEL would lose more digits than the two distances themselves do."""


def _for_both(dense: Any, sparse: Any) -> Any:
    """A function for kernels that is one or the other, by the type of its first argument."""

    def either(*_: Any) -> Any:
        raise NotImplementedError

    def choose(points: Any, *rest: Any) -> Any:
        return sparse if points.instance_class is SparsePoints else dense

    options: Any = OPTIONS | {"forceinline": True}
    overload(either, jit_options=options, strict=False)(choose)
    return either


def _dense_height(points: Any, row: int, plane: Plane) -> float:
    total = (chunk(points.values, row, 0) - load(plane.anchor, 0, CHUNK)) * load(plane.normal, 0, CHUNK)
    column = CHUNK
    while column < points.values.shape[1]:
        offset = chunk(points.values, row, column) - load(plane.anchor, column, CHUNK)
        total, column = multiply_add(offset, load(plane.normal, column, CHUNK), total), column + CHUNK
    return sum_lanes(total) - load_one(plane.figures, HALF)


def _sparse_height(points: Any, row: int, plane: Plane) -> float:
    level, half = load_one(plane.figures, LEVEL), load_one(plane.figures, HALF)
    if not load_one(plane.figures, FAR):
        return lane(products(points, row, plane.normal, 0, 1), 0) - level - half
    total = visited = dropped = 0.0
    for entry in entries(points, row):  # The row's own columns directly, and the others to twice the precision.
        column = points.columns[entry]
        total += (points.values[entry] - plane.anchor[column]) * plane.normal[column, 0]
        visited, dropped = add_exactly(visited, dropped, plane.anchor[column] * plane.normal[column, 0])
    return total - ((level - visited) + (plane.figures[DROPPED] - dropped)) - half


def _dense_post(points: Any, row: int, origin: Floats, weight: float, sums: Floats, at: int) -> float:
    squares = splat(0.0, CHUNK)
    for column in range(0, points.values.shape[1], CHUNK):
        offset = chunk(points.values, row, column) - load(origin, column, CHUNK)
        squares = multiply_add(offset, offset, squares)
        store(sums, at + column, multiply_add(offset, weight, load(sums, at + column, CHUNK)))
    return sum_lanes(squares)


def _sparse_post(points: Any, row: int, origin: Floats, weight: float, sums: Floats, at: int) -> float:
    for entry in entries(points, row):
        place = at + load_one(points.columns, entry)
        store(sums, place, load(sums, place, 1) + weight * load_one(points.values, entry))
    return load_one(points.squares, row)


def _dense_fetch(points: Any, row: int) -> None:
    prefetch(points.values, (row, 0))
    prefetch(points.values, (row, min(points.values.shape[1] - 1, CHUNK)))
    if points.values.shape[1] > 2 * CHUNK:  # The loop costs as much as the arithmetic of a short row.
        fetch_soon(points.values, row)


def _sparse_fetch(points: Any, row: int) -> None:
    first = load_one(points.starts, row)
    prefetch(points.columns, first)
    prefetch(points.values, first)
    prefetch(points.values, first + CHUNK)


height = _for_both(_dense_height, _sparse_height)
"""The row's height over the plane."""

post = _for_both(_dense_post, _sparse_post)
"""Add `weight * (x - origin)` to the sums from `at` on, and return |x - origin|^2. Sparse rows have origin zero."""

fetch = _for_both(_dense_fetch, _sparse_fetch)
"""Start fetching the row."""
