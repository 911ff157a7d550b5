"""Picks the back end for an input."""

from typing import Any

from leiju.backends.interface import Floats, Rows
from leiju.backends.local.dense import DenseRows


def open_rows(X: Any, weights: Floats | None = None, *, spherical: bool = False) -> Rows:
    """Rows for k-means, from what `leiju.inputs.as_matrix` returned."""
    return DenseRows(X, weights, spherical)
