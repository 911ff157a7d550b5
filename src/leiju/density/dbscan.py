"""Clusters as connected dense regions."""

import warnings
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import _safe_indexing
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import _check_sample_weight, _num_samples, check_is_fitted

from leiju.backends.devices import choose_gpu, like, on_host
from leiju.backends.radius.dispatch import open_neighbourhoods
from leiju.backends.radius.graph import GraphNeighbourhoods
from leiju.backends.radius.interface import Floats, Neighbourhoods
from leiju.backends.resolution import check_resolution
from leiju.density.cores import Hubs, HubSearch, find_clusters, heavier_cluster_first, radius_for
from leiju.density.sweep import eps_sweep, pick_eps
from leiju.inputs import all_or_nothing, as_weights
from leiju.metrics.mixin import MetricMixin
from leiju.metrics.spaces import METRICS, Metric, Space, canonical, checked_distances
from leiju.partitions.kinds import is_dask, refuse_partitioned

_KINDS = np.array(["noise", "border", "core"])


def _signed_weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = _check_sample_weight(on_host(sample_weight), np.empty((rows, 0)), dtype=np.float64)
    as_weights(np.abs(weights), rows)
    return weights


def _rows_of(X: Any, numbers: NDArray[np.intp]) -> Any:
    if isinstance(X, np.ndarray):
        return X.take(numbers, axis=0)
    return np.empty((0, X.shape[1])) if sparse.issparse(X) and not len(numbers) else _safe_indexing(X, numbers)


