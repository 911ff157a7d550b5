"""Are the clusters real? Compare them with clusters cut from tables that are known to have none.

Any method will cut one cloud into k pieces, but its borders then run through crowded ground, whereas real clusters
have thinly settled borders. So the share of rows near a border is measured in the table, and again in reference
tables clustered in just the same way. A reference keeps each column's spread, skew, steps and gaps, and the rank
correlations between columns, but every column has one peak and they are joined as one cloud (a Gaussian copula).

Between categories every border is empty. For a table of them the measure is the scatter left within the clusters,
and the reference is the table with each column shuffled.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression
from scipy.special import ndtr, ndtri

Vector = NDArray[np.float64]
Clustering = Callable[[Sequence[Vector]], tuple[NDArray[Any], NDArray[np.intp]]]
"""From the values of each column to the points and their labels."""

Strength = Literal["clear", "weak", "none"]
Measure = Literal["border", "scatter"]

_BORDER = 1 / 3
_STEPS = 8
_SIGMAS = 3.5
_BOUNDS = {"border": (0.55, 0.85), "scatter": (0.8, 0.95)}
"""Clusters are clear below the first of these fractions of the references' share, and weak below the second."""


class Verdict(NamedTuple):
    """The verdict, and what it rests on: the share of rows near a border, or of scatter left within the clusters."""

    verdict: Strength
    measure: Measure
    share: float
    reference_share: float


