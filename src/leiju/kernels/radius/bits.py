"""Density questions about a few dense rows, from a bit for each pair: bit j of `near[i]` says they are neighbours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance
from leiju.kernels.memory import load, load_one, scratch
from leiju.kernels.radius.ties import sorts_first
from leiju.kernels.tiles import DEPTH, WIDTH, fill_keys, key_between, pack_span
from leiju.kernels.vectors import bit_count, bits, lowest_bit

Words = NDArray[np.int64]

MOST_ROWS = 640
_MOST_WORDS = MOST_ROWS // 64


@kernel
def mark_pairs(distance: Distance, limit: float, panel: Any, rows: NDArray[Any], near: Words, dear: bool) -> None:
    """Set the bits, which start as zeros, of the pairs whose keys are within the limit.

    For a `dear` distance, a panel meets no later rows, and the bits are mirrored.
    """
    for head in range(0, len(rows), WIDTH):
        present = (1 << pack_span(distance, panel, rows, head, len(rows))) - 1
        stop = min(head + WIDTH, len(rows)) if dear else len(rows)
        for first in range(0, stop, DEPTH):
            for j in range(fill_keys(distance, panel, rows, first, stop)):
                near[first + j, head >> 6] |= (bits(load(panel.tile, (j, 0), WIDTH) <= limit) & present) << (head & 63)
    for row in range(len(rows) if dear else 0):
        for other in range(row):
            near[row, other >> 6] |= (near[other, row >> 6] >> (row & 63) & 1) << (other & 63)


@kernel
def weigh_bits(near: Words, weights: NDArray[np.float64], needed: float, core: NDArray[np.bool_]) -> None:
    """Mark the rows whose neighbours weigh what is needed. No weights stand for all ones."""
    for row in range(len(near)):
        total = 0.0
        for at in range(near.shape[1]):
            word = load_one(near, (row, at))
            while word and len(weights):
                total, word = total + weights[64 * at + lowest_bit(word)], word & (word - 1)
            total += bit_count(word)
        core[row] = total >= needed


@inline
def _pack(flags: NDArray[np.bool_], words: Words) -> None:
    for at in range(_MOST_WORDS):
        words[at] = 0
    for row in range(len(flags)):
        words[row >> 6] |= np.int64(flags[row]) << (row & 63)


@kernel
def spread_sets(near: Words, core: NDArray[np.bool_], sets: NDArray[np.intp]) -> None:
    """Give each core row the first core row that a chain of them connects it to, and the other rows -1."""
    unseen, stack = scratch(_MOST_WORDS, np.int64), scratch(MOST_ROWS, np.intp)
    _pack(core, unseen)
    for first in range(len(core)):
        stack[0], depth = first, unseen[first >> 6] >> (first & 63) & 1
        unseen[first >> 6] &= ~(1 << (first & 63))
        if not core[first]:
            sets[first] = -1
        while depth:
            row, depth = stack[depth - 1], depth - 1
            sets[row] = first
            for at in range(near.shape[1]):
                word = load_one(near, (row, at)) & unseen[at]
                unseen[at] ^= word
                while word:
                    stack[depth], depth, word = 64 * at + lowest_bit(word), depth + 1, word & (word - 1)


@kernel
def attach_bits(
    distance: Distance, rows: NDArray[Any], marks: Any, near: Words, core: NDArray[np.bool_], labels: Any
) -> None:
    """Give each row that is not core the label of its nearest neighbour that is, if any. Ties go by `marks`."""
    cores = scratch(_MOST_WORDS, np.int64)
    _pack(core, cores)
    for row in range(len(core)):
        least, nearest = np.inf, -1
        for at in range(0 if core[row] else near.shape[1]):
            word = load_one(near, (row, at)) & cores[at]
            while word:
                other, word = 64 * at + lowest_bit(word), word & (word - 1)
                key = key_between(distance, rows, row, rows, other)
                if key < least or (key == least and sorts_first(marks, other, nearest)):
                    least, nearest, labels[row] = key, other, labels[other]
