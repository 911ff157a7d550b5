"""Centres for sparse rows. A step of Lloyd's algorithm does not need their values, so these are found on demand."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.kernels.memory import aligned, read_only
from leiju.kernels.points import CHUNK, padded
from leiju.kernels.sparse.rows import SparsePoints, Table, fill_table
from leiju.kernels.sparse.sums import find_mean
from leiju.kernels.threads import parallel_map, spans


class Centres:
    """k centres whose values are what `find` returns, whenever it is called."""

    def __init__(self, k: int, find: Callable[[], Floats]) -> None:
        self.k, self.find = k, find

    @cached_property
    def values(self) -> Floats:
        return self.find()

    @cached_property
    def table(self) -> Table:
        table = empty_table(*self.values.shape)
        fill_table(read_only(self.values), table)
        return table


def empty_table(k: int, columns: int) -> Table:
    """Room for k centres, all at the origin."""
    return Table(aligned((columns, padded(k, CHUNK)), np.float64), np.zeros((2, padded(k, CHUNK))))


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
