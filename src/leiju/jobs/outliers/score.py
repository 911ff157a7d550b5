"""One score from the views, and the fence beyond which a row is flagged."""

import numpy as np
from numpy.typing import NDArray

from leiju.features.steps import Vector
from leiju.jobs.outliers.scales import Matrix
from leiju.jobs.outliers.views import Survey

_WEIGHTS = {"radius": 1.0, "density": 0.7, "far": 0.8, "local": 0.4, "cells": 0.3}
_LOWEST_FENCE = 4.0
_FALSE_ALARMS, _FALSE_SHARE = 0.05, 2e-5
"""How many rows, or what share of a large table, would pass the fence if the scores tailed off exponentially."""
_STRAY_SHARE, _NEAREST_STRAY = 0.01, 5.0


def scored(survey: Survey) -> Vector:
    """Return each row's score, which is above 1 if the row stands out."""
    scores, points = combined(survey), survey.points
    scores /= fence(scores, survey)
    for j in np.flatnonzero(~points.texture.coded):
        z = np.where(points.gaps[:, j], 0, points.values[:, j])
        for side in (z, -z):
            if (edge := _stray_edge(side, points.gaps[:, j])) < np.inf:
                scores = np.where(side > edge, np.maximum(scores, np.sqrt(side.clip(0) / edge)), scores)
    return scores


def _stray_edge(z: Matrix, gaps: NDArray[np.bool_]) -> float:
    """Return the value beyond which a column's few highest are cut off from the rest, or infinity. The median is 0.

    Among many columns the views drown one wild cell in the others' noise. The empty stretch must double the reach of
    the rest, and treble that of their top tenth, which a long tail seldom does.
    """
    if z.max() <= _NEAREST_STRAY:
        return np.inf
    z = z[~gaps]
    cut = len(z) - 1 - max(1, int(len(z) * _STRAY_SHARE))
    top = np.sort(np.partition(z, cut)[cut:])
    rest = top[:-1]
    edges = np.maximum(rest + np.maximum(rest, 2 * (rest - np.quantile(z, 0.9))), _NEAREST_STRAY)
    return float(edges[(rest > 0) & (top[1:] > 1.001 * edges)].min(initial=np.inf))


def combined(survey: Survey) -> Vector:
    """Measure each view by its own spread. Squares let one view that is sure outvote others that see nothing."""
    total = np.zeros(len(survey.homes))
    for name, view in survey.views.items():
        middle, upper = np.quantile(view, [0.5, 0.85])
        # Among copies the local ratio is exactly 1, and any row without copies would look extreme.
        spread = max(upper - middle, 0.03 * middle, 0.02, 3 * survey.copies * (name == "local"))
        total += _WEIGHTS[name] * (1 + (view - middle) / spread).clip(0) ** 2
    return np.sqrt(total / sum(_WEIGHTS.values()))


def fence(scores: Vector, survey: Survey) -> float:
    """Return a score that no row would reach if the scores went on thinning out as they begin to."""
    limit = _extrapolated(scores, 0.3, 0.1, len(scores))
    if len(scores) >= 500:  # Enough rows to see whether the tail is heavier further out.
        further = _extrapolated(scores[scores <= limit], 0.1, 0.02, len(scores))
        limit = min(max(limit, further), 1.3 * limit)  # Or many outliers would pass for a heavy tail.
    homes = survey.homes[survey.ordinary]
    for home in np.unique(homes):  # A loose crowd scores high all over, and is no less a crowd for that.
        middle, upper = np.quantile(scores[survey.ordinary][homes == home], [0.5, 0.8])
        limit = max(limit, upper + 3 * (upper - middle))
    if (~survey.points.texture.coded).sum() == 1:
        limit = max(limit, _tail_score(scores, survey.points.values[:, survey.points.texture.coded.argmin()]))
    return max(limit, _LOWEST_FENCE) * (1 + 8 / len(scores))  # Few rows give unsure quantiles.


def _tail_score(scores: Vector, z: Matrix) -> float:
    """Return the highest score in the ordinary tails of a lone number: out to 4.6 deviations, if it is normal.

    On a line the views are flat over the bulk and then rise steeply, so the bulk says nothing of the tails.
    """
    far_low, low, high, far_high = np.quantile(z, [0.06, 0.2, 0.8, 0.94])
    below, above = (np.clip(7 * step - 2, 3.1, 8) for step in (low - far_low, far_high - high))
    tails = ((z > far_low - below) & (z < far_low)) | ((z > far_high) & (z < far_high + above))
    return float(scores[tails].max(initial=0))


def _extrapolated(scores: Vector, inner: float, outer: float, rows: int) -> float:
    near, far = np.quantile(scores, [1 - inner, 1 - outer])
    return float(far + (far - near) / np.log(inner / outer) * np.log(outer / max(_FALSE_ALARMS / rows, _FALSE_SHARE)))
