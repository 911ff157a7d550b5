"""Agglomeration in which only neighbours in a graph may merge."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.utils import check_array

from leiju.backends.neighbours import NeighbourIndex
from leiju.backends.pairs import Pairs, for_kernels
from leiju.backends.spanning_tree import Edges, in_batches
from leiju.hierarchy.agglomeration import genie
from leiju.hierarchy.vectors import near_zero
from leiju.kernels.distances import Euclidean
from leiju.kernels.merging.graph import Graph, link_all, measure_edges, merge_in_graph
from leiju.kernels.merging.rules import RULES, SINGLE, WARD
from leiju.kernels.merging.tournament import new_tournament
from leiju.kernels.threads import spans
from leiju.kernels.union_find import mark_joins

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

_MERGES_A_CALL = 5000


def read_graph(connectivity: Any, size: int) -> sparse.csr_array:
    """Which rows are neighbours: those with an entry other than zero, either way round."""
    graph = sparse.csr_array(
        check_array(connectivity, accept_sparse=["csr", "coo", "lil"], input_name="connectivity"), copy=True
    )
    if graph.shape != (size, size):
        raise ValueError(f"Wrong shape for connectivity matrix: {graph.shape} when X has {size} rows.")
    return (graph != 0) + (graph != 0).T


def _bridges(pairs: Pairs, parts: Numbers) -> list[Numbers]:
    """The closest pair of rows between every two parts of a graph."""
    order, bridges = parts.argsort(kind="stable"), []
    rows, parts, starts = pairs.references[order], parts[order], np.r_[0, np.bincount(parts).cumsum()]
    for part in range(1, len(starts) - 1):
        start, stop = starts[part : part + 2]
        across = pairs._replace(queries=rows[:start], references=rows[start:stop])
        gaps, partners = NeighbourIndex(across).nearest(across, 1)
        closest = np.lexsort((gaps[:, 0], parts[:start]))[starts[:part]]
        bridges.append(np.column_stack([order[closest], order[start + partners[closest, 0]]]))
    return bridges


def graph_edges(pairs: Pairs, graph: sparse.csr_array) -> tuple[Numbers, int]:
    """Each edge once, with bridges between the graph's parts; and how many parts there are."""
    count, parts = connected_components(graph, directed=False)
    if count > 1:
        warnings.warn(
            f"the number of connected components of the connectivity matrix is {count} > 1. Each two are joined at "
            "their closest rows, so that the tree is whole.",
            UserWarning,
            stacklevel=5,
        )
    ends = np.column_stack(sparse.triu(graph, 1, format="coo").coords)
    return np.concatenate([ends, *_bridges(pairs, parts)], dtype=np.intp), count


def _lengths(pairs: Pairs, ends: Numbers) -> Floats:
    lengths, rows = np.empty(len(ends)), for_kernels(pairs.references)
    pairs.run(
        lambda *span: measure_edges(*span, pairs.distance, rows, ends, lengths), spans(len(ends), 20 * pairs.cycles())
    )
    if not np.isfinite(lengths).all():
        raise ValueError(
            "Rows {} and {} are connected, but have no finite distance.".format(*ends[np.isfinite(lengths).argmin()])
        )
    return lengths


def agglomerate_along(ends: Numbers, pairs: Pairs, method: str, weights: Floats | None, gini_threshold: float) -> Edges:
    """The merges in order. Without centres, a linkage counts only the distances along edges, as in scikit-learn."""
    size, rule = pairs.references.shape[0], RULES.get(method, SINGLE)
    if rule == SINGLE:
        edges, kept = Edges(ends, _lengths(pairs, ends)).sorted(), np.empty(len(ends), bool)
        mark_joins(np.arange(size), edges.ends, kept)
        tree = Edges(edges.ends[kept], edges.lengths[kept])
        return genie(tree, gini_threshold, weights) if method == "genie" else tree
    if rule < WARD:
        centres, keys = np.empty((size, 0)), _lengths(pairs, ends)
    elif isinstance(pairs.distance, Euclidean) and isinstance(pairs.references, np.ndarray):
        centres, keys = near_zero(pairs.references), np.empty(len(ends))
    else:
        raise ValueError(f"With connectivity, {method!r} linkage needs dense rows of features.")
    heads, links = np.full((2, size), -1)
    weights, tournament = np.ones(size) if weights is None else weights.copy(), new_tournament(size)
    graph = Graph(ends.flatten(), np.empty(ends.size, np.intp), keys, heads, links, centres, weights, tournament)
    link_all(rule, graph)
    ends, keys = in_batches(size, _MERGES_A_CALL, merge_in_graph, rule, graph)
    return Edges(ends, np.sqrt(keys) * pairs.distance.unit if rule >= WARD else keys)
