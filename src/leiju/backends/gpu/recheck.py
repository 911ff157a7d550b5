"""Float64 settles the rows that the screen left in doubt."""

from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from leiju.backends.gpu.card import ceil_div, processors
from leiju.backends.gpu.exact import exact_tile
from leiju.backends.gpu.halves import Rounded
from leiju.backends.gpu.table import pair_distances, tile_for

LIST_HEIGHT = 2048


class Verdicts(NamedTuple):
    """What the screen says of each row of a window."""

    labels: Tensor
    margins: Tensor
    """Negative where the label is in doubt. The nearest centre is then on a line and a column of the masks."""
    line_masks: Tensor
    column_masks: Tensor
    counters: Tensor
    """How many rows are listed as active, as close and as crowded."""


@triton.jit
def append(counter, chosen):
    """Places in a list for the chosen entries of a tile. The order of tiles varies; no result depends on it."""
    ones = chosen.to(tl.int32)
    return tl.atomic_add(counter, tl.sum(ones), sem="relaxed") + tl.cumsum(ones, 0) - 1


@triton.jit
def _count_bits(masks):
    masks -= (masks >> 1) & 0x5555555555555555
    masks = (masks & 0x3333333333333333) + ((masks >> 2) & 0x3333333333333333)
    return ((((masks + (masks >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101) >> 56).to(tl.int32)


@triton.jit
def lowest_bit(masks):
    """The place of each mask's lowest set bit, read off the exponent of the float that it makes."""
    return (((masks & -masks).to(tl.float32).to(tl.int32, bitcast=True) >> 23) & 255) - 127


@triton.jit(do_not_specialize=["n", "lines", "most"])
def _list_doubts(margins, line_masks, column_masks, close, crowded, counters, n, lines, most, HEIGHT: tl.constexpr):
    """List the rows in doubt: as `close` those with few rivals, and as `crowded` those with more than `most`."""
    rows = tl.program_id(0) * HEIGHT + tl.arange(0, HEIGHT)
    doubtful = tl.load(margins + rows, rows < n, 0.0) < 0
    marked = tl.minimum(_count_bits(tl.load(line_masks + rows, doubtful, 0)) * tl.cdiv(lines, 64), lines)
    few = marked * _count_bits(tl.load(column_masks + rows, doubtful, 0)) <= most
    tl.store(close + append(counters + 1, doubtful & few), rows, doubtful & few)
    tl.store(crowded + append(counters + 2, ~few), rows, ~few)


@triton.jit(do_not_specialize=["k"])
def _settle_close(
    values, lengths, centres, order, close, counters, line_masks, column_masks, labels, margins, k,
    D: tl.constexpr, GROUP: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """Measure each close row against the centres where its marked lines and columns cross."""
    count, lines_in_use = tl.load(counters + 1), tl.cdiv(k, GROUP)
    for tile in range(tl.program_id(0), tl.cdiv(count, HEIGHT), tl.num_programs(0)):
        places = tile * HEIGHT + tl.arange(0, HEIGHT)
        present = places < count
        rows = tl.load(close + places, present, 0)
        lines = tl.load(line_masks + rows, present, 0)
        if lines_in_use < 63:
            lines &= (1 << lines_in_use.to(tl.int64)) - 1
        columns = tl.load(column_masks + rows, present, 0)
        left = columns
        best, label = tl.full((HEIGHT,), float("inf"), tl.float64), tl.full((HEIGHT,), 2**31 - 1, tl.int32)
        while tl.max((lines != 0).to(tl.int32)) > 0:
            for lap in range(0, k, 64 * GROUP):
                numbers = lap + lowest_bit(lines) * GROUP + lowest_bit(left)
                real = (lines != 0) & (numbers < k)
                if order is not None:
                    numbers = tl.load(order + numbers, real, 0)
                squares = pair_distances(values, lengths, rows, centres, numbers, real, D, WIDTH)
                better = real & ((squares < best) | ((squares == best) & (numbers < label)))
                best, label = tl.where(better, squares, best), tl.where(better, numbers, label)
            left &= left - 1
            lines = tl.where(left == 0, lines & (lines - 1), lines)
            left = tl.where(left == 0, columns, left)
        tl.store(labels + rows, label, present)
        tl.store(margins + rows, 0.0, present)


@triton.jit(do_not_specialize=["k"])
def _settle_crowded(
    values, lengths, columns_of_centres, frame, crowded, counters, labels, margins, k,
    D: tl.constexpr, HEIGHT: tl.constexpr, BREADTH: tl.constexpr,
):  # fmt: skip
    """Measure each crowded row against every centre. Its exact margin may spare it the next screens."""
    count = tl.load(counters + 2)
    for tile in range(tl.program_id(0), tl.cdiv(count, HEIGHT), tl.num_programs(0)):
        places = tile * HEIGHT + tl.arange(0, HEIGHT)
        present = places < count
        rows = tl.load(crowded + places, present, 0)
        best = tl.full((HEIGHT,), float("inf"), tl.float64)
        second, label = best, tl.zeros((HEIGHT,), tl.int32)
        for first in range(0, k, BREADTH):
            numbers = first + tl.arange(0, BREADTH)
            squares = exact_tile(values, lengths, rows[:, None], columns_of_centres, numbers[None, :], k, D)
            squares = tl.where(numbers[None, :] < k, squares, float("inf"))
            least, place = tl.min(squares, 1, return_indices=True)
            others = tl.min(tl.where(numbers[None, :] == first + place[:, None], float("inf"), squares), 1)
            label = tl.where(least < best, first + place, label)
            second = tl.minimum(tl.maximum(best, least), tl.minimum(second, others))
            best = tl.minimum(best, least)
        margin = (tl.sqrt(second) * (1 - 2.0**-20) - tl.sqrt(best)) * tl.load(frame + D)
        tl.store(labels + rows, label, present)
        tl.store(margins + rows, tl.where(margin > 0, tl.minimum(margin, 1e30), 0.0), present)


class Recheck:
    """The lists of doubtful rows, for windows of some height."""

    def __init__(self, height: int, card: torch.device) -> None:
        self.close, self.crowded = (torch.empty(height, dtype=torch.int32, device=card) for _ in range(2))

    def settle(
        self, rounded: Rounded, span: slice, centres: Tensor, order: Tensor | None, group: int, verdicts: Verdicts
    ) -> None:
        """Label the doubtful rows. The screen took the centres in the given order, `group` to a line."""
        table = rounded.table if rounded.kept else rounded.table.window(span)
        labels, margins, *masks, counters = verdicts
        n, (k, d) = len(labels), centres.shape
        # One centre of a short list costs about what eight do in a tile of all.
        most_rivals = min(max(k // 8, 16), 256)
        _list_doubts[(ceil_div(n, LIST_HEIGHT),)](
            margins, *masks, self.close, self.crowded, counters, n, ceil_div(k, group), most_rivals, LIST_HEIGHT,
            num_warps=8,
        )  # fmt: skip
        height, width = tile_for(max(d, 8), 256)
        _settle_close[(min(ceil_div(n, height), 64 * processors(table.card)),)](
            table.values, table.lengths, centres, order, self.close, counters, *masks, labels, margins, k,
            d, group, height, width, num_warps=1,
        )  # fmt: skip
        breadth = 128 if d <= 32 else 512
        _settle_crowded[(min(ceil_div(n, 8), 8 * processors(table.card)),)](
            table.values, table.lengths, centres.T.contiguous(), rounded.frame, self.crowded, counters,
            labels, margins, k, d, 8, breadth, num_warps=breadth // 64,
        )  # fmt: skip
