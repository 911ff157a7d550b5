"""Thinning out points that are close together."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Euclidean, add
from leiju.kernels.kdtree import MOST_LEVELS, Tree
from leiju.kernels.memory import scratch
from leiju.kernels.tiles import key_between
from leiju.kernels.vectors import lane, splat


@inline
def _box_key(points: NDArray[np.float64], point: int, tree: Tree, node: int) -> float:
    """The squared distance from a point to a node's box."""
    total = splat(0.0, 1)
    for column in range(points.shape[1]):
        nearest = min(max(points[point, column], tree.lows[node, column]), tree.highs[node, column])
        total = add(Euclidean(1.0), total, splat(points[point, column], 1), splat(nearest, 1), column)
    return lane(total, 0)


@kernel
def thin_out(
    start: int, stop: int, points: NDArray[np.float64], tree: Tree, limit: float, kept: NDArray[np.bool_]
) -> None:
    """Let each of some points in turn, if it is still kept, drop the later ones within a squared distance."""
    stack = scratch(MOST_LEVELS, np.intp)
    for point in range(start, stop):
        stack[0], depth = 0, np.intp(kept[point])
        while depth:
            depth -= 1
            node = stack[depth]
            if _box_key(points, point, tree, node) > limit:
                continue
            if tree.rights[node]:
                stack[depth], stack[depth + 1], depth = node + 1, tree.rights[node], depth + 2
                continue
            for row in range(tree.starts[node], tree.stops[node]):
                if tree.order[row] > point and key_between(Euclidean(1.0), points, point, tree.rows, row) <= limit:
                    kept[tree.order[row]] = False
