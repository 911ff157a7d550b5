"""Refusing a radius that float64 cannot measure beside the largest value."""

from typing import Any

import numpy as np
from scipy import sparse

from leiju.kernels.distances import Distance, Euclidean, Minkowski

_LEAST_KEY = 1e-290


def check_resolution(X: Any, distance: Distance, radius: float, name: str) -> None:
    """One unit serves all rows, and the largest value sets it. Powers of differences far below it vanish.

    That is harmless if no two values are so close, as when none but zero is near that size.
    """
    if not isinstance(distance, Euclidean | Minkowski):
        return
    finest = distance.unit * _LEAST_KEY ** (1 / getattr(distance, "p", 2))
    if radius >= finest:
        return
    sizes = np.abs(X.data if sparse.issparse(X) else X).astype(np.float64)
    if ((sizes > 0) & (sizes < finest * 2.0**53)).any():
        raise ValueError(
            f"{name}={radius:g} is too small to measure beside values as large as {sizes.max():g}. "
            "If those stand for missing values, drop their rows."
        )
