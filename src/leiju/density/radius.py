"""A radius for DBSCAN: first find the groups that real gaps set apart, then the one radius that best recovers them.

Everything is judged by ratios of a group's own distances, so neither the unit nor the dimension enters.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.neighbourhoods import ROUNDING
from leiju.density.condensed import CondensedTree, condense, select
from leiju.density.reachability import Reachability
from leiju.kernels.memory import read_only
from leiju.kernels.merging.condensing import pass_sums_up

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

# In standard deviations of a cluster's log spacings. Pieces of structureless rows seldom stand further apart.
_GAP, _GAP_BY_CHANCE = 0.9, 5.0
_CLEAR_GAP, _CLEAR_GAP_BY_CHANCE = 1.5, 10.0  # Nor do the pieces of a thin curve stand as far apart as this.
_SHARE_TO_STAY_WHOLE = 0.6
_LEAST_SPREAD = 0.02
_FENCE = 2.0  # In interquartile ranges.
_AS_GOOD = 0.02  # As a share of the rows.
_FEWEST_POINTS = 10


def _spacings(tree: Reachability) -> Floats:
    """The logarithm of the height at which each point first joins another, or of the least such height above 0."""
    size, heights = len(tree.cores), tree.table[:, 2]
    firsts = np.empty(2 * size - 1)
    firsts[tree.table[:, :2].astype(np.intp)] = heights[:, None]
    usable = heights[(heights > 0) & (heights < np.inf)]
    return np.log(firsts[:size].clip(usable[0], usable[-1]))


def _with_descendants(tree: CondensedTree, values: NDArray[Any]) -> Floats:
    pass_sums_up(read_only(tree.parents), totals := values.astype(np.float64))
    return totals


def _gaps(tree: CondensedTree, spacings: Floats) -> tuple[Floats, Floats]:
    """By how many spreads the link out of each cluster exceeds those within; and the scale of chance at its size.

    A cluster's spacings count as spread at least as widely as those of the leaves, since a few may be alike by luck.
    """
    count, centre = len(tree.parents), spacings.mean()
    sums = [np.bincount(tree.homes, tree.points.weights * (spacings - centre) ** power, count) for power in (1, 2)]
    means, squares = (_with_descendants(tree, totals) / tree.sizes for totals in sums)
    variances, leaves = squares - means**2, np.bincount(tree.parents[1:], minlength=count) == 0
    spreads = np.sqrt(variances.clip(max(np.average(variances[leaves], weights=tree.sizes[leaves]), _LEAST_SPREAD**2)))
    chance = np.sqrt(np.log(np.maximum(tree.sizes[0] / tree.sizes, 1)) / tree.sizes)
    return (np.log(tree.births) - centre - means) / spreads, chance


def _candidates(tree: CondensedTree, spacings: Floats) -> NDArray[np.bool_]:
    """The clusters that stand apart by more than chance explains, unless two of their parts do so clearly."""
    gaps, chance = _gaps(tree, spacings)
    holds_clear = _with_descendants(tree, gaps > _CLEAR_GAP + _CLEAR_GAP_BY_CHANCE * chance) > 0
    forks = np.bincount(tree.parents[1:], holds_clear[1:], len(gaps)) > 1
    return (gaps > _GAP + _GAP_BY_CHANCE * chance) & (_with_descendants(tree, forks) == 0) & (tree.parents >= 0)


def _lasting(tree: CondensedTree, spacings: Floats) -> Numbers:
    """The candidates of greatest excess of mass, with lifetimes as ratios of radii. A close call goes to the whole."""
    count, weights = len(tree.parents), tree.points.weights
    births = np.log(tree.births.clip(max=np.finfo(np.float64).max))
    exits = np.log(tree.exits.clip(np.exp(spacings), np.finfo(np.float64).max))
    stabilities = np.bincount(tree.homes, weights * (births[tree.homes] - exits), count).astype(np.float64)
    stabilities += np.bincount(tree.parents[1:], (tree.sizes * (births[tree.parents] - births))[1:], count)
    allowed = _candidates(tree, spacings)
    return select(tree._replace(stabilities=stabilities), allowed=allowed, share=_SHARE_TO_STAY_WHOLE).clusters


def _groups(tree: CondensedTree, kept: Numbers) -> tuple[Numbers, Floats, Floats]:
    """A group is one of some disjoint clusters, widened until it meets another; or the root, if there are not two.

    For each cluster, this gives the top of the group that it lies in or -1, and the height at which it joins that
    group's main line, which runs down through the largest branches. Last, the weight lost to a merge at its birth.
    """
    parents, sizes, births = tree.parents.tolist(), tree.sizes.tolist(), tree.births.tolist()
    count = len(parents)
    held = np.bincount(kept, minlength=count).tolist()
    heirs, ranks, largest = [0] * count, [(0.0, 0.0)] * count, [0.0] * count
    for cluster in range(count - 1, -1, -1):
        largest[cluster] = ranks[cluster][0] if held[cluster] > 1 else sizes[cluster] * held[cluster]
        if cluster:
            parent, rank = parents[cluster], (largest[cluster], sizes[cluster])
            held[parent] += held[cluster]
            if rank > ranks[parent]:
                heirs[parent], ranks[parent] = cluster, rank
    tops, joins, losses = [0 if held[0] < 2 else -1] * count, [0.0] * count, [0.0] * count
    for cluster, parent in enumerate(parents[1:], 1):
        aside = heirs[parent] != cluster
        if tops[parent] >= 0:
            tops[cluster], joins[cluster] = tops[parent], joins[parent] or births[cluster] * aside
        else:
            tops[cluster], losses[cluster] = cluster if held[cluster] == 1 else -1, largest[cluster] * aside
    return np.array(tops), np.array(joins), np.array(losses)


def _fences(groups: Numbers, spacings: Floats, weights: Floats) -> Floats:
    """For each point, the height beyond which the spacings of its group are outliers (Tukey 1977)."""
    order = spacings.argsort()
    order = order[groups[order].argsort(kind="stable")]
    totals, masses = weights[order].cumsum(), np.bincount(groups, weights)
    low, high = (spacings[order[totals.searchsorted(masses.cumsum() - share * masses)]] for share in (0.75, 0.25))
    return np.exp(high + _FENCE * np.maximum(high - low, _LEAST_SPREAD))[groups]


def _recovered(tree: CondensedTree, spacings: Floats) -> tuple[Floats, Floats, int]:
    """Some heights, the weight that is put right or wrong at each, and the number of groups.

    A row is put right on joining its group, or wrong if it is an outlier there. When groups merge, the lesser are lost.
    """
    tops, joins, losses = _groups(tree, _lasting(tree, spacings))
    groups, weights, heights = tops[tree.homes], tree.points.weights, np.maximum(joins[tree.homes], tree.exits)
    inside = groups >= 0
    weights, heights = weights[inside], heights[inside]
    gains = np.where(heights <= _fences(groups[inside], spacings[inside], weights), weights, -weights)
    return np.append(heights, tree.births), np.append(gains, -losses), len(np.unique(tops[tops >= 0]))


def cluster_counts(tree: Reachability, radii: Floats) -> Numbers:
    """How many clusters DBSCAN finds at each radius: a core point adds one, and a merge takes one away."""
    return np.sort(tree.cores).searchsorted(radii, "right") - tree.table[:, 2].searchsorted(radii, "right")


def best_radius(tree: Reachability, min_samples: float) -> float:
    """Of the radii that do nearly best, the best in the widest range that has most nearly one cluster a group."""
    weights, merges = tree.points.weights, tree.table[:, 2]
    radii = np.unique(np.append(merges, tree.cores))
    radii = radii[(radii > 0) & (radii < np.inf)]
    if not ((merges > 0) & (merges < np.inf)).any():
        return float(radii.max(initial=0))
    distinct = len(weights) - np.count_nonzero(merges == 0)  # Not every form of rows has had its copies merged.
    if distinct < _FEWEST_POINTS and 2 * weights[tree.cores == 0].sum() > weights.sum() > distinct:
        return float(radii[0] / 2)  # Too few distinct rows to have spacings: each heap of copies is a cluster.
    condensed = condense(tree, max(min_samples, 3, math.sqrt(weights.sum()) / 4))
    heights, gains, groups = _recovered(condensed, _spacings(tree))
    scores = np.bincount(radii.searchsorted(heights), gains, len(radii) + 1)[:-1].cumsum()
    misses = np.where(
        scores >= scores.max() - _AS_GOOD * weights.sum(), abs(cluster_counts(tree, radii) - groups), np.inf
    )
    changes = np.flatnonzero(np.diff(misses == misses.min(), prepend=False, append=False)).reshape(-1, 2)
    logs = np.append(np.log(radii), np.log(radii[-1]) + math.log(1.1))
    start, stop = changes[np.diff(logs[changes]).argmax()]
    best = start + np.flatnonzero(scores[start:stop] >= scores[start:stop].max() - ROUNDING * weights.sum())
    return float(np.exp((logs[best[0]] + logs[best[-1] + 1]) / 2))
