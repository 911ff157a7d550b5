"""Clusters around the peaks of the density."""

import math
import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from leiju.backends.balls import Floats, Windows, distinct
from leiju.backends.radius.tiles import RadiusIndex
from leiju.backends.resolution import check_resolution
from leiju.density.bandwidth import mean_reach
from leiju.density.climbing import climb, strongest
from leiju.density.geometry import Geometry
from leiju.inputs import QuickChecksMixin, all_or_nothing, as_matrix, check_finite
from leiju.kernels.search.keys import key_limit
from leiju.metrics.spaces import Metric

_MOST_SCANNED = 256
"""With more centres than this, a tree finds the nearest sooner."""


def _bin_centres(rows: Floats, weights: Floats | None, size: float, least: int) -> Floats | None:
    """The centres of the bins that hold enough, or None if binning gains nothing."""
    with np.errstate(all="ignore"):
        bins = np.round(rows / size)
    if not np.isfinite(bins).all():
        return None
    numbers, firsts = distinct(bins)
    counts = np.bincount(firsts, weights)[numbers]
    if least == 1 and counts.max() <= 1 and len(numbers) == len(rows):
        warnings.warn(
            f"Binning data failed: no two rows share a bin of size {size:g}. Every row is a seed.", stacklevel=3
        )
        return None
    return bins[numbers[counts >= (least if least > 1 else 0)]] * size


def get_bin_seeds(X: Any, bin_size: float, min_bin_freq: int = 1) -> Any:
    """The centres of the cells of a grid that hold at least `min_bin_freq` rows; X itself if no two rows share a cell.

    Examples
    --------
    >>> from leiju.density.meanshift import get_bin_seeds
    >>> get_bin_seeds([[0.9], [1.2], [4.0]], 1).tolist()
    [[1.0], [4.0]]
    """
    check_finite(rows := as_matrix(X))
    seeds = _bin_centres(rows.astype(np.float64, copy=False), None, bin_size, min_bin_freq)
    return X if seeds is None else seeds.astype(rows.dtype)


