"""What the back ends for mixtures and for sequences share: Gaussians as kernels take them, and their moments."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.kernels.gaussians.densities import Diagonal, Full, Gaussians, Tied
from leiju.kernels.gaussians.estimates import find_constants
from leiju.kernels.gaussians.moments import SQUARE, Products, Squares
from leiju.kernels.gaussians.tile import BLOCK
from leiju.kernels.memory import aligned
from leiju.kernels.points import padded
from leiju.kernels.target import LANES64
from leiju.kernels.threads import SHORTEST_TASK, run_spans

_PARTS, _LONGEST_PART = 16, 200_000_000  # The length is in cycles.


class Moments(NamedTuple):
    """Sums over the rows x, of weight w and share r, for each component with anchor a. They add up."""

    counts: Floats
    """w r."""
    offsets: Floats
    """w r (x - a)."""
    squares: Floats
    """w r (x - a)(x - a)' if crossed; otherwise only its diagonal, by (component, column, 1)."""


def gaussians(weights: Floats, means: Floats, factors: Floats) -> Gaussians:
    """Weighted Gaussians. Their factors, the inverses of the covariances' lower Cholesky factors, are by (component,
    column, column), or (1, column, column) if tied, or (component, column, 1) if diagonal."""
    constants = np.empty(len(means))
    find_constants(factors, weights, constants)
    if len(factors) < len(means):
        origin = means[None, np.einsum("kd,kd->k", means, means).argmin()]  # A far mean would cost the others digits.
        return Tied(np.einsum("ij,kj->ki", factors[0], means - origin, order="C"), factors, constants, origin)
    return Diagonal(means, factors[:, :, 0], constants) if factors.shape[2] == 1 else Full(means, factors, constants)


def cycles_each(k: int, columns: int, crossed: bool) -> float:
    """The rough cost of a row's densities and moments."""
    return 4 + columns / 2 + k * (2 + columns * (columns / 16 + 0.5 if crossed else 0.4))


def part_count(cycles: float, affordable: int) -> int:
    """How many parts have sums of their own: beyond two, no more than are `affordable` unless they would take long.
    It depends on the work alone, so totals are the same on any threads."""
    few = min(max(int(cycles // SHORTEST_TASK), 1), max(affordable, 2), _PARTS)
    return max(1 << few.bit_length() - 1, int(cycles // _LONGEST_PART))


@lru_cache(8)
def _product_places(columns: int) -> tuple[NDArray[np.intp], NDArray[np.intp], int]:
    """Where `Products` keeps each column's offset and each pair's product, and how many sums it has in all."""
    block, within = np.divmod(np.arange(columns), BLOCK)
    starts = SQUARE * (block * (block + 1) // 2)
    own = (starts + BLOCK + 1 + within * (within + 1) // 2)[:, None] + within
    lower = np.tril(
        np.where(block[:, None] == block, own, (starts + BLOCK * within)[:, None] + SQUARE * (block + 1) + within)
    )
    return starts + within, np.maximum(lower, lower.T), int(starts[-1] + SQUARE * (block[-1] + 1))


class MomentSums:
    """Room for the moments of several parts, as kernels lay them out."""

    def __init__(self, parts: int, k: int, columns: int, crossed: bool) -> None:
        self.crossed, self.columns = crossed and columns > 1, columns
        size = _product_places(columns)[2] if self.crossed else (1 + 2 * padded(columns, 2)) * LANES64
        self.sums = aligned((parts, k, size), np.float64, np.empty)

    def cleared(self, anchors: Floats) -> Products | Squares:
        """Zeros for a kernel to add to."""
        self.sums.fill(0)
        return (Products if self.crossed else Squares)(anchors, self.sums)

    def total(self) -> Moments:
        """The parts, added in order."""
        sums = self.sums[0] if len(self.sums) == 1 else np.add.reduce(self.sums)
        if self.crossed:
            offsets, products, _ = _product_places(self.columns)
            return Moments(sums[:, BLOCK].copy(), sums.take(offsets, 1), sums.take(products, 1))
        sums, stop = np.einsum("kjl->kj", sums.reshape(len(sums), -1, LANES64)), 1 + 2 * self.columns
        return Moments(sums[:, 0].copy(), sums[:, 1:stop:2].copy(), sums[:, 2:stop:2, None].copy())


class Workshop:
    """Runs a kernel's tasks with working space that is made when a thread first needs it, and kept."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self.make = make
        self.free: list[Any] = []

    def run(self, kernel: Callable[..., Any], tasks: Sequence[tuple[int, int]], *args: Any) -> list[Any]:
        """`kernel(start, stop, space, *args)` for each task."""
        if len(tasks) == 1 and self.free:
            return [kernel(*tasks[0], self.free[0], *args)]
        return run_spans(self._task, tasks, kernel, args)

    def _task(self, start: int, stop: int, kernel: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        try:
            space = self.free.pop()
        except IndexError:
            space = self.make()
        result = kernel(start, stop, space, *args)
        self.free.append(space)
        return result
