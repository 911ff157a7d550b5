"""CSR rows, and their exact distances to centres that are laid out side by side."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_first, load_one, store_first
from leiju.kernels.points import CHUNK
from leiju.kernels.vectors import absolute, lane, max_lanes, maximum, multiply_add, splat, sum_lanes, where

Floats = NDArray[np.float64]


class SparsePoints(NamedTuple):
    """Rows with no repeated column, in any order. Empty weights stand for all ones."""

    starts: NDArray[np.int64]
    columns: NDArray[np.uint32]
    values: Floats
    squares: Floats
    """Each row's squared length."""
    weights: Floats


class Table(NamedTuple):
    """Centres by (column, centre), so that one entry of a row meets many in one load. Zeros pad them to chunks."""

    values: Floats
    squares: Floats
    """Each centre's squared length, as a rounded sum in row 0 and all that rounding dropped in row 1."""


@inline
def entries(points: SparsePoints, row: int) -> range:
    return range(load_one(points.starts, row), load_one(points.starts, row + 1))


@inline
def _square_of(values: Floats, first: int, last: int, scale: float) -> float:
    total = splat(0.0, CHUNK)
    for at in range(first, last, CHUNK):
        part = load_first(values, at, last - at, CHUNK) * scale
        total = multiply_add(part, part, total)
    return sum_lanes(total)


@kernel
def count_repeats(start: int, stop: int, points: SparsePoints, visitors: NDArray[np.uint32]) -> int:
    """How many entries repeat a column of their row, or -1 if one lies outside `visitors`, a zero for each column."""
    repeats = 0
    for row in range(start, stop):
        for entry in entries(points, row):
            column = load_one(points.columns, entry)
            if column >= len(visitors):
                return -1
            repeats += visitors[column] == row + 1
            visitors[column] = row + 1
    return repeats


@kernel
def square_rows(start: int, stop: int, points: SparsePoints, squares: Floats) -> None:
    """Write each row's squared length."""
    for row in range(start, stop):
        squares[row] = _square_of(points.values, points.starts[row], points.starts[row + 1], 1.0)


@kernel
def scale_rows(start: int, stop: int, points: SparsePoints, scaled: Floats) -> None:
    """Write the entries of rows scaled to unit length. No square overflows or vanishes on the way."""
    for row in range(start, stop):
        first, last, peaks = points.starts[row], points.starts[row + 1], splat(0.0, CHUNK)
        for at in range(first, last, CHUNK):
            peaks = maximum(absolute(load_first(points.values, at, last - at, CHUNK)), peaks)
        peak = max_lanes(peaks)
        unit = 2.0**-600 if peak > 2.0**300 else 2.0**600 if peak < 2.0**-300 else 1.0
        scale = 1 / np.sqrt(_square_of(points.values, first, last, unit)) if peak else 0.0
        for at in range(first, last, CHUNK):
            store_first(scaled, at, last - at, load_first(points.values, at, last - at, CHUNK) * unit * scale)


@kernel
def spread_rows(points: SparsePoints, numbers: NDArray[np.intp], out: Floats) -> None:
    """Write some rows' entries into rows of zeros."""
    for place in range(len(numbers)):
        for entry in entries(points, numbers[place]):
            out[place, points.columns[entry]] = points.values[entry]


@inline
def add_exactly(total: Any, dropped: Any, term: Any) -> tuple[Any, Any]:
    """Add a term to a sum that keeps what rounding drops (Knuth's two-sum)."""
    rounded = total + term
    share = rounded - total
    return rounded, dropped + ((total - (rounded - share)) + (term - share))


@inline
def _add_product(
    points: SparsePoints, entry: int, value: float, table: Floats, first: int, total: Any, lanes: int
) -> Any:
    column = load_one(points.columns, entry)
    return multiply_add(
        value, load(table, np.intp(column) if lanes == 1 else column * table.shape[1] + first, lanes), total
    )


@inline
def products(points: SparsePoints, row: int, table: Floats, first: int, lanes: int) -> Any:
    """The row's dot products with a constant number of centres, from `first` on. One lane needs a table of one."""
    even = odd = splat(0.0, lanes)
    entry, last = load_one(points.starts, row), load_one(points.starts, row + 1)
    if entry == last:
        return even
    while entry + 4 < last:
        even = _add_product(points, entry, load_one(points.values, entry), table, first, even, lanes)
        odd = _add_product(points, entry + 1, load_one(points.values, entry + 1), table, first, odd, lanes)
        even = _add_product(points, entry + 2, load_one(points.values, entry + 2), table, first, even, lanes)
        odd = _add_product(points, entry + 3, load_one(points.values, entry + 3), table, first, odd, lanes)
        entry += 4
    values = load_first(points.values, entry, last - entry, 4)  # Past the row's end, its last column meets zeros.
    even = _add_product(points, entry, lane(values, 0), table, first, even, lanes)
    odd = _add_product(points, min(entry + 1, last - 1), lane(values, 1), table, first, odd, lanes)
    even = _add_product(points, min(entry + 2, last - 1), lane(values, 2), table, first, even, lanes)
    odd = _add_product(points, last - 1, lane(values, 3), table, first, odd, lanes)
    return even + odd


@inline
def measure(points: SparsePoints, row: int, table: Table, first: int) -> Any:
    """The squared distances that define "nearest", to a chunk of centres.

    The row's own columns are differenced directly. The others add the centre's squared length less the part that was
    visited; both are sums of the same terms to twice float64's precision, so an offset cancels without loss.
    A remainder within that precision is nothing, which puts a row at distance zero from itself.
    """
    total = visited = dropped = splat(0.0, CHUNK)
    for entry in entries(points, row):
        centres = load(table.values, (load_one(points.columns, entry), first), CHUNK)
        difference = load_one(points.values, entry) - centres
        total = multiply_add(difference, difference, total)
        visited, dropped = add_exactly(visited, dropped, centres * centres)
    rest = (load(table.squares, (0, first), CHUNK) - visited) + (load(table.squares, (1, first), CHUNK) - dropped)
    count = float(points.starts[row + 1] - points.starts[row])
    return where(rest > visited * (count * count * 2.0**-105), total + rest, total)


@kernel
def measure_own(
    start: int, stop: int, points: SparsePoints, table: Table, labels: NDArray[np.uint32], out: Floats
) -> None:
    """Write each row's squared distance to its own centre."""
    for row in range(start, stop):
        label = labels[row]
        out[row] = lane(measure(points, row, table, label - label % CHUNK), label % CHUNK)