class MeanShift(QuickChecksMixin, ClusterMixin, BaseEstimator):
    """Mean shift with a flat kernel. A drop-in for scikit-learn's.

    Each seed moves to the mean of the rows within `bandwidth` of it until it settles. Of the places reached, those
    within `bandwidth` of a denser one are dropped, and each row joins the nearest that is left.

    Parameters
    ----------
    bandwidth : float, optional
        In the metric's units. By default, what `estimate_bandwidth` gives.
    seeds : array of shape (n_seeds, n_features), optional
        By default every row, or with `bin_seeding` the centres of the bins.
    bin_seeding : bool, default=False
        Whether to start from a grid whose spacing is the bandwidth, which is faster.
    min_bin_freq : int, default=1
        The rows, or the weight, that a bin needs for a seed. At 1, any weight will do.
    cluster_all : bool, default=True
        If False, rows farther than the bandwidth from every centre get the label -1.
    n_jobs
        It cannot change the answer, and has no effect: all the cores allowed are used.
    max_iter : int, default=300
        The most steps of a seed after its first.
    metric : str, default="euclidean"
        Or "sqeuclidean", "seuclidean", "mahalanobis"; or, with means on the sphere, "cosine", "correlation",
        "haversine".
    metric_params : dict, optional

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The densest first. Under "cosine" and "correlation" they have unit length.
    labels_ : ndarray of shape (n_samples,)
    bandwidth_ : float
        The bandwidth that was used.
    n_iter_ : int
        The most steps that a seed took after its first.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from leiju import MeanShift
    >>> model = MeanShift(bandwidth=2).fit([[0], [1], [2], [10], [11]])
    >>> model.cluster_centers_.tolist(), model.predict([[3], [9]]).tolist()
    ([[1.0], [10.5]], [0, 1])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "bandwidth": [Interval(Real, 0, None, closed="neither"), None],
        "seeds": ["array-like", None],
        "bin_seeding": ["boolean"],
        "min_bin_freq": [Interval(Integral, 1, None, closed="left")],
        "cluster_all": ["boolean"],
        "n_jobs": [Integral, None],
        "max_iter": [Interval(Integral, 0, None, closed="left")],
        "metric": [str, callable],
        "metric_params": [dict, None],
    }

    def __init__(
        self,
        *,
        bandwidth: float | None = None,
        seeds: Any = None,
        bin_seeding: bool = False,
        min_bin_freq: int = 1,
        cluster_all: bool = True,
        n_jobs: int | None = None,
        max_iter: int = 300,
        metric: Metric = "euclidean",
        metric_params: dict[str, Any] | None = None,
    ) -> None:
        self.bandwidth = bandwidth
        self.seeds = seeds
        self.bin_seeding = bin_seeding
        self.min_bin_freq = min_bin_freq
        self.cluster_all = cluster_all
        self.n_jobs = n_jobs
        self.max_iter = max_iter
        self.metric = metric
        self.metric_params = metric_params

    def _seeds(self, windows: Windows, geometry: Geometry) -> Floats:
        if self.seeds is not None:
            seeds = as_matrix(self.seeds)
            if seeds.shape[1] != geometry.X.shape[1] or not np.isfinite(seeds).all():
                raise ValueError(
                    f"seeds must be finite and have X's {geometry.X.shape[1]} columns; they have {seeds.shape[1]}."
                )
            return geometry.prepared(seeds)
        if not self.bin_seeding or not self.bandwidth_:
            return windows.rows.copy()
        # The bandwidth as a length among the prepared rows. Stretched rows are measured from the first, not from zero.
        plain = self.metric in ("euclidean", "l2") and getattr(geometry.distance, "unit", 0) == 1
        size = self.bandwidth_ if plain else math.sqrt(geometry.limit(self.bandwidth_))
        origin = windows.rows.min(axis=0) if geometry.stretched else 0
        centres = _bin_centres(windows.rows - origin, windows.weights, size, self.min_bin_freq)
        if centres is None:
            return windows.rows.copy()
        if not len(centres):
            raise ValueError(f"No bin holds min_bin_freq={self.min_bin_freq} rows. Lower it, or raise the bandwidth.")
        seeds = geometry.means(centres + origin, np.ones(len(centres)), centres)
        return seeds if not geometry.spherical or seeds.any(axis=1).all() else windows.rows.copy()

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the peaks. Whole weights act as repeated rows, and a row of weight zero as an absent one."""
        self._validate_params()
        geometry = Geometry(as_matrix(X, self), self.metric, self.metric_params, sample_weight)
        windows = Windows(geometry.rows, geometry.weights)
        self.bandwidth_ = float(self.bandwidth or mean_reach(windows, geometry, geometry.weights))
        check_resolution(geometry.X, geometry.distance, self.bandwidth_, "bandwidth")
        peaks, self.n_iter_ = climb(windows, geometry, self._seeds(windows, geometry), self.bandwidth_, self.max_iter)
        if not len(peaks.means):
            raise ValueError(
                f"No point was within bandwidth={self.bandwidth_:g} of any seed. Raise the bandwidth, or start from "
                "the rows themselves: seeds=None, bin_seeding=False."
            )
        limit = geometry.limit(self.bandwidth_)
        peaks = strongest(peaks, limit)
        self.cluster_centers_ = geometry.restored(peaks.means, peaks.centres, windows, limit)
        self._space = geometry.space.take(np.arange(0))
        self.labels_ = self._nearest(geometry.space.rows)
        return self

    def _nearest(self, rows: NDArray[Any]) -> NDArray[np.intp]:
        pairs = self._space.against(self.cluster_centers_).swapped()._replace(queries=rows)
        limit = key_limit(pairs.distance, math.inf if self.cluster_all else self.bandwidth_)
        index = RadiusIndex(pairs, limit, len(self.cluster_centers_) > _MOST_SCANNED)
        return index.nearest(pairs, index.order[:, None].astype(np.float64))

    def predict(self, X: Any) -> NDArray[np.intp]:
        """The nearest centre, and of equals the first; without `cluster_all`, -1 if that is beyond the bandwidth."""
        check_is_fitted(self, "cluster_centers_")
        return self._nearest(self._space.against(as_matrix(X, self, reset=False)).queries)


def mean_shift(
    X: Any,
    *,
    bandwidth: float | None = None,
    seeds: Any = None,
    bin_seeding: bool = False,
    min_bin_freq: int = 1,
    cluster_all: bool = True,
    max_iter: int = 300,
    n_jobs: int | None = None,
    metric: Metric = "euclidean",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Any = None,
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """`MeanShift` as a function. Returns the centres and the labels.

    Examples
    --------
    >>> from leiju import mean_shift
    >>> [part.tolist() for part in mean_shift([[0], [1], [2], [10], [11]], bandwidth=2)]
    [[[1.0], [10.5]], [0, 0, 0, 1, 1]]
    """
    starts: dict[str, Any] = {"seeds": seeds, "bin_seeding": bin_seeding, "min_bin_freq": min_bin_freq}
    measures: dict[str, Any] = {"bandwidth": bandwidth, "metric": metric, "metric_params": metric_params}
    model = MeanShift(**starts, **measures, cluster_all=cluster_all, max_iter=max_iter, n_jobs=n_jobs)
    model.fit(X, sample_weight=sample_weight)
    return model.cluster_centers_, model.labels_
