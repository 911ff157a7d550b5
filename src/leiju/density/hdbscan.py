"""`HDBSCAN`."""

import warnings
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import _safe_indexing
from sklearn.utils._param_validation import Interval, StrOptions, validate_parameter_constraints
from sklearn.utils.validation import check_is_fitted

from leiju.backends.neighbours import LazyIndex
from leiju.backends.pairs import extent
from leiju.density.centres import centroids, medoids
from leiju.density.condensed import Membership, condense, host_ranks, membership, new_membership, no_larger_than, select
from leiju.density.reachability import attach, core_clusters, reachability
from leiju.density.reachability_graph import attach_given, given_reachability, missing_distance
from leiju.hierarchy.agglomeration import refuse_distance_matrix
from leiju.inputs import all_or_nothing, as_weights
from leiju.metrics.mixin import MetricMixin
from leiju.metrics.spaces import METRICS, Metric, Space

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

INFINITE, MISSING = -2, -3
"""The labels of rows that hold infinity, and of those that hold NaN."""


def _flaws(X: Any, metric: Metric) -> Numbers | None:
    """For each row, `INFINITE`, `MISSING` or 0; or None if the metric can take all the rows."""
    if metric in ("precomputed", "gower") or extent(X)[0] < np.inf:
        return None
    flaws = np.zeros(X.shape[0], np.intp)
    for label, test in ((INFINITE, np.isinf), (MISSING, np.isnan))[: 1 if metric == "nan_euclidean" else 2]:
        flaws[X.tocoo().row[test(X.data)] if sparse.issparse(X) else test(X).any(axis=1)] = label
    return flaws if flaws.any() else None


def _marks(space: Space | None) -> Floats | None:
    """A number for each point that follows from its values alone, and that few others share."""
    if space is None:
        return None
    factors = np.sqrt(np.arange(2, 2 + space.rows.shape[1]))
    return space.rows @ factors if sparse.issparse(space.rows) else np.einsum("nd,d->n", space.rows, factors)


def _with_flaws(sound: Membership, flaws: Numbers) -> Membership:
    missing = flaws == MISSING
    whole = Membership(flaws.copy(), np.where(missing, np.nan, 0), np.where(missing, np.nan, 1))
    for values, part in zip(whole, sound, strict=True):
        values[flaws == 0] = part
    return whole


