"""The ways of looking at a sample that are worth a search."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from leiju.selection.borders import FEWEST, valley_at
from leiju.selection.sample import MOST_COLUMNS, Sample, View, principal_axes

Floats = NDArray[np.float64]

_CUTS = np.arange(1, 10) / 10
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
        useful[~useful] = [_has_valley(column) for column in sample.points.T[~useful]]
        if (useful & sample.measured).any() and (~useful & sample.measured).any():
            yield _narrowed(sample.view.then(np.eye(len(useful))[:, useful]), sample.points[:, useful])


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


def _has_valley(column: Floats) -> bool:
    ordered, counts = np.sort(column), (_CUTS * len(column)).astype(np.intp)
    return any(valley_at(ordered, count).sigmas > _TELLING for count in counts[counts >= FEWEST].tolist())
