"""A round of merging for the linkages in which no union is nearer to a third cluster than both its parts were.

Then two clusters that are nearest to each other will merge whatever happens elsewhere, so all such pairs can merge at
once, and the other clusters keep their partners unless those merged (Bruynooghe 1977).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance
from leiju.kernels.kdtree import LEAF, MOST_LEVELS, Tree, box_keys
from leiju.kernels.memory import gather, load, load_one, scratch, store, store_first
from leiju.kernels.merging.members import Members, linkage_between
from leiju.kernels.merging.rules import WARD, lightness, share_of
from leiju.kernels.merging.walk import descend, is_home, new_home
from leiju.kernels.points import CHUNK, chunk
from leiju.kernels.tiles import DEPTH, WIDTH, fill_keys, pack
from leiju.kernels.vectors import bits, lowest_bit, maximum, minimum, splat, where

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]


class Clusters(NamedTuple):
    """The clusters that are left."""

    centres: Floats
    weights: Floats
    names: Numbers
    """One row of each, which stands for it in the list of merges."""
    keys: Floats
    """The key to the partner, or a lower bound on all its keys if the partner is -1."""
    partners: Numbers


class Gauge(NamedTuple):
    """Clusters whose linkage is v have centres whose key is at most `(v / unit) ** power`, by Jensen's inequality."""

    unit: float
    power: float


@inline
def unite(rule: int, centres: Floats, weights: Floats, kept: int, gone: int) -> None:
    """Give one cluster the centre and the weight of its union with another."""
    heavy, light = (kept, gone) if weights[kept] >= weights[gone] else (gone, kept)
    share = share_of(rule, weights[light], weights[heavy])
    for column in range(centres.shape[1]):
        centres[kept, column] = centres[heavy, column] + (centres[light, column] - centres[heavy, column]) * share
    weights[kept] += weights[gone]


class _Lanes(NamedTuple):
    limits: Floats
    """The key beyond which a pair of centres is of no interest."""
    keys: Floats
    partners: Numbers


@inline
def _meet_centres(rule: int, panel: Any, first: int, count: int, clusters: Clusters, own: Any, lanes: _Lanes) -> None:
    numbers, keys, partners = (
        load(panel.numbers, 0, WIDTH),
        load(lanes.limits, 0, WIDTH),
        load(lanes.partners, 0, WIDTH),
    )
    for j in range(count):
        squares, both = load(panel.tile, (j, 0), WIDTH), own + lightness(rule, load_one(clusters.weights, first + j))
        better = (squares < keys * both) & (numbers != first + j)
        if bits(better):
            keys, partners = where(better, squares / both, keys), where(better, first + j, partners)
    store(lanes.limits, 0, keys)
    store(lanes.keys, 0, keys)
    store(lanes.partners, 0, partners)


@inline
def _meet_members(
    rule: int, distance: Distance, panel: Any, first: int, count: int, members: Members, gauge: Gauge, lanes: _Lanes
) -> int:
    measured = 0
    for j in range(count):
        near = load(panel.tile, (j, 0), WIDTH) < load(lanes.limits, 0, WIDTH)
        hits = bits(near & (load(panel.numbers, 0, WIDTH) != first + j))
        while hits:
            lane, hits = lowest_bit(hits), hits & (hits - 1)
            value, pairs = linkage_between(rule, distance, members, panel.numbers[lane], first + j, lanes.keys[lane])
            measured += pairs + 2
            if value < lanes.keys[lane]:
                lanes.keys[lane], lanes.partners[lane] = value, first + j
                lanes.limits[lane] = (value / gauge.unit) ** gauge.power
    return measured


