"""DBSCAN's questions, for metrics that are Euclidean on their prepared rows.

The tensor cores sort the pairs into those *surely* within the radius, those *perhaps* within it, and the rest. A row's
answer is reduced from both kinds at once, and only the rows whose two answers differ are measured in float64.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
import torch
import triton
import triton.language as tl
from numpy.typing import NDArray
from torch import Tensor

from leiju.backends.gpu.card import ceil_div, download, find_card, on_own_card, processors, upload
from leiju.backends.gpu.exact import exact_tile
from leiju.backends.gpu.halves import CLIP, UP, find_frame, halve_rows, padded
from leiju.backends.gpu.neighbours import GpuNeighbours
from leiju.backends.gpu.pairs import form_of
from leiju.backends.gpu.proof import product_error
from leiju.backends.gpu.screen import multiply
from leiju.backends.gpu.table import Table
from leiju.backends.pairs import Pairs
from leiju.backends.radius.interface import Flags, Floats, Numbers, attach_by_search, enough_for
from leiju.backends.radius.tiles import DistinctIndex
from leiju.kernels.union_find import mark_joins, number_sets

FIRST_LOOK = 4096
"""The references after which rows that are already core first drop out."""

_NO_ONE = tl.constexpr(2**31 - 1)


@triton.jit
def _screen_tile(halves, squares, errors, rows, numbers, reach, gamma, PADDED: tl.constexpr, DEPTH: tl.constexpr):
    """Which pairs are surely, and which perhaps, within `reach`.

    The squared distance between the rounded rows is off by less than 3 gamma times the sum of their squares, and the
    true distance is within their two errors of it. Clipping only shortens a distance, so it spoils only "surely".
    """
    left, right = tl.load(squares + rows)[:, None], tl.load(squares + numbers)[None, :]
    moved = (tl.load(errors + rows)[:, None] + tl.load(errors + numbers)[None, :]) * UP
    rounded = left + right - 2 * multiply(halves, rows, halves, numbers, PADDED, DEPTH)
    slack, inner, outer = 3 * gamma * (left + right), reach / UP - moved, reach * UP + moved
    unclipped = (left < 0.5 * CLIP * CLIP) & (right < 0.5 * CLIP * CLIP)
    return unclipped & ((rounded + slack) * UP < inner * tl.abs(inner)), ~(rounded - slack > outer * outer * UP)


@triton.jit(do_not_specialize=["queries", "count", "start", "stop", "stretch"])
def _scan_radius(
    values, columns, halves, squares, errors, limits, chosen, weights, sets, out, queries, count, start, stop, stretch,
    gamma, D: tl.constexpr, PADDED: tl.constexpr, DEPTH: tl.constexpr, HEIGHT: tl.constexpr, BREADTH: tl.constexpr,
):  # fmt: skip
    """Two answers for each chosen row from one stretch of references, which agree if the rows' `columns` are given.

    With `sets`: the least set other than its own among its sure neighbours, and among its possible ones. Without: the
    least and the most that its neighbours can weigh.
    """
    places = tl.program_id(0) * HEIGHT + tl.arange(0, HEIGHT)
    rows, begin = tl.load(chosen + tl.minimum(places, queries - 1)), start + tl.program_id(1) * stretch
    low = tl.full((HEIGHT,), 0 if sets is None else _NO_ONE, out.dtype.element_ty)
    high = low
    for first in range(begin, tl.minimum(begin + stretch, stop), BREADTH):
        numbers = first + tl.arange(0, BREADTH)
        counted, numbers = (numbers < stop)[None, :], tl.minimum(numbers, stop - 1)
        if columns is None:
            reach = tl.load(limits + 1).to(tl.float32)
            surely, perhaps = _screen_tile(halves, squares, errors, rows, numbers, reach, gamma, PADDED, DEPTH)
        else:
            surely = exact_tile(values, None, rows[:, None], columns, numbers[None, :], count, D) <= tl.load(limits)
            perhaps = surely
        if sets is not None:
            theirs = tl.load(sets + numbers)[None, :]
            foreign = theirs != tl.load(sets + rows)[:, None]
            low = tl.minimum(low, tl.min(tl.where(surely & foreign, theirs, _NO_ONE), 1))
            high = tl.minimum(high, tl.min(tl.where(perhaps & foreign, theirs, _NO_ONE), 1))
        elif weights is None:
            low += tl.sum((surely & counted).to(tl.int32), 1)
            high += tl.sum((perhaps & counted).to(tl.int32), 1)
        else:
            each = tl.where(counted, tl.load(weights + numbers)[None, :], 0.0)
            low += tl.sum(tl.where(surely | (perhaps & (each < 0)), each, 0.0), 1)
            high += tl.sum(tl.where(surely | (perhaps & (each > 0)), each, 0.0), 1)
    out += (tl.program_id(1).to(tl.int64) * queries + places) * 2
    tl.store(out, low, places < queries)
    tl.store(out + 1, high, places < queries)


class Scanner:
    """Rows on the card, with their halves."""

    def __init__(self, rows: NDArray[Any], limit: float, card: torch.device) -> None:
        self.table, self.count = Table(upload(rows, card), None, card), len(rows)
        frame = find_frame(self.table)
        self.halves, self.limits = halve_rows(self.table, frame), upload(np.array([limit, math.sqrt(limit)]), card)
        self.limits[1] *= frame[-1]

    @cached_property
    def _columns(self) -> Tensor:
        return self.table.values.T.contiguous()

    def scan(self, chosen: Tensor, span: range, weights: Tensor | None, sets: Tensor | None, *, exact: bool) -> Tensor:
        """The two answers of `_scan_radius` for each chosen row, from a span of the rows."""
        d, (height, breadth) = self.table.values.shape[1], (32, 64) if exact else (128, 64)
        tiles, width = ceil_div(len(chosen), height), padded(d)
        stretch = breadth * ceil_div(len(span), breadth * ceil_div(4 * processors(self.table.card), max(tiles, 1)))
        shape = ceil_div(len(span), stretch), len(chosen), 2
        out = self.table.empty(shape, torch.int32 if weights is None else torch.float64)
        if tiles:
            _scan_radius[(tiles, len(out))](
                self.table.values, self._columns if exact else None, *self.halves, self.limits, chosen, weights, sets,
                out, len(chosen), self.count, span.start, span.stop, stretch, product_error(width),
                d, width, min(width, 64), height, breadth, num_warps=4 if exact else 8,
            )  # fmt: skip
        return out.sum(dim=0, dtype=torch.float64) if sets is None else out.amin(dim=0)


class GpuRadiusIndex:
    """Stands in for `DistinctIndex`."""

    def __init__(self, pairs: Pairs, limit: float, gpu: str) -> None:
        self.pairs, self.limit, self.search = pairs, limit, GpuNeighbours(pairs.references, find_card(gpu))

    @cached_property
    def _on_host(self) -> DistinctIndex:
        return DistinctIndex(self.pairs, self.limit)

    def nearest(self, pairs: Pairs, marks: Any = None) -> Numbers:
        """For each query, the nearest reference within the limit, or -1. The host settles ties."""
        form_of(pairs)
        keys, numbers = self.search.nearest(pairs.queries, min(2, len(pairs.references)))
        nearest = np.where(keys[:, 0] <= self.limit, numbers[:, 0], -1)
        tied = np.flatnonzero((nearest >= 0) & (keys[:, 1:] == keys[:, :1]).any(axis=1))
        if len(tied):
            nearest[tied] = self._on_host.nearest(pairs._replace(queries=pairs.queries[tied]))
        return nearest


class GpuNeighbourhoods:
    """`Neighbourhoods` of the rows of some pairs, for keys up to `limit`."""

    def __init__(self, pairs: Pairs, limit: float, gpu: str) -> None:
        form_of(pairs)
        self.pairs, self.limit, self.gpu, self.card = pairs, limit, gpu, find_card(gpu)

    @on_own_card
    def find_cores(self, weights: Floats | None, needed: float) -> Flags:
        """Rows drop out as they are found to be core, after ever longer spans of references."""
        rows, enough = Scanner(self.pairs.references, self.limit, self.card), enough_for(weights, needed)
        each, span = None if weights is None else upload(weights, self.card), range(min(FIRST_LOOK, rows.count))
        left = torch.arange(rows.count, device=self.card)
        totals = torch.zeros((rows.count, 2), dtype=torch.float64, device=self.card)
        while span:
            totals[left] += rows.scan(left, span, each, None, exact=False)
            left, span = left[totals[left, 0] < enough], range(span.stop, min(4 * span.stop, rows.count))
        left = left[(totals[left, 0] < needed) & (totals[left, 1] >= needed)]
        totals[left] = rows.scan(left, range(rows.count), each, None, exact=True)
        return download(totals[:, 0] >= needed)

    @on_own_card
    def join_cores(self, core: Flags) -> Numbers:
        """In each round, every set joins those that its rows name, so their number at least halves (Borůvka 1926).

        A row with no neighbour in another set never has one again. The largest set need not look: it will be found.
        """
        sets, left = np.arange(np.count_nonzero(core)), np.ones(np.count_nonzero(core), bool)
        rows = Scanner(self.pairs.references[core], self.limit, self.card) if len(sets) else None
        while rows and len(chosen := np.flatnonzero(left & (sets != np.bincount(sets).argmax()))):
            placed, known = upload(chosen, self.card), upload(sets, self.card, torch.int32)
            found = rows.scan(placed, range(rows.count), None, known, exact=False)
            unsure = (found[:, 0] == _NO_ONE.value) & (found[:, 1] != _NO_ONE.value)
            found[unsure] = rows.scan(placed[unsure], range(rows.count), None, known, exact=True)
            others, parents = download(found[:, 0]), np.arange(sets.max() + 1)
            left[chosen] = others != _NO_ONE.value
            ends = np.column_stack([sets[chosen], others])[left[chosen]]
            mark_joins(parents, ends, np.empty(len(ends), bool))
            number_sets(parents)
            sets = parents[sets]
        labels = np.full(len(core), -1, np.intp)
        labels[core] = sets
        return labels

    def attach(self, core: Flags, labels: Numbers, marks: Any = None) -> None:
        def search(pairs: Pairs) -> Numbers:
            pairs = pairs._replace(references=pairs.references[core])
            return GpuRadiusIndex(pairs, self.limit, self.gpu).nearest(pairs)

        attach_by_search(self.pairs, core, labels, search)
