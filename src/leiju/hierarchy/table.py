"""The merge table, SciPy's `Z`: row i joins two nodes at a height into node n + i, and counts its leaves."""

import heapq
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.spanning_tree import Edges
from leiju.kernels.memory import read_only
from leiju.kernels.merging.tables import find_peaks, find_starts, hand_down, write_table

Table = NDArray[np.float64]
Numbers = NDArray[np.intp]


def merge_table(edges: Edges, size: int | None = None) -> Table:
    """The table that joins the clusters at the ends of each edge, in the order given.

    The edges connect all the rows. If they are more than a tree needs, say how many rows there are.
    """
    size = size or len(edges.lengths) + 1
    table = np.empty((size - 1, 4))
    write_table(edges.ends, edges.lengths, np.arange(size), np.zeros((size, 2), np.int32), table)
    return table


def as_table(tree: Any) -> Table:
    """The merge table of a fitted estimator, or a given one once it is checked."""
    if hasattr(tree, "fit") and not hasattr(tree, "linkage_matrix_"):
        raise ValueError(f"This {type(tree).__name__} has no merge table: fit a hierarchical estimator first.")
    table = np.ascontiguousarray(getattr(tree, "linkage_matrix_", tree), np.float64)
    if table.ndim != 2 or table.shape[1] != 4 or not len(table):
        raise ValueError(f"A merge table has four columns and at least one row, but the shape is {table.shape}.")
    size, children = len(table) + 1, table[:, :2]
    formed = children.max(axis=1) < np.arange(size, 2 * size - 1)
    if not (formed.all() and np.array_equal(np.sort(children, axis=None), np.arange(2 * size - 2))):
        raise ValueError("This is not a merge table: each node must be merged once, and only after it is formed.")
    if not np.array_equal(node_sizes(table)[children.astype(np.intp)].sum(axis=1), table[:, 3]):
        raise ValueError("This is not a merge table: its last column must count the rows of each merge.")
    if not (np.isfinite(table[:, 2]).all() and table[:, 2].min() >= 0):
        raise ValueError("This is not a merge table: its heights must be finite and not negative.")
    return table


def node_sizes(table: Table) -> Numbers:
    """How many leaves each node has."""
    return np.concatenate([np.ones(len(table) + 1, np.intp), table[:, 3].astype(np.intp)])


def node_starts(table: Table) -> Numbers:
    """Where each node's leaves begin in the dendrogram. A leaf's own entry is thus its place from the left."""
    starts = np.empty(2 * len(table) + 1, np.intp)
    find_starts(read_only(table), starts)
    return starts


def peaks(table: Table) -> NDArray[np.float64]:
    """The greatest height at or below each merge. It differs from the merge's own only in an inversion."""
    found = np.empty(len(table))
    find_peaks(read_only(table), found)
    return found


def _undone(table: Table, n_clusters: int | None, height: float | None) -> Numbers:
    """The merges that a cut undoes, in order. With a merge, they include all those above it."""
    size = len(table) + 1
    if (n_clusters is None) == (height is None):
        raise ValueError("Give exactly one of n_clusters and height.")
    if n_clusters is None:
        if not isinstance(height, Real) or not height >= 0:
            raise ValueError(f"The height must be a number that is not negative, not {height!r}.")
        return np.flatnonzero(peaks(table) >= height)
    if not isinstance(n_clusters, Integral) or n_clusters < 1:
        raise ValueError(f"n_clusters must be a whole number from 1, not {n_clusters!r}.")
    if n_clusters > size:
        raise ValueError(f"Cannot extract more clusters than samples: n_clusters={n_clusters}, n_samples={size}.")
    return np.arange(size - n_clusters, size - 1)


def cut_nodes(table: Table, n_clusters: int | None = None, height: float | None = None) -> Numbers:
    """The node of each cluster of a cut. They lie as in a heap of the latest first, which is scikit-learn's order."""
    size, undone = len(table) + 1, _undone(table, n_clusters, height)
    waiting, opened = [-2 * len(table)], set((undone + size).tolist())
    whole = []
    for left, right in (-table[undone[::-1], :2].astype(np.intp)).tolist():
        while -waiting[0] not in opened:  # An inversion left a later merge whole.
            whole.append(heapq.heappop(waiting))
        heapq.heappush(waiting, left)
        heapq.heappushpop(waiting, right)
    return -np.array(whole + waiting)


def label_nodes(table: Table, nodes: Numbers) -> Numbers:
    """For each node of the tree, which of some disjoint `nodes` it lies in; -1 for those above them."""
    labels = np.full(2 * len(table) + 1, -1)
    labels[nodes] = np.arange(len(nodes))
    hand_down(read_only(table), labels)
    return labels


def cut(table: Table, n_clusters: int | None = None, height: float | None = None) -> Numbers:
    """Each row's cluster, after undoing the last `n_clusters - 1` merges, or all that reach `height`."""
    return label_nodes(table, cut_nodes(table, n_clusters, height))[: len(table) + 1].copy()
