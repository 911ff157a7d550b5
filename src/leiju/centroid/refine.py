"""Leaving a local minimum of k-means by splitting loose clusters and merging close ones.

One *breath* (after Fritzke 2020) splits a few clusters in two, lets Lloyd move all the centres, merges the cheapest
pairs until k are left, and runs Lloyd again. It is kept if the SSE fell. Only each cluster's weight, mean and scatter
are needed, so this works on any back end.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Census, Floats, Rows
from leiju.centroid.lloyd import Fit, Step, StopRule, lloyd
from leiju.kernels.assign.merging import merge_cheapest
from leiju.metrics.pairwise import pairwise_distances


class Effort(NamedTuple):
    """How hard to try."""

    patience: int
    """How many breaths in a row may fail at each depth, which is the number of clusters that a breath splits."""
    shallowest: int
    """The depth is then halved, down to this."""
    worthwhile: float
    """A breath that gains, for each split, a smaller share of an average cluster's SSE fails, though it is kept."""
    settled: float
    """Lloyd's steps within a breath stop when one gains less than this share of the split clusters' SSE."""


QUICK = Effort(patience=1, shallowest=3, worthwhile=0.03, settled=0.02)
THOROUGH = Effort(patience=100, shallowest=1, worthwhile=0.001, settled=0.001)


def split(census: Census, chosen: NDArray[np.intp], random: np.random.Generator) -> Floats:
    """The means, with the chosen ones nudged aside by a tenth of their radius, then their mirror images."""
    nudges = random.random((len(chosen), census.means.shape[1])) - 0.5
    nudges *= 0.35 * np.sqrt(census.scatters[chosen] / census.weights[chosen] / nudges.shape[1])[:, None]
    centres = np.concatenate([census.means, census.means[chosen] - nudges])
    centres[chosen] += nudges
    return centres


def merge(census: Census, chosen: NDArray[np.intp]) -> Floats | None:
    """The means left after one cheapest merge for each split, or None if the merges just undo the splits."""
    means, weights = census.means.copy(), census.weights.copy()
    squares = pairwise_distances(means, None, "sqeuclidean") if _suits_matrix(*means.shape) else np.empty((0, 0))
    partners = merge_cheapest(means, squares, weights, len(chosen))
    k = len(weights) - len(chosen)
    gaps = weights[:k] < 0
    if not gaps.any() and (partners[k:] == chosen).all():
        return None
    means[:k][gaps] = means[k:][weights[k:] >= 0]  # The others keep their numbers, so fewer rows move.
    return means[:k]


def _suits_matrix(k: int, columns: int) -> bool:
    """Whether all the means' distances are worth working out at once, and take little room beside the means."""
    return k * k * columns > 1e6 and k < 16 * columns


def _breathe(
    rows: Rows, census: Census, chosen: NDArray[np.intp], random: np.random.Generator, brief: StopRule
) -> Fit | None:
    lloyd(rows, rows.place(split(census, chosen, random)), brief)
    centres = merge(rows.census(), chosen)
    return None if centres is None else lloyd(rows, rows.place(centres), brief)


def refine(rows: Rows, fit: Fit, stop: StopRule, effort: Effort, history: list[Step] | None = None) -> Fit:
    """A fit whose SSE is no higher. The rows are assigned to the given centres before, and to those returned after."""
    best, census, random = fit.tally, rows.census(), np.random.default_rng(0)
    k = len(census.weights)
    depth, failures = max(k // 2, 3) if k > 1 else 0, 0
    while depth >= effort.shallowest and (loose := np.count_nonzero(census.scatters)):
        looseness = census.scatters * random.random(k) if failures else census.scatters
        chosen = (-looseness).argsort(kind="stable")[: min(depth, loose)]
        brief, gain = StopRule(stop.max_iter, sse_tol=effort.settled * len(chosen) / k), 0.0
        trial = _breathe(rows, census, chosen, random, brief)
        if trial and (gain := 1 - trial.tally.cost / best.cost) > 1e-9:
            best, census = trial.tally, rows.census()
            if history is not None:
                history.append(Step(rows.fetch(trial.centres), best.cost))
        del trial  # Wide centres are a large part of a fit's memory.
        failures = 0 if gain * k > effort.worthwhile * depth else failures + 1
        if failures == effort.patience:
            depth, failures = depth // 2, 0
    if best is fit.tally:
        rows.assign(fit.centres)
        return fit
    return lloyd(rows, best.centres, stop, history)
