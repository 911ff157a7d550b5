"""Checks on what callers pass in. Plain arrays skip scikit-learn's slower checks, which handle all else."""

from collections.abc import Callable
from functools import cache, wraps
from inspect import isfunction, signature
from typing import Any, ClassVar, Literal, TypeVar, cast

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import _safe_indexing, assert_all_finite, check_array, check_random_state
from sklearn.utils._param_validation import validate_parameter_constraints
from sklearn.utils.validation import _check_sample_weight, validate_data

from leiju.kernels.threads import run_spans, spans
from leiju.partitions.estimators import ROW_METHODS, by_partitions
from leiju.partitions.kinds import NeedsAllRowsError, refuse_partitioned

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_CSR = (sparse.csr_array, sparse.csr_matrix)
_SLABS, _FEWEST_CELLS_FOR_SLABS = 4, 2**20
Fit = TypeVar("Fit", bound=Callable[..., Any])

AcceptSparse = bool | Literal["raw"]
"""With "raw", CSR stays as it is: columns may be out of order, as a vectoriser leaves them, or repeated."""


def _is_plain(X: Any) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype in _FLOATS and X.size > 0


def _in_c_order(X: NDArray[Any]) -> NDArray[Any]:
    return X if X.flags.c_contiguous else _copy_into(np.empty(X.shape, X.dtype), X)


def _copy_into(copy: NDArray[Any], X: NDArray[Any]) -> NDArray[Any]:
    stretch = 32_000 // X.shape[1] + 16

    def transpose(start: int, stop: int) -> None:
        for first in range(start, stop, stretch):  # Each stretch stays in the cache.
            copy[first : first + stretch] = X[first : first + stretch]

    run_spans(transpose, spans(len(X), X.shape[1], stretch))
    return copy


def _is_large_table(X: Any) -> bool:
    frame = is_polars_dataframe(X) or (is_pandas_dataframe(X) and not hasattr(X, "sparse"))
    table = frame or (type(X) is np.ndarray and X.ndim == 2 and not X.flags.c_contiguous)
    return table and len(X) > _SLABS and X.shape[0] * X.shape[1] > _FEWEST_CELLS_FOR_SLABS


