"""What dense and sparse rows alike do with centres on the host."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.kernels.memory import read_only
from leiju.kernels.points import find_unit_scales


def unit_rows(rows: Floats, fallback: Floats) -> Floats:
    """Rows scaled to unit length. A row of zeros is replaced by that row of `fallback`."""
    scales = np.empty(len(rows))
    find_unit_scales(0, len(rows), read_only(rows), scales)
    scales[np.abs(scales - 1) < 1e-14] = 1  # Scaling twice must change no bit, or `predict` could break a tie anew.
    units = rows * scales[:, None]
    if not scales.all():
        units[scales == 0] = fallback[scales == 0]
    return units


class HostCentres:
    """`place` and `fetch` for rows whose centres are NumPy arrays."""

    spherical: bool

    def place(self, centres: NDArray[Any]) -> Floats:
        centres = np.array(centres, np.float64, order="C")
        return unit_rows(centres, centres) if self.spherical else centres

    def fetch(self, centres: Floats) -> Floats:
        return centres.copy()


def refilled(
    centres: Floats,
    empty: NDArray[np.intp],
    distances: Floats,
    rows: NDArray[np.intp],
    take: Callable[[NDArray[np.intp]], Floats],
) -> Floats | None:
    """The answer to `Assigner.refill`, given rows that include the farthest, and their distances."""
    distances, firsts = np.unique(distances, return_index=True)
    rows = rows[firsts[distances > 0]][::-1][: len(empty)]
    if not len(rows):
        return None
    centres = centres.copy()
    centres[empty[: len(rows)]] = take(rows)
    return centres


def check_total(total: float) -> None:
    """Raise a ValueError if a weighted sum of distances has overflowed."""
    if not total < np.inf:
        raise ValueError("The distances or weights are too large to add up in float64. Divide them by a constant.")


def rows_at(running: Floats, fractions: Floats) -> NDArray[np.intp]:
    """Where a running sum passes some shares of its total, which must be positive."""
    check_total(running[-1])
    return running.searchsorted(fractions * (running[-1] * (1 - 2**-52)), side="right")
