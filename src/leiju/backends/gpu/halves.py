"""Rows and centres rounded to half precision for the tensor cores, each with the distance that rounding moved it.

Both are first put in one frame: the origin at the columns' medians, a typical row's largest value at 16. Medians
leave the frame alone when a row is wild; that row is clipped, and its own large error sends it to float64.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from leiju.backends.gpu.card import ceil_div, free_bytes, power_above
from leiju.backends.gpu.table import BYTES_A_ROW, Table, read, tile_for
from leiju.backends.interface import NotFiniteError

CLIP = tl.constexpr(32768.0)
"""No value in the frame is larger. A rounded point shorter than this was not clipped."""
FAR = tl.constexpr(1e30)
"""The score of a centre that is only padding: above every real score, and still finite."""
UP = tl.constexpr(1 + 2.0**-20)
"""Turns the result of a few float32 operations into an upper bound."""

WINDOW_VALUES = 1 << 28
"""How many values are rounded at a time when the card has no room for all the halves."""

_SAMPLE = 2047
_TYPICAL = 16.0


def padded(columns: int) -> int:
    """The width of a row of halves: whole steps of the tensor cores, filled up with zeros."""
    return max(power_above(columns), 16) if columns <= 128 else 64 * ceil_div(columns, 64)


def find_frame(table: Table) -> Tensor:
    """The origin, followed by the scale."""
    n = len(table.values)
    sample = table.take(torch.arange(0, n, ceil_div(n, _SAMPLE), device=table.card)).T.contiguous()
    origin = sample.median(dim=1).values
    sizes = (sample - origin[:, None]).abs_().amax(dim=0)
    typical = sizes.where(sizes > 1e-300, torch.nan).nanmedian(dim=0, keepdim=True).values
    return torch.cat([origin, _TYPICAL / typical.nan_to_num_(_TYPICAL)])


@triton.jit
def size_floor(D: tl.constexpr):
    """What is added to a norm so that errors stay proportional to it among the subnormal halves."""
    return 2.0**-13 * D**0.5


@triton.jit
def _into_frame(x, frame, columns, D: tl.constexpr):
    moved = (x - tl.load(frame + columns, columns < D, 0.0)) * tl.load(frame + D)
    return tl.minimum(tl.maximum(moved.to(tl.float32), -CLIP), CLIP)


@triton.jit
def _rounding_error(residue, square, D: tl.constexpr):
    """From the squared norms of what half precision lost and kept. The second term is what float32 lost before."""
    return tl.sqrt(residue) * (1 + (D + 8) * 2.0**-24) + tl.sqrt(square) * 2.0**-22 + 1e-18


class HalfRows(NamedTuple):
    """Rounded rows."""

    values: Tensor
    squares: Tensor
    """The squared norm of each; NaN where the row given was not finite, or its square overflows."""
    errors: Tensor
    """How far rounding moved each row, at most, clipping aside."""


def halve_rows(table: Table, frame: Tensor, chosen: Tensor | None = None, count: Tensor | None = None) -> HalfRows:
    """Round all rows, or only the first `count` of the `chosen`, each into its own place."""
    n, d = table.values.shape
    halves = HalfRows(table.empty((n, padded(d)), torch.half), *(table.empty(n, torch.float32) for _ in range(2)))
    height, width = tile_for(padded(d), 2048)
    width = min(width, padded(d) & -padded(d))
    _halve_rows[(ceil_div(n, height),)](
        table.values, table.lengths, frame, chosen, count, *halves, n, d, padded(d), height, width
    )
    return halves


@triton.jit(do_not_specialize=["n"])
def _halve_rows(
    values, lengths, frame, chosen, count, halves, squares, errors, n,
    D: tl.constexpr, PADDED: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0) * HEIGHT + tl.arange(0, HEIGHT)
    present = rows < n
    if chosen is not None:
        present = rows < tl.load(count)
        rows = tl.load(chosen + rows, present, 0)
    kept = tl.zeros((HEIGHT, WIDTH), tl.float32)
    lost = tl.zeros((HEIGHT, WIDTH), tl.float32)
    for start in range(0, PADDED, WIDTH):
        columns = start + tl.arange(0, WIDTH)[None, :]
        x = read(values, lengths, rows[:, None], columns, present[:, None], D)
        single = _into_frame(x, frame, columns, D)
        half = single.to(tl.float16)
        tl.store(halves + rows[:, None].to(tl.int64) * PADDED + columns, half, present[:, None])
        rounded = half.to(tl.float32)
        kept += tl.where(x * x * (4 * D) < float("inf"), rounded * rounded, float("nan"))
        lost += (single - rounded) * (single - rounded)
    square = tl.sum(kept, 1)
    tl.store(squares + rows, square, present)
    tl.store(errors + rows, _rounding_error(tl.sum(lost, 1), square, D), present)


class Rounded:
    """The rows in half precision: kept on the card if there is room, else made afresh a window at a time."""

    def __init__(self, table: Table) -> None:
        n, d = table.values.shape
        self.table, self.frame, self.kept = table, find_frame(table), None
        self.height = 16 * ceil_div(WINDOW_VALUES, 16 * padded(d))  # Every window starts well aligned.
        if n <= self.height or 1.1 * n * (2 * padded(d) + BYTES_A_ROW) < free_bytes(table.card):
            self.height, self.kept = n, halve_rows(table, self.frame)
        if any(self.halves(span).squares.sum().isnan() for span in self.spans()):
            raise NotFiniteError

    def spans(self) -> Iterator[slice]:
        """The windows."""
        return (slice(start, start + self.height) for start in range(0, len(self.table.values), self.height))

    def halves(self, span: slice, chosen: Tensor | None = None, count: Tensor | None = None) -> HalfRows:
        """A window's halves, of which only those of the first `count` `chosen` rows need be right."""
        return self.kept or halve_rows(self.table.window(span), self.frame, chosen, count)


