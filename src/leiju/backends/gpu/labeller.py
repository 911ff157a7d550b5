"""Each row's nearest centre: skip the rows whose label still holds, screen the rest, and recheck the close calls."""

from collections.abc import Iterator

import torch
import triton
import triton.language as tl
from torch import Tensor

from leiju.backends.gpu.card import ceil_div, free_bytes, processors
from leiju.backends.gpu.halves import UP, HalfCentres, HalfRows, find_frame, halve_centres, halve_rows, padded
from leiju.backends.gpu.recheck import list_doubts, settle_close, settle_crowded
from leiju.backends.gpu.screen import append, product_error, screen, shape_for, tag_bits
from leiju.backends.gpu.table import BYTES_A_ROW, Table, tile_for
from leiju.backends.interface import NotFiniteError

WINDOW_VALUES = 1 << 28
"""How many values are rounded at a time when the card has no room for all the halves."""

_LIST_HEIGHT = 2048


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


@triton.jit(do_not_specialize=["n"])
def _list_active(labels, margins, drifts, extremes, active, counters, n, HEIGHT: tl.constexpr):
    """A row's own centre comes no farther than it drifted, and no other nearer than the largest drift, so a label
    holds while those two leave some of its margin (Hamerly 2010)."""
    rows = tl.program_id(0) * HEIGHT + tl.arange(0, HEIGHT)
    loss = tl.load(drifts + tl.load(labels + rows, rows < n, 0)) + tl.load(extremes + 1)
    margin = tl.load(margins + rows, rows < n, 0.0) * (2 - UP) - loss
    tl.store(margins + rows, margin, rows < n)
    stale = (rows < n) & (margin <= 0)
    tl.store(active + append(counters, stale), rows, stale)


class Labeller:
    """Labels, and the margins by which they outlast small moves of the centres. Nothing here waits for the card."""

    def __init__(self, rounded: Rounded) -> None:
        table, height = rounded.table, rounded.height
        n, d = table.values.shape
        self.rounded, self.shape = rounded, shape_for(padded(d))
        self.labels, self.margins = table.empty(n, torch.int32), table.empty(n, torch.float32)
        self.active, self.close, self.crowded = (table.empty(height, torch.int32) for _ in range(3))
        self.masks = table.empty(height, torch.int64), table.empty(height, torch.int64)
        self.centres: Tensor | None = None

    def relabel(self, centres: Tensor) -> None:
        """Bring `labels` up to date."""
        (k, d), rounded, shape = centres.shape, self.rounded, self.shape
        previous = self.centres if self.centres is not None and len(self.centres) == k else None
        gamma = product_error(padded(d), tag_bits(k, shape))
        halves = halve_centres(centres, rounded.frame, ceil_div(k, shape.breadth) * shape.breadth, gamma, previous)
        self.centres = centres
        for span in rounded.spans():
            whole = rounded.kept is not None
            labels, margins = (self.labels, self.margins) if whole else (self.labels[span], self.margins[span])
            # How many rows are active, close and crowded.
            self.counters = torch.zeros(3, dtype=torch.int32, device=labels.device)
            self._screen(span, halves, labels, margins, k, gamma, skip=previous is not None)
            self._recheck(rounded.table if whole else rounded.table.window(span), centres, labels, margins)

    def _screen(
        self, span: slice, centres: HalfCentres, labels: Tensor, margins: Tensor, k: int, gamma: float, skip: bool
    ) -> None:
        n, d, shape = len(labels), self.rounded.table.values.shape[1], self.shape
        active = self.active if skip else None
        if skip:
            _list_active[(ceil_div(n, _LIST_HEIGHT),)](
                labels, margins, centres.drifts, centres.extremes, active, self.counters, n, _LIST_HEIGHT, num_warps=8
            )
        rows = self.rounded.halves(span, active, self.counters)
        programs = min(ceil_div(n, shape.height), processors(labels.device) * 96)
        screen[(programs,)](
            *rows, centres.values, centres.biases, centres.sizes, centres.extremes, active, self.counters,
            labels, margins, *self.masks, n, k, (1 << tag_bits(k, shape)) - 1, gamma,
            d, padded(d), *shape[:5], shape.mode, num_warps=shape.warps, num_stages=shape.stages,
        )  # fmt: skip

    def _recheck(self, table: Table, centres: Tensor, labels: Tensor, margins: Tensor) -> None:
        n, (k, d), group, counters = len(labels), centres.shape, self.shape.group, self.counters
        # One centre of a short list costs about what eight do in a tile of all.
        most_rivals = min(max(k // 8, 16), 256)
        list_doubts[(ceil_div(n, _LIST_HEIGHT),)](
            margins, *self.masks, self.close, self.crowded, counters, n, ceil_div(k, group), most_rivals, _LIST_HEIGHT,
            num_warps=8,
        )  # fmt: skip
        height, width = tile_for(max(d, 8), 256)
        settle_close[(min(ceil_div(n, height), processors(table.card) * 64),)](
            table.values, table.lengths, centres, self.close, counters, *self.masks, labels, margins, k,
            d, group, height, width, num_warps=1,
        )  # fmt: skip
        breadth = 128 if d <= 32 else 512
        settle_crowded[(min(ceil_div(n, 8), processors(table.card) * 8),)](
            table.values, table.lengths, centres.T.contiguous(), self.rounded.frame, self.crowded, counters,
            labels, margins, k, d, 8, breadth, num_warps=breadth // 64,
        )  # fmt: skip
