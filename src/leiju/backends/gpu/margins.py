"""Skipping rows by one bound each (Hamerly 2010): the margin by which a row's centre is nearer than any other."""

from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from leiju.backends.gpu.card import ceil_div, processors
from leiju.backends.gpu.halves import UP, HalfCentres, HalfRows, padded
from leiju.backends.gpu.proof import distance_floor, judge, slack_of
from leiju.backends.gpu.recheck import LIST_HEIGHT, Verdicts, append
from leiju.backends.gpu.screen import Shape, leaders, masks_under, scan


class Step(NamedTuple):
    """Centres, ready for the screen."""

    centres: Tensor
    halves: HalfCentres
    shape: Shape
    gamma: float
    follows: bool
    """Whether the labels and bounds are those of earlier centres, from which these have drifted."""


@triton.jit(do_not_specialize=["n"])
def _list_active(labels, margins, drifts, extremes, active, counters, n, HEIGHT: tl.constexpr):
    """A row's own centre goes no farther than it drifted, and no other comes nearer than the largest drift, so a label
    holds while those two leave some of its margin."""
    rows = tl.program_id(0) * HEIGHT + tl.arange(0, HEIGHT)
    loss = tl.load(drifts + tl.load(labels + rows, rows < n, 0)) + tl.load(extremes + 1)
    margin = tl.load(margins + rows, rows < n, 0.0) * (2 - UP) - loss
    tl.store(margins + rows, margin, rows < n)
    stale = (rows < n) & ~(margin > 0)
    tl.store(active + append(counters, stale), rows, stale)


@triton.jit(do_not_specialize=["n", "k", "tag_mask"])
def _screen(
    halves, squares, errors, centres, biases, sizes, extremes, active, counters,
    labels, margins, line_masks, column_masks, n, k, tag_mask, gamma,
    D: tl.constexpr, PADDED: tl.constexpr, HEIGHT: tl.constexpr, BREADTH: tl.constexpr, DEPTH: tl.constexpr,
    GROUP: tl.constexpr, LINES: tl.constexpr,
):  # fmt: skip
    count = n if active is None else tl.load(counters)
    for tile in range(tl.program_id(0), tl.cdiv(count, HEIGHT), tl.num_programs(0)):
        places = tile * HEIGHT + tl.arange(0, HEIGHT)
        rows = tl.minimum(places, count - 1)
        if active is not None:
            rows = tl.load(active + rows)
        slack = slack_of(squares, errors, rows, extremes, gamma, D)
        lines, columns = scan(
            halves, rows, slack.slope, centres, biases, sizes, 0, k, tag_mask, PADDED, BREADTH, DEPTH, GROUP, LINES
        )
        best, second, winner = leaders(lines, columns, k, tag_mask)
        upper, limit = judge(best, second, winner, sizes, slack)
        margin = tl.where(second > limit, tl.maximum(distance_floor(second, slack) - upper, 0.0), -1.0)
        line_mask, column_mask = masks_under(limit, lines, columns, tag_mask)
        present = places < count
        tl.store(labels + rows, winner, present)
        tl.store(margins + rows, margin, present)
        tl.store(line_masks + rows, line_mask, present & (margin < 0))
        tl.store(column_masks + rows, column_mask, present & (margin < 0))


class Margins:
    """Screens each row whose margin is used up against all the centres."""

    order = None

    def __init__(self, height: int, card: torch.device) -> None:
        self.active = torch.empty(height, dtype=torch.int32, device=card)

    def select(self, step: Step, verdicts: Verdicts) -> None:
        """Lower the bounds by the centres' drift, and list the rows that need the screen."""
        n, halves = len(verdicts.labels), step.halves
        _list_active[(ceil_div(n, LIST_HEIGHT),)](
            *verdicts[:2], halves.drifts, halves.extremes, self.active, verdicts.counters, n, LIST_HEIGHT, num_warps=8
        )

    def screen(self, step: Step, rows: HalfRows, verdicts: Verdicts) -> None:
        """Give verdicts on the listed rows, or on all if there are no bounds yet."""
        n, (k, d), halves, shape = len(verdicts.labels), step.centres.shape, step.halves, step.shape
        _screen[(min(ceil_div(n, shape.height), 96 * processors(self.active.device)),)](
            *rows, *halves[:3], halves.extremes, self.active if step.follows else None, verdicts.counters,
            *verdicts[:4], n, k, (1 << shape.tag_bits(k)) - 1, step.gamma, d, padded(d), *shape[:5],
            num_warps=shape.warps, num_stages=shape.stages,
        )  # fmt: skip
