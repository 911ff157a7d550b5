"""Mean distances from rows to clusters on the CPU, exact and in linear memory.

Labels number the clusters from 0, and -1 is in no cluster. References in no cluster, or of weight zero, count for
nothing, and a cluster with no other references is nobody's neighbour.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.cluster_shapes import Shapes, describe, has_shapes
from leiju.backends.pairs import Pairs, for_kernels
from leiju.kernels.cluster_bounds import visit_clusters
from leiju.kernels.cluster_sums import Nearest, Runs, all_means, nearest_clusters
from leiju.kernels.distances import SquaredEuclidean
from leiju.kernels.memory import aligned
from leiju.kernels.threads import spans
from leiju.kernels.tiles import WIDTH, new_panel

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]

_FEWEST_CYCLES_FOR_BOUNDS = 1e7
_BOUNDS_AT_ONCE = 2**18


def _widened(rows: Any) -> Any:
    return rows.astype(np.float64, copy=False)


def _blank(shape: tuple[int, ...]) -> Nearest:
    return Nearest(np.zeros(shape), np.full(shape, np.inf), np.zeros(shape, np.intp))


def _sorted_runs(pairs: Pairs, labellings: Labels, weights: Floats) -> tuple[Pairs, Runs]:
    """Sort the references that count by their labels. Each labelling gains a last cluster, for its label -1."""
    counted = np.flatnonzero((weights > 0) & (labellings.max(axis=0) >= 0))
    order = counted[np.lexsort(labellings[::-1, counted])]
    firsts = np.append(0, np.cumsum(labellings.max(axis=1) + 2))
    labels, weights = labellings[:, order], weights[order]
    stops = np.append(np.flatnonzero((labels[:, 1:] != labels[:, :-1]).any(axis=0)) + 1, len(order))
    clusters = np.ascontiguousarray(labels[:, stops - 1].T % np.diff(firsts) + firsts[:-1])
    run_weights = np.add.reduceat(weights, np.append(0, stops[:-1]))
    masses = np.bincount(clusters.ravel(), np.repeat(run_weights, len(labels)), firsts[-1])
    masses[firsts[1:] - 1] = 0
    masses[masses == 0] = np.nan
    return pairs._replace(references=_widened(pairs.references[order])), Runs(weights, stops, clusters, masses, firsts)


def _walk(function: Any, pairs: Pairs, runs: Runs, before: tuple[Any, ...], out: Any) -> None:
    queries, references = for_kernels(pairs.queries), for_kernels(pairs.references)

    def walk(start: int, stop: int) -> None:
        sums = aligned((len(runs.masses), WIDTH), np.float64)
        function(start, stop, pairs.distance, new_panel(queries), queries, references, runs, *before, sums, out)

    pairs.run(walk, spans(queries.shape[0], references.shape[0] * pairs.cycles(), WIDTH))


def _search(pairs: Pairs, runs: Runs, shapes: Shapes, homes: Labels) -> Nearest:
    """Visit each query's own cluster and the one with the lowest bound, then those that could still be nearer."""
    queries, references, found = for_kernels(pairs.queries), for_kernels(pairs.references), _blank((1, len(homes)))
    clusters = len(runs.stops)

    def search(start: int, stop: int, panel: Any) -> None:
        lower = shapes.bounds(pairs.distance, panel, queries, start, stop)
        placed = np.flatnonzero(homes[start:stop] >= 0)
        at_home = homes[start + placed], placed
        if shapes.exact:
            found.own[0, start + placed] = lower[at_home] * runs.masses[at_home[0]]
        lower[at_home] = np.inf
        least = lower.min(axis=0)[: stop - start]
        if shapes.exact:
            found.other[0, start:stop], found.cluster[0, start:stop] = least, lower.argmin(axis=0)[: stop - start]
            return
        lower[at_home] = 0
        for limits in least, found.other[0, start:stop]:
            visit_clusters(start, stop, pairs.distance, panel, queries, references, runs, homes, lower, limits, found)

    def task(start: int, stop: int) -> None:
        panel, step = new_panel(queries), max(_BOUNDS_AT_ONCE // clusters // WIDTH, 1) * WIDTH
        for first in range(start, stop, step):
            search(first, min(first + step, stop), panel)

    visited = 0 if shapes.exact else references.shape[0] * max(_share_visited(clusters), 1 / 8)
    pairs.run(task, spans(len(homes), (visited + 4 * clusters + WIDTH) * pairs.cycles(), WIDTH))
    return found


def _share_visited(clusters: int) -> float:
    """Roughly how much of the pairs a search with bounds still visits."""
    return min(2.5 / clusters, 1)


def _bounds_pay(pairs: Pairs, labellings: Labels) -> bool:
    clusters, references = labellings.max(axis=1) + 1, labellings.shape[1]
    if not has_shapes(pairs) or pairs.queries.shape[0] * references * pairs.cycles() < _FEWEST_CYCLES_FOR_BOUNDS:
        return False
    visited = 0 if isinstance(pairs.distance, SquaredEuclidean) else sum(map(_share_visited, clusters))
    return bool(visited + 6 * clusters.sum() / references + 200 * len(clusters) / pairs.queries.shape[0] < 1)


def _shaped(pairs: Pairs, labels: Labels, weights: Floats) -> tuple[Pairs, Runs, Shapes, Labels]:
    """Renumber the clusters so that each is a run, and describe them. The last result holds their old numbers."""
    pairs, runs = _sorted_runs(pairs, labels[None], weights)
    present = runs.clusters[:, 0]
    runs = runs._replace(masses=runs.masses[present])
    return pairs, runs, describe(pairs, runs), present


def _nearest_by_bounds(pairs: Pairs, labels: Labels, weights: Floats, homes: Labels) -> Nearest:
    pairs, runs, shapes, present = _shaped(pairs, labels, weights)
    renumbered = np.full(labels.max() + 2, -1)
    renumbered[present] = np.arange(len(present))
    order = np.argsort(homes, kind="stable")  # Queries of one cluster need the same neighbours, and so fill the lanes.
    queries = pairs.queries if homes.max() < 0 else pairs.queries[order]
    ordered = _search(pairs._replace(queries=_widened(queries)), runs, shapes, renumbered[homes[order]])
    found = _blank(ordered.own.shape)
    found.own[:, order], found.other[:, order], found.cluster[:, order] = *ordered[:2], present[ordered.cluster]
    return found


def nearest_cluster(pairs: Pairs, labellings: Labels, weights: Floats, homes: Labels) -> Nearest:
    """For each labelling and query, the sum of distances to its own cluster, and the other cluster nearest on average.

    `labellings` and `homes` have a row for each labelling, with the labels of the references and of the queries.
    """
    if _bounds_pay(pairs, labellings):
        each = [_nearest_by_bounds(pairs, labels, weights, own) for labels, own in zip(labellings, homes, strict=True)]
        return Nearest(*map(np.concatenate, zip(*each, strict=True)))
    pairs, runs = _sorted_runs(pairs, labellings, weights)
    found = _blank(homes.shape)
    _walk(nearest_clusters, pairs._replace(queries=_widened(pairs.queries)), runs, (np.array(homes),), found)
    return found


def mean_distances(pairs: Pairs, labels: Labels, weights: Floats) -> Floats:
    """The weighted mean distance from each query to each cluster; infinite to one that holds no weight."""
    out = np.full((labels.max() + 2, pairs.queries.shape[0]), np.inf)
    pairs = pairs._replace(queries=_widened(pairs.queries))
    if isinstance(pairs.distance, SquaredEuclidean) and _bounds_pay(pairs, labels[None]):
        _, _, shapes, present = _shaped(pairs, labels, weights)
        if shapes.exact:
            queries, count = for_kernels(pairs.queries), out.shape[1]
            out[present] = shapes.bounds(pairs.distance, new_panel(queries), queries, 0, count)[:, :count]
            return out[:-1].T
    pairs, runs = _sorted_runs(pairs, labels[None], weights)
    _walk(all_means, pairs, runs, (), out)
    out[np.isnan(runs.masses)] = np.inf
    return out[:-1].T
