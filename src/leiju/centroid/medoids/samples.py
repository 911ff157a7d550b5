"""Medoids for more rows than a search of all pairs can take, from samples that are judged on all the rows.

As in CLARA (Kaufman and Rousseeuw 1986), each sample holds the best medoids so far. The first is drawn by weight alone.
The later ones favour rows that lie far from their medoids or in light clusters, and weigh them down to match, so that
a small group which one sample missed is found by the next. A quarter of each is given to the rows closest to the
medoids, as the likeliest to be better ones.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.backends.local.centres import check_total, refilled
from leiju.backends.medoids.pool import Numbers, Pool, nearest_medoids
from leiju.backends.pairs import Pairs
from leiju.centroid.draws import Random
from leiju.centroid.medoids.methods import Medoids

_SAMPLES = 3

Search = Callable[[Pool, Numbers | None], Medoids]
"""Takes a pool and the rows of it to start from, if any. The medoids that it returns are numbered as in the space."""


def _sample(shares: Floats, weights: Floats, size: int, random: Random) -> Floats:
    """New weights, which are positive for at most `size` rows and on average equal the old.

    Rows lie end to end, as long as their shares, and one point is drawn in each of `size` equal stretches.
    """
    running = shares.cumsum()
    stretch = running[-1] * (1 - 2**-50) / size
    rows = running.searchsorted((np.arange(size) + random.random(size)) * stretch, side="right")
    return np.bincount(rows, weights[rows] / shares[rows] * stretch, len(weights)).astype(np.float64, copy=False)


def _near_medoids(labels: NDArray[np.int32], distances: Floats, weights: Floats, k: int, count: int) -> Numbers:
    """At most `count` rows close to their medoids. Of m times as many rows, about m lie nearer than the nearest."""
    rows = np.flatnonzero((distances > 0) & (weights > 0))
    radii, few = np.zeros(k), rows[:: count // k + 1]
    radii[labels[few]] = np.inf
    np.minimum.at(radii, labels[few], distances[few])
    rows = rows[(distances <= radii[labels])[rows]]
    return rows[:: len(rows) // count + 1]


def _assign(pairs: Pairs, weights: Floats, medoids: NDArray[Any]) -> tuple[NDArray[np.int32], Floats, Floats]:
    """Labels, distances and each cluster's weight. Medoids that attract nothing are moved onto the farthest rows."""
    for tries_left in range(len(medoids), -1, -1):
        labels, distances = nearest_medoids(pairs._replace(references=pairs.references[medoids]))
        masses = np.bincount(labels, weights, len(medoids)).astype(np.float64, copy=False)
        if masses.all() or not tries_left:
            break
        rows = np.flatnonzero(weights)
        if (moved := refilled(medoids, np.flatnonzero(masses == 0), distances[rows], rows, np.asarray)) is None:
            break
        medoids[:] = moved
    return labels, distances, masses


def by_samples(
    pairs: Pairs, weights: Floats, size: int, start: Numbers | None, search: Search, random: Random
) -> Medoids:
    """The best medoids that `search` finds in a few samples of about `size` rows."""
    best, shares, invited = None, weights, np.empty(0, np.intp) if start is None else start
    for _ in range(_SAMPLES):
        drawn = _sample(shares, weights, max(size - len(invited), 1), random)
        drawn[invited] = np.where(drawn[invited] > 0, drawn[invited], weights[invited])
        rows = np.flatnonzero(drawn)
        pool = Pool(pairs, rows, drawn[rows])
        found = search(pool, None if start is None else pool.places[rows.searchsorted(start)])
        labels, distances, masses = _assign(pairs, weights, found.rows)
        costs = distances * weights
        check_total(costs.sum())
        if best is None or costs.sum() < best.cost:
            best, start, k = found._replace(cost=float(costs.sum())), found.rows, len(masses)
            if not best.cost:
                break
            shares = costs / best.cost + weights / (k * np.where(masses > 0, masses, 1))[labels]
            invited = np.append(start, _near_medoids(labels, distances, weights, k, size // 4 + 1))
    assert best is not None
    return best
