"""The two steps of a Gaussian mixture."""

from typing import NamedTuple

import numpy as np

from leiju.backends.gaussians import gaussians
from leiju.backends.interface import Floats
from leiju.backends.mixture import MixtureRows
from leiju.kernels.gaussians.densities import Gaussians
from leiju.kernels.gaussians.passes import TOGETHER, Labelled
from leiju.mixture.covariances import EMPTY, Estimate, estimate, factors_of, variances_of

_MOST_BETWEEN = 1e4  # The total variance over that within components, up to which their difference keeps 12 digits.


class Mixture(NamedTuple):
    """A model, with its covariances and factors as the stacks of `leiju.mixture.covariances`."""

    weights: Floats
    means: Floats
    covariances: Floats
    factors: Floats

    def gaussians(self) -> Gaussians:
        return gaussians(self.weights, self.means, self.factors)


class MixtureSteps:
    """Implements `leiju.mixture.em.Steps` for rows whose weights sum to `total`, with about 1 for the lightest.

    Each variance is multiplied by `lift`, and raised by its column's `floor`.
    """

    def __init__(self, rows: MixtureRows, total: float, kind: str, floor: Floats, lift: float) -> None:
        self.rows, self.total, self.kind, self.floor, self.lift = rows, total, kind, floor, lift
        self.crossed = kind == "full"
        self.whole: Estimate | None = None

    def expect(self, parameters: Mixture) -> tuple[float, Estimate]:
        return self.summarise(parameters.gaussians(), parameters.means)

    def summarise(self, model: Gaussians | Labelled, anchors: Floats) -> tuple[float, Estimate]:
        """The mean log density, and each component's rows in brief. The anchors should lie near the next means."""
        log_likelihood, found = self._pass(model, anchors, self.crossed)
        if self.kind == "tied" and not self.crossed and self._too_far_apart(found):
            self.crossed = True
            return self.summarise(model, found.means)
        return log_likelihood / self.total, found

    def maximise(self, _: Mixture | None, statistics: Estimate) -> Mixture:
        covariances = self.tie(statistics) if self.kind == "tied" else None
        if min(statistics.counts.tolist()) < EMPTY:
            _refill(statistics, self.floor)
        if covariances is None:
            covariances = statistics.covariances
        if self.kind == "spherical":
            covariances[:] = np.add.reduce(covariances, 1, keepdims=True) / covariances.shape[1]
        return Mixture(statistics.counts / self.total, statistics.means, covariances, factors_of(covariances))

    def tie(self, found: Estimate) -> Floats:
        """The pooled covariance. Where it can, it is that of all rows less that of the means: no product a step."""
        shares = found.counts / self.total
        pooled = np.einsum("k,kij->ij", shares, found.covariances)[None]
        if pooled.shape[1] == pooled.shape[2] or self.whole is None:
            return pooled
        offsets = (found.means - self.whole.means) * np.sqrt(shares)[:, None]
        tied = self.whole.covariances - np.einsum("ki,kj->ij", offsets, offsets)
        variances_of(tied)[:] = pooled[:, :, 0]
        return tied

    def _pass(self, model: Gaussians | Labelled, anchors: Floats, crossed: bool) -> tuple[float, Estimate]:
        for _ in range(2):
            log_likelihood, moments = self.rows.expect(model, anchors, crossed)
            found = estimate(moments, anchors, self.floor, self.lift)
            if found.precise:
                break
            anchors = found.means
        return log_likelihood, found

    def _too_far_apart(self, found: Estimate) -> bool:
        shares = found.counts / self.total
        if self.whole is None:
            self.whole = self._pass(TOGETHER, np.einsum("k,kd->d", shares, found.means)[None], True)[1]
        within = np.einsum("k,kd->d", shares, found.covariances[:, :, 0])
        reach = variances_of(self.whole.covariances)[0] + 1e-6 * self.whole.means[0] ** 2
        return bool((reach > _MOST_BETWEEN * within).any())


def _refill(found: Estimate, floor: Floats) -> None:
    """Give each empty component half of the one with the most scatter, cut across its widest column."""
    counts, means, covariances, _ = found
    for empty in np.flatnonzero(counts < EMPTY):
        variances = np.maximum(variances_of(covariances) - floor, 0)
        donor = np.where(counts < EMPTY, -1, counts * variances.sum(1)).argmax()
        column = variances[donor].argmax()
        counts[[empty, donor]], covariances[empty], means[empty] = counts[donor] / 2, covariances[donor], means[donor]
        means[[empty, donor], column] += np.sqrt(variances[donor, column]) * np.array([1, -1])
