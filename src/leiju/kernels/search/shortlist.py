"""The k best references so far for each lane of a panel: lowest key first, and of equal keys, lowest number."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance, finish
from leiju.kernels.memory import aligned, load, load_first, load_one, store, store_first
from leiju.kernels.target import LANES64
from leiju.kernels.tile_shape import WIDTH
from leiju.kernels.vectors import bits, lowest_bit, minimum, splat, where
from leiju.kernels.vectors import lane as lane_of

NOBODY = np.iinfo(np.intp).max
"""The number in a place that no reference has taken."""

_MOST_INSERTED = 32


class Shortlist(NamedTuple):
    """A row for each place and a column for each lane. The first k places are sorted, with the worst in row 0.

    A short list takes each newcomer by insertion. A long one lets them wait in further places, a power of two in
    number, and merges them in a batch; until then its worst is only too lenient. Either way, one instruction serves a
    register of lanes.
    """

    keys: NDArray[np.float64]
    numbers: NDArray[np.intp]
    k: int
    waiting: NDArray[np.intp]
    """How many wait in each lane."""

    @classmethod
    def empty(cls, k: int, lanes: int = WIDTH) -> "Shortlist":
        """Room for k references in each lane. The rows are padded so that a lane spreads over the cache's sets."""
        shape = k + (0 if k <= _MOST_INSERTED else 1 << (k.bit_length() - 2)), lanes + LANES64
        return cls(aligned(shape, np.float64), aligned(shape, np.intp), k, np.zeros(lanes, np.intp))


class Neighbours(NamedTuple):
    """A row for each query, nearest first."""

    distances: NDArray[np.float64]
    """Keys, until `finish_keys` has run."""
    numbers: NDArray[np.intp]


@inline
def clear(best: Shortlist) -> None:
    """Empty every lane."""
    for at in range(0, best.keys.size, LANES64):
        store(best.keys, at, splat(np.inf, LANES64))
        store(best.numbers, at, splat(NOBODY, LANES64))


@inline
def precedes(key: Any, number: Any, other_key: Any, other_number: Any) -> Any:
    """Whether one reference is better than another, for scalars or vectors."""
    return (key < other_key) | ((key == other_key) & (number < other_number))


@inline
def _insert(best: Shortlist, lane: int, key: Any, number: int) -> None:
    """Offer a reference to the sorted lists of a register of lanes. Those that it beats move one place down."""
    held_key, held_number = load(best.keys, lane, LANES64), load(best.numbers, lane, LANES64)
    beats, place = precedes(key, number, held_key, held_number), 0
    while True:
        held_key, held_number = where(beats, key, held_key), where(beats, number, held_number)
        if place + 1 == best.k or (place & 7 == 7 and not bits(beats)):
            break
        next_key = load(best.keys, (place + 1, lane), LANES64)
        next_number = load(best.numbers, (place + 1, lane), LANES64)
        beats = precedes(key, number, next_key, next_number)
        store(best.keys, (place, lane), where(beats, next_key, held_key))
        store(best.numbers, (place, lane), where(beats, next_number, held_number))
        held_key, held_number, place = next_key, next_number, place + 1
    store(best.keys, (place, lane), held_key)
    store(best.numbers, (place, lane), held_number)


@inline
def _order(best: Shortlist, lane: int, worse: int, better: int) -> None:
    """In a register of lanes, put the worse of two places' references in the first, and the better in the second."""
    a, a_number = load(best.keys, (worse, lane), LANES64), load(best.numbers, (worse, lane), LANES64)
    b, b_number = load(best.keys, (better, lane), LANES64), load(best.numbers, (better, lane), LANES64)
    swap = precedes(a, a_number, b, b_number)
    store(best.keys, (worse, lane), where(swap, b, a))
    store(best.keys, (better, lane), where(swap, a, b))
    store(best.numbers, (worse, lane), where(swap, b_number, a_number))
    store(best.numbers, (better, lane), where(swap, a_number, b_number))


@inline
def _sort_bitonic(best: Shortlist, lane: int, first: int, count: int, gap: int) -> None:
    """Sort, worst first, each `2 * gap` of some places, whose keys rise and then fall (Batcher 1968)."""
    while gap:
        place = 0
        while place + gap < count:
            _order(best, lane, first + place, first + place + gap)
            place += 1 + ((place + 1) & gap)
        gap >>= 1


