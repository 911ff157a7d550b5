"""Each query's summed distance to every cluster, under several labellings at once, from one walk over the tiles."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance
from leiju.kernels.memory import load, load_first, load_one, store, store_first
from leiju.kernels.tiles import DEPTH, WIDTH, fill_tile, pack_span
from leiju.kernels.vectors import multiply_add, splat, sum_lanes, where


class Runs(NamedTuple):
    """References, sorted into runs that no labelling divides. The clusters of all labellings are numbered as one."""

    weights: NDArray[np.float64]
    stops: NDArray[np.intp]
    """Where each run ends."""
    clusters: NDArray[np.intp]
    """For each run, its cluster in each labelling."""
    masses: NDArray[np.float64]
    """The weight of each cluster, or NaN for one that is nobody's neighbour."""
    firsts: NDArray[np.intp]
    """Each labelling's first cluster, then the number of clusters."""


class Nearest(NamedTuple):
    """What the walks find out, with a row for each labelling and a column for each query."""

    own: NDArray[np.float64]
    """The weighted sum of distances to the query's own cluster."""
    other: NDArray[np.float64]
    """The least weighted mean distance to another cluster; minus infinity if any such mean is NaN."""
    cluster: NDArray[np.intp]
    """The first cluster at that mean distance."""


@inline
def _mean(total: Any, mass: float) -> Any:
    return where(total == total, total, -np.inf) / mass


@inline
def _sum_runs(distance: Distance, panel: Any, references: Any, runs: Runs, sums: NDArray[np.float64]) -> None:
    for cluster in range(len(sums)):
        store(sums, (cluster, 0), splat(0.0, WIDTH))
    run, total = 0, splat(0.0, WIDTH)
    for first in range(0, len(runs.weights), DEPTH):
        for j in range(fill_tile(distance, panel, references, first, len(runs.weights))):
            total = multiply_add(load(panel.tile, (j, 0), WIDTH), load_one(runs.weights, first + j), total)
            if first + j + 1 == load_one(runs.stops, run):
                for labelling in range(runs.clusters.shape[1]):
                    at = load_one(runs.clusters, (run, labelling)), 0
                    store(sums, at, load(sums, at, WIDTH) + total)
                run, total = run + 1, splat(0.0, WIDTH)


@kernel
def nearest_clusters(
    start: int,
    stop: int,
    distance: Distance,
    panel: Any,
    queries: Any,
    references: Any,
    runs: Runs,
    homes: NDArray[np.intp],
    sums: NDArray[np.float64],
    found: Nearest,
) -> None:
    """Fill in `found`, given each query's own cluster in each labelling, or -1. `sums` is working space."""
    for first in range(start, stop, WIDTH):
        count = pack_span(distance, panel, queries, first, stop)
        _sum_runs(distance, panel, references, runs, sums)
        for labelling in range(len(homes)):
            at, base = (labelling, first), runs.firsts[labelling]
            home = load_first(homes, at, count, WIDTH)
            own, other, nearest = splat(0.0, WIDTH), splat(np.inf, WIDTH), splat(0, WIDTH)
            for cluster in range(runs.firsts[labelling + 1] - base):
                total = load(sums, (base + cluster, 0), WIDTH)
                mean = _mean(total, runs.masses[base + cluster])
                nearer = (mean < other) & (home != cluster)
                own = where(home == cluster, total, own)
                other, nearest = where(nearer, mean, other), where(nearer, cluster, nearest)
            store_first(found.own, at, count, own)
            store_first(found.other, at, count, other)
            store_first(found.cluster, at, count, nearest)


@kernel
def sum_both_ways(
    start: int,
    stop: int,
    home: int,
    distance: Distance,
    panel: Any,
    rows: Any,
    runs: Runs,
    onward: NDArray[np.float64],
    found: Nearest,
) -> None:
    """Measure a strip of one cluster against itself and all later rows, and use each distance for both of its rows.

    The strip's rows get their nearest later cluster in `found`. `onward[j - start]` gains row j's share of the weighted
    sum of distances to the strip's cluster. There is one labelling, and each run is a cluster.
    """
    for first in range(start, stop, WIDTH):
        count = pack_span(distance, panel, rows, first, stop)
        weights, other, nearest = load_first(runs.weights, first, count, WIDTH), splat(np.inf, WIDTH), splat(0, WIDTH)
        for cluster in range(home, len(runs.stops)):
            total, end = splat(0.0, WIDTH), runs.stops[cluster]
            for low in range(first if cluster == home else runs.stops[cluster - 1], end, DEPTH):
                for j in range(fill_tile(distance, panel, rows, low, end)):
                    distances = load(panel.tile, (j, 0), WIDTH)
                    total = multiply_add(distances, load_one(runs.weights, low + j), total)
                    if low + j >= first + count:
                        onward[low + j - start] += sum_lanes(distances * weights)
            if cluster == home:
                store_first(onward, first - start, count, load_first(onward, first - start, count, WIDTH) + total)
            else:
                mean = _mean(total, runs.masses[cluster])
                other, nearest = where(mean < other, mean, other), where(mean < other, cluster, nearest)
        store_first(found.other, first, count, other)
        store_first(found.cluster, first, count, nearest)


@kernel
def all_means(
    start: int,
    stop: int,
    distance: Distance,
    panel: Any,
    queries: Any,
    references: Any,
    runs: Runs,
    sums: NDArray[np.float64],
    out: NDArray[np.float64],
) -> None:
    """Set `out[cluster, query]` to the weighted mean distance."""
    for first in range(start, stop, WIDTH):
        count = pack_span(distance, panel, queries, first, stop)
        _sum_runs(distance, panel, references, runs, sums)
        for cluster in range(len(sums)):
            store_first(out, (cluster, first), count, load(sums, (cluster, 0), WIDTH) / runs.masses[cluster])
