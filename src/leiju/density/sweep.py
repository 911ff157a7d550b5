"""What DBSCAN finds at every radius, from one mutual-reachability tree."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leiju.backends.pairs import Pairs
from leiju.density.radius import best_radius, cluster_counts
from leiju.density.reachability import Reachability, reachability
from leiju.density.reachability_graph import given_reachability
from leiju.hierarchy.agglomeration import refuse_distance_matrix
from leiju.inputs import as_matrix, as_weights
from leiju.metrics.spaces import Metric, Space

Floats = NDArray[np.float64]


class EpsSweep(NamedTuple):
    """Step functions of the radius: each entry holds from its `eps`, included, up to the next. The first `eps` is 0."""

    eps: Floats
    n_clusters: NDArray[np.intp]
    noise_share: Floats
    core_share: Floats
    """Read from share to radius, this is the k-distance curve."""
    suggested: float
    """The radius that `DBSCAN(eps="auto")` takes."""
    min_samples: int

    def at(self, eps: ArrayLike) -> tuple[Any, Any]:
        """The number of clusters and the share of noise at a radius, or at each of several."""
        if not np.all(np.greater_equal(eps, 0)):
            raise ValueError(f"eps must not be negative or NaN, but is {eps!r}.")
        steps = self.eps.searchsorted(np.asarray(eps), "right") - 1
        return self.n_clusters[steps], self.noise_share[steps]


def _weight_up_to(radii: Floats, values: Floats, weights: Floats) -> Floats:
    order = values.argsort()
    totals = np.concatenate([[0], weights[order].cumsum()])
    return totals[values[order].searchsorted(radii, "right")] / totals[-1]


def sweep_of(tree: Reachability, min_samples: int) -> EpsSweep:
    """The sweep of a tree that has its `borders`."""
    assert tree.borders is not None
    merges, weights = tree.table[:, 2], tree.points.weights
    radii = np.unique(np.concatenate([[0], tree.cores, tree.borders, merges]))
    radii = radii[radii < np.inf]
    counts = cluster_counts(tree, radii)
    members, cores = (_weight_up_to(radii, values, weights) for values in (tree.borders, tree.cores))
    return EpsSweep(radii, counts, 1 - members, cores, best_radius(tree, min_samples), min_samples)


def pick_eps(pairs: Pairs, min_samples: float, weights: Floats | None = None) -> float:
    """The radius for `DBSCAN(eps="auto")`, given the rows against themselves."""
    return best_radius(reachability(pairs, min_samples, weights), min_samples)


def eps_sweep(
    X: Any,
    min_samples: int = 5,
    *,
    metric: Metric = "euclidean",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Any = None,
) -> EpsSweep:
    """The number of clusters and the share of noise that `DBSCAN` gives at every radius, exactly and in one pass.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n, d), or (n, n) for "precomputed"
    min_samples, metric, metric_params, sample_weight
        As for `DBSCAN`. Border points are not noise, and shares go by weight.

    Returns
    -------
    EpsSweep
        `leiju.plot.eps_sweep` and `leiju.plot.k_distances` draw it.

    Examples
    --------
    >>> from leiju import eps_sweep
    >>> sweep = eps_sweep([[0], [1], [2], [10], [12], [14], [40], [90]], min_samples=3)
    >>> sweep.at([0.5, 1, 2, 8])
    (array([0, 1, 2, 1]), array([1.   , 0.625, 0.25 , 0.25 ]))
    """
    if not isinstance(min_samples, Integral) or min_samples < 1:
        raise ValueError(f"min_samples must be a whole number from 1, not {min_samples!r}.")
    if metric == "precomputed" and not metric_params:
        X = as_matrix(X, accept_sparse=True)
        tree = given_reachability(X, min_samples, as_weights(sample_weight, X.shape[0]), missing=np.inf, borders=True)
    else:
        refuse_distance_matrix(X)
        space = Space(X, metric, metric_params, weights=sample_weight)
        tree = reachability(space.pairs(), min_samples, as_weights(sample_weight, space.rows.shape[0]), borders=True)
    return sweep_of(tree, min_samples)
