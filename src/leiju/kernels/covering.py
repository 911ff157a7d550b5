"""Cover the most rows with k boxes whose centres lie on a grid, by simulated annealing.

A set of rows is a row of bits. A *slab* is the set within reach of one grid line of one column, so a box is the
intersection of a slab from each column, and a centre is the numbers of those slabs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.vectors import bit_count

Words = NDArray[np.int64]

_TRIALS = 12
_CLIMB = 24


class Grid(NamedTuple):
    """Column j has the slabs `firsts[j]` to `firsts[j + 1] - 1`. `homes` gives each row the centre nearest to it."""

    slabs: Words
    firsts: Words
    homes: Words


class Room(NamedTuple):
    """Working space: each box's set, the rows that no other box covers, one more set, two centres, and random state."""

    boxes: Words
    free: Words
    trial: Words
    near: Words
    far: Words
    state: NDArray[np.uint64]


@inline
def _draw(room: Room, count: int) -> int:
    """A number below `count`, from a linear congruential generator."""
    room.state[0] = room.state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64((room.state[0] >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))  # type: ignore[return-value]


@inline
def _copy(source: Words, target: Words) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@inline
def _gain(grid: Grid, centre: Words, room: Room) -> int:
    """How many free rows a box covers. Its set is left in `room.trial`."""
    _copy(grid.slabs[centre[0]], room.trial)
    for column in range(1, len(centre)):
        slab = grid.slabs[centre[column]]
        for word in range(len(slab)):
            room.trial[word] &= slab[word]
    total = 0
    for word in range(len(room.trial)):
        total += bit_count(room.trial[word] & room.free[word])
    return total


@inline
def _release(room: Room, box: int) -> int:
    """Free the rows that no box but this one covers, and count the rest."""
    for word in range(len(room.free)):
        room.free[word] = -1
    for other in range(len(room.boxes)):
        if other != box:
            covered = room.boxes[other]
            for word in range(len(covered)):
                room.free[word] &= ~covered[word]
    total = 0
    for word in range(len(room.free)):
        total += bit_count(~room.free[word])
    return total


@inline
def _accepts(room: Room, change: int, heat: float) -> bool:
    return change >= 0 or (change > -12 * heat and _draw(room, 2**30) < 2**30 * np.exp(change / heat))


@kernel
def _wander(grid: Grid, centre: Words, trials: int, heat: float, room: Room) -> int:
    """Move a centre by Metropolis steps of a few grid lines in one or two columns, and return its gain."""
    gain = _gain(grid, centre, room)
    for _ in range(trials):
        _copy(centre, room.near)
        for _ in range(1 + _draw(room, 2)):
            column, step = _draw(room, len(centre)), (2 * _draw(room, 2) - 1) * (1 + _draw(room, 1 + _draw(room, 4)))
            room.near[column] = min(max(room.near[column] + step, grid.firsts[column]), grid.firsts[column + 1] - 1)
        other = _gain(grid, room.near, room)
        if _accepts(room, other - gain, heat):
            gain = other
            _copy(room.near, centre)
    return gain


@inline
def _pick_free(grid: Grid, room: Room) -> int:
    """A random row, free if one is soon found."""
    row = 0
    for _ in range(50):
        row = _draw(room, len(grid.homes))
        if room.free[row >> 6] >> (row & 63) & 1:
            break
    return row


@kernel
def anneal(grid: Grid, centres: Words, heats: NDArray[np.float64], room: Room, best: Words) -> int:
    """Visit one box at each heat. Leave in `best` the centres that covered most, the first too, and return how many."""
    for box in range(len(centres)):
        _gain(grid, centres[box], room)
        _copy(room.trial, room.boxes[box])
        _copy(centres[box], best[box])
    most = _release(room, len(centres))
    for visit in range(len(heats)):
        box, heat = visit % len(centres), heats[visit]
        others = _release(room, box)
        gain = _wander(grid, centres[box], np.int64(_TRIALS), heat, room)
        if _draw(room, 6) == 0:  # Try the box somewhere else altogether.
            _copy(grid.homes[_pick_free(grid, room)], room.far)
            if _accepts(room, _wander(grid, room.far, np.int64(_CLIMB), 0.0, room) - gain, heat):
                _copy(room.far, centres[box])
        covered = others + _gain(grid, centres[box], room)
        _copy(room.trial, room.boxes[box])
        if covered > most:
            most = covered
            for kept in range(len(centres)):
                _copy(centres[kept], best[kept])
    return most
