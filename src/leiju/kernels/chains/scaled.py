"""The scaled forward and backward pass (Rabiner 1989), for a group of windows at a time, one to a lane.

All sequences make one chain, which begins afresh wherever a step has the flag START. A window counts a stretch of
that chain, and reads some steps before and after it to learn how the chain enters and leaves. It records what it
learnt at both ends, so that the caller can hold it against the neighbours.

Nothing underflows, because the caller raises each start and transition probability to FLOOR. A state's prediction is
then FLOOR at least, and the future favours one state over another by 1 / FLOOR at most. So a likelihood under _FAINT
of a step's best can be dropped: its paths weigh under _FAINT / FLOOR^2 = 2^-100 of all.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.chains.emissions import MISSING, OUTSIDE, START, UNSEEN, Numbers, Track, collect, emit
from leiju.kernels.compiler import inline, kernel
from leiju.kernels.exponentials import exp2, log2
from leiju.kernels.gaussians.moments import joined, sum_runs
from leiju.kernels.gaussians.passes import LN2
from leiju.kernels.gaussians.tile import BLOCK, STRIP, TILE, Floats, empty_tile
from leiju.kernels.memory import aligned, gather, load, load_one, store
from leiju.kernels.points import CHUNK, padded
from leiju.kernels.target import LANES64
from leiju.kernels.vectors import bits, convert, minimum, multiply_add, splat, sum_lanes, where

LANES = CHUNK
FLOOR, _FAINT = 2.0**-200, 2.0**-500
_ENTRY, _EXIT = 8, 16  # Flags for the step before a window's stretch, and for its last.
_STEPS, _WIDE = TILE // LANES, BLOCK * LANES64


class Lattice(NamedTuple):
    """Working space. States are padded to whole blocks."""

    track: Track
    forward: Floats
    """By (step + 1, state, lane): the prediction times the likelihood."""
    scales: Floats
    """By (step + 1, lane): what brings the sum of those to 1."""
    backward: Floats
    """By (2, state, lane): the backward values of the latest step, and those times its likelihoods and scale."""
    arrivals: Floats
    """By (step in the tile, state, lane): what the previous step's forward values meet, to count transitions."""


class Pass(NamedTuple):
    """What to do, and where the results go."""

    flags: NDArray[np.uint8]
    windows: Numbers
    """By (group, 4, lane): the first row read, the first counted, and the rows after the last counted and read."""
    bounds: Numbers
    """The first group of each part."""
    chain: Floats
    """By (state, next state), padded with zeros; and in one more row, the start."""
    both_ways: bool
    fits: Floats
    """By part: the log likelihood."""
    flows: Floats
    """By part, laid out as the chain: how often each move was made, divided by its probability."""
    seams: Floats
    """By (group, forward or backward, entry or exit, state, lane)."""


