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

NOBODY = np.iinfo(np.intp).max
"""The number in a place that no reference has taken."""

_MOST_KEPT_SORTED = 16 * LANES64


class Shortlist(NamedTuple):
    """A row for each place and a column for each lane. Each lane is a heap, so the worst is in row 0.

    A short list is kept sorted, which makes it a heap too, because then one insertion serves a register of lanes.
    """

    keys: NDArray[np.float64]
    numbers: NDArray[np.intp]

    @classmethod
    def empty(cls, k: int, lanes: int = WIDTH) -> "Shortlist":
        """Room for k references in each lane. The rows are padded so that a lane spreads over the cache's sets."""
        return cls(aligned((k, lanes + LANES64), np.float64), aligned((k, lanes + LANES64), np.intp))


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
def _entry(best: Shortlist, place: int, lane: int) -> tuple[float, int]:
    return load_one(best.keys, (place, lane)), load_one(best.numbers, (place, lane))


@inline
def _put(best: Shortlist, place: int, lane: int, key: float, number: int) -> None:
    store(best.keys, (place, lane), splat(key, 1))
    store(best.numbers, (place, lane), splat(number, 1))


@inline
def _replace_worst(best: Shortlist, lane: int, size: int, key: float, number: int) -> None:
    place, child = 0, 1
    while child < size:
        child += precedes(*_entry(best, child, lane), *_entry(best, min(child + 1, size - 1), lane))
        child_key, child_number = _entry(best, child, lane)
        if not precedes(key, number, child_key, child_number):
            break
        _put(best, place, lane, child_key, child_number)
        place, child = child, 2 * child + 1
    _put(best, place, lane, key, number)


@inline
def push(best: Shortlist, lane: int, key: float, number: int) -> None:
    """Offer a reference to one lane's heap."""
    worst_key, worst_number = _entry(best, 0, lane)
    if precedes(key, number, worst_key, worst_number):
        _replace_worst(best, lane, len(best.keys), key, number)


@inline
def drain(best: Shortlist, lane: int, found: Neighbours, query: int) -> None:
    """Empty one lane's heap into a query's answer."""
    for size in range(len(best.keys) - 1, -1, -1):
        found.distances[query, size], found.numbers[query, size] = _entry(best, 0, lane)
        key, number = _entry(best, size, lane)
        _replace_worst(best, lane, size, key, number)


@inline
def _insert(best: Shortlist, lane: int, key: Any, number: int) -> None:
    """Offer a reference to the sorted lists of a register of lanes. Those that it beats move one place down."""
    held_key, held_number = load(best.keys, lane, LANES64), load(best.numbers, lane, LANES64)
    beats, place = precedes(key, number, held_key, held_number), 0
    while True:
        held_key, held_number = where(beats, key, held_key), where(beats, number, held_number)
        if place + 1 == len(best.keys) or (place & 7 == 7 and not bits(beats)):
            break
        next_key = load(best.keys, (place + 1, lane), LANES64)
        next_number = load(best.numbers, (place + 1, lane), LANES64)
        beats = precedes(key, number, next_key, next_number)
        store(best.keys, (place, lane), where(beats, next_key, held_key))
        store(best.numbers, (place, lane), where(beats, next_number, held_number))
        held_key, held_number, place = next_key, next_number, place + 1
    store(best.keys, (place, lane), held_key)
    store(best.numbers, (place, lane), held_number)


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
            if len(best.keys) <= _MOST_KEPT_SORTED:
                _insert(best, lane, keys, number)
                continue
            lanes = bits(keys <= worst_key) << lane
            while lanes:
                push(best, lowest_bit(lanes), load_one(tile, (j, lowest_bit(lanes))), number)
                lanes &= lanes - 1


@kernel
def deliver(best: Shortlist, queries: NDArray[np.intp], count: int, found: Neighbours) -> None:
    """Write the answers of the first `count` lanes, which `offer_tile` filled."""
    k = len(best.keys)
    for lane in range(count):
        if k > _MOST_KEPT_SORTED:
            drain(best, lane, found, queries[lane])
            continue
        for place in range(k):
            store(found.distances, (queries[lane], place), load(best.keys, (k - 1 - place, lane), 1))
            store(found.numbers, (queries[lane], place), load(best.numbers, (k - 1 - place, lane), 1))


@kernel
def finish_keys(start: int, stop: int, distance: Distance, keys: NDArray[np.float64]) -> None:
    """Turn some keys, counted over the flattened array, into distances."""
    for at in range(start, stop, WIDTH):
        store_first(keys, at, stop - at, finish(distance, load_first(keys, at, stop - at, WIDTH)))
