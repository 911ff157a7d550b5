"""For each metric's name: its distance type, and how rows of numbers are rewritten to suit it."""

import math
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.backends.pairs import extent
from leiju.inputs import check_finite
from leiju.kernels import distances
from leiju.kernels.directions import write_directions
from leiju.kernels.memory import read_only
from leiju.kernels.threads import run_spans, spans

Floats = NDArray[np.float64]


class Encoding(NamedTuple):
    """A distance, and the function that turns a matrix into its rows. Both can be pickled."""

    distance: distances.Distance
    encode: Callable[[Any], Any]
    as_given: bool = False
    """Whether the rows that it was learnt from have been checked already, and need no change."""


def finite_magnitude(X: Any) -> float:
    """The greatest absolute value in X, which must hold neither NaN nor infinity."""
    largest = extent(X)[0]
    if not math.isfinite(largest):
        check_finite(X)
    return largest


def _unchanged(X: Any) -> Any:
    finite_magnitude(X)
    return X


def _unit_for(largest: float, p: float) -> float:
    """A power of two to divide by, so that p-th powers stay well inside float64's range."""
    exponent = math.frexp(largest)[1]
    return 1.0 if abs(exponent) * p < 300 else math.ldexp(1.0, max(exponent - 1, -1022))


def _in_unit(unit: float, p: float, X: Any) -> Any:
    largest = finite_magnitude(X)
    if math.frexp(largest / unit)[1] * p > 980 or largest / unit == math.inf:
        raise ValueError(f"Values as large as {largest:.3g} overflow this metric. Rescale all the rows alike.")
    return X if unit == 1 else X.astype(np.float64) / unit


def column_weights(name: str, values: Any, columns: int) -> Floats:
    """A parameter with a weight for each column, checked."""
    weights = np.array(values, np.float64)
    if weights.shape != (columns,) or not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise ValueError(f"{name} needs a finite number, not negative and not all zero, for each of {columns} columns.")
    return weights


def _mapped(origin: Floats, factors: Floats, then: Callable[[Any], Any], X: Any) -> Any:
    """Centre first, so that the products' rounding is small beside the differences."""
    centred = _unchanged(X) - origin
    return then(centred * factors if factors.ndim == 1 else np.einsum("nd,de->ne", centred, factors, order="C"))


def _after_map(X: Any, factors: Floats, p: float = 2) -> Encoding:
    origin = X[0].astype(np.float64)
    distance, then, _ = minkowski(_mapped(origin, factors, _unchanged, X), p)
    return Encoding(distance, partial(_mapped, origin, factors, then))


def minkowski(X: Any, p: float = 2, w: Any = None) -> Encoding:
    """The p-norm, with a weight `w` for each column."""
    if not isinstance(p, Real) or not p > 0:
        raise ValueError(f"The Minkowski p must be a number greater than 0, not {p!r}.")
    if sparse.issparse(X) and (p > 8 or w is not None):
        raise TypeError("Minkowski distances with w, or with p above 8, need dense rows.")
    if w is not None:
        weights = column_weights("w", w, X.shape[1])
        return _after_map(X, np.where(weights > 0, weights ** (1 / p), 0), p)
    if p == 1:
        return Encoding(distances.Manhattan(), _unchanged)
    if p > 8:
        return Encoding(distances.Chebyshev() if p == math.inf else distances.SteepMinkowski(float(p)), _unchanged)
    unit = _unit_for(finite_magnitude(X), p)
    distance = distances.Euclidean(unit) if p == 2 else distances.Minkowski(float(p), unit)
    return Encoding(distance, partial(_in_unit, unit, p), as_given=unit == 1)


def _sqeuclidean(X: Any) -> Encoding:
    return Encoding(distances.SquaredEuclidean(), partial(_in_unit, 1.0, 2))


def _euclidean(X: Any, squared: bool = False) -> Encoding:
    return _sqeuclidean(X) if squared else minkowski(X)


def _seuclidean(X: Any, V: Any = None) -> Encoding:
    variances = (
        np.var(_unchanged(X), axis=0, ddof=1, dtype=np.float64) if V is None else column_weights("V", V, X.shape[1])
    )
    if not (variances > 0).all():
        raise ValueError(f"Column {np.argmin(variances > 0)} has no variance, which 'seuclidean' divides by.")
    return _after_map(X, variances**-0.5)


def _mahalanobis(X: Any, VI: Any = None, V: Any = None) -> Encoding:
    try:
        if VI is None:
            VI = np.linalg.inv(np.atleast_2d(np.cov(_unchanged(X).T) if V is None else V))
        if np.shape(VI) != (X.shape[1],) * 2:
            raise ValueError(f"VI must be {X.shape[1]} x {X.shape[1]}, not of shape {np.shape(VI)}.")
        values, vectors = np.linalg.eigh((np.asarray(VI, np.float64) + np.transpose(VI)) / 2)
    except np.linalg.LinAlgError:
        raise ValueError("'mahalanobis' needs a covariance that can be inverted: drop dependent columns.") from None
    if not values[0] >= -1e-10 * values[-1]:
        raise ValueError("'mahalanobis' needs a positive semi-definite inverse covariance.")
    return _after_map(X, vectors * np.sqrt(values.clip(0)))


