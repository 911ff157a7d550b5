"""Nearest neighbours from tiles: of all the references, or of those leaves of a kd-tree that some lane needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance
from leiju.kernels.kdtree import LEAF, MOST_LEVELS, Tree, box_keys
from leiju.kernels.memory import load, load_one, scratch, store, store_first
from leiju.kernels.search.shortlist import Neighbours, Shortlist, clear, deliver, offer_tile, precedes, settle_all
from leiju.kernels.tiles import DEPTH, WIDTH, fill_keys, pack
from leiju.kernels.vectors import bits, lowest_bit, splat

Numbers = NDArray[np.intp]

_SIDE_BY_SIDE = 16


@inline
def _take_queries(distance: Distance, panel: Any, queries: Any, chosen: Numbers, first: int, best: Shortlist) -> int:
    count = min(WIDTH, len(chosen) - first)
    for lane in range(count):
        panel.numbers[lane] = chosen[first + lane]
    pack(distance, panel, queries, count)
    clear(best)
    return count


@inline
def _scan(distance: Distance, panel: Any, rows: Any, numbers: Numbers, start: int, stop: int, best: Shortlist) -> None:
    for first in range(start, stop, DEPTH):
        offer_tile(best, panel.tile, fill_keys(distance, panel, rows, first, stop), numbers, first)


@kernel
def search_all(
    chosen: Numbers,
    distance: Distance,
    panel: Any,
    queries: Any,
    references: Any,
    numbers: Numbers,
    best: Shortlist,
    found: Neighbours,
) -> None:
    """Answer the chosen queries from every reference."""
    for first in range(0, len(chosen), WIDTH):
        count = _take_queries(distance, panel, queries, chosen, first, best)
        _scan(distance, panel, references, numbers, 0, len(numbers), best)
        deliver(best, panel.numbers, count, found)


@kernel
def find_homes(start: int, stop: int, tree: Tree, queries: NDArray[Any], k: int, homes: Numbers) -> None:
    """The node that each query falls in, of the smallest that have leaves enough for k rows. No two of them overlap.

    Several queries go down side by side, so that their loads overlap. A left child has half of its parent's leaves,
    rounded down, so the way follows from the cuts alone.
    """
    nodes, sizes = scratch(_SIDE_BY_SIDE, np.intp), scratch(_SIDE_BY_SIDE, np.intp)
    fewest, leaves = (k + LEAF - 1) // LEAF, (len(tree.cuts) + 1) // 2
    for first in range(start, stop, _SIDE_BY_SIDE):
        count, largest = min(_SIDE_BY_SIDE, stop - first), leaves
        store(nodes, 0, splat(0, _SIDE_BY_SIDE))
        store(sizes, 0, splat(leaves, _SIDE_BY_SIDE))
        while largest >> 1 >= fewest:
            for place in range(count):
                node, size = load_one(nodes, place), load_one(sizes, place)
                half = size >> 1
                beyond = load_one(queries, (first + place, load_one(tree.columns, node))) > load_one(tree.cuts, node)
                store(nodes, place, splat(node + (half >= fewest) * (1 + beyond * (2 * half - 1)), 1))
                store(sizes, place, splat(half + beyond * (size & 1), 1))
            largest -= largest >> 1
        store_first(homes, first, count, load(nodes, 0, _SIDE_BY_SIDE))


@kernel
def sort_by_home(homes: Numbers, counts: Numbers, order: Numbers) -> None:
    """A counting sort, given a zero for each node."""
    for home in homes:
        counts[home] += 1
    total = 0
    for node in range(len(counts)):
        counts[node], total = total, total + counts[node]
    for query, home in enumerate(homes):
        order[counts[home]] = query
        counts[home] += 1


@kernel
def search_tree(
    chosen: Numbers,
    distance: Distance,
    panel: Any,
    queries: NDArray[Any],
    tree: Tree,
    homes: Numbers,
    best: Shortlist,
    found: Neighbours,
) -> int:
    """Answer the chosen queries, which are sorted by home, and return how many references the panels met in all.

    A panel first scans its lanes' homes, which gives each a fair bound, and then makes one walk for all of them. It
    passes over a node when no row there could precede any lane's worst: not even one on the box, with the node's
    earliest number. The second part keeps a heap of equal rows from being scanned more than once.
    """
    stack, scanned, met = scratch(MOST_LEVELS, np.intp), scratch(WIDTH, np.intp), 0
    for first in range(0, len(chosen), WIDTH):
        count = _take_queries(distance, panel, queries, chosen, first, best)
        for lane in range(WIDTH):
            node = scanned[lane] = homes[panel.numbers[lane]]
            if lane == 0 or node != scanned[lane - 1]:
                _scan(distance, panel, tree.rows, tree.order, tree.starts[node], tree.stops[node], best)
                met += tree.stops[node] - tree.starts[node]
        settle_all(best)
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = load_one(stack, depth)
            keys, earliest = box_keys(distance, tree, node, panel.values), load_one(tree.earliest, node)
            needy = bits(precedes(keys, earliest, load(best.keys, 0, WIDTH), load(best.numbers, 0, WIDTH)))
            if not needy or bits(load(scanned, 0, WIDTH) == node):
                continue
            right = load_one(tree.rights, node)
            if right:
                value = load_one(panel.values, (load_one(tree.columns, node), lowest_bit(needy)))
                near = right if value > load_one(tree.cuts, node) else node + 1
                stack[depth], stack[depth + 1] = node + 1 + right - near, near
                depth += 2
            else:
                _scan(distance, panel, tree.rows, tree.order, tree.starts[node], tree.stops[node], best)
                met += tree.stops[node] - tree.starts[node]
        deliver(best, panel.numbers, count, found)
    return met
