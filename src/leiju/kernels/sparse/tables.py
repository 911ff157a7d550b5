"""Turning centres, given by (centre, column), into tables by (column, centre), and back."""

from typing import Any

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_first, load_one, store, store_first
from leiju.kernels.points import CHUNK
from leiju.kernels.sparse.rows import Floats, Table, add_exactly
from leiju.kernels.vectors import splat, sum_lanes, unzip

_STRIPE = 64 * CHUNK  # Columns of a table that stay in the cache while each chunk of centres visits them.


@inline
def _turn(v: Any) -> Any:
    """Transpose a square of eight vectors."""
    for _ in range(3):
        (a, e), (b, f), (c, g), (d, h) = unzip(v[0], v[1]), unzip(v[2], v[3]), unzip(v[4], v[5]), unzip(v[6], v[7])
        v = a, b, c, d, e, f, g, h
    return v


@inline
def _piece(matrix: Floats, row: int, column: int) -> Any:
    count = matrix.shape[1] - column if row < len(matrix) else 0
    return load_first(matrix, (min(row, len(matrix) - 1), column), count, CHUNK)  # Empty loads are slow out there.


@inline
def _turned_square(matrix: Floats, row: int, column: int) -> Any:
    """The square from (row, column) on, transposed, with zeros beyond the matrix."""
    a, b = _piece(matrix, row, column), _piece(matrix, row + 1, column)
    c, d = _piece(matrix, row + 2, column), _piece(matrix, row + 3, column)
    e, f = _piece(matrix, row + 4, column), _piece(matrix, row + 5, column)
    g, h = _piece(matrix, row + 6, column), _piece(matrix, row + 7, column)
    return _turn((a, b, c, d, e, f, g, h))


@kernel
def fill_table(start: int, stop: int, centres: Floats, table: Table) -> None:
    """Lay out whole chunks of centres. The table's squares must be zero."""
    columns = centres.shape[1]
    for stripe in range(0, columns, _STRIPE):
        for first in range(start, stop, CHUNK):
            total, dropped = load(table.squares, (0, first), CHUNK), load(table.squares, (1, first), CHUNK)
            for column in range(stripe, min(stripe + _STRIPE, columns), CHUNK):
                square = _turned_square(centres, first, column)
                for i in range(CHUNK):
                    if column + i < columns:
                        store(table.values, (column + i, first), square[i])
                        total, dropped = add_exactly(total, dropped, square[i] * square[i])
            store(table.squares, (0, first), total)
            store(table.squares, (1, first), dropped)


@kernel
def read_table(start: int, stop: int, table: Floats, factors: Floats, centres: Floats) -> None:
    """Write whole chunks of columns of the centres, each centre times its factor."""
    k, columns = centres.shape
    for stripe in range(start, stop, _STRIPE):
        for first in range(0, k, CHUNK):
            for column in range(stripe, min(stripe + _STRIPE, stop), CHUNK):
                square = _turned_square(table, column, first)
                for i in range(CHUNK):
                    if first + i < k:
                        values = square[i] * load_one(factors, first + i)
                        store_first(centres, (first + i, column), columns - column, values)


@kernel
def square_of_total(table: Floats) -> float:
    """The squared length of the sum of a table's centres."""
    square = 0.0
    for column in range(len(table)):
        total = splat(0.0, CHUNK)
        for first in range(0, table.shape[1], CHUNK):
            total += load(table, (column, first), CHUNK)
        square += sum_lanes(total) ** 2
    return square
