"""What a walk can be asked, as types. A walk serves a panel of queries at a time:

    open_lanes(question, lanes, numbers)
    if wanted(question, lanes, start, stop):       # the lanes that have a use for these references
        meet(question, lanes, tile, first, count)  # a tile of keys, true wherever the question needs them to be
    close_lanes(question, lanes, numbers, complete)

A lane cares only for keys up to its limit, which a question may lower.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline
from leiju.kernels.distances import overridable
from leiju.kernels.kdtree import LEAF
from leiju.kernels.memory import aligned, load, load_one, store
from leiju.kernels.radius.ties import sorts_first
from leiju.kernels.tile_shape import WIDTH
from leiju.kernels.union_find import find, join_shared
from leiju.kernels.vectors import bits, lowest_bit, minimum, splat, where

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

LIGHT, HEAVY, UNDECIDED = 0, 1, 2

_CLOSED = -1.0


class Lanes(NamedTuple):
    """One thread's working space."""

    limits: Floats
    totals: Floats
    numbers: Numbers

    @classmethod
    def empty(cls) -> "Lanes":
        """Room for one panel."""
        room = aligned((3, WIDTH), np.float64)
        return cls(room[0], room[1], room[2].view(np.intp))


@overridable
def open_lanes(question: Any, lanes: Lanes, numbers: Numbers) -> None:
    """Start on the queries with these numbers, which ascend."""


@overridable
def wanted(question: Any, lanes: Lanes, numbers: Numbers, start: int, stop: int) -> int:
    """As bits, the lanes that may have a use for some references, of which the first starts a leaf."""
    return bits(load(lanes.limits, 0, WIDTH) >= 0.0)


@overridable
def meet(question: Any, lanes: Lanes, tile: Floats, first: int, count: int) -> None:
    """Take in the keys to `count` references from `first` on."""


@overridable
def close_lanes(question: Any, lanes: Lanes, numbers: Numbers, complete: bool) -> None:
    """Write the answers. The walk may have been cut short."""


class Weigh(NamedTuple):
    """Whether the references within the limit weigh as much as is `needed`."""

    weights: Floats
    """Empty for all ones."""
    needed: float
    enough: float
    """The total at which a lane can stop: infinite if a weight is negative."""
    verdicts: NDArray[np.uint8]

    def open_lanes(self, lanes: Lanes, numbers: Numbers) -> None:
        store(lanes.totals, 0, splat(0.0, WIDTH))

    def meet(self, lanes: Lanes, tile: Floats, first: int, count: int) -> None:
        totals, limits = load(lanes.totals, 0, WIDTH), load(lanes.limits, 0, WIDTH)
        for j in range(count):
            weight = load_one(self.weights, first + j) if len(self.weights) else 1.0
            totals = where(load(tile, (j, 0), WIDTH) <= limits, totals + weight, totals)
        store(lanes.totals, 0, totals)
        store(lanes.limits, 0, where(totals >= self.enough, _CLOSED, limits))

    def close_lanes(self, lanes: Lanes, numbers: Numbers, complete: bool) -> None:
        for place in range(WIDTH):
            total = lanes.totals[place]
            self.verdicts[numbers[place]] = total >= self.needed if complete or total >= self.enough else UNDECIDED


@inline
def _is_one_set(parents: Numbers, leaf: int, root: int) -> bool:
    row, stop = leaf * LEAF, min((leaf + 1) * LEAF, len(parents))
    while row < stop and find(parents, row) == root:
        row += 1
    return row == stop


class Join(NamedTuple):
    """Unite the sets of every two rows within the limit. The queries are the references."""

    parents: Numbers
    ends: Numbers
    """For each leaf, one before which all rows from it on are known to be one set. That stays true on any thread."""
    symmetric: bool
    """Whether it is enough for the later row of a pair to meet the earlier."""

    def open_lanes(self, lanes: Lanes, numbers: Numbers) -> None:
        for place in range(WIDTH):
            lanes.numbers[place] = find(self.parents, numbers[place])

    def wanted(self, lanes: Lanes, numbers: Numbers, start: int, stop: int) -> int:
        if self.symmetric and start > load_one(numbers, WIDTH - 1):
            return 0
        root, leaf = find(self.parents, start), start // LEAF
        end = known = load_one(self.ends, leaf)
        while end * LEAF < stop and find(self.parents, end * LEAF) == root:
            further = load_one(self.ends, end)
            if further == end and not _is_one_set(self.parents, end, root):
                break
            end = max(further, end + 1)
        if end > known:
            self.ends[leaf] = end
        return bits(load(lanes.numbers, 0, WIDTH) != (root if end * LEAF >= stop else -1))

    def meet(self, lanes: Lanes, tile: Floats, first: int, count: int) -> None:
        roots, limits = load(lanes.numbers, 0, WIDTH), load(lanes.limits, 0, WIDTH)
        for j in range(count):
            near = bits(load(tile, (j, 0), WIDTH) <= limits)
            if not near:
                continue
            root = find(self.parents, first + j)
            apart = near & bits(roots != root)
            while apart:
                other = load_one(lanes.numbers, lowest_bit(apart))
                united = join_shared(self.parents, root, other)
                roots, root = where((roots == root) | (roots == other), united, roots), united
                store(lanes.numbers, 0, roots)
                apart &= bits(roots != root)


class Nearest(NamedTuple):
    """The nearest reference within the limit, or -1. Of those equally near, the one whose `marks` sort first."""

    marks: Any
    found: Numbers

    def open_lanes(self, lanes: Lanes, numbers: Numbers) -> None:
        store(lanes.numbers, 0, splat(-1, WIDTH))

    def meet(self, lanes: Lanes, tile: Floats, first: int, count: int) -> None:
        least = load(lanes.limits, 0, WIDTH)
        for j in range(count):
            least = minimum(load(tile, (j, 0), WIDTH), least)
        beaten = least < load(lanes.limits, 0, WIDTH)
        store(lanes.numbers, 0, where(beaten, -1, load(lanes.numbers, 0, WIDTH)))
        store(lanes.limits, 0, least)
        for j in range(count):
            level = bits(load(tile, (j, 0), WIDTH) == least)
            while level:
                place = lowest_bit(level)
                level &= level - 1
                if lanes.numbers[place] < 0 or sorts_first(self.marks, first + j, lanes.numbers[place]):
                    lanes.numbers[place] = first + j

    def close_lanes(self, lanes: Lanes, numbers: Numbers, complete: bool) -> None:
        for place in range(WIDTH):
            self.found[numbers[place]] = lanes.numbers[place]
