"""Centres for sparse rows. A step of Lloyd's algorithm does not need their values, so these are found on demand."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.kernels.memory import aligned, read_only
from leiju.kernels.points import CHUNK, padded
from leiju.kernels.sparse.rows import SparsePoints, Table
from leiju.kernels.sparse.sums import find_mean
from leiju.kernels.sparse.tables import fill_table, read_table
from leiju.kernels.threads import parallel_map, run_spans, spans


class Centres:
    """k centres whose values are what `find` returns, whenever it is called."""

    def __init__(self, k: int, find: Callable[[], Floats]) -> None:
        self.k, self.find = k, find

    @cached_property
    def values(self) -> Floats:
        return self.find()


class Layout:
    """The table of the centres that were last asked for. Its memory serves again, which spares the page faults."""

    def __init__(self, columns: int) -> None:
        self.centres: Centres | None = None
        self.table = Table(np.empty((columns, 0)), np.empty((2, 0)))

    def of(self, centres: Centres) -> Table:
        if centres is not self.centres:
            values, width = self.table.values, padded(centres.k, CHUNK)
            if width > values.shape[1]:
                values = aligned((len(values), width), np.float64)
            self.centres, self.table = None, Table(values, aligned((2, width), np.float64))
            run_spans(fill_table, spans(width, len(values), CHUNK), read_only(centres.values), self.table)
            self.centres = centres
        return self.table


def scaled_sums(sums: Floats, factors: Floats) -> Floats:
    """The first sums of a table, each times its factor, by (centre, column)."""
    centres = np.empty((len(factors), len(sums)))
    run_spans(read_table, spans(len(sums), len(factors), CHUNK), sums, factors, centres)
    return centres


def find_means(points: SparsePoints, labels: NDArray[np.uint32], shape: tuple[int, int]) -> Floats:
    """Each cluster's mean, from its rows alone; zeros for an empty one."""
    (k, columns), means = shape, np.empty(shape)
    keys = np.where(points.weights > 0, labels, k) if len(points.weights) else labels
    order, ends = (
        np.argsort(keys.astype(np.min_scalar_type(k)), kind="stable"),
        np.cumsum(np.bincount(keys, minlength=k)),
    )

    def find(span: tuple[int, int]) -> None:
        work = np.zeros((2, columns))
        for cluster in range(*span):
            rows = order[ends[cluster - 1] if cluster else 0 : ends[cluster]]
            if len(rows):
                find_mean(points, rows, means[cluster], work)
            else:
                means[cluster] = 0

    parallel_map(find, spans(k, 2 * columns + 4 * len(points.values) / k))
    return means
