"""Which inputs come in partitions, and what is said where they cannot be used. Nothing here imports Dask."""

import os
from typing import Any

import numpy as np

from leiju.partitions.parts import DEFAULT_MEMORY, Source


def is_dask(X: Any) -> bool:
    """Whether this is one of Dask's own collections."""
    return type(X).__module__.partition(".")[0] in ("dask", "dask_expr")


def _is_data_set(X: Any) -> bool:
    return isinstance(X, str | os.PathLike) or type(X).__module__.startswith("pyarrow._dataset")


def is_partitioned(X: Any) -> bool:
    """Whether X is to be taken a partition at a time, by whatever can do so.

    A mapped array is, once it is too large for the default budget. One that is copied on write never is, since its
    pages cannot be given back without losing the changes.
    """
    if isinstance(X, np.ndarray):
        return isinstance(X, np.memmap) and X.nbytes > DEFAULT_MEMORY and X.ndim == 2 and X.mode not in ("c", None)
    return isinstance(X, Source) or is_dask(X) or _is_data_set(X)


def source_of(X: Any) -> Source:
    """The partitions of an input for which `is_partitioned` holds. No row is read."""
    if isinstance(X, Source):
        return X
    if is_dask(X):
        from leiju.partitions.graphs import Graph

        return Graph(X)
    from leiju.partitions.files import stream

    return stream(X)


def as_column(values: Any) -> Any:
    """One value a row as an array of known length that can be sliced: Dask's if it is lazy, and otherwise NumPy's."""
    if not is_dask(values):
        return np.asanyarray(values)
    if hasattr(values, "to_dask_array"):
        return values.to_dask_array(lengths=True)
    return values.copy().compute_chunk_sizes() if np.isnan(values.shape).any() else values


class NeedsAllRowsError(TypeError):
    """What was asked cannot be done a partition at a time."""


def refusal(what: str) -> TypeError:
    """The error for something that needs all rows in one memory."""
    return NeedsAllRowsError(
        f"{what} cannot work on Dask or streamed rows, and leiju never gathers them unasked. Pass a sample, or load "
        "them yourself: X.compute() for Dask, numpy.load for a .npy file."
    )


def refuse_partitioned(what: str, *inputs: Any) -> None:
    """Raise a TypeError if reading an input as an array would gather it. A mapped array is one already."""
    for X in inputs:
        if type(X) is not np.ndarray and X is not None:
            lazy = hasattr(type(X), "__dask_graph__") and X.__dask_graph__() is not None
            if lazy or isinstance(X, Source):
                raise refusal(what)
