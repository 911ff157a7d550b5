"""The weighted sum of the rows within a radius of each of many points, the *windows*.

The windows are in a kd-tree, which is read four levels at a time, so that a node has up to sixteen branches: one to a
lane. A row inside every window of a branch is added once for them all, and a row outside them all is dropped. Only the
rest go down. As the windows of a mean shift draw together, the rest shrinks to nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Euclidean, add
from leiju.kernels.kdtree import LEAF, Tree
from leiju.kernels.memory import aligned, append_where, load, load_one, store
from leiju.kernels.shifting.groups import enclose, shell
from leiju.kernels.vectors import bits, convert, lane_numbers, multiply_add, splat, where

Floats = NDArray[np.float64]

_DEEPEST = 10


class Sample(NamedTuple):
    """The rows that windows look at."""

    rows: Floats
    values: Floats
    """What is summed for each row: the row itself, or other coordinates of it."""
    weights: Floats


class Descent(NamedTuple):
    """One thread's working space. The first six have an entry for each level."""

    candidates: NDArray[np.int32]
    doubts: NDArray[np.int32]
    """For each candidate, as bits, the branches that it has to go down."""
    sums: Floats
    """For each branch, the sum of each value and then of the weights, over the rows added so far."""
    branches: NDArray[np.intp]
    counts: NDArray[np.intp]
    """The number of candidates."""
    nodes: NDArray[np.intp]
    """The node that all this is about."""
    centres: Floats
    limits: Floats
    """The keys from each lane's centre within which a row is inside all its windows, and may be inside some."""

    @classmethod
    def empty(cls, sample: Sample) -> "Descent":
        """Room for any tree of windows. Only the pages of the levels in use are touched."""
        count, columns = sample.rows.shape
        candidates, doubts = np.empty((2, _DEEPEST, count + LEAF), np.int32)
        candidates[0] = np.arange(count + LEAF)
        sums = aligned((_DEEPEST, sample.values.shape[1] + 1, LEAF), np.float64)
        branches, progress = np.zeros((_DEEPEST, LEAF), np.intp), np.full((2, _DEEPEST), -1, np.intp)
        return cls(
            candidates, doubts, sums, branches, *progress, *(aligned((n, LEAF), np.float64) for n in (columns, 2))
        )


