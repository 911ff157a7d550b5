"""The matrix of distances between two sets of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.pairs import distance_matrix
from leiju.inputs import as_matrix
from leiju.kernels.given_distances import Callback
from leiju.metrics.spaces import Metric, Space, canonical, checked_codes, checked_distances
from leiju.partitions.kinds import refuse_partitioned

_KEEP_FLOAT32 = ("euclidean", "cosine", "haversine", "nan_euclidean")


def pairwise_distances(
    X: Any, Y: Any = None, metric: Metric = "euclidean", *, n_jobs: int | None = None, dtype: Any = None, **params: Any
) -> NDArray[Any]:
    """The distance from each row of X to each row of Y, computed in float64 from their differences.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n, d)
    Y : array, sparse matrix or data frame of shape (m, d), optional
        By default X, and the result is symmetric.
    metric : str or callable, default="euclidean"
        Any of scikit-learn's names, "gower", or a function of two rows.
    n_jobs : int, optional
        It cannot change the answer, and has no effect: all the cores allowed are used.
    dtype : float32 or float64, optional
        The type to write computed distances in.
    **params
        The metric's own parameters, such as `p` for "minkowski".

    Returns
    -------
    ndarray of shape (n, m)
        Float32 where scikit-learn's is: for float32 rows under "euclidean", "cosine", "haversine" or "nan_euclidean".

    Examples
    --------
    >>> from leiju.metrics import pairwise_distances
    >>> pairwise_distances([[1e9, 0], [1e9 + 3, 4]], [[1e9, 0]])
    array([[0.],
           [5.]])
    """
    refuse_partitioned("pairwise_distances", X, Y)
    metric, Y = canonical(metric), None if Y is X else Y
    if metric != "gower":
        X, Y = (rows if rows is None else as_matrix(checked_codes(rows, metric), accept_sparse=True) for rows in (X, Y))
    if metric == "precomputed":
        wanted = (X if Y is None else Y).shape[0]
        if X.shape[1] != wanted:
            raise ValueError(f"Precomputed distances to {wanted} rows need as many columns, not {X.shape[1]}.")
        return checked_distances(X)
    single = metric in _KEEP_FLOAT32 and X.dtype == np.float32 and (Y is None or Y.dtype == np.float32)
    dtype = dtype or (np.float32 if single else np.float64)
    if Y is None:
        return distance_matrix(Space(X, metric, params).pairs(), dtype)
    if metric in ("seuclidean", "mahalanobis") and not params:
        raise ValueError(f"Between two sets of rows, {metric!r} needs its {'V' if metric == 'seuclidean' else 'VI'}.")
    pairs = Space(Y, metric, params, beside=X).against(X, alike=False)
    if isinstance(pairs.distance, Callback):  # It tells its two sides apart, so they cannot change places.
        return distance_matrix(pairs).T.copy()
    return distance_matrix(pairs.swapped(), dtype)