def _directions(X: Any) -> Any:
    """Rows of unit length. Rows of zeros point along one more column: at right angles to all but each other."""
    X = _unchanged(X)
    if sparse.issparse(X):
        X, counts = sparse.csr_array(X, dtype=np.float64, copy=True), np.diff(X.indptr)
        largest = abs(X).max(axis=1).toarray().ravel()
        X.data /= np.repeat(np.where(largest > 0, largest, 1), counts)
        X.data /= np.repeat(np.sqrt(X.power(2).sum(axis=1)).clip(1), counts)
        return sparse.hstack([X, sparse.csr_array((largest == 0)[:, None])], format="csr")
    rows = np.empty((len(X), X.shape[1] + 1))
    run_spans(write_directions, spans(len(X), 30 + X.shape[1]), read_only(X), rows)
    return rows


def _centred_directions(X: Any) -> Any:
    centred = _unchanged(X) - X[:, :1].astype(np.float64)
    return _directions(centred - centred.mean(axis=1, keepdims=True))


def _on_sphere(X: Any) -> Floats:
    if X.shape[1] != 2:
        raise ValueError(f"'haversine' needs two columns, latitude then longitude, not {X.shape[1]}.")
    latitude, longitude = _unchanged(X).T.astype(np.float64)
    north, east = np.abs(latitude).max(), np.abs(longitude).max()
    if north > np.float32(np.pi / 2) or east > np.float32(2 * np.pi):
        degrees = max(north, east) > np.float32(2 * np.pi)
        causes = ["they look like degrees (use np.radians)"] if degrees else []
        causes += ["longitude seems to come first"] if north > 90 or not degrees else []
        raise ValueError(
            f"'haversine' needs latitude then longitude in radians, but the columns reach {north:g} and {east:g}: "
            f"{', and '.join(causes)}."
        )
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def _hamming(X: Any, w: Any = None) -> Encoding:
    weights = np.ones(X.shape[1]) if w is None else column_weights("w", w, X.shape[1])
    return Encoding(distances.Hamming(weights, float(np.cumsum(weights)[-1])), _unchanged)


def _as_bits(X: Any) -> Floats:
    words = np.zeros((len(X), -(-X.shape[1] // 64) * 8), np.uint8)
    words[:, : -(-X.shape[1] // 8)] = np.packbits(_unchanged(X) != 0, axis=1)
    return words.view(np.float64)


def _overlap(denominator: tuple[float, ...], numerator: tuple[float, ...] = (1, 0, 0)) -> Encoding:
    return Encoding(distances.Overlap._make(tuple(map(float, side)) for side in (numerator, denominator)), _as_bits)


def _with_gaps(unit: float, X: Any) -> Any:
    _in_unit(unit, 2, np.where(np.isnan(X), 0, X))
    return X.astype(np.float64) / unit


def _nan_euclidean(X: Any) -> Encoding:
    unit = _unit_for(finite_magnitude(np.where(np.isnan(X), 0, X)), 2)
    return Encoding(distances.NanEuclidean(float(X.shape[1]), unit), partial(_with_gaps, unit))


ENCODINGS: dict[str, Callable[..., Encoding]] = {
    "euclidean": _euclidean,
    "sqeuclidean": _sqeuclidean,
    "manhattan": lambda X: minkowski(X, 1),
    "chebyshev": lambda X: minkowski(X, math.inf),
    "minkowski": minkowski,
    "seuclidean": _seuclidean,
    "mahalanobis": _mahalanobis,
    "cosine": lambda X: Encoding(distances.SquaredEuclidean(0.5), _directions),
    "correlation": lambda X: Encoding(distances.SquaredEuclidean(0.5), _centred_directions),
    "haversine": lambda X: Encoding(distances.Haversine(), _on_sphere),
    "hamming": _hamming,
    "jaccard": lambda X: _overlap((1, 1, 0)),
    "dice": lambda X: _overlap((1, 2, 0)),
    "sokalsneath": lambda X: _overlap((1, 0.5, 0)),
    "rogerstanimoto": lambda X: _overlap((0.5, 0, X.shape[1] / 2)),
    "russellrao": lambda X: _overlap((0, 0, X.shape[1]), numerator=(0, -1, X.shape[1])),
    "yule": lambda X: Encoding(distances.Yule(float(X.shape[1])), _as_bits),
    "canberra": lambda X: Encoding(distances.Canberra(), _unchanged),
    "braycurtis": lambda X: Encoding(distances.BrayCurtis(), _unchanged),
    "nan_euclidean": _nan_euclidean,
}
"""Each takes the rows to learn from, and the metric's own parameters."""
