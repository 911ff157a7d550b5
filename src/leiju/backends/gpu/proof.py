"""What a row's half-precision scores prove about its true distances. All lengths are in the frame of `halves`.

A row's *score* for a centre is `|c|^2 / 2 - x.c` on the rounded points, less `slope` times the centre's size. That
allowance covers the tensor cores' error, so a score is never too high, and with `fold` it also covers rounding in
proportion to each centre's own size, so one large centre does not blur the differences among small ones.
"""

from typing import Any, NamedTuple

import triton
import triton.language as tl

from leiju.backends.gpu.halves import CLIP, UP, size_floor


def product_error(padded_columns: int, tag_bits: int = 0) -> float:
    """Gamma: a score is within `gamma (|x| |c| + |c|^2 / 2)` of what exact arithmetic makes of the same halves.

    Tensor cores multiply halves exactly and add in float32, but may truncate where IEEE arithmetic rounds: so each
    term may cost one part in 2^23 of the summed magnitudes. The rest covers the float32 steps around them, and the
    low bits that give way to a tag.
    """
    return (padded_columns + 32 + (1 << tag_bits)) * 2.0**-23


class Slack(NamedTuple):
    """The errors that bear on some rows."""

    square: Any
    """The rounded row's squared norm."""
    norm: Any
    """Its norm from above, plus `floor`."""
    error: Any
    """How far rounding moved the row."""
    fold: Any
    slope: Any
    rho: Any
    """Rounding moved no centre farther than this times its size."""
    gamma: Any
    floor: Any


@triton.jit
def slack_of(squares, errors, rows, extremes, gamma, D: tl.constexpr):
    square, error, rho = tl.load(squares + rows), tl.load(errors + rows), tl.load(extremes)
    floor = tl.full((), size_floor(D), tl.float32)
    norm = tl.sqrt(square) * (1 + gamma) + floor
    fold = error + rho * norm
    return Slack(square, norm, error, fold, fold + gamma * norm, rho, gamma, floor)


@triton.jit
def distance_floor(score, s):
    """No centre that scores this much is truly nearer. At a rounded distance t its size is within t of the row's norm:
    so its score lacks at least `fold (|x| - t)`, and rounding moved it by at most `rho (|x| + t)`."""
    lower = tl.sqrt(tl.maximum(2 * score + s.square * (1 - s.gamma) + 2 * s.fold * tl.sqrt(s.square), 0.0)) - s.fold
    return lower * (1 - s.rho - s.gamma) - s.error - s.rho * (s.norm + s.floor)


@triton.jit
def _worst(slope, smallest, largest):
    return slope * tl.where(slope > 0, largest, smallest)


@triton.jit
def _rival_limit(ceiling, size, upper, s):
    """No centre that is truly as near as the winner, which has this `size`, scores above this.

    `ceiling` bounds the winner's score without its allowance, and `upper` its true distance, so the winner and such a
    rival are within `reach` of the row, rounded or not. Rounding a centre moves its half squared distance by at most
    `rho * size * reach`. Rounding the row moves the difference of two scores by `error` times the distance between
    the centres, which both their summed sizes and twice `reach` bound. The rival's score already lacks `fold` times
    its size, which is within `reach` of the row's norm.
    """
    reach = (upper + s.error + s.rho * (s.norm + s.floor)) * (1 + 2 * s.rho + s.gamma)
    smallest, largest = tl.maximum(s.norm * (1 - 2 * s.gamma) - s.floor - reach, 0.0), s.norm + s.floor + reach
    by_sizes = s.error * size + _worst(s.rho * reach + s.error - s.fold, smallest, largest)
    by_reach = 2 * s.error * reach + _worst(s.rho * reach - s.fold, smallest, largest)
    return ceiling + s.rho * reach * size + tl.minimum(by_sizes, by_reach)


@triton.jit
def judge(best, second, winner, sizes, s):
    """From the two least scores: a bound on the true distance to the winner, and the most that a rival can score.
    Both are infinite if the row or the winner may have been clipped."""
    # No centre that scores `best` is larger than `largest`. In a near tie `winner` may be wrong, and that must do.
    lead = s.norm + s.slope + s.gamma * s.norm + s.floor
    largest = (lead + tl.sqrt(tl.maximum(lead * lead + 2 * best * (1 - 2 * s.gamma), 0.0))) * (1 + 4 * s.gamma)
    size = tl.where(second - best > 2 * s.gamma * tl.abs(best), tl.load(sizes + winner), largest)
    ceiling = best + (s.slope + s.gamma * (s.norm + size)) * size
    upper = (tl.sqrt(tl.maximum(2 * ceiling + s.square * (1 + s.gamma), 0.0)) + s.error + s.rho * size) * UP
    unclipped = largest < tl.where(s.gamma < 0.1, CLIP, 0.0)
    limit = _rival_limit(ceiling, size, upper, s)
    return tl.where(unclipped, upper, float("inf")), tl.where(unclipped, limit, float("inf"))
