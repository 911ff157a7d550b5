"""The distances among a sample's points, and the graph of their nearest neighbours."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from leiju.backends.spanning_tree import Edges, spanning_tree_of
from leiju.hierarchy.table import merge_table, node_sizes
from leiju.kernels.merging.triangle import Triangle
from leiju.kernels.valleys import nearest_of_groups, walk_inwards
from leiju.metrics.pairwise import pairwise_distances

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

_NEIGHBOURS = 10
_SPACING = 4
"""Random points in a plane begin to hang together when each is joined to about this many others."""


class Terrain:
    """Two or more points. It holds all their distances, so they number a few thousand at most."""

    def __init__(self, points: Floats, dtype: DTypeLike = np.float64) -> None:
        self.points, size = points, len(points)
        self.rows: NDArray[Any] = np.ascontiguousarray(points, dtype)
        """The points in the caller's float type, so that the estimators compile for one type only."""
        self.distances = pairwise_distances(self.rows, dtype=np.float64)
        count = min(_NEIGHBOURS + 1, size)
        near = np.vstack(
            [self.distances[at : at + 128].argpartition(count - 1)[:, :count].copy() for at in range(0, size, 128)]
        )
        radii = np.take_along_axis(self.distances, near, axis=1)
        order = radii.argsort(axis=1, kind="stable")
        self.neighbours, self.radii = np.take_along_axis(near, order, 1), np.take_along_axis(radii, order, 1)
        self.spacings = self.radii[:, min(_SPACING, count - 1)]
        self.cores = self.radii[:, min(2, count - 1)].copy()
        """As in HDBSCAN with `min_samples=3`. `tree` spans the points under the mutual reachability that they give."""
        self.tree = spanning_tree_of(Triangle.square(self.distances), self.cores)
        table = merge_table(self.tree)
        joins = node_sizes(table)[table[:, :2].astype(np.intp)].min(axis=1) >= 2
        self._bridges = Edges(self.tree.ends[joins], self.tree.lengths[joins])
        self._link_up()

    def _link_up(self) -> None:
        """The graph joins each point to its neighbours, both ways. The tree's edges keep it in one piece."""
        size, count = self.neighbours.shape
        ends = np.vstack([np.c_[np.arange(size).repeat(count), self.neighbours.ravel()], self.tree.ends])
        ends = np.vstack([ends, ends[:, ::-1]])
        graph = sparse.csr_array((np.ones(len(ends)), tuple(ends.T)), (size, size))
        self._starts, self.heads = graph.indptr.astype(np.intp), graph.indices.astype(np.intp)
        self.tails = np.arange(size).repeat(np.diff(self._starts))
        self._lengths = self.distances[self.tails, self.heads]
        scales = self.spacings[self.tails] * self.spacings[self.heads]
        self._affinities = np.exp(-2 * np.minimum(self._lengths**2 / scales.clip(1e-300), 20))
        self._usual_length = float(np.median(self._lengths)) or float(self._lengths.mean()) or 1.0

    def links(self, labels: Numbers) -> Floats:
        """How closely the graph joins each two groups. An edge that is long for its place counts for less."""
        count = labels.max() + 1
        pairs = labels[self.tails] * count + labels[self.heads]
        links = np.bincount(pairs, self._affinities, count**2).astype(np.float64).reshape(count, count)
        np.fill_diagonal(links, 0)
        return links

    def saddles(self, labels: Numbers) -> Floats:
        """For each two groups, how sparse the ground is at the densest crossing between them."""
        saddles = np.full((labels.max() + 1,) * 2, np.inf)
        sparseness = self.radii.mean(axis=1)[self.neighbours].mean(axis=1)
        heights = np.maximum(sparseness[self.tails], sparseness[self.heads])
        np.minimum.at(saddles, (labels[self.tails], labels[self.heads]), np.maximum(heights, self._lengths))
        return saddles

    def cut(self, labels: Numbers) -> float:
        """How many edges between neighbours the borders cross. Those that are longer than most count for less."""
        lengths = self._lengths[labels[self.tails] != labels[self.heads]]
        return float(np.exp(-((lengths / self._usual_length) ** 2)).sum() / 2)

    def bridges(self, labels: Numbers, a: int, b: int) -> Floats:
        """The lengths, rising, of the tree's edges that join two clumps of points within group a or within group b."""
        first, second = labels[self._bridges.ends].T
        return self._bridges.lengths[(first == second) & ((first == a) | (first == b))]

    def nearest(self, labels: Numbers) -> Floats:
        """For each group, the distance from every point to its nearest member."""
        nearest = np.full((labels.max() + 1, len(labels)), np.inf)
        nearest_of_groups(self.distances, labels, nearest)
        return nearest

    def paths(self, labels: Numbers, starts: Numbers, lengths: Floats) -> Floats:
        """The shortest way to each point within its own group, from some `starts` that are already `lengths` along."""
        paths, waiting = np.full(len(labels), np.inf), np.zeros(len(labels), bool)
        paths[starts], waiting[starts] = lengths, True
        walk_inwards(self._starts, self.heads, self._lengths, labels, np.empty_like(labels), waiting, paths)
        return paths
