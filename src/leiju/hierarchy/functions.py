"""`linkage`, as in SciPy."""

import math
import warnings
from typing import Any

import numpy as np

from leiju.backends.pairs import Pairs, extent
from leiju.hierarchy.agglomeration import METHODS, agglomerate, check_metric, refuse_distance_matrix
from leiju.hierarchy.matrix import all_distances
from leiju.hierarchy.table import Table, merge_table
from leiju.kernels.merging.rules import RULES, WARD
from leiju.kernels.merging.triangle import Triangle
from leiju.metrics.spaces import METRICS, Metric, Space


def as_condensed(distances: Any) -> Triangle:
    """Condensed distances, checked."""
    values = np.ascontiguousarray(distances, np.float64)
    size = (1 + math.isqrt(1 + 8 * len(values))) // 2
    if size < 2 or size * (size - 1) != 2 * len(values):
        raise ValueError(
            f"A condensed distance matrix has n(n - 1)/2 values for some n from 2, but this has {len(values)}. "
            "If they are points on a line, reshape them to one column."
        )
    largest, negative = extent(values)
    if negative or not math.isfinite(largest):
        raise ValueError("The condensed distance matrix must contain only finite values, and none that is negative.")
    return Triangle.condensed(values, size)


def read_source(y: Any, metric: Metric, params: dict[str, Any] | None = None) -> Pairs | Triangle:
    """Condensed distances, or rows under a metric."""
    y = y if hasattr(y, "shape") or metric == "gower" else np.asarray(y, np.float64)
    if len(np.shape(y)) == 1:
        return as_condensed(y)
    if isinstance(metric, str) and metric not in METRICS:  # SciPy has a few more, and many short names.
        from scipy.spatial.distance import pdist

        return as_condensed(pdist(y, metric))
    if metric not in ("precomputed", "gower") and y.shape[:1] == y.shape[1:] and not hasattr(y, "tocsr"):
        refuse_distance_matrix(square := np.asarray(y, np.float64))
        if len(square) == 2 and square[0, 1] == square[1, 0] > 0 and not square.diagonal().any():
            from scipy.cluster.hierarchy import ClusterWarning

            message = "y is taken as two points, but looks suspiciously like an uncondensed distance matrix."
            warnings.warn(message, ClusterWarning, stacklevel=3)
    return Space(y, metric, params).pairs()


def linkage(y: Any, method: str = "single", metric: Metric = "euclidean", optimal_ordering: bool = False) -> Table:
    """The exact tree of agglomerative clustering, as SciPy's merge table.

    Parameters
    ----------
    y : array, sparse matrix or data frame
        Rows of features, or the condensed distances that `scipy.spatial.distance.pdist` returns.
    method : {"single", "complete", "average", "weighted", "centroid", "median", "ward", "genie"}, default="single"
    metric : str or callable, default="euclidean"
        The distance between rows of features: any of SciPy's or of `leiju.metrics.pairwise_distances`. With
        "precomputed", y is a square matrix. Centroid, median and Ward linkage need Euclidean distances.
    optimal_ordering : bool, default=False
        Turn the branches so that neighbouring leaves are as near as can be. This takes SciPy's time and memory.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        Row i merges nodes `Z[i, 0]` and `Z[i, 1]` at height `Z[i, 2]` into node n + i, which has `Z[i, 3]` rows.

    Raises
    ------
    MemoryError
        If the method needs a matrix of distances that would not fit.

    Examples
    --------
    >>> from leiju import linkage
    >>> linkage([[0], [1], [5]], "average")
    array([[0. , 1. , 1. , 2. ],
           [2. , 3. , 4.5, 3. ]])
    """
    if method not in METHODS:
        raise ValueError(f"Invalid method: {method!r}. Give one of: {', '.join(METHODS)}.")
    if isinstance(metric, str) and metric not in METRICS and RULES.get(method, 0) >= WARD and np.ndim(y) == 2:
        raise ValueError(f"Method {method!r} requires the distance metric to be Euclidean, not {metric!r}.")
    source = read_source(y, metric)
    if isinstance(source, Pairs):
        check_metric(method, source, metric)
        if source.references.shape[0] < 2:
            raise ValueError("A tree needs at least two rows.")
    table = merge_table(agglomerate(source, method))
    if optimal_ordering:
        from scipy.cluster.hierarchy import optimal_leaf_ordering

        return optimal_leaf_ordering(table, (all_distances(source) if isinstance(source, Pairs) else source).values)
    return table
