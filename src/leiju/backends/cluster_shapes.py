"""The centroid and moments of each cluster, from which mean distances to it can be bounded or, for squares, read."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.backends.pairs import Pairs, distance_matrix, for_kernels
from leiju.kernels.cluster_bounds import Moments, bound_means, keys_to_centroids
from leiju.kernels.cluster_sums import Runs
from leiju.kernels.distances import BOXED, SQUARES, Distance, Euclidean, Haversine, Product, SquaredEuclidean
from leiju.kernels.threads import parallel_map, spans
from leiju.kernels.tiles import WIDTH, new_panel

Floats = NDArray[np.float64]

_EPSILON = np.finfo(np.float64).eps
_FEWEST_FOR_SPECTRUM = 200


class Shapes(NamedTuple):
    """Clusters in brief."""

    centroids: Any
    moments: Moments
    exact: bool
    """Whether the bounds are the mean distances themselves."""

    def bounds(self, distance: Distance, panel: Any, queries: Any, start: int, stop: int) -> Floats:
        """A lower bound on the mean distance for each cluster and each of these queries, then some padding."""
        lower = np.empty((self.centroids.shape[0], -((start - stop) // WIDTH) * WIDTH))
        bound_means(start, stop, distance, panel, queries, self.centroids, self.moments, lower)
        return lower


def has_shapes(pairs: Pairs) -> bool:
    """Whether centroids bound this distance, and are worth having: sparse rows have centroids far denser than they."""
    if sparse.issparse(pairs.references):
        return isinstance(pairs.distance, SquaredEuclidean)
    return isinstance(pairs.distance, BOXED) and getattr(pairs.distance, "p", 1) >= 1


def description_cost(pairs: Pairs, labels: NDArray[np.intp]) -> float:
    """The rough cost of `describe` and of every bound, as a share of the cost of all pairs."""
    (references, columns), queries = pairs.references.shape, pairs.queries.shape[0]
    sizes = np.bincount(labels + 1)[1:].astype(np.float64)
    large = sizes[sizes >= _FEWEST_FOR_SPECTRUM] if isinstance(pairs.distance, Euclidean | Haversine) else sizes[:0]
    side = np.minimum(large, columns)
    products = (side**2 * (np.maximum(large, columns) + 2 * side)).sum() / (2 * columns)
    return float(len(sizes) / references + (100 + products / references) / queries)


def _top_eigenvalue(offsets: Floats) -> float:
    """At least the top eigenvalue of `offsets.T @ offsets`, whose trace is 1: the 8-norm of all its eigenvalues."""
    matrix = np.ascontiguousarray(offsets.T) if len(offsets) > offsets.shape[1] else offsets
    for _ in range(3):
        matrix = distance_matrix(Pairs(Product(), matrix, matrix))
    return float(np.square(matrix).sum() ** (1 / 8))


def _squared_radii(rows: Any, centroids: Any, labels: NDArray[np.intp], pairs: Pairs) -> Floats:
    radii, rows = np.empty(len(labels)), for_kernels(rows)

    def measure(start: int, stop: int) -> None:
        keys_to_centroids(start, stop, Euclidean(), new_panel(rows), rows, centroids, labels, radii)

    pairs.run(measure, spans(len(labels), 40 * pairs.cycles(), WIDTH))
    return radii


@np.errstate(all="ignore")  # What overflows, or is 0 / 0, ends as a bound of zero.
def describe(pairs: Pairs, runs: Runs) -> Shapes:
    """The shapes of the clusters, each of which is one run of the references."""
    rows, edges = pairs.references, np.append(0, runs.stops)
    starts, sizes = edges[:-1], np.diff(edges)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    shares = runs.weights / runs.masses[labels]
    averaging = sparse.csr_array((shares, np.arange(len(labels)), edges))
    if sparse.issparse(rows):
        centroids = averaging @ rows
        centroids.sort_indices()
    else:  # From one member, so that the sums' rounding is small beside the spread, and equal rows are their centroid.
        centroids = rows[starts] + averaging @ (rows - np.repeat(rows[starts], sizes, axis=0))
    radii = _squared_radii(rows, for_kernels(centroids), labels, pairs)
    scatters, mean_radii = averaging @ radii, averaging @ np.sqrt(radii)

    # The mean distance from any point is at least half the mean radius, so a centroid that is out by some share of the
    # mean radius moves it by a few times that share.
    offsets = np.where(mean_radii > 0, np.sqrt((centroids**2).sum(axis=1)) / mean_radii, 0)
    summing = sizes * (np.sqrt(np.maximum.reduceat(radii, starts)) / mean_radii + offsets * sparse.issparse(rows))
    doubts = 64 * rows.shape[1] * _EPSILON * (offsets + np.where(mean_radii > 0, summing, 0))
    trusts, zeros = np.fmax(1 - 1e-6 - doubts, 0), np.zeros(len(sizes))

    if isinstance(pairs.distance, SquaredEuclidean):  # The mean square is the square to the centroid plus the scatter.
        exact = bool(offsets.max() * _EPSILON < 1e-12)
        return Shapes(for_kernels(centroids), Moments(scatters, zeros, zeros, zeros + 1 if exact else trusts), exact)
    if not isinstance(pairs.distance, SQUARES):
        return Shapes(for_kernels(centroids), Moments(zeros, zeros, zeros, trusts), False)

    def top_share(cluster: int) -> float:
        members = slice(edges[cluster], edges[cluster + 1])
        factors = np.sqrt(shares[members] / scatters[cluster])
        return _top_eigenvalue((rows[members] - centroids[cluster]) * factors[:, None])

    tops, large = zeros + 1, np.flatnonzero((sizes >= _FEWEST_FOR_SPECTRUM) & (scatters > 1e-290))
    tops[large] = parallel_map(top_share, large.tolist())
    wobbles = np.nan_to_num(scatters * np.sqrt(averaging @ (radii / scatters[labels] - 1) ** 2))
    return Shapes(for_kernels(centroids), Moments(scatters, 2 * np.sqrt(scatters * tops), wobbles, trusts), False)
