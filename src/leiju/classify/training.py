"""What the classifiers share: reading rows under a metric, and reading classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from leiju.inputs import as_matrix
from leiju.metrics.spaces import takes_gaps, takes_sparse


class MetricClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose `metric` decides what X may hold."""

    metric: Any

    def _read_rows(self, X: Any, *, reset: bool) -> Any:
        if self.metric != "gower":
            return as_matrix(X, self, reset=reset, accept_sparse=True)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _read_targets(self, y: Any, rows: int, *, several: bool = False) -> NDArray[Any]:
        """y as one column, or, if `several` allows it and y has them, as a matrix of more."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuU"):
            y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
            y = y if several and y.ndim == 2 and y.shape[1] > 1 else column_or_1d(y, warn=True)
            check_classification_targets(y)
        if len(y) != rows:
            raise ValueError(f"Found inconsistent numbers of samples: {rows} rows in X, but {len(y)} in y.")
        return y

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.sparse, tags.input_tags.allow_nan = takes_sparse(self.metric), takes_gaps(self.metric)
        return tags
