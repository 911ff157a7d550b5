"""Which way to a tree suits a linkage and an input. The way never changes the tree, except among ties."""

import math

import numpy as np
from numpy.typing import NDArray

from leiju.backends.pairs import Pairs, extent
from leiju.backends.spanning_tree import NO_DISTANCE, Edges, spanning_tree, spanning_tree_of
from leiju.hierarchy.matrix import all_distances, copy_of, merge_matrix
from leiju.hierarchy.vectors import merge_vectors
from leiju.kernels.distances import BOXED, Euclidean, NanEuclidean
from leiju.kernels.given_distances import Precomputed
from leiju.kernels.merging.genie import Census, order_edges
from leiju.kernels.merging.rules import CENTROID, RULES, SINGLE, WARD
from leiju.kernels.merging.triangle import Triangle

Floats = NDArray[np.float64]

METHODS = (*RULES, "genie")
GINI_THRESHOLD = 0.3

_FEWEST_FOR_VECTORS = 500
_MOST_GENIE_WEIGHT = 10**8


def check_metric(method: str, pairs: Pairs, metric: object) -> None:
    """Centres mean something only in Euclidean space. Given distances are taken on trust."""
    if RULES.get(method, SINGLE) >= WARD and not isinstance(pairs.distance, Euclidean | Precomputed):
        raise ValueError(
            f"Method {method!r} requires the distance metric to be Euclidean, not {metric!r}: it can only work with "
            "euclidean distances. 'average' and 'complete' take any metric."
        )


def refuse_distance_matrix(X: object) -> None:
    """Raise a ValueError if what is meant to be rows of features has all the marks of a matrix of distances."""
    if not isinstance(X, np.ndarray) or X.ndim != 2 or not X.shape[0] == X.shape[1] > 2 or X.dtype.kind not in "iuf":
        return
    rounding = 1e-6 * float(X[0].max())
    if (
        np.abs(X.diagonal()).max() <= rounding
        and X.min() >= -rounding
        and X.any()
        and np.allclose(X, X.T, atol=rounding)
    ):
        raise ValueError(
            "X looks like a square distance matrix: it is symmetric, with zeros on the diagonal. Pass "
            "metric='precomputed'. If its rows really are points, add a column of zeros."
        )


def _as_triangle(pairs: Pairs) -> Triangle:
    matrix, kept = pairs.distance.matrix, pairs.references[:, 0].astype(np.intp)
    return Triangle.square(np.asarray(matrix if len(kept) == len(matrix) else matrix[np.ix_(kept, kept)], np.float64))


def genie(tree: Edges, threshold: float, weights: Floats | None) -> Edges:
    """A spanning tree's edges in Genie's order. A merge's height is the least gap between any two clusters then."""
    size, zeros = len(tree.lengths) + 1, int(tree.lengths.searchsorted(0, "right"))
    weights = np.ones(size) if weights is None or weights.min() == weights.max() else weights
    if weights.sum() > max(size, _MOST_GENIE_WEIGHT) or (weights != weights.round()).any():
        raise ValueError(f"Genie counts rows, so weights must be whole numbers, up to {_MOST_GENIE_WEIGHT:,} in all.")
    room, order = int(weights.sum()) + 1, np.empty(size - 1, np.intp)
    census = Census(np.arange(size), weights.astype(np.intp), np.zeros(room, np.intp), np.zeros((room, 2), np.intp))
    order_edges(tree.ends, zeros, float(threshold), census, np.arange(1, size + 1) % size, order)
    return Edges(tree.ends.take(order, axis=0), np.minimum.accumulate(tree.lengths[order[::-1]])[::-1].copy())


def _merges(rule: int, source: Pairs | Triangle, weights: Floats | None) -> tuple[Edges, float]:
    """The merges in order; and for the rules on squares, the unit of the keys' roots."""
    squared = rule >= WARD
    if isinstance(source, Triangle):
        unit = math.ldexp(1.0, max(math.frexp(extent(source.values)[0])[1] - 1, -1022)) if squared else 1.0
        return merge_matrix(rule, copy_of(source, 1 / unit, squared=squared), weights), unit
    distance, dense = source.distance, isinstance(source.references, np.ndarray)
    unit = distance.unit if squared else 1.0
    if (
        dense
        and len(source.references) >= _FEWEST_FOR_VECTORS
        and isinstance(distance, BOXED)
        and getattr(distance, "p", 1) >= 1
    ):
        return merge_vectors(rule, source, weights), unit
    triangle = all_distances(source, squared=squared)
    if isinstance(distance, NanEuclidean) and np.isnan(triangle.values).any():
        raise ValueError(NO_DISTANCE)
    return merge_matrix(rule, triangle, weights), unit


def agglomerate(
    source: Pairs | Triangle, method: str, weights: Floats | None = None, gini_threshold: float = GINI_THRESHOLD
) -> Edges:
    """The merges of some rows of positive weight, in order, as `merge_table` takes them."""
    if isinstance(source, Pairs) and isinstance(source.distance, Precomputed):
        source = _as_triangle(source)
    rule = RULES.get(method, SINGLE)
    if rule == SINGLE:
        # A Python metric is too dear to call twice.
        if isinstance(source, Pairs) and (source.owner is not None or source.references.shape[0] < _FEWEST_FOR_VECTORS):
            source = all_distances(source)
        tree = spanning_tree_of(source) if isinstance(source, Triangle) else spanning_tree(source)
        return genie(tree, gini_threshold, weights) if method == "genie" else tree
    (ends, keys), unit = _merges(rule, source, weights)
    keys = np.maximum.accumulate(keys) if rule < CENTROID else keys  # Here only rounding can make a height fall.
    return Edges(ends, np.sqrt(keys) * unit if rule >= WARD else keys)
