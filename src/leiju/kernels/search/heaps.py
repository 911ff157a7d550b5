"""A shortlist's lanes as heaps, for references that come to one lane at a time. The worst is still in row 0."""

from leiju.kernels.compiler import inline
from leiju.kernels.memory import load_one, store
from leiju.kernels.search.shortlist import Neighbours, Shortlist, precedes
from leiju.kernels.vectors import splat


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
        _replace_worst(best, lane, best.k, key, number)


@inline
def drain(best: Shortlist, lane: int, found: Neighbours, query: int) -> None:
    """Empty one lane's heap into a query's answer."""
    for size in range(best.k - 1, -1, -1):
        found.distances[query, size], found.numbers[query, size] = _entry(best, 0, lane)
        key, number = _entry(best, size, lane)
        _replace_worst(best, lane, size, key, number)
