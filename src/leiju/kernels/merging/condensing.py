"""From a merge table to the condensed tree of HDBSCAN (Campello, Moulavi and Sander 2013), and from that to labels.

Merges of equal height that touch count as one merge of many branches, so the order of ties cannot matter. A point is a
branch of its own above its core distance, as a heap of its copies would be.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load_one

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]
Flags = NDArray[np.bool_]

_STAYING = -1.0


class Nodes(NamedTuple):
    """For the points, and then for the merges. The first two start with the points' weights and core distances."""

    masses: Floats
    heights: Floats
    branches: Numbers
    """How many branches of a merge are large enough to be clusters."""
    homes: Numbers
    """The last cluster that the node is in."""
    exits: Floats
    """The height at which it leaves that cluster."""


class Clusters(NamedTuple):
    """The root is cluster 0, and parents come before their children."""

    parents: Numbers
    sizes: Floats
    births: Floats
    deaths: Floats
    stabilities: Floats
    finest: Floats
    """The least height above zero at which anything happens to the cluster."""


class Ratings(NamedTuple):
    """What rows are measured against."""

    labels: Numbers
    """For each cluster."""
    limit: float
    peaks: Floats
    """For each label."""
    summits: Floats
    """Each cluster's peak, which becomes the least among its descendants."""


@inline
def _open(clusters: Clusters, cluster: int, parent: int, size: float, height: float) -> None:
    clusters.parents[cluster], clusters.sizes[cluster], clusters.stabilities[cluster] = parent, size, 0.0
    clusters.births[cluster] = clusters.deaths[cluster] = clusters.finest[cluster] = height


@inline
def _lose(clusters: Clusters, cluster: int, mass: float, height: float) -> None:
    """Copies never part. They count as lasting to half the birth, or one heap would outweigh all clusters above it."""
    birth = load_one(clusters.births, cluster)
    clusters.stabilities[cluster] += mass * (1 / (birth / 2 if height == 0 and birth < np.inf else height) - 1 / birth)
    clusters.deaths[cluster] = height
    if height > 0:
        clusters.finest[cluster] = height


@inline
def _count_branches(table: Floats, least: float, nodes: Nodes) -> None:
    size = len(table) + 1
    for step in range(len(table)):
        height, mass, branches = load_one(table, (step, 2)), 0.0, 0
        for side in range(2):
            child = int(load_one(table, (step, side)))
            mass += load_one(nodes.masses, child)
            if load_one(nodes.masses, child) >= least:
                if load_one(nodes.heights, child) < height:
                    branches += 1
                elif child >= size:
                    branches += load_one(nodes.branches, child)
        nodes.masses[size + step], nodes.heights[size + step], nodes.branches[size + step] = mass, height, branches


@kernel
def condense_table(table: Floats, least: float, nodes: Nodes, clusters: Clusters) -> int:
    """Follow the branches of at least some weight down from the root, and return how many clusters they make."""
    size, count = len(table) + 1, 1
    _count_branches(table, least, nodes)
    _open(clusters, 0, -1, nodes.masses[-1], np.inf)
    nodes.homes[-1], nodes.exits[-1] = 0, _STAYING
    for node in range(2 * size - 2, size - 1, -1):
        home, height = load_one(nodes.homes, node), load_one(nodes.heights, node)
        for side in range(2):
            child = int(load_one(table, (node - size, side)))
            nodes.homes[child], nodes.exits[child] = home, load_one(nodes.exits, node)
            if load_one(nodes.exits, node) != _STAYING:
                continue
            mass, tied = load_one(nodes.masses, child), load_one(nodes.heights, child) >= height
            if mass < least or (tied and child < size):
                nodes.exits[child] = height
                _lose(clusters, home, mass, height)
            elif tied:
                nodes.branches[child] = load_one(nodes.branches, node)
            elif load_one(nodes.branches, node) > 1:
                _lose(clusters, home, mass, height)
                _open(clusters, count, home, mass, height)
                nodes.homes[child], count = count, count + 1
    for point in range(size):
        if load_one(nodes.exits, point) == _STAYING:
            nodes.exits[point] = nodes.heights[point]
            _lose(clusters, nodes.homes[point], nodes.masses[point], nodes.heights[point])
    return count


@kernel
def choose_by_mass(parents: Numbers, stabilities: Floats, share: float, below: Floats, chosen: Flags) -> None:
    """Of the clusters allowed in `chosen`, keep those with a share of the best stability below, which starts as 0."""
    for cluster in range(len(parents) - 1, -1, -1):
        chosen[cluster] &= stabilities[cluster] >= below[cluster] * share
        if cluster:
            below[parents[cluster]] += max(stabilities[cluster], below[cluster]) if chosen[cluster] else below[cluster]


@kernel
def find_owners(parents: Numbers, yielding: Flags, chosen: Flags, owners: Numbers) -> None:
    """Let chosen clusters that are `yielding` pass the choice up. Then give each its highest chosen ancestor, or -1."""
    for cluster in range(len(parents) - 1, 0, -1):
        chosen[parents[cluster]] |= chosen[cluster] & yielding[cluster]
    for cluster in range(len(parents)):
        above = owners[parents[cluster]] if cluster else -1
        owners[cluster] = cluster if above < 0 and chosen[cluster] else above


@kernel
def rate_rows(places: Numbers, homes: Numbers, exits: Floats, parents: Numbers, ratings: Ratings, found: Any) -> None:
    """Write the label, the probability and the outlier score of the point in each place."""
    summits = ratings.summits
    for cluster in range(len(parents) - 1, 0, -1):
        summits[parents[cluster]] = min(summits[parents[cluster]], summits[cluster])
    for row, point in enumerate(places):
        home, height = homes[point], exits[point]
        label = load_one(ratings.labels, home) if height <= ratings.limit and height < np.inf else -1
        found.labels[row] = label
        found.probabilities[row] = min(load_one(ratings.peaks, label) / height, 1.0) if label >= 0 else 0.0
        found.outlier_scores[row] = 1 - min(load_one(summits, home) / height, 1.0) if height < np.inf else 1.0


@kernel
def pass_sums_up(parents: Numbers, values: Floats) -> None:
    """Add to each cluster's value those of its descendants."""
    for cluster in range(len(parents) - 1, 0, -1):
        values[parents[cluster]] += values[cluster]


@kernel
def climb(parents: Numbers, births: Floats, heights: Floats, homes: Numbers) -> None:
    """Replace each cluster in `homes` by the one that it is part of at a height."""
    for row in range(len(homes)):
        while homes[row] and heights[row] >= births[homes[row]]:
            homes[row] = parents[homes[row]]
