"""Filtering the centres for boxes of nearby rows (after Kanungo et al. 2002).

Most boxes lie wholly within one cluster and are skipped; the rest meet two or three centres, measured in float64. No
bound is kept from step to step, so centres may jump at no cost.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.assign.boxes import FAN, LEAF, MOST_COLUMNS, Numbers, Tree
from leiju.kernels.assign.sums import Sums, post_totals
from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_one, prefetch, scratch, store
from leiju.kernels.points import BLOCK
from leiju.kernels.vectors import (
    absolute,
    bit_count,
    bits,
    convert,
    lane_numbers,
    lowest_bit,
    maximum,
    minimum,
    multiply_add,
    splat,
    sum_lanes,
    where,
)

MIXED = 2**32 - 1
_CORNER = MOST_COLUMNS * FAN

Floats = NDArray[np.float64]


class Labels(NamedTuple):
    """In the order of the tree."""

    rows: Numbers
    leaves: Numbers
    """The one label of a leaf that lay within a cluster at the latest sweep; otherwise MIXED."""


@inline
def _filter(
    boxes: NDArray[Any], fan: int, centres: Floats, listed: Numbers, count: int, masks: Numbers, leaders: Numbers
) -> int:
    """For each listed centre, mark in `masks` the boxes where it may be nearest. Return the boxes with several.

    A box's leader is the centre nearest its middle. Another centre's lead over it is linear in the row, so it is
    greatest at a corner; if it trails even there, by more than any rounding, it is out.
    """
    middles, halves, ahead = scratch(_CORNER, np.float64), scratch(_CORNER, np.float64), scratch(_CORNER, np.float64)
    columns, size = centres.shape[1], splat(0.0, FAN)
    for column in range(columns):
        low = convert(load(boxes, (fan, 0, column, 0), FAN), np.float64)
        high = convert(load(boxes, (fan, 1, column, 0), FAN), np.float64)
        middle = (low + high) * 0.5
        half = maximum(high - middle, middle - low)
        store(middles, column * FAN, middle)
        store(halves, column * FAN, half)
        size = multiply_add(half, half, size)
    least, leader = splat(np.inf, FAN), splat(listed[0], FAN)
    for i in range(count):
        distance = splat(0.0, FAN)
        for column in range(columns):
            offset = load(middles, column * FAN, FAN) - load_one(centres, (listed[i], column))
            distance = multiply_add(offset, offset, distance)
        nearer = distance < least
        least, leader = minimum(distance, least), where(nearer, listed[i], leader)
        for column in range(columns):
            held = load(ahead, column * FAN, FAN) if i else least
            store(ahead, column * FAN, where(nearer, load_one(centres, (listed[i], column)), held))
    store(leaders, 0, leader)
    contested = 0
    for i in range(count):
        distance = swing = splat(0.0, FAN)
        for column in range(columns):
            value = load_one(centres, (listed[i], column))
            offset = load(middles, column * FAN, FAN) - value
            distance = multiply_add(offset, offset, distance)
            swing = multiply_add(
                absolute(load(ahead, column * FAN, FAN) - value), load(halves, column * FAN, FAN), swing
            )
        masks[i] = mask = bits(distance - least - swing * 2 <= (distance + size) * 1e-12)
        contested |= mask & bits(leader != listed[i])
    return contested


@inline
def _measure(tiles: NDArray[Any], leaf: int, centres: Floats, centre: int) -> Any:
    """A leaf's squared distances, summed in the order of `points.squared_distance` so that the bits agree."""
    this = other = splat(0.0, LEAF)
    for column in range(centres.shape[1]):
        offset = convert(load(tiles, (leaf, column, 0), LEAF), np.float64) - load_one(centres, (centre, column))
        this, other = other, this + offset * offset
    return this + other


