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


class Effort(NamedTuple):
    """How hard to try. Shares are of the SSE."""

    patience: int
    """How many breaths in a row may fail at each depth."""
    worthwhile: float
    """A breath that gains a smaller share of one cluster's SSE counts as failed, though it is kept."""
    settled: float
    """Lloyd's steps within a breath stop when they gain less than this share of the split clusters' SSE."""


QUICK = Effort(patience=1, worthwhile=0.1, settled=0.02)
THOROUGH = Effort(patience=30, worthwhile=0.002, settled=0.001)


def split(census: Census, chosen: NDArray[np.intp], random: np.random.Generator) -> Floats:
    """The means, with the chosen ones nudged aside and their twins, nudged the other way, appended."""
    nudges = random.standard_normal((len(chosen), census.means.shape[1]))
    nudges *= 0.1 * np.sqrt(census.scatters[chosen] / census.weights[chosen] / nudges.shape[1])[:, None]
    centres = np.concatenate([census.means, census.means[chosen] - nudges])
    centres[chosen] += nudges
    return centres


def merge(census: Census, merges: int) -> tuple[Floats, float]:
    """The means that are left after the cheapest merges, and the SSE about them."""
    means, weights = census.means.copy(), census.weights.copy()
    rise = merge_cheapest(means, weights, merges, np.empty(len(weights)), np.empty(len(weights), np.intp))
    k = len(weights) - merges
    means[:k][weights[:k] < 0] = means[k:][weights[k:] >= 0]  # The others keep their numbers, so fewer rows move.
    return means[:k], census.scatters.sum() + rise


def refine(rows: Rows, fit: Fit, stop: StopRule, effort: Effort, history: list[Step] | None = None) -> Fit:
    """A fit whose SSE is no higher. The rows are assigned to the given centres before, and to those returned after."""
    best, census, random = fit, rows.census(), np.random.default_rng(0)
    k = len(census.weights)
    depth, failures = max(k // 4, min(k, 3)), 0
    while depth and (loose := np.count_nonzero(census.scatters)):
        looseness = census.scatters * random.random(k) if failures else census.scatters
        chosen = np.argsort(-looseness)[: min(depth, loose)]
        brief = StopRule(stop.max_iter, sse_tol=effort.settled * len(chosen) / k)
        lloyd(rows, rows.place(split(census, chosen, random)), brief)
        centres, _ = merge(rows.census(), len(chosen))
        trial = lloyd(rows, rows.place(centres), brief)
        gain = 1 - trial.tally.cost / best.tally.cost
        if gain > 1e-9:
            best, census = trial, rows.census()
            if history is not None:
                history.append(Step(rows.fetch(best.centres), best.tally.cost))
        failures = 0 if gain * k > effort.worthwhile else failures + 1
        if failures == effort.patience:
            depth, failures = depth // 2, 0
    if best is fit:
        return fit._replace(tally=rows.assign(fit.centres))
    return lloyd(rows, best.tally.centres, stop, history)
