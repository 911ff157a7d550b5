"""Scoring listed rows against panels of centres, and settling the close calls exactly.

A score is half a squared lattice distance. A key is a score whose low bits are replaced by the centre's place in its
panel, so that one integer minimum finds both the least score and whose it is.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.assign.panels import PANEL, VACANT, Panels
from leiju.kernels.compiler import inline
from leiju.kernels.lattice import BEYOND
from leiju.kernels.memory import gather, load, load_one, scratch, store
from leiju.kernels.points import BLOCK, Points, squared_distance
from leiju.kernels.target import LANES32
from leiju.kernels.vectors import (
    bits,
    convert,
    halves,
    lane_numbers,
    lowest_bit,
    maximum,
    minimum,
    multiply_add_pairs,
    reinterpret,
    splat,
    sqrt,
    unzip,
    where,
)

SHRINK, GROW = 1 - 2.0**-22, 1 + 2.0**-22
"""Factors that undo the rounding of one float32 sum, for a lower and an upper bound."""

BLUR = 2 * PANEL + 2  # Twice a key is within this of the squared lattice distance.
_QUAD = LANES32 // 4
_FOLDS = _QUAD.bit_length() - 1
_PARTIAL = _QUAD * LANES32

Keys = NDArray[np.uint32]


class Leaders(NamedTuple):
    """For each listed row: its least key, the slot that gave it, and its next key."""

    firsts: Keys
    slots: Keys
    seconds: Keys


class Verdicts(NamedTuple):
    """For each row of the block: the nearest centre so far, and the exact squared distances to it and the next."""

    winners: NDArray[np.uint32]
    nearest: NDArray[np.float64]
    runners_up: NDArray[np.float64]


@inline
def pad_list(rows: NDArray[np.uint32], count: int) -> None:
    """Repeat the first row after the last, so that whole vectors of the list are valid."""
    store(rows, count, splat(rows[0], LANES32))


@inline
def _score_four(words: Keys, rows: Keys, at: int, slots: Keys, panel: int) -> tuple[Any, Any, Any, Any]:
    width = words.shape[1]
    r0, r1 = load_one(rows, at) * width, load_one(rows, at + 1) * width
    r2, r3 = load_one(rows, at + 2) * width, load_one(rows, at + 3) * width
    centres = load(slots, (panel, 0, 0), PANEL)
    s0, s1 = centres + load_one(words, r0), centres + load_one(words, r1)
    s2, s3 = centres + load_one(words, r2), centres + load_one(words, r3)
    for word in range(1, width):
        centres = load(slots, (panel, word, 0), PANEL)
        s0 = multiply_add_pairs(load_one(words, r0 + word), centres, s0)
        s1 = multiply_add_pairs(load_one(words, r1 + word), centres, s1)
        s2 = multiply_add_pairs(load_one(words, r2 + word), centres, s2)
        s3 = multiply_add_pairs(load_one(words, r3 + word), centres, s3)
    return s0, s1, s2, s3


@inline
def _least_two(scores: Any) -> tuple[Any, Any]:
    low, high = halves(scores & -PANEL | lane_numbers(PANEL))
    return minimum(low, high), maximum(low, high)


@inline
def _fold(left: tuple[Any, Any], right: tuple[Any, Any]) -> tuple[Any, Any]:
    """The least two keys of each pair of neighbouring lanes: each row keeps its place, in half as many lanes."""
    (a, b), (c, d) = unzip(left[0], right[0]), unzip(left[1], right[1])
    return minimum(a, b), minimum(maximum(a, b), minimum(c, d))


@inline
def find_leaders(words: Keys, rows: Keys, count: int, slots: Keys, span: tuple[int, int], leaders: Leaders) -> None:
    """Screen a padded list of rows against a span of panels."""
    firsts, seconds = scratch(_PARTIAL, np.uint32), scratch(_PARTIAL, np.uint32)
    for panel in range(span[0], span[1]):
        for at in range(0, count, LANES32):
            for quad in range(_QUAD):
                s0, s1, s2, s3 = _score_four(words, rows, at + 4 * quad, slots, panel)
                best, second = _fold(_fold(_least_two(s0), _least_two(s1)), _fold(_least_two(s2), _least_two(s3)))
                store(firsts, quad * LANES32, best)
                store(seconds, quad * LANES32, second)
            for level in range(_FOLDS):
                for pair in range(_QUAD >> (level + 1)):
                    left, right = 2 * pair * LANES32, (2 * pair + 1) * LANES32
                    best, second = _fold(
                        (load(firsts, left, LANES32), load(seconds, left, LANES32)),
                        (load(firsts, right, LANES32), load(seconds, right, LANES32)),
                    )
                    store(firsts, pair * LANES32, best)
                    store(seconds, pair * LANES32, second)
            best, second = load(firsts, 0, LANES32), load(seconds, 0, LANES32)
            slot = (best & (PANEL - 1)) + panel * PANEL
            if panel > span[0]:
                held = load(leaders.firsts, at, LANES32)
                second = minimum(maximum(best, held), minimum(second, load(leaders.seconds, at, LANES32)))
                best, slot = minimum(best, held), where(best < held, slot, load(leaders.slots, at, LANES32))
            store(leaders.firsts, at, best)
            store(leaders.slots, at, slot)
            store(leaders.seconds, at, second)


@inline
def _twice(keys: Any) -> Any:
    return convert(reinterpret(minimum(keys, VACANT), np.int32), np.float32) * 2


@inline
def upper_bounds(keys: Any, centres: Any, panels: Panels, error: float) -> Any:
    """The true distances, in lattice units, are at most these. Nothing is known of a row outside the ball."""
    return where(keys < BEYOND - PANEL, sqrt(_twice(keys) + BLUR) + error + gather(panels.excesses, centres), np.inf)


@inline
def lower_bounds(keys: Any, error: float) -> Any:
    """The true distances of rows inside the ball are at least these."""
    return sqrt(maximum(_twice(keys) - BLUR, 0)) - error


@inline
def settle(
    points: Points,
    base: int,
    words: Keys,
    rows: Keys,
    count: int,
    uppers: NDArray[np.float32],
    error: float,
    panels: Panels,
    span: tuple[int, int],
    verdicts: Verdicts,
) -> None:
    """For a padded list of rows, measure exactly each centre of some panels that may be within the upper bound.

    `uppers` and `verdicts` are indexed by place in the block, and `points` by `base + row`.
    """
    for panel in range(span[0], span[1]):
        for at in range(0, count, 4):
            scores = _score_four(words, rows, at, panels.slots, panel)
            for i in range(min(4, count - at)):
                row = load_one(rows, at + i)
                place = row % BLOCK
                reach = np.float64(uppers[place]) + error
                rivals = bits(scores[i] <= np.int64(min(0.5 * reach * reach + 2, VACANT - 1.0)))
                while rivals:
                    centre = load_one(panels.owners, panel * PANEL + lowest_bit(rivals))
                    rivals &= rivals - 1
                    distance = squared_distance(points, base + row, panels.exact, centre)
                    held, winner = verdicts.nearest[place], verdicts.winners[place]
                    wins = (distance < held) | ((distance == held) & (centre < winner))
                    verdicts.winners[place] = centre if wins else winner
                    verdicts.nearest[place] = min(distance, held)
                    verdicts.runners_up[place] = min(verdicts.runners_up[place], max(distance, held))
