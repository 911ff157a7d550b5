"""The rows as the caller gave them, and the float64 view of them that every exact answer comes from."""

import threading
import weakref
from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from leiju.backends.gpu.card import INTERPRETED, ceil_div, free_bytes, power_above, share, upload

MOST_ROWS = 2 * 10**9
"""Kernels number the rows in 32 bits."""
BYTES_A_ROW = 72
"""What k-means keeps on the card for each row, wherever the row itself is: labels, bounds, lists and sort keys."""


class Table(NamedTuple):
    """Rows where kernels can read them."""

    values: Tensor
    """Float32 or float64: on the card, or in locked host memory if the card is too small."""
    lengths: Tensor | None
    """What each row is divided by as it is read, if anything."""
    card: torch.device

    def window(self, span: slice) -> "Table":
        """Some consecutive rows."""
        return Table(self.values[span], None if self.lengths is None else self.lengths[span], self.card)

    def empty(self, shape: int | tuple[int, ...], dtype: torch.dtype) -> Tensor:
        """Uninitialised memory on the card."""
        return torch.empty(shape, dtype=dtype, device=self.card)

    def take(self, numbers: Tensor) -> Tensor:
        """Some rows in float64."""
        d = self.values.shape[1]
        taken, (height, width) = self.empty((len(numbers), d), torch.float64), tile_for(d, 1024)
        grid = (ceil_div(len(numbers), height),)
        _take[grid](self.values, self.lengths, numbers, taken, len(numbers), d, height, width)
        return taken

    def directions(self) -> tuple["Table", Tensor]:
        """The same rows at unit length, and which of them are all zeros and stay so."""
        n, d = self.values.shape
        lengths, (height, width) = self.empty(n, torch.float64), tile_for(d, 2048)
        _find_lengths[(ceil_div(n, height),)](self.values, lengths, n, d, height, width)
        zero = lengths == 0
        return self._replace(lengths=lengths.masked_fill_(zero, 1.0)), zero

    def distances_to(self, points: Tensor, labels: Tensor | None = None) -> Tensor:
        """Each row's squared distance to the point that its label names, or else to the first point."""
        n, d = self.values.shape
        squares, (height, width) = self.empty(n, torch.float64), tile_for(d, 2048)
        _distances_to[(ceil_div(n, height),)](self.values, self.lengths, points, labels, squares, n, d, height, width)
        return squares


def tile_for(columns: int, values: int) -> tuple[int, int]:
    """The height and width of a tile of so many values, for reading rows from end to end."""
    width = min(power_above(columns), 128)
    return max(values // width, 1), width


@triton.jit
def read(values, lengths, rows, columns, present, D: tl.constexpr):
    """Float64 values at rows and columns that broadcast together; zero beyond the last column and where absent."""
    x = tl.load(values + tl.cast(rows, tl.int64) * D + columns, (columns < D) & present, 0.0).to(tl.float64)
    if lengths is not None:
        x /= tl.load(lengths + rows, present, 1.0)
    return x


@triton.jit
def pair_distances(values, lengths, rows, points, numbers, present, D: tl.constexpr, WIDTH: tl.constexpr):
    """The squared distance from each of some rows to one point each, from differences in float64."""
    total = tl.zeros((rows.shape[0], WIDTH), tl.float64)
    for start in range(0, D, WIDTH):
        columns = start + tl.arange(0, WIDTH)[None, :]
        gap = read(values, lengths, rows[:, None], columns, present[:, None], D)
        gap -= read(points, None, numbers[:, None], columns, present[:, None], D)
        total += gap * gap
    return tl.sum(total, 1)


@triton.jit(do_not_specialize=["count"])
def _take(values, lengths, numbers, taken, count, D: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr):
    places = tl.program_id(0).to(tl.int64) * HEIGHT + tl.arange(0, HEIGHT)[:, None]
    rows = tl.load(numbers + places, places < count, 0)
    for start in range(0, D, WIDTH):
        columns = start + tl.arange(0, WIDTH)[None, :]
        x = read(values, lengths, rows, columns, places < count, D)
        tl.store(taken + places * D + columns, x, (places < count) & (columns < D))


@triton.jit(do_not_specialize=["n"])
def _distances_to(
    values, lengths, points, labels, squares, n, D: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr
):
    rows = tl.program_id(0) * HEIGHT + tl.arange(0, HEIGHT)
    numbers = tl.zeros_like(rows) if labels is None else tl.load(labels + rows, rows < n, 0)
    tl.store(squares + rows, pair_distances(values, lengths, rows, points, numbers, rows < n, D, WIDTH), rows < n)


@triton.jit(do_not_specialize=["n"])
def _find_lengths(values, lengths, n, D: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr):
    """Squares are summed at three scales, so that one of the sums neither overflows nor underflows."""
    rows = tl.program_id(0) * HEIGHT + tl.arange(0, HEIGHT)
    step = tl.full((), 2.0**600, tl.float64)
    plain = tl.zeros((HEIGHT, WIDTH), tl.float64)
    shrunk, grown = plain, plain
    for start in range(0, D, WIDTH):
        x = read(values, None, rows[:, None], start + tl.arange(0, WIDTH)[None, :], rows[:, None] < n, D)
        small, large = x * (1 / step), x * step
        plain, shrunk, grown = plain + x * x, shrunk + small * small, grown + large * large
    square = tl.sum(plain, 1)
    length = tl.where(square > step, tl.sqrt(tl.sum(shrunk, 1)) * step, tl.sqrt(square))
    tl.store(lengths + rows, tl.where(square < 1 / step, tl.sqrt(tl.sum(grown, 1)) / step, length), rows < n)


def as_table(X: Any, card: torch.device) -> Table:
    """A tensor's rows where they lie; a host array's on the card if they fit with room to work, else on the host."""
    if len(X) > MOST_ROWS:
        raise ValueError(f"The GPU takes at most {MOST_ROWS:,} rows, and X has {len(X):,}.")
    if isinstance(X, Tensor) or 1.6 * X.nbytes + BYTES_A_ROW * len(X) < free_bytes(card):
        return Table(upload(X, card), None, card)
    return Table(_locked(X), None, card)


_LOCKED: weakref.WeakValueDictionary[tuple[Any, ...], Tensor] = weakref.WeakValueDictionary()
_LOCKING = threading.Lock()
_PORTABLE_AND_MAPPED = 3


def _locked(X: Any) -> Tensor:
    """Lock a host array's pages, so that kernels read it over the bus: only the rows that they need ever cross."""
    rows = share(X if X.flags.writeable else X.copy())  # CUDA refuses pages that are mapped read-only.
    with _LOCKING:  # Pages can be locked only once, so two fits of one array share the lock.
        rows = _LOCKED.setdefault((rows.data_ptr(), rows.shape, rows.dtype), rows)
        if not INTERPRETED and not rows.is_pinned():
            status = torch.cuda.cudart().cudaHostRegister(rows.data_ptr(), rows.nbytes, _PORTABLE_AND_MAPPED)
            torch.cuda.check_error(status)
            weakref.finalize(rows, _unlock, rows.untyped_storage())
    return rows


def _unlock(memory: torch.UntypedStorage) -> None:
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaHostUnregister(memory.data_ptr())