@kernel
def _merge_waiting(best: Shortlist, lane: int) -> None:
    """Sort those waiting, and pair the best of them with the list's worst. The winners and the rest are bitonic."""
    k, room, size = best.k, len(best.keys) - best.k, 2
    while size <= room:
        for block in range(k, k + room, size):
            for place in range(size // 2):
                _order(best, lane, block + place, block + size - 1 - place)
        _sort_bitonic(best, lane, k, room, size // 4)
        size *= 2
    for place in range(room):
        _order(best, lane, k + room - 1 - place, place)
        store(best.keys, (k + room - 1 - place, lane), splat(np.inf, LANES64))
        store(best.numbers, (k + room - 1 - place, lane), splat(NOBODY, LANES64))
    while size < k:
        size *= 2
    _sort_bitonic(best, lane, 0, k, size // 2)
    store(best.waiting, lane, splat(0, LANES64))


@inline
def _enqueue(best: Shortlist, lane: int, keys: Any, number: int) -> None:
    """Let a reference wait in those lanes of a register whose worst it beats. The others get a blank, overwritten."""
    beats = precedes(keys, number, load(best.keys, lane, LANES64), load(best.numbers, lane, LANES64))
    keys, numbers = where(beats, keys, np.inf), where(beats, splat(number, LANES64), NOBODY)
    for offset in range(LANES64):
        at = best.k + load_one(best.waiting, lane + offset), lane + offset
        store(best.keys, at, splat(lane_of(keys, offset), 1))
        store(best.numbers, at, splat(lane_of(numbers, offset), 1))
    waiting = load(best.waiting, lane, LANES64)
    waiting = where(beats, waiting + 1, waiting)
    store(best.waiting, lane, waiting)
    if bits(waiting == len(best.keys) - best.k):
        _merge_waiting(best, lane)


@kernel
def offer_tile(best: Shortlist, tile: NDArray[np.float64], count: int, numbers: NDArray[np.intp], first: int) -> None:
    """Offer every lane the references of a tile of keys, whose numbers are `numbers[first:first + count]`."""
    least = splat(np.inf, WIDTH)
    for j in range(count):
        least = minimum(load(tile, (j, 0), WIDTH), least)
    hopeful = bits(least <= load(best.keys, 0, WIDTH))
    while hopeful:
        lane = lowest_bit(hopeful) & -LANES64
        hopeful &= -1 << (lane + LANES64)
        worst_key, worst_number, better = load(best.keys, lane, LANES64), load(best.numbers, lane, LANES64), 0
        for j in range(count):
            keys = load(tile, (j, lane), LANES64)
            better |= (bits(precedes(keys, load_one(numbers, first + j), worst_key, worst_number)) != 0) << j
        while better:
            j = lowest_bit(better)
            better &= better - 1
            keys, number = load(tile, (j, lane), LANES64), load_one(numbers, first + j)
            if best.k == len(best.keys):
                _insert(best, lane, keys, number)
            else:
                _enqueue(best, lane, keys, number)


@kernel
def settle_all(best: Shortlist) -> None:
    """Merge in all that are waiting."""
    for lane in range(0, WIDTH, LANES64):
        if bits(load(best.waiting, lane, LANES64) > 0):
            _merge_waiting(best, lane)


@inline
def deliver(best: Shortlist, queries: NDArray[np.intp], count: int, found: Neighbours) -> None:
    """Write the answers of the first `count` lanes."""
    settle_all(best)
    for lane in range(count):
        for place in range(best.k):
            store(found.distances, (queries[lane], place), load(best.keys, (best.k - 1 - place, lane), 1))
            store(found.numbers, (queries[lane], place), load(best.numbers, (best.k - 1 - place, lane), 1))


@kernel
def finish_keys(start: int, stop: int, distance: Distance, keys: NDArray[np.float64]) -> None:
    """Turn some keys, counted over the flattened array, into distances."""
    for at in range(start, stop, WIDTH):
        store_first(keys, at, stop - at, finish(distance, load_first(keys, at, stop - at, WIDTH)))
