"""Density-based clustering validation (Moulavi, Jaskowiak, Campello, Zimek and Sander 2014)."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.distinct import among, distinct_points
from leiju.backends.neighbours import keys_of
from leiju.backends.pairs import Pairs, for_kernels
from leiju.backends.resolution import check_spread
from leiju.backends.spanning_tree import NO_DISTANCE, shortest_exits, spanning_tree_by_rank
from leiju.inputs import as_weights
from leiju.kernels.all_points_cores import all_points_cores
from leiju.kernels.distances import Euclidean
from leiju.kernels.threads import spans
from leiju.kernels.tiles import WIDTH, new_panel
from leiju.metrics.silhouette import encode_labels
from leiju.metrics.spaces import Metric, Space

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]


class _Interior(NamedTuple):
    """The rows of a cluster that are not leaves of its spanning tree, and the longest edge between two of them."""

    rows: Numbers
    keys: Floats
    sparseness: float


def _cores(pairs: Pairs, weights: Floats, dimensions: float) -> tuple[Floats, NDArray[np.bool_]]:
    """Each row's core distance, and whether it is the first of its copies."""
    rows, size, squares = for_kernels(pairs.references), len(weights), isinstance(pairs.distance, Euclidean)
    cores, firsts, exponent = np.empty(size), np.empty(size, np.intp), dimensions / 2 if squares else float(dimensions)
    pairs.run(
        lambda *span: all_points_cores(
            *span, pairs.distance, new_panel(rows), rows, weights, exponent, squares, cores, firsts
        ),
        spans(size, size * (0.5 + pairs.cycles()), WIDTH),
    )
    if not np.isfinite(cores).all():
        raise ValueError(NO_DISTANCE)
    return cores, firsts == np.arange(size)


def _by_value(rows: Any) -> Numbers:
    """An order that does not depend on how dense rows were given, so that neither rounding nor ties do."""
    if not isinstance(rows, np.ndarray):
        return np.arange(rows.shape[0])
    order = rows[:, 0].argsort()
    return order if np.diff(rows[order, 0]).all() else np.lexsort(rows.T[::-1])


def _interior(pairs: Pairs, members: Numbers, weights: Floats, dimensions: float) -> _Interior:
    """Most edges tie, being as long as a core distance. Those to the densest rows are preferred."""
    own = among(pairs, members)
    points = distinct_points(own, weights)
    order = _by_value(own.references[points.rows])
    members = members[points.rows[order]]
    cores, fresh = _cores(among(pairs, members), points.weights[order], dimensions)
    order = np.flatnonzero(fresh)[cores[fresh].argsort(kind="stable")]
    members, keys = members[order], keys_of(pairs.distance, cores[order])
    ends, lengths = spanning_tree_by_rank(among(pairs, members), keys)
    inner = np.bincount(ends.ravel(), minlength=len(members)) > 1
    between = inner[ends].all(axis=1)
    inner |= not inner.any()
    return _Interior(members[inner], keys[inner], (lengths[between] if between.any() else lengths).max(initial=0))


def density_validity(pairs: Pairs, labels: Numbers, weights: Floats, dimensions: float) -> float:
    """The score of labels from 0, with -1 for noise; NaN unless there are two clusters of more than one row."""
    check_spread(pairs)
    labels = np.where(weights > 0, labels, -1)
    order, masses, counts = labels.argsort(kind="stable"), np.bincount(labels + 1, weights), np.bincount(labels + 1)
    scored, stops = np.flatnonzero(((masses >= 2) | (counts >= 2))[1:]) + 1, counts.cumsum()
    if len(scored) < 2:
        return np.nan
    groups = (order[stops[label - 1] : stops[label]] for label in scored)
    rows, keys, sparseness = zip(
        *(_interior(pairs, group, weights[group], dimensions) for group in groups), strict=True
    )
    clusters = np.arange(len(scored)).repeat([len(part) for part in rows])
    separation = shortest_exits(among(pairs, np.concatenate(rows)), np.concatenate(keys), clusters)
    wider = np.maximum(separation, sparseness)
    return float((masses[scored] * (separation - sparseness) / np.where(wider > 0, wider, 1)).sum() / masses.sum())


def dbcv(
    X: Any,
    labels: Any,
    *,
    metric: Metric = "euclidean",
    sample_weight: Any = None,
    noise: Any = -1,
    dimensions: float | None = None,
    **params: Any,
) -> float:
    """How much denser clusters of any shape are than the gaps between them, from -1 to 1. Memory is linear.

    A cluster scores (b - a) / max(a, b), where a is the sparsest link inside it and b its densest link to another.
    The result is the mean over all rows, with 0 for noise and for a row that is alone in its cluster.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n, d), or (n, n) for "precomputed"
    labels : array of shape (n,)
    metric : str or callable, default="euclidean"
        As for `pairwise_distances`.
    sample_weight : array of shape (n,), optional
        Whole weights act as repeated rows.
    noise : label or None, default=-1
    dimensions : float, optional
        The dimension that densities are reckoned in: by default, the number of columns. "precomputed" needs it.
    **params
        The metric's own parameters.

    Examples
    --------
    >>> from leiju.metrics import dbcv
    >>> X = [[0], [1], [2], [3], [20], [21], [22], [23]]
    >>> round(dbcv(X, [0, 0, 0, 0, 1, 1, 1, 1]), 2), round(dbcv(X, [0, 0, 1, 1, 0, 0, 1, 1]), 2)
    (0.94, -0.86)
    """
    if dimensions is None and metric == "precomputed":
        raise ValueError("Precomputed distances do not tell how many dimensions the rows have: pass dimensions.")
    if dimensions is not None and not (isinstance(dimensions, Real) and 1 <= float(dimensions) < np.inf):
        raise ValueError(f"dimensions must be a number from 1, not {dimensions!r}.")
    space = Space(X, metric, params, weights=sample_weight)
    size = space.rows.shape[0]
    weights, labels = as_weights(sample_weight, size), encode_labels(labels, size, noise)
    weights = np.ones(size) if weights is None else weights
    score = density_validity(space.pairs(), labels, weights, dimensions or np.shape(X)[1])
    if np.isnan(score):
        raise ValueError("DBCV needs at least two clusters of more than one row, apart from noise.")
    return score
