"""Each cluster's float64 sums, kept up to date from the rows that moved.

Sums are of offsets from an *anchor*, the cluster's first row when it was last counted, so identical rows have
exactly their own value as their mean and an offset costs no digits. The moves are sorted by cluster, then row, and
summed in fixed pieces: no float is added atomically, and the same labels always give the same bytes.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from leiju.backends.gpu.card import Mailbox, ceil_div
from leiju.backends.gpu.table import Table, read, tile_for
from leiju.backends.interface import Tally

_BLOCK = 4096
_PIECE = tl.constexpr(512)
_SPARE_MOVES = 2048

# A cluster's totals. Traffic counts what left as well as what came: its rounding errors stay behind.
_ROWS, _WEIGHT, _SQUARES, _WEIGHT_TRAFFIC, _SQUARES_TRAFFIC, _SCATTER = map(tl.constexpr, range(6))
_TOTALS = tl.constexpr(8)
_MOST_TRAFFIC = tl.constexpr(2.0**14)
"""A cluster is counted again when its traffic is this many times what remains."""


class _Report(NamedTuple):
    shift: float
    cost: float
    empty: float
    worn: float
    moved: float


@triton.jit
def _moved(labels, counted, weights, rows, n):
    new, old = tl.load(labels + rows, rows < n, 0), tl.load(counted + rows, rows < n, 0)
    moved = new != old
    if weights is not None:
        moved &= tl.load(weights + rows, moved, 0.0) > 0
    return moved, new, old


@triton.jit(do_not_specialize=["n"])
def _count_moves(labels, counted, weights, moves, n, BLOCK: tl.constexpr):
    moved, _, _ = _moved(labels, counted, weights, tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), n)
    tl.store(moves + tl.program_id(0), tl.sum(moved.to(tl.int32)))


@triton.jit
def _sum_of(array, count, stride, BLOCK: tl.constexpr):
    total = tl.zeros((BLOCK,), array.dtype.element_ty)
    for start in range(0, count, BLOCK):
        places = start + tl.arange(0, BLOCK)
        total += tl.load(array + places * stride, places < count, 0)
    return tl.sum(total)


@triton.jit(do_not_specialize=["n", "room"])
def _list_moves(labels, counted, weights, moves, keys, entries, n, room, BLOCK: tl.constexpr):
    """Two entries for each move, in the order of the rows: `row` under its new label, and `~row` under its old."""
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    moved, new, old = _moved(labels, counted, weights, rows, n)
    places = _sum_of(moves, tl.program_id(0), 1, 1024) + tl.cumsum(moved.to(tl.int32), 0) - 1
    tl.store(counted + rows, new, moved)
    moved &= places < room
    tl.store(keys + 2 * places, new, moved)
    tl.store(keys + 2 * places + 1, old, moved)
    tl.store(entries + 2 * places, rows, moved)
    tl.store(entries + 2 * places + 1, ~rows, moved)


@triton.jit
def _first_piece(starts, cluster):
    """The sorted entries are cut at every multiple of `_PIECE` and wherever a cluster starts."""
    return cluster + tl.load(starts + cluster) // _PIECE


@triton.jit(do_not_specialize=["k"])
def _sum_pieces(
    values, lengths, weights, anchors, order, entries, starts, piece_sums, piece_totals, k,
    D: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    piece = tl.program_id(0)
    cluster, beyond = tl.zeros_like(k), k
    while beyond - cluster > 1:
        middle = (cluster + beyond) // 2
        reached = _first_piece(starts, middle) <= piece
        cluster, beyond = tl.where(reached, middle, cluster), tl.where(reached, beyond, middle)
    low = tl.maximum(tl.load(starts + cluster), (piece - cluster) * _PIECE)
    high = tl.minimum(tl.load(starts + cluster + 1), (piece - cluster + 1) * _PIECE)

    signs = tl.zeros((HEIGHT, 1), tl.float64)
    net_weight, gross_weight = signs, signs
    net_squares = tl.zeros((HEIGHT, WIDTH), tl.float64)
    gross_squares = net_squares
    for start in range(0, D, WIDTH):
        columns = start + tl.arange(0, WIDTH)[None, :]
        anchor = read(anchors, None, cluster, columns, True, D)
        sums = tl.zeros((HEIGHT, WIDTH), tl.float64)
        for first in range(low, high, HEIGHT):
            places = first + tl.arange(0, HEIGHT)[:, None]
            present = places < high
            rows = tl.load(order + places, present, 0).to(tl.int32)
            if entries is not None:
                rows = tl.load(entries + rows, present, 0)
            sign = tl.where(present, tl.where(rows < 0, -1.0, 1.0), 0.0).to(tl.float64)
            rows = tl.where(rows < 0, ~rows, rows)
            weight = sign if weights is None else sign * tl.load(weights + rows, present, 0.0)
            offset = read(values, lengths, rows, columns, present, D) - anchor
            sums += weight * offset
            net_squares += weight * offset * offset
            gross_squares += tl.abs(weight * offset) * tl.abs(offset)
            if start == 0:
                signs, net_weight, gross_weight = signs + sign, net_weight + weight, gross_weight + tl.abs(weight)
        tl.store(piece_sums + piece.to(tl.int64) * D + columns, tl.sum(sums, 0, keep_dims=True), columns < D)
    totals = piece_totals + piece * _TOTALS
    tl.store(totals + _ROWS, tl.sum(signs))
    tl.store(totals + _WEIGHT, tl.sum(net_weight))
    tl.store(totals + _SQUARES, tl.sum(net_squares))
    tl.store(totals + _WEIGHT_TRAFFIC, tl.sum(gross_weight))
    tl.store(totals + _SQUARES_TRAFFIC, tl.sum(gross_squares))


@triton.jit
def _add_pieces(pieces, low, high, columns, inside, STRIDE: tl.constexpr, HEIGHT: tl.constexpr):
    sums = tl.zeros((HEIGHT, columns.shape[0]), tl.float64)
    for first in range(low, high, HEIGHT):
        numbers = first + tl.arange(0, HEIGHT).to(tl.int64)[:, None]
        sums += tl.load(pieces + numbers * STRIDE + columns[None, :], (numbers < high) & inside[None, :], 0.0)
    return tl.sum(sums, 0)


@triton.jit
def _pick(totals, which):
    return tl.sum(tl.where(tl.arange(0, _TOTALS) == which, totals, 0.0))


@triton.jit(do_not_specialize=["keep"])
def _find_means(
    piece_sums, piece_totals, starts, anchors, sums, totals, centres, means, following, findings, keep,
    D: tl.constexpr, HEIGHT: tl.constexpr, WIDTH: tl.constexpr, SPHERICAL: tl.constexpr,
):  # fmt: skip
    """Add a cluster's pieces to its sums, if those are to be kept, and find its mean and its part of the report."""
    cluster = tl.program_id(0)
    low, high = _first_piece(starts, cluster), _first_piece(starts, cluster + 1)
    kinds = tl.arange(0, _TOTALS)
    total = _add_pieces(piece_totals, low, high, kinds, kinds < _SCATTER, _TOTALS, 32)
    total += tl.load(totals + cluster * _TOTALS + kinds, keep != 0, 0.0)
    filled = _pick(total, _ROWS) > 0
    total = tl.where(filled, total, 0.0)
    weight = _pick(total, _WEIGHT)

    explained = tl.zeros((WIDTH,), tl.float64)
    apart, length = explained, explained
    for start in range(0, D, WIDTH):
        columns = start + tl.arange(0, WIDTH)
        inside, here = columns < D, cluster.to(tl.int64) * D + columns
        summed = _add_pieces(piece_sums, low, high, columns, inside, D, HEIGHT)
        summed = tl.where(filled, summed + tl.load(sums + here, inside & (keep != 0), 0.0), 0.0)
        centre, anchor = tl.load(centres + here, inside, 0.0), tl.load(anchors + here, inside, 0.0)
        offset = summed / tl.where(weight > 0, weight, 1.0)
        mean = tl.where(filled, anchor + offset, centre)
        tl.debug_barrier()  # Several threads may hold one value, and all must have read it before one writes.
        tl.store(sums + here, summed, inside)
        tl.store(means + here, mean, inside)
        explained += summed * offset
        apart += (anchor - centre + offset) * (anchor - centre + offset)
        length += mean * mean
    scatter = _pick(total, _SQUARES) - tl.sum(explained)
    tl.store(totals + cluster * _TOTALS + kinds, tl.where(kinds == _SCATTER, tl.maximum(scatter, 0.0), total))

    tl.debug_barrier()
    norm = tl.sqrt(tl.sum(length))
    norm = tl.where(tl.abs(norm - 1) < 1e-14, 1.0, norm)  # Rows of one direction keep exactly that as their centre.
    shift = tl.zeros((WIDTH,), tl.float64)
    for start in range(0, D, WIDTH):
        columns = start + tl.arange(0, WIDTH)
        inside, here = columns < D, cluster.to(tl.int64) * D + columns
        centre, mean = tl.load(centres + here, inside, 0.0), tl.load(means + here, inside, 0.0)
        if SPHERICAL:
            mean = tl.where(filled & (norm > 0), mean / tl.where(norm > 0, norm, 1.0), centre)
            tl.store(following + here, mean, inside)
        shift += (mean - centre) * (mean - centre)
    worn = _pick(total, _WEIGHT_TRAFFIC) > _MOST_TRAFFIC * weight
    worn |= _pick(total, _SQUARES_TRAFFIC) > _MOST_TRAFFIC * scatter
    tl.store(findings + 4 * cluster, tl.sum(shift))
    tl.store(findings + 4 * cluster + 1, tl.where(filled, tl.maximum(scatter, 0.0) + weight * tl.sum(apart), 0.0))
    tl.store(findings + 4 * cluster + 2, tl.where(filled, 0.0, 1.0))
    tl.store(findings + 4 * cluster + 3, tl.where(worn, 1.0, 0.0))


