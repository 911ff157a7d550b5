"""Fuzzy c-means (Dunn 1973; Bezdek 1981) on the Lloyd driver, and the ways in which its centres can degenerate."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from leiju.backends.fuzzy import FuzzyRows, Pull
from leiju.backends.interface import Floats, Resident, Rows, Tally
from leiju.centroid.lloyd import Fit, StopRule, assign_all, lloyd

_COINCIDENT = 0.1  # Of a column's variance within the clusters. Two centres in one normal group lie 2.5 apart.


class FuzzySteps:
    """Implements `leiju.backends.interface.Assigner`. The cost is the objective; all rows move if a centre does."""

    def __init__(self, rows: FuzzyRows, hard: Rows, m: float) -> None:
        self.rows, self.hard, self.m = rows, hard, m

    def place(self, centres: Floats) -> Floats:
        return centres

    def fetch(self, centres: Floats) -> Floats:
        return centres.copy()

    def assign(self, centres: Floats) -> Tally:
        self.centres, self.pull = centres, self.rows.pull(centres, self.m)
        following = centres + self.pull.offsets / np.where(self.pull.weights, self.pull.weights, np.inf)[:, None]
        shift = float(((following - centres) ** 2).sum())
        return Tally(following, shift, self.hard.shape[0] if shift else 0, float(self.pull.scatters.sum()), 0)

    def refill(self) -> None:
        """A centre that is nobody's nearest is still drawn towards the rows, so no step calls it empty."""

    def variance(self) -> float:
        return self.hard.variance()

    def labels(self) -> Resident:
        return self.hard.nearest(self.hard.place(self.centres))


class FuzzyFit(NamedTuple):
    """A run, and what its centres come to when each row goes to the nearest."""

    m: float
    fit: Fit
    pull: Pull
    hard: Tally
    labels: NDArray[np.int32]


def fuzzy_lloyd(rows: FuzzyRows, hard: Rows, m: float, centres: Floats, stop: StopRule) -> FuzzyFit:
    """Run to the end. While that leaves centres that are nobody's nearest, move them onto far rows and run again, as
    long as fewer are left each time. `hard` must have been assigned once."""
    steps, best = FuzzySteps(rows, hard, m), None
    while True:
        fit = lloyd(steps, centres, stop)
        tally = hard.assign(placed := hard.place(fit.centres))
        if best is not None and tally.empty >= best.hard.empty:
            return best
        best = FuzzyFit(m, fit, steps.pull, tally, hard.labels())
        if not tally.empty or fit.reason == "max_iter":
            return best
        centres = hard.fetch(assign_all(hard, placed)[0])


def coincident(run: FuzzyFit) -> int:
    """How many centres have run into an earlier one, as they do when m is too large for the data."""
    centres, pull = run.fit.centres, run.pull
    reaches = _COINCIDENT * pull.scatters / np.where(pull.weights, pull.weights, np.inf) / centres.shape[1]
    return sum(
        bool((cdist(centres[None, j], centres[:j], "sqeuclidean") < np.minimum(reaches[j], reaches[:j])).any())
        for j in range(1, len(centres))
    )
