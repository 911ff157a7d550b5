"""Looking through a panel of candidates at a time for one whose swap may gain, with no matrix of distances.

The change in cost only rises with the distances. So lower bounds on them will do, if the finds are checked.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance, finish
from leiju.kernels.kdtree import Tree, box_keys
from leiju.kernels.medoids.swaps import BAR, Ranking, swap_terms
from leiju.kernels.memory import load, load_one, store
from leiju.kernels.tiles import DEPTH, WIDTH, fill_tile, pack
from leiju.kernels.vectors import (
    bits,
    convert,
    lowest_bit,
    maximum,
    minimum,
    multiply_add,
    multiply_add_pairs,
    reinterpret,
    splat,
    sqrt,
)


class Boxes(NamedTuple):
    """Nodes of a kd-tree that hold all the rows between them, and the greatest reach of a row in each."""

    tree: Tree
    nodes: NDArray[np.intp]
    reaches: NDArray[np.float64]
    distance: Distance
    panel: Any
    """One thread's candidates again, for the true distance."""


class LatticeBound(NamedTuple):
    """A lower bound on the Euclidean distance, or on its square, from rows on the 16-bit lattice.

    Each float64 holds two of a row's words; the first holds half the squared length alone.
    """

    error: float
    """How much rounding can have lengthened a distance on the lattice."""
    step: float
    squared: bool

    def begin(self, zeros: Any) -> Any:
        return reinterpret(zeros, np.int32)

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        x, y = reinterpret(a, np.int32), reinterpret(b, np.int32)
        return multiply_add_pairs(x, y, total) if column else total - x - y

    def settle(self, total: Any) -> Any:
        both = reinterpret(total, np.int64)
        half = convert(convert(both + (both >> 32), np.int32), np.float32)
        length = sqrt(maximum(multiply_add(half, -2.0, -2.0), 0.0))  # The two halves were rounded up.
        bound = convert(maximum(length - self.error, 0.0), np.float64) * self.step
        return bound * bound if self.squared else bound


@inline
def _add_rows(distance: Distance, panel: Any, rows: Any, start: int, stop: int, ranking: Ranking, changes: Any) -> Any:
    shared = splat(0.0, WIDTH)
    for first in range(start, stop, DEPTH):
        for j in range(fill_tile(distance, panel, rows, first, stop)):
            weight, at = load_one(ranking.weights, first + j), (load_one(ranking.labels, first + j), 0)
            nearest, reach = load_one(ranking.nearest, first + j), load_one(ranking.reaches, first + j)
            common, own = swap_terms(load(panel.tile, (j, 0), WIDTH), nearest, reach)
            shared = multiply_add(common, weight, shared)
            store(changes, at, multiply_add(own, weight, load(changes, at, WIDTH)))
    return shared


@inline
def _least_changes(distance: Distance, panel: Any, rows: Any, boxes: Any, ranking: Ranking, changes: Any) -> Any:
    for medoid in range(len(changes)):
        store(changes, (medoid, 0), splat(ranking.losses[medoid], WIDTH))
    if boxes is None:
        shared = _add_rows(distance, panel, rows, 0, rows.shape[0], ranking, changes)
    else:
        shared, tree = splat(0.0, WIDTH), boxes.tree
        store(boxes.panel.numbers, 0, load(panel.numbers, 0, WIDTH))
        pack(boxes.distance, boxes.panel, tree.rows, WIDTH)
        for box, node in enumerate(boxes.nodes):
            # No row of a box matters to a candidate that is as far from the box as any of them reaches.
            keys = box_keys(boxes.distance, tree, node, boxes.panel.values)
            if bits(finish(boxes.distance, keys) < boxes.reaches[box]):
                shared += _add_rows(distance, panel, rows, tree.starts[node], tree.stops[node], ranking, changes)
    least = load(changes, (0, 0), WIDTH)
    for medoid in range(1, len(changes)):
        least = minimum(load(changes, (medoid, 0), WIDTH), least)
    return shared + least


@kernel
def screen_swaps(
    start: int,
    step: int,
    limit: NDArray[np.intp],
    ranking: Ranking,
    distance: Distance,
    panel: Any,
    rows: Any,
    boxes: Boxes | None,
    order: NDArray[np.intp],
    changes: NDArray[np.float64],
) -> int:
    """Like `find_swap` for swaps that may gain, with a panel of turns from every `step`th."""
    first = start
    while first < limit[0]:
        for place in range(WIDTH):
            panel.numbers[place] = order[(first + place) % len(order)]
        pack(distance, panel, rows, WIDTH)
        places = bits(_least_changes(distance, panel, rows, boxes, ranking, changes) < ranking.figures[BAR])
        while places:
            place, places = lowest_bit(places), places & (places - 1)
            if ranking.medoids[ranking.labels[panel.numbers[place]]] != panel.numbers[place]:
                limit[0] = min(limit[0], first + place)
                return first + place
        first += step
    return first
