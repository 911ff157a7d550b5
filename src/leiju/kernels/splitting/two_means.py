"""A split by 2-means, started across the cluster's principal direction (Savaresi and Boley 2001).

A power iteration and a step of Lloyd's are the same pass: project the rows on a direction, and sum them with factors
that depend on the projection. So the direction and a threshold on it are all the state there is.
"""

from typing import Any

import numpy as np

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_one, store
from leiju.kernels.splitting.sheet import (
    SIDE,
    STEP,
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
from leiju.kernels.vectors import max_lanes, multiply_add, splat, sum_lanes, where

_POWER_STEPS, _MOST_STEPS = 3, 300
_LEAST_GAIN = 1e-4  # Of the scatter between the sides.

_THRESHOLD, _BETWEEN = range(2)
_ANCHOR, _MEAN, _DIRECTION = range(STEP, STEP + 3)
WORK_WIDTH = 2 * STEP
"""`work` has a row for each column: a vector of sums, then three numbers. The mean is counted from the anchor."""


@inline
def _centred(sheet: Sheet, work: Floats, column: int, at: int, stop: int) -> Any:
    return read(sheet.values, column, at, stop) - load_one(work, (column, _ANCHOR)) - load_one(work, (column, _MEAN))


@kernel
def find_scatter(sheet: Sheet, start: int, stop: int, state: Floats, work: Floats) -> float:
    """A cluster's weighted sum of squares. It leaves the mean, and the direction of the farthest row, in `work`."""
    weights, scatter, farthest = splat(0.0, STEP), splat(0.0, STEP), no_leader()
    for at in range(start, stop, STEP):
        weights += read(sheet.notes, WEIGHT, at, stop)
    for column in range(len(work)):
        anchor, total = sheet.values[column, start], splat(0.0, STEP)
        for at in range(start, stop, STEP):
            total = multiply_add(
                read(sheet.values, column, at, stop) - anchor, read(sheet.notes, WEIGHT, at, stop), total
            )
        work[column, _ANCHOR], work[column, _MEAN] = anchor, sum_lanes(total) / sum_lanes(weights)
    for at in range(start, stop, STEP):
        squares = splat(0.0, STEP)
        for column in range(len(work)):
            values = _centred(sheet, work, column, at, stop)
            squares = multiply_add(values, values, squares)
        squares = where(places(at) < stop, squares, 0.0)
        scatter, farthest = (
            multiply_add(squares, read(sheet.notes, WEIGHT, at, stop), scatter),
            challenge(farthest, squares, at),
        )
    place, length = max(leader(farthest), start), np.sqrt(max_lanes(farthest[0]))
    for column in range(len(work)):
        work[column, _DIRECTION] = (sheet.values[column, place] - work[column, _ANCHOR] - work[column, _MEAN]) / length
    state[_THRESHOLD] = state[_BETWEEN] = 0.0
    return sum_lanes(scatter)


@inline
def two_means_step(sheet: Sheet, start: int, stop: int, step: int, state: Floats, work: Floats) -> bool:
    """Take a step, counted from 0, after `find_scatter`. Returns whether the sides are now settled."""
    apart, near = splat(0.0, STEP), splat(0.0, STEP)
    for column in range(len(work)):
        store(work, (column, 0), splat(0.0, STEP))
    for at in range(start, stop, STEP):
        along, weights = splat(0.0, STEP), read(sheet.notes, WEIGHT, at, stop)
        for column in range(len(work)):
            along = multiply_add(_centred(sheet, work, column, at, stop), load_one(work, (column, _DIRECTION)), along)
        sides = where(along > state[_THRESHOLD], splat(1.0, STEP), 0.0)
        write(sheet.notes, SIDE, at, stop, sides)
        apart, near = apart + weights * sides, near + weights * (1.0 - sides)
        factors = weights * (along if step < _POWER_STEPS else sides)
        for column in range(len(work)):
            store(
                work,
                (column, 0),
                multiply_add(_centred(sheet, work, column, at, stop), factors, load(work, (column, 0), STEP)),
            )
    largest, squares = 0.0, 0.0
    for column in range(len(work)):
        work[column, 0] = sum_lanes(load(work, (column, 0), STEP))
        largest = max(largest, abs(work[column, 0]))
    for column in range(len(work)):
        squares += (work[column, 0] / largest) ** 2
    length = largest * np.sqrt(squares)
    for column in range(len(work)):
        work[column, _DIRECTION] = work[column, 0] / length
    if step < _POWER_STEPS:
        return False
    # Along the direction, the sides' means lie at `ahead` and `-behind`.
    ahead, behind, before = length / sum_lanes(apart), length / sum_lanes(near), state[_BETWEEN]
    state[_THRESHOLD], state[_BETWEEN] = (ahead - behind) / 2, length * (ahead + behind)
    return not state[_BETWEEN] > before * (1 + _LEAST_GAIN) or step == _MOST_STEPS
