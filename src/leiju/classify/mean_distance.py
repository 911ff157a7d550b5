"""Classification by the mean distance to each class's members."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_is_fitted

from leiju.backends.mean_distances import mean_distances, nearest_cluster
from leiju.backends.pairs import Pairs
from leiju.classify.training import MetricClassifier
from leiju.inputs import all_or_nothing, as_weights
from leiju.kernels.distances import Euclidean, Squared, SquaredEuclidean
from leiju.metrics.labels import distinct_labels
from leiju.metrics.spaces import METRICS, Metric, Space


class MeanDistanceClassifier(MetricClassifier):
    """Gives each row the class whose members are nearest to it on average, exactly.

    This is the rule by which the silhouette finds a row's next cluster, and by which average linkage merges. Unlike the
    nearest centroid, it prefers a tight class to a loose one that is centred as near.

    Parameters
    ----------
    metric : str or callable, default="euclidean"
        As for `leiju.metrics.pairwise_distances`.
    squared : bool, default=False
        Average the squares of the distances, so that far members count for more.
    metric_params : dict, optional

    Attributes
    ----------
    classes_ : ndarray
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from leiju import MeanDistanceClassifier
    >>> model = MeanDistanceClassifier().fit([[-9], [9], [2], [4]], ["loose", "loose", "tight", "tight"])
    >>> model.mean_distances([[0]]), model.predict([[0]]).tolist()
    (array([[9., 3.]]), ['tight'])
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "metric": [StrOptions(set(METRICS)), callable],
        "squared": ["boolean"],
        "metric_params": [dict, None],
    }

    def __init__(
        self, metric: Metric = "euclidean", *, squared: bool = False, metric_params: dict[str, Any] | None = None
    ) -> None:
        self.metric = metric
        self.squared = squared
        self.metric_params = metric_params

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep the training rows. With `sample_weight` the means are weighted, and a class of no weight never wins."""
        self._validate_params()
        space = Space(self._read_rows(X, reset=True), self.metric, self.metric_params, weights=sample_weight).detached()
        y = self._read_targets(y, space.rows.shape[0])
        weights = as_weights(sample_weight, len(y))
        self.classes_, self._codes = distinct_labels(y)
        self._space, self._weights = space, np.ones(len(y)) if weights is None else weights.copy()
        return self

    def _pairs(self, X: Any) -> tuple[Pairs, float]:
        """The pairs, and the factor that their distances lack, which may be too large or too small to rank by."""
        check_is_fitted(self, "_space")
        pairs = self._space.against(self._read_rows(X, reset=False))
        if self.squared and isinstance(pairs.distance, Euclidean):
            return pairs._replace(distance=SquaredEuclidean()), pairs.distance.unit * pairs.distance.unit
        return pairs._replace(distance=Squared(pairs.distance)) if self.squared else pairs, 1.0

    def mean_distances(self, X: Any) -> NDArray[np.float64]:
        """Each row's mean distance, or mean squared distance, to each class, in the order of `classes_`."""
        pairs, factor = self._pairs(X)
        return mean_distances(pairs, self._codes, self._weights) * factor

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class; of classes equally near, the first."""
        pairs = self._pairs(X)[0]
        homeless = np.full((1, pairs.queries.shape[0]), -1)
        found = nearest_cluster(pairs, self._codes[None], self._weights, homeless)
        if not np.isfinite(found.other).all():
            raise ValueError(f"Row {np.isfinite(found.other).argmin()} has no finite mean distance to any class.")
        return self.classes_[found.cluster[0]]
