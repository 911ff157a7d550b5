"""Categories and numbers under dissimilarities written in Python: the slow way out."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats, Tally
from leiju.backends.mixed_rows import MixedRows, MixedTable, Nearest, column_moments

Dissimilarity = Callable[..., NDArray[Any]]


class Measures(NamedTuple):
    """Functions from all centres and one row to its distances, called as the kmodes package calls them.

    None stands for the usual distance. Some functions look at the clusters, and so get those of `codes` as `labels`.
    """

    categories: Dissimilarity | None
    numbers: Dissimilarity | None
    codes: NDArray[np.int32] | None = None
    labels: NDArray[np.int32] | None = None

    def nearest(self, table: MixedTable, centres: Floats) -> Nearest:
        """Compare every row with the centres."""
        means, modes = centres[:, : table.numbers.shape[1]].copy(), table.modes(centres).astype(np.int32)
        context = {"X": self.codes, "membship": np.arange(len(centres))[:, None] == self.labels}
        labels, nearest = np.empty(table.size, np.int32), np.empty(table.size)
        for row, (numbers, codes) in enumerate(zip(table.numbers, _codes(table), strict=True)):
            distances = np.zeros(len(centres))
            if len(numbers):
                distances += self.numbers(means, numbers) if self.numbers else np.nansum((means - numbers) ** 2, axis=1)
            if len(codes):
                differences = self.categories(modes, codes, **context) if self.categories else (modes != codes).sum(1)
                distances += table.cells.gamma * np.asarray(differences)
            if not np.isfinite(distances).all():
                raise ValueError(f"The dissimilarity function returned NaN or infinity for row {row}.")
            labels[row], nearest[row] = distances.argmin(), distances.min()
        return Nearest(labels, nearest)


def _codes(table: MixedTable) -> NDArray[np.int32]:
    """Row by row, with -1 for a category that was never seen."""
    codes = np.concatenate(table.cells.codes.transpose(0, 2, 1))[: table.size].astype(np.int32)
    return np.where(codes < table.levels, codes, np.int32(-1))


class MeasuredRows(MixedRows):
    """The centres are still means and modes; only the assignment differs."""

    def __init__(self, table: MixedTable, measures: Measures) -> None:
        self.table, self.measures = table, measures._replace(codes=_codes(table))
        self.centres, self._labels = np.empty((0, 0)), np.empty(0, np.int32)

    def assign(self, centres: Floats) -> Tally:
        table, columns, following = self.table, self.table.numbers.shape[1], centres.copy()
        before = self._labels if len(self._labels) else table.nearest(centres).labels
        self.measures = self.measures._replace(labels=before)
        self.centres, (self._labels, distances) = centres, self.nearest(centres)
        occupied = self.occupied()
        for j in range(len(table.levels)):
            following[occupied, columns + j] = table.column_modes(j, self._labels, len(centres))[occupied]
        for cluster in np.flatnonzero(occupied):
            members = self._labels == cluster
            offsets = table.numbers[members] - centres[cluster, :columns]
            following[cluster, :columns] += column_moments(offsets, table.weights[members])[0]
        moved, cost = np.count_nonzero(table.weights[before != self._labels]), (distances * table.weights).sum()
        return Tally(following, float((following != centres).sum()), int(moved), float(cost), int((~occupied).sum()))

    def occupied(self) -> NDArray[np.bool_]:
        return np.bincount(self._labels, self.table.weights, len(self.centres)) > 0

    def nearest(self, centres: Floats) -> Nearest:
        return self.measures.nearest(self.table, centres)

    def refill(self) -> Floats | None:
        """Under such a function a row need not be nearest to itself, so a refill must show that it takes."""
        centres = super().refill()
        if centres is None:
            return None
        sizes = np.bincount(self.measures._replace(labels=self._labels).nearest(self.table, centres).labels)
        return centres if np.count_nonzero(sizes) > self.occupied().sum() else None

    def labels(self) -> NDArray[np.int32]:
        return self._labels