@triton.jit(do_not_specialize=["k", "blocks"])
def _report(findings, moves, report, k, blocks):
    field = tl.program_id(0)
    if field < 4:
        tl.store(report + field, _sum_of(findings + field, k, 4, 1024))
    else:
        tl.store(report + field, _sum_of(moves, blocks, 1, 1024))


class Sums:
    """The sums of `k` clusters."""

    def __init__(self, table: Table, weights: Tensor | None, k: int, spherical: bool) -> None:
        n, d = table.values.shape
        self.table, self.weights, self.k, self.spherical = table, weights, k, spherical
        self.counted = torch.full((n,), -1, dtype=torch.int32, device=table.card)
        self.sums, self.totals = table.empty((k, d), torch.float64), table.empty((k, _TOTALS.value), torch.float64)
        self.moves, self.findings = table.empty(ceil_div(n, _BLOCK), torch.int32), table.empty((k, 4), torch.float64)
        # The key `k` sorts last and belongs to no cluster.
        self.all_keys = torch.arange(k + 1, dtype=torch.int16 if k < 2**15 else torch.int32, device=table.card)
        self.moved, self.mailbox = n, Mailbox(len(_Report._fields))

    def update(self, labels: Tensor, centres: Tensor, meanwhile: Callable[[Tensor], None] | None = None) -> Tally:
        """Follow new labels. The report is the one transfer to the host, unless it shows that a recount is due.

        `meanwhile` is given the likely next centres before the wait for it, so that the card has work in hand.
        """
        n = len(labels)
        _count_moves[(len(self.moves),)](labels, self.counted, self.weights, self.moves, n, _BLOCK, num_warps=8)
        # Sorting needs a length before the number of moves is known, but that number seldom grows.
        room = self.moved + self.moved // 4 + min(_SPARE_MOVES + n // 256, n // 8)
        if few := 2 * room < n:
            self._follow_moves(labels, centres, room)
        else:
            self._recount(labels, centres)
        if meanwhile is not None:
            meanwhile(self.following)
        report = _Report(*self.mailbox.read())
        if few and (report.moved > room or report.worn):
            self._recount(labels, centres)
            report = _Report(*self.mailbox.read())
        if report.worn:  # Some first row is far from the weight of its cluster.
            self._recount(labels, centres, anchors=self.means)
            report = _Report(*self.mailbox.read())
        self.moved = int(report.moved)
        return Tally(self.following, report.shift, self.moved, report.cost, int(report.empty))

    def weights_and_scatters(self) -> tuple[Tensor, Tensor]:
        """Each cluster's weight, and its SSE about its mean."""
        return self.totals[:, _WEIGHT.value], self.totals[:, _SCATTER.value]

    def _follow_moves(self, labels: Tensor, centres: Tensor, room: int) -> None:
        keys, entries = self.all_keys.new_full((2 * room,), self.k), self.table.empty(2 * room, torch.int32)
        _list_moves[(len(self.moves),)](
            labels, self.counted, self.weights, self.moves, keys, entries, len(labels), room, _BLOCK, num_warps=8
        )
        self._add(*self._sort(keys), entries, centres)

    def _recount(self, labels: Tensor, centres: Tensor, anchors: Tensor | None = None) -> None:
        self.counted.copy_(labels)
        keys = labels.to(self.all_keys.dtype)
        order, starts = self._sort(keys if self.weights is None else keys.where(self.weights > 0, self.k))
        self.anchors = self.table.take(order[starts[:-1].clamp(max=len(order) - 1)]) if anchors is None else anchors
        self._add(order, starts, None, centres)

    def _sort(self, keys: Tensor) -> tuple[Tensor, Tensor]:
        keys, order = keys.sort(stable=True)
        return order, torch.searchsorted(keys, self.all_keys, out_int32=True)

    def _add(self, order: Tensor, starts: Tensor, entries: Tensor | None, centres: Tensor) -> None:
        table, (k, d) = self.table, centres.shape
        pieces, (height, width) = k + len(order) // _PIECE.value, tile_for(d, 1024)
        sums, totals = table.empty((pieces, d), torch.float64), table.empty((pieces, _TOTALS.value), torch.float64)
        _sum_pieces[(pieces,)](
            table.values, table.lengths, self.weights, self.anchors, order, entries, starts, sums, totals, k,
            d, min(height, 128), width,
        )  # fmt: skip
        self.means = torch.empty_like(centres)
        self.following = torch.empty_like(centres) if self.spherical else self.means
        _find_means[(k,)](
            sums, totals, starts, self.anchors, self.sums, self.totals, centres, self.means, self.following,
            self.findings, int(entries is not None), d, min(height, 64), width, self.spherical,
        )  # fmt: skip
        _report[(len(_Report._fields),)](self.findings, self.moves, self.mailbox.values, k, len(self.moves))
        self.mailbox.post()
