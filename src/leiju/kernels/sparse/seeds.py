"""What a few candidates would do to each sparse row's distance to the nearest seed."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.assign.seeds import TRIALS, Closest
from leiju.kernels.compiler import kernel
from leiju.kernels.memory import load, load_one, store
from leiju.kernels.points import BLOCK, weight_of
from leiju.kernels.sparse.rows import Floats, SparsePoints, Table, add_exactly, entries, measure, products
from leiju.kernels.vectors import bits, maximum, multiply_add, splat, where

_CANCELLED = 2.0**-5  # The expanded square errs by roundings of its terms, so a far smaller result is measured again.


@kernel
def write_candidates(points: SparsePoints, candidates: NDArray[np.intp], table: Table, scale: float) -> None:
    """Put rows, times `scale`, into a table of zeros. A scale of zero takes them out again."""
    for trial in range(len(candidates)):
        total = dropped = 0.0
        for entry in entries(points, candidates[trial]):
            value = table.values[points.columns[entry], trial] = points.values[entry] * scale
            total, dropped = add_exactly(total, dropped, value * value)
        table.squares[0, trial], table.squares[1, trial] = total, dropped


@kernel
def try_table(
    start: int, stop: int, points: SparsePoints, closest: Closest, table: Table, distances: Floats, results: Floats
) -> None:
    """Write each row's distances to the candidates, and each block's gains and captured weights."""
    squares = load(table.squares, 0, TRIALS)
    for block in range(start, stop, BLOCK):
        gains = captured = splat(0.0, TRIALS)
        for row in range(block, min(block + BLOCK, stop)):
            sizes = squares + load_one(points.squares, row)
            found = multiply_add(products(points, row, table.values, 0, TRIALS), -2.0, sizes)
            if bits(found < sizes * _CANCELLED):
                found = measure(points, row, table, 0)
            store(distances, (row, 0), found)
            fall, weight = load_one(closest.distances, row) - found, weight_of(points, row)
            gains = multiply_add(maximum(fall, 0), weight, gains)
            captured = where(fall > 0, captured + weight, captured)
        store(results, (block // BLOCK, 0, 0), gains)
        store(results, (block // BLOCK, 1, 0), captured)


@kernel
def add_candidate(points: SparsePoints, closest: Closest, distances: Floats, trial: int) -> None:
    """Make a candidate a seed. Rows of weight zero stay at distance zero."""
    for block in range(0, len(distances), BLOCK):
        total = 0.0
        for row in range(block, min(block + BLOCK, len(distances))):
            weight = weight_of(points, row)
            distance = min(load_one(closest.distances, row), load_one(distances, (row, trial))) if weight else 0.0
            closest.distances[np.uintp(row)] = distance
            total += weight * distance
        closest.totals[block // BLOCK] = total
