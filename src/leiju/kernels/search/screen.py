"""Euclidean neighbours in many columns: screen all pairs on the 16-bit lattice, then measure the few that are left.

A distance on the lattice is within 2e of the true one, where e is `row_error`. So if k references lie within r of a
query on the lattice, none that lies beyond r + 4e there is among its k nearest.

A loose reference lay outside the lattice's ball and was drawn in to its surface. That brings it no farther from any
query inside, so it can be ruled out like the others, but it cannot count among the k that rule others out.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Euclidean, add
from leiju.kernels.lattice import BEYOND, row_error
from leiju.kernels.memory import aligned, load, load_one, prefetch, store
from leiju.kernels.search.heaps import drain, push
from leiju.kernels.search.shortlist import Neighbours, Shortlist, clear
from leiju.kernels.tile_shape import WIDTH
from leiju.kernels.vectors import bits, convert, lane, lowest_bit, maximum, multiply_add_pairs, splat

LANES = 2 * WIDTH
"""Queries to a panel."""

EVERYONE, NO_ONE = -BEYOND, BEYOND
"""Floors that every merit reaches, and that none does."""


class Encoded(NamedTuple):
    """Rows, and their words on the lattice."""

    rows: NDArray[Any]
    words: NDArray[np.int32]


class Sieve(NamedTuple):
    """One thread's working space. A pair's merit is x.y - |y|^2 / 2, which rises as the reference y comes nearer."""

    panel: NDArray[np.int32]
    """The queries' words, a lane each."""
    merits: NDArray[np.int32]
    """Each lane's merit for the last four references."""
    floors: NDArray[np.int32]
    """The least merit that each lane still has to consider."""
    best: Shortlist
    """Half the squared distances on the lattice, and then the true keys."""
    counts: NDArray[np.intp]
    log: NDArray[np.int32]
    """For each lane, the merit and the number of each candidate."""

    @classmethod
    def empty(cls, words: int, k: int) -> "Sieve":
        """Room for k neighbours, and for several hundred candidates that the lattice cannot tell from them."""
        panel, merits, floors = (aligned(shape, np.int32) for shape in ((words, LANES), (4, LANES), (LANES,)))
        log = np.empty((LANES, 4 * k + 500, 2), np.int32)
        return cls(panel, merits, floors, Shortlist.empty(k, LANES), np.zeros(LANES, np.intp), log)


@inline
def merit_floor(half: int, reach: float) -> float:
    """The least merit of a reference within reach of a query whose first word is `half`. The halves were rounded up."""
    return max(half - reach * reach / 2 - 3, EVERYONE)


@inline
def merits_of_four(panel: NDArray[np.int32], words: NDArray[np.int32], varying: NDArray[np.intp], r0: int) -> Any:
    """Each lane's merit for four references in a row. Past the end, the last is repeated."""
    last = len(words) - 1
    r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
    m0, m1 = -splat(load_one(words, (r0, 0)), LANES), -splat(load_one(words, (r1, 0)), LANES)
    m2, m3 = -splat(load_one(words, (r2, 0)), LANES), -splat(load_one(words, (r3, 0)), LANES)
    for word in varying:
        queries = load(panel, (word, 0), LANES)
        prefetch(words, (r0 + 8, 4 * word))
        m0 = multiply_add_pairs(queries, load_one(words, (r0, word)), m0)
        m1 = multiply_add_pairs(queries, load_one(words, (r1, word)), m1)
        m2 = multiply_add_pairs(queries, load_one(words, (r2, word)), m2)
        m3 = multiply_add_pairs(queries, load_one(words, (r3, word)), m3)
    return m0, m1, m2, m3


@inline
def _prune_log(sieve: Sieve, place: int) -> int:
    kept = 0
    for entry in range(sieve.counts[place]):
        store(sieve.log, (place, kept, 0), load(sieve.log, (place, entry, 0), 2))
        kept += load_one(sieve.log, (place, entry, 0)) >= load_one(sieve.floors, place)
    sieve.counts[place] = kept
    return kept


