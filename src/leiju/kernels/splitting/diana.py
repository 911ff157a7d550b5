"""DIANA's split (Kaufman and Rousseeuw 1990), in linear memory.

The row farthest on average from the others founds a splinter group. Then, one at a time, the row that is most nearer on
average to the splinter than to the rest goes over, until none is nearer. Equal rows go over together.

Each row's total distance to its cluster is handed down by subtraction, and its farthest distance as an upper bound.
"""

from typing import Any

import numpy as np

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance, add, begin, finish, settle
from leiju.kernels.memory import load_one
from leiju.kernels.splitting.sheet import (
    FARTHEST,
    FRESH_TOTAL,
    SIDE,
    STEP,
    TO_SPLINTER,
    TOTAL,
    WEIGHT,
    Floats,
    Sheet,
    challenge,
    leader,
    no_leader,
    places,
    read,
    write,
)
from leiju.kernels.vectors import max_lanes, maximum, minimum, multiply_add, splat, sum_lanes, where

_CANCELLED = 2.0**-8
_NEXT, _REST, _SPLINTER = range(3)


@inline
def _distances(distance: Distance, values: Floats, place: int, at: int, stop: int) -> Any:
    """From one place to a vector of places; zero to itself and from `stop` on."""
    total = begin(distance, splat(0.0, STEP))
    for column in range(len(values)):
        total = add(
            distance, total, splat(load_one(values, (column, place)), STEP), read(values, column, at, stop), column
        )
    return where((places(at) < stop) & (places(at) != place), finish(distance, settle(distance, total)), 0.0)


@kernel
def find_diameter(
    first: int, last: int, distance: Distance, sheet: Sheet, start: int, stop: int, known: float
) -> float:
    """The greatest distance from some places to the rest of their cluster, if it exceeds the one `known`.

    A row is measured afresh if it might exceed that, or if subtraction has eaten too many digits of its total.
    """
    notes = sheet.notes
    for place in range(first, last):
        if notes[FARTHEST, place] > known or notes[TOTAL, place] < _CANCELLED * notes[FRESH_TOTAL, place]:
            total = farthest = splat(0.0, STEP)
            for at in range(start, stop, STEP):
                distances = _distances(distance, sheet.values, place, at, stop)
                total, farthest = (
                    multiply_add(distances, read(notes, WEIGHT, at, stop), total),
                    maximum(farthest, distances),
                )
            notes[TOTAL, place] = notes[FRESH_TOTAL, place] = sum_lanes(total)
            notes[FARTHEST, place] = max_lanes(farthest)
            known = max(known, max_lanes(farthest)) if sum_lanes(total) < np.inf else np.inf
    return known


@inline
def _found(notes: Floats, start: int, stop: int, state: Floats) -> None:
    weight, founders = splat(0.0, STEP), no_leader()
    for at in range(start, stop, STEP):
        weight += read(notes, WEIGHT, at, stop)
        write(notes, SIDE, at, stop, splat(0.0, STEP))
        write(notes, TO_SPLINTER, at, stop, splat(0.0, STEP))
    for at in range(start, stop, STEP):
        others = sum_lanes(weight) - minimum(read(notes, WEIGHT, at, stop), 1.0)
        founders = challenge(founders, read(notes, TOTAL, at, stop) / others, at)
    state[_NEXT], state[_REST], state[_SPLINTER] = max(leader(founders), start), sum_lanes(weight), 0.0


@inline
def _go_over(distance: Distance, sheet: Sheet, start: int, stop: int, state: Floats) -> None:
    """Move the next row to the splinter, and choose the one after it."""
    notes, place, movers = sheet.notes, int(state[_NEXT]), no_leader()
    weight, notes[SIDE, place] = notes[WEIGHT, place], 1.0
    rest, splinter = state[_REST] - weight, state[_SPLINTER] + weight
    for at in range(start, stop, STEP):
        distances = _distances(distance, sheet.values, place, at, stop)
        across = multiply_add(distances, weight, read(notes, TO_SPLINTER, at, stop))
        write(notes, TO_SPLINTER, at, stop, across)
        others = rest - minimum(read(notes, WEIGHT, at, stop), 1.0)
        gains = where(
            distances == 0.0, np.inf, (read(notes, TOTAL, at, stop) - across) / others - across * (1 / splinter)
        )
        movers = challenge(movers, where((read(notes, SIDE, at, stop) == 0.0) & (places(at) < stop), gains, 0.0), at)
    state[_NEXT], state[_REST], state[_SPLINTER] = leader(movers), rest, splinter


@inline
def splinter_step(distance: Distance, sheet: Sheet, start: int, stop: int, step: int, state: Floats) -> bool:
    """Take a step, counted from 0, of a cluster's split. Returns whether the sides are now settled."""
    notes = sheet.notes
    if step == 0:
        _found(notes, start, stop, state)
    _go_over(distance, sheet, start, stop, state)
    if state[_NEXT] >= 0 and step < stop - start - 2:
        return False
    for at in range(start, stop, STEP):
        across, apart = read(notes, TO_SPLINTER, at, stop), read(notes, SIDE, at, stop) != 0.0
        write(notes, TOTAL, at, stop, where(apart, across, read(notes, TOTAL, at, stop) - across))
    return True
