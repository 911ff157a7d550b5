"""Distances between curves in space: one curve against a bundle of others, each in a lane of its own.

The distances here are squared. Whatever is proved to be at least `limit` is written as `limit`.
"""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, store
from leiju.kernels.target import LANES64
from leiju.kernels.vectors import bits, maximum, minimum, multiply_add, splat

WIDTH = 2 * LANES64  # Two registers, since each cell of a Fréchet table waits for the one before.

Floats = NDArray[np.float64]
Places = NDArray[np.intp]


class Curves(NamedTuple):
    """Curve i is `points[starts[i]:starts[i + 1]]`. `boxes[i]` holds its least x, y and z, then its greatest."""

    points: Floats
    starts: Places
    boxes: Floats


class Bundles(NamedTuple):
    """`WIDTH` curves at a time, with the lane as the last axis.

    A step holds x, y, z and the inverse square of the way to the next step, or 0. Every curve repeats its last point
    to the end of its bundle, which changes neither distance, and at least once.
    """

    steps: Floats
    starts: Places
    boxes: Floats


@kernel
def interleave(curves: Curves, bundles: Bundles) -> None:
    """Fill in the bundles, whose `starts` are given. Spare lanes repeat the last curve."""
    for slot in range(len(bundles.boxes) * WIDTH):
        bundle, lane, curve = slot // WIDTH, slot % WIDTH, min(slot, len(curves.boxes) - 1)
        for side in range(6):
            bundles.boxes[bundle, side, lane] = curves.boxes[curve, side]
        at, last = curves.starts[curve], curves.starts[curve + 1] - 1
        for step in range(bundles.starts[bundle], bundles.starts[bundle + 1]):
            following, square = min(at + 1, last), 0.0
            for axis in range(3):
                bundles.steps[step, axis, lane] = curves.points[at, axis]
                square += (curves.points[following, axis] - curves.points[at, axis]) ** 2
            bundles.steps[step, 3, lane] = 1 / square if square > 1e-300 else 0.0
            at = following


@inline
def _position(steps: Floats, step: int) -> Any:
    return load(steps, (step, 0, 0), WIDTH), load(steps, (step, 1, 0), WIDTH), load(steps, (step, 2, 0), WIDTH)


@inline
def _dot(a: Any, b: Any) -> Any:
    return multiply_add(a[0], b[0], multiply_add(a[1], b[1], a[2] * b[2]))


@inline
def _minus(a: Any, b: Any) -> Any:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def _point(curves: Curves, at: int) -> Any:
    return curves.points[at, 0], curves.points[at, 1], curves.points[at, 2]


@inline
def _to_vertex(point: Any, steps: Floats, step: int) -> Any:
    way = _minus(point, _position(steps, step))
    return _dot(way, way)


@inline
def _to_segment(point: Any, steps: Floats, step: int) -> Any:
    origin = _position(steps, step)
    way, along = _minus(point, origin), _minus(_position(steps, step + 1), origin)
    part = minimum(maximum(_dot(way, along) * load(steps, (step, 3, 0), WIDTH), 0.0), 1.0)
    across = _minus(way, (part * along[0], part * along[1], part * along[2]))
    return _dot(across, across)


@inline
def _overhang(box: Floats, boxes: Floats, bundle: int) -> Any:
    """A vertex that sticks out of another curve's box by so much is at least that far from all of that curve."""
    most = splat(0.0, WIDTH)
    for axis in range(3):
        below = load(boxes, (bundle, axis, 0), WIDTH) - box[axis]
        most = maximum(most, maximum(below, box[axis + 3] - load(boxes, (bundle, axis + 3, 0), WIDTH)))
    return most * most


