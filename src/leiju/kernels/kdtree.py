"""The kd-tree: halves of the rows, cut at the median of the widest column, down to leaves of `LEAF` rows.

Nodes are numbered in preorder. So a node's left child is the next node, a subtree is a range of numbers, and going
through the numbers backwards meets children before their parents. Data about nodes goes in arrays beside the tree.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance, add, begin
from leiju.kernels.memory import append_where, load, load_first, load_one, read_only, store, store_first
from leiju.kernels.target import LANES64
from leiju.kernels.threads import parallel_map, spans
from leiju.kernels.tile_shape import WIDTH
from leiju.kernels.vectors import convert, lane_numbers, max_lanes, maximum, min_lanes, minimum, splat, where

LEAF = 16
"""Rows in every leaf but the last."""

MOST_LEVELS = 64
"""A bound on the depth, and so on the stack of a walk."""

_STEP = LANES64


class Tree(NamedTuple):
    """Rows in the order of the leaves, then what is known of each node."""

    rows: NDArray[np.float64]
    order: NDArray[np.intp]
    """The original number of each row. Equal rows keep their original order."""
    starts: NDArray[np.intp]
    stops: NDArray[np.intp]
    """A node holds `rows[start:stop]`."""
    rights: NDArray[np.intp]
    """The right child, or 0 for a leaf."""
    columns: NDArray[np.intp]
    cuts: NDArray[np.float64]
    """The greatest value that the left child has in the column that was cut."""
    lows: NDArray[np.float64]
    highs: NDArray[np.float64]
    """The corners of the smallest box around the node's rows."""
    earliest: NDArray[np.intp]
    """The least original number among them."""

    def frozen(self) -> "Tree":
        """The tree as kernels take it."""
        return Tree._make(map(read_only, self))


@inline
def box_keys(distance: Distance, tree: Tree, node: int, queries: NDArray[np.float64]) -> Any:
    """For each lane of a panel's `values`, the key to the nearest point of a node's box.

    For the `BOXED` distances no row of the node has a lower key, even as rounded, since rounding is monotonic.
    """
    total = begin(distance, splat(0.0, WIDTH))
    for column in range(len(queries)):
        values = load(queries, (column, 0), WIDTH)
        nearest = minimum(maximum(values, load_one(tree.lows, (node, column))), load_one(tree.highs, (node, column)))
        total = add(distance, total, values, nearest, column)
    return total


@inline
def _within(at: int, stop: int) -> Any:
    return convert(lane_numbers(_STEP), np.int64) < stop - at


@inline
def _fit_box(tree: Tree, node: int, table: NDArray[np.float64]) -> int:
    """Set a node's box, and return its widest column."""
    start, stop, widest, width = tree.starts[node], tree.stops[node], 0, 0.0
    for column in range(tree.lows.shape[1]):
        low = high = first = splat(load_one(table, (column, start)), _STEP)
        for at in range(start, stop, _STEP):
            values = where(_within(at, stop), load(table, (column, at), _STEP), first)
            low, high = minimum(low, values), maximum(high, values)
        tree.lows[node, column], tree.highs[node, column] = min_lanes(low), max_lanes(high)
        if max_lanes(high) - min_lanes(low) > width:
            widest, width = column, max_lanes(high) - min_lanes(low)
    return widest


