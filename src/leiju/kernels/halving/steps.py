"""One step of two-means over a list of rows.

A row's distance from the plane changes by at most its radius about the origin times the turn of the unit normal, plus
the plane's slide. Both are added up from step to step, and a row is not read until they could have brought it across.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.halving.planes import DROPPED, FAR, HALF, LEVEL, Floats, Plane, fetch, height, post
from leiju.kernels.memory import append_where, load, load_one, scratch, store, store_first
from leiju.kernels.points import CHUNK, chunk, fetch_soon, weight_of
from leiju.kernels.sparse.rows import add_exactly
from leiju.kernels.vectors import convert, lane, lane_numbers, multiply_add, splat, sum_lanes, where

Numbers = NDArray[np.intp]

TURNS, SLIDES, SCALE, PLACE, STATE = range(5)
"""`Course.state` holds the summed turns and slides, 1 / |normal|, and the plane's distance from the origin."""

WEIGHT, SQUARES, COUNT, SCATTER = range(4)
"""The last chunk of a side's sums holds the first three."""

_STRETCH, _AHEAD = 256, 12
_ROOM = _STRETCH + CHUNK
_FAR = 2.0**12


class Course(NamedTuple):
    """What a run keeps between its steps. The arrays of rows are by place in `numbers`."""

    numbers: Numbers
    sides: NDArray[np.bool_]
    radii: Floats
    keys: Floats
    """The row keeps its side while this exceeds its radius times the turns, plus the slides."""
    origin: Floats
    state: Floats
    sums: Floats
    """Weighted offsets from the origin, by (part, side, column). Parts are fixed, so threads change no total."""
    totals: Floats
    """Each side's WEIGHT, SQUARES about the origin, COUNT of rows with weight, and SCATTER about its mean."""


@kernel
def aim(centres: Floats, plane: Plane, course: Course) -> None:
    """Move the plane to new centres, and add how far it went to the state."""
    squares = overlaps = places = reaches = sizes = levels = dropped = splat(0.0, CHUNK)
    for column in range(0, centres.shape[1], CHUNK):
        anchor = chunk(centres, 0, column)
        normal, offset = chunk(centres, 1, column) - anchor, anchor - load(course.origin, column, CHUNK)
        squares, places = multiply_add(normal, normal, squares), multiply_add(offset, normal, places)
        overlaps = multiply_add(normal, load(plane.normal, column, CHUNK), overlaps)
        reaches, sizes = multiply_add(offset, offset, reaches), multiply_add(anchor, anchor, sizes)
        levels, dropped = add_exactly(levels, dropped, anchor * normal)
        store(plane.anchor, column, anchor)
        store(plane.normal, column, normal)
    level, rest, square, state = 0.0, sum_lanes(dropped), sum_lanes(squares), course.state
    for number in range(CHUNK):
        level, rest = add_exactly(level, rest, lane(levels, number))
    plane.figures[LEVEL], plane.figures[DROPPED] = level, rest
    plane.figures[HALF], plane.figures[FAR] = 0.5 * square, sum_lanes(sizes) > _FAR * square
    scale, rounding = 1 / np.sqrt(square) if square else 0.0, 2.0**-50 * (centres.shape[1] + 8)
    place = (sum_lanes(places) + 0.5 * square) * scale
    # The cosine errs by roundings, so the turn is raised by their root. That covers the error of a height as well.
    state[TURNS] += np.sqrt(max(2 - 2 * sum_lanes(overlaps) * scale * state[SCALE], 0.0) + rounding)
    state[SLIDES] += abs(place - state[PLACE]) + np.sqrt(rounding * (sum_lanes(reaches) + square))
    state[SCALE], state[PLACE] = scale, place


@inline
def _post(points: Any, row: int, course: Course, part: int, side: int, weight: float) -> float:
    return post(points, row, course.origin, weight, course.sums, (2 * part + side) * course.sums.shape[2])


@inline
def _tail(weight: float, square: float) -> Any:
    """What a row adds to the last chunk of a side's sums."""
    numbers, figures = lane_numbers(CHUNK), splat(1.0 if weight else 0.0, CHUNK)
    return where(numbers == WEIGHT, weight, where(numbers == SQUARES, weight * square, figures))


