"""Rows cut into uneven partitions, some of them empty."""

import numpy as np
import pytest

import leiju


def sizes_for(rows):
    return tuple(np.diff(np.rint(rows * np.array([0, 0, 0.02, 0.5, 0.5, 0.6, 1, 1]))).astype(int).tolist())


def as_dask(X):
    return pytest.importorskip("dask.array").from_array(X, chunks=(sizes_for(len(X)), *X.shape[1:]))


def as_dask_frame(frame):
    stops = np.cumsum(sizes_for(len(frame)))
    pieces = [frame.iloc[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]
    delayed, frames = pytest.importorskip("dask").delayed, pytest.importorskip("dask.dataframe")
    return frames.from_delayed([delayed(piece) for piece in pieces], meta=frame.iloc[:0])


def as_stream(X):
    """About a dozen blocks, of which some stay in memory and the others are read again in every pass."""
    return leiju.stream(X, memory=max(len(X) * (24 * X.shape[1] + 64) * 3 // 4, 2**16))


def blobs(rows=3000, columns=4, groups=6, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)) + 4 * rng.normal(size=(groups, columns))[rng.integers(groups, size=rows)]
