"""The bulk passes of a Gaussian mixture: what a back end must answer, and the answer for dense rows in memory."""

import math
from functools import partial
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from leiju.backends.gaussians import Moments, MomentSums, Workshop, cycles_each, part_count
from leiju.backends.interface import Floats, NotFiniteError, Resident
from leiju.kernels.gaussians.densities import Full, Gaussians
from leiju.kernels.gaussians.passes import Labelled, Ratings, rate_rows, sum_moments
from leiju.kernels.gaussians.tile import STRIP, TILE, empty_tile
from leiju.kernels.memory import read_only
from leiju.kernels.points import padded
from leiju.kernels.threads import spans

Rating = Literal["labels", "densities", "shares"]

_NOTHING = read_only(np.empty(0))


class Expectation(NamedTuple):
    """What one pass came to. Passes over different rows add up."""

    log_likelihood: float
    """The sum of each row's weight times its log density."""
    moments: Moments


class MixtureRows(Protocol):
    """Rows with weights. A value that is not finite, or whose square is not, raises `NotFiniteError`."""

    def expect(self, model: Gaussians | Labelled, anchors: Floats, crossed: bool) -> Expectation:
        """The sums of one step, in one pass that stores no row's shares. `crossed` asks for whole covariances."""

    def rate(self, model: Gaussians, what: Rating) -> Resident:
        """Each row's likeliest component, its log density, or its shares in the components."""


class DenseMixtureRows:
    """Implements `MixtureRows` for k components and a C-ordered float32 or float64 array."""

    def __init__(self, X: NDArray[Any], weights: Floats | None, k: int) -> None:
        self.X, self.weights, self.k = read_only(X), _NOTHING if weights is None else read_only(weights), k
        self.workshop = Workshop(partial(empty_tile, k, X.shape[1]))
        self.plans: dict[tuple[int, bool], tuple[int, list[tuple[int, int]], MomentSums]] = {}

    def expect(self, model: Gaussians | Labelled, anchors: Floats, crossed: bool) -> Expectation:
        size, tasks, sums = self.plans.get((len(anchors), crossed)) or self._plan(len(anchors), crossed)
        fits = np.zeros(len(sums.sums))
        self.workshop.run(sum_moments, tasks, self.X, self.weights, model, size, sums.cleared(anchors), fits)
        if not math.isfinite(log_likelihood := sum(fits.tolist())):
            raise NotFiniteError
        return Expectation(log_likelihood, sums.total())

    def rate(self, model: Gaussians, what: Rating) -> NDArray[Any]:
        rows, columns = self.X.shape
        out = Ratings(
            np.empty(rows * (what == "labels"), np.int64),
            np.empty(rows * (what == "densities")),
            np.empty((rows * (what == "shares"), self.k), self.X.dtype),
        )
        tasks = spans(rows, cycles_each(self.k, columns, isinstance(model, Full)) / 2, STRIP)
        if not all(self.workshop.run(rate_rows, tasks, self.X, model, out)):
            raise NotFiniteError
        return getattr(out, what)

    def _plan(self, k: int, crossed: bool) -> tuple[int, list[tuple[int, int]], MomentSums]:
        rows, columns = self.X.shape
        cycles = cycles_each(k, columns, crossed)
        parts = part_count(rows * cycles, rows // (4 * columns))
        size = padded(-(-rows // parts), TILE)
        self.plans[k, crossed] = size, spans(rows, cycles, size), MomentSums(-(-rows // size), k, columns, crossed)
        return self.plans[k, crossed]
