"""A bandwidth for mean shift, from the data."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils._param_validation import Interval, validate_params

from leiju.backends.balls import Floats, Windows
from leiju.backends.neighbourhoods import ROUNDING
from leiju.density.geometry import Geometry
from leiju.inputs import as_matrix, as_random
from leiju.metrics.spaces import Metric

QUANTILE = 0.3


def mean_reach(windows: Windows, geometry: Geometry, weights: Floats | None, quantile: float = QUANTILE) -> np.float64:
    """The mean distance within which a row has a share of all the weight; whole weights count whole rows."""
    share = windows.weights.sum() * quantile
    if weights is None or (weights == np.round(weights)).all():
        needed = max(np.floor(share), 1.0)
    else:  # Sums of such weights are rounded, and one that should just reach the share may fall short.
        needed = max(share * (1 - ROUNDING), windows.weights.min() / 2)
    distances = geometry.distances(windows.reaches(needed))
    return np.sum(distances * (windows.weights / windows.weights.sum()))


@validate_params(
    {
        "X": ["array-like"],
        "quantile": [Interval(Real, 0, 1, closed="both")],
        "n_samples": [Interval(Integral, 1, None, closed="left"), None],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
        "metric_params": [dict, None],
    },
    prefer_skip_nested_validation=True,
)
def estimate_bandwidth(
    X: Any,
    *,
    quantile: float = QUANTILE,
    n_samples: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    metric: Metric = "euclidean",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Any = None,
) -> np.float64:
    """The mean distance from a row to its k-th nearest, itself included, where k is a share of the rows.

    A drop-in for scikit-learn's. It is exact, so its time grows with the square of the rows; its memory is linear.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
    quantile : float, default=0.3
        The share. It is rounded down to whole rows, but is at least one.
    n_samples : int, optional
        Use only this many rows, drawn by `random_state`. By default, all.
    random_state : int, RandomState or None, default=0
    n_jobs
        It cannot change the answer, and has no effect: all the cores allowed are used.
    metric, metric_params
        As for `MeanShift`.
    sample_weight : array of shape (n_samples,), optional
        Whole weights act as repeated rows. With other weights, the share is one of the total weight.

    Examples
    --------
    >>> from leiju import estimate_bandwidth
    >>> float(estimate_bandwidth([[0], [1], [10], [13]], quantile=0.5))
    2.0
    """
    geometry = Geometry(as_matrix(X), metric, metric_params, sample_weight)
    rows, weights = geometry.rows, geometry.weights
    if n_samples is not None:
        present = np.arange(len(rows)) if weights is None else np.flatnonzero(weights)
        drawn = as_random(random_state).permutation(present)[:n_samples]
        rows, weights = rows[drawn], None if weights is None else weights[drawn]
    return mean_reach(Windows(rows, weights), geometry, weights, quantile)
