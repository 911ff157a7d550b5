"""Covariances and their factors, for mixtures and hidden Markov models alike.

Inside the package both are stacks: by (component, column, column) if full, (1, column, column) if tied, and
(component, column, 1) if diagonal or spherical.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from leiju.backends.gaussians import Moments
from leiju.backends.interface import Floats, NotFiniteError
from leiju.kernels.gaussians.estimates import centre_moments, find_factors
from leiju.kernels.threads import run_spans, spans

TYPES = ("full", "tied", "diag", "spherical")
LIFT = 1 + 1e-10
"""Variances times this outweigh all rounding, so that a covariance of dependent columns still has a factor."""

EMPTY = 1e-13
"""A component with less than this many rows has none."""


class SingularError(ValueError):
    """A covariance is not positive definite. Estimators turn this into a full message."""


class Estimate(NamedTuple):
    """Each component's weight, mean and covariance."""

    counts: Floats
    means: Floats
    covariances: Floats
    precise: bool
    """If not, a mean lies so far from its anchor that the moments should be taken again about it."""


def estimate(moments: Moments, anchors: Floats, floor: Floats, lift: float) -> Estimate:
    """Centre the moments, which are used up. Each variance is multiplied by `lift` and raised by `floor`."""
    means = np.empty(anchors.shape)
    precise = centre_moments(*moments, anchors, floor, lift, means)
    return Estimate(moments.counts, means, moments.squares, precise)


def factors_of(covariances: Floats) -> Floats:
    """The inverses of the lower Cholesky factors."""
    count, columns, others = covariances.shape
    factors, tasks = np.zeros(covariances.shape), spans(count, columns * others * (8 + others / 8))
    if all(run_spans(find_factors, tasks, covariances, factors)):
        return factors
    raise SingularError if np.isfinite(covariances).all() else NotFiniteError


def variances_of(covariances: Floats) -> Floats:
    """The diagonals, by (component, column): a view that can be written to."""
    return covariances[:, :, 0] if covariances.shape[2] == 1 else np.einsum("kii->ki", covariances)


def shape_of(kind: str, k: int, columns: int) -> tuple[int, ...]:
    """The shape in which callers give and get covariances."""
    return {"full": (k, columns, columns), "tied": (columns, columns), "diag": (k, columns), "spherical": (k,)}[kind]


def stacked(given: NDArray[Any], kind: str, columns: int) -> Floats:
    """A new stack from an array of the callers' shape."""
    if kind == "spherical":
        given = given[:, None].repeat(columns, 1)
    return np.array(given, np.float64, order="C").reshape(-1, columns, columns if kind in ("full", "tied") else 1)


def unstacked(stack: Floats, kind: str) -> Floats:
    """A view in the callers' shape."""
    return (
        stack
        if kind == "full"
        else stack[0]
        if kind == "tied"
        else stack[:, :, 0]
        if kind == "diag"
        else stack[:, 0, 0]
    )


def is_positive_definite(stack: Floats) -> bool:
    """Whether all are finite, symmetric and positive definite, in whatever units the columns have."""
    try:
        factors_of(stack)
    except ValueError:
        return False
    deviations = np.sqrt(variances_of(stack))
    slack = 1e-5 * deviations[:, :, None] * deviations[:, None]
    return stack.shape[2] == 1 or bool((np.abs(stack - stack.mT) <= slack).all())


def free_values(kind: str, k: int, columns: int) -> int:
    """How many numbers the covariances have that can be chosen freely."""
    triangle = columns * (columns + 1) // 2
    return {"full": k * triangle, "tied": triangle, "diag": k * columns, "spherical": k}[kind]


def draw_rows(means: Floats, factors: Floats, labels: NDArray[Any], random: np.random.RandomState) -> Floats:
    """A random row from the component of each label."""
    rows = random.standard_normal((len(labels), means.shape[1]))
    if factors.shape[2] == 1:
        return means[labels] + rows / factors[labels if len(factors) > 1 else 0, :, 0]
    for c in range(len(means)):
        own = labels == c
        rows[own] = solve_triangular(factors[c % len(factors)], rows[own].T, lower=True).T
    return means[labels] + rows
