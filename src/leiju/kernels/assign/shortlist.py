"""Bounding the gains of candidate seeds on the lattice, so that only the likely winners are measured exactly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.assign.panels import Panels
from leiju.kernels.assign.screen import BLUR, Keys, lower_bounds
from leiju.kernels.assign.seeds import TRIALS, Closest, list_exposed
from leiju.kernels.compiler import inline, kernel
from leiju.kernels.lattice import BEYOND
from leiju.kernels.memory import load, load_one, prefetch, scratch, store
from leiju.kernels.points import BLOCK, LIST, Points, weight_of
from leiju.kernels.target import LANES32
from leiju.kernels.vectors import bits, convert, maximum, multiply_add, multiply_add_pairs, splat, where

_WIDTH = max(LANES32, TRIALS)
_SCORES = 8 * _WIDTH


@inline
def _add_four(totals: tuple[Any, ...], words: Keys, starts: tuple[int, ...], word: int, slots: Any) -> tuple[Any, ...]:
    return (
        multiply_add_pairs(load_one(words, starts[0] + word), slots, totals[0]),
        multiply_add_pairs(load_one(words, starts[1] + word), slots, totals[1]),
        multiply_add_pairs(load_one(words, starts[2] + word), slots, totals[2]),
        multiply_add_pairs(load_one(words, starts[3] + word), slots, totals[3]),
    )


@inline
def _starts(rows: Keys, at: int, width: int) -> tuple[int, ...]:
    return rows[at] * width, rows[at + 1] * width, rows[at + 2] * width, rows[at + 3] * width


@inline
def _score_eight(words: Keys, rows: Keys, at: int, panels: Panels, scores: Keys) -> None:
    """The candidates fill one register, so it takes eight rows to keep the multipliers busy."""
    width, first = words.shape[1], load(panels.slots, 0, _WIDTH)
    upper_rows, lower_rows = _starts(rows, at, width), _starts(rows, at + 4, width)
    upper = lower = first, first, first, first
    for word in range(1, width):
        prefetch(words, (load_one(rows, at + 8 + word % 8), word // 8 * 8))
        slots = load(panels.slots, (0, word, 0), _WIDTH)
        upper, lower = (
            _add_four(upper, words, upper_rows, word, slots),
            _add_four(lower, words, lower_rows, word, slots),
        )
    for i, total in enumerate(upper + lower):
        store(scores, i * _WIDTH, total + load_one(words, (rows[at + i], 0)))


@kernel
def bound_gains(
    start: int,
    stop: int,
    points: Points,
    closest: Closest,
    words: Keys,
    panels: Panels,
    scale: float,
    error: float,
    safe: NDArray[np.float64],
    flags: NDArray[np.uint8],
    results: NDArray[np.float64],
) -> None:
    """Flag the candidates that each row might move to. Write the least and the most that each block can gain."""
    rows, scores = scratch(LIST, np.uint32), scratch(_SCORES, np.uint32)
    # How far a distance can lie above its lower bound.
    leeway = (convert(load(panels.excesses, 0, TRIALS), np.float64) + 2 * error + np.sqrt(2 * BLUR)) / scale
    for block in range(start, stop, BLOCK):
        count = list_exposed(block, min(block + BLOCK, stop), closest, safe, flags, rows)
        least = most = splat(0.0, TRIALS)
        for at in range(0, count, 8):
            _score_eight(words, rows, at, panels, scores)
            for i in range(min(8, count - at)):
                row, keys = load_one(rows, at + i), load(scores, i * _WIDTH, TRIALS)
                lower, held = (
                    convert(lower_bounds(keys, error), np.float64) * (1 / scale),
                    load_one(closest.distances, row),
                )
                upper, lower = where(keys < BEYOND, lower + leeway, np.inf), where(keys < BEYOND, maximum(lower, 0), 0)
                least = multiply_add(maximum(held - upper * upper, 0), weight_of(points, row), least)
                most = multiply_add(maximum(held - lower * lower, 0), weight_of(points, row), most)
                flags[row] = bits(lower * lower < held)
        store(results, (block // BLOCK, 0, 0), least)
        store(results, (block // BLOCK, 1, 0), most)
