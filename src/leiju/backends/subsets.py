"""Some of the rows in memory, as rows of their own."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats, Rows
from leiju.backends.local.dense import DenseRows
from leiju.kernels.threads import parallel_map, spans


class Subset(NamedTuple):
    """Sparse rows leave out the columns in which none of them has an entry, where every mean of them is zero too."""

    rows: Rows
    columns: NDArray[np.intp] | None
    """The columns that are kept, or None for all."""

    def widened(self, centres: Floats, width: int) -> Floats:
        """Centres of these rows, with all `width` columns."""
        return widen(centres, self.columns, width)


def widen(centres: Floats, columns: NDArray[np.intp] | None, width: int) -> Floats:
    """Centres that hold only some columns, with zeros in the others."""
    if columns is None:
        return centres
    wide = np.zeros((len(centres), width))
    wide[:, columns] = centres
    return wide


def open_subset(rows: Any, numbers: NDArray[np.intp] | None, narrow: bool = True) -> Subset:
    """A copy of some rows of a back end in memory that is not spherical; or, for None, all of them as they are."""
    if numbers is None:
        return Subset(rows, None)
    if not isinstance(rows, DenseRows):
        return Subset(*rows.subset(numbers, narrow))
    values, weights = np.empty((len(numbers), rows.shape[1]), rows.points.values.dtype), rows.weights()

    def copy(span: tuple[int, int]) -> None:
        rows.points.values.take(numbers[slice(*span)], axis=0, out=values[slice(*span)], mode="clip")

    parallel_map(copy, spans(len(numbers), 20 + rows.shape[1]))
    return Subset(DenseRows(values, None if weights is None else weights[numbers]), None)
