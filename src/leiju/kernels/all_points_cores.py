"""DBCV's core distance: the power mean, of exponent minus the dimension, of a row's distances within its cluster."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance, finish
from leiju.kernels.memory import load, load_one, store, store_first
from leiju.kernels.tiles import DEPTH, WIDTH, fill_keys, pack_span
from leiju.kernels.vector_math import power
from leiju.kernels.vectors import bits, maximum, minimum, multiply_add, splat, where

Floats = NDArray[np.float64]

_FAR = 1e308


@inline
def _least(tile: Floats, count: int) -> Any:
    least = splat(np.inf, WIDTH)
    for j in range(count):
        least = minimum(load(tile, (j, 0), WIDTH), least)
    return least


@inline
def _strike_copies(panel: Any, first: int, count: int, weights: Floats, struck: Any, firsts: Any) -> Any:
    """Move each lane's own row and its copies to infinity. Returns their weight so far, and the first of them."""
    numbers = load(panel.numbers, 0, WIDTH)
    for j in range(count):
        values = load(panel.tile, (j, 0), WIDTH)
        same = (values == 0.0) | (numbers == first + j)
        store(panel.tile, (j, 0), where(same, np.inf, values))
        struck = where(same, struck + load_one(weights, first + j), struck)
        firsts = where(same, minimum(firsts, first + j), firsts)
    return struck, firsts


@kernel
def all_points_cores(
    start: int,
    stop: int,
    distance: Distance,
    panel: Any,
    rows: Any,
    weights: Floats,
    exponent: float,
    by_keys: bool,
    cores: Floats,
    firsts: NDArray[np.intp],
) -> None:
    """Write each row's core distance, which leaves its copies out, and the first row at distance zero from it.

    Each term is a power of the nearest distance so far over another, so none exceeds 1 in any dimension; one too small
    to count is raised short of where it would turn subnormal. Keys that are a power of the distance can serve.
    """
    size, whole, floor = len(weights), 0.0, 1e-100 ** (1 / exponent)
    for row in range(size):
        whole += load_one(weights, row)
    for at in range(start, stop, WIDTH):
        pack_span(distance, panel, rows, at, stop)
        nearest, total, struck = splat(_FAR, WIDTH), splat(0.0, WIDTH), splat(0.0, WIDTH)
        earliest = load(panel.numbers, 0, WIDTH)
        for first in range(0, size, DEPTH):
            count = fill_keys(distance, panel, rows, first, size)
            for j in range(0 if by_keys else count):
                store(panel.tile, (j, 0), finish(distance, load(panel.tile, (j, 0), WIDTH)))
            least = _least(panel.tile, count)
            if bits(least == 0.0) or (at < first + count and first < at + WIDTH):
                struck, earliest = _strike_copies(panel, first, count, weights, struck, earliest)
                least = _least(panel.tile, count)
            if bits(least < nearest):
                total *= power(maximum(minimum(least, nearest) / nearest, floor), exponent)
                nearest = minimum(least, nearest)
            for j in range(count):
                term = power(maximum(floor, nearest / load(panel.tile, (j, 0), WIDTH)), exponent)
                total = multiply_add(term, load_one(weights, first + j), total)
        core = where(nearest < _FAR, nearest * power((whole - struck) / total, 1 / exponent), 0.0)
        store_first(cores, at, stop - at, finish(distance, core) if by_keys else core)
        store_first(firsts, at, stop - at, earliest)
