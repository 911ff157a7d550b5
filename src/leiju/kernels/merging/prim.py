"""The spanning tree of given distances, each of which is read once (Prim 1957)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.memory import load, load_first, store
from leiju.kernels.merging.triangle import STEP, Roster, Triangle, first_least, withdraw
from leiju.kernels.vectors import maximum, minimum, splat, where

Floats = NDArray[np.float64]


@kernel
def grow_tree(
    start: int,
    stop: int,
    triangle: Triangle,
    roster: Roster,
    cores: Floats,
    reach: Floats,
    via: Any,
    ends: Any,
    keys: Floats,
) -> int:
    """Add the edges numbered from `start`, and return the number of the next. It stops short at an infinite one.

    `reach` starts as infinity and is each row's distance to the tree, at its row `via`; both have `STEP` to spare.
    `cores` may be empty.
    """
    size = len(triangle.offsets)
    for step in range(start, stop):
        newest, best, firsts = ends[step - 1, 1] if step else 0, splat(np.inf, STEP), splat(0, STEP)
        withdraw(triangle, roster, size - step, newest)
        for at in range(0, size, STEP):
            offered, held = load(roster.line, at, STEP), load(reach, at, STEP)
            if len(cores):
                offered = maximum(maximum(load_first(cores, at, size - at, STEP), cores[newest]), offered)
            penalties = load(roster.penalties, at, STEP)
            store(via, at, where(offered < held, newest, load(via, at, STEP)))
            store(reach, at, minimum(offered, held))
            held = minimum(offered, held) + penalties
            best, firsts = minimum(held, best), where(held < best, at, firsts)
        keys[step], row = first_least(best, firsts)
        if keys[step] == np.inf:
            return step
        ends[step, 0], ends[step, 1] = via[row], row
    return stop