def centres_of(points: NDArray[Any], labels: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return the mean of each cluster. Labels run from 0 without a break."""
    return np.stack([np.bincount(labels, column) for column in points.T], axis=1) / np.bincount(labels)[:, None]


def margins(points: NDArray[Any], labels: NDArray[np.intp], centres: NDArray[np.float64]) -> Vector:
    """Return how far each row stands from the nearest border: 0 on it, 1 as far as its cluster's centre or farther."""
    apart = ((centres[:, None] - centres) ** 2).sum(axis=2)
    result = np.empty(len(points))
    for start in range(0, len(points), 2**14):
        rows = slice(start, start + 2**14)
        costs = (centres**2).sum(axis=1) - 2 * points[rows] @ centres.T
        excess = costs - np.take_along_axis(costs, labels[rows, None], axis=1)
        gaps = apart[labels[rows]]
        result[rows] = np.divide(excess, gaps, out=np.ones_like(excess), where=gaps > 0).min(axis=1)
    return result.clip(0, 1)


def border_share(points: NDArray[Any], labels: NDArray[np.intp]) -> float:
    """Return the share of the rows that lie near a border."""
    return _rate(points, labels, "border")[0]


def _rate(points: NDArray[Any], labels: NDArray[np.intp], measure: Measure) -> tuple[float, float]:
    """Return the share that is reported, and a smooth form of it that is fit for a test on few rows."""
    labels = np.unique(labels, return_inverse=True)[1]
    centres = centres_of(points, labels)
    if measure == "scatter":
        share = ((points - centres[labels]) ** 2).sum() / (len(points) * points.var(axis=0).sum() or 1)
        return share, share
    margin = margins(points, labels, centres)
    return float(np.mean(margin < _BORDER)), float(np.mean((1 - margin) ** 2))


def judge(
    columns: Sequence[Vector], categorical: Sequence[bool], cluster: Clustering, generator: np.random.Generator
) -> Verdict:
    """Judge a clustering of a few thousand rows at most. Gaps are NaN, and categories are whole numbers from 0."""
    stepped = all(
        is_category or len(np.unique(c)) <= _STEPS for c, is_category in zip(columns, categorical, strict=True)
    )
    measure: Measure = "scatter" if stepped and sum(categorical) >= len(columns) / 2 else "border"

    draw = _shuffler(columns, generator) if measure == "scatter" else _one_cloud(columns, categorical, generator)
    share, score = _rate(*cluster(columns), measure)
    shares, scores = np.transpose(
        [_rate(*cluster(draw()), measure) for _ in range(40 if len(columns[0]) < 500 else 15)]
    )
    own, logs = np.log(score + 1e-6), np.log(scores + 1e-6)
    # The references may be cut in several quite different ways, so the lower side sets the spread.
    low, middle = np.quantile(logs, [0.16, 0.5])
    beyond_chance = own < logs.min() and low - own > (_SIGMAS - 1) * min(middle - low, logs.std())
    clear, weak = (bound * shares.mean() for bound in _BOUNDS[measure])
    verdict: Strength = "none" if not beyond_chance or share >= weak else "clear" if share < clear else "weak"
    return Verdict(verdict, measure, float(share), float(shares.mean()))


def _shuffler(columns: Sequence[Vector], generator: np.random.Generator) -> Callable[[], list[Vector]]:
    return lambda: [generator.permutation(column) for column in columns]


def _one_cloud(
    columns: Sequence[Vector], categorical: Sequence[bool], generator: np.random.Generator
) -> Callable[[], list[Vector]]:
    """Return a function that draws structureless tables like the given one."""
    height, numbers = len(columns[0]), ~np.array(categorical)
    scores = np.stack([_normal_scores(column) for column in columns], axis=1)
    trend = np.linalg.svd(scores[:, numbers], full_matrices=False)[0][:, 0]
    quantiles = []
    for j, column in enumerate(columns):
        present = ~np.isnan(column)
        if numbers[j] or not present.any():
            quantiles.append(_one_peak(column[present], generator))
            continue
        # Levels have no order of their own, so they take that of the numbers' main trend.
        codes = column[present].astype(np.intp)
        means = np.bincount(codes, trend[present]) / np.bincount(codes).clip(1)
        scores[present, j] = _normal_scores(means[codes])
        quantiles.append(_picker(column[present][np.lexsort((codes, means[codes]))]))
    lengths = np.linalg.norm(scores, axis=0)
    root = np.linalg.qr(scores / np.where(lengths > 0, lengths, 1), mode="r")

    def draw() -> list[Vector]:
        ranks = ndtr(generator.standard_normal((height, len(root))) @ root)
        return [np.where(np.isnan(c), np.nan, at(p)) for c, at, p in zip(columns, quantiles, ranks.T, strict=True)]

    return draw


def _normal_scores(column: Vector) -> Vector:
    ordered = np.sort(column[~np.isnan(column)])
    ranks = (np.searchsorted(ordered, column) + np.searchsorted(ordered, column, "right")) / (2 * len(ordered) or 1)
    return ndtri(np.where(np.isnan(column), 0.5, ranks))


def _picker(ordered: Vector) -> Callable[[Vector], Vector]:
    return lambda shares: ordered[(shares * len(ordered)).astype(np.intp).clip(max=len(ordered) - 1)]


def _one_peak(values: Vector, generator: np.random.Generator) -> Callable[[Vector], Vector]:
    """Return the quantile function of the values with every valley filled in (Grenander's estimate).

    A density has one peak just when the spacings of its quantiles fall and then rise. Values that come in steps,
    such as counts, are spread over their step for the fit and rounded back afterwards.
    """
    distinct = np.unique(values)
    if len(distinct) < 3:
        return _picker(np.sort(values) if len(values) else np.zeros(1))
    step = np.diff(distinct).min()
    shares = np.linspace(0, 1, max(len(values) // 4, 2) + 1)
    knots = np.quantile(values + step * generator.uniform(-0.5, 0.5, len(values)), shares)
    spacings = np.diff(knots)
    window = max(len(spacings) // 10, 1)
    peak = int(np.convolve(spacings, np.ones(window), "valid").argmin()) + window // 2
    falling = isotonic_regression(spacings[: peak + 1], increasing=False).x
    rising = isotonic_regression(spacings[peak + 1 :]).x if peak + 1 < len(spacings) else []
    knots = knots[0] + np.concatenate([[0], falling, rising]).cumsum()
    return lambda p: distinct[0] + step * np.round((np.interp(p, shares, knots) - distinct[0]) / step)
