"""Skipping work on wide rows by a bound for each *section* of nearby centres (after Ding et al. 2015).

Among thousands of centres some always move far, which uses up every row's single margin. With sections they spoil
only their own, and a row is screened against those sections alone that might hold its nearest centre.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from leiju.backends.gpu.card import ceil_div, power_above, processors
from leiju.backends.gpu.halves import FAR, UP, HalfRows, padded
from leiju.backends.gpu.margins import Step
from leiju.backends.gpu.proof import distance_floor, judge, slack_of
from leiju.backends.gpu.recheck import Verdicts
from leiju.backends.gpu.screen import leaders, masks_under, scan

BYTES_A_SECTION = 40
"""For each row: a bound, a place in a list, and a finding of four 64-bit words."""


def arrange(points: Tensor, size: int) -> Tensor:
    """An order in which each `size` consecutive points lie together: halve them along their widest direction."""
    order = torch.arange(len(points), device=points.device)
    if len(points) <= size:
        return order
    offsets = points - points.mean(dim=0)
    along = offsets[:, 0] + 1
    for _ in range(4):
        along = offsets @ (along / along.abs().max() @ offsets)
    order = along.argsort()
    parts = order.tensor_split([ceil_div(len(points), size) // 2 * size])
    return torch.cat([part[arrange(points[part], size)] for part in parts])


@triton.jit(do_not_specialize=["n", "count", "size"])
def _list_pairs(
    labels, places, drifts, section_drifts, uppers, lowers, visits, lists, lengths, n, count, size,
    HEIGHT: tl.constexpr, SECTIONS: tl.constexpr,
):  # fmt: skip
    """A section is passed over while its bound, lowered by its largest drift, stays above the bound on the distance
    to the row's own centre. That centre's section is screened whenever any is, so that there is a score to beat."""
    rows, sections = tl.program_id(0) * HEIGHT + tl.arange(0, HEIGHT), tl.arange(0, SECTIONS)[:, None]
    inside, here = (rows < n)[None, :] & (sections < count), sections.to(tl.int64) * n + rows[None, :]
    own = tl.load(places + tl.load(labels + rows, rows < n, 0))
    upper = (tl.load(uppers + rows, rows < n, 0.0) + tl.load(drifts + own)) * UP
    lower = tl.load(lowers + here, inside, 0.0) * (2 - UP) - tl.load(section_drifts + sections, sections < count, 0.0)
    stale = (inside & ~(lower > upper[None, :])).to(tl.int32)
    stale |= tl.where(sections == (own // size)[None, :], tl.max(stale, 0)[None, :], 0)
    tl.debug_barrier()
    tl.store(uppers + rows, upper, rows < n)
    tl.store(lowers + here, lower, inside)
    tl.store(visits + rows, tl.sum(stale << sections, 0), rows < n)
    firsts = tl.atomic_add(lengths + sections, tl.sum(stale, 1, keep_dims=True), sections < count, sem="relaxed")
    tl.store(lists + sections.to(tl.int64) * n + firsts + tl.cumsum(stale, 1) - 1, rows[None, :], stale != 0)


@triton.jit
def _as_word(scores):
    return scores.to(tl.uint32, bitcast=True).to(tl.int64)


@triton.jit
def _as_score(words):
    return words.to(tl.int32).to(tl.float32, bitcast=True)


@triton.jit(do_not_specialize=["n", "k", "size", "tag_mask"])
def _screen_sections(
    halves, squares, errors, centres, biases, sizes, extremes, lists, lengths, findings, n, k, size, tag_mask, gamma,
    D: tl.constexpr, PADDED: tl.constexpr, HEIGHT: tl.constexpr, BREADTH: tl.constexpr, DEPTH: tl.constexpr,
    GROUP: tl.constexpr, LINES: tl.constexpr,
):  # fmt: skip
    """The nearest centre of all is the nearest of its section, so that section's masks hold it."""
    section = tl.program_id(0)
    count, low = n if lists is None else tl.load(lengths + section), section * size
    for tile in range(tl.program_id(1), tl.cdiv(count, HEIGHT), tl.num_programs(1)):
        rows = tl.minimum(tile * HEIGHT + tl.arange(0, HEIGHT), count - 1)
        if lists is not None:
            rows = tl.load(lists + section.to(tl.int64) * n + rows)
        slack, high = slack_of(squares, errors, rows, extremes, gamma, D), tl.minimum(low + size, k)
        lines, columns = scan(
            halves, rows, slack.slope, centres, biases, sizes, low, high, tag_mask, PADDED, BREADTH, DEPTH, GROUP, LINES
        )
        best, second, winner = leaders(lines, columns, k, tag_mask)
        line_mask, column_mask = masks_under(judge(best, second, winner, sizes, slack)[1], lines, columns, tag_mask)
        scores, words = _as_word(best) | (_as_word(second) << 32), tl.arange(0, 4)[None, :]
        finding = tl.where(words == 0, scores[:, None], winner[:, None].to(tl.int64))
        finding = tl.where(words == 2, line_mask[:, None], tl.where(words == 3, column_mask[:, None], finding))
        tl.store(findings + (rows[:, None].to(tl.int64) * tl.num_programs(0) + section) * 4 + words, finding)


