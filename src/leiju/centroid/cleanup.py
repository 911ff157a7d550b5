"""Dropping, splitting and merging clusters, by hand or by thresholds (after ISODATA; Ball and Hall 1965)."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from leiju.backends.interface import Census, Floats, Rows
from leiju.centroid.lloyd import StopRule, lloyd
from leiju.centroid.refine import split
from leiju.metrics.pairwise import pairwise_distances

Rule = Callable[[Census], Floats | None]
"""The centres to go on from, or None if the clusters already obey it."""


def _by_hand(census: Census, drop: Sequence[int], halve: Sequence[int], merge: Sequence[Sequence[int]]) -> Floats:
    """The centres after some edits. The others keep their order; a merged group takes the place of its first."""
    if not all(map(np.iterable, (drop, halve, merge))) or not all(map(np.iterable, merge)):
        raise ValueError("drop and split take lists of cluster numbers, and merge a list of groups, such as [(0, 1)].")
    named, k = [*drop, *halve, *(cluster for group in merge for cluster in group)], len(census.weights)
    if not all(isinstance(cluster, Integral) and 0 <= cluster < k for cluster in named):
        raise ValueError(f"drop, split and merge take cluster numbers from 0 to {k - 1}, but got {named}.")
    if len(set(named)) < len(named):
        raise ValueError(f"A cluster can be dropped, split or merged only once, but these were named: {named}.")
    if len(drop) == k:
        raise ValueError("Every cluster would be dropped.")
    if alike := [cluster for cluster in halve if not census.scatters[cluster]]:
        raise ValueError(f"Cluster {alike[0]} cannot be split: it has no two different rows.")
    centres, gone = split(census, np.array(halve, np.intp), np.random.default_rng(0)), list(drop)
    for group in map(sorted, merge):
        if census.weights[group].any():
            centres[group[0]] = np.average(centres[group], axis=0, weights=census.weights[group])
        gone += group[1:]
    return np.delete(centres, gone, axis=0)


def _split_loose(max_spread: float) -> Rule:
    """Split the clusters whose root mean square distance from their mean is too large."""

    def rule(census: Census) -> Floats | None:
        loose = np.flatnonzero(census.scatters > max_spread**2 * census.weights)
        return _by_hand(census, [], _worst_first(loose, census.scatters), []) if len(loose) else None

    return rule


def _worst_first(clusters: NDArray[np.intp], scatters: Floats) -> list[int]:
    """Only the loosest few: splitting one cluster often relieves its neighbours."""
    return clusters[np.argsort(-scatters[clusters])][: len(clusters) // 4 + 1].tolist()


def _merge_close(min_distance: float) -> Rule:
    """Merge the closest two clusters if their means are too close."""

    def rule(census: Census) -> Floats | None:
        distances = pairwise_distances(census.means)
        np.fill_diagonal(distances, np.inf)
        pair = divmod(int(distances.argmin()), len(distances))
        return _by_hand(census, [], [], [pair]) if distances[pair] < min_distance else None

    return rule


def _drop_small(min_size: float) -> Rule:
    """Drop the smallest cluster if its weight is too low, unless it is the last."""

    def rule(census: Census) -> Floats | None:
        smallest = int(census.weights.argmin())
        too_small = census.weights[smallest] < min_size and len(census.weights) > 1
        return _by_hand(census, [smallest], [], []) if too_small else None

    return rule


def clean_centres(
    rows: Rows,
    centres: Floats,
    drop: Sequence[int],
    halve: Sequence[int],
    merge: Sequence[Sequence[int]],
    max_spread: float | None,
    min_distance: float | None,
    min_size: float | None,
    max_iter: int,
) -> Floats:
    """Make the edits, then split until no cluster is loose, then merge and drop until none is close or small.

    Lloyd's algorithm converges after every change. Within each stage k only rises or only falls, so each ends.
    """
    for name, limit in {"max_spread": max_spread, "min_distance": min_distance, "min_size": min_size}.items():
        if limit is not None:
            check_scalar(limit, name, Real, min_val=0, include_boundaries="neither")
    rows.assign(rows.place(centres))
    census, stop = rows.census(), StopRule(max_iter)
    fit = lloyd(rows, rows.place(_by_hand(census, drop, halve, merge)), stop)
    rising = [_split_loose(max_spread)] if max_spread else []
    falling = [_merge_close(min_distance)] if min_distance else []
    if min_size:
        falling.append(_drop_small(min_size * census.weights.sum() if min_size < 1 else min_size))
    for rules in (rising, falling):
        while changes := [changed for rule in rules if (changed := rule(rows.census())) is not None]:
            fit = lloyd(rows, rows.place(changes[0]), stop)
    return rows.fetch(fit.centres)
