"""Finding the rows that lie far from every centre, and keeping them out of the means.

A row's score is how far its distance to its centre exceeds that cluster's median distance, in robust standard
deviations of those distances. So that outliers cannot vouch for each other, the centre of a suspect cluster does not
count: one that is tiny, or small and far more spread out than the median cluster. A suspect is cleared if it has enough
rows and is compact beside its distance from the sound clusters.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.devices import on_host
from leiju.backends.interface import Floats, Rows
from leiju.centroid.dataset import Dataset
from leiju.centroid.runs import Run
from leiju.centroid.seeding import LEAST_SUPPORT
from leiju.metrics.pairwise import pairwise_distances

DEFAULT_THRESHOLD = 6.0

_WATCHED_STEPS = 3
_MOST_ROUNDS = 30
_SMALL = 0.5  # Of an average cluster's weight.
_FEWEST_ROWS, _COMPACT = 10, 0.1


class Yardstick(NamedTuple):
    """What is usual in each cluster whose centre counts."""

    clusters: NDArray[np.intp]
    medians: Floats
    deviations: Floats

    def scores(self, rows: Rows, centres: Floats) -> Floats:
        """Each row's score. It leaves `rows` assigned to some of the centres only."""
        return self.rate(*_measure(rows, centres[self.clusters]))

    def rate(self, labels: NDArray[np.int32], distances: Floats) -> Floats:
        return (distances - self.medians[labels]) / self.deviations[labels]


class Finding(NamedTuple):
    """A fit of all rows but the outliers, and the scores about its centres."""

    run: Run
    yardstick: Yardstick
    scores: Floats


def fit_without_outliers(
    data: Dataset,
    watched: Rows,
    start: Floats,
    threshold: float,
    solve: Callable[[Dataset, Floats | None], Run],
    spared: NDArray[np.bool_],
) -> Finding:
    """Alternate between fitting and judging until the outliers stay the same. `spared` rows are never left out.

    `watched` holds all of `data`. `solve(data, centres)` fits from those centres, or from scratch if they are None.
    The first to go are the rows that stay far during the first steps from `start` and are far from a full fit too. As
    long as the outliers then change much, they have bent the fit, and it is made again from scratch.
    """
    weights, suspects, centres = data.all_weights(), ~spared, start
    for _ in range(_WATCHED_STEPS):
        centres = watched.fetch(watched.assign(watched.place(centres)).centres)
        suspects &= _judge(watched, weights, centres)[1] > threshold
    far, afresh = np.zeros_like(spared), True
    for number in range(_MOST_ROUNDS):
        run = solve(data.without(far), None if afresh else centres)
        centres = run.host_centres()
        yardstick, scores = _judge(watched, weights, centres)
        before, far = far, (scores > threshold) & ~spared
        if not weights @ (far != before):
            break
        if number == 0:
            far &= suspects
        afresh = number < _MOST_ROUNDS // 3 and weights @ (far != before) > 0.1 * (weights @ (far | before))
    return Finding(run, yardstick, scores)


def _measure(rows: Rows, centres: Floats) -> tuple[NDArray[np.int32], Floats]:
    rows.assign(rows.place(centres))
    return on_host(rows.labels()), np.sqrt(rows.distances())


def _judge(rows: Rows, weights: Floats, centres: Floats) -> tuple[Yardstick, Floats]:
    """The yardstick for some centres, and each row's score by it."""
    clusters = np.arange(len(centres))
    while True:
        labels, distances = _measure(rows, centres[clusters])
        order = np.argsort(labels.astype(np.min_scalar_type(len(clusters))), kind="stable")
        members = np.split(order, np.bincount(labels, minlength=len(clusters)).cumsum()[:-1])
        medians, deviations = np.array([_usual(distances[own], weights[own]) for own in members]).T
        totals = np.bincount(labels, weights, len(clusters))
        sizes = totals * (len(centres) / weights.sum())
        median, deviation = (_middle(values, 1.0 * (sizes >= LEAST_SUPPORT)) for values in (medians, deviations))
        diffuse = (sizes < _SMALL) & (medians > median + DEFAULT_THRESHOLD * np.sqrt(sizes / _SMALL) * deviation)
        real = ~diffuse & (sizes >= LEAST_SUPPORT)
        if not real.all():
            apart = pairwise_distances(centres[clusters], centres[clusters[real]]).min(axis=1)
            real |= (totals >= _FEWEST_ROWS * min(1, weights[weights > 0].mean())) & (medians < _COMPACT * apart)
        if real.all():
            break
        clusters = clusters[real]
    # Where nearly all rows lie at the same distance, the mean deviation stands in; where all do, any excess is far.
    deviation = deviation or np.average(np.abs(distances - medians[labels]), weights=weights)
    yardstick = Yardstick(clusters, medians, np.maximum(deviations, max(deviation / 3, 1e-150)))
    return yardstick, yardstick.rate(labels, distances)


def _middle(values: Floats, weights: Floats, share: float = 0.5) -> float:
    """The weighted median, or another quantile: the lower of two."""
    uneven = weights if weights.min() < weights.max() else None
    return float(np.quantile(values, share, weights=uneven, method="inverted_cdf"))


def _usual(distances: Floats, weights: Floats) -> tuple[float, float]:
    """The median, and a robust standard deviation of at least a tenth of it.

    That comes from the median absolute deviation or, if half of the rows are at one distance, from the top tenth.
    """
    if not weights.any():
        return 0.0, 0.0
    median = _middle(distances, weights)
    deviation = 1.4826 * _middle(np.abs(distances - median), weights)
    if deviation <= 1e-9 * median:
        deviation = (_middle(distances, weights, 0.9) - median) / 1.2816
    return median, max(deviation, 0.1 * median)
