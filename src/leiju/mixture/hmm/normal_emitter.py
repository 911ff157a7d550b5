"""States that emit rows of numbers, each from a Gaussian."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from leiju.backends.gaussians import MomentSums, cycles_each, gaussians
from leiju.backends.interface import Floats
from leiju.backends.mixture import DenseMixtureRows
from leiju.backends.sequences import Sequences, Visits
from leiju.centroid.base import _explaining_bad_values
from leiju.kernels.chains.emissions import Readings
from leiju.kernels.gaussians.passes import TOGETHER, Labelled
from leiju.kernels.memory import read_only
from leiju.mixture.covariances import EMPTY, LIFT, Estimate, SingularError, estimate, factors_of, variances_of
from leiju.mixture.hmm.guesses import Labels, clusters, smoothed, stages
from leiju.mixture.hmm.steps import Model, Observations
from leiju.mixture.steps import MixtureSteps

_WILD = 50  # In jumps from the mean: a value beyond should not claim a state of its own in every guess.
_SMOOTH = 4  # A column that drifts has tiny jumps. If it so outweighs another, one guess weighs all columns alike.


class Normals(NamedTuple):
    """The emissions, with covariances and factors as the stacks of `leiju.mixture.covariances`."""

    means: Floats
    covariances: Floats
    factors: Floats


class NormalPriors(NamedTuple):
    """What is believed beforehand, in hmmlearn's form."""

    means: Floats
    means_weights: Floats
    """By (state, 1)."""
    scatters: Floats
    """A stack, added to the sums of squares."""
    scatter_weights: Floats
    """By (state, 1, 1), or one if tied: added to the counts that those are divided by."""
    first_floor: Floats
    """Added to each column's variance in a guess."""


class NormalEmitter:
    """Implements `leiju.mixture.hmm.steps.Emitter`. It needs priors only to learn."""

    def __init__(self, data: Observations, k: int, kind: str, priors: NormalPriors | None) -> None:
        self.data, self.k, self.kind, self.crossed = data, k, kind, kind in ("full", "tied")
        columns = data.values.shape[1]
        cycles = cycles_each(k, columns, self.crossed)
        self.sequences = Sequences(data.lengths, data.missing, k, columns, cycles, 4 * columns)
        self.X, self.ones, self.zeros = read_only(data.values), np.ones(k), np.zeros(columns)
        if priors is not None:
            self.priors, self.drawn = priors, bool(priors.means_weights.any())
            self.sums = MomentSums(self.sequences.parts, k, columns, self.crossed)

    def source(self, emissions: Normals) -> Readings:
        return Readings(self.X, gaussians(self.ones, emissions.means, emissions.factors))

    def expect(self, model: Model) -> tuple[Visits, Estimate]:
        source, anchors = self.source(model.emissions), model.emissions.means
        for _ in range(2):
            visits = self.sequences.expect(model.chain, source, partial(self.sums.cleared, anchors))
            found = estimate(self.sums.total(), anchors, self.zeros, 1.0)
            if found.precise:
                break
            anchors = found.means
        return visits, found

    def maximise(self, emissions: Normals, statistics: Estimate, params: str) -> Normals:
        """A state that no step belongs to keeps what no prior speaks for."""
        priors, counts, means = self.priors, statistics.counts[:, None], emissions.means
        if "m" in params:
            means, weights = statistics.means, counts + priors.means_weights
            if self.drawn:
                means = means + (priors.means - means) * (priors.means_weights / np.maximum(weights, EMPTY))
            means = np.where(weights < EMPTY, emissions.means, means)
        if "c" not in params:
            return emissions._replace(means=means)
        scatters, weights = statistics.covariances * counts[:, None], counts[:, None]
        if self.drawn or "m" not in params:
            scatters += self._squares(statistics.means - means, counts)
            scatters += self._squares(priors.means - means, priors.means_weights)
        if self.kind == "tied":
            scatters, weights = scatters.sum(0, keepdims=True), weights.sum(0, keepdims=True)
        weights = weights + priors.scatter_weights
        covariances = (scatters + priors.scatters) / np.maximum(weights, 1e-5)
        if self.kind == "spherical":
            covariances[:] = covariances.mean(1, keepdims=True)
        return _normals(means, np.where(weights < EMPTY, emissions.covariances, covariances))

    def features(self, random: np.random.RandomState) -> Floats:
        """The columns in units of their mean jump from step to step: where states last, that is the noise in them."""
        X = self.data.observed(self.data.values)
        if len(X) < self.k:
            raise ValueError(f"X has {len(X)} observed steps, too few to guess the means of {self.k} states.")
        noise = np.abs(np.diff(X, axis=0)).mean(0)
        return (X - X.mean(0)) / np.where(noise, noise, 1)

    def labellings(self, features: Floats, random: np.random.RandomState) -> Iterator[Labels]:
        """States may differ in level, plainly or under noise; in unrest; or by when they come."""
        yield clusters(features, self.k, random)
        deviations = features.std(0)
        if deviations.max() > _SMOOTH * np.min(deviations, where=deviations > 0, initial=np.inf):
            yield clusters(features / np.where(deviations, deviations, 1), self.k, random)
        levels = smoothed(np.clip(features, -_WILD, _WILD))
        yield clusters(levels, self.k, random)
        unrest = np.log(np.maximum(smoothed(np.abs(np.diff(features, axis=0, prepend=features[1:2]))), 1e-3))
        yield clusters(np.hstack([levels, 2 * unrest]), self.k, random)
        yield stages(self.data, self.k)

    def guess(self, labels: Labels | None, given: Normals, codes: str, random: np.random.RandomState) -> Normals:
        if "m" not in codes and "c" not in codes:
            return given
        X = self.data.observed(self.data.values)
        steps = MixtureSteps(DenseMixtureRows(X, None, self.k), len(X), self.kind, self.priors.first_floor, LIFT)
        with _explaining_bad_values(
            X
        ):  # With no labels, all steps go to one state, and the others take its covariance.
            found = steps.summarise(TOGETHER if labels is None else Labelled(labels), X[:1].repeat(self.k, 0))[1]
            _, means, covariances, factors = steps.maximise(None, found)
        means = means if "m" in codes else given.means
        return Normals(means, covariances, factors) if "c" in codes else given._replace(means=means)

    def opened(self, emissions: Normals, slack: float) -> Normals:
        return emissions

    def explain(self, emissions: Normals) -> None:
        raise ValueError("X holds values too far from the means to square in float64. Divide it by a constant.")

    def _squares(self, offsets: Floats, weights: Floats) -> Floats:
        return (offsets * weights)[:, :, None] * (offsets[:, None] if self.crossed else offsets[:, :, None])


def _normals(means: Floats, covariances: Floats) -> Normals:
    try:
        return Normals(means, covariances, factors_of(covariances))
    except SingularError:
        variances_of(covariances)[:] *= LIFT
    try:
        return Normals(means, covariances, factors_of(covariances))
    except SingularError:
        raise ValueError(
            "A state's covariance is not positive definite: its steps are too few, or do not vary. "
            'Use covars_prior="auto" or a larger one, or fewer states.'
        ) from None