def empty_lattice(k: int, columns: int, steps: int) -> Lattice:
    """Room for windows of so many steps."""
    places, width = padded(steps * LANES, STRIP), padded(k, BLOCK)
    track = Track(empty_tile(k, columns, places), *aligned((2, places), np.int64, np.empty))
    shapes = (
        (places // LANES + 1, width, LANES),
        (places // LANES + 1, LANES),
        (2, width, LANES),
        (_STEPS, width, LANES),
    )
    return Lattice(track, *(aligned(shape, np.float64) for shape in shapes))


@inline
def _lay_out(flags: NDArray[np.uint8], window: Numbers, track: Track, place: int) -> None:
    """Find a strip's rows and flags. A lane that has run out goes on with sequences of one missing step."""
    begin, end, stop = load(window, (1, 0), LANES), load(window, (2, 0), LANES), load(window, (3, 0), LANES)
    for at in range(place, place + STRIP, LANES):
        rows = load(window, 0, LANES) + at // LANES
        found = where(rows < stop, convert(gather(flags, minimum(rows, stop - 1)), np.int64), START | MISSING)
        found = where((rows < begin) | (rows >= end), found | OUTSIDE, found)
        found = where(rows == begin - 1, found | _ENTRY, found)
        store(track.flags, at, where(rows == end - 1, found | _EXIT, found))
        store(track.rows, at, minimum(rows, stop - 1))


@inline
def _record(values: Floats, step: int, flags: Any, seams: Floats) -> None:
    for j in range(values.shape[1]):
        found = load(values, (step, j, 0), LANES)
        store(seams, (0, j, 0), where(flags & _ENTRY != 0, found, load(seams, (0, j, 0), LANES)))
        store(seams, (1, j, 0), where(flags & _EXIT != 0, found, load(seams, (1, j, 0), LANES)))


@inline
def _times_chain(values: Floats, step: int, k: int, chain: Floats, at: int, down: int, across: int) -> Any:
    """For four neighbouring lines of the chain from `at`, the sum over the states of value times probability."""
    p = q = r = s = splat(0.0, LANES)
    for i in range(k):
        value = load(values, (step, i, 0), LANES)
        p, q = multiply_add(value, load_one(chain, at), p), multiply_add(value, load_one(chain, at + across), q)
        r = multiply_add(value, load_one(chain, at + 2 * across), r)
        s = multiply_add(value, load_one(chain, at + 3 * across), s)
        at += down
    return p, q, r, s


@inline
def _step_forward(chain: Floats, shares: Floats, forward: Floats, step: int, scale: Any, fresh: Any) -> Any:
    """Return the next scale. The last one is applied after the product, so that its division runs alongside."""
    k, width, total = len(shares), chain.shape[1], splat(0.0, LANES)
    for j in range(0, width, BLOCK):
        predictions = _times_chain(forward, step, k, chain, j, width, 1)
        for i in range(BLOCK):
            prediction = where(fresh, load_one(chain, (width, j + i)), predictions[i] * scale)
            value = prediction * load(shares, (min(j + i, k - 1), step * LANES), LANES)
            store(forward, (step + 1, j + i, 0), value)
            total += value
    return 1.0 / total


@inline
def _run_forward(source: Any, task: Pass, group: int, places: int, lattice: Lattice) -> float:
    track, shares = lattice.track, lattice.track.tile.shares
    scale, fit = splat(1.0 / len(shares), LANES), splat(0.0, STRIP)
    for i in range(len(shares)):
        store(lattice.forward, (0, i, 0), splat(1.0, LANES))
    for place in range(0, places, STRIP):
        _lay_out(task.flags, task.windows[group], track, place)
        best = emit(source, track, place)
        fit += where(load(track.flags, place, STRIP) & OUTSIDE == 0, best, 0.0)
        for c in range(len(shares)):
            relative = exp2((load(shares, (c, place), STRIP) - best) * (1 / LN2))
            store(shares, (c, place), where(relative > _FAINT, relative, 0.0))
        for step in range(place // LANES, (place + STRIP) // LANES):
            flags = load(track.flags, step * LANES, LANES)
            store(lattice.scales, step * LANES, scale)
            scale = _step_forward(task.chain, shares, lattice.forward, step, scale, flags & START != 0)
            if bits(flags >= _ENTRY):
                _record(lattice.forward, step + 1, flags, task.seams[group, 0])
    store(lattice.scales, places, scale)
    for place in range(0, places, STRIP):
        counted = load(track.flags, place, STRIP) & OUTSIDE == 0
        fit -= where(counted, log2(load(lattice.scales, place + LANES, STRIP)) * LN2, 0.0)
    return sum_lanes(fit)


@inline
def _step_back(chain: Floats, lattice: Lattice, step: int, flags: Any, flows: Floats) -> None:
    """Turn a step's likelihoods into posteriors, and the backward values into those of the step before."""
    shares, backward = lattice.track.tile.shares, lattice.backward
    k, width, scale = len(shares), chain.shape[1], load(lattice.scales, (step + 1, 0), LANES)
    counted, fresh = flags & OUTSIDE == 0, flags & START != 0
    onward = where(counted & ~fresh, load(lattice.scales, (step, 0), LANES), 0.0)
    for j in range(k):
        future = load(backward, (0, j, 0), LANES) * scale
        arrival = future * load(shares, (j, step * LANES), LANES)
        posterior = future * load(lattice.forward, (step + 1, j, 0), LANES)
        store(shares, (j, step * LANES), where(counted & (posterior > UNSEEN), posterior, 0.0))
        store(backward, (1, j, 0), arrival)
        store(lattice.arrivals, (step & (_STEPS - 1), j, 0), arrival * onward)
    for j in range(k if bits(counted & fresh) else 0):
        flows[width, j] += sum_lanes(where(counted & fresh, load(backward, (1, j, 0), LANES), 0.0))
    for j in range(0, width, BLOCK):
        futures = _times_chain(backward, 1, k, chain, j * width, 1, width)
        for i in range(BLOCK):
            store(backward, (0, j + i, 0), where(fresh, 1.0, futures[i]))


@inline
def _four_states(values: Floats, step: int, state: int, lane: int) -> Any:
    return (
        load(values, (step, state, lane), LANES64),
        load(values, (step, state + 1, lane), LANES64),
        load(values, (step, state + 2, lane), LANES64),
        load(values, (step, state + 3, lane), LANES64),
    )


@inline
def _count_moves(forward: Floats, arrivals: Floats, first: int, count: int, flows: Floats) -> None:
    for i in range(0, flows.shape[1], BLOCK):
        for j in range(0, flows.shape[1], BLOCK):
            p = q = r = s = splat(0.0, _WIDE)
            for step in range(count):
                for lane in range(0, LANES, LANES64):
                    a, b, c, d = _four_states(arrivals, step, j, lane)
                    onto = joined(a, b, c, d)
                    a, b, c, d = _four_states(forward, first + step, i, lane)
                    p, q = multiply_add(joined(a, a, a, a), onto, p), multiply_add(joined(b, b, b, b), onto, q)
                    r, s = multiply_add(joined(c, c, c, c), onto, r), multiply_add(joined(d, d, d, d), onto, s)
            for row, sums in enumerate((p, q, r, s)):
                store(flows, (i + row, j), load(flows, (i + row, j), BLOCK) + sum_runs(sums, LANES64))


@inline
def _run_backward(sink: Any, task: Pass, part: int, group: int, places: int, lattice: Lattice) -> None:
    for j in range(task.chain.shape[1]):
        store(lattice.backward, (0, j, 0), splat(1.0, LANES))
    for first in range((places - 1) // TILE * TILE, -1, -TILE):
        stop, counted = min(first + TILE, places), 0
        for step in range(stop // LANES - 1, first // LANES - 1, -1):
            flags = load(lattice.track.flags, step * LANES, LANES)
            if bits(flags >= _ENTRY):
                _record(lattice.backward, 0, flags, task.seams[group, 1])
            _step_back(task.chain, lattice, step, flags, task.flows[part])
            counted |= bits(flags & OUTSIDE == 0)
        if counted:
            _count_moves(lattice.forward, lattice.arrivals, first // LANES, (stop - first) // LANES, task.flows[part])
            collect(sink, part, lattice.track, first, stop)


@kernel
def sweep_windows(start: int, stop: int, lattice: Lattice, source: Any, sink: Any, task: Pass) -> None:
    """Go through the groups of some parts."""
    for part in range(start, stop):
        for group in range(task.bounds[part], task.bounds[part + 1]):
            steps = 0
            for lane in range(LANES):
                steps = max(steps, task.windows[group, 3, lane] - task.windows[group, 0, lane])
            places = -(-steps * LANES // STRIP) * STRIP
            task.fits[part] += _run_forward(source, task, group, places, lattice)
            if task.both_ways:
                _run_backward(sink, task, part, group, places, lattice)
