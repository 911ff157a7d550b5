"""Seeding on dense rows."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats, NotFiniteError, Trial
from leiju.kernels.assign.seeds import TRIALS, Closest, add_seed, draw_rows, line_up, try_candidates
from leiju.kernels.memory import aligned
from leiju.kernels.points import BLOCK, Points, padded
from leiju.kernels.threads import run_spans, spans


class DenseSeeder:
    """Implements `leiju.backends.interface.Seeder`."""

    def __init__(self, points: Points, first: Floats) -> None:
        rows, columns = points.values.shape
        size = padded(rows, BLOCK)
        self.points, self.tasks = points, spans(rows, 4 + columns, BLOCK)
        self.closest = Closest(np.zeros(size), np.zeros(size, np.uint32), np.zeros(size // BLOCK))
        self.seeds, self.rows = np.empty((16, columns)), list[int]()
        self.lanes, self.results = aligned((columns, TRIALS), np.float64), np.empty((size // BLOCK, 2, TRIALS))
        self.flags = [np.ones(size, np.uint8)]
        self._add(first, self.flags[0], 1)
        if not self.closest.totals.sum() < 1e300:
            raise NotFiniteError

    def draw(self, fractions: Floats) -> NDArray[np.intp]:
        drawn = np.empty(len(fractions), np.intp)
        draw_rows(self.points, self.closest, fractions, drawn)
        return drawn

    def ranked(self, ranks: NDArray[np.intp]) -> NDArray[np.intp]:
        distances = self.closest.distances[: len(self.points.values)]
        if not ranks.any():
            return np.full(len(ranks), distances.argmax())
        values = -np.partition(-distances, ranks)[ranks]
        ahead = [np.count_nonzero(distances > value) for value in values]
        return np.array([np.flatnonzero(distances == v)[r - a] for v, r, a in zip(values, ranks, ahead, strict=True)])

    def try_out(self, candidates: NDArray[np.intp]) -> Trial:
        self.candidates, seeds, results = candidates, self.seeds[: len(self.rows) + 1], []
        safe = np.empty(len(seeds))
        for batch, first in enumerate(range(0, len(candidates), TRIALS)):
            if batch == len(self.flags):
                self.flags.append(np.empty_like(self.flags[0]))
            line_up(self.points, candidates[first : first + TRIALS], seeds, self.lanes, safe)
            shared = self.points, self.closest, self.lanes, safe, self.flags[batch], self.results
            run_spans(try_candidates, self.tasks, *shared)
            results.append(np.add.reduce(self.results))
        totals = results[0] if len(results) == 1 else np.hstack(results)
        return Trial(totals[0, : len(candidates)], totals[1, : len(candidates)])

    def keep(self, number: int) -> None:
        row, (batch, trial) = int(self.candidates[number]), divmod(int(number), TRIALS)
        self.rows.append(row)
        values, scales = self.points.values[row], self.points.scales
        self._add(values * scales[row] if len(scales) else values, self.flags[batch], 1 << trial)

    def kept(self) -> NDArray[np.intp]:
        return np.array(self.rows, np.intp)

    def _add(self, seed: Floats, flags: NDArray[np.uint8], bit: int) -> None:
        count = len(self.rows)
        if count == len(self.seeds):
            self.seeds = np.concatenate([self.seeds, self.seeds])
        self.seeds[count] = seed
        run_spans(add_seed, self.tasks, self.points, self.closest, self.seeds[: count + 1], flags, bit)