class HDBSCAN(MetricMixin, ClusterMixin, BaseEstimator):
    """Finds groups of any shape and of differing density, and leaves the rows between them as noise.

    Parameters
    ----------
    min_cluster_size : int, default=5
        The fewest rows that make a cluster.
    min_samples : int, optional
        How many rows, itself included, a row's density is judged by. By default `min_cluster_size`.
    cluster_selection_epsilon : float, default=0.0
        Clusters that split at a distance below this stay together.
    max_cluster_size : int, optional
        The most rows in a cluster that "eom" may keep.
    metric : str or callable, default="euclidean"
        As for `leiju.metrics.pairwise_distances`, or "precomputed" for a square matrix, which may be sparse.
    metric_params : dict, optional
        Under "precomputed", "max_distance" stands in for the distances that are infinite or not stored.
    alpha : float, default=1.0
        Distances between rows, but not core distances, are divided by it.
    algorithm, leaf_size, n_jobs, copy
        Accepted for scikit-learn's sake. They cannot change the answer, and X is never written to.
    cluster_selection_method : {"eom", "leaf"}, default="eom"
        Keep the clusters of greatest excess of mass, or the smallest.
    allow_single_cluster : bool, default=False
    store_centers : {"centroid", "medoid", "both"}, optional

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        From 0, largest cluster first. Noise is -1, a row with infinity -2, and one with NaN -3.
    probabilities_ : ndarray of shape (n_samples,)
        How firmly a row belongs to its cluster, from 0 for noise to 1.
    outlier_scores_ : ndarray of shape (n_samples,)
        From 0 to 1: how far a row's density falls short of the peak of the nearest cluster (GLOSH).
    n_clusters_ : int
    reaches_ : ndarray of shape (n_clusters,)
    condensed_tree_ : CondensedTree
        What `leiju.plot.condensed_tree` draws.
    selection_ : Selection
        Which clusters of that tree are kept.
    centroids_, medoids_ : ndarray of shape (n_clusters, n_features)
        If `store_centers` asks for them. Rows count by their probabilities.
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from leiju import HDBSCAN
    >>> model = HDBSCAN(3).fit([[0], [1], [2], [3], [4], [20], [24], [28], [32], [90]])
    >>> model.labels_, model.predict([[1.5], [26], [-50]])
    (array([ 0,  0,  0,  0,  0,  1,  1,  1,  1, -1]), array([ 0,  1, -1]))
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "min_cluster_size": [Interval(Integral, 2, None, closed="left")],
        "min_samples": [Interval(Integral, 1, None, closed="left"), None],
        "cluster_selection_epsilon": [Interval(Real, 0, None, closed="left")],
        "max_cluster_size": [Interval(Integral, 1, None, closed="left"), None],
        "metric": [StrOptions(set(METRICS)), callable],
        "metric_params": [dict, None],
        "alpha": [Interval(Real, 0, None, closed="neither")],
        "algorithm": [StrOptions({"auto", "brute", "kd_tree", "ball_tree"})],
        "leaf_size": [Interval(Integral, 1, None, closed="left")],
        "n_jobs": [Integral, None],
        "cluster_selection_method": [StrOptions({"eom", "leaf"})],
        "allow_single_cluster": ["boolean"],
        "store_centers": [StrOptions({"centroid", "medoid", "both"}), None],
        "copy": ["boolean", StrOptions({"warn"})],
    }

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: int | None = None,
        metric: Metric = "euclidean",
        metric_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 40,
        n_jobs: int | None = None,
        cluster_selection_method: str = "eom",
        allow_single_cluster: bool = False,
        store_centers: str | None = None,
        copy: bool | str = True,
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.max_cluster_size = max_cluster_size
        self.metric = metric
        self.metric_params = metric_params
        self.alpha = alpha
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.n_jobs = n_jobs
        self.cluster_selection_method = cluster_selection_method
        self.allow_single_cluster = allow_single_cluster
        self.store_centers = store_centers
        self.copy = copy

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters. A row of weight w counts as w equal rows; one of weight 0 is labelled as a new row is."""
        self._check_settings()
        X = self._read_rows(X, reset=True)
        self._flaws, weights = _flaws(X, self.metric), as_weights(sample_weight, np.shape(X)[0])
        if self._flaws is not None:
            if self._flaws.all():
                raise ValueError("Every row of X contains NaN or infinity. Fill in or drop such values.")
            X, weights = X[self._flaws == 0], None if weights is None else weights[self._flaws == 0]
        self._grow(X, weights)
        tree = self.condensed_tree_ = condense(self._tree, self.min_cluster_size)
        single = bool(self.allow_single_cluster) and tree.sizes[0] >= self.min_cluster_size
        allowed = None if self.max_cluster_size is None else no_larger_than(tree, self.max_cluster_size)
        method, epsilon = self.cluster_selection_method, self.cluster_selection_epsilon
        self.selection_ = select(tree, method, epsilon, single, allowed, _marks(self._space))
        found, self.n_clusters_ = membership(tree, self.selection_), len(self.selection_.clusters)
        if weights is not None and len(absent := np.flatnonzero(weights == 0)):
            for values, part in zip(found, self._place(_safe_indexing(X, absent)), strict=True):
                values[absent] = part
        self._store_centres(X, found, weights)
        found = found if self._flaws is None else _with_flaws(found, self._flaws)
        self.labels_, self.probabilities_, self.outlier_scores_ = found
        return self

    def predict(self, X: Any) -> Numbers:
        """The cluster that each row would fall in, the clusters staying as they are. Training rows keep their labels.

        Under "precomputed", X holds the distances from the new rows to the training rows.
        """
        return self.membership(X).labels

    def membership(self, X: Any) -> Membership:
        """Like `predict`, but it returns the `labels`, `probabilities` and `outlier_scores` of the rows."""
        check_is_fitted(self, "labels_")
        X = self._read_rows(X, reset=False)
        flaws = _flaws(X, self.metric)
        if flaws is None:
            return self._place(X)
        nothing = Membership(flaws[:0], np.empty(0), np.empty(0))
        return _with_flaws(nothing if flaws.all() else self._place(X[flaws == 0]), flaws)

    def dbscan_clustering(self, cut_distance: float, min_cluster_size: int = 5) -> Numbers:
        """The training rows' labels at one radius: DBSCAN's clusters without their border points.

        Rows are joined where their mutual reachability is below `cut_distance`. Smaller groups than `min_cluster_size`
        are noise, and so are rows of weight 0.
        """
        check_is_fitted(self, "labels_")
        rules = {name: [Interval(Real, 0, np.inf, closed="both")] for name in ("cut_distance", "min_cluster_size")}
        given = {"cut_distance": cut_distance, "min_cluster_size": min_cluster_size}
        validate_parameter_constraints(rules, given, "dbscan_clustering")
        labels = core_clusters(self._tree, cut_distance, min_cluster_size)
        if self._flaws is None:
            return labels
        whole = self._flaws.copy()
        whole[self._flaws == 0] = labels
        return whole

    @property
    def reaches_(self) -> Floats:
        """For each cluster, the distance from its rows at or beyond which no new row can join it."""
        births = self.condensed_tree_.births[self.selection_.clusters]
        return np.minimum(births, np.nextafter(self.selection_.limit, np.inf)) * self._settings[1]

    def _check_settings(self) -> None:
        self._validate_params()
        if self.max_cluster_size is not None and self.cluster_selection_method == "leaf":
            warnings.warn(
                "max_cluster_size has no effect on 'leaf', whose clusters cannot split further.", stacklevel=4
            )
        if self.store_centers and self.metric == "precomputed":
            raise ValueError("Cannot store centers when using a precomputed distance matrix.")
        if self.store_centers in ("centroid", "both") and self.metric == "gower":
            raise ValueError("Categories have no mean: with metric='gower', use store_centers='medoid'.")

    def _grow(self, X: Any, weights: Floats | None) -> None:
        if weights is None and np.shape(X)[0] == 1:
            raise ValueError("HDBSCAN needs more than one sample, but n_samples=1.")
        self._settings = self.min_samples or self.min_cluster_size, float(self.alpha)
        self._space, self._index, (min_samples, alpha) = None, LazyIndex(), self._settings
        if self.metric == "precomputed":
            self._tree = given_reachability(X, min_samples, weights, alpha, missing_distance(self.metric_params))
        else:
            refuse_distance_matrix(X)
            space = Space(X, self.metric, self.metric_params, weights=weights)
            self._tree = reachability(space.pairs(), min_samples, weights, alpha)
            self._space = (space.detached() if callable(self.metric) else space).take(self._tree.points.rows)

    def _place(self, X: Any) -> Membership:
        ranks = partial(host_ranks, self.condensed_tree_, self.selection_)
        if self._space is None:
            attachments = attach_given(self._tree, X, *self._settings, missing_distance(self.metric_params), ranks)
        else:
            index = self._index.over(self._space.pairs())
            attachments = attach(self._tree, index, self._space.against(X), *self._settings, ranks)
        return new_membership(self.condensed_tree_, self.selection_, attachments)

    def _store_centres(self, X: Any, found: Membership, weights: Floats | None) -> None:
        for name in ("centroids_", "medoids_"):
            self.__dict__.pop(name, None)
        if self.store_centers in ("centroid", "both"):
            strengths = found.probabilities if weights is None else found.probabilities * weights
            self.centroids_ = centroids(X, found.labels, strengths, self.n_clusters_)
        if self.store_centers in ("medoid", "both") and self._space is not None:
            rows, masses, _ = self._tree.points
            central = medoids(
                self._space.pairs(), found.labels[rows], found.probabilities[rows] * masses, self.n_clusters_
            )
            chosen = X[rows[central]].toarray() if sparse.issparse(X) else np.asarray(X)[rows[central]]
            self.medoids_ = chosen if self.metric == "gower" else chosen.astype(np.float64)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.metric != "precomputed"
        return tags