def _by_slabs(X: Any, rules: dict[str, Any]) -> NDArray[Any]:
    """Converted whole, a table of separate columns would be copied twice: into one array, and then into C order."""
    size, copy = -(-len(X) // _SLABS), None
    for first in range(0, len(X), size):
        slab = check_array(_safe_indexing(X, slice(first, first + size)), **rules)
        if copy is None:
            copy = np.empty(X.shape, slab.dtype)
        _copy_into(copy[first : first + size], slab)
        del slab
    return cast(NDArray[Any], copy)


def as_matrix(X: Any, estimator: Any = None, *, reset: bool = True, accept_sparse: AcceptSparse = False) -> Any:
    """X as a C-ordered float32 or float64 array, or as CSR without repeated entries. It is never written to.

    With an estimator, record (`reset`) or check its `n_features_in_` and `feature_names_in_`. The values are not
    read: call `check_finite`, unless a kernel that reads them anyway will notice NaN and infinity.
    """
    plain_csr = accept_sparse == "raw" and type(X) in _CSR and X.ndim == 2 and X.dtype in _FLOATS and all(X.shape)
    if (plain_csr or _is_plain(X)) and not hasattr(estimator, "feature_names_in_"):
        if estimator is not None and reset:
            estimator.n_features_in_ = X.shape[1]
        if getattr(estimator, "n_features_in_", X.shape[1]) == X.shape[1]:
            return X if plain_csr else _in_c_order(X)
    refuse_partitioned("This function" if estimator is None else f"This use of {type(estimator).__name__}", X)
    if isinstance(X, np.ma.MaskedArray):  # Masked cells are gaps, whatever lies under the mask.
        X = np.ma.filled(X if X.dtype in _FLOATS else X.astype(np.float64), np.nan)
    rules: dict[str, Any] = {
        "accept_sparse": accept_sparse and "csr",
        "dtype": list(_FLOATS),
        "ensure_all_finite": False,
    }
    if is_polars_dataframe(X) and set(map(str, X.dtypes)) == {"Float32"}:  # Else scikit-learn would double its size.
        rules["dtype"] = np.float32
    if _is_large_table(X):
        if estimator is not None:
            validate_data(estimator, X, reset=reset, skip_check_array=True)
        return _by_slabs(X, rules)
    X = check_array(X, **rules) if estimator is None else validate_data(estimator, X, reset=reset, **rules)
    if not sparse.issparse(X):
        return _in_c_order(X)
    if accept_sparse != "raw" and not X.has_canonical_format:
        X = X.tocsc().tocsr()  # The quickest way to a sorted copy.
        X.sum_duplicates()
    return X


def check_finite(X: Any, first_row: int = 0) -> None:
    """Raise a ValueError that says where the first NaN or infinity is, counting the rows from `first_row`."""
    values = X.data if sparse.issparse(X) else X
    try:
        assert_all_finite(values)
    except ValueError:
        first = int(np.isfinite(values).argmin())
        row, column = (axis[first] for axis in X.tocoo().coords) if sparse.issparse(X) else divmod(first, X.shape[1])
        cause = "NaN" if np.isnan(values.flat[first]) else "infinity"
        raise ValueError(
            f"Input X contains {cause}, first at row {first_row + row}, column {column}. Fill in or drop such values."
        ) from None


def as_weights(sample_weight: Any, rows: int) -> NDArray[np.float64] | None:
    """One finite, non-negative float64 a row, not all zero; or None if no weights were given."""
    if sample_weight is None:
        return None
    refuse_partitioned("sample_weight for rows in memory", sample_weight)
    weights = _check_sample_weight(sample_weight, np.empty((rows, 0)), dtype=np.float64, ensure_non_negative=True)
    if not weights.any():
        raise ValueError("All sample weights are zero: at least one row needs a positive weight.")
    return weights


def as_random(random_state: Any) -> np.random.RandomState:
    """A generator for a seed or generator. None gives fresh entropy: NumPy's global generator is never touched."""
    return np.random.RandomState(np.random.PCG64()) if random_state is None else check_random_state(random_state)


def all_or_nothing(fit: Fit) -> Fit:
    """Make a `fit` that fails, or is interrupted, leave the estimator as it was.

    It refuses partitioned input, unless the estimator says that it `_fits_partitions`. Nobody asked for a large
    mapped array to be streamed, and it may be joblib's doing: with options that cannot stream, it is an ordinary array.
    """

    @wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        if not getattr(self, "_fits_partitions", False):
            refuse_partitioned(f"{type(self).__name__}.{fit.__name__}", *args, *kwargs.values())
        before = vars(self).copy()
        try:
            return fit(self, *args, **kwargs)
        except BaseException as error:
            self.__dict__, X = before, args[0] if args else kwargs.pop("X", None)
            if not (isinstance(error, NeedsAllRowsError) and isinstance(X, np.memmap)):
                raise
        return guarded(self, np.asarray(X), *args[1:], **kwargs)

    return cast(Fit, guarded)


class QuickChecksMixin:
    """Checks only the parameters that were set, which saves a tenth of a small fit. List it before `BaseEstimator`.

    It also lets `predict` and its like take partitioned input, unless the estimator does not work `_by_rows`;
    and `score` takes what `fit` does.
    """

    _parameter_constraints: ClassVar[dict[str, Any]]
    _by_rows = True

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name in ROW_METHODS:
            if isfunction(method := vars(cls).get(name)):
                setattr(cls, name, by_partitions(method))
        if isfunction(score := vars(cls).get("score")):
            cls.score = all_or_nothing(score)  # type: ignore[attr-defined]

    def _validate_params(self) -> None:
        values = ((name, getattr(self, name), default) for name, default in _defaults(cast(Any, type(self))))
        given = {name: value for name, value, default in values if value is not default}
        validate_parameter_constraints(self._parameter_constraints, given, type(self).__name__)


@cache
def _defaults(estimator: Any) -> list[tuple[str, Any]]:
    return [(name, parameter.default) for name, parameter in signature(estimator).parameters.items()]
