"""Turning centres, given by (centre, column), into tables by (column, centre), and back."""

from leiju.kernels.compiler import kernel
from leiju.kernels.memory import load, load_one, store, store_first
from leiju.kernels.points import CHUNK
from leiju.kernels.sparse.rows import Floats, Table, add_exactly
from leiju.kernels.transposing import turned_square
from leiju.kernels.vectors import bits, splat, sum_lanes

_STRIPE = 64 * CHUNK  # Columns of a table that stay in the cache while each chunk of centres visits them.


@kernel
def fill_table(start: int, stop: int, centres: Floats, table: Table) -> None:
    """Lay out whole chunks of centres. The table's squares must be zero."""
    columns = centres.shape[1]
    for stripe in range(0, columns, _STRIPE):
        for first in range(start, stop, CHUNK):
            total, dropped = load(table.squares, (0, first), CHUNK), load(table.squares, (1, first), CHUNK)
            for column in range(stripe, min(stripe + _STRIPE, columns), CHUNK):
                square = turned_square(centres, first, column)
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
                square = turned_square(table, column, first)
                for i in range(CHUNK):
                    if first + i < k:
                        values = square[i] * load_one(factors, first + i)
                        store_first(centres, (first + i, column), columns - column, values)


@kernel
def rescale_centres(table: Floats, factors: Floats) -> None:
    """Multiply each centre of a table by its factor. A chunk whose factors are all 1 is not visited."""
    for stripe in range(0, len(table), _STRIPE):
        for first in range(0, table.shape[1], CHUNK):
            scales = load(factors, first, CHUNK)
            for column in range(stripe, min(stripe + _STRIPE, len(table)) if bits(scales != 1.0) else 0):
                store(table, (column, first), load(table, (column, first), CHUNK) * scales)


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
