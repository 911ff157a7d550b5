"""What DBSCAN asks about some rows and a radius. Two rows are *neighbours* if their distance is at most the radius.

Each question is given all that it depends on, and looks no farther than one radius from a row. So a part of the rows,
with a halo of that width, can answer for itself once it is told which rows of the halo are core.
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from leiju.backends.pairs import Pairs

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]


class Neighbourhoods(Protocol):
    """Rows and a radius. No answer stores a neighbourhood."""

    def find_cores(self, weights: Floats | None, needed: float) -> Flags:
        """Whether each row's neighbours, itself included, weigh at least `needed`. Weights may be negative."""

    def join_cores(self, core: Flags) -> Numbers:
        """For each core row a number below the count of rows, the same for those that a chain of neighbouring core rows
        connects; for the other rows, -1."""

    def attach(self, core: Flags, labels: Numbers, marks: Any = None) -> None:
        """Give each row that is not core the label of its nearest neighbour that is, if it has one.

        Of those equally near, the one wins whose row sorts first. Where rows have no coordinates, `marks` has rows to
        sort in their place, one for each core row.
        """


def enough_for(weights: Floats | None, needed: float) -> float:
    """The total at which the weighing of a neighbourhood can stop."""
    return needed if weights is None or weights.min() >= 0 else np.inf


def most_met(weights: Floats | None, needed: float, count: int) -> float:
    """Roughly how many neighbours a weighing meets before it can stop. It keeps tasks short enough for Ctrl-C."""
    return min(enough_for(weights, needed) / (1 if weights is None else float(np.abs(weights).mean()) or 1), count)


def take_rows(rows: Any, numbers: Numbers) -> Any:
    """Some dense or sparse rows. `take` is several times as fast as indexing narrow rows."""
    return rows.take(numbers, axis=0) if isinstance(rows, np.ndarray) else rows[numbers]


def attach_by_search(pairs: Pairs, core: Flags, labels: Numbers, search: Callable[[Pairs], Numbers]) -> None:
    """`Neighbourhoods.attach`, given a search for which of the core rows each query is to join, or -1."""
    others = np.flatnonzero(~core)
    if 0 < len(others) < len(core):
        nearest = search(pairs._replace(queries=take_rows(pairs.queries, others)))
        labels[others] = np.where(nearest < 0, -1, labels[core][nearest])
