"""What every estimator does with partitioned input: check its columns, and answer row by row."""

import copy
import warnings
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from leiju.partitions.kinds import is_dask, is_partitioned, refuse_partitioned, source_of
from leiju.partitions.parts import Source

ROW_METHODS = ("predict", "predict_proba", "predict_log_proba", "transform", "score_samples", "outlier_score")
"""The methods that give one result for each row, which depends on no other row."""


def check_columns(estimator: Any, source: Source, *, reset: bool) -> None:
    """Record (`reset`) or check the estimator's `n_features_in_` and `feature_names_in_`."""
    known = getattr(estimator, "feature_names_in_", None)
    if source.names and not reset and known is not None and source.names != list(known):
        raise ValueError(f"The columns are {source.names}, but the fit had {list(known)}, in that order.")
    with warnings.catch_warnings(action="ignore" if source.names else None):  # The example has no names.
        validate_data(estimator, source.example, reset=reset, skip_check_array=True)
    if source.names and reset:
        estimator.feature_names_in_ = np.array(source.names, object)


def _for_blocks(estimator: Any, source: Source) -> Any:
    """A copy that a later fit leaves alone, without the lazy results that would take their whole graph along."""
    model = copy.copy(estimator)
    vars(model).update({name: np.empty(0) for name, value in vars(model).items() if is_dask(value)})
    if source.names:
        check_columns(model, source, reset=False)
        vars(model).pop("feature_names_in_", None)
    return model


def _call(model: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], block: Any) -> Any:
    return np.asarray(getattr(model, name)(block, *args, **kwargs))


def by_partitions(method: Callable[..., Any]) -> Callable[..., Any]:
    """Let one of the `ROW_METHODS` take partitioned input. A made-up row shows the result's type, and most errors."""

    @wraps(method)
    def spread(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        if type(X) is np.ndarray or not is_partitioned(X):
            return method(self, X, *args, **kwargs)
        if not self._by_rows:
            refuse_partitioned(f"{type(self).__name__}.{method.__name__}", X)
            return method(self, X, *args, **kwargs)
        source = source_of(X)
        if (spread_model := vars(self).get("_on_workers")) is not None:  # The model itself is too large to send.
            check_columns(self, source, reset=False)
            return spread_model.lazy_labels(source)
        function = partial(_call, _for_blocks(self, source), method.__name__, args, kwargs)
        return source.rowwise(function, function(source.example))

    return spread
