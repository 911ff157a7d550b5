"""Dense rows in memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Census, Floats, Tally
from leiju.backends.local.bounds import Bounds
from leiju.backends.local.cells import Cells, suits_cells
from leiju.backends.local.centres import HostCentres, refilled, unit_rows
from leiju.backends.local.lattice import Lattice
from leiju.backends.local.ledger import Ledger, Sweeper
from leiju.backends.local.nearest import find_nearest
from leiju.backends.local.seeder import DenseSeeder
from leiju.kernels.assign.seeds import find_farthest, measure_own
from leiju.kernels.memory import read_only
from leiju.kernels.points import Points, find_unit_scales
from leiju.kernels.threads import parallel_map, run_spans, spans

_NOTHING = read_only(np.empty(0))


class DenseRows(HostCentres):
    """Implements `leiju.backends.interface.Rows` for a C-ordered float32 or float64 array.

    `copied` says that it is a copy of the input, which leaves less memory for the rest. Rows that are not `lasting`
    will be assigned once or twice, which does not repay sorting them.
    """

    def __init__(
        self,
        X: NDArray[Any],
        weights: Floats | None = None,
        spherical: bool = False,
        copied: bool = False,
        lasting: bool = True,
    ) -> None:
        self.shape, self.spherical, values, scales = (X.shape[0], X.shape[1]), spherical, read_only(X), _NOTHING
        if spherical:
            scales = np.empty(len(X))
            run_spans(find_unit_scales, spans(len(X), 10 + X.shape[1] / 2), values, scales)
            if not scales.all():
                weights = (scales != 0) * (1.0 if weights is None else weights)
        self._weights, self.lasting = weights, lasting
        self.points = Points(values, read_only(scales), _NOTHING if weights is None else read_only(weights))
        self.lattice, self.centres = Lattice(self.points, copied), np.empty((0, X.shape[1]))

    def weights(self) -> Floats | None:
        return self._weights

    def take(self, numbers: NDArray[np.intp]) -> Floats:
        rows = self.points.values[numbers].astype(np.float64, copy=False)
        return rows * self.points.scales[numbers, None] if self.spherical else rows

    def seeder(self, first: Floats) -> DenseSeeder:
        return DenseSeeder(self.points, first, self.lattice)

    def assign(self, centres: Floats) -> Tally:
        if not len(self.centres):
            points, lattice, boxed = self.points, self.lattice, self.lasting and suits_cells(self.points)
            self.sweeper: Sweeper = Cells(points, lattice.frame) if boxed else Bounds(points, lattice)
            self.ledger = Ledger(self.sweeper, self.shape, len(centres))
        self.centres, tally = centres, self.ledger.assign(centres)
        if self.spherical:
            directions = unit_rows(tally.centres, centres)
            tally = tally._replace(centres=directions, shift=float(((directions - centres) ** 2).sum()))
        return tally

    def refill(self) -> Floats | None:
        empty = np.flatnonzero(self.census().weights == 0)
        return refilled(self.centres, empty, *self.farthest(len(empty)), self.take)

    def farthest(self, count: int) -> tuple[Floats, NDArray[np.intp]]:
        """The distances and numbers of some rows, among them the first at each of the `count` greatest distances."""
        labels = self.sweeper.labels().view(np.uint32)

        def search(span: tuple[int, int]) -> tuple[Floats, NDArray[np.intp]]:
            found = np.zeros(count), np.zeros(count, np.intp)
            find_farthest(*span, self.points, labels, self.centres, *found)
            return found

        distances, rows = map(np.concatenate, zip(*parallel_map(search, spans(*self.shape)), strict=True))
        return distances, rows

    def distances(self) -> Floats:
        distances, labels = np.empty(self.shape[0]), self.sweeper.labels().view(np.uint32)
        run_spans(measure_own, spans(*self.shape), self.points, labels, self.centres, distances)
        return distances

    def census(self) -> Census:
        return self.ledger.census()

    def variance(self) -> float:
        return self.census().variance()

    def labels(self) -> NDArray[np.int32]:
        return self._finish(self.sweeper.labels())

    def nearest(self, centres: Floats) -> NDArray[np.int32]:
        return self._finish(find_nearest(self.points, centres))

    def _finish(self, labels: NDArray[np.int32]) -> NDArray[np.int32]:
        if self.spherical:
            labels[self.points.scales == 0] = 0
        return labels