@kernel
def find_partners(
    chosen: Numbers,
    rule: int,
    distance: Distance,
    panel: Any,
    tree: Tree,
    least_weights: Floats,
    clusters: Clusters,
    members: Members | None,
    gauge: Gauge,
) -> tuple[int, int]:
    """Find the nearest cluster to the chosen ones. Returns how many centres the panels met, and pairs of members.

    `tree` is over the centres, in their order. `members` are for the linkages that centres only bound.
    """
    stack, met, measured = scratch(MOST_LEVELS, np.intp), 0, 0
    lanes = _Lanes(scratch(WIDTH, np.float64), scratch(WIDTH, np.float64), scratch(WIDTH, np.intp))
    for top in range(0, len(chosen), WIDTH):
        count = min(WIDTH, len(chosen) - top)
        for lane in range(WIDTH):
            panel.numbers[lane] = chosen[top + min(lane, count - 1)]
            lanes.limits[lane], lanes.keys[lane], lanes.partners[lane] = np.inf if lane < count else -1, np.inf, -1
        pack(distance, panel, tree.rows, count)
        own = 0.5 / gather(clusters.weights, load(panel.numbers, 0, WIDTH)) if rule == WARD else splat(0.5, WIDTH)
        stack[0], depth, lane = 0, 1, 0
        while depth:
            if lane < count:
                start, lane = new_home(panel, lane), lane + 1
                stop = min(start + LEAF, len(tree.rows)) if start >= 0 else start
            else:
                depth -= 1
                node = load_one(stack, depth)
                limits = load(lanes.limits, 0, WIDTH) * (own + lightness(rule, load_one(least_weights, node)))
                needy = bits(box_keys(distance, tree, node, panel.values) < limits)
                start, stop = load_one(tree.starts, node), load_one(tree.stops, node)
                if needy and load_one(tree.rights, node):
                    depth = descend(tree, node, panel, needy, stack, depth)
                    continue
                if not needy or (node and is_home(panel, start)):
                    continue
            met += stop - start
            for first in range(start, stop, DEPTH):
                size = fill_keys(distance, panel, tree.rows, first, stop)
                if members is None:
                    _meet_centres(rule, panel, first, size, clusters, own, lanes)
                else:
                    measured += _meet_members(rule, distance, panel, first, size, members, gauge, lanes)
        for lane in range(count):
            clusters.keys[chosen[top + lane]] = lanes.keys[lane]
            clusters.partners[chosen[top + lane]] = lanes.partners[lane]
    return met, measured


@kernel
def pair_off(rule: int, clusters: Clusters, heirs: Numbers, shares: Floats, ends: Numbers, keys: Floats) -> int:
    """Merge each cluster with its partner if that has none nearer, and return the number of merges.

    `heirs` starts as -1. A merged cluster gets there the slot of its union, the earlier of the two; and in `shares`,
    unless that is empty, what it counts for in the union.
    """
    count, weights = 0, clusters.weights
    for a in range(len(heirs)):
        b = clusters.partners[a]
        if b >= 0 and (heirs[a] < 0) & (heirs[b] < 0) & (clusters.keys[b] >= clusters.keys[a]):
            heirs[a] = heirs[b] = min(a, b)
            if len(shares):
                shares[a], shares[b] = share_of(rule, weights[a], weights[b]), share_of(rule, weights[b], weights[a])
            ends[count, 0], ends[count, 1], keys[count] = clusters.names[a], clusters.names[b], clusters.keys[a]
            unite(rule, clusters.centres, weights, min(a, b), max(a, b))
            count += 1
    return count


@kernel
def close_ranks(tree: Tree, clusters: Clusters, heirs: Numbers) -> None:
    """Move the clusters up over the slots that `pair_off` emptied, and fit the tree, whose leaves shrink, around them.

    `heirs` gets each old cluster's new slot.
    """
    (centres, weights, names, keys, partners), count = clusters, 0
    for a in range(len(heirs)):
        merged = max(load_one(heirs, a), heirs[load_one(partners, a)]) >= 0
        store(partners, a, splat(-1 if merged else load_one(partners, a), 1))
    for node in range(len(tree.starts)):
        if tree.rights[node] == 0:
            first = count
            for a in range(tree.starts[node], tree.stops[node]):
                heir = load_one(heirs, a)
                for column in range(centres.shape[1]):
                    store(centres, (count, column), load(centres, (a, column), 1))
                weights[count], names[count], keys[count], partners[count] = weights[a], names[a], keys[a], partners[a]
                heirs[a] = count
                heirs[a] = load_one(heirs, a if heir < 0 else heir)
                count += (heir < 0) | (heir == a)
            tree.starts[node], tree.stops[node] = first, count
    for a in range(count):
        store(partners, a, splat(-1 if load_one(partners, a) < 0 else heirs[load_one(partners, a)], 1))
    _refit(tree)


@inline
def _refit(tree: Tree) -> None:
    """The root keeps its box, which holds all means of its rows."""
    columns = tree.lows.shape[1]
    for node in range(len(tree.starts) - 1, -1, -1):
        right = tree.rights[node]
        if right:
            tree.starts[node], tree.stops[node] = tree.starts[node + 1], tree.stops[right]
        for column in range(0, columns if node else 0, CHUNK):
            low, high = splat(np.inf, CHUNK), splat(-np.inf, CHUNK)
            if right:
                low = minimum(chunk(tree.lows, node + 1, column), chunk(tree.lows, right, column))
                high = maximum(chunk(tree.highs, node + 1, column), chunk(tree.highs, right, column))
            else:
                for row in range(tree.starts[node], tree.stops[node]):
                    low, high = (
                        minimum(low, chunk(tree.rows, row, column)),
                        maximum(high, chunk(tree.rows, row, column)),
                    )
            store_first(tree.lows, (node, column), columns - column, low)
            store_first(tree.highs, (node, column), columns - column, high)
