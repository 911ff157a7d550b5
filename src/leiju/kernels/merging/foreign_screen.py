"""Boruvka's search in many columns: screen the pairs on the 16-bit lattice, and measure those that could be best.

A distance on the lattice exceeds the true one by at most 8e, where e is `row_error`: 2e for rounding, and the rest
because rows beyond the ball were drawn in to a little below its surface, and those just inside it were not.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Euclidean
from leiju.kernels.lattice import row_error
from leiju.kernels.memory import aligned, load, load_one, store
from leiju.kernels.merging.boruvka import Forest, is_needy, lower_limit
from leiju.kernels.search.screen import EVERYONE, LANES, NO_ONE, Encoded, merit_floor, merits_of_four
from leiju.kernels.tiles import DEPTH, key_between
from leiju.kernels.vectors import bits, lowest_bit, maximum

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]


class Lanes(NamedTuple):
    """One thread's working space: a panel of rows as in `Sieve`, and what each has found."""

    panel: NDArray[np.int32]
    merits: NDArray[np.int32]
    floors: NDArray[np.int32]
    components: NDArray[np.int32]
    rows: Numbers
    partners: Numbers
    credit: Numbers
    """How many more pairs the lane may measure. One that runs out is in a crowd that the lattice cannot resolve."""
    keys: Floats

    @classmethod
    def empty(cls, words: int) -> "Lanes":
        """Room for rows of so many words."""
        panel, merits, floors, components = (
            aligned(shape, np.int32) for shape in ((words, LANES), (4, LANES), (LANES,), (LANES,))
        )
        rows, partners, credit = np.empty((3, LANES), np.intp)
        return cls(panel, merits, floors, components, rows, partners, credit, np.empty(LANES))


@inline
def _take_needy(forest: Forest, lanes: Lanes, words: NDArray[np.int32], row: int, stop: int) -> tuple[int, int]:
    count = 0
    while row < stop and count < LANES:
        lanes.rows[count] = row
        count, row = count + is_needy(forest, row), row + 1
    for lane in range(LANES if count else 0):
        own = lanes.rows[min(lane, count - 1)]
        lanes.floors[lane], lanes.components[lane] = EVERYONE if lane < count else NO_ONE, forest.components[own]
        lanes.keys[lane], lanes.partners[lane], lanes.credit[lane] = np.inf, -1, 50 + len(words) // 64
        for word in range(len(lanes.panel)):
            store(lanes.panel, (word, lane), load(words, (own, word), 1))
    return count, row


@kernel
def _measure(lanes: Lanes, rows: Any, first: int, count: int, scale: float, forest: Forest) -> None:
    """References come in rising order, so only a lower key counts, and none can be lower than a lane's own core."""
    margin = 8 * row_error(rows.shape[1])
    for other in range(first, first + count):
        near = load(lanes.merits, (other - first, 0), LANES) >= load(lanes.floors, 0, LANES)
        places = bits(near & (load(lanes.components, 0, LANES) != load_one(forest.components, other)))
        while places:
            lane = lowest_bit(places)
            places &= places - 1
            own = lanes.rows[lane]
            if forest.cores[other] >= lanes.keys[lane]:
                continue
            key = max(key_between(Euclidean(1.0), rows, own, rows, other), forest.cores[own], forest.cores[other])
            lanes.credit[lane] -= 1
            if key < lanes.keys[lane]:
                lanes.keys[lane], lanes.partners[lane] = key, other
                lanes.floors[lane] = merit_floor(lanes.panel[0, lane], np.sqrt(key) * scale + margin)
            if lanes.credit[lane] < 0 or key == forest.cores[own]:
                lanes.floors[lane] = NO_ONE


@inline
def _is_open(lanes: Lanes, count: int, least_core: float, forest: Forest) -> bool:
    """Whether a row of at least some core could still serve any lane."""
    for lane in range(count):
        limit = load_one(forest.limits, load_one(lanes.components, lane))
        if lanes.floors[lane] != NO_ONE and least_core < lanes.keys[lane] and least_core <= limit:
            return True
    return False


@kernel
def search_foreign(
    start: int, stop: int, lanes: Lanes, own: Encoded, varying: Numbers, scale: float, tiles: Floats, forest: Forest
) -> None:
    """Like `search_rows`, for sums of squares. A row that the lattice is too coarse for stays needy."""
    size = len(own.words)
    while start < stop:
        count, start = _take_needy(forest, lanes, own.words, start, stop)
        passed = np.inf
        for first in range(0, size if count else 0, 4):
            if first % DEPTH == 0 and not _is_open(lanes, count, tiles[first // DEPTH], forest):
                passed = tiles[first // DEPTH]
                break
            m0, m1, m2, m3 = merits_of_four(lanes.panel, own.words, varying, first)
            if bits(maximum(maximum(m0, m1), maximum(m2, m3)) >= load(lanes.floors, 0, LANES)):
                store(lanes.merits, (0, 0), m0)
                store(lanes.merits, (1, 0), m1)
                store(lanes.merits, (2, 0), m2)
                store(lanes.merits, (3, 0), m3)
                _measure(lanes, own.rows, first, min(4, size - first), scale, forest)
        for lane in range(count):
            row, key = lanes.rows[lane], lanes.keys[lane]
            lower_limit(forest, forest.components[row], key)
            if lanes.credit[lane] >= 0:
                sure = key <= max(passed, forest.cores[row])
                forest.keys[row] = key if sure else max(passed, forest.keys[row])
                forest.partners[row] = lanes.partners[lane] if sure else -1
