"""The ways of looking at a sample that are worth a search."""

import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from leiju.selection.borders import FEWEST, valley_at
from leiju.selection.sample import MOST_COLUMNS, Sample, View, principal_axes

Floats = NDArray[np.float64]

_CUTS = np.arange(1, 10) / 10
_ROWS_A_COMPONENT, _MOST_COMPONENTS = 30, 20
_TELLING = 2.5
"""The sigmas of a valley in a single column."""


def whole_view(sample: Sample) -> tuple[View, Floats]:
    """All the columns, or their leading principal axes if they are very many; and the points in that view."""
    return _narrowed(sample.view, sample.points)


def views_of(sample: Sample) -> Iterator[tuple[View, Floats]]:
    """The whole view; then, if some columns are mere noise, the view without them."""
    yield whole_view(sample)
    if 2 < sample.points.shape[1] <= 4 * MOST_COLUMNS:
        useful = _related(sample.points)
        useful[~useful] = [_has_valley(column, _TELLING) for column in sample.points.T[~useful]]
        if (useful & sample.measured).any() and (~useful & sample.measured).any():
            yield _narrowed(sample.view.then(np.eye(len(useful))[:, useful]), sample.points[:, useful])


def hidden_view(sample: Sample, seed: int) -> tuple[View, Floats] | None:
    """The directions that have a valley, however little the rows spread along them; or None if there are none."""
    columns = np.eye(len(sample.measured))[:, sample.measured]
    points = sample.points @ columns
    if not 2 <= points.shape[1] <= MOST_COLUMNS:
        return None
    few = points.shape[1] <= min(len(points) // _ROWS_A_COMPONENT, _MOST_COMPONENTS)
    axes = independent_axes(points, seed) if few else principal_axes(points, points.shape[1])
    axes = axes[:, [_has_valley(values, _TELLING + 1) for values in (points @ axes).T]]
    return (sample.view.then(columns @ axes), points @ axes) if axes.size else None


def independent_axes(points: Floats, seed: int) -> Floats:
    """Directions, as columns, along which the points have unit variance and are as far from Gaussian as may be."""
    from sklearn.decomposition import FastICA

    rank = np.linalg.matrix_rank(points - points.mean(axis=0), rtol=1e-6)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return FastICA(max(int(rank), 1), random_state=seed, max_iter=50).fit(points).components_.T


def _narrowed(view: View, points: Floats) -> tuple[View, Floats]:
    if points.shape[1] <= MOST_COLUMNS:
        return view, points
    axes = principal_axes(points, MOST_COLUMNS)
    return view.then(axes), points @ axes


def _related(points: Floats) -> NDArray[np.bool_]:
    """Which columns go with some other by more than the largest of so many correlations would by chance."""
    size, columns = points.shape
    scores = points - points.mean(axis=0)
    scores /= np.linalg.norm(scores, axis=0).clip(1e-300)
    correlations = scores.T @ scores
    np.fill_diagonal(correlations, 0)
    return size * (correlations**2).max(axis=0) > 4 * np.log(columns) + 4


def _has_valley(column: Floats, sigmas: float) -> bool:
    ordered, counts = np.sort(column), (_CUTS * len(column)).astype(np.intp)
    return any(valley_at(ordered, count).sigmas > sigmas for count in counts[counts >= FEWEST].tolist())
