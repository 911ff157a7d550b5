"""Merging clusters that are known only by weight and mean, cheapest first (Ward 1963; Equitz 1989)."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.points import CHUNK, chunk
from leiju.kernels.vectors import multiply_add, splat, sum_lanes

Floats = NDArray[np.float64]


@inline
def _find_partner(means: Floats, weights: Floats, cluster: int, costs: Floats, partners: NDArray[np.intp]) -> None:
    """The cheapest merge for a cluster. Its cost is exactly the rise in the SSE."""
    costs[cluster], partners[cluster] = np.inf, 0
    for other in range(len(weights)):
        if weights[other] >= 0 and other != cluster:
            total = splat(0.0, CHUNK)
            for column in range(0, means.shape[1], CHUNK):
                difference = chunk(means, cluster, column) - chunk(means, other, column)
                total = multiply_add(difference, difference, total)
            share = weights[cluster] / (weights[cluster] + weights[other]) if weights[cluster] else 0.0
            cost = sum_lanes(total) * share * weights[other]
            if cost < costs[cluster]:
                costs[cluster], partners[cluster] = cost, other


@kernel
def merge_cheapest(means: Floats, weights: Floats, merges: int, costs: Floats, partners: NDArray[np.intp]) -> None:
    """Make some merges in place. `costs` is working space.

    The later cluster of each pair ends with weight -1, and with the earlier as its partner.
    """
    for cluster in range(len(weights)):
        costs[cluster], partners[cluster] = 0.0, -1
    while merges:
        gone = 0
        for cluster in range(len(weights)):
            if costs[cluster] < costs[gone]:
                gone = cluster
        kept = partners[gone]
        if kept < 0:
            _find_partner(means, weights, gone, costs, partners)
            continue
        kept, gone = min(kept, gone), max(kept, gone)
        if weights[gone]:
            weights[kept] += weights[gone]
            for column in range(means.shape[1]):
                means[kept, column] += (means[gone, column] - means[kept, column]) * (weights[gone] / weights[kept])
        weights[gone], costs[gone], partners[gone], merges = -1.0, np.inf, kept, merges - 1
        # No merge becomes cheaper than both that it replaces, so a stale cost is a lower bound until it is looked at.
        for cluster in range(len(weights)):
            stale = (cluster == kept) | (partners[cluster] == kept) | (partners[cluster] == gone)
            if stale and weights[cluster] >= 0:
                partners[cluster] = -1
