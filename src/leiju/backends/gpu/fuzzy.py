"""The bulk passes of fuzzy c-means, from differences in float64 and summed in a fixed order."""

from collections.abc import Iterator
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from leiju.backends.devices import home_of, like
from leiju.backends.fuzzy import Memberships, Pull
from leiju.backends.gpu.card import ceil_div, download, on_own_card, power_above, upload
from leiju.backends.gpu.exact import exact_tile
from leiju.backends.gpu.table import Table, read
from leiju.backends.interface import Floats, NotFiniteError

WINDOW_VALUES = 1 << 26
"""The most memberships, or values of the rows, that are held at a time."""
_PARTS = 1024
_HEIGHT = tl.constexpr(128)


@triton.jit
def _power(base, exponent, SQUARE: tl.constexpr):
    """With m = 2, both exponents that occur are 1."""
    return base if SQUARE else tl.exp(tl.log(base) * exponent)


@triton.jit(do_not_specialize=["n", "k"])
def _share_rows(
    values, weights, columns_of_centres, exponents, shares, crispness, n, k,
    D: tl.constexpr, BREADTH: tl.constexpr, SQUARE: tl.constexpr,
):  # fmt: skip
    """Write, by (centre, row), each membership u and each row's `crispness` w sum(u^2); or without that, each w u^m.

    With r the least squared distance over a centre's own, which cannot overflow, u is r^(1 / (m - 1)) over the row's
    total of those. So u^m is u r / total^(m - 1), and takes no second power of each ratio. A thread has one row.
    """
    places, down = tl.program_id(0) * _HEIGHT + tl.arange(0, _HEIGHT)[None, :], tl.arange(0, BREADTH)[:, None]
    rows = tl.minimum(places, n - 1)
    least, total = tl.full((1, _HEIGHT), float("inf"), tl.float64), tl.zeros((1, _HEIGHT), tl.float64)
    for first in range(0, k, BREADTH):
        squares = exact_tile(values, None, rows, columns_of_centres, first + down, k, D)
        tl.store(shares + (first + down) * n + places, squares, (places < n) & (first + down < k))
        least = tl.minimum(least, tl.min(squares, 0, keep_dims=True))
        total += tl.sum(squares, 0, keep_dims=True) * 0  # NaN, if a distance is not finite.
    tl.debug_barrier()
    for first in range(0, k, BREADTH):
        here, inside = shares + (first + down) * n + places, (places < n) & (first + down < k)
        squares = tl.load(here, inside, 1.0)
        ratios = tl.where(squares > least, least / squares, 1.0)
        terms = tl.where(inside, _power(ratios, tl.load(exponents), SQUARE), 0.0)
        total += tl.sum(terms, 0, keep_dims=True)
        tl.debug_barrier()
        tl.store(here, terms * ratios if crispness is None else terms, inside)
    tl.debug_barrier()
    weight, factor = 1.0 if weights is None else tl.load(weights + rows), 1 / total
    if crispness is None:
        factor *= weight / _power(total, tl.load(exponents + 1), SQUARE)
    crisp = tl.zeros((1, _HEIGHT), tl.float64)
    for first in range(0, k, BREADTH):
        here, inside = shares + (first + down) * n + places, (places < n) & (first + down < k)
        share = tl.load(here, inside, 0.0) * factor
        crisp += tl.sum(share * share, 0, keep_dims=True)
        tl.debug_barrier()
        tl.store(here, share, inside)
    if crispness is not None:
        tl.store(crispness + places, crisp * weight, places < n)


