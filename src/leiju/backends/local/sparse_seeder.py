"""Seeding on sparse rows."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.backends.local.seeder import LocalSeeder
from leiju.backends.local.sparse_centres import Centres, Layout
from leiju.kernels.assign.seeds import TRIALS
from leiju.kernels.memory import read_only
from leiju.kernels.points import BLOCK, Points
from leiju.kernels.sparse.rows import SparsePoints
from leiju.kernels.sparse.seeds import add_candidate, try_table, write_candidates
from leiju.kernels.threads import run_spans, spans


class SparseSeeder(LocalSeeder):
    """Candidates are written into one table of zeros and wiped out again, so a trial costs nothing a column."""

    def __init__(self, points: SparsePoints, first: Floats) -> None:
        rows = len(points.squares)
        super().__init__(Points(read_only(np.empty((rows, 0))), read_only(np.empty(0)), points.weights))
        self.entries, self.tasks = points, spans(rows, 20 + 2 * len(points.values) / rows, BLOCK)
        self.table = Layout(len(first)).of(Centres(1, lambda: np.ascontiguousarray(first[None])))
        self.found: list[Floats] = []
        self._measure(0)
        self.table.values[np.flatnonzero(first), 0] = 0
        self.closest.distances[:rows] = np.inf
        self._keep(0, 0)

    def _try(self, candidates: NDArray[np.intp], batch: int) -> None:
        write_candidates(self.entries, candidates, self.table, 1.0)
        self._measure(batch)
        write_candidates(self.entries, candidates, self.table, 0.0)

    def _keep(self, batch: int, trial: int) -> None:
        add_candidate(self.entries, self.closest, self.found[batch], trial)

    def _measure(self, batch: int) -> None:
        if batch == len(self.found):
            self.found.append(np.empty((len(self.entries.squares), TRIALS)))
        run_spans(try_table, self.tasks, self.entries, self.closest, self.table, self.found[batch], self.results)
