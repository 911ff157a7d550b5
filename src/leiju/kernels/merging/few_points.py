"""Core distances and the mutual-reachability tree in one call, for so few rows that calls cost more than pairs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance, finish
from leiju.kernels.memory import load, load_one, scratch, store
from leiju.kernels.merging.triangle import STEP, first_least
from leiju.kernels.tiles import DEPTH, WIDTH, fill_keys, pack_span
from leiju.kernels.vectors import maximum, minimum, splat, where

Floats = NDArray[np.float64]

MOST_ROWS, MOST_RANKED = 384, 32

_RANKED_ROOM = MOST_RANKED * WIDTH


@inline
def _fill(distance: Distance, panel: Any, rows: Any, k: int, matrix: Floats, cores: Floats) -> None:
    """Write all the keys, and the k-th least of each row."""
    size, least = len(matrix), scratch(_RANKED_ROOM, np.float64)
    for at in range(0, matrix.shape[1], WIDTH):
        pack_span(distance, panel, rows, at, size)
        for place in range(k):
            store(least, place * WIDTH, splat(np.inf, WIDTH))
        for first in range(0, size, DEPTH):
            for j in range(fill_keys(distance, panel, rows, first, size)):
                keys = load(panel.tile, (j, 0), WIDTH)
                store(matrix, (first + j, at), keys)
                for place in range(k):
                    held = load(least, place * WIDTH, WIDTH)
                    store(least, place * WIDTH, minimum(held, keys))
                    keys = maximum(held, keys)
        store(cores, at, load(least, (k - 1) * WIDTH, WIDTH))


@kernel
def span_few(distance: Distance, panel: Any, rows: Any, k: int, matrix: Floats, heights: Floats, ends: Any) -> None:
    """Write the core distances in `heights[0]`, and the tree's `ends` with their lengths in `heights[1]` (Prim 1957).

    The rows of `matrix` and `heights` are padded to whole panels. A row in the tree has an infinite floor.
    """
    size, width, cores, keys = len(matrix), matrix.shape[1], heights[0], heights[1]
    floors, reach, via = scratch(MOST_ROWS, np.float64), scratch(MOST_ROWS, np.float64), scratch(MOST_ROWS, np.intp)
    _fill(distance, panel, rows, k, matrix, cores)
    for row in range(width):
        floors[row], reach[row], via[row], keys[row] = cores[row] if row < size else np.inf, np.inf, 0, 0.0
    newest = 0
    for step in range(size - 1):
        floors[newest] = reach[newest] = np.inf
        core, best, firsts = load_one(cores, newest), splat(np.inf, STEP), splat(0, STEP)
        for at in range(0, width, STEP):
            offered = maximum(maximum(load(floors, at, STEP), core), load(matrix, (newest, at), STEP))
            held = load(reach, at, STEP)
            store(via, at, where(offered < held, newest, load(via, at, STEP)))
            held = minimum(offered, held)
            store(reach, at, held)
            best, firsts = minimum(held, best), where(held < best, at, firsts)
        keys[step], newest = first_least(best, firsts)
        ends[step, 0], ends[step, 1] = via[newest], newest
    for at in range(0, heights.size, WIDTH):
        store(heights, at, finish(distance, load(heights, at, WIDTH)))
