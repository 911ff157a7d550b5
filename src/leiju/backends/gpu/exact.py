"""Tiles of squared distances in float64."""

import triton
import triton.language as tl
from torch import Tensor

from leiju.backends.gpu.card import ceil_div, power_above
from leiju.backends.gpu.halves import find_frame
from leiju.backends.gpu.table import Table, read

DEPTH = tl.constexpr(16)
"""The columns that the float64 tensor cores take at once."""
_FEWEST_COLUMNS_FOR_PRODUCTS = tl.constexpr(7)
_CANCELLED = tl.constexpr(2.0**-14)


@triton.jit
def exact_tile(values, lengths, rows, columns_of_points, numbers, count, D: tl.constexpr):
    """The squared distances from some rows to some of `count` points, which are stored a column at a time. Rows and
    numbers broadcast together, and a number past the last point means the last."""
    squares = tl.zeros((rows + numbers).shape, tl.float64)
    left = values + rows.to(tl.int64) * D
    right = columns_of_points + tl.minimum(numbers, count - 1)
    for column in tl.range(D, loop_unroll_factor=4):
        x = tl.load(left + column).to(tl.float64)
        if lengths is not None:
            x /= tl.load(lengths + rows)
        gap = x - tl.load(right)
        squares += gap * gap
        right += count
    return squares


@triton.jit
def quick_tile(
    values, lengths, rows, row_norms, points, columns_of_points, numbers, point_norms, count, origin,
    D: tl.constexpr, SAME: tl.constexpr,
):  # fmt: skip
    """`exact_tile` to eleven digits, from products on the float64 tensor cores. The norms are squared distances to
    the `origin`. Where a distance is too small beside them for that accuracy, the tile is made from differences after
    all. If rows and points are the `SAME` array, a row's zero distance to itself is no reason for that."""
    if D >= _FEWEST_COLUMNS_FOR_PRODUCTS:
        numbers = tl.minimum(numbers, count - 1)
        products = tl.zeros((rows.shape[0], numbers.shape[0]), tl.float64)
        for start in range(0, D, DEPTH):
            columns = start + tl.arange(0, DEPTH)
            middle = tl.load(origin + columns, columns < D, 0.0)
            left = read(values, lengths, rows[:, None], columns[None, :], True, D) - middle[None, :]
            right = read(points, None, numbers[None, :], columns[:, None], True, D) - middle[:, None]
            products = tl.dot(left, right, products, out_dtype=tl.float64)
        norms = row_norms[:, None] + tl.load(point_norms + numbers)[None, :]
        if SAME:
            itself = rows[:, None] == numbers[None, :]
            norms, products = tl.where(itself, 0.0, norms), tl.where(itself, 0.0, products)
        squares = norms - 2 * products
        if tl.max((squares < _CANCELLED * norms).to(tl.int32)) > 0:
            squares = exact_tile(values, lengths, rows[:, None], columns_of_points, numbers[None, :], count, D)
    else:
        squares = exact_tile(values, lengths, rows[:, None], columns_of_points, numbers[None, :], count, D)
    return squares


def distance_matrix(table: Table, points: Tensor, cosine: bool) -> Tensor:
    """The Euclidean distance from each row to each point, or half its square, in the rows' own float type."""
    (n, d), k, others = table.values.shape, len(points), Table(points, None, table.card)
    distances, origin = table.empty((n, k), table.values.dtype), find_frame(others)
    breadth = min(max(power_above(k), 16), 64)
    _distance_matrix[(ceil_div(n, 64),)](
        table.values, table.lengths, table.distances_to(origin), points, points.T.contiguous(),
        others.distances_to(origin), origin, distances, n, k, d, 64, breadth, cosine,
    )  # fmt: skip
    return distances


@triton.jit(do_not_specialize=["n", "k"])
def _distance_matrix(
    values, lengths, row_norms, points, columns_of_points, point_norms, origin, distances, n, k,
    D: tl.constexpr, HEIGHT: tl.constexpr, BREADTH: tl.constexpr, COSINE: tl.constexpr,
):  # fmt: skip
    places = tl.program_id(0) * HEIGHT + tl.arange(0, HEIGHT)
    rows = tl.minimum(places, n - 1)
    norms = tl.load(row_norms + rows)
    for first in range(0, k, BREADTH):
        numbers = first + tl.arange(0, BREADTH)
        squares = quick_tile(
            values, lengths, rows, norms, points, columns_of_points, numbers, point_norms, k, origin, D, False
        )
        inside = (places < n)[:, None] & (numbers < k)[None, :]
        found = 0.5 * squares if COSINE else tl.sqrt(squares)
        tl.store(distances + rows[:, None].to(tl.int64) * k + numbers[None, :], found, inside)
