"""What the classifiers share: reading rows under a metric, and reading classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from leiju.metrics.mixin import MetricMixin


class MetricClassifier(MetricMixin, ClassifierMixin, BaseEstimator):
    """A classifier whose `metric` decides what X may hold."""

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
