"""The plainest reduction over tiles: keep every distance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.distances import Distance
from leiju.kernels.memory import load, load_first, store_first
from leiju.kernels.tiles import DEPTH, WIDTH, fill_tile, pack_span
from leiju.kernels.vectors import absolute, convert, max_lanes, maximum, min_lanes, minimum, reinterpret, splat


@kernel
def write_distances(
    rows: tuple[int, int],
    columns: tuple[int, int],
    distance: Distance,
    panel: Any,
    across: Any,
    down: Any,
    block: int,
    lower: bool,
    out: NDArray[Any],
) -> None:
    """Set `out[i, j]` to the distance from `across[j]` to `down[i]` in two spans, for `block` values of i at a time.

    With `lower`, entries above the diagonal may be left out.
    """
    for top in range(rows[0], rows[1], block):
        bottom = min(top + block, rows[1])
        for left in range(columns[0], bottom if lower else columns[1], WIDTH):
            width = pack_span(distance, panel, across, left, columns[1])
            for first in range(max(top, left) if lower else top, bottom, DEPTH):
                for j in range(fill_tile(distance, panel, down, first, bottom)):
                    distances = convert(load(panel.tile, (j, 0), WIDTH), out.dtype.type)
                    store_first(out, (first + j, left), width, distances)


@kernel
def mirror(start: int, stop: int, out: NDArray[Any]) -> None:
    """Complete some rows of a symmetric matrix from its lower triangle, in squares that stay in the cache."""
    for top in range(start, stop, 32):
        for left in range(top, len(out), 32):
            for i in range(top, min(top + 32, stop)):
                for j in range(max(left, i + 1), min(left + 32, len(out))):
                    out[i, j] = out[j, i]


@kernel
def survey(start: int, stop: int, values: NDArray[Any]) -> tuple[float, float]:
    """The greatest absolute value, or NaN if there is one; and the least value, or 0 if that is less.

    Read as integers, absolute values keep their order, and NaN comes last.
    """
    largest, least = splat(0, WIDTH), splat(0.0, WIDTH)
    for first in range(start, stop, WIDTH):
        part = load(values, first, WIDTH) if first + WIDTH <= stop else load_first(values, first, stop - first, WIDTH)
        floats = convert(part, np.float64)
        largest, least = maximum(largest, reinterpret(absolute(floats), np.int64)), minimum(floats, least)
    return max_lanes(reinterpret(splat(max_lanes(largest), 1), np.float64)), min_lanes(least)
