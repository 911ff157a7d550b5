"""Put the rows of a table into sequences."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column


class Sequences(NamedTuple):
    """The rows' numbers, one sequence after another, and the length of each sequence."""

    order: NDArray[np.intp]
    lengths: NDArray[np.intp]

    @classmethod
    def single(cls, rows: int) -> Self:
        return cls(np.arange(rows), np.array([rows]))

    @classmethod
    def among(cls, rows: NDArray[np.bool_], times: Column | None, groups: Column | None) -> Self:
        """Make a sequence of each group, and one of the rows that have none. Rows of equal time keep their order."""
        when, whose = (np.zeros(rows.sum()) if column is None else column.values[rows] for column in (times, groups))
        whose = np.nan_to_num(whose, nan=-1)
        return cls(np.lexsort((when, whose)), np.unique(whose, return_counts=True)[1])

    def stretches(self, count: int, share: float, generator: np.random.Generator) -> Self:
        """Return about a share of the steps, as some `count` unbroken stretches drawn at random."""
        if share >= 1:
            return self
        pieces = min(round(count / share), max(len(self.order) // 4, 3))
        chosen = generator.choice(pieces, max(round(pieces * share), 1), replace=False)
        piece = np.arange(len(self.order)) * pieces // len(self.order)
        places = np.flatnonzero(np.isin(piece, chosen))
        sequence = np.repeat(np.arange(len(self.lengths)), self.lengths)[places]
        starts = np.flatnonzero((np.diff(places) > 1) | (np.diff(sequence) > 0)) + 1
        return type(self)(self.order[places], np.diff([0, *starts, len(places)]))
