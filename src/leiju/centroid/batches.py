"""Mini-batch k-means (Sculley 2010): each centre is the running mean of the rows that batches have given it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from leiju.backends.interface import Rows
from leiju.backends.local.dense import DenseRows
from leiju.backends.partitioned.rows import PartitionedRows
from leiju.backends.streams import Stream
from leiju.centroid.draws import Numbers, row_drawer

_CELLS_AHEAD = 2**22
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


class Batches:
    """Draws batches by weight, as numbers of `rows`. If `whole`, each is all the rows that are `present`.

    Partitioned rows are dear to reach, so many batches are fetched at once, into `rows` of their own.
    """

    def __init__(self, rows: Rows, present: Any, size: int, whole: bool, random: np.random.RandomState) -> None:
        self.origin = self.rows = rows
        self.size, self.whole, self.present, self.draw = size, whole, present, row_drawer(rows, random)
        self.fetched: list[Numbers] = []
        if isinstance(rows, PartitionedRows) and whole:
            self.rows, self.present = rows.subset(present[np.arange(size)])[0], np.arange(size)
        elif isinstance(rows, PartitionedRows):
            count = max(min(_CELLS_AHEAD // (size * (rows.shape[1] + 4)), len(present) // size), 1)
            self.pool = np.empty((count * size, rows.shape[1]))
            self.rows = DenseRows(self.pool)

    def next(self) -> Numbers:
        if self.whole:
            return self.present
        if self.rows is self.origin:
            return self.draw(self.size)
        if not self.fetched:
            self.pool[:] = self.origin.take(self.draw(len(self.pool)))
            self.fetched = list(np.arange(len(self.pool)).reshape(-1, self.size)[::-1])
        return self.fetched.pop()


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
