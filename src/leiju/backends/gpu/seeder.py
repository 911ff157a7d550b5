"""Seeding. The halves show which rows a candidate may bring nearer, and only those are read in full."""

import numpy as np
import torch
import triton
import triton.language as tl
from numpy.typing import NDArray
from torch import Tensor

from leiju.backends.gpu.card import ceil_div, download, on_own_card, upload
from leiju.backends.gpu.halves import UP, Rounded, halve_centres, padded, size_floor
from leiju.backends.gpu.proof import product_error
from leiju.backends.gpu.recheck import lowest_bit
from leiju.backends.gpu.screen import multiply
from leiju.backends.gpu.table import pair_distances, tile_for
from leiju.backends.interface import Floats, Trial

_BLOCK = tl.constexpr(512)
"""Rows that share one partial sum."""
_BATCH = tl.constexpr(16)
"""Candidates that are tried in one pass: each is a bit of a row's flags."""


@triton.jit(do_not_specialize=["n", "count"])
def _flag_rows(
    halves, squares, errors, candidates, biases, sizes, extremes, frame, closest, flags, n, count, gamma,
    D: tl.constexpr, PADDED: tl.constexpr, HEIGHT: tl.constexpr, DEPTH: tl.constexpr,
):  # fmt: skip
    """A candidate is no nearer than the rounded distance less both rounding errors; clipping only shortens it."""
    places = tl.program_id(0) * HEIGHT + tl.arange(0, HEIGHT)
    rows, numbers = tl.minimum(places, n - 1), tl.arange(0, _BATCH)
    square, size = tl.load(squares + rows), tl.load(sizes + numbers)[None, :]
    slope = gamma * (tl.sqrt(square) * (1 + gamma) + size_floor(D))
    scores = tl.load(biases + numbers)[None, :] - slope[:, None] * size
    scores += multiply(halves, rows, candidates, numbers, PADDED, DEPTH)
    nearest, scale = tl.load(closest + rows), tl.load(frame + D)
    reach = (tl.sqrt((nearest * scale * scale).to(tl.float32)) + tl.load(errors + rows))[:, None]
    reach = (reach + tl.load(extremes) * size) * UP
    possible = (2 * scores + (square * (1 - gamma))[:, None] <= reach * reach) & (numbers < count)[None, :]
    bits = tl.sum(tl.where(possible, 1 << numbers[None, :], 0), 1)
    tl.store(flags + places, tl.where(nearest > 0, bits, 0), places < n)


@triton.jit
def _list_flagged(flags, wanted, listed, n):
    """List in order this block's rows that have a wanted flag, and count them."""
    rows = tl.program_id(0) * _BLOCK + tl.arange(0, _BLOCK)
    flagged = ((tl.load(flags + rows, rows < n, 0) & wanted) != 0).to(tl.int32)
    tl.store(listed + tl.cumsum(flagged, 0) - 1, rows, flagged != 0)
    tl.debug_barrier()
    return tl.sum(flagged)


