"""Running k-means from several starts and keeping the best."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from leiju.backends.interface import Floats, Resident, Rows
from leiju.backends.local.dense import DenseRows
from leiju.backends.partitioned.rows import PartitionedRows, as_one_part
from leiju.centroid.lloyd import Fit, Step, StopRule, lloyd
from leiju.centroid.refine import QUICK, Effort, refine
from leiju.centroid.seeding import STARTS, oversample

PARALLEL = "k-means||"
_BETTER = 1 - 1e-12  # A start that is better by rounding alone does not displace an earlier one.
_ENDINGS = {
    "labels": "strict convergence",
    "tol": "center shift fell within tolerance",
    "sse": "inertia stopped falling",
}


class Run(NamedTuple):
    """A finished fit, with the back end that its arrays belong to."""

    rows: Rows
    fit: Fit
    labels: Resident
    history: list[Step] | None

    def host_centres(self) -> Floats:
        return self.rows.fetch(self.fit.centres)


def best_run(
    rows: Rows, starts: Iterable[Resident], stop: StopRule, effort: Effort | None, history: bool, verbose: bool = False
) -> Run:
    """Only a start that beats all before it is refined, so more starts never give a higher SSE.

    A run that `max_iter` cut short is left as it is, unless more than the usual effort was asked for.
    """
    best, record = None, np.inf
    for start in starts:
        steps: list[Step] | None = [] if history or verbose else None
        fit = lloyd(rows, start, stop, steps)
        if fit.tally.cost < record * _BETTER:
            record = fit.tally.cost
            if effort and (effort is not QUICK or fit.reason != "max_iter"):
                fit = refine(rows, fit, stop, effort, steps)
            if best is None or fit.tally.cost < best.fit.tally.cost * _BETTER:
                best = Run(rows, fit, rows.labels(), steps if history else None)
        if verbose and steps:
            _print(steps, fit)
    if best is None:
        raise ValueError("The weighted sum of squares overflows float64. Divide X or the weights by a constant.")
    return best


def start_by_name(name: str, rows: Rows, k: int, random: np.random.RandomState) -> Resident:
    """Starting centres. On partitions, where each of its k rounds would be a pass, k-means++ is k-means||."""
    if name == PARALLEL and not isinstance(rows, PartitionedRows):
        return rows.place(start_by_name(name, as_one_part(rows), k, random))
    if name in (PARALLEL, "k-means++") and isinstance(rows, PartitionedRows):
        return rows.place(default_run(DenseRows(*oversample(rows, k, random), rows.spherical), k, random).fit.centres)
    return rows.place(rows.take(STARTS[name](rows, k, random)))


def default_run(rows: Rows, k: int, random: np.random.RandomState) -> Run:
    """What `KMeans(k)` finds, for methods that start from it."""
    return best_run(rows, [start_by_name("k-means++", rows, k, random)], StopRule(300, 1e-4), QUICK, False)


def _print(steps: list[Step], fit: Fit) -> None:
    print("Initialization complete")
    for number, step in enumerate(steps):
        print(f"Iteration {number}, inertia {step.sse}.")
    if fit.reason in _ENDINGS:
        print(f"Converged at iteration {len(steps) - 1}: {_ENDINGS[fit.reason]}.")
