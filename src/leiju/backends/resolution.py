"""Refusing what float64 cannot measure. One unit serves all rows, and powers of differences far below it vanish."""

from typing import Any

import numpy as np
from scipy import sparse

from leiju.backends.pairs import Pairs
from leiju.kernels.distances import Distance, Euclidean, Minkowski

_LEAST_KEY = 1e-290
_ADVICE = "If those stand for missing values, drop their rows."


def _finest(distance: Distance) -> float:
    """The least difference that counts, among prepared rows."""
    return _LEAST_KEY ** (1 / getattr(distance, "p", 2)) if isinstance(distance, Euclidean | Minkowski) else 0.0


def check_resolution(X: Any, distance: Distance, radius: float, name: str) -> None:
    """So small a radius is harmless if no two values are so close, as when none but zero is near that size."""
    finest = getattr(distance, "unit", 1) * _finest(distance)
    if radius >= finest:
        return
    sizes = np.abs(X.data if sparse.issparse(X) else X).astype(np.float64)
    if ((sizes > 0) & (sizes < finest * 2.0**53)).any():
        raise ValueError(
            f"{name}={radius:g} is too small to measure beside values as large as {sizes.max():g}. {_ADVICE}"
        )


def check_spread(pairs: Pairs) -> None:
    """For methods that look at every radius: huge values must not have shrunk whole rows to nothing."""
    if not _finest(pairs.distance) or pairs.distance.unit <= 1:
        return
    sizes = abs(pairs.references).max(axis=1)
    sizes = sizes.toarray() if sparse.issparse(sizes) else sizes
    if np.count_nonzero((sizes > 0) & (sizes < _finest(pairs.distance))) > 1:
        largest = sizes.max() * pairs.distance.unit
        raise ValueError(f"Some rows are too close to measure beside values as large as {largest:g}. {_ADVICE}")
