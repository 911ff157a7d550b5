"""What every pass along a chain begins and ends with: the steps' log likelihoods, and what their posteriors go to."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline
from leiju.kernels.gaussians.densities import measure
from leiju.kernels.gaussians.moments import ADDERS, add_moments
from leiju.kernels.gaussians.tile import STRIP, Floats, Tile
from leiju.kernels.memory import gather, load, load_one, store, store_first
from leiju.kernels.points import CHUNK
from leiju.kernels.transposing import turned_square
from leiju.kernels.variants import by_class
from leiju.kernels.vectors import bits, convert, lane_numbers, maximum, minimum, splat, sum_lanes, where

Numbers = NDArray[np.int64]

START, MISSING, OUTSIDE = 1, 2, 4
"""Flags for a step: it begins a sequence; nothing was observed; it is not to be counted."""

UNSEEN = 2.0**-150
"""A posterior counts as zero below this."""

_OUTLYING = -1e4


class Track(NamedTuple):
    """A tile, with the row that each place holds and its flags."""

    tile: Tile
    rows: Numbers
    flags: Numbers


class Readings(NamedTuple):
    """Rows of numbers, and a Gaussian for each state. A missing step holds any fair values."""

    X: Floats
    model: Any


class Symbols(NamedTuple):
    """A symbol for each step, and their log probabilities by (state, symbol). A missing step holds any symbol."""

    symbols: Numbers
    logs: Floats


class Counts(NamedTuple):
    """The summed posteriors by (part, symbol, state), with the states padded to whole chunks."""

    symbols: Numbers
    sums: Floats


class Posteriors(NamedTuple):
    """The posteriors by (row, state). If it is empty they are dropped."""

    values: Floats


@inline
def _emit_readings(source: Readings, tile: Tile, rows: Numbers, place: int) -> Any:
    width = source.X.shape[1]
    for at in range(place, place + STRIP, CHUNK):
        starts = load(rows, at, CHUNK) * width
        for j in range(width):
            store(tile.columns, (j, at), gather(source.X, starts + j))
    return measure(source.model, tile, place)


@inline
def _emit_symbols(source: Symbols, tile: Tile, rows: Numbers, place: int) -> Any:
    k, count = source.logs.shape
    for at in range(place, place + STRIP, CHUNK):
        symbols = gather(source.symbols, load(rows, at, CHUNK))
        for c in range(k):
            store(tile.shares, (c, at), gather(source.logs, symbols + c * count))
    best = splat(-np.inf, STRIP)
    for c in range(k):
        best = maximum(load(tile.shares, (c, place), STRIP), best)
    return best


_emit = by_class({Readings: _emit_readings, Symbols: _emit_symbols})


@inline
def _blank_missing(shares: Floats, flags: Numbers, place: int) -> Any:
    missing = load(flags, place, STRIP) & MISSING != 0
    for c in range(len(shares) if bits(missing) else 0):
        store(shares, (c, place), where(missing, 0.0, load(shares, (c, place), STRIP)))
    return missing


@inline
def emit(source: Any, track: Track, place: int) -> Any:
    """Write a strip's log likelihoods as its shares, and return each step's greatest. A missing step's are zero."""
    best = _emit(source, track.tile, track.rows, place)
    return where(_blank_missing(track.tile.shares, track.flags, place), 0.0, best)


@inline
def emit_in_order(source: Any, flags: NDArray[np.uint8], track: Track, first: int, count: int) -> float:
    """`emit` for `count` rows from `first` on, a tile at most. An outlier's log likelihoods would swamp all that they
    are added to, so its greatest is taken off them. Return the sum of what was taken off."""
    shares, taken = track.tile.shares, 0.0
    for place in range(0, count, STRIP):
        for at in range(place, place + STRIP, CHUNK):
            places = convert(lane_numbers(CHUNK), np.int64) + at
            rows = minimum(places, count - 1) + first
            store(track.rows, at, rows)
            store(track.flags, at, where(places < count, convert(gather(flags, rows), np.int64), OUTSIDE | MISSING))
        best = emit(source, track, place)
        if bits(best < _OUTLYING):
            best = where(best < _OUTLYING, best, 0.0)
            taken += sum_lanes(best)
            for c in range(len(shares)):
                store(shares, (c, place), load(shares, (c, place), STRIP) - best)
    return taken


@inline
def _collect_moments(sink: Any, part: int, track: Track, first: int, stop: int) -> None:
    for place in range(first, stop, STRIP):
        _blank_missing(track.tile.shares, track.flags, place)
    add_moments(sink, part, track.tile, first, stop)


@inline
def _collect_counts(sink: Counts, part: int, track: Track, first: int, stop: int) -> None:
    for place in range(first, stop, CHUNK):
        for c in range(0, sink.sums.shape[2], CHUNK):
            square = turned_square(track.tile.shares, c, place)
            for i in range(CHUNK):
                if not load_one(track.flags, place + i) & (MISSING | OUTSIDE):
                    at = part, load_one(sink.symbols, load_one(track.rows, place + i)), c
                    store(sink.sums, at, load(sink.sums, at, CHUNK) + square[i])


@inline
def _collect_posteriors(sink: Posteriors, part: int, track: Track, first: int, stop: int) -> None:
    k = len(track.tile.shares)
    for place in range(first, stop if len(sink.values) else first, CHUNK):
        for c in range(0, k, CHUNK):
            square = turned_square(track.tile.shares, c, place)
            for i in range(CHUNK):
                if not load_one(track.flags, place + i) & OUTSIDE:
                    store_first(sink.values, (load_one(track.rows, place + i), c), k - c, square[i])


collect = by_class(dict.fromkeys(ADDERS, _collect_moments) | {Counts: _collect_counts, Posteriors: _collect_posteriors})
"""`collect(sink, part, track, first, stop)` takes the shares of whole strips, a tile at most, as posteriors. Those of
places outside must be zero."""
