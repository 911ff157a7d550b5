"""How well Gaussians describe some groups, with no fitting beyond each group's mean and covariance."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def outer_scatter(points: Floats) -> Floats:
    """The sum of the outer products of the points about their mean."""
    centred = points - points.mean(axis=0)
    return centred.T @ centred


def gaussian_fit(sizes: Sequence[int], scatters: Sequence[Floats]) -> float:
    """The log-likelihood of the rows and their labels, less the BIC's penalty (Biernacki, Celeux and Govaert 2000).

    It is that of the best of three models: round groups, groups of one shape, and groups each of its own shape. Halving
    an even slab gains nothing by it, and halving a Gaussian loses. Constants that all groupings share are left out.
    """
    counts, stack = np.array(sizes, float), np.array(scatters)
    total, (groups, columns, _) = counts.sum(), stack.shape
    pooled, price, entries = stack.sum(axis=0) / total, math.log(total) / 2, columns * (columns + 1) / 2
    pooled.flat[:: columns + 1] += 1e-9 * pooled.trace() + 1e-30
    # A few imagined rows of the pooled shape keep a small group from being flat, and so infinitely likely.
    shapes = (stack + (columns + 1) * pooled) / (counts + columns + 1)[:, None, None]
    variances = (stack.trace(axis1=1, axis2=2) + 2 * pooled.trace()) / (counts + 2) / columns
    costs = (
        columns * (counts @ np.log(variances)) / 2 + groups * price,
        total * np.linalg.slogdet(pooled)[1] / 2 + entries * price,
        counts @ np.linalg.slogdet(shapes)[1] / 2 + groups * entries * price,
    )
    return float(counts @ np.log(counts / total) - groups * (columns + 1) * price - min(costs))


def labelling_fit(points: Floats, labels: NDArray[np.intp]) -> float:
    """`gaussian_fit` of labelled points."""
    sizes = np.bincount(labels)
    groups = np.split(points[labels.argsort(kind="stable")], sizes[sizes > 0].cumsum()[:-1])
    return gaussian_fit([len(group) for group in groups], [outer_scatter(group) for group in groups])
