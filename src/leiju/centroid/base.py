"""What the estimators whose model is a set of means have in common."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from leiju.backends.devices import home_of, like, on_host
from leiju.backends.dispatch import for_gpu, open_rows, read_matrix, weigh
from leiju.backends.interface import Floats, NotFiniteError, Resident, Rows
from leiju.backends.partitioned.matrix import check_all_finite, greatest_value
from leiju.centroid.runs import PARALLEL, start_by_name
from leiju.centroid.shortfall import check_enough_rows, warn_if_empty
from leiju.inputs import AcceptSparse, QuickChecksMixin, as_matrix, check_finite
from leiju.metrics.pairwise import pairwise_distances
from leiju.partitions.kinds import refusal
from leiju.partitions.parts import Parts, Rowwise


def check_values(X: Any) -> None:
    """`check_finite` for whatever `read_matrix` returned."""
    if isinstance(X, Parts):
        check_all_finite(X)
    else:
        check_finite(on_host(X.values) if for_gpu(X) else X)


def worked_out(labels: Resident) -> Any:
    """Labels as an array: for Dask rows, a lazy one."""
    return labels.result() if isinstance(labels, Rowwise) else labels


@contextmanager
def _explaining_bad_values(X: Any) -> Iterator[None]:
    try:
        yield
    except NotFiniteError:
        check_values(X)
        raise ValueError("X holds values too large to square in float64. Divide it by a constant.") from None


class MeansModel(QuickChecksMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Subclasses fit; this labels, measures and scores new rows by the centres they found."""

    n_clusters: int
    init: Any
    n_init: Any
    metric = "euclidean"
    device: Any = "cpu"
    _accept_sparse: AcceptSparse = "raw"
    _fits_partitions = True

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None, **options: Any) -> Any:
        """Fit, and return `labels_`."""
        return super().fit_predict(X, y, sample_weight=sample_weight, **options)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None, **options: Any) -> Any:
        """Fit, and return the distance from each row to each centre."""
        return super().fit_transform(X, y, sample_weight=sample_weight, **options)

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The number of the nearest centre for each row. On the training rows it equals `labels_`."""
        X = self._matrix(X, reset=False)
        with self._rows(X) as rows:
            labels = rows.nearest(rows.place(self._centres(X)))
        return like(X.given, labels) if for_gpu(X) else labels

    def transform(self, X: Any) -> NDArray[np.floating]:
        """The distance from each row to each centre."""
        X = self._matrix(X, reset=False)
        if for_gpu(X):
            with _explaining_bad_values(X):
                distances = X.distances(self._centres(X), self.metric == "cosine")
            return distances**2 if self.metric == "sqeuclidean" else distances
        return pairwise_distances(X, self._centres(), self.metric, dtype=X.dtype.type)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of X about the centres."""
        X = self._matrix(X, reset=False)
        with self._rows(X, sample_weight) as rows:
            return -self._inertia(rows.assign(rows.place(self._centres(X))).cost)

    def _matrix(self, X: Any, *, reset: bool) -> Any:
        if not reset and "cluster_centers_" not in vars(self):
            check_is_fitted(self, "cluster_centers_")
        X = read_matrix(X, self.device, self, reset=reset, accept_sparse=self._accept_sparse)
        if not reset and np.shape(self.cluster_centers_)[1:] != X.shape[1:]:
            raise ValueError(f"X has {X.shape[1]} features, but cluster_centers_ is {np.shape(self.cluster_centers_)}.")
        return X

    @contextmanager
    def _rows(self, X: Any, sample_weight: Any = None) -> Iterator[Rows]:
        """The back end for X. Its kernels notice bad values as they read them, which saves a pass to look for them."""
        with _explaining_bad_values(X):
            yield open_rows(*weigh(X, sample_weight), spherical=self.metric == "cosine")

    def _check_size(self, X: Any) -> None:
        check_enough_rows(X.shape[0], self.n_clusters)

    def _given_centres(self) -> bool:
        return not isinstance(self.init, str) and not callable(self.init)

    def _start_count(self, automatic: int = 10) -> int:
        """How many starts `n_init` asks for. "auto" is `automatic` for the starts that are left to chance."""
        if self._given_centres() and self.n_init not in ("auto", 1):
            warnings.warn(
                f"Explicit initial center position passed: performing only one init in {type(self).__name__} instead "
                f"of n_init={self.n_init}.",
                RuntimeWarning,
                stacklevel=5,
            )
        if self._given_centres() or self.init == "farthest":
            return 1
        careful = self.init in ("k-means++", PARALLEL, "hierarchical")
        return (1 if careful else automatic) if self.n_init == "auto" else self.n_init

    def _start(self, X: Any, rows: Rows, random: np.random.RandomState, k: int = 0) -> Resident:
        """Starting centres, as `init` asks: k of them, or else `n_clusters`."""
        k = k or self.n_clusters
        if isinstance(self.init, str):
            return start_by_name(self.init, rows, k, random)
        given = self.init
        if callable(given):
            if isinstance(X, Parts):
                raise refusal("A callable init")
            given = given(X.given if for_gpu(X) else X, k, random_state=random)
        if for_gpu(X) and home_of(given):
            centres = read_matrix(given, None, None, reset=True).values
        else:
            given = on_host(given)
            centres = as_matrix(given) if type(given) is np.ndarray else check_array(given, input_name="init")
        for axis, (size, what) in enumerate([(k, "clusters"), (X.shape[1], "features of the data")]):
            if centres.shape[axis] != size:
                raise ValueError(
                    f"The shape of the initial centers {centres.shape} does not match the number of {what} {size}."
                )
        if not float(abs(centres).max()) < 1e145:
            raise ValueError("The initial centers hold NaN, infinity or values too large to square.")
        return rows.place(centres)

    def _inertia(self, cost: float) -> float:
        """Between unit vectors, the cosine distance is half the squared distance."""
        return cost / 2 if self.metric == "cosine" else cost

    def _keep_centres(self, centres: Floats, dtype: Any) -> None:
        self.cluster_centers_, self._exact_centres = centres.astype(dtype), centres

    def _keep_result(self, X: Any, rows: Rows, centres: Resident, labels: Resident) -> None:
        """Keep the centres and labels; those from a GPU, in the array type that was given."""
        if for_gpu(X):
            self.cluster_centers_ = X.shown(centres)
            self._exact_centres, self.labels_ = like(X.given, centres), like(X.given, labels)
        else:
            self._keep_centres(rows.fetch(centres), X.dtype)
            self.labels_ = worked_out(labels)

    def _centres(self, X: Any = None) -> Any:
        """The centres in float64, as they were found, unless the user has since changed `cluster_centers_`. They are
        on the host, unless they lie on a GPU and a GPU is to work on X."""
        shown, exact = self.cluster_centers_, vars(self).get("_exact_centres")
        if for_gpu(X) and home_of(shown):
            return X.current_centres(shown, exact)
        shown, exact = np.asarray(on_host(shown)), on_host(exact)
        if exact is not None and exact.shape == shown.shape and (exact.astype(shown.dtype) == shown).all():
            return exact
        return check_array(shown, dtype=np.float64, input_name="cluster_centers_")

    def _check_resolution(self, X: Any, cost: float) -> None:
        """Refuse a fit in which every squared distance underflowed."""
        if cost >= 1e-280 or self.metric == "cosine":
            return
        greatest = greatest_value(X) if isinstance(X, Parts) else float(abs(X.values if for_gpu(X) else X).max())
        if 0 < greatest < 1e-140:
            raise ValueError("X holds only values too small to square in float64. Multiply it by a constant.")

    def _warn_if_empty(self, empty: int) -> None:
        warn_if_empty(self.n_clusters, empty, stacklevel=3)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = bool(self._accept_sparse) and not str(self.device).startswith("cuda")
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
