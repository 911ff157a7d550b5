"""What the estimators whose model is a merge table have in common."""

from collections.abc import Callable
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from leiju.backends.neighbours import NeighbourIndex
from leiju.backends.pairs import Pairs
from leiju.backends.spanning_tree import Edges
from leiju.hierarchy.agglomeration import refuse_distance_matrix
from leiju.hierarchy.table import cut, merge_table
from leiju.inputs import as_weights
from leiju.metrics.mixin import MetricMixin
from leiju.metrics.spaces import METRICS, Space

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]


class _Training:
    """The rows that have weight, and their numbers among all. The index is built when first needed."""

    def __init__(self, space: Space, numbers: Numbers | None) -> None:
        self.space, self.numbers = space.detached() if numbers is None else space.detached().take(numbers), numbers

    @cached_property
    def _index(self) -> NeighbourIndex:
        return NeighbourIndex(self.space.pairs())

    def nearest(self, pairs: Pairs) -> Numbers:
        found = self._index.nearest(pairs, 1).numbers[:, 0]
        return found if self.numbers is None else self.numbers[found]

    def __getstate__(self) -> dict[str, Any]:
        return {"space": self.space, "numbers": self.numbers}


class TreeModel(MetricMixin, ClusterMixin, BaseEstimator):
    """Subclasses find the merges; this keeps the table, cuts it and labels new rows."""

    n_clusters: int | None
    distance_threshold: float | None
    metric_params: dict[str, Any] | None

    def cut(self, n_clusters: int | None = None, *, height: float | None = None) -> Numbers:
        """The training rows' labels in another cut of the same tree. The estimator stays as it is.

        Give `n_clusters` for exactly that many clusters, or `height` to undo every merge at or above it.
        """
        check_is_fitted(self, "linkage_matrix_")
        return cut(self.linkage_matrix_, n_clusters, height)

    def predict(self, X: Any) -> Numbers:
        """The cluster of the nearest training row; of rows equally near, the first.

        Under "precomputed", X holds the distances from the new rows to the training rows.
        """
        check_is_fitted(self, "linkage_matrix_")
        return self.labels_[self._training.nearest(self._training.space.against(self._read_rows(X, reset=False)))]

    def _grow(
        self, X: Any, sample_weight: Any, merges: Callable[[Pairs, Floats | None, Numbers | None], Edges]
    ) -> None:
        """Fit, given `merges(pairs, weights, numbers)` of the rows that have weight; `numbers` is None if all do.

        Each other row joins the nearest of those at height zero.
        """
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError(
                "Exactly one of n_clusters and distance_threshold has to be set, and the other needs to be None."
            )
        if self.metric != "precomputed":
            refuse_distance_matrix(X)
        space = Space(X, self.metric, self.metric_params, weights=sample_weight)
        size = space.rows.shape[0]
        if size < max(2, self.n_clusters or 0):
            raise ValueError(
                f"Cannot extract more clusters than samples, nor make a tree of 1 sample: n_samples={size}, "
                f"n_clusters={self.n_clusters}."
            )
        weights = as_weights(sample_weight, size)
        kept = None if weights is None or weights.all() else np.flatnonzero(weights)
        if kept is not None and len(kept) < (self.n_clusters or 0):
            raise ValueError(f"Only {len(kept)} rows have any weight, fewer than n_clusters={self.n_clusters}.")
        training = _Training(space, kept)
        pairs = training.space.pairs()
        if weights is None or kept is None:
            edges = merges(pairs, None if weights is None else np.array(weights), None)
        else:
            absent, (ends, heights) = np.flatnonzero(weights == 0), merges(pairs, weights[kept], kept)
            hosts = np.column_stack([absent, training.nearest(pairs._replace(queries=space.rows[absent]))])
            edges = Edges(np.concatenate([hosts, kept[ends]]), np.concatenate([np.zeros(len(absent)), heights]))
        self._training, self.linkage_matrix_, self.n_leaves_ = training, merge_table(edges), size
        self.children_, self.distances_ = self.linkage_matrix_[:, :2].astype(np.intp), edges.lengths
        self.labels_ = cut(self.linkage_matrix_, self.n_clusters, self.distance_threshold)
        self.n_clusters_ = int(self.labels_.max()) + 1


TREE_PARAMETERS: dict[str, list[Any]] = {
    "n_clusters": [Interval(Integral, 1, None, closed="left"), None],
    "distance_threshold": [Interval(Real, 0, None, closed="left"), None],
    "metric": [StrOptions(set(METRICS)), callable],
    "metric_params": [dict, None],
}
