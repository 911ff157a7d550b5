"""Splits by either rule: DIANA under a distance, or 2-means if the distance is None."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.distances import Distance
from leiju.kernels.memory import scratch
from leiju.kernels.splitting.diana import find_diameter, splinter_step
from leiju.kernels.splitting.sheet import Floats, Sheet, partition
from leiju.kernels.splitting.two_means import find_scatter, two_means_step


class Gaps(NamedTuple):
    """For each place but the first, the split that parts it from the one before."""

    heights: Floats
    sizes: NDArray[np.intp]
    """Of the cluster that was split; 0 within one that was left whole."""


class Workbench(NamedTuple):
    """What a split remembers between steps."""

    state: Floats
    work: Floats


@kernel
def split(first: int, last: int, distance: Distance, sheet: Sheet, start: int, stop: int, bench: Workbench) -> int:
    """Take some steps of a cluster's split. Returns where its second part begins, or -1 if more steps are needed."""
    for step in range(first, last):
        if distance is None:
            settled = two_means_step(sheet, start, stop, step, bench.state, bench.work)
        else:
            settled = splinter_step(distance, sheet, start, stop, step, bench.state)
        if settled:
            return min(max(partition(sheet, start, stop), start + 1), stop - 1)
    return -1


@kernel
def split_all(
    start: int, stop: int, height: float, distance: Distance, sheet: Sheet, bench: Workbench, gaps: Gaps
) -> None:
    """Split a cluster of known height down to equal rows. The smaller part goes first, so the stack stays shallow."""
    bounds, ceilings, depth = scratch(128, np.intp), scratch(64, np.float64), 1
    bounds[0], bounds[1], ceilings[0] = start, stop, height
    while depth:
        depth -= 1
        first, last = bounds[2 * depth], bounds[2 * depth + 1]
        if distance is None:
            own = find_scatter(sheet, first, last, bench.state, bench.work)
        else:
            own = (
                find_diameter(first, last, distance, sheet, first, last, 0.0) if last - first < stop - start else height
            )
        own = min(own, ceilings[depth])
        if own > 0:
            middle = first + 1 if last - first == 2 else split(0, 2**62, distance, sheet, first, last, bench)
            gaps.heights[middle], gaps.sizes[middle] = own, last - first
            left, right = (first, middle), (middle, last)
            for low, high in (left, right) if middle - first > last - middle else (right, left):
                bounds[2 * depth], bounds[2 * depth + 1], ceilings[depth] = low, high, own
                depth += high - low > 1
