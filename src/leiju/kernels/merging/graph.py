"""Merging along the edges of a graph: only clusters that an edge joins may merge."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance, Euclidean
from leiju.kernels.memory import load, store
from leiju.kernels.merging.rounds import unite
from leiju.kernels.merging.rules import WARD, combine, lightness
from leiju.kernels.merging.tournament import Tournament, enter, key_of, winner
from leiju.kernels.tiles import between, key_between

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

_DROPPED = -1.0


class Graph(NamedTuple):
    """Edge e has the halves 2e and 2e + 1, each in the linked list of the cluster that it starts from."""

    targets: Numbers
    nexts: Numbers
    keys: Floats
    heads: Numbers
    links: Numbers
    """For each cluster, the half that last led to it in a merge."""
    centres: Floats
    weights: Floats
    tournament: Tournament
    """For each cluster, the least key that its edges had when last read. The younger end of an edge knows it best."""


@kernel
def measure_edges(start: int, stop: int, distance: Distance, rows: Any, ends: Numbers, lengths: Floats) -> None:
    """The distance along some edges."""
    for edge in range(start, stop):
        lengths[edge] = between(distance, rows, ends[edge, 0], rows, ends[edge, 1])


@inline
def _link(rule: int, graph: Graph, cluster: int, half: int) -> None:
    other = graph.targets[half]
    graph.nexts[half], graph.heads[cluster], graph.targets[half ^ 1] = graph.heads[cluster], half, cluster
    if rule >= WARD:
        both = lightness(rule, graph.weights[cluster]) + lightness(rule, graph.weights[other])
        graph.keys[half >> 1] = key_between(Euclidean(1.0), graph.centres, cluster, graph.centres, other) / both


@kernel
def link_all(rule: int, graph: Graph) -> None:
    """Make the lists, from heads of -1."""
    for half in range(len(graph.targets)):
        _link(rule, graph, graph.targets[half ^ 1], half)


@inline
def _merge(rule: int, graph: Graph, a: int, b: int) -> None:
    """Give b the edges of both. Two edges to one cluster become one; without centres, a lone edge stays as it is."""
    lists, first, second = (graph.heads[b], graph.heads[a]), graph.weights[a], graph.weights[b]
    unite(rule, graph.centres, graph.weights, b, a)
    graph.heads[a] = graph.heads[b] = -1
    for side in range(2):
        half = lists[side]
        while half >= 0:
            other, edge, following = graph.targets[half], half >> 1, graph.nexts[half]
            twin = graph.links[other]
            if graph.keys[edge] == _DROPPED or other in (a, b):
                graph.keys[edge] = _DROPPED
            elif side and twin >= 0 and graph.targets[twin ^ 1] == b and graph.keys[twin >> 1] != _DROPPED:
                if rule < WARD:
                    to_a, to_b = load(graph.keys, edge, 1), load(graph.keys, twin >> 1, 1)
                    store(graph.keys, twin >> 1, combine(rule, to_a, to_b, 0.0, first, second, to_a))
                graph.keys[edge] = _DROPPED
            else:
                graph.links[other] = half
                _link(rule, graph, b, half)
            half = following
    enter(graph.tournament, a, np.inf)


@inline
def _shortest(graph: Graph, cluster: int) -> tuple[float, int]:
    best, partner, half = np.inf, -1, graph.heads[cluster]
    while half >= 0:
        if 0 <= graph.keys[half >> 1] < best:
            best, partner = graph.keys[half >> 1], graph.targets[half]
        half = graph.nexts[half]
    return best, partner


@kernel
def merge_in_graph(start: int, stop: int, rule: int, graph: Graph, ends: Numbers, keys: Floats) -> int:
    """Make the merges numbered from `start`, and return the number of the next. It stops short at an infinite key."""
    while start < stop and graph.tournament[1] < np.inf:
        b = winner(graph.tournament)
        key, a = _shortest(graph, b)
        if key <= key_of(graph.tournament, b):
            ends[start, 0], ends[start, 1], keys[start] = a, b, key
            start += 1
            _merge(rule, graph, a, b)
            key = _shortest(graph, b)[0]
        enter(graph.tournament, b, key)
    return start
