"""Mean distances from rows to clusters on the CPU, exact and in linear memory.

Labels number the clusters from 0, and -1 is in no cluster. References in no cluster, or of weight zero, count for
nothing, and a cluster with no other references is nobody's neighbour.
"""

from typing import Any

import numpy as np

from leiju.backends.cluster_runs import Floats, Labels, as_clusters, blank, sorted_runs, walk_all, walk_half, widened
from leiju.backends.cluster_shapes import Shapes, describe, description_cost, has_shapes
from leiju.backends.pairs import Pairs, for_kernels
from leiju.kernels.cluster_bounds import visit_clusters
from leiju.kernels.cluster_sums import Nearest, Runs, all_means, nearest_clusters
from leiju.kernels.distances import SquaredEuclidean
from leiju.kernels.given_distances import Precomputed
from leiju.kernels.threads import spans
from leiju.kernels.tiles import WIDTH, new_panel

_FEWEST_CYCLES_FOR_SHORTCUTS = 1e7
_BOUNDS_AT_ONCE = 2**18
_TRIAL_QUERIES = 128


def _search(pairs: Pairs, runs: Runs, shapes: Shapes, homes: Labels) -> Nearest:
    """Visit each query's own cluster and the one with the lowest bound, then those that could still be nearer."""
    queries, references, found = for_kernels(pairs.queries), for_kernels(pairs.references), blank((1, len(homes)))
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
    """Roughly how much of the pairs a search still visits where the bounds work well."""
    return min(2.5 / clusters, 1)


def _share_in_trial(pairs: Pairs, runs: Runs, shapes: Shapes) -> float:
    """How much of the pairs a search would visit, judged by a few of the references."""
    numbers = np.linspace(0, len(runs.weights) - 1, _TRIAL_QUERIES, dtype=np.intp)
    trial, homes = pairs._replace(queries=pairs.references[numbers]), np.searchsorted(runs.stops, numbers, "right")
    queries = for_kernels(trial.queries)
    lower = shapes.bounds(pairs.distance, new_panel(queries), queries, 0, len(numbers))
    visited = lower <= _search(trial, runs, shapes, homes).other
    visited[homes, np.arange(len(numbers))] = True
    return float((visited.mean(axis=1) * np.diff(runs.stops, prepend=0)).sum() / len(runs.weights))


def _is_large(pairs: Pairs) -> bool:
    return pairs.queries.shape[0] * pairs.references.shape[0] * pairs.cycles() >= _FEWEST_CYCLES_FOR_SHORTCUTS


def _bounds_may_pay(pairs: Pairs, labellings: Labels, otherwise: float) -> bool:
    """Whether making the bounds costs at most a third of what they could save. Costs are shares of all the pairs."""
    if not has_shapes(pairs) or not _is_large(pairs):
        return False
    clusters = labellings.max(axis=1) + 1
    visited = 0 if isinstance(pairs.distance, SquaredEuclidean) else sum(map(_share_visited, clusters))
    return 3 * sum(description_cost(pairs, labels) for labels in labellings) < otherwise - visited


def _by_all_pairs(pairs: Pairs, runs: Runs, homes: Labels) -> Nearest:
    found = blank(homes.shape)
    walk_all(nearest_clusters, pairs, runs, (np.array(homes, order="C"),), found)
    return found


def _fill(found: Nearest, queries: Labels, part: Nearest) -> None:
    for whole, values in zip(found, part, strict=True):
        whole[:, queries] = values


def _by_shortcut(pairs: Pairs, labels: Labels, weights: Floats, homes: Labels, *, bound: bool, halve: bool) -> Nearest:
    """One labelling, with bounds or by symmetry. If both are allowed, a trial of the bounds decides."""
    pairs, all_runs, order = sorted_runs(pairs, labels[None], weights)
    (runs, present), found = as_clusters(all_runs), blank((1, len(homes)))
    shapes = describe(pairs, runs) if bound else None
    if shapes is None or (halve and not shapes.exact and _share_in_trial(pairs, runs, shapes) > 0.5):
        part, rest = walk_half(pairs, runs), np.flatnonzero((labels < 0) | (weights == 0))
        if len(rest):
            _fill(found, rest, _by_all_pairs(pairs._replace(queries=pairs.queries[rest]), all_runs, homes[None, rest]))
    else:
        renumbered = np.full(labels.max() + 2, -1)
        renumbered[present] = np.arange(len(present))
        if halve and len(order) == len(homes):
            queries = pairs.references
        else:  # The queries of one cluster need the same other clusters, and so fill the lanes together.
            order = np.argsort(homes, kind="stable")
            queries = widened(pairs.queries[order])
        part = _search(pairs._replace(queries=queries), runs, shapes, renumbered[homes[order]])
    _fill(found, order, part._replace(cluster=present[part.cluster]))
    return found


def _can_halve(pairs: Pairs, labellings: Labels, homes: Labels) -> bool:
    """Whether the pairs are symmetric, and the clusters large enough to fill panels. A callable has no use for that."""
    if pairs.queries is not pairs.references or isinstance(pairs.distance, Precomputed) or len(labellings) > 1:
        return False
    filled = pairs.owner is not None or labellings.size > 2 * WIDTH * labellings.max()
    return bool(filled and _is_large(pairs) and np.array_equal(labellings, homes))


def nearest_cluster(pairs: Pairs, labellings: Labels, weights: Floats, homes: Labels) -> Nearest:
    """For each labelling and query, the sum of distances to its own cluster, and the other cluster nearest on average.

    `labellings` and `homes` have a row for each labelling, with the labels of the references and of the queries.
    """
    halve = _can_halve(pairs, labellings, homes)
    bound = _bounds_may_pay(pairs, labellings, 0.5 if halve else 1)
    if not (bound or halve):
        pairs, runs, _ = sorted_runs(pairs, labellings, weights)
        return _by_all_pairs(pairs, runs, homes)
    each = [
        _by_shortcut(pairs, labels, weights, own, bound=bound, halve=halve)
        for labels, own in zip(labellings, homes, strict=True)
    ]
    return Nearest(*map(np.concatenate, zip(*each, strict=True)))


def mean_distances(pairs: Pairs, labels: Labels, weights: Floats) -> Floats:
    """The weighted mean distance from each query to each cluster; infinite to one that holds no weight."""
    out = np.full((labels.max() + 2, pairs.queries.shape[0]), np.inf)
    closed_form = isinstance(pairs.distance, SquaredEuclidean) and _bounds_may_pay(pairs, labels[None], 1)
    pairs, all_runs, _ = sorted_runs(pairs, labels[None], weights)
    runs, present = as_clusters(all_runs)
    shapes = describe(pairs, runs) if closed_form else None
    if shapes is not None and shapes.exact:
        queries, count = for_kernels(widened(pairs.queries)), out.shape[1]
        out[present] = shapes.bounds(pairs.distance, new_panel(queries), queries, 0, count)[:, :count]
    else:
        walk_all(all_means, pairs, all_runs, (), out)
        out[np.isnan(all_runs.masses)] = np.inf
    return out[:-1].T
