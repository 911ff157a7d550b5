"""Euclidean neighbourhoods in up to three columns, on the sorted grid."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.pairs import Pairs
from leiju.backends.radius.interface import Flags, Floats, Numbers, enough_for, most_met
from leiju.backends.radius.tiles import TiledNeighbourhoods
from leiju.kernels.radius.cells import STEP, Grid, cursors_at
from leiju.kernels.radius.grid import attach_rows, join_cells, mark_cores, place_cores, write_sets
from leiju.kernels.threads import run_spans, spans


class GridNeighbourhoods:
    """`Neighbourhoods` of the rows of some pairs, given their grid for keys up to `limit`."""

    def __init__(self, pairs: Pairs, limit: float, grid: Grid) -> None:
        self.pairs, self.limit, self.grid = pairs, limit, grid
        self.cycles = 30 * len(grid.strips)
        cuts = np.array([0] + [stop for _, stop in spans(len(grid.order), self.cycles)], np.int32)
        self.tasks = list(pairwise(np.unique(grid.starts.searchsorted(cuts)).tolist()))

    def _sweep(self, sweep: Callable[..., Any], *args: Any) -> list[Any]:
        def run(start: int, stop: int) -> Any:
            return sweep(start, stop, cursors_at(self.grid, start), self.grid, self.limit, *args)

        return run_spans(run, self.tasks)

    def _place(self, core: Flags) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
        placed, parents = np.zeros(len(core) + STEP, np.uint8), np.empty(len(self.grid.starts) - 1, np.int32)
        run_spans(place_cores, self.tasks, self.grid, core, placed, parents)
        return placed, parents

    def find_cores(self, weights: Floats | None, needed: float) -> Flags:
        """These tasks are spans of rows, not of cells, since one crowded cell can take long."""
        grid, enough, core = self.grid, enough_for(weights, needed), np.empty(len(self.grid.order), bool)
        placed = np.empty(0) if weights is None else weights[grid.order]

        def mark(start: int, stop: int) -> None:
            cell = int(grid.starts.searchsorted(np.int32(start), "right")) - 1
            mark_cores(start, stop, cell, cursors_at(grid, cell), grid, self.limit, placed, needed, enough, core)

        run_spans(mark, spans(len(core), self.cycles + most_met(weights, needed, len(core))))
        return core

    def join_cores(self, core: Flags) -> Numbers:
        (placed, parents), sets = self._place(core), np.empty(len(core), np.intp)
        if not all(self._sweep(join_cells, placed, parents)):
            return TiledNeighbourhoods(self.pairs, self.limit).join_cores(core)
        run_spans(write_sets, self.tasks, self.grid, placed, parents, sets)
        return sets

    def attach(self, core: Flags, labels: Numbers, marks: Any = None) -> None:
        if 0 < np.count_nonzero(core) < len(core):
            self._sweep(attach_rows, self._place(core)[0], labels)
