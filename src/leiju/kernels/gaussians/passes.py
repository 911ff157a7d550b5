"""The passes of a Gaussian mixture over its rows. Shares are found for a tile and used while they are in the cache."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.exponentials import exp2, log2
from leiju.kernels.gaussians.densities import MEASURES, measure
from leiju.kernels.gaussians.moments import add_moments
from leiju.kernels.gaussians.tile import NEGLIGIBLE, STRIP, TILE, Floats, Tile
from leiju.kernels.memory import load, load_first, store, store_first
from leiju.kernels.points import CHUNK
from leiju.kernels.transposing import turned_square
from leiju.kernels.variants import by_class
from leiju.kernels.vectors import convert, lane_numbers, min_lanes, multiply_add, splat, sum_lanes, where

LN2 = math.log(2)


class Labelled(NamedTuple):
    """In place of Gaussians: each row belongs wholly to the component that is named."""

    labels: NDArray[np.int32]


TOGETHER = Labelled(np.empty(0, np.int32))
"""All rows belong to component 0."""


class Ratings(NamedTuple):
    """What is asked of each row. An empty array is left out."""

    labels: NDArray[np.int64]
    densities: Floats
    shares: NDArray[Any]


@inline
def read_strip(X: NDArray[Any], row: int, columns: Floats, place: int) -> None:
    """Copy a strip of rows to the tile. Past the end of X, the last row repeats."""
    for at in range(0, STRIP, CHUNK):
        for column in range(0, X.shape[1], CHUNK):
            square = turned_square(X, row + at, column)
            for i in range(CHUNK):
                store(columns, (column + i, place + at), square[i])
    for at in range(max(len(X) - row, 0), STRIP):
        for column in range(X.shape[1]):
            columns[column, place + at] = X[len(X) - 1, column]


@inline
def exponentiate(shares: Floats, place: int, best: Any) -> Any:
    """Turn a strip's log densities into densities relative to the best, and return their sum."""
    total = splat(0.0, STRIP)
    for c in range(len(shares)):
        relative = exp2((load(shares, (c, place), STRIP) - best) * (1 / LN2))
        store(shares, (c, place), relative)
        total += relative
    return total


@inline
def _share_by_density(model: Any, tile: Tile, row: int, place: int, weights: Any) -> Any:
    best = measure(model, tile, place)
    total = exponentiate(tile.shares, place, best)
    scales = weights / total
    for c in range(len(tile.shares)):
        relative = load(tile.shares, (c, place), STRIP)
        store(tile.shares, (c, place), where(relative > NEGLIGIBLE, relative * scales, 0.0))
    return multiply_add(log2(total), LN2, best) * weights


@inline
def _share_by_label(model: Labelled, tile: Tile, row: int, place: int, weights: Any) -> Any:
    labels = splat(np.int32(0), STRIP)
    if row < len(model.labels):
        labels = load_first(model.labels, row, len(model.labels) - row, STRIP)
    for c in range(len(tile.shares)):
        store(tile.shares, (c, place), where(labels == c, weights, 0.0))
    return splat(0.0, STRIP)


_share_out = by_class(dict.fromkeys(MEASURES, _share_by_density) | {Labelled: _share_by_label})


@kernel
def sum_moments(
    start: int,
    stop: int,
    tile: Tile,
    X: NDArray[Any],
    weights: Floats,
    model: Any,
    size: int,
    totals: Any,
    fits: Floats,
) -> None:
    """Add up the moments and the weighted log densities, apart for every `size` rows. No weights means all ones."""
    for first in range(start, stop, TILE):
        count, fit = -(-min(stop - first, TILE) // STRIP) * STRIP, splat(0.0, STRIP)
        for place in range(0, count, STRIP):
            row = first + place
            if len(weights):
                present = load_first(weights, row, stop - row, STRIP)
            else:
                present = where(lane_numbers(STRIP) < max(min(stop - row, STRIP), 0), splat(1.0, STRIP), 0.0)
            read_strip(X, row, tile.columns, place)
            fit += _share_out(model, tile, row, place, present)
        fits[first // size] += sum_lanes(fit)
        add_moments(totals, first // size, tile, 0, count)


@inline
def _write_shares(shares: Floats, out: NDArray[Any], row: int, count: int) -> None:
    for place in range(0, count, CHUNK):
        for c in range(0, len(shares), CHUNK):
            square = turned_square(shares, c, place)
            for i in range(min(CHUNK, count - place)):
                store_first(out, (row + place + i, c), len(shares) - c, convert(square[i], out.dtype.type))


@kernel
def rate_rows(start: int, stop: int, tile: Tile, X: NDArray[Any], model: Any, out: Ratings) -> bool:
    """Write each row's likeliest component, log density or shares. Return whether every density could be found."""
    shares, finite = tile.shares, True
    for row in range(start, stop, STRIP):
        read_strip(X, row, tile.columns, 0)
        best = measure(model, tile, 0)
        finite &= min_lanes(best) > -np.inf
        if len(out.labels):
            labels = splat(np.int64(0), STRIP)
            for c in range(len(shares) - 1, -1, -1):
                labels = where(load(shares, (c, 0), STRIP) == best, c, labels)
            store_first(out.labels, row, stop - row, labels)
        if len(out.densities) or len(out.shares):
            total = exponentiate(shares, 0, best)
            if len(out.densities):
                store_first(out.densities, row, stop - row, multiply_add(log2(total), LN2, best))
            if len(out.shares):
                scales = 1.0 / total
                for c in range(len(shares)):
                    store(shares, (c, 0), load(shares, (c, 0), STRIP) * scales)
                _write_shares(shares, out.shares, row, min(stop - row, STRIP))
    return finite