@triton.jit
def _either(first, second):
    return first | second


@triton.jit(do_not_specialize=["n", "count"])
def _merge_findings(
    squares, errors, sizes, extremes, order, visits, findings, uppers, lowers,
    labels, margins, line_masks, column_masks, n, count, gamma,
    D: tl.constexpr, HEIGHT: tl.constexpr, SECTIONS: tl.constexpr,
):  # fmt: skip
    places, sections = tl.program_id(0) * HEIGHT + tl.arange(0, HEIGHT), tl.arange(0, SECTIONS)[:, None]
    rows = tl.minimum(places, n - 1)
    bits = tl.where(places < n, -1 if visits is None else tl.load(visits + rows), 0)
    visited = ((bits[None, :] >> sections) & 1 != 0) & (sections < count)
    finding = findings + (rows[None, :].to(tl.int64) * count + sections) * 4
    scores = tl.load(finding, visited, 0)
    bests, seconds = tl.where(visited, _as_score(scores), FAR), _as_score(scores >> 32)
    best = tl.min(bests, 0)
    home = tl.min(tl.where(bests == best[None, :], sections, SECTIONS), 0)
    others = tl.where(visited & (sections == home[None, :]), seconds, bests)
    second, winner = tl.min(others, 0), tl.load(findings + (rows.to(tl.int64) * count + home) * 4 + 1, bits != 0, 0)

    slack = slack_of(squares, errors, rows, extremes, gamma, D)
    upper, limit = judge(best, second, winner, sizes, slack)
    doubtful = (bits != 0) & ~(second > limit)
    # While the label is in doubt, no centre is left out of its section's bound.
    floors = distance_floor(tl.where(doubtful[None, :], bests, others), slack)
    tl.store(lowers + sections.to(tl.int64) * n + rows[None, :], floors, visited)
    tl.store(uppers + rows, upper, bits != 0)
    tl.store(labels + rows, tl.load(order + winner), bits != 0)
    tl.store(margins + rows, tl.where(doubtful, -1.0, 0.0), places < n)
    rivals = visited & doubtful[None, :] & (bests <= limit[None, :])
    tl.store(line_masks + rows, tl.reduce(tl.load(finding + 2, rivals, 0), 0, _either), doubtful)
    tl.store(column_masks + rows, tl.reduce(tl.load(finding + 3, rivals, 0), 0, _either), doubtful)


class Sections:
    """Bounds for `n` rows, which all lie in one window, and sections of `size` centres in the given `order`."""

    def __init__(self, n: int, order: Tensor, size: int) -> None:
        self.n, self.order, self.size, self.count = n, order.int(), size, ceil_div(len(order), size)
        self.places = self.order.argsort().int()
        self.uppers, self.lowers = (order.new_empty(shape, dtype=torch.float32) for shape in (n, (self.count, n)))
        self.visits, self.lists = self.order.new_empty(n), self.order.new_empty((self.count, n))
        self.findings = order.new_empty((n, self.count, 4), dtype=torch.int64)
        self.tile = max(2048 // power_above(self.count), 128), power_above(self.count)

    def select(self, step: Step, verdicts: Verdicts) -> None:
        """Lower the bounds by the centres' drift, and list the rows that each section needs to screen."""
        drifts, self.lengths = step.halves.drifts, self.order.new_zeros(self.count)
        _list_pairs[(ceil_div(self.n, self.tile[0]),)](
            verdicts.labels, self.places, drifts, drifts.view(self.count, self.size).amax(dim=1), self.uppers,
            self.lowers, self.visits, self.lists, self.lengths, self.n, self.count, self.size, *self.tile,
        )  # fmt: skip

    def screen(self, step: Step, rows: HalfRows, verdicts: Verdicts) -> None:
        """Give verdicts on the listed rows, or on all if there are no bounds yet."""
        (k, d), halves, shape = step.centres.shape, step.halves, step.shape
        lists, lengths, visits = (self.lists, self.lengths, self.visits) if step.follows else (None, None, None)
        programs = min(ceil_div(self.n, shape.height), ceil_div(96 * processors(self.order.device), self.count))
        _screen_sections[self.count, programs](
            *rows, *halves[:3], halves.extremes, lists, lengths, self.findings, self.n, k, self.size,
            (1 << shape.tag_bits(k)) - 1, step.gamma, d, padded(d), *shape[:5],
            num_warps=shape.warps, num_stages=shape.stages,
        )  # fmt: skip
        _merge_findings[(ceil_div(self.n, 128),)](
            rows.squares, rows.errors, halves.sizes, halves.extremes, self.order, visits, self.findings, self.uppers,
            self.lowers, *verdicts[:4], self.n, self.count, step.gamma, d, 128, self.tile[1],
        )  # fmt: skip