@kernel
def _admit(sieve: Sieve, first: int, count: int, loose: NDArray[np.bool_], margin: float) -> None:
    """Log the references whose merits reach a lane's floor, and raise it. A lane whose log stays crowded gives up."""
    room = sieve.log.shape[1]
    for j in range(count):
        places = bits(load(sieve.merits, (j, 0), LANES) >= load(sieve.floors, 0, LANES))
        while places:
            place = lowest_bit(places)
            places &= places - 1
            if load_one(sieve.counts, place) == room and 4 * _prune_log(sieve, place) > 3 * room:
                sieve.floors[place] = NO_ONE
                continue
            merit, half, entry = sieve.merits[j, place], sieve.panel[0, place], sieve.counts[place]
            sieve.log[place, entry, 0], sieve.log[place, entry, 1], sieve.counts[place] = merit, first + j, entry + 1
            if not loose[first + j]:
                push(sieve.best, place, np.float64(half - merit), first + j)
                sieve.floors[place] = merit_floor(half, np.sqrt(2 * sieve.best.keys[0, place]) + margin)


@inline
def _sift(
    sieve: Sieve, words: NDArray[np.int32], varying: NDArray[np.intp], loose: NDArray[np.bool_], margin: float, at: int
) -> None:
    """Go round all the references from `at`."""
    length = (len(words) + 3) & -4
    for step in range(at & -4, (at & -4) + length, 4):
        r0 = step - length if step >= length else step
        m0, m1, m2, m3 = merits_of_four(sieve.panel, words, varying, r0)
        if bits(maximum(maximum(m0, m1), maximum(m2, m3)) >= load(sieve.floors, 0, LANES)):
            store(sieve.merits, (0, 0), m0)
            store(sieve.merits, (1, 0), m1)
            store(sieve.merits, (2, 0), m2)
            store(sieve.merits, (3, 0), m3)
            _admit(sieve, r0, min(4, len(words) - r0), loose, margin)


@inline
def _value(rows: NDArray[Any], row: int, column: int) -> Any:
    return convert(load(rows, (row, column), 1), np.float64)


@inline
def _measure(sieve: Sieve, place: int, queries: NDArray[Any], query: int, references: NDArray[Any]) -> None:
    """Offer a lane its candidates by their true keys. Four sums advance together, each in the tile walk's order."""
    squares, count = Euclidean(1.0), _prune_log(sieve, place)
    for entry in range(0, count, 4):
        r0, r1 = sieve.log[place, entry, 1], sieve.log[place, min(entry + 1, count - 1), 1]
        r2, r3 = sieve.log[place, min(entry + 2, count - 1), 1], sieve.log[place, min(entry + 3, count - 1), 1]
        t0 = t1 = t2 = t3 = splat(0.0, 1)
        for column in range(queries.shape[1]):
            value = _value(queries, query, column)
            t0 = add(squares, t0, value, _value(references, r0, column), column)
            t1 = add(squares, t1, value, _value(references, r1, column), column)
            t2 = add(squares, t2, value, _value(references, r2, column), column)
            t3 = add(squares, t3, value, _value(references, r3, column), column)
        keys, numbers = (lane(t0, 0), lane(t1, 0), lane(t2, 0), lane(t3, 0)), (r0, r1, r2, r3)
        for j in range(min(4, count - entry)):
            push(sieve.best, place, keys[j], np.intp(numbers[j]))


@kernel
def search_screened(
    chosen: NDArray[np.intp],
    starts: NDArray[np.intp],
    queries: Encoded,
    references: Encoded,
    varying: NDArray[np.intp],
    loose: NDArray[np.bool_],
    sieve: Sieve,
    found: Neighbours,
    answered: NDArray[np.bool_],
) -> None:
    """Answer those of the chosen queries that the lattice is fine enough for, and mark them.

    `varying` lists the words of coordinates that are not zero in every reference: the others add to no product.
    `starts` names a reference to begin at for each query. Near ones raise the floors early, so that few others pass.
    """
    margin = 4 * row_error(queries.rows.shape[1])
    for first in range(0, len(chosen), LANES):
        count = min(LANES, len(chosen) - first)
        for place in range(LANES):
            query = chosen[first + min(place, count - 1)]
            sieve.floors[place], sieve.counts[place] = EVERYONE if place < count else NO_ONE, 0
            for word in range(len(sieve.panel)):
                store(sieve.panel, (word, place), load(queries.words, (query, word), 1))
        clear(sieve.best)
        _sift(sieve, references.words, varying, loose, margin, starts[chosen[first]])
        clear(sieve.best)
        for place in range(count):
            if sieve.floors[place] != NO_ONE:
                query = chosen[first + place]
                _measure(sieve, place, queries.rows, query, references.rows)
                drain(sieve.best, place, found, query)
                answered[query] = True
