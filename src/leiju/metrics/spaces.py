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

from leiju.backends.pairs import Pairs, extent
from leiju.inputs import as_matrix, check_finite
from leiju.kernels.distances import SUMMED
from leiju.kernels.given_distances import Callback, Precomputed
from leiju.kernels.memory import read_only
from leiju.metrics.encodings import ENCODINGS
from leiju.metrics.mixed_tables import gower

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


class Space:
    """Rows under a metric, checked and prepared. It can be pickled, and it may share memory with X.

    `params` are the metric's own, such as `p`. What a metric learns from data, such as ranges or variances, it learns
    from X, and for 'gower' also from the table `beside`. Under 'precomputed', X is the square matrix of distances.
    """

    rows: Any
    """The prepared rows, which `pairs` and `against` give as the references."""

    def __init__(self, X: Any, metric: Metric, params: dict[str, Any] | None = None, *, beside: Any = None) -> None:
        self.metric, params = canonical(metric), params or {}
        self._given: Any = None
        self._function: Callable[..., float] | None = None
        if self.metric == "gower":
            _check_parameters("gower", gower, params)
            self._encoding = gower([X] if beside is None else [X, beside], **params)
            self.rows = self._encoding.encode(X)
            return
        X = self._read(X)
        self._columns = X.shape[1]
        if callable(self.metric):
            self._function = partial(self.metric, **params)
        elif self.metric == "precomputed":
            _check_parameters("precomputed", _numbers, params)
            if X.shape[0] != X.shape[1]:
                raise ValueError(f"A precomputed distance matrix must be square, but its shape is {X.shape}.")
        else:
            _check_parameters(self.metric, ENCODINGS[self.metric], params)
            self._encoding = ENCODINGS[self.metric](X, **params)
            self.rows = X if self._encoding.as_given else self._encoding.encode(X)
            return
        self._given, self.rows = X, _numbers(X.shape[0])

    def _read(self, X: Any) -> Any:
        if sparse.issparse(X) and not takes_sparse(self.metric):
            raise TypeError(f"The metric {self.metric!r} needs dense rows. Sparse rows work with {_TAKE_SPARSE}.")
        X = as_matrix(X, accept_sparse=True)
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
