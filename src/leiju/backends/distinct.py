"""Equal rows as one row of their joint weight."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.pairs import Pairs
from leiju.kernels.copies import first_copies
from leiju.kernels.distances import BOXED, BrayCurtis, Canberra, Hamming
from leiju.kernels.memory import read_only

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

_PLAIN_NUMBERS = (*BOXED, BrayCurtis, Canberra, Hamming)


class Points(NamedTuple):
    """Rows that have weight, with copies merged wherever hashing can find them."""

    rows: Numbers
    """The first row at each point."""
    weights: Floats
    places: Numbers
    """The point of each row; -1 if it has no weight."""

    def reordered(self, order: Numbers) -> "Points":
        """The same points in another order."""
        places = np.full(len(order) + 1, -1)
        places[order] = np.arange(len(order))
        return Points(self.rows.take(order), self.weights.take(order), places.take(self.places))


def distinct_points(pairs: Pairs, weights: Floats | None) -> Points:
    """The points of `pairs.references`, in order of their first rows."""
    rows, size = pairs.references, pairs.references.shape[0]
    if weights is not None and not weights.all():
        kept, places = np.flatnonzero(weights), np.full(size, -1)
        points = distinct_points(pairs._replace(references=rows[kept]), weights[kept])
        places[kept] = points.places
        return Points(kept[points.rows], points.weights, places)
    numbers = np.arange(size)
    hashable = isinstance(rows, np.ndarray) and isinstance(pairs.distance, _PLAIN_NUMBERS)
    firsts = first_copies(read_only(rows)) if hashable else numbers
    fresh = firsts == numbers
    if fresh.all():
        return Points(numbers, np.ones(size) if weights is None else np.array(weights), numbers)
    places = (fresh.cumsum() - 1).take(firsts)
    return Points(np.flatnonzero(fresh), np.bincount(places, weights).astype(np.float64), places)


def among(pairs: Pairs, numbers: Numbers) -> Pairs:
    """Some of the references against themselves."""
    rows = pairs.references
    rows = rows.take(numbers, axis=0) if isinstance(rows, np.ndarray) else rows[numbers]
    return pairs._replace(queries=rows, references=rows)
