"""Numbering the distinct cells of columns by their bytes, with a small hash table for each column."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel

MOST = 255
"""A column with more distinct cells than this is given up."""

_SLOT_BITS = 10
_SLOTS = 1 << _SLOT_BITS
_STRETCH = 512  # Rows that stay in the cache while each column takes its turn.
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # It is odd, so two cells of one word never share a hash.


class Numbering(NamedTuple):
    """Cells are numbered in the order of their first appearance. Each array has a row for each column."""

    codes: NDArray[np.uint8]
    counts: NDArray[np.intp]
    """How many distinct cells there are; above MOST if the column was given up."""
    firsts: NDArray[np.intp]
    """The row where each number first appears."""
    slots: NDArray[np.uint8]
    """The number in each slot of the table, or MOST if it is free."""
    hashes: NDArray[np.uint64]
    """The hash of each number's cell."""


def empty_numbering(rows: int, columns: int) -> Numbering:
    """A numbering that has seen no row yet."""
    return Numbering(
        np.empty((columns, rows), np.uint8),
        np.zeros(columns, np.intp),
        np.empty((columns, MOST), np.intp),
        np.full((columns, _SLOTS), MOST, np.uint8),
        np.empty((columns, MOST), np.uint64),
    )


@inline
def _hash(words: NDArray[Any], row: int, size: int) -> np.uint64:
    total = np.uint64(words[row, 0]) * _MIXER
    for word in range(1, size):
        total = (total ^ np.uint64(words[row, word])) * _MIXER
    return total


@inline
def _same_after_first(words: NDArray[Any], row: int, size: int, firsts: NDArray[np.intp], code: int) -> bool:
    """Cells with one hash that agree in all other words agree in the first too."""
    word = 1
    while word < size and words[row, np.uintp(word)] == words[np.uintp(firsts[code]), np.uintp(word)]:
        word += 1
    return word == size


@inline
def _number_stretch(start: int, stop: int, words: NDArray[Any], size: int, found: Numbering, column: int) -> None:
    codes, firsts, slots, hashes = found.codes[column], found.firsts[column], found.slots[column], found.hashes[column]
    for row in range(np.uintp(start), np.uintp(stop)):
        key = _hash(words, row, size)
        slot = key >> np.uint64(64 - _SLOT_BITS)
        code = slots[slot]
        while code != MOST and not (hashes[code] == key and _same_after_first(words, row, size, firsts, code)):
            slot = (slot + np.uint64(1)) & np.uint64(_SLOTS - 1)
            code = slots[slot]
        if code == MOST:
            found.counts[column] += 1
            if found.counts[column] > MOST:
                return
            code = slots[slot] = np.uint8(found.counts[column] - 1)
            hashes[code], firsts[code] = key, row
        codes[row] = code


@kernel
def number_cells(first: int, last: int, words: NDArray[Any], found: Numbering) -> None:
    """Number the columns from `first` up to `last`. `words[row, column]` holds a cell's bytes as unsigned integers."""
    for top in range(0, len(words), _STRETCH):
        bottom = min(top + _STRETCH, len(words))
        for column in range(first, last):
            if found.counts[column] > MOST:
                continue
            if words.shape[2] == 1:  # With the size a constant, the loops over words vanish.
                _number_stretch(top, bottom, words[:, column], 1, found, column)
            else:
                _number_stretch(top, bottom, words[:, column], words.shape[2], found, column)
