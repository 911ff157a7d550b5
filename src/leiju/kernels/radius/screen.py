"""Tiles of Euclidean keys in many columns, measured only where the 16-bit lattice cannot tell a key from its limit.

A pair's merit is x.y - |y|^2 / 2 on the lattice: the query's half square less half their squared distance. That
distance is within 2e of the true one, where e is `row_error`. A *loose* row lay outside the lattice's ball and was
drawn in to 3.5e below its surface. That takes it at most 2.5e farther from any row: it can be ruled out but never in.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline
from leiju.kernels.distances import Distance
from leiju.kernels.kdtree import LEAF
from leiju.kernels.lattice import BEYOND
from leiju.kernels.memory import aligned, load, load_one, prefetch, store
from leiju.kernels.tiles import WIDTH, fill_keys, key_between
from leiju.kernels.vectors import (
    bit_count,
    bits,
    convert,
    lowest_bit,
    maximum,
    multiply_add_pairs,
    splat,
    sqrt,
    where,
)

_MOST_MEASURED = WIDTH * LEAF // 48  # Beyond so many pairs, a whole tile costs less.


class Rounded(NamedTuple):
    """Rows on the lattice. The words of references run on to the end of a leaf."""

    words: NDArray[np.int32]
    loose: NDArray[np.bool_]


class Screen(NamedTuple):
    """What the screen knows, and one thread's working space."""

    queries: Rounded
    references: Rounded
    varying: NDArray[np.intp]
    """The words of coordinates that are not zero in every reference."""
    scale: float
    margin: float
    """How far a distance on the lattice can be from the true one."""
    keyed: bool
    """Whether keys within the limit must be true. If not, 0 stands for one that surely is within it."""
    panel: NDArray[np.int32]
    merits: NDArray[np.int32]
    floors: NDArray[np.int32]
    """For each lane, the least merit that may be within its limit, and the least that surely is."""
    doubts: NDArray[np.int64]

    @staticmethod
    def room(words: int) -> tuple[NDArray[Any], ...]:
        """The working space."""
        return *(aligned((rows, WIDTH), np.int32) for rows in (words, LEAF, 2)), np.zeros(LEAF + 1, np.int64)


@inline
def pack_screen(screen: Screen, numbers: NDArray[np.intp]) -> None:
    """Take a panel's queries. The last of the `doubts` marks the loose ones."""
    screen.doubts[LEAF] = 0
    for place in range(WIDTH):
        screen.doubts[LEAF] |= np.int64(screen.queries.loose[numbers[place]]) << place
        for word in range(len(screen.panel)):
            store(screen.panel, (word, place), load(screen.queries.words, (numbers[place], word), 1))


@inline
def set_floors(screen: Screen, limits: Any) -> None:
    """Follow the lanes' limits. The 3 covers the rounding of the half squares and of these floors."""
    halves, reach = convert(load(screen.panel, 0, WIDTH), np.float64), sqrt(maximum(limits, 0.0)) * screen.scale
    outer, inner = reach + screen.margin, maximum(reach - screen.margin, 0.0)
    maybe = where(limits >= 0.0, maximum(halves - outer * outer * 0.5 - 3.0, -BEYOND), BEYOND)
    surely = maximum(halves - inner * inner * 0.5 + 3.0, BEYOND if screen.keyed else -BEYOND)
    store(screen.floors, (0, 0), convert(maybe, np.int32))
    store(screen.floors, (1, 0), convert(surely, np.int32))


@inline
def _start(words: NDArray[np.int32], row: int) -> Any:
    return -splat(load_one(words, (row, 0)), WIDTH)


@inline
def _score_eight(screen: Screen, first: int, at: int) -> Any:
    """Store the merits of eight references, and return each lane's greatest."""
    words, r = screen.references.words, first + at
    m0, m1, m2, m3 = _start(words, r), _start(words, r + 1), _start(words, r + 2), _start(words, r + 3)
    m4, m5, m6, m7 = _start(words, r + 4), _start(words, r + 5), _start(words, r + 6), _start(words, r + 7)
    for word in screen.varying:
        queries = load(screen.panel, (word, 0), WIDTH)
        prefetch(words, (r + 16, 8 * word))
        m0 = multiply_add_pairs(queries, load_one(words, (r, word)), m0)
        m1 = multiply_add_pairs(queries, load_one(words, (r + 1, word)), m1)
        m2 = multiply_add_pairs(queries, load_one(words, (r + 2, word)), m2)
        m3 = multiply_add_pairs(queries, load_one(words, (r + 3, word)), m3)
        m4 = multiply_add_pairs(queries, load_one(words, (r + 4, word)), m4)
        m5 = multiply_add_pairs(queries, load_one(words, (r + 5, word)), m5)
        m6 = multiply_add_pairs(queries, load_one(words, (r + 6, word)), m6)
        m7 = multiply_add_pairs(queries, load_one(words, (r + 7, word)), m7)
    store(screen.merits, (at, 0), m0)
    store(screen.merits, (at + 1, 0), m1)
    store(screen.merits, (at + 2, 0), m2)
    store(screen.merits, (at + 3, 0), m3)
    store(screen.merits, (at + 4, 0), m4)
    store(screen.merits, (at + 5, 0), m5)
    store(screen.merits, (at + 6, 0), m6)
    store(screen.merits, (at + 7, 0), m7)
    return maximum(maximum(maximum(m0, m1), maximum(m2, m3)), maximum(maximum(m4, m5), maximum(m6, m7)))


@inline
def fill_screened(
    screen: Screen, distance: Distance, panel: Any, queries: Any, references: Any, first: int, stop: int, lanes: int
) -> int:
    """Like `fill_keys` for a leaf, but a key is true only where one of some `lanes` needs it to be, and the count is 0
    if none of them has a reference within its limit."""
    maybe, hopeful, doubtful = load(screen.floors, (0, 0), WIDTH), 0, 0
    for at in range(0, stop - first, 8):
        hopeful |= bits(_score_eight(screen, first, at) >= maybe)
    if not hopeful & lanes:
        return 0
    for j in range(stop - first):
        merits = load(screen.merits, (j, 0), WIDTH)
        unsure = bits(merits < load(screen.floors, (1, 0), WIDTH)) | screen.doubts[LEAF]
        doubts = bits(merits >= maybe) & (-1 if screen.references.loose[first + j] else unsure)
        store(panel.tile, (j, 0), where(merits >= maybe, 0.0, splat(np.inf, WIDTH)))
        screen.doubts[j], doubtful = doubts, doubtful + bit_count(doubts)
    if doubtful > _MOST_MEASURED:
        return fill_keys(distance, panel, references, first, stop)
    for j in range(stop - first if doubtful else 0):
        doubts = screen.doubts[j]
        while doubts:
            place = lowest_bit(doubts)
            doubts &= doubts - 1
            panel.tile[j, place] = key_between(distance, queries, panel.numbers[place], references, first + j)
    return stop - first
