"""The k-medoids estimator."""

from numbers import Integral
from typing import Any, ClassVar, Self

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from leiju.backends.interface import Floats
from leiju.backends.local.centres import check_total
from leiju.backends.medoids.pool import Numbers, Pool, nearest_medoids
from leiju.backends.pairs import Pairs, distance_matrix
from leiju.centroid.draws import generator
from leiju.centroid.medoids.methods import METHODS, STARTS, Medoids
from leiju.centroid.medoids.samples import by_samples
from leiju.centroid.shortfall import check_enough_rows, warn_if_empty
from leiju.inputs import all_or_nothing, as_matrix, as_weights
from leiju.kernels.given_distances import Precomputed
from leiju.kernels.memory import read_only
from leiju.metrics.mixin import MetricMixin
from leiju.metrics.spaces import METRICS, Metric, Space, checked_distances


class KMedoids(MetricMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """K-medoids clustering: each centre is one of the rows, and the sum of plain distances to the centres is least.

    Parameters
    ----------
    n_clusters : int, default=8
    metric : str or callable, default="euclidean"
        Any metric of `leiju.metrics.pairwise_distances`; a function must be symmetric. With "precomputed", `X[i, j]`
        is the distance from row i to training row j.
    metric_params : dict, optional
        The metric's own parameters, such as `p`.
    method : {"fasterpam", "alternate"}, default="fasterpam"
        "fasterpam" ends where no swap of a medoid for another row lowers the cost. "alternate" moves each medoid
        within its cluster only; it is quicker, and often ends far higher.
    init : {"k-medoids++", "random"} or array of shape (n_clusters,), default="k-medoids++"
        How to start, or the numbers of the rows to start from.
    n_init : int, default=1
        How many starts to try, unless rows are given; the best is kept.
    max_iter : int, default=300
        The most passes over the rows in one run.
    sample_size : int, optional
        If there are more rows than this, search three samples of this size and keep the medoids that are best on all
        rows. The time then grows with the number of rows, and not with its square.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    medoid_indices_ : ndarray of shape (n_clusters,)
        The rows of X that are the centres.
    cluster_centers_ : ndarray or sparse matrix of shape (n_clusters, n_features)
        Those rows; None with "precomputed".
    labels_ : ndarray of shape (n_samples,)
    inertia_ : float
        The weighted sum of the distances from all rows to their medoids.
    n_iter_ : int
        The passes in the run that found the medoids.
    stop_reason_ : {"converged", "max_iter"}

    Examples
    --------
    >>> from leiju import KMedoids
    >>> model = KMedoids(2, metric="manhattan", random_state=0).fit([[0], [1], [3], [10], [11], [19]])
    >>> sorted(model.medoid_indices_.tolist()), model.inertia_
    ([1, 4], 12.0)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "metric": [StrOptions(set(METRICS)), callable],
        "metric_params": [dict, None],
        "method": [StrOptions(set(METHODS))],
        "init": [StrOptions(set(STARTS)), "array-like"],
        "n_init": [Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "sample_size": [Interval(Integral, 1, None, closed="left"), None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Metric = "euclidean",
        metric_params: dict[str, Any] | None = None,
        method: str = "fasterpam",
        init: Any = "k-medoids++",
        n_init: int = 1,
        max_iter: int = 300,
        sample_size: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.method = method
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.sample_size = sample_size
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the medoids. A whole-number weight counts as that many copies of the row; `y` is ignored."""
        self._validate_params()
        if self.sample_size is not None and self.sample_size < self.n_clusters:
            raise ValueError(f"sample_size={self.sample_size} should be >= n_clusters={self.n_clusters}.")
        X = self._read_rows(X, reset=True)
        space = Space(X, self.metric, self.metric_params, weights=sample_weight)
        pairs, size = space.pairs(), space.rows.shape[0]
        check_enough_rows(size, self.n_clusters)
        weights = np.ones(size) if sample_weight is None else np.asarray(as_weights(sample_weight, size))
        medoids, _, self.n_iter_, self.stop_reason_ = self._best_run(pairs, weights)
        self.labels_, distances = nearest_medoids(pairs._replace(references=pairs.references[medoids]))
        self.medoid_indices_, self.inertia_ = medoids, float((distances * weights).sum())
        check_total(self.inertia_)
        self.cluster_centers_ = None if self.metric == "precomputed" else _take(X, medoids)
        if callable(self.metric):
            self._medoids: Space | None = Space(self.cluster_centers_, self.metric, self.metric_params)
        else:
            self._medoids = None if self.metric == "precomputed" else space.take(medoids)
        warn_if_empty(len(medoids), len(medoids) - int(np.count_nonzero(np.bincount(self.labels_, weights))), 2)
        return self

    def _given_rows(self, weights: Floats) -> Numbers | None:
        if isinstance(self.init, str):
            return None
        rows = np.asarray(self.init)
        if (
            rows.shape != (self.n_clusters,)
            or rows.dtype.kind not in "iu"
            or not 0 <= min(rows) <= max(rows) < len(weights)
        ):
            raise ValueError(f"init must hold n_clusters={self.n_clusters} row numbers, from 0 to {len(weights) - 1}.")
        if not weights[rows].all():
            raise ValueError(f"init holds row {rows[weights[rows].argmin()]}, which has a weight of zero.")
        return rows.astype(np.intp)

    def _best_run(self, pairs: Pairs, weights: Floats) -> Medoids:
        given, rows = self._given_rows(weights), np.flatnonzero(weights)
        random, count = generator(self.random_state), self.n_init if given is None else 1
        size = self.sample_size if self.sample_size and self.sample_size < len(rows) else None

        def search(pool: Pool, start: Numbers | None) -> Medoids:
            start = STARTS[self.init](pool, self.n_clusters, random) if start is None else start
            found = METHODS[self.method](pool, start, self.max_iter, random if size or given is None else None)
            return found._replace(rows=pool.rows[found.rows])

        if size:
            runs = [by_samples(pairs, weights, size, given, search, random) for _ in range(count)]
        else:
            rows = np.arange(len(weights)) if self.metric == "precomputed" else rows
            pool = Pool(pairs, rows, weights[rows])
            runs = [
                search(pool, None if given is None else pool.places[rows.searchsorted(given)]) for _ in range(count)
            ]
        return min(runs, key=lambda run: run.cost)

    def _against_medoids(self, X: Any) -> Pairs:
        check_is_fitted(self, "medoid_indices_")
        if self._medoids is not None:
            return self._medoids.against(self._read_rows(X, reset=False))
        checked_distances(as_matrix(X))
        X = self._read_rows(X, reset=False)
        rows, medoids = (numbers.astype(np.float64)[:, None] for numbers in (np.arange(len(X)), self.medoid_indices_))
        return Pairs(Precomputed(read_only(X)), rows, medoids)

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The number of the nearest medoid for each row. On the training rows it equals `labels_`."""
        return nearest_medoids(self._against_medoids(X))[0]

    def transform(self, X: Any) -> Floats:
        """The distance from each row to each medoid."""
        return distance_matrix(self._against_medoids(X)).T

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of X about the medoids."""
        distances = nearest_medoids(self._against_medoids(X))[1]
        weights = as_weights(sample_weight, len(distances))
        return -float((distances if weights is None else distances * weights).sum())

    @property
    def _n_features_out(self) -> int:
        return len(self.medoid_indices_)


def _take(X: Any, rows: Numbers) -> Any:
    """Some rows of a matrix, of nested lists or of a data frame; those of the last two as an array of objects."""
    if isinstance(X, list | tuple):
        return np.array([X[row] for row in rows], object)
    frame = None if type(X) is np.ndarray else nw.from_native(X, eager_only=True, pass_through=True)
    return np.array(frame[rows].rows(), object) if isinstance(frame, nw.DataFrame) else X[rows]
