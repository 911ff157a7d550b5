"""Loops over a merge table. Children come before their parents there, so none of them needs a stack."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.memory import load_one, prefetch
from leiju.kernels.union_find import find

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

_AHEAD = 16


@kernel
def write_table(ends: Numbers, heights: Floats, parents: Numbers, roots: NDArray[np.int32], table: Floats) -> None:
    """Merge the clusters at the ends of each edge in turn, unless they are one already (Kruskal 1956).

    `roots` starts as zeros. It gets the table row, counted from 1, and the size less 1, of each root's cluster.
    """
    size, step = len(parents), 0
    for edge in range(len(ends)):
        for side in range(2):
            prefetch(parents, load_one(ends, (min(edge + 2 * _AHEAD, len(ends) - 1), side)))
            soon = load_one(parents, load_one(ends, (min(edge + _AHEAD, len(ends) - 1), side)))
            prefetch(parents, soon)
            prefetch(roots, (soon, 0))
        a, b = find(parents, ends[edge, 0]), find(parents, ends[edge, 1])
        if a != b:
            first = size - 1 + roots[a, 0] if roots[a, 0] else a
            second = size - 1 + roots[b, 0] if roots[b, 0] else b
            count, root = roots[a, 1] + roots[b, 1] + 2, min(a, b)
            table[step, 0], table[step, 1] = min(first, second), max(first, second)
            table[step, 2], table[step, 3] = heights[edge], count
            step += 1
            parents[max(a, b)], roots[root, 0], roots[root, 1] = root, step, count - 1


@kernel
def hand_down(table: Floats, values: Numbers) -> None:
    """Give the children of each node its value, unless that is negative."""
    size = len(table) + 1
    for step in range(len(table) - 1, -1, -1):
        if values[size + step] >= 0:
            values[int(table[step, 0])] = values[int(table[step, 1])] = values[size + step]


@kernel
def find_peaks(table: Floats, peaks: Floats) -> None:
    """The greatest height at or below each merge."""
    size = len(table) + 1
    for step in range(len(table)):
        peaks[step] = table[step, 2]
        for side in range(2):
            if table[step, side] >= size:
                peaks[step] = max(peaks[step], peaks[int(table[step, side]) - size])


@kernel
def find_starts(table: Floats, starts: Numbers) -> None:
    """For each node, the place of its first leaf from the left."""
    size = len(table) + 1
    starts[-1] = 0
    for step in range(len(table) - 1, -1, -1):
        left, right = int(table[step, 0]), int(table[step, 1])
        starts[left] = starts[size + step]
        starts[right] = starts[left] + (1 if left < size else int(table[left - size, 3]))


@kernel
def lift_merges(ends: Numbers, heights: Floats, levels: Floats) -> None:
    """Raise each merge to those that made its two clusters, which only rounding can have left higher.

    Each cluster goes by one of the two ends of its last merge. `levels` starts as zeros.
    """
    for step in range(len(heights)):
        a, b = ends[step, 0], ends[step, 1]
        heights[step] = levels[a] = levels[b] = max(heights[step], levels[a], levels[b])
