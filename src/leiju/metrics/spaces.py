"""The one way from a caller's `metric=` and input to prepared rows and a distance type."""

import copy
import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import _safe_indexing
from sklearn.utils._param_validation import InvalidParameterError

from leiju.backends.pairs import Pairs, extent
from leiju.inputs import as_matrix, as_weights, check_finite
from leiju.kernels.distances import SUMMED
from leiju.kernels.given_distances import Callback, Precomputed
from leiju.kernels.memory import read_only
from leiju.metrics.encodings import ENCODINGS
from leiju.metrics.mixed_tables import gower
from leiju.partitions.kinds import refuse_partitioned

Metric = str | Callable[..., float]

_ALIASES = {
    "l2": "euclidean",
    "l1": "manhattan",
    "cityblock": "manhattan",
    "infinity": "chebyshev",
    "p": "minkowski",
    "matching": "hamming",
}
_TAKE_SPARSE = ("euclidean", "sqeuclidean", "manhattan", "minkowski", "cosine")

METRICS = frozenset({*ENCODINGS, *_ALIASES, "gower", "precomputed"})
"""Every name that `metric=` takes."""


def canonical(metric: Metric) -> Metric:
    """A metric's main name, or a callable as it is."""
    if callable(metric):
        return metric
    if not isinstance(metric, str) or metric not in METRICS:
        raise ValueError(f"Unknown metric {metric!r}. Give a callable or one of: {', '.join(sorted(METRICS))}.")
    return _ALIASES.get(metric, metric)


def takes_sparse(metric: Metric) -> bool:
    """Whether rows may be sparse."""
    return callable(metric) or _ALIASES.get(metric, metric) in _TAKE_SPARSE


def takes_gaps(metric: Metric) -> bool:
    """Whether rows may hold NaN."""
    return callable(metric) or metric in ("gower", "nan_euclidean")


def _numbers(count: int) -> NDArray[np.float64]:
    return np.arange(count, dtype=np.float64)[:, None]


def _check_parameters(metric: str, function: Callable[..., Any], params: dict[str, Any]) -> None:
    known = list(inspect.signature(function).parameters)[1:] if params else []
    if unknown := [name for name in params if name not in known]:
        raise TypeError(
            f"The metric {metric!r} has no parameter {unknown[0]!r}. It takes: {', '.join(known) or 'none'}."
        )


def _row_list(X: Any) -> list[Any]:
    return list(sparse.csr_matrix(X) if sparse.issparse(X) else read_only(X))


def _call(function: Callable[..., float], queries: Any, references: Any, i: float, j: float) -> float:
    value = float(function(queries[int(i)], references[int(j)]))
    if math.isnan(value):
        raise ValueError(f"The metric returned NaN for rows {int(i)} and {int(j)}.")
    return value


def _weighted_spread(X: Any, sample_weight: Any, full: bool) -> NDArray[np.float64]:
    """The covariance or the variances, as of repeated rows."""
    check_finite(X)
    weights = np.asarray(as_weights(sample_weight, len(X)))
    centred, total = X - np.average(X, axis=0, weights=weights), weights.sum()
    products = np.einsum("n,nd,ne->de" if full else "n,nd,nd->d", weights, centred, centred)
    return products / (total - 1 if total >= 2 else total)


def _refuse_lookalikes(matrix: Any) -> None:
    """Two common mistakes that the first row and column give away."""
    if sparse.issparse(matrix):
        return
    if matrix[0, 0] == matrix[0].max() > matrix[0].min() and matrix.diagonal().all() and np.triu(matrix, 1).any():
        raise ValueError("The precomputed matrix is largest on its diagonal, so it holds similarities, not distances.")
    if not matrix[0].any() and matrix[:, 0].any():
        raise ValueError("The precomputed matrix has only its lower triangle. Add its transpose to it.")


def checked_codes(X: Any, metric: Metric) -> Any:
    """X itself, unless it holds codes for 'hamming' that float64 cannot tell apart."""
    if metric in ("hamming", "matching") and not sparse.issparse(X):
        cells = np.asarray(X)
        text = cells.dtype.kind in "SU" or (cells.dtype == object and any(isinstance(x, str) for x in cells.flat))
        if text or (cells.dtype.kind in "iu" and cells.size and max(int(cells.max()), -int(cells.min())) > 2**53):
            raise ValueError(
                "'hamming' takes numbers up to 2**53. For text or longer codes use 'gower', which is the same distance "
                "on columns of categories."
            )
    return X