@inline
def _post(tree: Tree, leaf: int, labels: Numbers, chosen: Any, sums: Sums, leaving: bool, worn_only: bool) -> int:
    """Add a leaf's chosen rows to, or take them from, the clusters in `labels`. Return how many counted."""
    weights = load(tree.weights, leaf * LEAF, LEAF) if len(tree.weights) else splat(1.0, LEAF)
    chosen &= (weights > 0) & (lane_numbers(LEAF) < min(max(tree.rows - leaf * LEAF, 0), LEAF))
    part, left = leaf * LEAF // sums.part_rows, bits(chosen)
    while left:
        cluster = load_one(labels, leaf * LEAF + lowest_bit(left))
        members = chosen & (load(labels, leaf * LEAF, LEAF) == cluster)
        left ^= bits(members)
        if cluster >= len(sums.worn) or (worn_only and not sums.worn[cluster]):
            continue
        shares, squares = where(members, weights, 0), splat(0.0, LEAF)
        for column in range(tree.tiles.shape[1]):
            offsets = convert(load(tree.tiles, (leaf, column, 0), LEAF), np.float64) - load_one(
                sums.anchors, (cluster, column)
            )
            squares, total = multiply_add(offsets * shares, offsets, squares), sum_lanes(offsets * shares)
            sums.parts[np.uintp(part), cluster, np.uintp(column)] += -total if leaving else total
        post_totals(sums, part, cluster, sum_lanes(shares), sum_lanes(squares), bit_count(bits(members)), leaving)
    return bit_count(bits(chosen))


@kernel
def count_cells(start: int, stop: int, tree: Tree, labels: Labels, sums: Sums) -> int:
    """Count afresh the rows of the worn clusters, and return how many rows have any weight."""
    counted = 0
    for leaf in range(start // LEAF, (stop + LEAF - 1) // LEAF):
        counted += _post(tree, leaf, labels.rows, lane_numbers(LEAF) >= 0, sums, False, True)
    return counted


@kernel
def sweep_cells(
    start: int, stop: int, tree: Tree, centres: Floats, labels: Labels, sums: Sums, work: Numbers, fresh: bool
) -> int:
    """Label runs of FAN blocks. Unless `fresh`, update the sums and return how many rows moved.

    `work` has four rows, each longer than the number of centres.
    """
    everyone, in_blocks, listed, in_leaves = work[0], work[1], work[2], work[3]
    leaders, found, nearest = scratch(FAN, np.uint32), scratch(BLOCK, np.uint32), scratch(BLOCK, np.float64)
    for centre in range(len(centres)):
        everyone[centre] = centre
    moved = 0
    for block in range(start // BLOCK, (stop + BLOCK - 1) // BLOCK):
        if block % FAN == 0:
            _filter(tree.blocks, block // FAN, centres, everyone, len(centres), in_blocks, leaders)
        count = 0
        for centre in range(len(centres)):
            listed[np.uintp(count)] = centre
            count += (in_blocks[centre] >> (block % FAN)) & 1
        contested = _filter(tree.leaves, block, centres, listed, count, in_leaves, leaders)

        begun = 0
        for i in range(count):
            leaves = in_leaves[i] & contested
            while leaves:
                leaf = lowest_bit(leaves)
                distance = _measure(tree.tiles, block * FAN + leaf, centres, listed[i])
                held = load(nearest, leaf * LEAF, LEAF) if begun >> leaf & 1 else splat(np.inf, LEAF)
                store(found, leaf * LEAF, where(distance < held, listed[i], load(found, leaf * LEAF, LEAF)))
                store(nearest, leaf * LEAF, minimum(distance, held))
                leaves &= leaves - 1
            begun |= in_leaves[i]

        if (block + 1) * BLOCK < stop:
            _fetch_contested(tree, labels, block + 1)
        leaves = contested | bits(load(labels.leaves, block * FAN, FAN) != load(leaders, 0, FAN))
        while leaves:
            place = lowest_bit(leaves)
            leaves &= leaves - 1
            leaf, mixed = block * FAN + place, contested >> place & 1
            labels.leaves[leaf] = MIXED if mixed else leaders[place]
            new = load(found, place * LEAF, LEAF) if mixed else splat(leaders[place], LEAF)
            if fresh:
                store(labels.rows, leaf * LEAF, new)
                continue
            changed = new != load(labels.rows, leaf * LEAF, LEAF)
            if bits(changed):
                _post(tree, leaf, labels.rows, changed, sums, True, False)
                store(labels.rows, leaf * LEAF, new)
                moved += _post(tree, leaf, labels.rows, changed, sums, False, False)
    return moved


@inline
def _fetch_contested(tree: Tree, labels: Labels, block: int) -> None:
    """Leaves that were contested at the last sweep mostly are again."""
    leaves = bits(load(labels.leaves, block * FAN, FAN) == MIXED)
    while leaves:
        leaf = block * FAN + lowest_bit(leaves)
        for at in range(0, tree.tiles.shape[1] * LEAF, 64 // tree.tiles.itemsize):
            prefetch(tree.tiles, (leaf, 0, at))
        prefetch(labels.rows, leaf * LEAF)
        prefetch(labels.rows, leaf * LEAF + LEAF // 2)
        leaves &= leaves - 1
