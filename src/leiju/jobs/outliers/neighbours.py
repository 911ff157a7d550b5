"""Distances from every row to its nearest among some reference rows."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.neighbours import NeighbourIndex
from leiju.backends.pairs import Pairs
from leiju.features.steps import Vector
from leiju.jobs.outliers.scales import Matrix
from leiju.kernels.distances import Euclidean

Rows = NDArray[np.intp]

_BLOCK = 2**16


def isolation(values: Matrix, references: Rows, k: int, skip: int = 0) -> tuple[Vector, Vector]:
    """Return each row's mean distance to its k nearest references but itself, and the mean of the same over those.

    The nearest `skip` of them do not count.
    """
    pairs = Pairs(Euclidean(), values[references].astype(float), values[references].astype(float))
    index, own = NeighbourIndex(pairs), np.zeros(len(values), bool)
    own[references] = True
    theirs = index.nearest(pairs, k + 1).distances[:, 1 + skip :].mean(axis=1)
    means, around = np.empty(len(values)), np.empty(len(values))
    for start in range(0, len(values), _BLOCK):
        rows = slice(start, start + _BLOCK)
        distances, numbers = index.nearest(pairs._replace(queries=values[rows].astype(float)), k + 1)
        among = own[rows]
        distances[among, :-1], numbers[among, :-1] = distances[among, 1:], numbers[among, 1:]
        means[rows], around[rows] = distances[:, skip:-1].mean(axis=1), theirs[numbers[:, :-1]].mean(axis=1)
    return means, around


def mismatch(values: Matrix, hidden: NDArray[np.bool_], references: Matrix) -> Matrix:
    """Return squared distances from rows to references over the features not `hidden`, less a constant for each row."""
    shown = (~hidden).astype(values.dtype)
    return np.hstack([shown, -2 * shown * values.clip(-50, 50)]) @ np.hstack([references**2, references]).T
