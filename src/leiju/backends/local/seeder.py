"""Seeding on rows in memory."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats, NotFiniteError, Trial
from leiju.backends.local.lattice import Lattice, Words, points_from
from leiju.kernels.assign.panels import empty_panels, lay_out
from leiju.kernels.assign.seeds import TRIALS, Closest, add_seed, draw_rows, line_up, try_candidates
from leiju.kernels.assign.shortlist import bound_gains
from leiju.kernels.memory import aligned
from leiju.kernels.points import BLOCK, Points, padded
from leiju.kernels.threads import run_spans, spans

_WIDE = 48  # From this many columns on, screening the candidates pays.


class LocalSeeder(ABC):
    """Implements `leiju.backends.interface.Seeder`, but for measuring. Of `points` it reads the number and weights."""

    def __init__(self, points: Points) -> None:
        size = padded(len(points.values), BLOCK)
        self.points, self.rows, self.results = points, list[int](), np.empty((size // BLOCK, 2, TRIALS))
        self.closest = Closest(np.zeros(size), np.zeros(size, np.uint32), np.zeros(size // BLOCK))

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

    def try_out(self, candidates: NDArray[np.intp], best_only: bool = False) -> Trial:
        self.candidates, self.best_only, results = candidates, best_only, []
        for batch, first in enumerate(range(0, len(candidates), TRIALS)):
            self._try(candidates[first : first + TRIALS], batch)
            results.append(np.add.reduce(self.results))
        totals = results[0] if len(results) == 1 else np.hstack(results)
        return Trial(totals[0, : len(candidates)], totals[1, : len(candidates)])

    def keep(self, number: int) -> None:
        self.rows.append(int(self.candidates[number]))
        self._keep(*divmod(int(number), TRIALS))

    def kept(self) -> NDArray[np.intp]:
        return np.array(self.rows, np.intp)

    @abstractmethod
    def _try(self, candidates: NDArray[np.intp], batch: int) -> None:
        """Fill `results` for up to TRIALS candidates, and remember under `batch` what `_keep` will need."""

    @abstractmethod
    def _keep(self, batch: int, trial: int) -> None:
        """Bring `closest` up to date for the last of `rows`, which was this candidate."""


class DenseSeeder(LocalSeeder):
    """Seeding on dense rows."""

    def __init__(self, points: Points, first: Floats, lattice: Lattice) -> None:
        super().__init__(points)
        self.lattice = lattice
        rows, columns = points.values.shape
        self.tasks, self.seeds = spans(rows, 4 + columns, BLOCK), np.empty((16, columns))
        self.lineup = aligned((padded(columns, 2), TRIALS), np.float64)
        self.flags = [np.ones(padded(rows, BLOCK), np.uint8)]
        self._add(first, self.flags[0], 1)
        if not self.closest.totals.sum() < 1e300:
            raise NotFiniteError

    def _try(self, candidates: NDArray[np.intp], batch: int) -> None:
        if batch == len(self.flags):
            self.flags.append(np.empty_like(self.flags[0]))
        seeds, safe = self.seeds[: len(self.rows) + 1], np.empty(len(self.rows) + 1)
        line_up(self.points, candidates, seeds, self.lineup, safe)
        rows, columns = self.points.values.shape
        screened = self.best_only and columns >= _WIDE and rows >= 2 * BLOCK
        shortlist = self._shortlist(safe, self.flags[batch]) if screened else 0
        shared = self.points, self.closest, self.lineup, safe, self.flags[batch], shortlist, self.results
        run_spans(try_candidates, self.tasks, *shared)

    def _shortlist(self, safe: Floats, flags: NDArray[np.uint8]) -> int:
        """As bits, the lined-up candidates that may have the greatest gain."""
        columns, frame = self.points.values.shape[1], self.lattice.frame
        panels = empty_panels(np.arange(TRIALS), columns)
        error = lay_out(np.ascontiguousarray(self.lineup[:columns].T), frame, panels)

        def given(first: int, words: Words) -> tuple[Any, ...]:
            (distances, owners, totals), block = self.closest, first // BLOCK
            closest, screen = Closest(distances[first:], owners[first:], totals[block:]), (panels, frame.scale, error)
            return points_from(self.points, first), closest, words, *screen, safe, flags[first:], self.results[block:]

        self.lattice.make_room(16 * len(flags) + 3 * self.seeds.nbytes)  # The seeds may be about to double.
        self.lattice.run(bound_gains, self.tasks, given)
        least, most = np.add.reduce(self.results)
        return int(np.packbits(most >= least.max() * (1 - 1e-9), bitorder="little")[0])

    def _keep(self, batch: int, trial: int) -> None:
        values, scales = self.points.values[self.rows[-1]], self.points.scales
        self._add(values * scales[self.rows[-1]] if len(scales) else values, self.flags[batch], 1 << trial)

    def _add(self, seed: Floats, flags: NDArray[np.uint8], bit: int) -> None:
        count = len(self.rows)
        if count == len(self.seeds):
            self.seeds = np.concatenate([self.seeds, self.seeds])
        self.seeds[count] = seed
        run_spans(add_seed, self.tasks, self.points, self.closest, self.seeds[: count + 1], flags, bit)
