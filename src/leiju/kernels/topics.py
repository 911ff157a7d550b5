"""The steps of variational Bayes for topic models (Hoffman, Blei and Bach 2010).

A word in a document is shared among the topics in proportion to the document's *leaning* to each, exp E[log theta],
times the topic's *affinity* for the word, exp E[log beta]. A factor common to all topics cancels, so leanings are left
unnormalised. Arrays by topic are padded to whole chunks. A *strip* is a chunk of one document's words.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bernoulli

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.exponentials import exp2
from leiju.kernels.memory import load, load_first, load_one, prefetch, store, store_first
from leiju.kernels.points import CHUNK
from leiju.kernels.vector_math import filled
from leiju.kernels.vectors import absolute, lane_numbers, maximum, multiply_add, splat, sum_lanes, unzip, where

Floats = NDArray[np.float64]

FLOOR = 1e-140
"""The least leaning or affinity, so that a product of the two never underflows."""

_LOG2_E = math.log2(math.e)


def _exp_digamma_series(terms: int) -> tuple[float, ...]:
    """Of exp(digamma(t + 1/2)) / t in 1 / t², highest power first: the exponential of digamma's own series."""
    numbers, series = bernoulli(2 * terms), [1.0]
    for n in range(1, terms):
        series.append(sum((0.5 - 0.25**j) * numbers[2 * j] * series[n - j] for j in range(1, n + 1)) / n)
    return tuple(map(float, series[::-1]))


_SERIES = _exp_digamma_series(8)


class Documents(NamedTuple):
    """Counts in CSR form."""

    starts: NDArray[np.intp]
    words: NDArray[np.uint32]
    counts: Floats


class Rule(NamedTuple):
    """The number of topics, their prior in a document, and when a document's updates stop."""

    topics: int
    prior: float
    tolerance: float
    most_steps: int


class Beliefs(NamedTuple):
    """What is inferred of some documents."""

    mixes: Floats
    """The parameters of each one's Dirichlet distribution over the topics: the start, and then the result."""
    leanings: Floats
    masses: Floats
    """For each count, the sum over the topics of leaning times affinity."""


@inline
def exp_digamma(x: Any) -> Any:
    """For lanes from 0 to 1e30, and at least FLOOR. digamma(x) = digamma(x + 8) less the sum of 1 / (x + i), i < 8."""
    x = maximum(x, 1e-3)
    q, t = x * (x + 7.0), x + 7.5  # (x + i)(x + 7 - i) is q plus 0, 6, 10 or 12.
    outer, inner = q * (q + 12.0), (q + 6.0) * (q + 10.0)
    both = outer * inner
    shared = 1.0 / (both * t)
    reciprocals = (t + x - 0.5) * multiply_add(q + 6.0, inner, (q + 8.0) * outer) * (shared * t)
    square, series = (shared * both) * (shared * both), filled(x, _SERIES[0])
    for term in range(1, len(_SERIES)):
        series = multiply_add(series, square, _SERIES[term])
    return maximum(series * t * exp2(reciprocals * (-2 * _LOG2_E)), FLOOR)


@kernel
def find_affinities(
    start: int,
    stop: int,
    words: NDArray[np.intp],
    tallies: Floats,
    scale: float,
    base: float,
    unit: Floats,
    out: Floats,
) -> None:
    """For some listed words, whose parameters are `base + scale * tallies`. `unit` normalises each topic."""
    for row in range(start, stop):
        for topic in range(0, out.shape[1], CHUNK):
            parameters = multiply_add(load(tallies, (words[row], topic), CHUNK), scale, base)
            store(out, (row, topic), maximum(exp_digamma(parameters) * load(unit, topic, CHUNK), FLOOR))


