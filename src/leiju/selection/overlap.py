"""Groups that overlap leave no valley, but may still fit far better than any one cloud does."""

import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from sklearn.exceptions import ConvergenceWarning

from leiju.mixture.gaussian import GaussianMixture
from leiju.selection.proposals import Proposal, Proposer, silhouettes
from leiju.selection.views import independent_axes

Floats = NDArray[np.float64]

_DECISIVE = 10.0
"""A difference in the BIC that Kass and Raftery (1995) call very strong."""
_FEW = 4
"""More Gaussians than this can trace any shape that few rows show."""
_APART = 0.15
"""The silhouette below which components are the core and the fringe of one cloud."""


def mixture_gain(proposer: Proposer, mixture: Proposal, points: Floats, seed: int) -> float:
    """How much better than one cloud a mixture's BIC is, or 0 if not decisively.

    A skewed or square cloud also takes several Gaussians to fit, but it stops doing so once its values are replaced by
    normal scores on the right axes. So the mixture must win on the columns' scores, and on those of the independent
    components. It must also be complete: a mixture that gains from yet more components is only tracing a shape.
    """
    count = mixture.model.n_components
    if not 2 <= count <= _FEW or mixture.axes is None or silhouettes(proposer.reduced, [mixture.labels])[0] < _APART:
        return 0.0
    own = mixture.model.bic(proposer.reduced)
    more = range(count + 1, min(count + 2, proposer.distinct) + 1)
    if any(proposer.exactly("gmm", k).model.bic(proposer.reduced) < own for k in more):
        return 0.0
    least = np.inf
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for scores in _flattened(points, mixture.axes, seed):
            rows = scores.astype(proposer.reduced.dtype)
            means = np.array([rows[mixture.labels == group].mean(axis=0) for group in np.unique(mixture.labels)])
            several = GaussianMixture(len(means), means_init=means, reg_covar=1e-3, random_state=seed).fit(rows)
            least = min(
                least, GaussianMixture(reg_covar=1e-3, random_state=seed).fit(rows).bic(rows) - several.bic(rows)
            )
            if least < _DECISIVE:
                return 0.0
    return least


def _flattened(points: Floats, axes: Floats, seed: int) -> Iterator[Floats]:
    yield _normal_scores(points) @ axes
    reduced = points @ axes
    yield _normal_scores(reduced @ independent_axes(reduced, seed))


def _normal_scores(points: Floats) -> Floats:
    return ndtri((points.argsort(axis=0, kind="stable").argsort(axis=0) + 0.5) / len(points))
