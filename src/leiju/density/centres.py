"""A centre for each cluster, given how much each row counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.backends.distinct import among
from leiju.backends.pairs import Pairs, distance_matrix

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

_ENTRIES_A_BLOCK = 2**19


def centroids(X: Any, labels: Numbers, weights: Floats, count: int) -> Floats:
    """The weighted means of the rows of each label from 0 to `count`."""
    members = np.flatnonzero((labels >= 0) & (weights > 0))
    shares = weights[members] / np.bincount(labels[members], weights[members], count)[labels[members]]
    means = sparse.csr_array((shares, (labels[members], members)), shape=(count, len(labels))) @ X
    return means.toarray() if sparse.issparse(means) else means


def _medoid(pairs: Pairs, weights: Floats) -> int:
    step, costs = max(_ENTRIES_A_BLOCK // len(weights), 64), np.empty(len(weights))
    for start in range(0, len(weights), step):
        block = distance_matrix(pairs._replace(queries=pairs.queries[start : start + step]))
        costs[start : start + step] = np.einsum("rq,r->q", block, weights)
    return int(costs.argmin())


def medoids(pairs: Pairs, labels: Numbers, weights: Floats, count: int) -> Numbers:
    """For each label, the row of least weighted distance to the others that have it."""
    order = labels.argsort(kind="stable")
    groups = np.split(order, labels[order].searchsorted(np.arange(count)))[1:]
    return np.array([rows[_medoid(among(pairs, rows), weights[rows])] for rows in groups], np.intp)
