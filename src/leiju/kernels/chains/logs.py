"""Passes in logarithms, one sequence at a time, with the states in the lanes: Viterbi's, and the forward and backward
pass for chains that the scaled one cannot vouch for. Here a chain holds logarithms, and minus infinity pads it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.chains.emissions import START, UNSEEN, Numbers, Track, collect, emit_in_order
from leiju.kernels.compiler import inline, kernel
from leiju.kernels.exponentials import exp2, log2
from leiju.kernels.gaussians.passes import LN2
from leiju.kernels.gaussians.tile import STRIP, TILE, Floats, empty_tile
from leiju.kernels.memory import aligned, gather, load, load_one, store
from leiju.kernels.points import CHUNK, padded
from leiju.kernels.vectors import (
    convert,
    lane_numbers,
    max_lanes,
    maximum,
    minimum,
    multiply_add,
    splat,
    sum_lanes,
    where,
)

_LOWEST = float(np.finfo(np.float64).min)


class Walker(NamedTuple):
    """Working space."""

    track: Track
    latest: Floats
    """Three vectors of states."""


def empty_walker(k: int, columns: int) -> Walker:
    """Room for k states."""
    track = Track(empty_tile(k, columns), *aligned((2, TILE), np.int64, np.empty))
    return Walker(track, aligned((3, padded(k, CHUNK)), np.float64))


@inline
def _likelihoods(shares: Floats, j: int, place: int) -> Any:
    """Of a chunk of states. Past the last state, it repeats."""
    return gather(
        shares, minimum(convert(lane_numbers(CHUNK), np.int64) + j, len(shares) - 1) * shares.shape[1] + place
    )


@inline
def _ends(flags: NDArray[np.uint8], row: int) -> bool:
    return row + 1 == len(flags) or load_one(flags, row + 1) & START != 0


@inline
def _level(values: Floats) -> float:
    """Take the greatest of some logarithms off them all, and return it."""
    best = -np.inf
    for j in range(0, len(values), CHUNK):
        best = max(best, max_lanes(load(values, j, CHUNK)))
    for j in range(0, len(values), CHUNK):
        store(values, j, load(values, j, CHUNK) - best)
    return best


@inline
def _trace_back(scores: Floats, origins: NDArray[Any], flags: NDArray[np.uint8], last: int, states: Numbers) -> float:
    state: Any = 0
    for j in range(1, len(scores)):
        state = j if scores[j] > scores[state] else state
    score, states[last] = scores[state], state
    while not flags[last] & START:
        state = np.int64(load_one(origins, (last, state)))
        last -= 1
        states[last] = state
    return score


@kernel
def find_paths(
    start: int,
    stop: int,
    walker: Walker,
    source: Any,
    flags: NDArray[np.uint8],
    bounds: Numbers,
    chain: Floats,
    origins: NDArray[Any],
    states: Numbers,
    fits: Floats,
) -> None:
    """Viterbi's (1967) likeliest states for some parts, which begin at the rows `bounds`, and their log probability.

    Of equally likely paths, that with the lowest last state is taken, and then that with the highest earlier ones.
    """
    shares, scores, width = walker.track.tile.shares, walker.latest, chain.shape[1]
    for part in range(start, stop):
        for first in range(bounds[part], bounds[part + 1], TILE):
            count = min(bounds[part + 1] - first, TILE)
            outliers = emit_in_order(source, flags, walker.track, first, count)
            fits[part] += outliers
            for row in range(first, first + count):
                now, fresh = row & 1, load_one(flags, row) & START
                for j in range(0, width, CHUNK):
                    best = load(chain, (width, j), CHUNK)
                    if not fresh:
                        best, origin = splat(-np.inf, CHUNK), splat(np.int64(0), CHUNK)
                        for i in range(len(shares)):
                            score = load(chain, (i, j), CHUNK) + load_one(scores, (1 - now, i))
                            origin, best = where(score >= best, i, origin), maximum(score, best)
                        store(origins, (row, j), convert(origin, origins.dtype.type))
                    store(scores, (now, j), best + _likelihoods(shares, j, row - first))
                if outliers:  # The state that suits an outlier best may be out of reach.
                    fits[part] += _level(scores[now])
                if _ends(flags, row):
                    fits[part] += _trace_back(scores[now], origins, flags, row, states)


@inline
def _exp(x: Any) -> Any:
    return exp2(x * (1 / LN2))


@inline
def _times_chain(values: Floats, k: int, chain: Floats, j: int) -> Any:
    """For a chunk of the chain's columns, the logarithm of the sum over the states of value times probability."""
    best, total = splat(_LOWEST, CHUNK), splat(0.0, CHUNK)
    for i in range(k):
        best = maximum(load(chain, (i, j), CHUNK) + load_one(values, i), best)
    for i in range(k):
        total += _exp(load(chain, (i, j), CHUNK) + load_one(values, i) - best)
    return where(total > 0.0, multiply_add(log2(total), LN2, best), -np.inf)


