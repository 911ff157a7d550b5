"""The alternating method's view of a pool: centres are the numbers of rows."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Resident, Tally
from leiju.backends.local.centres import refilled
from leiju.backends.medoids.pool import Numbers, Pool, checked, nearest_medoids
from leiju.backends.pairs import for_kernels
from leiju.kernels.medoids.members import sum_within
from leiju.kernels.threads import spans
from leiju.kernels.tiles import WIDTH, new_panel


class MedoidRows:
    """Implements `leiju.backends.interface.Assigner`.

    A cluster's next medoid is the member with the least summed distance to the others: the present one if it is among
    the least, and otherwise the first.
    """

    def __init__(self, pool: Pool) -> None:
        self.pool, self.counted = pool, pool.weights > 0
        self.medoids: Resident = np.empty(0, np.intp)
        self.following, self._labels = np.empty(0, np.intp), np.empty(0, np.int32)

    def place(self, centres: Numbers) -> Numbers:
        return centres.copy()

    fetch = place

    def assign(self, centres: Numbers) -> Tally:
        pool, before, k = self.pool, self._labels, len(centres)
        if pool.matrix is None:
            labels, self.distances = nearest_medoids(pool.pairs._replace(references=pool.pairs.references[centres]))
        else:
            table = pool.distances(centres)
            labels, self.distances = table.argmin(axis=0).astype(np.int32), table.min(axis=0)
        if k == len(self.medoids):
            moved = np.flatnonzero((labels != before) & self.counted)
            stale = centres != self.following
            stale[labels[moved]] = stale[before[moved]] = True
        else:
            moved, stale = np.flatnonzero(self.counted), np.ones(k, bool)
        self.medoids, self._labels, costs = centres, labels, np.bincount(labels, self.distances * pool.weights, k)
        self.empty = np.flatnonzero(np.bincount(labels, self.counted, k) == 0)
        self.following = centres.copy()
        if len(members := np.flatnonzero(stale[labels] & self.counted)):
            clusters, rows, sums = self._most_central(members)
            better = sums < costs[clusters] * (1 - 1e-12)
            self.following[clusters[better]] = rows[better]
        return Tally(self.following, float((self.following != centres).sum()), len(moved), costs.sum(), len(self.empty))

    def _most_central(self, members: Numbers) -> tuple[NDArray[np.int32], Numbers, NDArray[np.float64]]:
        """The clusters that these rows make up, the most central row of each, and its summed distance."""
        pairs, members = self.pool.pairs, members[np.lexsort((self.pool.rows[members], self._labels[members]))]
        labels, rows = self._labels[members], for_kernels(pairs.references[members])
        bounds = np.column_stack([labels.searchsorted(labels, side) for side in ("left", "right")])
        weights, sums = self.pool.weights[members], np.empty(len(members))

        def add(start: int, stop: int) -> None:
            sum_within(start, stop, pairs.distance, new_panel(rows), rows, weights, bounds, sums)

        pairs.run(add, spans(len(members), (bounds[:, 1] - bounds[:, 0]).max() * pairs.cycles(), WIDTH))
        firsts = np.flatnonzero(bounds[:, 0] == np.arange(len(members)))
        best = np.lexsort((checked(sums), labels))[firsts]
        return labels[best], members[best], sums[best]

    def refill(self) -> Resident | None:
        # In a matrix whose diagonal is not zero, a row need not be nearer to itself than to its medoid.
        own = 0 if self.pool.matrix is None else self.pool.matrix.diagonal()
        rows = np.flatnonzero(self.counted & (self.distances > own))
        return refilled(self.medoids, self.empty, self.distances[rows], rows, np.asarray)

    def variance(self) -> float:
        """`Tally.shift` counts the medoids that change."""
        return 1.0

    def labels(self) -> NDArray[np.int32]:
        return self._labels
