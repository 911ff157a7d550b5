"""Each cluster's sum of sparse rows, kept up to date at the cost of the entries that moved."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load_first, load_one, scratch, store, store_first
from leiju.kernels.points import BLOCK, CHUNK, weight_of
from leiju.kernels.sparse.rows import Floats, SparsePoints, entries
from leiju.kernels.sparse.sweep import Standing
from leiju.kernels.vectors import splat, where


class Totals(NamedTuple):
    """Sums over each cluster's rows x, of weight w."""

    sums: Floats
    """w x, by (column, cluster)."""
    norms: Floats
    """The squared length of that sum."""
    products: Floats
    """w x.c, for the centre c that the rows were assigned to."""
    weights: Floats
    squares: Floats
    """w |x|^2."""
    counts: Floats
    posts: Floats
    """How many arrivals and departures have left their rounding behind."""
    weights_in: Floats
    squares_in: Floats
    """These two count every row that has arrived, gone or not."""
    peaks: Floats
    """The most that `norms` has been."""


@inline
def _post(points: SparsePoints, row: int, totals: Totals, cluster: Any, weight: float, product: float) -> None:
    """Add a row to a cluster or, with a negative weight, take it out."""
    overlap, square = 0.0, load_one(points.squares, row)
    for entry in entries(points, row):
        at, value = (load_one(points.columns, entry), cluster), load_one(points.values, entry)
        held = load_one(totals.sums, at)
        store(totals.sums, at, splat(held + weight * value, 1))
        overlap += held * value
    totals.norms[cluster] += weight * (2 * overlap + weight * square)
    totals.peaks[cluster] = max(totals.peaks[cluster], totals.norms[cluster])
    totals.products[cluster] += weight * product
    totals.weights[cluster] += weight
    totals.squares[cluster] += weight * square
    totals.counts[cluster] += 1 if weight > 0 else -1
    totals.posts[cluster] += 1
    totals.weights_in[cluster] += max(weight, 0.0)
    totals.squares_in[cluster] += max(weight, 0.0) * square


@kernel
def post_moves(points: SparsePoints, former: NDArray[np.uint32], standing: Standing, totals: Totals) -> int:
    """Follow the rows whose label is not the former one, and count them. With no former labels, all rows arrive."""
    rows = scratch(BLOCK, np.uint32)
    moved: Any = 0
    for block in range(0, len(standing.labels), BLOCK):
        count = np.uintp(0)
        for row in range(block, min(block + BLOCK, len(standing.labels))):
            changed = not len(former) or load_one(standing.labels, row) != load_one(former, row)
            rows[count], count = row, count + np.uintp(changed & (weight_of(points, row) > 0))
        for i in range(count):
            row, weight = rows[i], weight_of(points, rows[i])
            _post(points, row, totals, standing.labels[row], weight, standing.products[row, 1])
            if len(former):
                _post(points, row, totals, former[row], -weight, standing.products[row, 0])
        moved += np.intp(count)
    return moved


@kernel
def find_mean(points: SparsePoints, rows: NDArray[np.intp], mean: Floats, work: Floats) -> None:
    """Write the mean of some rows of positive weight. `work` holds two rows of zeros, before and after.

    Entries are summed as differences from the heaviest row's, so an offset costs no precision and rows that are all
    alike give their own value.
    """
    heaviest, total = rows[0], 0.0
    for i in range(len(rows)):
        heaviest = rows[i] if weight_of(points, rows[i]) > weight_of(points, heaviest) else heaviest
    for column in range(len(mean)):
        mean[column] = 0.0
    for entry in entries(points, heaviest):
        mean[points.columns[entry]] = points.values[entry]
    for i in range(len(rows)):
        weight = weight_of(points, rows[i])
        total += weight
        for entry in entries(points, rows[i]):
            column = load_one(points.columns, entry)
            work[0, column] += weight * (load_one(points.values, entry) - mean[column])
            work[1, column] += weight
    for column in range(0, len(mean), CHUNK):
        left = len(mean) - column
        offsets, held = load_first(work, (0, column), left, CHUNK), load_first(work, (1, column), left, CHUNK)
        anchors = load_first(mean, column, left, CHUNK)
        store_first(
            mean, column, left, where(held == total, anchors + offsets / total, (anchors * held + offsets) / total)
        )
        store_first(work, (0, column), left, held * 0.0)
        store_first(work, (1, column), left, held * 0.0)