@inline
def _exponentiate(logs: Floats, values: Floats) -> float:
    total = splat(0.0, CHUNK)
    for j in range(0, len(logs), CHUNK):
        numbers = _exp(load(logs, j, CHUNK))
        store(values, j, numbers)
        total += numbers
    return sum_lanes(total)


class Walk(NamedTuple):
    """What to do, and where the results go."""

    flags: NDArray[np.uint8]
    bounds: Numbers
    """The first row of each part."""
    chain: Floats
    reverse: Floats
    """The transitions by (next state, state)."""
    forward: Floats
    """By (row, state)."""
    fits: Floats
    moves: Floats
    """By part, laid out as the chain: how often each move was made."""


@inline
def _step_back(task: Walk, row: int, place: int, shares: Floats, latest: Floats, moves: Floats) -> None:
    """Turn a step's likelihoods into posteriors, given in `latest[0]` the next step's likelihoods times its future."""
    k, width, arrivals, future, posterior = len(shares), latest.shape[1], latest[0], latest[1], latest[2]
    last = _ends(task.flags, row)
    for j in range(0, width, CHUNK):
        store(future, j, splat(0.0, CHUNK) if last else _times_chain(arrivals, k, task.reverse, j))
        store(posterior, j, load(future, j, CHUNK) + load(task.forward, (row, j), CHUNK))
    shift = _level(posterior)
    scale = 1 / _exponentiate(posterior, posterior)
    for j in range(0, width, CHUNK):
        for i in range(0 if last else k):
            logs = load(arrivals, j, CHUNK) + load(task.chain, (i, j), CHUNK) + (task.forward[row, i] - shift)
            store(moves, (i, j), multiply_add(_exp(logs), scale, load(moves, (i, j), CHUNK)))
        store(arrivals, j, load(future, j, CHUNK) - shift + _likelihoods(shares, j, place))
    for j in range(k):
        shares[j, place] = posterior[j] * scale if posterior[j] > UNSEEN else 0.0
        if task.flags[row] & START:
            moves[width, j] += posterior[j] * scale


@inline
def _walk_forward(source: Any, task: Walk, part: int, walker: Walker) -> float:
    shares, width, fit = walker.track.tile.shares, task.chain.shape[1], 0.0
    for first in range(task.bounds[part], task.bounds[part + 1], TILE):
        count = min(task.bounds[part + 1] - first, TILE)
        fit += emit_in_order(source, task.flags, walker.track, first, count)
        for row in range(first, first + count):
            for j in range(0, width, CHUNK):
                prediction = load(task.chain, (width, j), CHUNK)
                if not task.flags[row] & START:
                    prediction = _times_chain(task.forward[row - 1], len(shares), task.chain, j)
                store(task.forward, (row, j), prediction + _likelihoods(shares, j, row - first))
            fit += _level(task.forward[row])
            if not fit > -np.inf:
                return -np.inf
            if _ends(task.flags, row):
                fit += math.log(_exponentiate(task.forward[row], walker.latest[0]))
    return fit


@kernel
def sweep_sequences(start: int, stop: int, walker: Walker, source: Any, sink: Any, task: Walk) -> None:
    """Go through the sequences of some parts. A part with a sequence that cannot happen gets only minus infinity."""
    shares = walker.track.tile.shares
    for part in range(start, stop):
        task.fits[part] = _walk_forward(source, task, part, walker)
        for end in range(task.bounds[part + 1] if task.fits[part] > -np.inf else 0, task.bounds[part], -TILE):
            first = max(end - TILE, task.bounds[part])
            emit_in_order(source, task.flags, walker.track, first, end - first)
            for row in range(end - 1, first - 1, -1):
                _step_back(task, row, row - first, shares, walker.latest, task.moves[part])
            collect(sink, part, walker.track, 0, -(-(end - first) // STRIP) * STRIP)
