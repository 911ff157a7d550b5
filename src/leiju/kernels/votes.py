"""Counting neighbours' votes. `votes` has a weight for each neighbour, or no rows if all count alike."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]


@inline
def _count(query: int, neighbours: Numbers, classes: Numbers, votes: Floats, totals: Floats) -> None:
    for place in range(neighbours.shape[1]):
        totals[classes[neighbours[query, place]]] += votes[query, place] if len(votes) else 1.0


@kernel
def count_votes(start: int, stop: int, neighbours: Numbers, classes: Numbers, votes: Floats, out: Floats) -> None:
    """Add each query's votes to its row of `out`."""
    for query in range(start, stop):
        _count(query, neighbours, classes, votes, out[query])


@kernel
def elect(
    start: int, stop: int, neighbours: Numbers, classes: Numbers, votes: Floats, totals: Floats, out: Numbers
) -> None:
    """Each query's class with the most votes, and the first of equals; -1 if none has any. `totals` holds zeros."""
    for query in range(start, stop):
        _count(query, neighbours, classes, votes, totals)
        winner, most = -1, 0.0
        for neighbour in neighbours[query]:
            candidate = classes[neighbour]
            if totals[candidate] > most or (totals[candidate] == most and candidate < winner):
                winner, most = candidate, totals[candidate]
            totals[candidate] = 0.0
        out[query] = winner
