"""Weighted moments of a tile of rows. They are taken about an anchor for each component, so offsets cost no digits."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from leiju.kernels.compiler import inline
from leiju.kernels.gaussians.tile import BLOCK, Floats, Tile
from leiju.kernels.memory import append_where, gather, load, load_first, load_one, store
from leiju.kernels.target import LANES64
from leiju.kernels.variants import by_class
from leiju.kernels.vector_type import Vector, shuffle
from leiju.kernels.vectors import convert, halves, lane, lane_numbers, multiply_add, operation, splat, sum_lanes, where

SQUARE = BLOCK * BLOCK
_PAIR, _WIDE = 2 * LANES64, BLOCK * LANES64
_GATHERING = 24  # Gathering a value costs as much as multiplying it with so many columns.


class Products(NamedTuple):
    """Sums by (part, component), 16 for each block of columns and each block up to it. With an earlier block, they
    are the weighted products of offsets from the anchor, row by row. With itself, which comes first, they are the four
    weighted offsets, the weight, and the lower triangle of the products."""

    anchors: Floats
    sums: Floats


class Squares(NamedTuple):
    """Sums by (part, component), a vector each: the weight; then for each column the offsets and their squares."""

    anchors: Floats
    sums: Floats


def _join(builder: ir.IRBuilder, parts: list[ir.Value]) -> ir.Value:
    while len(parts) > 1:
        picks = range(2 * parts[0].type.count)
        parts = [shuffle(builder, low, high, picks) for low, high in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


@operation
def joined(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four vectors, end to end."""
    return Vector(a.dtype, 4 * a.lanes)(a, a, a, a), lambda _, builder, __, args: _join(builder, list(args))


