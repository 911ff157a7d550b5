"""From partitioned input to checked parts, and what is asked of their rows whatever the method."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from leiju.backends.interface import Floats
from leiju.inputs import as_matrix, as_weights, check_finite
from leiju.partitions.estimators import check_columns
from leiju.partitions.kinds import as_column, is_dask, source_of
from leiju.partitions.parts import Part, Parts, Source


def checked_example(source: Source) -> NDArray[Any]:
    """The made-up row as a matrix."""
    try:
        return as_matrix(source.example)
    except (TypeError, ValueError):
        kinds = getattr(source.example, "dtypes", None)
        found = source.example.dtype if kinds is None else ", ".join(f"{n}: {kind}" for n, kind in kinds.items())
        raise ValueError(f"Every column of X must hold real numbers, but it has {found}.") from None


def read_parts(X: Any, estimator: Any, *, reset: bool) -> Parts:
    """Parts that are each what `leiju.inputs.as_matrix` returns."""
    source = source_of(X)
    if estimator is not None:
        check_columns(estimator, source, reset=reset)
    dtype = checked_example(source).dtype
    parts = source.open(as_matrix)
    check_not_empty(parts)
    parts.dtype = dtype
    return parts


def check_not_empty(parts: Parts) -> None:
    if not len(parts):
        raise ValueError(f"Found array with 0 sample(s) (shape={parts.shape}) while a minimum of 1 is required.")


def as_signed_weights(block: Any) -> Floats:
    rules: dict[str, Any] = {"ensure_2d": False, "ensure_min_samples": 0, "order": "C"}
    return check_array(block, dtype=np.float64, input_name="sample_weight", **rules)


def as_unsigned_weights(block: Any) -> Floats:
    if (weights := as_signed_weights(block)).any():
        as_weights(weights, len(weights))
    return weights


def with_weights(parts: Parts, weights: Any) -> Parts:
    """The parts with `sample_weight`, which may be in memory, mapped, or for Dask rows a Dask array or series."""
    if weights is None:
        return parts
    if is_dask(weights) and not is_dask(getattr(parts.source, "X", None)):
        raise TypeError("sample_weight can be a Dask collection only if X is one.")
    weights = as_column(np.broadcast_to(weights, len(parts)) if np.isscalar(weights) else weights)
    if weights.shape != (len(parts),):
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(len(parts),)}!")
    parts = parts.weighted(weights, as_unsigned_weights)
    if not parts.mass.present:
        as_weights(np.zeros(1), 1)
    return parts


def _check_finite(part: Part) -> ValueError | None:
    try:
        check_finite(part.X, part.first)
    except ValueError as error:
        return error
    return None


def check_all_finite(parts: Parts) -> None:
    """`leiju.inputs.check_finite` for all parts."""
    for error in filter(None, parts.ask(_check_finite)):
        raise error


def _greatest(part: Part) -> float:
    return float(max(part.X.max(), -part.X.min()))


def greatest_value(parts: Parts) -> float:
    """The greatest absolute value."""
    return max(parts.ask(_greatest))


def _rows(part: Part, numbers: NDArray[np.intp]) -> NDArray[Any]:
    return part.X[numbers]


def _weights(part: Part, numbers: NDArray[np.intp]) -> Floats:
    return part.all_weights()[numbers]


def take_rows(parts: Parts, numbers: NDArray[np.intp]) -> NDArray[Any]:
    """Some rows, as they are."""
    return parts.pick(_rows, numbers)


def take_weights(parts: Parts, numbers: NDArray[np.intp]) -> Floats | None:
    """The weights of some rows, or None if all are 1."""
    return parts.pick(_weights, numbers) if parts.has_weights else None