@inline
def _frechet(curves: Curves, curve: int, bundles: Bundles, bundle: int, limit: float, row: Floats) -> Any:
    """The table of Eiter and Mannila (1994), a row at a time."""
    first, stop = curves.starts[curve], curves.starts[curve + 1]
    steps, base = bundles.steps, bundles.starts[bundle]
    count = bundles.starts[bundle + 1] - base - 1
    # Every coupling pairs the two last points, and crosses every row: so these bound it from below.
    floor = _to_vertex(_point(curves, stop - 1), steps, base + count)
    floor = maximum(floor, _overhang(curves.boxes[curve], bundles.boxes, bundle))
    endless = cell = splat(np.inf, WIDTH)
    for at in range(first, stop):
        if not bits(floor < limit):
            return floor
        point, cell, least = _point(curves, at), endless, endless
        corner = splat(0.0 if at == first else np.inf, WIDTH)
        for j in range(count):
            above = endless if at == first else load(row, (j, 0), WIDTH)
            cell = maximum(_to_vertex(point, steps, base + j), minimum(cell, minimum(above, corner)))
            store(row, (j, 0), cell)
            corner, least = above, minimum(least, cell)
        floor = maximum(floor, least)
    return cell


@kernel
def frechet(
    start: int, stop: int, curves: Curves, bundles: Bundles, limit: float, half: bool, row: Floats, out: Floats
) -> None:
    """Discrete Fréchet distances. With `half`, the bundles hold the same curves, and only later ones matter."""
    for bundle in range(len(bundles.boxes)):
        for curve in range(start, min(stop, (bundle + 1) * WIDTH - 1, len(out) - 1) if half else stop):
            store(out, (curve, bundle * WIDTH), minimum(_frechet(curves, curve, bundles, bundle, limit, row), limit))


@inline
def _raise_to(farthest: Any, point: Any, steps: Floats, base: int, count: int, guess: int, limit: float) -> Any:
    """Search outward from a guess, until the point is too near to matter in every lane (Taha and Hanbury 2015)."""
    nearest, enough = splat(np.inf, WIDTH), bits(farthest < limit)
    for reach in range(max(guess + 1, count - guess)):
        nearest = minimum(nearest, _to_segment(point, steps, base + max(guess - reach, 0)))
        nearest = minimum(nearest, _to_segment(point, steps, base + min(guess + reach + 1, count - 1)))
        if not bits(nearest > farthest) & enough:
            return farthest
    return maximum(farthest, nearest)


@kernel
def strays(start: int, stop: int, curves: Curves, bundles: Bundles, limit: float, out: Floats) -> None:
    """Raise `out` to the greatest distance from a vertex of each curve to the line of each bundled one."""
    for bundle in range(len(bundles.boxes)):
        base = bundles.starts[bundle]
        count = bundles.starts[bundle + 1] - base - 1
        for curve in range(start, stop):
            first, size = curves.starts[curve], curves.starts[curve + 1] - curves.starts[curve]
            known = load(out, (curve, bundle * WIDTH), WIDTH)
            farthest = maximum(known, _overhang(curves.boxes[curve], bundles.boxes, bundle))
            # The last vertex, the first, then ever finer strides: the farthest so far is soon near its final value.
            at, stride = size - 1, 0
            while bits(farthest < limit):
                point = _point(curves, first + at)
                farthest = _raise_to(farthest, point, bundles.steps, base, count, at * count // size, limit)
                at, stride = _next_vertex(at, stride, size)
                if at < 0:
                    break
            store(out, (curve, bundle * WIDTH), minimum(farthest, limit))


@inline
def _next_vertex(at: int, stride: int, size: int) -> tuple[int, int]:
    """Vertex 0, then the odd multiples of each power of two from the greatest down, then -1."""
    if not stride:
        stride = 1
        while stride < size:
            stride *= 2
        return 0, stride
    if at + 2 * stride < size:
        return at + 2 * stride, stride
    return (stride // 2, stride // 2) if stride > 1 else (-1, 0)


@kernel
def unsort(
    start: int, stop: int, squares: Floats, rows: Places, columns: Places, mirror: bool, scale: float, out: Floats
) -> None:
    """Take the roots, in the caller's order and unit. With `mirror`, of the greater of a pair's two squares."""
    for i in range(start, stop):
        for j in range(len(columns)):
            square = squares[rows[i], columns[j]]
            out[i, j] = scale * sqrt(max(square, squares[columns[j], rows[i]]) if mirror else square)