@triton.jit(do_not_specialize=["n"])
def _weigh_candidates(
    values, lengths, weights, points, closest, flags, lists, results, n,
    D: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    listed, numbers = lists + tl.program_id(0) * _BLOCK, tl.arange(0, _BATCH)
    count = _list_flagged(flags, -1, listed, n)
    gains = tl.zeros((HEIGHT, _BATCH), tl.float64)
    won = gains
    for first in range(0, count, HEIGHT):
        places = first + tl.arange(0, HEIGHT)
        rows = tl.load(listed + places, places < count, 0)
        left, nearest = tl.load(flags + rows, places < count, 0), tl.load(closest + rows)
        weight = tl.full((HEIGHT,), 1.0, tl.float64) if weights is None else tl.load(weights + rows)
        while tl.max(left) > 0:
            number = lowest_bit(left)
            gain = nearest - pair_distances(values, lengths, rows, points, number, left != 0, D, WIDTH)
            share = tl.where((numbers[None, :] == number[:, None]) & (gain > 0)[:, None], weight[:, None], 0.0)
            gains += share * gain[:, None]
            won += share
            left &= left - 1
    results += tl.program_id(0) * 2 * _BATCH + numbers
    tl.store(results, tl.sum(gains, 0))
    tl.store(results + _BATCH, tl.sum(won, 0))


@triton.jit
def _masses(closest, weights, places, count):
    masses = tl.load(closest + places, places < count, 0.0)
    return masses if weights is None else masses * tl.load(weights + places, places < count, 0.0)


@triton.jit(do_not_specialize=["n", "kept"])
def _add_seed(
    values, lengths, weights, points, closest, flags, lists, totals, candidates, choice, seeds, n, kept,
    D: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """Bring the rows nearer to the chosen candidate, if there is one, and sum each block's weighted distances."""
    if choice is not None:
        number, listed = tl.load(choice).to(tl.int32), lists + tl.program_id(0) * _BLOCK
        tl.store(seeds + kept, tl.load(candidates + number), tl.program_id(0) == 0)
        count = _list_flagged(flags + (number // _BATCH).to(tl.int64) * n, 1 << (number % _BATCH), listed, n)
        for first in range(0, count, HEIGHT):
            places = first + tl.arange(0, HEIGHT)
            present = places < count
            rows = tl.load(listed + places, present, 0)
            squares = pair_distances(values, lengths, rows, points, tl.zeros_like(rows) + number, present, D, WIDTH)
            tl.store(closest + rows, tl.minimum(squares, tl.load(closest + rows)), present)
        tl.debug_barrier()
    masses = _masses(closest, weights, tl.program_id(0) * _BLOCK + tl.arange(0, _BLOCK), n)
    tl.store(totals + tl.program_id(0), tl.sum(masses))


@triton.jit
def _passing(masses, target):
    """The first positive mass at which the running sum passes the target, and what is then left of the target. If
    rounding lets none pass, the last positive mass."""
    places, running = tl.arange(0, masses.shape[0]), tl.cumsum(masses, 0)
    last = tl.max(tl.where(masses > 0, places, 0))
    place = tl.min(tl.where((running > target) & (masses > 0), places, last))
    return place, target - tl.sum(tl.where(places == place - 1, running, 0.0))


@triton.jit(do_not_specialize=["n", "fallback"])
def _draw(closest, weights, totals, fractions, drawn, n, fallback, STRETCHES: tl.constexpr):
    """Find a stretch of blocks, then a block, then a row."""
    blocks, inner, outer = tl.cdiv(n, _BLOCK), tl.arange(0, _BLOCK), tl.arange(0, STRETCHES)
    stretches = tl.zeros((STRETCHES,), tl.float64)
    for number in range(tl.cdiv(blocks, _BLOCK)):
        stretches += tl.where(outer == number, tl.sum(_masses(totals, None, number * _BLOCK + inner, blocks)), 0.0)
    total = tl.sum(stretches)
    stretch, target = _passing(stretches, tl.load(fractions + tl.program_id(0)) * total)
    block, target = _passing(_masses(totals, None, stretch * _BLOCK + inner, blocks), target)
    first = (stretch * _BLOCK + block) * _BLOCK
    row, target = _passing(_masses(closest, weights, first + inner, n), target)
    tl.store(drawn + tl.program_id(0), tl.where(total > 0, first + row, fallback))


class GpuSeeder:
    """Implements `leiju.backends.interface.Seeder`. Only `kept` waits for the card."""

    def __init__(self, rounded: Rounded, weights: Tensor | None, first: Floats) -> None:
        self.rounded, self.table, self.card, self.weights = rounded, rounded.table, rounded.table.card, weights
        self.n, self.d = self.table.values.shape
        self.blocks, self.tile = ceil_div(self.n, _BLOCK.value), (self.d, *tile_for(max(self.d, 16), 512))
        self.fallback = 0 if weights is None else int((weights > 0).to(torch.uint8).argmax())
        self.points = upload(first, self.card, torch.float64)
        self.closest = self.table.distances_to(self.points)
        self.totals = self.table.empty(self.blocks, torch.float64)
        self.lists, self.flags = self.table.empty(self.n, torch.int32), self.table.empty((1, self.n), torch.int32)
        self.seeds, self.count = self.table.empty(16, torch.int64), 0
        self.candidates = self.seeds[:0]
        self._add(None)

    @on_own_card
    def draw(self, fractions: Floats) -> Tensor:
        drawn = self.table.empty(len(fractions), torch.int64)
        shares = torch.tensor(fractions, dtype=torch.float64).to(self.card, non_blocking=True)
        stretches = 64 if self.n <= 64 * _BLOCK.value**2 else 2**31 // _BLOCK.value**2
        _draw[(len(drawn),)](self.closest, self.weights, self.totals, shares, drawn, self.n, self.fallback, stretches)
        return drawn

    def ranked(self, ranks: NDArray[np.intp]) -> Tensor:
        if not ranks.any():
            return self.closest.argmax().repeat(len(ranks))
        return self.closest.argsort(descending=True, stable=True)[upload(ranks, self.card)]

    @on_own_card
    def try_out(self, candidates: Tensor, best_only: bool = False) -> Trial:
        table, count, batch = self.table, len(candidates), _BATCH.value
        self.candidates, self.points, batches = candidates, table.take(candidates), ceil_div(count, batch)
        if batches > len(self.flags):
            self.flags = table.empty((batches, self.n), torch.int32)
        results = table.empty((batches, self.blocks, 2, batch), torch.float64)
        for number in range(batches):
            points, flags = self.points[number * batch : (number + 1) * batch], self.flags[number]
            self._flag(points, flags)
            _weigh_candidates[(self.blocks,)](
                table.values, table.lengths, self.weights, points, self.closest, flags, self.lists, results[number],
                self.n, *self.tile, num_warps=2,
            )  # fmt: skip
        return Trial(*results.sum(dim=1).transpose(0, 1).reshape(2, -1)[:, :count].unbind())

    @on_own_card
    def keep(self, number: Tensor | int) -> None:
        if self.count == len(self.seeds):
            self.seeds = self.seeds.repeat(2)
        self._add(torch.as_tensor(number, device=self.card))
        self.count += 1

    def kept(self) -> NDArray[np.intp]:
        return download(self.seeds[: self.count]).astype(np.intp)

    def _flag(self, points: Tensor, flags: Tensor) -> None:
        rows, frame, width = self.rounded.kept, self.rounded.frame, padded(self.d)
        if rows is None:  # Making the halves would read every row in full anyway.
            flags.fill_((1 << len(points)) - 1)
            return
        gamma = product_error(width)
        halves = halve_centres(points, frame, _BATCH.value, gamma)
        _flag_rows[(ceil_div(self.n, 128),)](
            *rows, halves.values, halves.biases, halves.sizes, halves.extremes, frame, self.closest, flags,
            self.n, len(points), gamma, self.d, width, 128, min(width, 64),
        )  # fmt: skip

    def _add(self, choice: Tensor | None) -> None:
        _add_seed[(self.blocks,)](
            self.table.values, self.table.lengths, self.weights, self.points, self.closest, self.flags, self.lists,
            self.totals, self.candidates, choice, self.seeds, self.n, self.count, *self.tile, num_warps=2,
        )  # fmt: skip
