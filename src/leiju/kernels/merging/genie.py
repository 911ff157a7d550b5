"""The order in which the Genie linkage takes the edges of a minimum spanning tree (Gagolewski and others 2016)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.union_find import find, join

Numbers = NDArray[np.intp]


class Census(NamedTuple):
    """The clusters. `sizes` starts as the rows' whole weights, and the last two as zeros."""

    parents: Numbers
    sizes: Numbers
    counts: Numbers
    """How many clusters have each size, up to the sum of all."""
    sums: Numbers
    """A Fenwick tree over the sizes, with a column for clusters and one for their rows."""


@inline
def _count(census: Census, size: int, change: int) -> None:
    census.counts[size] += change
    at = size
    while at < len(census.sums):
        census.sums[at, 0] += change
        census.sums[at, 1] += change * size
        at += at & -at


@inline
def _spread(census: Census, size: int, clusters: int, rows: int) -> int:
    """The sum of the differences between a size and those counted, which are `clusters` of `rows` in all."""
    fewer, their_rows, at = 0, 0, size
    while at:
        fewer, their_rows, at = fewer + census.sums[at, 0], their_rows + census.sums[at, 1], at & (at - 1)
    return size * (2 * fewer - clusters) + rows - 2 * their_rows


@kernel
def order_edges(ends: Numbers, zeros: int, threshold: float, census: Census, nexts: Numbers, order: Numbers) -> None:
    """Take the shortest edge left; but while the sizes' Gini index is above the threshold, that of a smallest cluster.

    The first `zeros` edges join equal rows, and come first whatever the sizes. `nexts` links the edges left, and starts
    as 1, 2, ... with 0 last, where the head is. Sizes only grow, so an edge that touches no smallest cluster need not
    be looked at again until the smallest size changes.
    """
    rows, head = 0, len(ends)
    spread, smallest, cursor = 0, 1, head
    for counted, size in enumerate(census.sizes):
        spread, rows = spread + _spread(census, size, counted, rows), rows + size
        _count(census, size, 1)
    for step in range(len(ends)):
        clusters = len(census.sizes) - step
        forced = step >= zeros and spread > threshold * (clusters - 1) * rows
        while census.counts[smallest] == 0:
            smallest, cursor = smallest + 1, head
        while True:
            edge = nexts[cursor if forced else head]
            a, b = find(census.parents, ends[edge, 0]), find(census.parents, ends[edge, 1])
            first, second = census.sizes[a], census.sizes[b]
            if not forced or min(first, second) == smallest:
                break
            cursor = edge
        nexts[cursor if forced else head], order[step] = nexts[edge], edge
        cursor = head if cursor == edge else cursor
        join(census.parents, a, b)
        census.sizes[min(a, b)] = first + second
        _count(census, first, -1)
        _count(census, second, -1)
        for size, sign in ((first, -1), (second, -1), (first + second, 1)):
            spread += sign * _spread(census, size, clusters - 2, rows - first - second)
        spread -= abs(first - second)
        _count(census, first + second, 1)
