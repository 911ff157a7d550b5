"""Mini-batch k-means (Sculley 2010): each centre is the running mean of the rows that batches have given it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from leiju.backends.streams import Stream
from leiju.centroid.draws import Numbers

_REST = 10  # Rows for each cluster that must pass between two looks for starved centres.


class Feeder:
    """Feeds batches to streams, and now and then moves the centres that few rows reach onto rows of the batch."""

    def __init__(self, ratio: float, random: np.random.RandomState, verbose: bool) -> None:
        self.ratio, self.random, self.verbose, self.waited = ratio, random, verbose, 0

    def feed(self, stream: Stream, numbers: Numbers, whole: bool) -> float:
        """Take in some rows and return their SSE. If `whole`, they are all that have weight, and count by it."""
        self.waited += len(numbers)
        due = self.waited >= _REST * len(stream.counts) or not stream.counts.all()
        cost = stream.take_in(None if whole else numbers)
        if due:
            self.waited = 0
            self._move_starved(stream, numbers)
        return cost

    def _move_starved(self, stream: Stream, numbers: Numbers) -> None:
        counts = stream.counts
        if not len(starved := (counts < self.ratio * counts.max()).nonzero()[0]):
            return
        # Half the batch at most is taken, and the fullest cluster always stays.
        starved = np.sort(starved[counts[starved].argsort(kind="stable")[: min(len(numbers) // 2, len(counts) - 1)]])
        if len(starved):
            if self.verbose:
                print(f"[MiniBatchKMeans] Reassigning {len(starved)} cluster centers.")
            rows = numbers[self.random.choice(len(numbers), len(starved), replace=False)]
            stream.move(starved, rows, np.delete(counts, starved).min())


class Limits(NamedTuple):
    """When to stop feeding."""

    steps: int
    shift: float
    """The centres' summed squared shift that counts as standing still; zero is never met."""
    patience: int | None
    """How many batches in a row may fail to lower the smoothed cost."""
    smoothing: float
    """The share that the latest batch has in the smoothed cost."""


class Progress(NamedTuple):
    """How a run ended."""

    steps: int
    cost: float
    """The smoothed SSE of one row of unit weight."""


def run_batches(stream: Stream, step: Callable[[], float], limits: Limits, verbose: bool) -> Progress:
    """Call `step`, which feeds one batch and returns its mean cost, until a limit is met."""
    smoothed, record, failures, previous = 0.0, np.inf, 0, stream.centres() if limits.shift else None
    for number in range(1, limits.steps + 1):
        cost, ending = step(), None
        # The first batch shows only how good the start was, so the average begins with the second.
        smoothed = cost if number <= 2 else smoothed + (cost - smoothed) * limits.smoothing
        if number > 1:
            record, failures = (smoothed, 0) if smoothed < record * (1 - 1e-13) else (record, failures + 1)
            if limits.patience is not None and failures >= limits.patience:
                ending = "lack of improvement in inertia"
        if previous is not None:
            before, previous = previous, stream.centres()
            if number > 1 and ((previous - before) ** 2).sum() <= limits.shift:
                ending = "small centers change"
        if verbose:
            print(f"Minibatch step {number}/{limits.steps}: mean batch inertia: {cost}, ewa inertia: {smoothed}")
        if ending:
            if verbose:
                print(f"Converged ({ending}) at step {number}/{limits.steps}")
            break
    return Progress(number, smoothed)
