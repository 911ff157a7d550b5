"""What the estimators whose model is a set of means have in common."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from leiju.backends.dispatch import open_rows
from leiju.backends.interface import Floats, NotFiniteError, Resident, Rows
from leiju.centroid.seeding import STARTS
from leiju.inputs import as_matrix, as_weights, check_finite
from leiju.metrics.pairwise import pairwise_distances


class MeansModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Subclasses fit; this labels, measures and scores new rows by the centres they found."""

    n_clusters: int
    init: Any
    metric = "euclidean"

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The number of the nearest centre for each row. On the training rows it equals `labels_`."""
        with self._rows(self._matrix(X, reset=False)) as rows:
            return rows.nearest(rows.place(self._centres()))

    def transform(self, X: Any) -> NDArray[np.floating]:
        """The distance from each row to each centre."""
        X = self._matrix(X, reset=False)
        return pairwise_distances(X, self._centres(), self.metric).astype(X.dtype, copy=False)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of X about the centres."""
        with self._rows(self._matrix(X, reset=False), sample_weight) as rows:
            return -self._inertia(rows.assign(rows.place(self._centres())).cost)

    def _matrix(self, X: Any, *, reset: bool) -> Any:
        if not reset and "cluster_centers_" not in vars(self):
            check_is_fitted(self, "cluster_centers_")
        return as_matrix(X, self, reset=reset, accept_sparse=True)

    @contextmanager
    def _rows(self, X: Any, sample_weight: Any = None) -> Iterator[Rows]:
        """The back end for X. Its kernels notice bad values as they read them, which saves a pass to look for them."""
        try:
            yield open_rows(X, as_weights(sample_weight, X.shape[0]), spherical=self.metric == "cosine")
        except NotFiniteError:
            check_finite(X)
            raise ValueError("X holds values too large to square in float64. Divide it by a constant.") from None

    def _check_size(self, X: Any) -> None:
        if X.shape[0] < self.n_clusters:
            raise ValueError(f"n_samples={X.shape[0]} should be >= n_clusters={self.n_clusters}.")

    def _start(self, X: Any, rows: Rows, random: np.random.RandomState) -> Resident:
        """Starting centres, as `init` asks."""
        if isinstance(self.init, str):
            return rows.place(rows.take(STARTS[self.init](rows, self.n_clusters, random)))
        given = self.init(X, self.n_clusters, random_state=random) if callable(self.init) else self.init
        centres = as_matrix(given) if type(given) is np.ndarray else check_array(given, input_name="init")
        for axis, (size, what) in enumerate([(self.n_clusters, "clusters"), (X.shape[1], "features of the data")]):
            if centres.shape[axis] != size:
                raise ValueError(
                    f"The shape of the initial centers {centres.shape} does not match the number of {what} {size}."
                )
        if not float(np.abs(centres).max()) < 1e145:
            raise ValueError("The initial centers hold NaN, infinity or values too large to square.")
        return rows.place(centres)

    def _inertia(self, cost: float) -> float:
        """Between unit vectors, the cosine distance is half the squared distance."""
        return cost / 2 if self.metric == "cosine" else cost

    def _keep_centres(self, centres: Floats, dtype: Any) -> None:
        self.cluster_centers_, self._exact_centres = centres.astype(dtype), centres

    def _centres(self) -> Floats:
        """The centres in float64, as they were found, unless the user has since changed `cluster_centers_`."""
        shown, exact = np.asarray(self.cluster_centers_), vars(self).get("_exact_centres")
        if exact is not None and exact.shape == shown.shape and (exact.astype(shown.dtype) == shown).all():
            return exact
        return check_array(shown, dtype=np.float64, input_name="cluster_centers_")

    def _warn_if_empty(self, empty: int) -> None:
        if empty:
            warnings.warn(
                f"Number of distinct clusters ({self.n_clusters - empty}) found smaller than n_clusters "
                f"({self.n_clusters}). Possibly due to duplicate points in X.",
                ConvergenceWarning,
                stacklevel=3,
            )

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
