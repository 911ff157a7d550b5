"""Labelling sparse rows: the screen, then the close calls."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.backends.local.sparse_centres import Centres, Layout
from leiju.kernels.memory import aligned
from leiju.kernels.points import CHUNK
from leiju.kernels.sparse.rows import SparsePoints, Table, measure_own
from leiju.kernels.sparse.stock import ROUNDING, Extent
from leiju.kernels.sparse.sweep import BATCH, Screen, Standing, settle_rows, sweep_rows
from leiju.kernels.threads import parallel_map, run_spans, spans

NO_LABELS = np.empty(0, np.uint32)


def screen_of(table: Table, k: int, extent: Extent) -> Screen:
    """The screen for centres that a table holds as they are."""
    halves, reach = 0.5 * table.squares.sum(axis=0), float(np.sqrt(table.squares[0].max()))
    halves[k:] = np.inf
    error = ROUNDING * (extent.entries + 8) * (extent.length + reach)
    return Screen(table.values, np.ones(len(halves)), halves, reach, error, np.zeros((2, k)))


def no_standing(rows: int) -> Standing:
    """Rows of which nothing is known."""
    return Standing(np.zeros(rows, np.uint32), np.zeros(rows), np.zeros((rows, 2)))


def label_rows(points: SparsePoints, screen: Screen, standing: Standing, centres: Centres, layout: Layout) -> None:
    """Bring `standing` up to date. The centres' own values are asked for only if there is a close call."""

    def sweep(span: tuple[int, int]) -> int:
        return sweep_rows(*span, points, screen, standing, aligned((BATCH, len(screen.halves)), np.float64))

    tasks = _tasks(points, len(screen.halves))
    if any(parallel_map(sweep, tasks)):
        run_spans(settle_rows, tasks, points, layout.of(centres), centres.k, standing)


def own_distances(points: SparsePoints, table: Table, labels: NDArray[np.uint32]) -> Floats:
    """Each row's squared distance to its own centre."""
    distances = np.empty(len(labels))
    run_spans(measure_own, _tasks(points, 2 * CHUNK), points, table, labels, distances)
    return distances


def _tasks(points: SparsePoints, lanes: int) -> list[tuple[int, int]]:
    rows = len(points.squares)
    return spans(rows, (20 + 2 * len(points.values) / rows) * lanes / CHUNK)
