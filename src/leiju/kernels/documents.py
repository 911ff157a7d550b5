"""Passes over sparse documents that keep a table by (term, topic). One term meets `LANES` topics in one load."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.exponentials import log2
from leiju.kernels.memory import load, load_one, store
from leiju.kernels.vectors import convert, maximum, multiply_add, splat

LANES = 8
"""Tables are padded with zeros to a multiple of this many topics."""

Singles = NDArray[np.float32]


class Documents(NamedTuple):
    """CSR rows with no negative value."""

    starts: NDArray[np.int64]
    terms: NDArray[np.int32]
    values: Singles
    weights: NDArray[np.float64]


class Tallies(NamedTuple):
    """A mixture of multinomials as sums: `held[i, t]` is the weight that document i has put into topic t."""

    held: Singles
    by_term: Singles
    totals: NDArray[np.float64]
    smoothing: Singles
    """What each term is counted as in every topic before any document is seen."""


@inline
def _entries(documents: Documents, row: int) -> range:
    return range(load_one(documents.starts, row), load_one(documents.starts, row + 1))


@inline
def _add(documents: Documents, row: int, table: Singles, first: int, amounts: Any) -> None:
    for entry in _entries(documents, row):
        place = load_one(documents.terms, entry), first
        store(table, place, multiply_add(amounts, load_one(documents.values, entry), load(table, place, LANES)))


@inline
def _log_counts_without(documents: Documents, row: int, tallies: Tallies, first: int) -> Any:
    own, total = load(tallies.held, (row, first), LANES), splat(0.0, LANES)
    for entry in _entries(documents, row):
        term, value = load_one(documents.terms, entry), load_one(documents.values, entry)
        others = maximum(load(tallies.by_term, (term, first), LANES) - own * value, np.float32(0))
        logs = log2(convert(others + load_one(tallies.smoothing, term), np.float64))
        total = multiply_add(logs, np.float64(value), total)
    return total


@inline
def _to_shares(scores: NDArray[np.float64], count: int) -> float:
    """Turn logarithms to base 2 into shares, and return the natural logarithm of their mean."""
    top, total = scores[0], 0.0
    for topic in range(count):
        top = max(top, scores[topic])
    for topic in range(len(scores)):  # The floor keeps subnormal numbers, which are slow, out of the tables.
        scores[topic] = math.exp(max(scores[topic] - top, -60.0) * math.log(2)) if topic < count else 0.0
        total += scores[topic]
    for topic in range(count):
        scores[topic] /= total
    return top * math.log(2) + math.log(total / count)


@kernel
def reassign(
    start: int,
    stop: int,
    documents: Documents,
    lengths: NDArray[np.float64],
    tallies: Tallies,
    smoothing: float,
    evidence: float,
    scores: NDArray[np.float64],
) -> float:
    """Share each document among the topics as they would be without it, and return the weighted log-likelihood.

    Every document counts as `evidence` draws of a term, whatever its length. `smoothing` is the sum over all terms.
    """
    count, likelihood = len(tallies.totals), 0.0
    for row in range(start, stop):
        length, weight = lengths[row], documents.weights[row]
        for first in range(0, len(scores), LANES):
            store(scores, first, _log_counts_without(documents, row, tallies, first))
        for topic in range(count):
            tallies.totals[topic] -= length * tallies.held[row, topic]
            scores[topic] = evidence * (scores[topic] / length - math.log2(tallies.totals[topic] + smoothing))
        likelihood += weight * _to_shares(scores, count)
        for first in range(0, len(scores), LANES):
            fresh = convert(load(scores, first, LANES) * weight, np.float32)
            _add(documents, row, tallies.by_term, first, fresh - load(tallies.held, (row, first), LANES))
            store(tallies.held, (row, first), fresh)
        for topic in range(count):
            tallies.totals[topic] += length * tallies.held[row, topic]
    return likelihood


@kernel
def descend(
    rows: NDArray[np.intp], documents: Documents, targets: Singles, penalty: float, duals: Singles, table: Singles
) -> None:
    """Minimise the dual of ridge regression exactly in each row in turn. `table` is the rows' sum under `duals`."""
    for row in rows:
        own_penalty, square = penalty / documents.weights[row], 0.0
        for entry in _entries(documents, row):
            square += load_one(documents.values, entry) ** 2
        for first in range(0, table.shape[1], LANES):
            dual = load(duals, (row, first), LANES)
            miss = load(targets, (row, first), LANES) - dual * np.float32(own_penalty)
            for entry in _entries(documents, row):
                coefficients = load(table, (load_one(documents.terms, entry), first), LANES)
                miss = multiply_add(coefficients, -load_one(documents.values, entry), miss)
            step = miss * np.float32(1 / (square + own_penalty))
            store(duals, (row, first), dual + step)
            _add(documents, row, table, first, step)
