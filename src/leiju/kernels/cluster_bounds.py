"""The nearest cluster by mean distance, visiting only the clusters that a lower bound cannot rule out."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.cluster_sums import Nearest, Runs
from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance, finish
from leiju.kernels.memory import load, load_one, store
from leiju.kernels.tiles import DEPTH, WIDTH, fill_keys, fill_tile, pack, pack_span
from leiju.kernels.vectors import maximum, multiply_add, splat, sqrt


class Moments(NamedTuple):
    """How each cluster lies about its centroid. Zeros in the first three leave only Jensen's bound."""

    scatters: NDArray[np.float64]
    """The mean squared radius."""
    reaches: NDArray[np.float64]
    """At least twice the standard deviation along any direction."""
    wobbles: NDArray[np.float64]
    """The standard deviation of the squared radius."""
    trusts: NDArray[np.float64]
    """A factor just under 1 that covers rounding, the centroid's above all."""


@kernel
def keys_to_centroids(
    start: int, stop: int, distance: Distance, panel: Any, rows: Any, centroids: Any, labels: Any, out: Any
) -> None:
    """The key from each row to its own centroid. The labels are sorted."""
    for first in range(start, stop, WIDTH):
        count = pack_span(distance, panel, rows, first, stop)
        beyond = labels[first + count - 1] + 1
        for low in range(labels[first], beyond, DEPTH):
            fill_keys(distance, panel, centroids, low, beyond)
            for place in range(count):
                if 0 <= labels[first + place] - low < DEPTH:
                    out[first + place] = panel.tile[labels[first + place] - low, place]


@inline
def _least_key(key: Any, moments: Moments, cluster: int) -> Any:
    """A key whose distance is at most the mean distance, given the key to the centroid.

    A norm is convex, so the mean distance is at least the distance to the centroid (Jensen). For squares there is a
    tighter bound. With u the query and y a member, both from the centroid, Z = |u - y|^2 has the mean |u|^2 + scatter,
    and its deviation is at most that of 2 u.y plus that of |y|^2. By Hoelder, E[sqrt Z]^2 >= E[Z]^3 / E[Z^2].
    """
    mean = key + moments.scatters[cluster]
    variation = multiply_add(sqrt(key), moments.reaches[cluster], moments.wobbles[cluster]) / mean
    return maximum(mean / multiply_add(variation, variation, 1.0), key)


@kernel
def bound_means(
    start: int, stop: int, distance: Distance, panel: Any, queries: Any, centroids: Any, moments: Moments, lower: Any
) -> None:
    """Set `lower[cluster, query - start]` to at most the mean distance. Its rows have room for whole panels."""
    for first in range(start, stop, WIDTH):
        pack_span(distance, panel, queries, first, stop)
        for low in range(0, len(lower), DEPTH):
            for j in range(fill_keys(distance, panel, centroids, low, len(lower))):
                key = _least_key(load(panel.tile, (j, 0), WIDTH), moments, low + j)
                store(lower, (low + j, first - start), finish(distance, key) * moments.trusts[low + j])


@inline
def _sum_cluster(distance: Distance, panel: Any, references: Any, runs: Runs, cluster: int) -> None:
    """Leave each lane's weighted sum of distances to a cluster in the first row of the tile."""
    total, stop = splat(0.0, WIDTH), runs.stops[cluster]
    for first in range(runs.stops[cluster - 1] if cluster else 0, stop, DEPTH):
        for j in range(fill_tile(distance, panel, references, first, stop)):
            total = multiply_add(load(panel.tile, (j, 0), WIDTH), load_one(runs.weights, first + j), total)
    store(panel.tile, 0, total)


@inline
def _record(found: Nearest, query: int, home: int, cluster: int, total: float, mass: float) -> None:
    if cluster == home:
        found.own[0, query] = total
    elif (total / mass, cluster) < (found.other[0, query], found.cluster[0, query]):
        found.other[0, query], found.cluster[0, query] = total / mass, cluster


@kernel
def visit_clusters(
    start: int,
    stop: int,
    distance: Distance,
    panel: Any,
    queries: Any,
    references: Any,
    runs: Runs,
    homes: NDArray[np.intp],
    lower: NDArray[np.float64],
    limits: NDArray[np.float64],
    found: Nearest,
) -> None:
    """Update `found` from each cluster whose bound is within the query's limit, and set those bounds to NaN.

    There is one labelling, and each run is a cluster.
    """
    for cluster in range(len(lower)):
        place = 0
        while place < stop - start:
            count = 0
            while place < stop - start and count < WIDTH:
                if load_one(lower, (cluster, place)) <= load_one(limits, place):
                    lower[cluster, place], panel.numbers[count] = np.nan, start + place
                    count += 1
                place += 1
            if count:
                pack(distance, panel, queries, count)
                _sum_cluster(distance, panel, references, runs, cluster)
            for taken in range(count):
                query = panel.numbers[taken]
                _record(found, query, homes[query], cluster, panel.tile[0, taken], runs.masses[cluster])
