"""The mutual-reachability tree, which holds DBSCAN's core points and their clusters at every radius.

A row's *core distance* is the radius at which its neighbourhood, itself included, first weighs `min_samples`. The
mutual reachability of two rows is the greatest of their distance and their two core distances.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.distinct import Points, among, distinct_points
from leiju.backends.neighbourhoods import ROUNDING, Batch, neighbourhoods
from leiju.backends.neighbours import NeighbourIndex, distances_of, keys_of
from leiju.backends.pairs import Pairs, distance_matrix
from leiju.backends.resolution import check_spread
from leiju.backends.spanning_tree import Edges, spanning_tree, spanning_tree_of_few
from leiju.hierarchy.table import Table, merge_table
from leiju.kernels.distances import BOXED
from leiju.kernels.given_distances import Precomputed
from leiju.kernels.memory import read_only
from leiju.kernels.merging.few_points import MOST_RANKED, MOST_ROWS
from leiju.kernels.merging.tables import hand_down
from leiju.kernels.search.shortlist import Neighbours

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]
Ranks = Callable[[Numbers], tuple[NDArray[Any], ...]]
"""Gives the keys that settle ties between some points, as `np.lexsort` takes them."""

_FEWEST_LISTED, _MOST_LISTED = 7, 10  # So many neighbours settle most of the spanning tree's first rounds.
_MOST_KEPT_CALLS = 2500


class Reachability(NamedTuple):
    """Single linkage under mutual reachability. Its leaves are points, each of which stands for some equal rows."""

    table: Table
    cores: Floats
    points: Points
    borders: Floats | None = None
    """The least radius at which a point is core or within reach of a core point, if that was asked for."""


class Attachments(NamedTuple):
    """For each of some new rows, the point that it reaches most easily, and at what height."""

    hosts: Numbers
    heights: Floats


def check_mass(weights: Floats, min_samples: float) -> None:
    """Raise a ValueError if no radius can make a core point."""
    if weights.sum() < min_samples * (1 - ROUNDING):
        raise ValueError(
            f"min_samples ({min_samples}) must be at most the number of samples in X, or their total weight "
            f"(n_samples={weights.sum():g})."
        )


def _reach(lengths: Floats, found: Neighbours, cores: Floats) -> Floats:
    """The height at which each listed neighbour is both core and near enough, in place of its length."""
    return np.maximum(lengths, cores.take(found.numbers, mode="clip"), out=lengths)


def _borders(pairs: Pairs, batches: Iterable[Batch], cores: Floats) -> Floats:
    """No row beyond a point's own core distance can lower its border, so the lists are long enough."""
    borders = cores.copy()
    for queries, found, _ in batches:
        reach = _reach(distances_of(pairs.distance, found.distances), found, cores)
        borders[queries] = np.minimum(borders[queries], reach.min(axis=1))
    return borders


def _gather(batches: Iterable[Batch], size: int) -> tuple[Floats, Neighbours]:
    """All the core keys, and the start of each list."""
    cores, known = np.empty(size), None
    for queries, found, keys in batches:
        cores[queries], width = keys, min(found.numbers.shape[1], _MOST_LISTED)
        if known is None and found.numbers.shape == (size, width):
            known = found
        elif isinstance(queries, slice):
            known = known or Neighbours(np.empty((size, width)), np.empty((size, width), np.intp))
            known.distances[queries], known.numbers[queries] = found.distances[:, :width], found.numbers[:, :width]
    assert known is not None
    return cores, known


def _edges(pairs: Pairs, keys: Floats, known: Neighbours, index: NeighbourIndex, alpha: float) -> Edges:
    """Dividing the distances by alpha gives the same tree as multiplying the cores by it."""
    if alpha == 1:
        return spanning_tree(pairs, keys, known, index)
    cores = distances_of(pairs.distance, keys)
    ends, lengths = spanning_tree(pairs, keys_of(pairs.distance, cores, alpha), known, index)
    return Edges(ends, np.maximum(lengths / alpha, cores[ends].max(axis=1, initial=0))).sorted()


