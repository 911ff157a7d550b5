"""One sweep of collapsed variational inference for topic models (CVB0; Asuncion et al. 2009).

Each count keeps its shares of the topics. They are made proportional to the topic's count in the document, times its
count of the word, over its total: each with its prior, and the first two without one occurrence's own shares.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, load_one, prefetch, store
from leiju.kernels.points import CHUNK
from leiju.kernels.topics import FLOOR, Documents, Floats
from leiju.kernels.vectors import convert, maximum, multiply_add, splat, sum_lanes

Shares = NDArray[np.float32]

_LEAST_SHARE = 1e-30  # Keeps float32 clear of subnormal numbers, which are slow.


class Counts(NamedTuple):
    """Expected counts of each topic, priors included. Padding topics have an infinite total."""

    by_word: Floats
    by_document: Floats
    totals: Floats


@inline
def _propose(shares: Shares, at: int, count: float, weight: float, counts: Counts, word: int, room: Floats) -> float:
    """Put a count's new shares, not yet normalised, in `room[2]`, and return their sum."""
    total = splat(0.0, CHUNK)
    for topic in range(0, room.shape[1], CHUNK):
        own = convert(load(shares, (at, topic), CHUNK), np.float64)
        in_document = multiply_add(own, -min(count, 1.0), load(room, (0, topic), CHUNK))
        of_word = multiply_add(own, -min(count * weight, 1.0), load(counts.by_word, (word, topic), CHUNK))
        proposed = maximum(in_document, FLOOR) * load(room, (1, topic), CHUNK) * maximum(of_word, FLOOR)
        store(room, (2, topic), proposed)
        total += proposed
    return sum_lanes(total)


@inline
def _add(sums: Floats, index: Any, change: Any) -> None:
    store(sums, index, load(sums, index, CHUNK) + change)


@kernel
def sweep_counts(
    start: int,
    stop: int,
    documents: Documents,
    weights: Floats,
    shares: Shares,
    counts: Counts,
    room: Floats,
) -> None:
    """Renew the shares of some documents' counts, and the sums with them. `room` is three rows by topic.

    A document's counts all see it, and the totals, as they were when its turn came, so none waits for the one before.
    """
    width, last = room.shape[1], len(documents.words) - 1
    for document in range(start, stop):
        weight = weights[document]
        for topic in range(0, width, CHUNK):
            store(room, (0, topic), load(counts.by_document, (document, topic), CHUNK))
            store(room, (1, topic), 1.0 / maximum(load(counts.totals, topic, CHUNK), 1e-9))
        for at in range(documents.starts[document], documents.starts[document + 1]):
            word, count = load_one(documents.words, at), load_one(documents.counts, at)
            scale = 1.0 / _propose(shares, at, count, weight, counts, word, room)
            for topic in range(0, width, CHUNK):
                prefetch(counts.by_word, (load_one(documents.words, min(at + 6, last)), topic))
                new = convert(multiply_add(load(room, (2, topic), CHUNK), scale, _LEAST_SHARE), np.float32)
                change = (convert(new, np.float64) - convert(load(shares, (at, topic), CHUNK), np.float64)) * count
                store(shares, (at, topic), new)
                _add(counts.by_word, (word, topic), change * weight)
                _add(counts.by_document, (document, topic), change)
        for topic in range(0, width, CHUNK):
            change = load(counts.by_document, (document, topic), CHUNK) - load(room, (0, topic), CHUNK)
            _add(counts.totals, topic, change * weight)
