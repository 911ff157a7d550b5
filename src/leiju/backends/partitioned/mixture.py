"""Partitioned rows for Gaussian mixtures."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.gaussians import Moments
from leiju.backends.interface import Floats
from leiju.backends.mixture import DenseMixtureRows, Expectation, Rating
from leiju.inputs import as_matrix
from leiju.kernels.gaussians.densities import Gaussians
from leiju.kernels.gaussians.passes import TOGETHER, Labelled
from leiju.partitions.parts import Part, Parts, Rowwise, View, added


def _expect(part: Part, k: int, model: Any, anchors: Floats, crossed: bool) -> Expectation:
    if isinstance(model, Labelled) and callable(model.labels):
        model = Labelled(model.labels(part.X))
    return part.keep("mixture", k, lambda: DenseMixtureRows(part.X, part.weights, k)).expect(model, anchors, crossed)


def _rate(k: int, model: Gaussians, what: Rating, block: Any) -> NDArray[Any]:
    return DenseMixtureRows(as_matrix(block), None, k).rate(model, what)


def _log_likelihood(part: Part, k: int, model: Gaussians) -> float:
    return float((_rate(k, model, "densities", part.X) * part.all_weights()).sum())


def _random_moments(part: Part, k: int, seed: int, centre: Floats, crossed: bool) -> Moments:
    random, moments = np.random.Generator(np.random.PCG64(seed).advance(part.first * k)), []
    for first in range(0, len(part.X), size := 2**20 // k + 1):
        X, weights = part.X[first : first + size], part.all_weights()[first : first + size]
        moments.append(shared_moments(X, weights, random.random((len(X), k)), centre, crossed))
    return added(moments)


def shared_moments(X: NDArray[Any], weights: Floats | None, shares: Floats, centre: Floats, crossed: bool) -> Moments:
    """The moments about one centre of components that share each row in the given proportions."""
    shares *= ((1 if weights is None else weights) / shares.sum(1))[:, None]
    each = [DenseMixtureRows(X, own.copy(), 1).expect(TOGETHER, centre, crossed).moments for own in shares.T]
    return Moments(*map(np.concatenate, zip(*each, strict=True)))


def _divided(by: float, part: Part) -> tuple[Any, Floats]:
    return part.X, part.all_weights() / by


def with_weights_divided(parts: Parts, by: float) -> Parts:
    """The same rows, with any weights that they have in another unit."""
    return View(parts, "scaled", partial(_divided, by)) if parts.has_weights else parts


class PartitionedMixtureRows:
    """Implements `leiju.backends.mixture.MixtureRows` for k components."""

    def __init__(self, parts: Parts, k: int) -> None:
        self.parts, self.k = parts, k

    def expect(self, model: Any, anchors: Floats, crossed: bool) -> Expectation:
        if isinstance(model, Labelled) and isinstance(model.labels, Rowwise):
            model = Labelled(model.labels.function)
        return self.parts.total(added, _expect, self.k, model, anchors, crossed)

    def rate(self, model: Gaussians, what: Rating) -> Any:
        function, source = partial(_rate, self.k, model, what), self.parts.source
        return source.rowwise(function, function(source.example))

    def log_likelihood(self, model: Gaussians) -> float:
        """The sum of each row's weight times its log density."""
        return self.parts.total(added, _log_likelihood, self.k, model)

    def random_moments(self, seed: int, centre: Floats, crossed: bool) -> Moments:
        """`shared_moments` for proportions at random."""
        return self.parts.total(added, _random_moments, self.k, seed, centre, crossed)
