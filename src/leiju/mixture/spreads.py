"""A yardstick for each column, by which the least variance of a Gaussian follows the units of the data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats, NotFiniteError
from leiju.backends.partitioned.draws import Wheel
from leiju.backends.partitioned.matrix import take_rows
from leiju.partitions.parts import Part, Parts, added

_SAMPLE, _SLICES = 1024, 32
_PLACES = (np.arange(_SAMPLE) + 0.5) / _SAMPLE
_ROUNDING = 1e-15  # Values that differ by less than this share are the same.
_SLICES_A_DEVIATION = 10  # The median slice of a normal column is a tenth of its standard deviation wide.


def even_sample(X: Any, weights: Floats | None) -> Floats:
    """Rows at even steps of the running weight, so that a weight counts as that many copies."""
    if isinstance(X, Parts) and X.has_weights:
        rows = Wheel(X).at(_PLACES)
    elif weights is None:
        rows = (_PLACES * len(X)).astype(np.intp)
    else:
        running = weights.cumsum()
        rows = running.searchsorted(_PLACES * running[-1], side="right")
    return (take_rows(X, rows) if isinstance(X, Parts) else X.take(rows, 0)).astype(np.float64, copy=False)


def squared_spreads(X: Any, weights: Floats | None = None) -> Floats:
    """About each column's variance if it is one cloud; but wild values and distances between groups hardly count.

    The column is cut into slices of equal weight, and the median width of those that have any is taken.
    """
    sample = even_sample(X, weights).T.copy()
    sample.sort()
    cuts = sample[:, _SAMPLE // _SLICES // 2 :: _SAMPLE // _SLICES]
    if not np.abs(cuts).max() < 1e150:
        raise NotFiniteError
    widths = cuts[:, 1:] - cuts[:, :-1]
    widths[widths <= _ROUNDING * np.abs(cuts[:, 1:])] = 0
    widths.sort()
    median = widths[np.arange(len(widths)), -1 - (widths > 0).sum(1) // 2]
    spreads = np.minimum(_SLICES_A_DEVIATION * median, (cuts[:, -1] - cuts[:, 0]) / 2)
    if not spreads.all():
        spreads[spreads == 0] = _rare_spreads(X, spreads == 0, cuts[spreads == 0, 0], weights)
        spreads[spreads == 0] = spreads.max() or 1.0  # Any value serves a constant column.
    if spreads.min() < 1e-145:
        raise ValueError("X holds values too close together to square in float64. Multiply it by a constant.")
    return spreads**2


def _rare_spreads(X: Any, columns: NDArray[np.bool_], usual: Floats, weights: Floats | None) -> Floats:
    """For columns that nearly always hold one value, half of the others' mean distance from it."""
    if isinstance(X, Parts):
        distances, others = X.total(added, _departures, columns, usual)
    else:
        distances, others = _departures(Part(0, 0, X, weights), columns, usual)
    return distances / np.maximum(2 * others, 1e-300)


def _departures(part: Part, columns: NDArray[np.bool_], usual: Floats) -> Floats:
    """The weighted sums of the distances from the usual values, and the weights of the rows that have others."""
    distances = np.abs(part.X[:, columns] - usual)
    if not distances.max() < 1e150:
        raise NotFiniteError
    distances[distances <= _ROUNDING * np.abs(usual)] = 0
    return np.einsum("n,jnd->jd", part.all_weights(), np.array([distances, distances > 0]))
