"""Merging the closest pair of centres, one after another, in linear memory.

A pair is the concern of the younger cluster, or of both if they are of an age. So a union changes no key but its own:
the others stay lower bounds, and are renewed when they come first. The centres lie in a kd-tree whose boxes stretch
to follow them; the caller builds a new one when many are gone.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.kdtree import LEAF, MOST_LEVELS, Tree
from leiju.kernels.memory import load, load_one, scratch
from leiju.kernels.merging.rounds import Clusters, unite
from leiju.kernels.merging.rules import lightness
from leiju.kernels.merging.tournament import Tournament, enter, key_of, winner
from leiju.kernels.points import CHUNK, chunk
from leiju.kernels.vectors import bits, lowest_bit, maximum, min_lanes, multiply_add, splat, sum_lanes, where

Floats = NDArray[np.float64]


class Field(NamedTuple):
    """The clusters as a search reads them. `births` and `lights` fill whole leaves."""

    tree: Tree
    least_weights: Floats
    """Of each node. Weights only grow."""
    leaves: Floats
    """The centres, by leaf, column and place in the leaf."""
    births: Floats
    """When each cluster was made; infinity once it is gone."""
    lights: Floats
    tournament: Tournament


@inline
def _box_key(tree: Tree, node: int, centres: Floats, slot: int) -> float:
    total = splat(0.0, CHUNK)
    for column in range(0, centres.shape[1], CHUNK):
        values = chunk(centres, slot, column)
        gap = maximum(maximum(chunk(tree.lows, node, column) - values, values - chunk(tree.highs, node, column)), 0.0)
        total = multiply_add(gap, gap, total)
    return sum_lanes(total)


@kernel
def _renew(rule: int, field: Field, clusters: Clusters, slot: int) -> int:
    """Find a cluster's partner among those no younger, and return how many centres that met."""
    tree, centres, birth, own = field.tree, clusters.centres, field.births[slot], field.lights[slot]
    stack, depth, best, partner, met = scratch(MOST_LEVELS, np.intp), 1, np.inf, -1, 0
    stack[0], field.births[slot] = 0, np.inf
    while depth:
        depth -= 1
        node = load_one(stack, depth)
        lightest = lightness(rule, load_one(field.least_weights, node))
        if best < np.inf and _box_key(tree, node, centres, slot) >= best * (own + lightest):
            continue
        right = load_one(tree.rights, node)
        if right:
            beyond = load_one(centres, (slot, load_one(tree.columns, node))) > load_one(tree.cuts, node)
            near = right if beyond else node + 1
            stack[depth], stack[depth + 1] = node + 1 + right - near, near
            depth += 2
            continue
        for first in range(load_one(tree.starts, node), load_one(tree.stops, node), LEAF):
            squares, met = splat(0.0, LEAF), met + LEAF
            for column in range(centres.shape[1]):
                gap = load(field.leaves, (first // LEAF, column, 0), LEAF) - load_one(centres, (slot, column))
                squares = multiply_add(gap, gap, squares)
            both = load(field.lights, first, LEAF) + own
            better = (squares < both * best) & (load(field.births, first, LEAF) <= birth)
            if bits(better):
                keys = where(better, squares / both, np.inf)
                best = min_lanes(keys)
                partner = first + lowest_bit(bits(keys == best))
    field.births[slot], clusters.partners[slot] = birth, partner
    enter(field.tournament, slot, best)
    return met


@inline
def _move(field: Field, centres: Floats, slot: int) -> None:
    """Show a cluster's new centre in its leaf, and in the boxes above."""
    tree, node = field.tree, 0
    for column in range(centres.shape[1]):
        field.leaves[slot // LEAF, column, slot % LEAF] = centres[slot, column]
    while tree.rights[node]:
        node = tree.rights[node] if slot >= tree.starts[tree.rights[node]] else node + 1
        for column in range(centres.shape[1]):
            tree.lows[node, column] = min(tree.lows[node, column], centres[slot, column])
            tree.highs[node, column] = max(tree.highs[node, column], centres[slot, column])


@kernel
def merge_centres(
    start: int,
    stop: int,
    budget: int,
    rule: int,
    field: Field,
    clusters: Clusters,
    ends: NDArray[np.intp],
    keys: Floats,
) -> tuple[int, float]:
    """Make merges from `start` until `budget` centres were met. Returns the next number, and the mean met a search."""
    met, searches = 0, 0
    while start < stop and met < budget:
        a = winner(field.tournament)
        b = clusters.partners[a]
        if b >= 0 and field.births[b] <= field.births[a]:
            keys[start] = key_of(field.tournament, a)
            if clusters.weights[a] < clusters.weights[b]:
                a, b = b, a
            ends[start, 0], ends[start, 1] = clusters.names[b], clusters.names[a]
            start += 1
            unite(rule, clusters.centres, clusters.weights, a, b)
            field.births[a], field.births[b], field.lights[a] = start, np.inf, lightness(rule, clusters.weights[a])
            enter(field.tournament, b, np.inf)
            _move(field, clusters.centres, a)
        met, searches = met + _renew(rule, field, clusters, a), searches + 1
    return start, met / searches