def _even_rank(weights: Floats, min_samples: float) -> float:
    """How many points weigh `min_samples`, if all weigh the same."""
    return math.ceil(min_samples * (1 - ROUNDING) / weights[0]) if weights.min() == weights.max() else math.inf


def reachability(
    pairs: Pairs, min_samples: float, weights: Floats | None = None, alpha: float = 1.0, *, borders: bool = False
) -> Reachability:
    """The tree of some rows against themselves. Distances, but not core distances, are divided by `alpha`."""
    check_spread(pairs)
    points = distinct_points(pairs, weights)
    check_mass(points.weights, min_samples)
    pairs, size = among(pairs, points.rows), len(points.rows)
    few = size <= MOST_ROWS and isinstance(pairs.distance, BOXED) and alpha == 1 and not borders
    if few and (rank := _even_rank(points.weights, min_samples)) <= MOST_RANKED:
        edges, cores = spanning_tree_of_few(pairs, int(rank))
        return Reachability(merge_table(edges), cores, points)
    if pairs.owner is not None and size <= _MOST_KEPT_CALLS:  # A Python metric is too dear to call twice.
        numbers = np.arange(size, dtype=np.float64)[:, None]
        pairs = Pairs(Precomputed(read_only(distance_matrix(pairs))), numbers, numbers)
    index, pairs, order = NeighbourIndex.in_own_order(pairs)
    points = points if order is None else points.reordered(order)
    keys, known = _gather(neighbourhoods(index, pairs, points.weights, min_samples, _FEWEST_LISTED), size)
    table, cores = merge_table(_edges(pairs, keys, known, index, alpha)), distances_of(pairs.distance, keys)
    if not borders:
        return Reachability(table, cores, points)
    listed = (known.distances[:, -1] >= keys).all()
    batches = [Batch(slice(None), known, keys)] if listed else neighbourhoods(index, pairs, points.weights, min_samples)
    return Reachability(table, cores, points, _borders(pairs, batches, cores))


def attach(
    tree: Reachability, index: NeighbourIndex, pairs: Pairs, min_samples: float, alpha: float, ranks: Ranks
) -> Attachments:
    """Where the queries meet a tree whose points are the references. A query that is one of them meets itself.

    Each takes its core distance from the points. Of those within it, it joins the one of least mutual reachability,
    then the nearest, then the first by `ranks`.
    """
    count = pairs.queries.shape[0]
    hosts, heights = np.empty(count, np.intp), np.empty(count)
    for queries, found, keys in neighbourhoods(index, pairs, tree.points.weights, min_samples, ties=True):
        lengths, cores = distances_of(pairs.distance, found.distances), distances_of(pairs.distance, keys)[:, None]
        reach = np.maximum(_reach(lengths / alpha, found, tree.cores), cores)
        reach[lengths > cores] = np.inf
        rows, best = np.arange(len(reach)), reach.argmin(axis=1)
        if len(tied := np.flatnonzero(lengths[rows, best] == lengths[rows, (best + 1) % reach.shape[1]])):
            best[tied] = np.lexsort((*ranks(found.numbers[tied]), lengths[tied], reach[tied]))[:, 0]
        hosts[queries], heights[queries] = found.numbers[rows, best], reach[rows, best]
    return Attachments(hosts, heights)


def core_clusters(tree: Reachability, radius: float, least: float) -> Numbers:
    """Each row's group where mutual reachability is below a radius; -1 if that weighs under `least`, or the row 0."""
    size, joined = len(tree.cores), int(tree.table[:, 2].searchsorted(radius))
    groups = np.arange(2 * size - 1)
    groups[size + joined :] = -1
    hand_down(read_only(tree.table), groups)
    groups, (rows, weights, places) = groups[:size], tree.points
    alone = np.where(tree.cores < radius, weights, np.minimum(weights, 1))  # Copies meet only once they are core.
    kept, firsts = np.flatnonzero(np.bincount(groups, alone) >= least * (1 - ROUNDING)), np.full(2 * size, len(places))
    np.minimum.at(firsts, groups, rows)
    kept, labels = kept[firsts[kept] < len(places)], np.full(2 * size, -1)
    labels[kept[firsts[kept].argsort()]] = np.arange(len(kept))
    return np.append(labels[groups], -1)[places]