class DBSCAN(MetricMixin, ClusterMixin, BaseEstimator):
    """Density-based clustering with noise, exact and in linear memory. A drop-in for scikit-learn's.

    A row is *core* if at least `min_samples` rows, itself included, lie within `eps` of it. Core rows within `eps` of
    each other share a cluster. Any other row joins its nearest core row within `eps`, or else is noise.

    Parameters
    ----------
    eps : float or "auto", default=0.5
        The radius. A distance of exactly `eps` is within it. "auto" picks one from the data.
    min_samples : int, default=5
        With weights, the total weight that makes a row core.
    metric : str or callable, default="euclidean"
        As for `leiju.metrics.pairwise_distances`. With "precomputed", X may also be a sparse graph of distances.
    metric_params : dict, optional
    algorithm, leaf_size, n_jobs
        They cannot change the answer, and have no effect: the fastest way is chosen, on all the cores allowed.
    p : float, optional
        The power of the metric "minkowski"; 2 by default.
    device : None, "cpu", "cuda" or "cuda:N", default=None
        Where to work; None means where the rows are. From a GPU, arrays come back in X's array type.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters are numbered from 0 in order of their first core rows. Noise is -1.
    core_sample_indices_, components_
        The numbers of the core rows, and a copy of those rows.
    point_kinds_ : ndarray of shape (n_samples,)
        "core", "border" or "noise".
    eps_ : float
        The radius that was used.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from leiju import DBSCAN
    >>> model = DBSCAN(1, min_samples=3).fit([[0], [1], [2], [10], [11], [12], [30]])
    >>> model.labels_.tolist(), model.point_kinds_[[0, 1, 6]].tolist()
    ([0, 0, 0, 1, 1, 1, -1], ['border', 'core', 'noise'])
    >>> model.predict([[11.5], [20]]).tolist()
    [1, -1]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "eps": [Interval(Real, 0, None, closed="neither"), StrOptions({"auto"})],
        "min_samples": [Interval(Integral, 1, None, closed="left")],
        "metric": [StrOptions(set(METRICS)), callable],
        "metric_params": [dict, None],
        "algorithm": [StrOptions({"auto", "ball_tree", "kd_tree", "brute"})],
        "leaf_size": [Interval(Integral, 1, None, closed="left")],
        "p": [Interval(Real, 0, None, closed="right"), None],
        "n_jobs": [Integral, None],
        "device": "no_validation",
    }
    _fits_partitions = True
    _on_workers: Any = None

    def __init__(
        self,
        eps: float | str = 0.5,
        *,
        min_samples: int = 5,
        metric: Metric = "euclidean",
        metric_params: dict[str, Any] | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        n_jobs: int | None = None,
        device: Any = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.n_jobs = n_jobs
        self.device = device

    def _metric_params(self) -> dict[str, Any]:
        params = self.metric_params or {}
        if canonical(self.metric) != "minkowski" or self.p is None:
            return params
        if "p" in params:
            message = "Parameter p is found in metric_params. The corresponding parameter from __init__ is ignored."
            warnings.warn(message, SyntaxWarning, stacklevel=5)
        return {"p": self.p} | params

    def _radius(self, source: Any, weights: Floats | None) -> float:
        """Eps as a number, given the rows' pairs or a sparse graph."""
        if self.eps != "auto":
            return float(self.eps)
        if weights is not None and weights.min() < 0:
            raise ValueError('eps="auto" takes no negative weights. Give eps as a number.')
        if sparse.issparse(source):
            return float(eps_sweep(source, self.min_samples, metric="precomputed", sample_weight=weights).suggested)
        return float(pick_eps(source, self.min_samples, weights))

    def _open(self, X: Any, weights: Floats | None, gpu: str | None) -> tuple[Neighbourhoods, Space | None]:
        """Settle `eps_`, and open the neighbourhoods at that radius."""
        precomputed = self.metric == "precomputed"
        if precomputed and sparse.issparse(X) and not gpu:
            if X.shape[0] != X.shape[1]:
                raise ValueError(f"A precomputed graph must be square, but its shape is {X.shape}.")
            if self.metric_params:
                raise TypeError("The metric 'precomputed' takes no metric_params.")
            self.eps_ = self._radius(checked_distances(X), weights)
            return GraphNeighbourhoods(X, radius_for(X, self.eps_)), None
        space = Space(X, self.metric, self._metric_params(), weights=None if weights is None else np.abs(weights))
        pairs = space.pairs()
        self.eps_ = self._radius(pairs, weights)
        check_resolution(X, pairs.distance, self.eps_, "eps")
        radius = radius_for(X, self.eps_) if precomputed else self.eps_
        return open_neighbourhoods(pairs, radius, gpu), None if precomputed else space

    def _hub_space(self, space: Space, X: Any, numbers: NDArray[np.intp]) -> Space:
        """The hubs alone, sharing no memory with X. Mostly they are `components_` as it is."""
        if space.rows is not X or len(numbers) != len(self.core_sample_indices_) or not len(numbers):
            return space.take(numbers).detached()
        taken = space.take(numbers[:0])
        taken.rows = self.components_
        return taken

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters.

        Whole weights act as repeated rows. A row of weight zero changes nothing for the others, and a negative weight
        counts against its neighbours' being core.
        """
        self._validate_params()
        if is_dask(X):
            return self._fit_on_dask(X, sample_weight)
        refuse_partitioned("DBSCAN.fit, but for Dask rows,", X)
        self._on_workers = None
        given, gpu, X = X, choose_gpu(self.device, X), self._read_rows(on_host(X), reset=True)
        weights = None if sample_weight is None else _signed_weights(sample_weight, _num_samples(X))
        rows, space = self._open(X, weights, gpu)
        tie_breaker: Any = partial(heavier_cluster_first, weights) if space is None else None
        if callable(self.metric):
            tie_breaker = lambda hubs, _: X[hubs]  # noqa: E731
        labels, core, hubs, marks = find_clusters(rows, self.min_samples, weights, tie_breaker)
        del rows  # Its index is as large as the copies that follow.
        self.labels_, self.core_sample_indices_ = labels, np.flatnonzero(core)
        self.components_ = _rows_of(X, self.core_sample_indices_)
        numbers = self.core_sample_indices_ if hubs is core else np.flatnonzero(hubs)
        space = None if space is None else self._hub_space(space, X, numbers)
        self._search = HubSearch(Hubs(numbers, space, marks, self.eps_, gpu))
        if gpu:
            for name in ("labels_", "core_sample_indices_", "components_"):
                setattr(self, name, like(given, getattr(self, name)))
        return self

    def _fit_on_dask(self, X: Any, sample_weight: Any) -> Self:
        from leiju.density.partitioned.graph import Ruler, fit_on_dask

        if choose_gpu(self.device, X):
            refuse_partitioned("A GPU", X)
        found = fit_on_dask(self, X, sample_weight, Ruler.of(self.metric, self._metric_params(), self.eps))
        self.labels_, self._core, self.core_sample_indices_, self.components_, self._on_workers = found
        self.eps_ = float(self.eps)
        self.__dict__.pop("_search", None)
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> NDArray[np.intp]:
        """Fit, and return `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: Any) -> NDArray[np.intp]:
        """The cluster of the nearest core row within `eps_`, or -1. On the training rows, that is `labels_`.

        Under "precomputed", X holds the distances from the new rows to the training rows.
        """
        check_is_fitted(self, "labels_")
        if self._on_workers is not None:
            return self._on_workers.labels(self._read_rows(on_host(X), reset=False))
        labels = self._search.labels(self._read_rows(on_host(X), reset=False), on_host(self.labels_))
        return like(X, labels) if self._search.hubs.gpu else labels

    @property
    def point_kinds_(self) -> NDArray[np.str_]:
        """Whether each training row is "core", "border" or "noise"."""
        check_is_fitted(self, "labels_")
        if self._on_workers is not None:
            return ((self.labels_ >= 0).astype(np.uint8) + self._core).map_blocks(_KINDS.take, meta=_KINDS[:0])
        kinds = (on_host(self.labels_) >= 0).astype(np.uint8)
        kinds[on_host(self.core_sample_indices_)] = 2
        return _KINDS[kinds]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse |= self.metric == "precomputed"
        tags.input_tags.sparse &= not str(self.device).startswith("cuda")
        return tags


def dbscan(
    X: Any,
    eps: float | str = 0.5,
    *,
    min_samples: int = 5,
    metric: Metric = "minkowski",
    metric_params: dict[str, Any] | None = None,
    algorithm: str = "auto",
    leaf_size: int = 30,
    p: float | None = 2,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    device: Any = None,
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """`DBSCAN` as a function. Returns the numbers of the core rows, and every row's label.

    Examples
    --------
    >>> from leiju import dbscan
    >>> [part.tolist() for part in dbscan([[0], [1], [2], [9]], eps=1, min_samples=3)]
    [[1], [0, 0, 0, -1]]
    """
    ways: dict[str, Any] = {"algorithm": algorithm, "leaf_size": leaf_size, "n_jobs": n_jobs, "device": device}
    model = DBSCAN(eps, min_samples=min_samples, metric=metric, metric_params=metric_params, p=p, **ways)
    model.fit(X, sample_weight=sample_weight)
    return model.core_sample_indices_, model.labels_