class Space:
    """Rows under a metric, checked and prepared. It can be pickled, and it may share memory with X.

    `params` are the metric's own, such as `p`. What a metric learns from data, such as ranges or variances, it learns
    from X, whose rows count by their `weights`, and for 'gower' also from the table `beside`.
    Under 'precomputed', X is the square matrix of distances.
    """

    rows: Any
    """The prepared rows, which `pairs` and `against` give as the references."""

    def __init__(
        self, X: Any, metric: Metric, params: dict[str, Any] | None = None, *, beside: Any = None, weights: Any = None
    ) -> None:
        refuse_partitioned("This function", X)
        self.metric, params = canonical(metric), params or {}
        self._given: Any = None
        self._shares_rows = False
        self._function: Callable[..., float] | None = None
        if self.metric == "gower":
            _check_parameters("gower", gower, params)
            present = (
                X if weights is None else _safe_indexing(X, np.flatnonzero(np.asarray(as_weights(weights, len(X)))))
            )
            self._encoding = gower([present] if beside is None else [present, beside], **params)
            self.rows = self._encoding.encode(X)
            return
        X = self._read(X)
        self._columns = X.shape[1]
        if callable(self.metric):
            self._function = partial(self.metric, **params)
        elif self.metric == "precomputed":
            _check_parameters("precomputed", _numbers, params)
            if X.shape[0] != X.shape[1]:
                raise ValueError(f"With metric='precomputed', X should be square, but its shape is {X.shape}.")
            _refuse_lookalikes(X)
        else:
            _check_parameters(self.metric, ENCODINGS[self.metric], params)
            if weights is not None and self.metric in ("seuclidean", "mahalanobis") and not params:
                params = {"V": _weighted_spread(X, weights, self.metric == "mahalanobis")}
            self._encoding = ENCODINGS[self.metric](X, **params)
            self.rows = X if self._encoding.as_given else self._encoding.encode(X)
            self._shares_rows = self.rows is X
            return
        self._given, self.rows = X, _numbers(X.shape[0])

    def _read(self, X: Any) -> Any:
        if sparse.issparse(X) and not takes_sparse(self.metric):
            raise InvalidParameterError(  # scikit-learn raises a ValueError here and a TypeError there; this is both.
                f"Metric {self.metric!r} not valid for sparse input. It needs dense rows; sparse rows work with "
                f"{', '.join(_TAKE_SPARSE)}."
            )
        X = as_matrix(checked_codes(X, self.metric), accept_sparse=True)
        return checked_distances(X) if self.metric == "precomputed" else X

    def _pairs(self, given: Any, queries: Any) -> Pairs:
        if self._function is None:
            return Pairs(Precomputed(read_only(given)), queries, self.rows)
        function = partial(_call, self._function, _row_list(given), _row_list(self._given))
        return Pairs(Callback(id(function)), queries, self.rows, function)

    def pairs(self) -> Pairs:
        """The rows against themselves."""
        if self._given is not None:
            return self._pairs(self._given, self.rows)
        return Pairs(self._encoding.distance, self.rows, self.rows)

    def against(self, X: Any, *, alike: bool = True) -> Pairs:
        """New rows as the queries. Under 'precomputed', X holds their distances to all the original rows.

        If only one side is sparse, both are made so, unless `alike` is off: only `distance_matrix` takes such a mix.
        """
        if self.metric != "gower":
            X = self._read(X)
            if X.shape[1] != self._columns:
                raise ValueError(f"Incompatible dimensions: expected {self._columns} columns, but got {X.shape[1]}.")
        if self._given is not None:
            return self._pairs(X, _numbers(X.shape[0]))
        queries, references = self._encoding.encode(X), self.rows
        if sparse.issparse(queries) != sparse.issparse(references):
            if self.metric == "minkowski" and not isinstance(self._encoding.distance, SUMMED):
                raise TypeError("Minkowski distances with p above 8 need dense rows.")
            if alike:
                queries, references = sparse.csr_array(queries), sparse.csr_array(references)
        return Pairs(self._encoding.distance, queries, references)

    def detached(self) -> "Space":
        """The same space, sharing no rows with the caller, who may then change X."""
        own = copy.copy(self)
        if self._function is not None:
            own._given = self._given.copy()
        elif self._shares_rows:
            own.rows = self.rows.copy()
        return own

    def take(self, numbers: NDArray[Any]) -> "Space":
        """The same space with only these rows, in this order."""
        taken = copy.copy(self)
        taken.rows = self.rows[numbers]
        return taken


def checked_distances(matrix: Any) -> Any:
    """A matrix of distances, once it is known to hold nothing negative, NaN or infinite."""
    largest, negative = extent(matrix)
    if not math.isfinite(largest):
        check_finite(matrix)
    if negative:
        raise ValueError("Negative values in data passed as precomputed distances. Are they similarities?")
    return matrix
