"""Merging clusters that are known only by weight and mean, cheapest first (Ward 1963; Equitz 1989)."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.points import CHUNK, chunk
from leiju.kernels.vectors import multiply_add, splat, sum_lanes

Floats = NDArray[np.float64]

_WORK_AT_A_TIME = 10**8  # Then back to Python, for Ctrl-C.


@inline
def _square(means: Floats, squares: Floats, a: int, b: int) -> float:
    if len(squares):
        return squares[a, b]
    total = splat(0.0, CHUNK)
    for column in range(0, means.shape[1], CHUNK):
        difference = chunk(means, a, column) - chunk(means, b, column)
        total = multiply_add(difference, difference, total)
    return sum_lanes(total)


@inline
def _find_partner(means: Floats, squares: Floats, weights: Floats, cluster: int) -> tuple[float, int]:
    """The cheapest merge for a cluster. Its cost is exactly the rise in the SSE."""
    least, partner = np.inf, 0
    for other in range(len(weights)):
        if weights[other] >= 0 and other != cluster:
            share = weights[cluster] / (weights[cluster] + weights[other]) if weights[cluster] else 0.0
            cost = _square(means, squares, cluster, other) * share * weights[other]
            if cost < least:
                least, partner = cost, other
    return least, partner


@inline
def _absorb(means: Floats, squares: Floats, weights: Floats, kept: int, gone: int) -> None:
    weights[kept] += weights[gone]
    share = weights[gone] / weights[kept] if weights[gone] else 0.0
    for column in range(means.shape[1]):
        means[kept, column] += (means[gone, column] - means[kept, column]) * share
    within = share * (1 - share) * _square(means, squares, kept, gone)
    for other in range(len(squares)):  # Lance and Williams's rule for centroids.
        squares[kept, other] = squares[other, kept] = (
            (1 - share) * squares[kept, other] + share * squares[gone, other] - within
        )
    weights[gone] = -1


def merge_cheapest(means: Floats, squares: Floats, weights: Floats, merges: int) -> NDArray[np.intp]:
    """Make some merges in place. `squares` holds the means' squared distances, or is empty.

    The later cluster of each pair ends with weight -1, and with the earlier as its entry in the result.
    """
    costs, partners = np.zeros(len(weights)), np.full(len(weights), -1)
    turns = _WORK_AT_A_TIME // (len(weights) * (1 if len(squares) else means.shape[1] + 16)) + 1
    while merges:
        merges = _merge_some(means, squares, weights, merges, costs, partners, turns)
    return partners


@kernel
def _merge_some(
    means: Floats, squares: Floats, weights: Floats, merges: int, costs: Floats, partners: NDArray[np.intp], turns: int
) -> int:
    """Take some turns, each of which finds a partner or makes a merge, and return how many merges are left."""
    while merges and turns:
        turns -= 1
        first = 0
        for cluster in range(len(weights)):
            if costs[cluster] < costs[first]:
                first = cluster
        if partners[first] < 0:
            costs[first], partners[first] = _find_partner(means, squares, weights, first)
            continue
        kept, gone = min(first, partners[first]), max(first, partners[first])
        _absorb(means, squares, weights, kept, gone)
        costs[gone], partners[gone], merges = np.inf, kept, merges - 1
        # No merge becomes cheaper than both that it replaces, so a stale cost is a lower bound until it is looked at.
        for cluster in range(len(weights)):
            stale = (cluster == kept) | (partners[cluster] == kept) | (partners[cluster] == gone)
            if stale and weights[cluster] >= 0:
                partners[cluster] = -1
    return merges
