"""Scores from the clusters' means, and the scatter about them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.inputs import as_matrix, as_weights, check_finite
from leiju.kernels.memory import read_only
from leiju.kernels.scatter import add_distances, add_offsets
from leiju.kernels.threads import parallel_map
from leiju.metrics.pairwise import pairwise_distances
from leiju.metrics.silhouette import encode_labels

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]

_PARTS = 8
_CELLS_A_PART = 200_000
_MEANS_AT_ONCE = 1024


class Scatter(NamedTuple):
    """Each cluster that holds some weight."""

    masses: Floats
    means: Floats
    """Measured from some one of the rows, if those are dense."""
    squares: Floats
    """The weighted sum of the squared distances from the mean."""
    radii: Floats
    """The weighted mean of those distances."""

    def between(self) -> float:
        """The weighted sum of squares of the means about the mean of all."""
        offsets = self.means - np.einsum("k,kd->d", self.masses, self.means) / self.masses.sum()
        return float(np.einsum("k,kd,kd->", self.masses, offsets, offsets))

    def calinski_harabasz(self) -> float:
        """The score of two or more clusters; infinite if there is no scatter within them."""
        k, within = len(self.masses), self.squares.sum()
        return float(self.between() / within * (self.masses.sum() - k) / (k - 1)) if within else np.inf

    def davies_bouldin(self) -> float:
        """The score of two or more clusters. Those whose means coincide are not compared."""
        worst = np.empty(len(self.masses))
        for start in range(0, len(worst), _MEANS_AT_ONCE):
            some = slice(start, start + _MEANS_AT_ONCE)
            apart = pairwise_distances(self.means[some], self.means)
            apart[apart == 0] = np.inf
            worst[some] = ((self.radii[some, None] + self.radii) / apart).max(axis=1)
        return float(worst.mean())


def scatter_of(X: Any, labels: Labels, weights: Floats) -> Scatter:
    """The clusters of a checked matrix under encoded labels, in which -1 is no cluster."""
    masses = np.bincount(labels + 1, weights)[1:].astype(np.float64)
    if not masses.all() or not weights.all():
        labels = np.where((weights > 0) & (labels >= 0), np.r_[(masses > 0).cumsum(), 0][labels] - 1, -1)
        masses = masses[masses > 0]
    if sparse.issparse(X):
        return _sparse_scatter(X, labels, weights, masses)
    members = np.empty(len(masses) + 1, np.intp)
    members[labels] = np.arange(len(labels))
    anchors = X[members[:-1]].astype(np.float64)
    shifts = _summed(add_offsets, X, labels, weights, anchors, X.shape[1]) / masses[:, None]
    squares, lengths = _summed(add_distances, X, labels, weights, anchors + shifts, 2).T
    return Scatter(masses, anchors - anchors[:1] + shifts, squares, lengths / masses)


def _summed(add: Any, X: Any, labels: Labels, weights: Floats, about: Floats, width: int) -> Floats:
    """The parts are fixed by the input and added in order, so the sums do not depend on the threads."""
    step = -(-len(X) // max(min(X.size // max(_CELLS_A_PART, 4 * about.size), _PARTS), 1))

    def part(start: int) -> Floats:
        sums = np.zeros((len(about), width))
        add(*(read_only(values[start : start + step]) for values in (X, labels, weights)), about, sums)
        return sums

    return sum(parallel_map(part, list(range(0, len(X), step))), np.zeros(()))


def _sparse_scatter(X: Any, labels: Labels, weights: Floats, masses: Floats) -> Scatter:
    kept = np.flatnonzero(labels >= 0)
    rows, labels, weights = sparse.csr_array(X[kept], dtype=np.float64), labels[kept], weights[kept]
    means = (sparse.csr_array((weights / masses[labels], (labels, np.arange(len(kept))))) @ rows).toarray()
    owners = np.arange(len(kept)).repeat(np.diff(rows.indptr))
    at_entries = means[labels[owners], rows.indices]
    squares = np.bincount(owners, rows.data * (rows.data - 2 * at_entries), len(kept)) + (means**2).sum(axis=1)[labels]
    squares = squares.clip(0)
    radii = np.bincount(labels, weights * np.sqrt(squares)) / masses
    return Scatter(masses, means, np.bincount(labels, weights * squares).astype(np.float64), radii)


def _checked_scatter(X: Any, labels: Any, sample_weight: Any, noise: Any) -> Scatter:
    X = as_matrix(X, accept_sparse=True)
    labels, given = encode_labels(labels, X.shape[0], noise), as_weights(sample_weight, X.shape[0])
    weights = np.ones(len(labels)) if given is None else np.ascontiguousarray(given)
    clusters = np.count_nonzero(np.bincount(labels + 1, weights)[1:])
    if not 1 < clusters < np.ceil(weights[labels >= 0]).sum():
        raise ValueError(f"Number of labels is {clusters}. Valid values are 2 to n_samples - 1 (inclusive).")
    with np.errstate(invalid="ignore", over="ignore"):
        scatter = scatter_of(X, labels, weights)
    if not np.isfinite(scatter.squares).all():
        check_finite(X)
        raise ValueError("X holds values too large to square in float64. Divide it by a constant.")
    return scatter


def calinski_harabasz_score(X: Any, labels: Any, *, sample_weight: Any = None, noise: Any = None) -> float:
    """The scatter between the clusters over that within them, each by its degrees of freedom. Higher is better.

    As in scikit-learn, it is 1 if there is no scatter within them (Calinski and Harabasz 1974).

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n, d)
    labels : array of shape (n,)
    sample_weight : array of shape (n,), optional
        Numbers of rows: their sum sets the degrees of freedom.
    noise : label, optional
        Rows with this label, usually -1, are left out.

    Examples
    --------
    >>> from leiju.metrics import calinski_harabasz_score
    >>> calinski_harabasz_score([[0], [1], [10], [11]], [0, 0, 1, 1])
    200.0
    """
    scatter = _checked_scatter(X, labels, sample_weight, noise)
    if scatter.masses.sum() <= len(scatter.masses):
        raise ValueError("The weights count as numbers of rows, so they must add up to more than the clusters number.")
    return scatter.calinski_harabasz() if scatter.squares.any() else 1.0


def davies_bouldin_score(X: Any, labels: Any, *, sample_weight: Any = None, noise: Any = None) -> float:
    """How much each cluster overlaps with its worst neighbour, on average. Lower is better.

    The overlap of two is the sum of their mean radii over the distance between their means (Davies and Bouldin 1979).

    Parameters
    ----------
    X, labels, sample_weight, noise
        As for `calinski_harabasz_score`.

    Examples
    --------
    >>> from leiju.metrics import davies_bouldin_score
    >>> davies_bouldin_score([[0], [1], [10], [11]], [0, 0, 1, 1])
    0.1
    """
    return _checked_scatter(X, labels, sample_weight, noise).davies_bouldin()
