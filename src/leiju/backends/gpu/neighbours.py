"""Exact nearest neighbours by Euclidean distance.

The references are cut into *lines* of a few consecutive rows. The tensor cores give a lower bound on a query's distance
to each line, and the lines with the lowest bounds are measured in float64. The answer stands if the k-th neighbour
found is nearer than the bound of every other line; otherwise more lines are measured.
"""

import math
from typing import Any

import numpy as np
import torch
import triton
import triton.language as tl
from numpy.typing import NDArray
from torch import Tensor

from leiju.backends.gpu.card import ceil_div, download, on_own_card, power_above, upload, working_on
from leiju.backends.gpu.halves import find_frame, halve_centres, halve_rows, padded, size_floor
from leiju.backends.gpu.proof import product_error
from leiju.backends.gpu.screen import multiply
from leiju.backends.gpu.table import Table, read, tile_for
from leiju.backends.interface import Floats

_HEIGHT = tl.constexpr(128)
_BREADTH = tl.constexpr(128)
_STRETCH = tl.constexpr(2048)
"""The references that one program takes."""
_MOST_BOUNDS = 1 << 28
_MOST_DISTANCES = 1 << 25


@triton.jit(do_not_specialize=["n", "count"])
def _score_lines(
    halves, squares, references, biases, sizes, lowest, n, count, gamma,
    D: tl.constexpr, PADDED: tl.constexpr, DEPTH: tl.constexpr, LINE: tl.constexpr,
):  # fmt: skip
    """Each line's least score, from below. Programs that run together share a stretch, which stays in the cache."""
    tiles = tl.cdiv(n, _HEIGHT)
    places, start = tl.program_id(0) % tiles * _HEIGHT + tl.arange(0, _HEIGHT), tl.program_id(0) // tiles * _STRETCH
    rows = tl.minimum(places, n - 1)
    slope = gamma * (tl.sqrt(tl.load(squares + rows)) * (1 + gamma) + size_floor(D))
    lowest += rows.to(tl.int64)[:, None] * (count // _BREADTH * (_BREADTH // LINE))
    if PADDED == DEPTH:
        x = tl.load(halves + rows.to(tl.int64)[:, None] * PADDED + tl.arange(0, DEPTH)[None, :])
    # Dealt out in this order, most of a line's scores land in one thread.
    ACROSS: tl.constexpr = _BREADTH // LINE
    dealt = tl.arange(0, _BREADTH) % ACROSS * LINE + tl.arange(0, _BREADTH) // ACROSS
    for first in range(start, tl.minimum(start + _STRETCH, count), _BREADTH):
        numbers = first + dealt
        if PADDED == DEPTH:
            scores = tl.dot(
                x, tl.load(references + numbers.to(tl.int64)[None, :] * PADDED + tl.arange(0, DEPTH)[:, None])
            )
        else:
            scores = multiply(halves, rows, references, numbers, PADDED, DEPTH)
        scores -= slope[:, None] * tl.load(sizes + numbers[None, :])
        scores += tl.load(biases + numbers[None, :])
        lines = first // LINE + tl.arange(0, ACROSS)[None, :]
        tl.store(lowest + lines, tl.min(scores.reshape(_HEIGHT, LINE, ACROSS), 1), (places < n)[:, None])


@triton.jit(do_not_specialize=["count", "taken"])
def _measure_lines(
    queries, references, chosen, lines, squares, count, taken,
    D: tl.constexpr, LINE: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """The squared distances from each chosen query to the rows of the `taken` lines listed for it."""
    tiles = tl.cdiv(taken * LINE, HEIGHT)
    place, slots = tl.program_id(0) // tiles, tl.program_id(0) % tiles * HEIGHT + tl.arange(0, HEIGHT)[:, None]
    query, inside = tl.load(chosen + place), slots < taken * LINE
    numbers = tl.load(lines + place * taken + slots // LINE, inside, 0) * LINE + slots % LINE
    total = tl.zeros((HEIGHT, WIDTH), tl.float64)
    for start in range(0, D, WIDTH):
        columns = start + tl.arange(0, WIDTH)[None, :]
        gap = read(queries, None, query, columns, True, D) - read(
            references, None, numbers, columns, numbers < count, D
        )
        total += gap * gap
    total = tl.where(numbers < count, tl.sum(total, 1, keep_dims=True), float("inf"))
    tl.store(squares + place.to(tl.int64) * taken * LINE + slots, total, inside)


class GpuNeighbours:
    """Finite references, kept on the card."""

    def __init__(self, references: NDArray[Any], card: torch.device) -> None:
        self.card, self.table = card, Table(upload(references, card), None, card)
        self.count, self.d = references.shape
        self.gamma, self.padded_count = product_error(padded(self.d)), ceil_div(self.count, 128) * 128
        with working_on(card):
            self.frame = find_frame(self.table)
            self.halves = halve_centres(self.table.values, self.frame, self.padded_count, self.gamma)

    @on_own_card
    def nearest(self, queries: NDArray[Any], k: int) -> tuple[Floats, NDArray[np.intp]]:
        """Each query's k least squared distances, and the references at them; of those equally near, the earliest."""
        # Longer lines make fewer bounds to rank, and more rows to measure.
        line = min(max(power_above(math.isqrt(self.count // (64 * k)) + 1), 8), 64)
        batch = max(_MOST_BOUNDS * line // self.padded_count, 1)
        parts = [self._batch(queries[start : start + batch], k, line) for start in range(0, len(queries), batch)]
        squares, numbers = (download(torch.cat(part)) for part in zip(*parts, strict=True))
        return squares, numbers

    def _batch(self, queries: NDArray[Any], k: int, line: int) -> tuple[Tensor, Tensor]:
        table, n, width, gamma = (
            Table(upload(queries, self.card), None, self.card),
            len(queries),
            padded(self.d),
            self.gamma,
        )
        rows, lowest = halve_rows(table, self.frame), table.empty((n, self.padded_count // line), torch.float32)
        _score_lines[(ceil_div(n, _HEIGHT.value) * ceil_div(self.padded_count, _STRETCH.value),)](
            rows.values, rows.squares, *self.halves[:3], lowest, n, self.padded_count, gamma,
            self.d, width, width if width <= 128 else 64, line, num_warps=8, num_stages=2 if width == 128 else 3,
        )  # fmt: skip
        squares, numbers = table.empty((n, k), torch.float64), table.empty((n, k), torch.int64)
        left, taken, rho = torch.arange(n, device=self.card), k + 2 + k // 4, self.halves.extremes[0]
        while len(left):
            taken, unproved = min(taken, lowest.shape[1]), []
            for chosen in left.split(max(_MOST_DISTANCES // (taken * line), 1)):
                scores = lowest if len(chosen) == n else lowest[chosen]
                scores, lines = scores.topk(taken, dim=1, largest=False, sorted=False)
                found, numbers[chosen] = self._measure(table, chosen, lines.sort(dim=1).values, k, line)
                squares[chosen], square = found, rows.squares[chosen].double()
                # Every other line scores no less than these. Rounding moved the query by its error, and a reference
                # at distance t by `rho` times its size, which is |x| + t at most; clipping only shortens distances.
                bound = (2 * scores.amax(dim=1) + square * (1 - gamma)).clamp(min=0).sqrt() * (1 - rho - gamma)
                bound -= rows.errors[chosen] + rho * (square.sqrt() * (1 + gamma) + size_floor.fn(self.d))
                unproved.append(chosen[~(bound > found[:, -1].sqrt() * self.frame[-1])])
            left, taken = (left[:0] if taken == lowest.shape[1] else torch.cat(unproved)), 4 * taken
        return squares, numbers

    def _measure(self, queries: Table, chosen: Tensor, lines: Tensor, k: int, line: int) -> tuple[Tensor, Tensor]:
        taken, (height, width) = lines.shape[1], tile_for(max(self.d, 8), 2048)
        squares = queries.empty((len(chosen), taken * line), torch.float64)
        _measure_lines[(len(chosen) * ceil_div(taken * line, height),)](
            queries.values, self.table.values, chosen, lines, squares, self.count, taken, self.d, line, height, width
        )
        squares, slots = (part[:, :k] for part in squares.sort(dim=1, stable=True))
        return squares, lines.gather(1, slots // line) * line + slots % line
