"""Looking for thinly settled ground between two groups, given how far each row stands from their border."""

import math
from typing import Any

from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel

KNOTS = 11
"""Each side is cut at so many ranks, which lie closer together at both ends."""
_VALLEY = 0.45
"""A broad valley reaches this share of the way from the border to each hill's top."""


@inline
def _rank(count: int, knot: int) -> int:
    return int((count - 1) * (0.5 - 0.5 * math.cos(math.pi * knot / (KNOTS - 1))) + 0.5)


@inline
def _deviance(few: float, wide: float, many: float, narrow: float) -> float:
    """Twice the log-likelihood ratio of two rates against one, if the second stretch is the denser; otherwise 0."""
    if many * wide <= few * narrow:
        return 0.0
    rate = (few + many) / (wide + narrow)
    return 2 * (few * math.log(few / (wide * rate)) + many * math.log(many / (narrow * rate)))


@kernel
def highest_hill(side: NDArray[Any], first: int, few: float, wide: float) -> tuple[float, float]:
    """The deviance and the density of the stretch beyond knot `first` that stands out most from the valley."""
    best, density = 0.0, 0.0
    for near in range(first, KNOTS - 1):
        for far in range(near + 1, KNOTS):
            start, stop = _rank(len(side), near), _rank(len(side), far)
            narrow = max(side[stop] - side[start], 1e-3 * wide)  # Rows that coincide are dense, but not infinitely.
            deviance = _deviance(few, wide, stop - start, narrow)
            if deviance > best:
                best, density = deviance, (stop - start) / narrow
    return best, density


@kernel
def deepest_valley(left: NDArray[Any], right: NDArray[Any]) -> tuple[float, float]:
    """The surest valley across the border: its deviance from the lesser of the hills beside it, and its depth.

    `left` and `right` hold each side's distances from the border, rising. The depth is 1 less the valley's density as
    a share of the lower hill's.
    """
    best, depth, on_border = 0.0, 0.0, 0
    for place in left:
        on_border += place <= 0
    left, both = left[on_border:], on_border
    for place in right:
        both += place <= 0
    right = right[both - on_border :]
    if not len(left) or not len(right):
        return best, depth
    for i in range(KNOTS // 2 + 2):
        for j in range(KNOTS // 2 + 2):
            a, b = _rank(len(left), i), _rank(len(right), j)
            few, wide = both + a + b + 1.0, left[a] + right[b]
            deviance, density = highest_hill(left, i, few, wide)
            if deviance > best:
                other_deviance, other_density = highest_hill(right, j, few, wide)
                if other_deviance > best:
                    best, depth = min(deviance, other_deviance), 1 - few / wide / min(density, other_density)
    return best, depth


@kernel
def densest_half(side: NDArray[Any]) -> tuple[float, float]:
    """The width of the shortest stretch that holds half of a side's rows, and where its middle row stands."""
    half, first = len(side) // 2, 0
    for start in range(len(side) - half):
        if side[start + half] - side[start] < side[first + half] - side[first]:
            first = start
    return side[first + half] - side[first], side[first + half // 2]


@kernel
def broad_valley(left: NDArray[Any], right: NDArray[Any]) -> tuple[float, float]:
    """Like `deepest_valley`, with no search: the hills are the densest halves, and the valley is the middle between.

    The deviance is negative if the border is the denser.
    """
    (left_width, left_top), (right_width, right_top) = densest_half(left), densest_half(right)
    few, wide = 0.5, _VALLEY * (left_top + right_top)
    if min(left_top, right_top) <= 0:
        return 0.0, 0.0
    for place in left:
        few += place < _VALLEY * left_top
    for place in right:
        few += place < _VALLEY * right_top
    least, density = math.inf, math.inf
    for many, width in ((len(left) // 2, left_width), (len(right) // 2, right_width)):
        narrow = max(width, 1e-3 * wide)
        least = min(least, _deviance(few, wide, many, narrow) - _deviance(many, narrow, few, wide))
        density = min(density, many / narrow)
    return least, 1 - few / wide / density


@kernel
def walk_inwards(
    starts: NDArray[Any],
    neighbours: NDArray[Any],
    lengths: NDArray[Any],
    labels: NDArray[Any],
    queue: NDArray[Any],
    waiting: NDArray[Any],
    paths: NDArray[Any],
) -> None:
    """Shorten `paths` along the edges of a CSR graph that stay within a group (Moore 1959).

    `waiting` marks the rows to start from, and `queue` is room for one number a row.
    """
    size, head, count = len(queue), 0, 0
    for row in range(size):
        if waiting[row]:
            queue[count] = row
            count += 1
    while count:
        row = queue[head]
        head, count, waiting[row] = (head + 1) % size, count - 1, False
        for edge in range(starts[row], starts[row + 1]):
            other = neighbours[edge]
            if labels[other] == labels[row] and paths[row] + lengths[edge] < paths[other]:
                paths[other] = paths[row] + lengths[edge]
                if not waiting[other]:
                    queue[(head + count) % size], waiting[other] = other, True
                    count += 1


@kernel
def nearest_of_groups(distances: NDArray[Any], labels: NDArray[Any], nearest: NDArray[Any]) -> None:
    """Lower `nearest[group, row]` to the distance from the row to the group's nearest member."""
    for member in range(len(labels)):
        least, offered = nearest[labels[member]], distances[member]
        for row in range(len(labels)):
            least[row] = min(least[row], offered[row])
