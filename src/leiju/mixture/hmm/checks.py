"""Checks on what callers give a hidden Markov model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.kernels.chains.emissions import Numbers
from leiju.mixture.hmm.steps import Observations


def as_lengths(lengths: Any, rows: int) -> Numbers:
    """The lengths of the sequences that have any steps."""
    if lengths is None:
        return np.array([rows], np.int64)
    given = np.atleast_1d(lengths)
    if given.ndim != 1 or given.dtype.kind not in "iuf" or (given < 0).any() or (given != np.floor(given)).any():
        raise ValueError("lengths must hold one whole number, not negative, for each sequence.")
    if given.sum() != rows:
        raise ValueError(f"lengths sums to {given.sum()}, but X has {rows} rows.")
    return given[given > 0].astype(np.int64)


def with_gaps(values: NDArray[Any], lengths: Any, missing: NDArray[np.bool_] | None, learning: bool) -> Observations:
    """Observations in which the missing steps hold a value that does no harm."""
    if missing is not None and missing.any():
        if learning and missing.all():
            raise ValueError("Every step of X is missing (NaN), so there is nothing to learn from.")
        values = values.copy()
        values[missing] = 0 if missing.all() else values[missing.argmin()]
        return Observations(values, as_lengths(lengths, len(values)), missing)
    return Observations(values, as_lengths(lengths, len(values)), None)


def as_probabilities(given: Any, shape: tuple[int, ...], name: str) -> Floats:
    """An array of this shape whose rows sum to 1."""
    values = np.array(given, np.float64, order="C")
    if values.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, but has {values.shape}.")
    sums = np.add.reduce(values, -1)
    if not np.abs(sums - 1).max() <= 1e-5:
        raise ValueError(f"{name}{' rows' * (values.ndim > 1)} must sum to 1, but got {sums}.")
    if values.min() < 0:
        raise ValueError(f"{name} must not be negative, but holds {values.min()}.")
    return values


def as_prior(given: Any, shape: tuple[int, ...], name: str, suffix: str = "_prior", least: float = 0) -> Floats:
    """A number or array, spread over this shape."""
    values = np.empty(shape)
    try:
        values[:] = given
    except ValueError:
        raise ValueError(
            f"{name}{suffix} must be a number or fit the shape {shape}, but has {np.shape(given)}."
        ) from None
    if not (values.min() >= least and np.abs(values).max() < np.inf):
        raise ValueError(f"{name}{suffix} must be finite{' and not negative' * (least == 0)}.")
    return values
