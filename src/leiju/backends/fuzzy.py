"""The bulk passes of fuzzy c-means: what a back end must answer, and the answer for dense rows in memory."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from leiju.backends.dispatch import for_gpu
from leiju.backends.interface import Floats, NotFiniteError, Resident
from leiju.kernels.memberships import GROUP, SCATTER, TILE, WEIGHT, empty_tile, sum_pulls, write_memberships
from leiju.kernels.memory import aligned, read_only
from leiju.kernels.points import CHUNK, Points, padded
from leiju.kernels.threads import parallel_map, spans
from leiju.partitions.parts import Parts

_NOTHING = read_only(np.empty(0))
_SHORTEST_PART, _LONGEST_PART, _PARTS = 500_000, 200_000_000, 16  # The lengths are in cycles.


class Pull(NamedTuple):
    """Sums over the rows x, of weight w and membership u, for each centre c. They are on the host, and they add up."""

    offsets: Floats
    """w u^m (x - c)."""
    weights: Floats
    """w u^m."""
    scatters: Floats
    """w u^m |x - c|^2."""


class Memberships(NamedTuple):
    """How far each row belongs to each centre."""

    values: Resident
    squares: float
    """The sum of w u^2 over rows and centres."""


class FuzzyRows(Protocol):
    """Rows with weights. Memberships are in proportion to distance^(-2 / (m - 1)) and sum to 1 for each row; a row
    that lies on centres is shared equally by those. A value that is not finite raises `NotFiniteError`."""

    def pull(self, centres: Floats, m: float) -> Pull:
        """The sums of one step, in one pass that stores no membership."""

    def memberships(self, centres: Floats, m: float) -> Memberships:
        """The memberships, by (row, centre)."""


class DenseFuzzyRows:
    """Implements `FuzzyRows` for a C-ordered float32 or float64 array."""

    def __init__(self, X: NDArray[Any], weights: Floats | None, k: int) -> None:
        (rows, columns), cycles = X.shape, (k + 2) * (3 + X.shape[1] // 8)
        self.points = Points(read_only(X), _NOTHING, _NOTHING if weights is None else read_only(weights))
        # Each part has sums of its own. Parts depend on the sizes alone, so totals are the same on any threads.
        count = max(1, min(rows * cycles // _SHORTEST_PART, _PARTS), rows * cycles // _LONGEST_PART)
        self.size = padded(-(-rows // count), TILE)
        self.tasks = [(*span, empty_tile(k, columns)) for span in spans(rows, cycles, self.size)]
        self.centres = aligned((padded(k, GROUP), padded(columns, CHUNK)), np.float64)
        self.sums = aligned((-(-rows // self.size), len(self.centres), self.centres.shape[1] + CHUNK), np.float64)

    def pull(self, centres: Floats, m: float) -> Pull:
        k, columns = centres.shape
        self.centres[:k, :columns] = centres
        self.sums.fill(0)
        parallel_map(lambda task: sum_pulls(*task, self.points, self.centres, k, m, self.size, self.sums), self.tasks)
        sums = np.add.reduce(self.sums)[:k]
        if not sums[:, SCATTER].sum() < np.inf:
            raise NotFiniteError
        return Pull(sums[:, :columns], sums[:, WEIGHT], sums[:, SCATTER])

    def memberships(self, centres: Floats, m: float) -> Memberships:
        values, squares = np.empty((len(self.points.values), len(centres))), np.zeros(len(self.sums))
        shared = self.points, centres.copy(), m, self.size, values, squares
        parallel_map(lambda task: write_memberships(*task, *shared), self.tasks)
        if np.isnan(squares).any():
            raise NotFiniteError
        return Memberships(values, float(squares.sum()))


def open_fuzzy_rows(X: Any, weights: Floats | None, k: int) -> FuzzyRows:
    """The back end for k centres and what `leiju.backends.dispatch.read_matrix` returned."""
    if isinstance(X, Parts):
        from leiju.backends.partitioned.fuzzy import PartitionedFuzzyRows

        return PartitionedFuzzyRows(X)
    return X.fuzzy_rows(weights) if for_gpu(X) else DenseFuzzyRows(X, weights, k)
