"""How tight each cluster is, and how far from the others."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from leiju.backends.mean_distances import mean_distances
from leiju.inputs import as_weights
from leiju.metrics.silhouette import encode_labels
from leiju.metrics.spaces import Metric, Space

Floats = NDArray[np.float64]

_MEANS_AT_ONCE = 2**21


class ClusterDistances(NamedTuple):
    """An entry for each cluster."""

    labels: NDArray[Any]
    sizes: Floats
    """The number of rows, or their weight."""
    within: Floats
    """The mean distance between two of its rows; 0 for a single row."""
    between: Floats
    """The mean distance to the rows of the nearest other cluster; infinite if there is none."""
    nearest: NDArray[Any]
    """That cluster's label."""
    matrix: Floats
    """The mean distance between each two clusters, with `within` on the diagonal."""


def cluster_distances(
    X: Any, labels: Any, *, metric: Metric = "euclidean", sample_weight: Any = None, noise: Any = None, **params: Any
) -> ClusterDistances:
    """The mean distances within each cluster and between each two, exactly and without a matrix of all the rows.

    Parameters
    ----------
    X, labels, metric, sample_weight, noise, **params
        As for `silhouette_samples`.

    Returns
    -------
    ClusterDistances
        `labels`, `sizes`, `within`, `between`, `nearest` and `matrix`.

    Examples
    --------
    >>> from leiju.metrics import cluster_distances
    >>> found = cluster_distances([[0], [2], [10], [14], [50]], ["a", "a", "b", "b", "c"])
    >>> found.within.tolist(), found.between.tolist(), found.nearest.tolist()
    ([2.0, 4.0, 0.0], [11.0, 11.0, 38.0], ['b', 'a', 'b'])
    """
    space = Space(X, metric, params, weights=sample_weight)
    codes, given = encode_labels(labels, space.rows.shape[0], noise), as_weights(sample_weight, space.rows.shape[0])
    weights = np.ones(len(codes)) if given is None else given
    kept = np.flatnonzero((codes >= 0) & (weights > 0))
    if not len(kept):
        raise ValueError("There are no clusters: every row is noise or has no weight.")
    _, firsts, codes = np.unique(codes[kept], return_index=True, return_inverse=True)
    names, pairs, weights = column_or_1d(labels)[kept[firsts]], space.take(kept).pairs(), weights[kept]

    sizes, sums = np.bincount(codes, weights).astype(np.float64), np.zeros((len(names), len(names)))
    step = max(_MEANS_AT_ONCE // len(names), 64)
    for start in range(0, len(kept), step):
        some = slice(start, start + step)
        means = mean_distances(pairs._replace(queries=pairs.queries[some]), codes, weights)
        for cluster, column in enumerate(means.T):
            sums[:, cluster] += np.bincount(codes[some], weights[some] * column, len(names))
    if not np.isfinite(sums).all():
        raise ValueError("Some distances are infinite or undefined, as between rows with no column known in both.")
    matrix = sums / sizes[:, None]
    matrix = (matrix + matrix.T) / 2
    # As in the silhouette, a row is not paired with one copy of itself.
    others = sizes**2 - np.bincount(codes, weights * np.minimum(weights, 1))
    within = np.divide(matrix.diagonal() * sizes**2, others, out=np.zeros(len(names)), where=others > 1e-12 * sizes**2)
    np.fill_diagonal(matrix, np.inf)
    between, nearest = matrix.min(axis=1), names[matrix.argmin(axis=1)]
    np.fill_diagonal(matrix, within)
    return ClusterDistances(names, sizes, within, between, nearest, matrix)
