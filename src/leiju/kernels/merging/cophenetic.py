"""The sums for the correlation between distances and a tree's heights, in one walk over tiles."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.distances import Distance
from leiju.kernels.memory import load, load_one
from leiju.kernels.tiles import DEPTH, WIDTH, fill_tile, pack_span
from leiju.kernels.vectors import convert, lane_numbers, multiply_add, splat, sum_lanes, where

Floats = NDArray[np.float64]


class Seams(NamedTuple):
    """For each leaf from the left, the merge that joins it to the one before. Leaves meet at the last between them."""

    steps: NDArray[np.intp]
    heights: Floats
    """Less their mean over all pairs."""


@kernel
def sum_products(
    start: int, stop: int, distance: Distance, panel: Any, rows: Any, seams: Seams, typical: float, sums: Floats
) -> None:
    """For each panel, sum d, d * d and d * h over the later leaves, where d is the distance over `typical`, less 1."""
    size = len(seams.steps)
    for left in range(start, stop, WIDTH):
        pack_span(distance, panel, rows, left, size)
        own, latest = convert(lane_numbers(WIDTH), np.int64) + left, splat(-1, WIDTH)
        heights = plain = squares = products = splat(0.0, WIDTH)
        for first in range(left, size, DEPTH):
            for j in range(fill_tile(distance, panel, rows, first, size)):
                later, step = own < first + j, load_one(seams.steps, first + j)
                rises = later & (latest < step)
                latest, heights = where(rises, step, latest), where(rises, load_one(seams.heights, first + j), heights)
                d = where(later, multiply_add(load(panel.tile, (j, 0), WIDTH), 1 / typical, -1.0), 0.0)
                plain, squares, products = plain + d, multiply_add(d, d, squares), multiply_add(d, heights, products)
        row = sums[left // WIDTH]
        row[0], row[1], row[2] = sum_lanes(plain), sum_lanes(squares), sum_lanes(products)