class HalfCentres(NamedTuple):
    """Rounded centres, padded to whole tiles."""

    values: Tensor
    """Negated, so that a product with a row is part of a distance."""
    biases: Tensor
    """Half the squared norm, less its share of the tensor cores' error."""
    sizes: Tensor
    """The norm, from above and plus `size_floor`."""
    drifts: Tensor
    """How far the centre is from its predecessor, at most, in the frame."""
    extremes: Tensor
    """The largest ratio of rounding error to size, and the largest drift."""


def halve_centres(
    centres: Tensor,
    frame: Tensor,
    count: int,
    gamma: float,
    previous: Tensor | None = None,
    order: Tensor | None = None,
) -> HalfCentres:
    """Round centres, in some order or their own, and pad them to `count`. `gamma` is as in `proof.product_error`."""
    (k, d), card = centres.shape, centres.device
    singles = torch.zeros((4, count), dtype=torch.float32, device=card)
    halves = HalfCentres(torch.empty((count, padded(d)), dtype=torch.half, device=card), *singles.unbind())
    height, width = tile_for(padded(d), 512)
    _halve_centres[(ceil_div(count, height),)](
        centres,
        centres if previous is None else previous,
        order,
        frame,
        *halves,
        k,
        count,
        gamma,
        d,
        padded(d),
        height,
        width,
    )
    return halves


@triton.jit(do_not_specialize=["k", "count"])
def _halve_centres(
    centres, previous, order, frame, halves, biases, sizes, drifts, extremes, k, count, gamma,
    D: tl.constexpr, PADDED: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    numbers = tl.program_id(0) * HEIGHT + tl.arange(0, HEIGHT)
    real, present = numbers < k, numbers < count
    sources = (numbers if order is None else tl.load(order + numbers, real, 0))[:, None]
    kept = tl.zeros((HEIGHT, WIDTH), tl.float64)
    lost = tl.zeros((HEIGHT, WIDTH), tl.float32)
    moved = tl.zeros((HEIGHT, WIDTH), tl.float64)
    for start in range(0, PADDED, WIDTH):
        columns = start + tl.arange(0, WIDTH)[None, :]
        centre = read(centres, None, sources, columns, real[:, None], D)
        step = (centre - read(previous, None, sources, columns, real[:, None], D)) * tl.load(frame + D)
        single = tl.where(real[:, None], _into_frame(centre, frame, columns, D), 0.0)
        half = single.to(tl.float16)
        tl.store(
            halves + numbers[:, None].to(tl.int64) * PADDED + columns, -half, present[:, None] & (columns < PADDED)
        )
        rounded = half.to(tl.float32)
        kept += (rounded * rounded).to(tl.float64)
        lost += (single - rounded) * (single - rounded)
        moved += step * step
    square = tl.sum(kept, 1).to(tl.float32)
    size = (tl.sqrt(square) + size_floor(D)) * UP
    drift = tl.sqrt(tl.sum(moved, 1)).to(tl.float32) * UP + 1e-30
    tl.store(biases + numbers, tl.where(real, 0.5 * (square - gamma * size * size), FAR), present)
    tl.store(sizes + numbers, size, present)
    tl.store(drifts + numbers, drift, present)
    ratio = _rounding_error(tl.sum(lost, 1), square, D) / size * UP
    tl.atomic_max(extremes, tl.max(tl.where(real, ratio, 0.0)), sem="relaxed")
    tl.atomic_max(extremes + 1, tl.max(drift), sem="relaxed")