@inline
def _select(values: NDArray[np.float64], rank: int, below: NDArray[np.float64], above: NDArray[np.float64]) -> Any:
    """The value of some rank from 0, and how many of greater rank equal it (Hoare 1961)."""
    count, state = len(values), len(values)
    while True:
        state = state * 6364136223846793005 + 1442695040888963407
        at = (state >> 33 & 0x7FFFFFFF) * count >> 31
        a, b, c = load_one(values, at), load_one(values, at // 2), load_one(values, (at + count) // 2)
        pivot, lower, higher = max(min(a, b), min(max(a, b), c)), 0, 0
        for at in range(0, count, _STEP):
            part = where(_within(at, count), load_first(values, at, count - at, _STEP), pivot)
            lower, higher = (
                append_where(below, lower, part, part < pivot),
                append_where(above, higher, part, part > pivot),
            )
        if rank < lower:
            values, count = below, lower
        elif rank >= count - higher:
            values, rank, count = above, rank - (count - higher), higher
        else:
            return pivot, count - higher - rank - 1


@inline
def _mark_left(values: NDArray[np.float64], cut: float, surplus: int, flags: NDArray[np.uint8]) -> None:
    """Flag the values up to the cut, except the last `surplus` of those that equal it."""
    for at in range(0, len(values), _STEP):
        left = (load_first(values, at, len(values) - at, _STEP) <= cut) & _within(at, len(values))
        store(flags, at, convert(left, np.uint8))
    at = len(values)
    while surplus:
        at -= 1
        equal = load_one(values, at) == cut
        flags[at] -= equal
        surplus -= equal


@inline
def _partition(line: NDArray[np.float64], start: int, stop: int, flags: NDArray[np.uint8], spare: Any) -> None:
    """Move the flagged values to the front, keeping the order. No store reaches past the values already read."""
    left, right = start, 0
    for at in range(start, stop, _STEP):
        values, flagged = load(line, at, _STEP), load(flags, at - start, _STEP) != 0
        left, right = append_where(line, left, values, flagged), append_where(spare, right, values, ~flagged)
    for at in range(left, stop, _STEP):
        store_first(line, at, stop - at, load(spare, at - left, _STEP))


@kernel
def _grow(first: int, last: int, tree: Tree, table: NDArray[np.float64], spare: Any, flags: NDArray[np.uint8]) -> None:
    """Fill in a range of nodes. `table` holds the rows column by column, and then their original numbers."""
    for node in range(first, last):
        start, stop, column = tree.starts[node], tree.stops[node], _fit_box(tree, node, table)
        tree.earliest[node] = table[-1, start]
        leaves = (stop - start + LEAF - 1) // LEAF
        if leaves == 1:
            for row in range(start, stop):
                tree.order[row] = table[-1, row]
                for column in range(len(table) - 1):
                    store(tree.rows, (row, column), load(table, (column, row), 1))
            continue
        middle, right, values = start + leaves // 2 * LEAF, node + leaves // 2 * 2, table[column][start:stop]
        cut, surplus = _select(values, middle - start - 1, spare[0], spare[1])
        _mark_left(values, cut, surplus, flags)
        for line in range(len(table)):
            _partition(table[line], start, stop, flags, spare[0])
        tree.rights[node], tree.columns[node], tree.cuts[node] = right, column, cut
        tree.starts[node + 1], tree.stops[node + 1], tree.starts[right], tree.stops[right] = start, middle, middle, stop


def build_tree(rows: NDArray[Any]) -> Tree:
    """The tree of some finite rows. It is the same at any thread count."""
    (count, columns), nodes = rows.shape, 2 * -(-len(rows) // LEAF) - 1
    table = np.empty((columns + 1, count + _STEP))
    table[:columns, :count], table[columns, :count] = rows.T, np.arange(count)
    starts, stops, rights, cut_columns, earliest = np.zeros((5, nodes), np.intp)
    lows, highs = np.empty((2, nodes, columns))
    placed, order = np.empty(rows.shape), np.empty(count, np.intp)
    tree = Tree(placed, order, starts, stops, rights, cut_columns, np.zeros(nodes), lows, highs, earliest)
    stops[0] = count
    most_for_a_task = max(spans(count, 40 * (columns + 2))[0][1], LEAF)

    def grow(node: int) -> list[int]:
        """Grow a small node's whole subtree, or cut a large node once and return its children."""
        size = int(stops[node] - starts[node])
        whole, room = size <= most_for_a_task, size + _STEP
        last = node + (2 * -(-size // LEAF) - 1 if whole else 1)
        _grow(node, last, tree, table, np.empty((2, room)), np.empty(room, np.uint8))
        return [] if whole else [node + 1, int(rights[node])]

    level = [0]
    while level:
        level = [child for children in parallel_map(grow, level) for child in children]
    return tree
