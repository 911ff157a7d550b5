"""Two-means over lists of sparse rows."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.halves import Halver, Numbers, Side
from leiju.backends.interface import Floats
from leiju.backends.local.sparse import SparseRows
from leiju.backends.local.sparse_centres import find_means
from leiju.kernels.memory import read_only
from leiju.kernels.sparse.rows import spread_rows
from leiju.kernels.sparse.subsets import renumber_columns

_NARROW_BELOW = 3  # Entries for each column. With more, renumbering costs more than it saves.


class SparseHalver(Halver):
    """A few rows are worked on in only the columns that they use, so a step is cheap however wide the matrix."""

    def __init__(self, rows: SparseRows) -> None:
        super().__init__(rows, 20 + 2 * len(rows.points.values) / rows.shape[0])
        self.renumbered, self.slots = np.empty(len(rows.points.columns), np.uint32), np.zeros(rows.shape[1], np.uint32)
        self.used = np.zeros(rows.shape[1] + 1, np.intp)

    def take(self, places: Numbers) -> Floats:
        rows = np.zeros((len(places), self.width))
        spread_rows(self.points, self.numbers[places], rows)
        return rows

    def centres_of(self, sides: list[Side], labels: NDArray[np.int32]) -> Floats:
        """Summed afresh, since rows that passed through have left their rounding in columns that should be zero."""
        return find_means(self.rows.points, labels.view(np.uint32), (len(sides), self.rows.shape[1]))

    def _prepare(self, numbers: Numbers) -> tuple[Numbers, int]:
        self.points, self.columns, self.width = self.rows.points, None, self.rows.shape[1]
        if len(numbers) * len(self.renumbered) < _NARROW_BELOW * self.rows.shape[0] * self.width:
            self.width = max(renumber_columns(self.points, numbers, self.renumbered, self.slots, self.used), 1)
            self.points, self.columns = (
                self.points._replace(columns=read_only(self.renumbered)),
                self.used[: self.width].copy(),
            )
        return numbers, self.width

    def _set_origin(self, centre: Floats) -> None:
        """It stays at zero, where it keeps the rows sparse."""