@inline
def _list_branches(tree: Tree, node: int, branches: NDArray[np.intp]) -> int:
    """List a node's branches, the highest nodes below it with at most the next lower power of 16 rows."""
    size, count, below = LEAF, 0, node
    while size * LEAF < tree.stops[node] - tree.starts[node]:
        size *= LEAF
    while below < len(tree.starts) and tree.starts[below] < tree.stops[node]:
        rows = tree.stops[below] - tree.starts[below]
        if rows <= size:
            branches[count], count = below, count + 1
        below += 1 if rows > size else 2 * ((rows + LEAF - 1) // LEAF) - 1
    return count


@inline
def _aim(tree: Tree, node: int, limit: float, descent: Descent, level: int) -> None:
    """Give each lane a branch of a node, or a window if the node is a leaf."""
    first, count = tree.starts[node], _list_branches(tree, node, descent.branches[level]) if tree.rights[node] else 0
    for place in range(LEAF):
        inner = outer = -1.0
        if place < count:
            branch = descent.branches[level, place]
            spread = enclose(tree.rows, tree.starts[branch], tree.stops[branch], descent.centres, place)
            inner, outer = shell(limit, spread)
        elif not count and first + place < tree.stops[node]:
            inner = outer = limit
            for column in range(len(descent.centres)):
                descent.centres[column, place] = tree.rows[first + place, column]
        descent.limits[0, place], descent.limits[1, place] = inner, outer


@inline
def _each(array: Floats, index: Any) -> Any:
    return splat(load_one(array, index), LEAF)


@inline
def _share(sample: Sample, descent: Descent, level: int, at: int, row: int, keys: Any, count: int) -> Any:
    """Note a candidate's doubts, and return its weight in the lanes that it is inside."""
    inside = keys <= load(descent.limits, (0, 0), LEAF)
    store(descent.doubts, (level, at), splat(np.int32(bits(~inside & (keys <= load(descent.limits, (1, 0), LEAF)))), 1))
    return where(inside, splat(load_one(sample.weights, row) if at < count else 0.0, LEAF), 0.0)


@inline
def _sift(sample: Sample, descent: Descent, level: int) -> None:
    """Try a level's candidates in every lane, four at a time."""
    count, listed, sums, values = (
        descent.counts[level],
        descent.candidates[level],
        descent.sums[level],
        sample.values,
    )
    for at in range(0, count, 4):
        r0, r1 = load_one(listed, at), load_one(listed, min(at + 1, count - 1))
        r2, r3 = load_one(listed, min(at + 2, count - 1)), load_one(listed, min(at + 3, count - 1))
        k0 = k1 = k2 = k3 = splat(0.0, LEAF)
        for column in range(sample.rows.shape[1]):
            centres = load(descent.centres, (column, 0), LEAF)
            k0 = add(Euclidean(1.0), k0, centres, _each(sample.rows, (r0, column)), column)
            k1 = add(Euclidean(1.0), k1, centres, _each(sample.rows, (r1, column)), column)
            k2 = add(Euclidean(1.0), k2, centres, _each(sample.rows, (r2, column)), column)
            k3 = add(Euclidean(1.0), k3, centres, _each(sample.rows, (r3, column)), column)
        w0, w1 = (
            _share(sample, descent, level, at, r0, k0, count),
            _share(sample, descent, level, at + 1, r1, k1, count),
        )
        w2 = _share(sample, descent, level, at + 2, r2, k2, count)
        w3 = _share(sample, descent, level, at + 3, r3, k3, count)
        total = (w0 + w1) + (w2 + w3)
        if not bits(total > 0.0):
            continue
        for column in range(values.shape[1]):
            part = multiply_add(w1, _each(values, (r1, column)), w0 * _each(values, (r0, column)))
            part = multiply_add(w3, _each(values, (r3, column)), multiply_add(w2, _each(values, (r2, column)), part))
            store(sums, (column, 0), load(sums, (column, 0), LEAF) + part)
        store(sums, (values.shape[1], 0), load(sums, (values.shape[1], 0), LEAF) + total)


@inline
def _hand_down(descent: Descent, level: int, place: int) -> None:
    """Start the next level from the sums and the doubtful candidates of one branch."""
    count, kept, listed = descent.counts[level], 0, descent.candidates[level + 1]
    for at in range(0, count, LEAF):
        doubtful = (load(descent.doubts, (level, at), LEAF) & (1 << place)) != 0
        doubtful &= convert(lane_numbers(LEAF), np.int32) < count - at
        kept = append_where(listed, kept, load(descent.candidates, (level, at), LEAF), doubtful)
    descent.counts[level + 1] = kept
    for column in range(descent.sums.shape[1]):
        store(descent.sums, (level + 1, column, 0), splat(descent.sums[level, column, place], LEAF))


@kernel
def sum_windows(
    start: int, stop: int, tree: Tree, stamp: int, sample: Sample, limit: float, descent: Descent, out: Floats
) -> None:
    """For the windows of some whole leaves, by their original numbers: the sum of each value, and then of the weights.

    A leaf's sums follow from its way down alone, so not from how the leaves are shared out. Levels that the descent
    holds from the last leaf are kept: `stamp` plus a node's number must name no node of an earlier tree.
    """
    for first in range(start, stop, LEAF):
        level = node = place = 0
        while True:
            if descent.nodes[level] != stamp + node:
                if level:
                    _hand_down(descent, level - 1, place)
                else:
                    descent.counts[0] = len(sample.rows)
                    for column in range(descent.sums.shape[1]):
                        store(descent.sums, (0, column, 0), splat(0.0, LEAF))
                _aim(tree, node, limit, descent, level)
                _sift(sample, descent, level)
                descent.nodes[level] = stamp + node
            if not tree.rights[node]:
                break
            place = 0
            while tree.stops[descent.branches[level, place]] <= first:
                place += 1
            level, node = level + 1, descent.branches[level, place]
        for place in range(tree.stops[node] - first):
            for column in range(out.shape[1]):
                out[tree.order[first + place], column] = descent.sums[level, column, place]
