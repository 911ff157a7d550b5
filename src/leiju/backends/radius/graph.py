"""Neighbourhoods that the caller has listed in a sparse graph of distances."""

from typing import Any

import numpy as np

from leiju.backends.radius.interface import Flags, Floats, Numbers
from leiju.kernels.union_find import mark_joins, number_sets


def _near_entries(graph: Any, radius: float) -> tuple[Numbers, Numbers, Floats]:
    near = np.flatnonzero(graph.data <= radius)
    rows = np.repeat(np.arange(graph.shape[0]), np.diff(near.searchsorted(graph.indptr)))
    return rows, graph.indices[near].astype(np.intp), graph.data[near]


def _nearest(count: int, rows: Numbers, cores: Numbers, distances: Floats, marks: Floats) -> Numbers:
    """For each of `count` rows, the nearest of the cores listed beside it, or -1."""
    least, nearest = np.full(count, np.inf, distances.dtype), np.full(count, -1, np.intp)
    np.minimum.at(least, rows, distances)
    level = np.flatnonzero(distances == least[rows])
    order = level[np.lexsort((cores[level], marks[cores[level], 0], rows[level]))]
    best = order[np.diff(rows[order], prepend=-1) > 0]
    nearest[rows[best]] = cores[best]
    return nearest


def nearest_in_graph(graph: Any, radius: float, cores: Numbers, marks: Floats) -> Numbers:
    """For each row of a CSR graph, which of the columns `cores` is the nearest within the radius, or -1."""
    return _nearest(graph.shape[0], *_near_entries(graph[:, cores], radius), marks)


class GraphNeighbourhoods:
    """`Neighbourhoods` from a square CSR graph. A stored zero is a distance, and so is a missing diagonal.

    A row's neighbourhood is weighed as its own row lists it. For the other questions, either row may list a pair.
    """

    def __init__(self, graph: Any, radius: float) -> None:
        rows, columns, distances = _near_entries(graph, radius)
        apart = rows != columns
        self.rows, self.columns, self.distances = rows[apart], columns[apart], distances[apart]
        self.itself = graph.diagonal() <= radius

    def find_cores(self, weights: Floats | None, needed: float) -> Flags:
        weights = np.ones(len(self.itself)) if weights is None else weights
        return np.bincount(self.rows, weights[self.columns], len(weights)) + self.itself * weights >= needed

    def join_cores(self, core: Flags) -> Numbers:
        both, parents = core[self.rows] & core[self.columns], np.arange(len(core))
        ends = np.column_stack([self.rows[both], self.columns[both]])
        mark_joins(parents, ends, np.empty(len(ends), bool))
        number_sets(parents)
        return np.where(core, parents, -1)

    def attach(self, core: Flags, labels: Numbers, marks: Any = None) -> None:
        mixed = np.flatnonzero(core[self.rows] != core[self.columns])
        a, b = self.rows[mixed], self.columns[mixed]
        rows, cores = np.where(core[a], b, a), (core.cumsum() - 1)[np.where(core[a], a, b)]
        nearest = _nearest(len(core), rows, cores, self.distances[mixed], marks)
        labels[nearest >= 0] = labels[core][nearest[nearest >= 0]]