@operation
def sum_runs(_: Any, vector: Any, length: Any) -> Any:
    """The sum of each run of `length` neighbouring lanes."""
    result = Vector(vector.dtype, vector.lanes // length.literal_value)

    def emit(_: Any, builder: ir.IRBuilder, __: Any, args: Any) -> ir.Value:
        value = args[0]
        while (lanes := value.type.count) > result.lanes:
            value = builder.fadd(*(shuffle(builder, value, value, range(start, lanes, 2)) for start in (0, 1)))
        return value

    return result(vector, types.literal(length.literal_value)), emit


@inline
def add_at(sums: Floats, index: int, vector: Any) -> None:
    """Add a register of values to an array."""
    store(sums, index, load(sums, index, LANES64) + vector)


@inline
def _list_members(tile: Tile, c: int, first: int, stop: int) -> int:
    """List the places that have a share in a component, and count them."""
    count, places = 0, convert(lane_numbers(LANES64), np.int64)
    for place in range(first, stop, LANES64):
        count = append_where(tile.members, count, places + place, load(tile.shares, (c, place), LANES64) > 0.0)
    store(tile.members, count, splat(first, LANES64))
    return count


@inline
def _read_block(tile: Tile, c: int, column: int, first: int, at: int, count: int, listed: bool) -> Any:
    """A vector of shares, and the same rows of four columns: the listed members, or else those from `first` on."""
    columns, stride = tile.columns, tile.columns.shape[1]
    if listed:
        places = load(tile.members, at, LANES64)
        shares = where(lane_numbers(LANES64) < count - at, gather(tile.shares, places + c * stride), 0.0)
        places += column * stride
        x, y = gather(columns, places), gather(columns, places + stride)
        return shares, x, y, gather(columns, places + 2 * stride), gather(columns, places + 3 * stride)
    shares, place = load(tile.shares, (c, first + at), LANES64), column * stride + first + at
    x, y = load(columns, place, LANES64), load(columns, place + stride, LANES64)
    return shares, x, y, load(columns, place + 2 * stride, LANES64), load(columns, place + 3 * stride, LANES64)


@inline
def _centre(tile: Tile, anchors: Floats, c: int, column: int, first: int, count: int, listed: bool) -> Any:
    """A block's 16 sums with itself. For the products with other blocks, its offsets go to its own spare row, and the
    same times the shares to the last."""
    later, last = anchors.shape[1] - column - BLOCK, len(tile.spare) - 1
    anchor = load_first(anchors, (c, column), later + BLOCK, BLOCK)
    total = sw = sx = sy = sz = ww = xw = xx = yw = yx = yy = zw = zx = zy = zz = splat(0.0, LANES64)
    for at in range(0, count, LANES64):
        shares, w, x, y, z = _read_block(tile, c, column, first, at, count, listed)
        w, x, y, z = w - lane(anchor, 0), x - lane(anchor, 1), y - lane(anchor, 2), z - lane(anchor, 3)
        p, q, r, s = w * shares, x * shares, y * shares, z * shares
        if later > 0:
            store(tile.spare, (column >> 2, BLOCK * at), joined(w, x, y, z))
        if column:
            store(tile.spare, (last, BLOCK * at), joined(p, q, r, s))
        total, sw, sx, sy, sz = total + shares, sw + p, sx + q, sy + r, sz + s
        ww, xw, xx = multiply_add(p, w, ww), multiply_add(q, w, xw), multiply_add(q, x, xx)
        yw, yx, yy = multiply_add(r, w, yw), multiply_add(r, x, yx), multiply_add(r, y, yy)
        zw, zx = multiply_add(s, w, zw), multiply_add(s, x, zx)
        zy, zz = multiply_add(s, y, zy), multiply_add(s, z, zz)
    rows = joined(sw, sx, sy, sz), joined(total, ww, xw, xx), joined(yw, yx, yy, zw), joined(zx, zy, zz, zz)
    return sum_runs(joined(rows[0], rows[1], rows[2], rows[3]), LANES64)


@inline
def _multiply(spare: Floats, block: int, count: int, columns: int) -> Any:
    """The 16 sums of products of the weighted block, which has so many columns, with an unweighted one."""
    p = q = r = s = splat(0.0, _WIDE)
    last = len(spare) - 1
    for at in range(0, BLOCK * count, _WIDE):
        values = load(spare, (block, at), _WIDE)
        a, b = load(spare, (last, at), LANES64), load(spare, (last, at + LANES64), LANES64)
        p, q = multiply_add(joined(a, a, a, a), values, p), multiply_add(joined(b, b, b, b), values, q)
        if columns > 2:
            c, d = load(spare, (last, at + 2 * LANES64), LANES64), load(spare, (last, at + 3 * LANES64), LANES64)
            r, s = multiply_add(joined(c, c, c, c), values, r), multiply_add(joined(d, d, d, d), values, s)
    return sum_runs(joined(p, q, r, s), LANES64)


@inline
def add_products(totals: Products, part: int, tile: Tile, first: int, stop: int) -> None:
    (k, width), sums = totals.anchors.shape, totals.sums
    for c in range(k):
        members = _list_members(tile, c, first, stop) if width > BLOCK else stop - first
        listed = members * (_GATHERING + width) < (stop - first) * (BLOCK + width)
        count, at = members if listed else stop - first, (part * k + c) * sums.shape[2]
        for column in range(0, width if members else 0, BLOCK):
            store(sums, at, _centre(tile, totals.anchors, c, column, first, count, listed) + load(sums, at, SQUARE))
            at += SQUARE
            for block in range(column >> 2):
                store(sums, at, _multiply(tile.spare, block, count, width - column) + load(sums, at, SQUARE))
                at += SQUARE


@inline
def _add_halves(sums: Floats, index: int, vector: Any) -> None:
    low, high = halves(vector)
    add_at(sums, index, low + high)


@inline
def add_squares(totals: Squares, part: int, tile: Tile, first: int, stop: int) -> None:
    (k, width), sums = totals.anchors.shape, totals.sums
    for c in range(k):
        start, weight = (part * k + c) * sums.shape[2], splat(0.0, _PAIR)
        for place in range(first, stop, _PAIR):
            weight += load(tile.shares, (c, place), _PAIR)
        _add_halves(sums, start, weight)
        for j in range(0, width if sum_lanes(weight) else 0, 2):
            anchor, other = load_one(totals.anchors, (c, j)), load_one(totals.anchors, (c, min(j + 1, width - 1)))
            p = pp = q = qq = splat(0.0, _PAIR)
            for place in range(first, stop, _PAIR):
                shares = load(tile.shares, (c, place), _PAIR)
                x, y = load(tile.columns, (j, place), _PAIR) - anchor, load(tile.columns, (j + 1, place), _PAIR) - other
                p, pp = p + x * shares, multiply_add(x * shares, x, pp)
                q, qq = q + y * shares, multiply_add(y * shares, y, qq)
            at = start + (1 + 2 * j) * LANES64
            _add_halves(sums, at, p)
            _add_halves(sums, at + LANES64, pp)
            _add_halves(sums, at + 2 * LANES64, q)
            _add_halves(sums, at + 3 * LANES64, qq)


ADDERS = {Products: add_products, Squares: add_squares}

add_moments = by_class(ADDERS)
"""`add_moments(totals, part, tile, first, stop)` adds whole strips of places, TILE at most, weighted by the shares."""
