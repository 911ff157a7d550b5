"""Merging the closest pair of centres, one after another, in linear memory.

A pair is the concern of the younger cluster, or of both if they are of an age. So a union changes no key but its own:
the others stay lower bounds, and are renewed when they come first. The centres lie in a kd-tree whose boxes stretch
to follow them; the caller builds a new one when many are gone.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Euclidean
from leiju.kernels.kdtree import LEAF, MOST_LEVELS, Tree
from leiju.kernels.memory import load, load_one, scratch
from leiju.kernels.merging.rounds import Clusters, unite
from leiju.kernels.merging.rules import lightness
from leiju.kernels.merging.tournament import Tournament, enter, key_of, winner
from leiju.kernels.points import CHUNK, chunk
from leiju.kernels.tiles import key_between
from leiju.kernels.vectors import (
    bits,
    convert,
    lane,
    lane_numbers,
    lowest_bit,
    maximum,
    min_lanes,
    multiply_add,
    splat,
    sum_lanes,
    where,
)

Floats = NDArray[np.float64]

_ROWS_A_COLUMN = 8  # A node with fewer is quicker to scan than to descend.
_LEAF_BITS = LEAF.bit_length() - 1


class Field(NamedTuple):
    """The clusters as a search reads them. `births` and `lights` fill whole leaves."""

    tree: Tree
    least_weights: Floats
    """Of each node. Weights only grow."""
    leaves: NDArray[np.float32]
    """The centres times `scale`, by leaf, column and place in the leaf. They only screen."""
    scale: float
    """A power of two that brings every value within 1."""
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


@inline
def _screen(field: Field, slot: int, first: int) -> Any:
    """The squares from a cluster to a leaf, in float32. Two sums advance together."""
    leaves, columns, leaf, home, place = (
        field.leaves,
        field.leaves.shape[1],
        first >> _LEAF_BITS,
        slot >> _LEAF_BITS,
        slot & LEAF - 1,
    )
    evens = odds = splat(np.float32(0), LEAF)
    for column in range(columns):
        gap = load(leaves, (leaf, column, 0), LEAF) - load_one(leaves, (home, column, place))
        evens, odds = odds, multiply_add(gap, gap, evens)
    return convert(evens + odds, np.float64)


@inline
def _margins(field: Field, centres: Floats, slot: int) -> tuple[float, float]:
    """A true square from centre x is at least its screened one times the first, less the second.

    Rounding moves the two centres by no more than s = |x| / 2**23 plus a share of their distance r, and
    (r + s)**2 <= r**2 (1 + 2**-10) + 1025 s**2. The last term allows for underflow.
    """
    columns, unit, length = centres.shape[1], 1 / field.scale, 0.0
    for column in range(columns):
        length += load_one(centres, (slot, column)) ** 2
    return unit * unit / (1 + 2.0**-9 + columns * 2.0**-22), length * 2.0**-35 + columns * 2.0**-125 * unit * unit


@kernel
def _renew(rule: int, field: Field, clusters: Clusters, slot: int) -> int:
    """Find a cluster's partner among those no younger, and return how many centres that met."""
    tree, centres, birth, own = field.tree, clusters.centres, field.births[slot], field.lights[slot]
    stack, depth, best, partner, met = scratch(MOST_LEVELS, np.intp), 1, np.inf, -1, 0
    stack[0], field.births[slot] = 0, np.inf
    shrink, slack = _margins(field, centres, slot)
    while depth:
        depth -= 1
        node = load_one(stack, depth)
        lightest = lightness(rule, load_one(field.least_weights, node))
        if best < np.inf and _box_key(tree, node, centres, slot) >= best * (own + lightest):
            continue
        right = load_one(tree.rights, node)
        if right and load_one(tree.stops, node) - load_one(tree.starts, node) > _ROWS_A_COLUMN * centres.shape[1]:
            beyond = load_one(centres, (slot, load_one(tree.columns, node))) > load_one(tree.cuts, node)
            near = right if beyond else node + 1
            stack[depth], stack[depth + 1] = node + 1 + right - near, near
            depth += 2
            continue
        for first in range(load_one(tree.starts, node), load_one(tree.stops, node), LEAF):
            squares, both, met = _screen(field, slot, first), load(field.lights, first, LEAF) + own, met + LEAF
            floors, open_ = squares * shrink - slack, load(field.births, first, LEAF) <= birth
            while bits(open_ & (floors < both * best)):
                ratios = where(open_, floors / both, np.inf)
                place = lowest_bit(bits(ratios == min_lanes(ratios)))
                key = key_between(Euclidean(1.0), centres, slot, centres, first + place) / lane(both, place)
                if key < best:
                    best, partner = key, first + place
                open_ &= lane_numbers(LEAF) != place
    field.births[slot], clusters.partners[slot] = birth, partner
    enter(field.tournament, slot, best)
    return met


@inline
def _move(field: Field, centres: Floats, slot: int) -> None:
    """Show a cluster's new centre in its leaf, and in the boxes above."""
    tree, node = field.tree, 0
    for column in range(centres.shape[1]):
        field.leaves[slot // LEAF, column, slot % LEAF] = centres[slot, column] * field.scale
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
