"""Runs of Lloyd's algorithm for modes, and the search that leaves their local minima.

Modes move little: a centre on a row of a table tends to stay near that row, so a run ends close to its start. One
*exchange* adds a few centres on rows drawn by their distance, lets all centres settle, drops as many of those that
are least missed, and lets the rest settle again. It is kept if the cost fell.
"""

from typing import NamedTuple

import numpy as np

from leiju.backends.interface import Floats
from leiju.backends.mixed_rows import MixedRows
from leiju.centroid.lloyd import Fit, Step, StopRule, lloyd

_PATIENCE = 2  # How many exchanges of one size may fail in a row, while every one leads back to the same cost.
_RUGGED_PATIENCE = 4  # The same, for categories alone, once other local minima have shown themselves.
_WORTHWHILE = 0.002  # An exchange that gains a smaller share of the cost counts as failed, though it is kept.
_SETTLED = 0.005  # Steps within an exchange stop when they gain less than this share of the added clusters' cost.


class Run(NamedTuple):
    """A fit, and the cost at each of its steps."""

    fit: Fit
    costs: list[float]


def run(rows: MixedRows, centres: Floats, stop: StopRule) -> Run:
    """Lloyd's algorithm from the given centres."""
    history: list[Step] = []
    return Run(lloyd(rows, centres, stop, history), [step.sse for step in history])


def spare_centres(k: int) -> int:
    """How many centres an exchange adds at most."""
    return max(k // 4, min(k, 3))


def _without_least_missed(rows: MixedRows, centres: Floats, k: int) -> Floats:
    """Drop centres until k are left. The last ones fill the places, so that few rows change their label."""
    centres = centres.copy()
    while len(centres) > k:
        losses, dropped = rows.losses(centres), list[int]()
        for _ in range(max((len(centres) - k) // 3, 1)):
            if dropped:  # A centre is little missed because of its neighbour, which must therefore stay.
                losses[rows.table.neighbour(centres, dropped[-1])] = np.inf
            dropped.append(int(losses.argmin()))
            losses[dropped[-1]] = np.inf
        for place in sorted(dropped, reverse=True):
            centres[place], centres = centres[-1], centres[:-1]
    return centres


def refine(rows: MixedRows, best: Run, stop: StopRule) -> Run:
    """A run whose cost is no higher. Exchanges grow smaller as they stop paying."""
    table, k, random = rows.table, len(best.fit.centres), np.random.default_rng(0)
    depth, failures, patience, far = spare_centres(k), 0, _PATIENCE, None
    while depth and best.fit.tally.cost:
        far = far or table.far_rows(best.fit.centres)
        more = np.concatenate([best.fit.centres, table.take(far(random.random(depth)))])
        brief = stop._replace(sse_tol=_SETTLED * depth / k)
        trial = run(rows, _without_least_missed(rows, lloyd(rows, more, brief).centres, k), brief)
        gain = 1 - trial.fit.tally.cost / best.fit.tally.cost
        if gain > 1e-12:
            best, far = trial, None
        patience = _RUGGED_PATIENCE if abs(gain) > 1e-12 and not table.numbers.shape[1] else patience
        failures = 0 if gain > _WORTHWHILE else failures + 1
        if failures == patience:
            depth, failures = depth // 2, 0
    return run(rows, best.fit.centres, stop) if best.fit.reason == "sse" else best