@kernel
def sweep(start: int, stop: int, part: int, points: Any, plane: Plane, course: Course, fresh: bool) -> int:
    """Find the sides of one part's rows, and follow them in its sums. Return how many with weight moved."""
    turns, slides, scale = course.state[TURNS], course.state[SLIDES], course.state[SCALE]
    places, movers, moved = scratch(_ROOM, np.uint64), scratch(_ROOM, np.uint64), 0
    for column in range(0, course.sums.shape[2] if fresh else 0, CHUNK):
        store(course.sums, (part, 0, column), splat(0.0, CHUNK))
        store(course.sums, (part, 1, column), splat(0.0, CHUNK))
    for first in range(start, stop, _STRETCH):
        last, count, changes = min(first + _STRETCH, stop), 0, np.uintp(0)
        for at in range(first, last, CHUNK):
            lanes = convert(lane_numbers(CHUNK), np.uint64) + at
            doubtful = lanes < last
            if not fresh:
                doubtful &= ~(load(course.keys, at, CHUNK) > multiply_add(load(course.radii, at, CHUNK), turns, slides))
            count = append_where(places, count, lanes, doubtful)
        for i in range(min(count, _AHEAD)):
            fetch(points, load_one(course.numbers, load_one(places, i)))
        for i in range(count):
            fetch(points, load_one(course.numbers, load_one(places, min(i + _AHEAD, count - 1))))
            place = load_one(places, i)
            above = height(points, load_one(course.numbers, place), plane)
            movers[changes], changes = place, changes + np.uintp(fresh | ((above > 0) != course.sides[place]))
            course.sides[place] = above > 0
            course.keys[place] = abs(above) * scale + slides + (0.0 if fresh else course.radii[place] * turns)
        lower = upper = zeros = splat(0.0, CHUNK)
        for i in range(changes):
            place = load_one(movers, i)
            row, side = load_one(course.numbers, place), np.intp(course.sides[place])
            weight = weight_of(points, row)
            square = _post(points, row, course, part, side, weight)
            tail, moved = _tail(weight, square), moved + (weight > 0)
            if fresh:
                course.radii[place] = np.sqrt(square)
                course.keys[place] += course.radii[place] * turns
            else:
                _post(points, row, course, part, 1 - side, -weight)
            second, left = zeros + side > 0, zeros if fresh else -tail
            lower, upper = lower + where(second, left, tail), upper + where(second, tail, left)
        end = course.sums.shape[2] - CHUNK
        store(course.sums, (part, 0, end), load(course.sums, (part, 0, end), CHUNK) + lower)
        store(course.sums, (part, 1, end), load(course.sums, (part, 1, end), CHUNK) + upper)
    return moved


@inline
def _total(sums: Floats, side: int, column: int) -> Any:
    total = load(sums, (0, side, column), CHUNK)
    for part in range(1, len(sums)):
        total += load(sums, (part, side, column), CHUNK)
    return total


@kernel
def take_stock(centres: Floats, course: Course, means: Floats) -> tuple[float, float, int, float]:
    """Write the means and totals. Return the shift, the SSE, how many sides are empty, and the lighter one's share."""
    shift, cost, empty, columns, totals = 0.0, 0.0, 0, centres.shape[1], course.totals
    for side in range(2):
        tail = _total(course.sums, side, course.sums.shape[2] - CHUNK)
        weight, offsets, steps = lane(tail, WEIGHT) if lane(tail, COUNT) else 0.0, splat(0.0, CHUNK), splat(0.0, CHUNK)
        share = 1 / weight
        for column in range(0, columns, CHUNK):
            mean = centre = chunk(centres, side, column)
            if weight > 0:
                total = _total(course.sums, side, column)
                offset = total * share
                offset = multiply_add(multiply_add(offset, -weight, total), share, offset)  # As a division would give.
                mean = load(course.origin, column, CHUNK) + offset
                offsets, steps = (
                    multiply_add(offset, offset, offsets),
                    multiply_add(mean - centre, mean - centre, steps),
                )
            if column + CHUNK <= columns:
                store(means, (side, column), mean)
            else:
                store_first(means, (side, column), columns - column, mean)
        store(totals, (side, 0), tail)
        totals[side, WEIGHT], totals[side, SCATTER] = (
            weight,
            max(lane(tail, SQUARES) - weight * sum_lanes(offsets), 0.0),
        )
        shift, cost = shift + sum_lanes(steps), cost + totals[side, SCATTER] + weight * sum_lanes(steps)
        empty += not lane(tail, COUNT)
    return shift, cost, empty, min(totals[0, WEIGHT], totals[1, WEIGHT]) / (totals[0, WEIGHT] + totals[1, WEIGHT])


@kernel
def whole_step(
    centres: Floats, points: Any, plane: Plane, course: Course, fresh: bool, means: Floats
) -> tuple[Any, ...]:
    """`aim`, `sweep` and `take_stock` in one call, for rows that are all in one part."""
    aim(centres, plane, course)
    moved = sweep(np.intp(0), len(course.numbers), np.intp(0), points, plane, course, fresh)
    return moved, take_stock(centres, course, means)


@kernel
def find_sides(start: int, stop: int, points: Any, plane: Plane, numbers: Numbers, sides: NDArray[np.bool_]) -> bool:
    """Write the sides of some listed rows, and keep nothing. Return False if a height is not finite."""
    total = 0.0
    for place in range(start, stop):
        fetch(points, load_one(numbers, min(place + _AHEAD, stop - 1)))
        above = height(points, load_one(numbers, place), plane)
        sides[np.uintp(place)], total = above > 0, total + 0 * above
    return total == 0


@kernel
def gather_rows(start: int, stop: int, values: NDArray[Any], numbers: Numbers, out: NDArray[Any]) -> None:
    """Copy some listed dense rows."""
    columns = values.shape[1]
    for place in range(start, stop):
        fetch_soon(values, load_one(numbers, min(place + 2 * _AHEAD, stop - 1)))
        row = load_one(numbers, place)
        for column in range(0, columns - CHUNK + 1, CHUNK):
            store(out, (place, column), load(values, (row, column), CHUNK))
        for column in range(columns - columns % CHUNK, columns):
            store(out, (place, column), load(values, (row, column), 1))


@kernel
def part_rows(numbers: Numbers, sides: NDArray[np.bool_], lower: Numbers, upper: Numbers) -> None:
    """List the rows of each side. Each list needs room for one more."""
    below = above = np.uintp(0)
    for place in range(len(numbers)):
        lower[below] = upper[above] = load_one(numbers, place)
        below, above = below + np.uintp(not sides[place]), above + np.uintp(sides[place])
