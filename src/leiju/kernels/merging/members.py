"""Complete, average and weighted linkage straight from the rows of each cluster."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance, finish
from leiju.kernels.memory import load, load_first, load_one, store, store_first
from leiju.kernels.merging.rules import COMPLETE
from leiju.kernels.merging.triangle import Triangle
from leiju.kernels.tiles import DEPTH, WIDTH, between, fill_keys, fill_tile, pack_span
from leiju.kernels.vectors import max_lanes, maximum, multiply_add, splat, sum_lanes

Floats = NDArray[np.float64]


class Members(NamedTuple):
    """Rows, sorted by cluster."""

    rows: Any
    labels: NDArray[np.intp]
    shares: Floats
    """What each row counts for in its cluster's mean."""
    starts: NDArray[np.intp]
    """Where each cluster begins, and then the number of rows."""


@inline
def linkage_between(
    rule: int, distance: Distance, members: Members, a: int, b: int, enough: float
) -> tuple[float, int]:
    """The linkage of two clusters, or a value of at least `enough` if it is that great; and the pairs measured."""
    total, first, last = 0.0, members.starts[b], members.starts[b + 1]
    for i in range(members.starts[a], members.starts[a + 1]):
        part = 0.0
        for j in range(first, last):
            value = between(distance, members.rows, i, members.rows, j)
            part = max(part, value) if rule == COMPLETE else part + value * load_one(members.shares, j)
        total = max(total, part) if rule == COMPLETE else total + part * load_one(members.shares, i)
        if total >= enough:
            break
    return total, (i + 1 - members.starts[a]) * (last - first)


@kernel
def write_pairs(start: int, stop: int, distance: Distance, panel: Any, rows: Any, squared: bool, out: Triangle) -> None:
    """Fill some rows of the triangle of all distances; if `squared`, with Euclidean keys."""
    size = len(out.offsets)
    for left in range(start, size, WIDTH):
        width = pack_span(distance, panel, rows, left, size)
        bottom = min(stop, left + width - 1)
        for first in range(start, bottom, DEPTH):
            count = (
                fill_keys(distance, panel, rows, first, bottom)
                if squared
                else fill_tile(distance, panel, rows, first, bottom)
            )
            for j in range(count):
                skip = max(first + j + 1 - left, 0)
                values = load_first(panel.tile, (j, skip), width - skip, WIDTH)
                store_first(out.values, out.offsets[first + j] + left + skip, width - skip, values)


@inline
def _pour(rule: int, panel: Any, members: Members, cluster: int, left: int, totals: Any, out: Triangle) -> None:
    """Add a cluster's totals against a panel's rows to its entries for their clusters. It spends the tile's top."""
    offset, width = out.offsets[cluster], min(WIDTH, len(members.labels) - left)
    if rule != COMPLETE:
        totals = totals * load_first(members.shares, left, width, WIDTH)
    store(panel.tile, 0, totals)
    whole = members.labels[left] == members.labels[left + width - 1]
    if whole:
        panel.tile[0, 0] = max_lanes(totals) if rule == COMPLETE else sum_lanes(totals)
    for lane in range(max(members.starts[cluster + 1] - left, 0), 1 if whole else width):
        place, value = offset + load_one(members.labels, left + lane), load_one(panel.tile, lane)
        held = load_one(out.values, place)
        store(out.values, place, splat(max(held, value) if rule == COMPLETE else held + value, 1))


@kernel
def write_linkages(
    start: int, stop: int, rule: int, distance: Distance, panel: Any, members: Members, out: Triangle
) -> None:
    """Fill some rows of the clusters' triangle, which starts as zeros. Panels, and so sums, lie on a fixed grid."""
    size, top, bottom = len(members.labels), members.starts[start], members.starts[stop]
    for left in range(top - top % WIDTH, size, WIDTH):
        last, totals = min(bottom, left + pack_span(distance, panel, members.rows, left, size)), splat(0.0, WIDTH)
        for first in range(top, last, DEPTH):
            for j in range(fill_keys(distance, panel, members.rows, first, last)):
                keys, cluster = load(panel.tile, (j, 0), WIDTH), load_one(members.labels, first + j)
                if rule == COMPLETE:
                    totals = maximum(totals, keys)
                else:
                    totals = multiply_add(finish(distance, keys), load_one(members.shares, first + j), totals)
                if first + j + 1 == load_one(members.starts, cluster + 1):
                    _pour(
                        rule,
                        panel,
                        members,
                        cluster,
                        left,
                        finish(distance, totals) if rule == COMPLETE else totals,
                        out,
                    )
                    totals = splat(0.0, WIDTH)