@inline
def _lay_out(documents: Documents, first: int, end: int, affinities: Floats, strips: Floats) -> None:
    """Copy a document's affinities, a strip to a row, by (topic, word). The last word fills the last strip."""
    for place in range((end - first + CHUNK - 1) // CHUNK * CHUNK):
        word, strip = load_one(documents.words, min(first + place, end - 1)), strips[np.uintp(place // CHUNK)]
        coming = load_one(documents.words, min(first + place + CHUNK, len(documents.words) - 1))
        for topic in range(0, affinities.shape[1], CHUNK):
            prefetch(affinities, (coming, topic))
        for topic in range(len(strip) // CHUNK):
            strip[np.uintp(topic * CHUNK + place % CHUNK)] = load_one(affinities, (word, topic))


@inline
def _add_four(totals: Any, strips: Floats, at: int, factors: Any) -> Any:
    """Flat places with fixed steps leave the addresses to the instructions."""
    return (
        multiply_add(load(strips, at, CHUNK), factors[0], totals[0]),
        multiply_add(load(strips, at + CHUNK, CHUNK), factors[1], totals[1]),
        multiply_add(load(strips, at + 2 * CHUNK, CHUNK), factors[2], totals[2]),
        multiply_add(load(strips, at + 3 * CHUNK, CHUNK), factors[3], totals[3]),
    )


@inline
def _masses(strips: Floats, strip: int, leanings: Floats) -> tuple[Any, Any]:
    """Of two strips, which share the loads of the leanings."""
    zero, size = splat(0.0, CHUNK), strips.shape[1]
    a = b = zero, zero, zero, zero
    for t in range(0, size // CHUNK, 4):
        four = load_one(leanings, t), load_one(leanings, t + 1), load_one(leanings, t + 2), load_one(leanings, t + 3)
        at = strip * size + t * CHUNK
        a, b = _add_four(a, strips, at, four), _add_four(b, strips, at + size, four)
    return (a[0] + a[1]) + (a[2] + a[3]), (b[0] + b[1]) + (b[2] + b[3])


@inline
def _fold(left: Any, right: Any) -> Any:
    even, odd = unzip(left, right)
    return even + odd


@inline
def _pulls(strips: Floats, count: int, ratios: Floats, topic: int) -> Any:
    """The sum over the words of affinity times count over mass; nonsense past the last topic."""
    zero = splat(0.0, CHUNK)
    a = b = zero, zero, zero, zero
    for strip in range(count):
        ratio = load(ratios, strip * CHUNK, CHUNK)
        at, four = strip * strips.shape[1] + topic * CHUNK, (ratio, ratio, ratio, ratio)
        a, b = _add_four(a, strips, at, four), _add_four(b, strips, at + 4 * CHUNK, four)
    return _fold(_fold(_fold(a[0], a[1]), _fold(a[2], a[3])), _fold(_fold(b[0], b[1]), _fold(b[2], b[3])))


@inline
def _believe(mix: Floats, leanings: Floats, topic: int, values: Any) -> Any:
    """Store a chunk of a document's parameters and leanings. Returns how much each parameter changed."""
    real = lane_numbers(CHUNK) < len(mix) - topic
    change = where(real, absolute(values - load_first(mix, topic, len(mix) - topic, CHUNK)), 0.0)
    store_first(mix, topic, len(mix) - topic, values)
    store(leanings, topic, where(real, exp_digamma(values), 0.0))
    return change


@kernel
def infer_documents(
    start: int,
    stop: int,
    documents: Documents,
    affinities: Floats,
    rule: Rule,
    beliefs: Beliefs,
    strips: Floats,
    ratios: Floats,
) -> None:
    """Update each document until its parameters settle.

    The last two are room for the longest and a strip more. `strips` has its topics in fours, and holds no NaN.
    """
    for document in range(start, stop):
        first, end = documents.starts[document], documents.starts[document + 1]
        mix, leanings, count = beliefs.mixes[document], beliefs.leanings[document], (end - first + CHUNK - 1) // CHUNK
        _lay_out(documents, first, end, affinities, strips)
        for topic in range(0, rule.topics, CHUNK):
            _believe(mix, leanings, topic, load_first(mix, topic, rule.topics - topic, CHUNK))
        for _ in range(rule.most_steps):
            for at in range(first, end, 2 * CHUNK):
                one, two = _masses(strips, (at - first) // CHUNK, leanings)
                store(ratios, at - first, load_first(documents.counts, at, end - at, CHUNK) / one)
                store(
                    ratios, at - first + CHUNK, load_first(documents.counts, at + CHUNK, end - at - CHUNK, CHUNK) / two
                )
            change = splat(0.0, CHUNK)
            for topic in range(0, rule.topics, CHUNK):
                values = multiply_add(_pulls(strips, count, ratios, topic), load(leanings, topic, CHUNK), rule.prior)
                change += _believe(mix, leanings, topic, values)
            if sum_lanes(change) < rule.tolerance * rule.topics:
                break
        for at in range(first, end, 2 * CHUNK):
            one, two = _masses(strips, (at - first) // CHUNK, leanings)
            store_first(beliefs.masses, at, end - at, one)
            store_first(beliefs.masses, at + CHUNK, end - at - CHUNK, two)


@kernel
def share_out(
    low: int,
    high: int,
    documents: Documents,
    weights: Floats,
    beliefs: Beliefs,
    affinities: Floats,
    words: NDArray[np.intp],
    tallies: Floats,
    totals: Floats,
) -> None:
    """Add the weighted counts' shares of the topics from `low` up to `high` to the listed words' tallies."""
    for document in range(len(weights)):
        for topic in range(low, high, CHUNK):
            leaning, total = load(beliefs.leanings, (document, topic), CHUNK), splat(0.0, CHUNK)
            for at in range(documents.starts[document], documents.starts[document + 1]):
                word = load_one(documents.words, at)
                ratio, index = load_one(documents.counts, at) / load_one(beliefs.masses, at), load_one(words, word)
                shares = leaning * load(affinities, (word, topic), CHUNK) * ratio * weights[document]
                store(tallies, (index, topic), load(tallies, (index, topic), CHUNK) + shares)
                total += shares
            store(totals, topic, load(totals, topic, CHUNK) + total)