@triton.jit(do_not_specialize=["n", "k", "length"])
def _sum_pulls(
    values, centres, pulls, parts, n, k, length,
    D: tl.constexpr, HEIGHT: tl.constexpr, BREADTH: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """One part of the rows' sums for a tile of centres and columns: the offsets, their squares, then the weight."""
    tile, part, across = tl.program_id(0), tl.program_id(1), (D + WIDTH - 1) // WIDTH
    numbers = tile // across * BREADTH + tl.arange(0, BREADTH)[:, None, None]
    columns = tile % across * WIDTH + tl.arange(0, WIDTH)[None, None, :]
    centre, stop = read(centres, None, numbers, columns, numbers < k, D), tl.minimum(part * length + length, n)
    offsets, weights = tl.zeros((BREADTH, HEIGHT, WIDTH), tl.float64), tl.zeros((BREADTH, HEIGHT, 1), tl.float64)
    squares = offsets
    for first in range(part * length, stop, HEIGHT):
        rows = first + tl.arange(0, HEIGHT)[None, :, None]
        pull = tl.load(pulls + numbers * n + rows, (rows < stop) & (numbers < k), 0.0)
        gap = read(values, None, rows, columns, rows < stop, D) - centre
        offsets, squares, weights = offsets + pull * gap, squares + pull * gap * gap, weights + pull
    parts += (part.to(tl.int64) * k + numbers) * (2 * D + 1)
    tl.store(parts + columns, tl.sum(offsets, 1, keep_dims=True), (numbers < k) & (columns < D))
    tl.store(parts + D + columns, tl.sum(squares, 1, keep_dims=True), (numbers < k) & (columns < D))
    if tile % across == 0:
        tl.store(parts + 2 * D, tl.sum(weights, 1, keep_dims=True), numbers < k)


def _summed(values: Tensor, points: Tensor, pulls: Tensor) -> Tensor:
    n, (k, d) = len(values), points.shape
    breadth, width = min(power_above(k), 16), min(power_above(d), 32)
    tiles, height = ceil_div(k, breadth) * ceil_div(d, width), min(2048 // (breadth * width), 128)
    length = height * ceil_div(n, height * ceil_div(_PARTS, tiles))
    parts = points.new_empty((ceil_div(n, length), k, 2 * d + 1))
    _sum_pulls[tiles, len(parts)](values, points, pulls, parts, n, k, length, d, height, breadth, width)
    return parts.sum(dim=0)


class GpuFuzzyRows:
    """Implements `leiju.backends.fuzzy.FuzzyRows`. Memberships come back in the array type of `given`."""

    def __init__(self, table: Table, weights: Floats | None, given: Any) -> None:
        self.table, self.card, self.given = table, table.card, given
        self.weights = None if weights is None else upload(weights, self.card)

    @on_own_card
    def pull(self, centres: Floats, m: float) -> Pull:
        d, points = centres.shape[1], upload(centres, self.card)
        sums = download(sum(_summed(values, points, pulls) for _, values, pulls in self._windows(points, m, None)))
        if not sums[:, d:].sum() < float("inf"):
            raise NotFiniteError
        return Pull(sums[:, :d], sums[:, -1], sums[:, d:-1].sum(axis=1))

    @on_own_card
    def memberships(self, centres: Floats, m: float) -> Memberships:
        n = len(self.table.values)
        values = torch.empty((n, len(centres)), dtype=torch.float64, device=home_of(self.given) or "cpu")
        crispness = self.table.empty(n, torch.float64)
        for span, _, memberships in self._windows(upload(centres, self.card), m, crispness):
            values[span] = memberships.T
        if not (squares := float(crispness.sum())) < float("inf"):
            raise NotFiniteError
        return Memberships(like(self.given, values), squares)

    def _windows(self, points: Tensor, m: float, crispness: Tensor | None) -> Iterator[tuple[slice, Tensor, Tensor]]:
        """Each window's span, its rows, and what `_share_rows` makes of them."""
        (k, d), exponents, columns_of_centres = (
            points.shape,
            points.new_tensor([1 / (m - 1), m - 1]),
            points.T.contiguous(),
        )
        step = 16 * ceil_div(WINDOW_VALUES, 16 * max(k, d))
        for span in (slice(start, start + step) for start in range(0, len(self.table.values), step)):
            values = self.table.values[span].to(self.card)
            weights, crisp = (None if whole is None else whole[span] for whole in (self.weights, crispness))
            shares = points.new_empty((k, len(values)))
            _share_rows[(ceil_div(len(values), _HEIGHT.value),)](
                values, weights, columns_of_centres, exponents, shares, crisp, len(values), k,
                d, min(power_above(k), 16 if m == 2 else 8), m == 2,
            )  # fmt: skip
            yield span, values, shares
