"""Each query's nearest rows up to some total weight. They come in batches, so that memory is linear for any weight."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.neighbours import NeighbourIndex
from leiju.backends.pairs import Pairs
from leiju.kernels.search.shortlist import NOBODY, Neighbours

Floats = NDArray[np.float64]

ROUNDING = 1e-12
"""A sum within this share of a threshold counts as equal to it, so that the order of its terms cannot matter."""

_FEWEST_ENTRIES, _MOST_ENTRIES, _QUERIES = 2**18, 2**22, 4096  # For a batch. Small ones reuse their memory.


class Batch(NamedTuple):
    """Some queries, their nearest references, and the key at which those first weigh enough."""

    queries: Any
    """A slice, or their numbers."""
    found: Neighbours
    cores: Floats
    """Infinity if the list is too short. That query then comes again in a later batch."""


def _cores(found: Neighbours, weights: Floats, mass: float) -> Floats:
    totals = weights.take(found.numbers, mode="clip").cumsum(axis=1)
    keys = np.take_along_axis(found.distances, (totals >= mass).argmax(axis=1)[:, None], axis=1)[:, 0]
    return np.where(totals[:, -1] >= mass, keys, np.inf)


def neighbourhoods(
    index: NeighbourIndex, pairs: Pairs, weights: Floats, mass: float, fewest: int = 1, *, ties: bool = False
) -> Iterator[Batch]:
    """Lists of keys that reach `mass`, at least `fewest` long. `weights` are the references', and suffice in all.

    With `ties`, a list also holds every reference that is as near as the one that made up the mass, unless the query
    is a reference itself.
    """
    count, size, mass = pairs.queries.shape[0], len(weights), mass * (1 - ROUNDING)
    even, sample = weights.min() == weights.max(), np.sort(weights[:: 1 + size // 64])
    needed = min(math.ceil(mass / sample[len(sample) // 4]), size)
    k, left = min(max(needed + ties, fewest), size), None
    while count:
        step, short = max(_FEWEST_ENTRIES // k, min(_QUERIES, _MOST_ENTRIES // k), 64), []
        for start in range(0, count, step):
            queries = slice(start, start + step) if left is None else left[start : start + step]
            found = index.by_keys(pairs._replace(queries=pairs.queries[queries]), k)
            cores = found.distances[:, needed - 1].copy() if even else _cores(found, weights, mass)
            missed = np.flatnonzero(cores == np.inf)
            if len(missed) and (k == size or found.numbers[missed, -1].max() == NOBODY):
                raise ValueError("Some rows have a finite distance to fewer than min_samples rows: too many gaps.")
            if ties and k < size:
                cores[(cores == found.distances[:, -1]) & (found.distances[:, 0] > 0)] = np.inf
                missed = np.flatnonzero(cores == np.inf)
            short.append(start + missed if left is None else left[start + missed])
            yield Batch(queries, found, cores)
        left, k = np.concatenate(short), min(3 * k, size)
        count = len(left)
