"""The condensed tree: the clusters that last as the radius shrinks, which of them to keep, and how rows belong."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.distinct import Points
from leiju.backends.neighbourhoods import ROUNDING
from leiju.density.reachability import Attachments, Reachability
from leiju.kernels.memory import read_only
from leiju.kernels.merging.condensing import (
    Clusters,
    Nodes,
    Ratings,
    choose_by_mass,
    climb,
    condense_table,
    find_owners,
    rate_rows,
)

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]
Flags = NDArray[np.bool_]


class CondensedTree(NamedTuple):
    """Clusters of at least some size, then the points. Heights are radii; the literature's lambda is one over them.

    Cluster 0 is the root, and parents come before their children. A point stands for some equal rows.
    """

    parents: Numbers
    sizes: Floats
    """The weight of the cluster at its birth."""
    births: Floats
    """The height at which it splits from its parent."""
    deaths: Floats
    """The height at which it splits in turn, or gets too small."""
    stabilities: Floats
    peaks: Floats
    """The height that membership is measured against: the death, or if that is 0, half the last height above 0."""
    homes: Numbers
    """The last cluster that each point is in."""
    exits: Floats
    """The height at which the point leaves it."""
    points: Points


class Selection(NamedTuple):
    """The clusters that are kept."""

    clusters: Numbers
    """The cluster of each label. The largest comes first."""
    labels: Numbers
    """For each cluster of the tree, the label of the kept cluster that it lies in, or -1."""
    limit: float
    """Rows that leave above this height are noise. It is finite only if the root is kept."""


class Membership(NamedTuple):
    """For each row: its label, how firmly it belongs there, and how much of an outlier it is; both from 0 to 1."""

    labels: Numbers
    probabilities: Floats
    outlier_scores: Floats


def condense(tree: Reachability, min_cluster_size: float) -> CondensedTree:
    """A split counts only if it leaves two branches of `min_cluster_size`; smaller ones are rows that fall away."""
    size, least = len(tree.cores), min_cluster_size * (1 - ROUNDING)
    masses, heights, exits = np.empty(2 * size - 1), np.empty(2 * size - 1), np.empty(2 * size - 1)
    masses[:size], heights[:size] = tree.points.weights, tree.cores
    nodes = Nodes(masses, heights, np.empty(2 * size - 1, np.intp), np.empty(2 * size - 1, np.intp), exits)
    room = 2 * int(min(size, tree.points.weights.sum() / least + 1))
    clusters = Clusters(np.empty(room, np.intp), *np.empty((5, room)))
    count = condense_table(read_only(tree.table), float(least), nodes, clusters)
    parents, sizes, births, deaths, stabilities, finest = Clusters._make(values[:count].copy() for values in clusters)
    peaks, homes = np.where(deaths > 0, deaths, finest / 2), nodes.homes[:size].copy()
    return CondensedTree(parents, sizes, births, deaths, stabilities, peaks, homes, exits[:size].copy(), tree.points)


def no_larger_than(tree: CondensedTree, size: float) -> Flags:
    """Which clusters would weigh at most `size` if they were kept."""
    sizes = np.append(tree.points.weights[tree.exits <= tree.deaths[0]].sum(), tree.sizes[1:])
    return sizes <= size * (1 + ROUNDING)


def _in_order(tree: CondensedTree, kept: Numbers, owners: Numbers, marks: Floats | None) -> Numbers:
    """Largest first. The order of the rows decides only between clusters that are alike in every other way."""
    sizes = -tree.sizes[kept]
    if len(set(sizes.tolist())) == len(kept):
        return kept[sizes.argsort()]
    keys = [tree.deaths[kept], -tree.births[kept], sizes]
    for values in [*([] if marks is None else [marks]), tree.points.rows.astype(np.float64)]:
        least = np.full(len(owners) + 1, np.inf)
        np.fmin.at(least, owners.take(tree.homes), values)
        keys.insert(0, least[kept])
    return kept[np.lexsort(keys)]


def select(
    tree: CondensedTree,
    method: str = "eom",
    epsilon: float = 0.0,
    single: bool = False,
    allowed: Flags | None = None,
    marks: Floats | None = None,
    share: float = 1 - ROUNDING,
) -> Selection:
    """Keep the most stable of the `allowed` clusters ("eom"), or the smallest of all ("leaf").

    One born below `epsilon` gives way to its parent. The root is kept only if there may be a `single` cluster.
    `marks`, a number for each point, put clusters that are otherwise alike in order. Under "eom", a cluster needs only
    a `share` of the stability of its parts.
    """
    count, parents = len(tree.parents), read_only(tree.parents)
    eligible, owners = (parents >= 0) | single, np.empty(count, np.intp)
    if method == "leaf":
        chosen = eligible & (np.bincount(parents[1:], minlength=count) == 0)
    else:
        chosen = eligible.copy() if allowed is None else eligible & allowed
        choose_by_mass(parents, read_only(tree.stabilities), share, np.zeros(count), chosen)
    find_owners(parents, (tree.births < epsilon) & eligible[parents], chosen, owners)
    limit = float(epsilon or tree.deaths[0]) if owners[0] == 0 else np.inf
    kept = np.flatnonzero(owners == np.arange(count)) if limit >= tree.exits.min() else owners[:0]
    clusters, labels = _in_order(tree, kept, owners, marks), np.full(count + 1, -1)
    labels[clusters] = np.arange(len(clusters))
    return Selection(clusters, labels[owners], limit)


def _membership(tree: CondensedTree, kept: Selection, places: Numbers, homes: Numbers, exits: Floats) -> Membership:
    """The outlier score is GLOSH (Campello, Moulavi, Zimek and Sander 2015)."""
    ratings = Ratings(read_only(kept.labels), kept.limit, tree.peaks[kept.clusters], np.array(tree.peaks))
    found = Membership(np.empty(len(places), np.intp), np.empty(len(places)), np.empty(len(places)))
    rate_rows(read_only(places), read_only(homes), read_only(exits), read_only(tree.parents), ratings, found)
    return found


def membership(tree: CondensedTree, selection: Selection) -> Membership:
    """Of the rows that the tree was built on. Rows without weight get values that mean nothing."""
    return _membership(tree, selection, tree.points.places, tree.homes, tree.exits)


def host_ranks(tree: CondensedTree, selection: Selection, points: Numbers) -> tuple[Numbers, Floats]:
    """Of hosts that are otherwise alike, the one that stays longest is first, and then the one of lowest label."""
    return selection.labels[tree.homes.take(points, mode="clip")], tree.exits.take(points, mode="clip")


def new_membership(tree: CondensedTree, selection: Selection, attachments: Attachments) -> Membership:
    """Of new rows. Each leaves the tree when it loses its host, or with it."""
    homes, exits = tree.homes[attachments.hosts], np.maximum(attachments.heights, tree.exits[attachments.hosts])
    climb(read_only(tree.parents), read_only(tree.births), exits, homes)
    return _membership(tree, selection, np.arange(len(homes)), homes, exits)
