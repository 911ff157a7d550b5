"""Variational Bayes for LDA. A batch step is an online step that forgets all that came before it."""

from collections.abc import Callable
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, gammaln

from leiju.kernels.memory import aligned
from leiju.kernels.points import CHUNK, padded
from leiju.kernels.threads import parallel_map, run_spans, spans, thread_count
from leiju.kernels.topics import FLOOR, Beliefs, Documents, Rule, find_affinities, infer_documents, share_out

Floats = NDArray[np.float64]
Starts = Callable[[tuple[int, int]], Floats]

_USUAL_STEPS = 30
_SHARES_A_CALL = 10**8  # Between calls, Python can act on Ctrl-C.
_FAINTEST = 1e-50  # The scale at which the tallies are written out afresh.


class Batch(NamedTuple):
    """Some documents, whose words are numbered by their places in `words`."""

    documents: Documents
    words: NDArray[np.intp]
    weights: Floats

    def word_count(self) -> float:
        """Every word of every document, by weight."""
        return float(self.by_count().sum())

    def by_count(self) -> Floats:
        """Each count times its document's weight."""
        return self.documents.counts * self.weights.repeat(np.diff(self.documents.starts))


def batch_of(X: Any, weights: Floats, first: int = 0, size: int | None = None) -> Batch:
    """Some rows of a CSR matrix of counts."""
    rows = slice(first, None if size is None else first + size)
    starts = X.indptr[first : first + len(weights[rows]) + 1].astype(np.intp)
    columns, used = X.indices[starts[0] : starts[-1]], np.zeros(X.shape[1], np.bool_)
    used[columns] = True
    words, places = np.flatnonzero(used), np.empty(X.shape[1], np.uint32)
    places[words] = np.arange(len(words))
    counts = X.data[starts[0] : starts[-1]].astype(np.float64)
    return Batch(Documents(starts - starts[0], places.take(columns), counts), words, weights[rows])


class Topics:
    """Each topic's Dirichlet distribution over the words.

    The parameters are `base + scale * tallies`, by (word, topic), so that a step touches only its batch's words.
    """

    def __init__(self, parameters: Floats, words: NDArray[np.intp] | None = None) -> None:
        """If only some words will be asked about, the others need not be copied."""
        self.count, self.base, self.scale = len(parameters), 0.0, 1.0
        self.tallies = aligned((parameters.shape[1], padded(self.count, CHUNK)), np.float64)
        chosen = slice(None) if words is None else words
        self.tallies[chosen, : self.count] = parameters.T[chosen]
        self.totals = np.ones(self.tallies.shape[1])
        self.totals[: self.count] = parameters.sum(axis=1, dtype=np.float64)

    def parameters(self) -> Floats:
        """By (topic, word)."""
        parameters = np.multiply(self.tallies.T[: self.count], self.scale, order="C")
        return np.add(parameters, self.base, out=parameters)

    def affinities(self, words: NDArray[np.intp]) -> Floats:
        """exp E[log beta], by (listed word, padded topic)."""
        totals = self.base * len(self.tallies) + self.scale * self.totals
        unit, out = np.exp(-digamma(np.maximum(totals, 0.01))), aligned((len(words), len(totals)), np.float64, np.empty)
        run_spans(
            find_affinities, spans(len(words), 6 * len(totals)), words, self.tallies, self.scale, self.base, unit, out
        )
        return out

    def learn(self, batch: Batch, starts: Starts, rule: Rule, prior: float, pace: float, copies: float) -> None:
        """Move by `pace` towards the topics that would be right if the corpus were so many copies of the batch."""
        affinities = self.affinities(batch.words)
        beliefs = infer(batch, affinities, rule, starts)
        self.base, self.scale = (1 - pace) * self.base + pace * prior, (1 - pace) * self.scale
        if self.scale < _FAINTEST:
            self.tallies *= self.scale
            self.totals, self.scale = self.totals * self.scale, 1.0
        weights, width = batch.weights * (pace * copies / self.scale), len(self.totals)
        tasks = spans(width, len(beliefs.masses), padded(-(-width // thread_count()), CHUNK))
        step = max(len(weights) * _SHARES_A_CALL // (width * len(beliefs.masses) + 1), 1)
        for first in range(0, len(weights), step):
            documents = batch.documents._replace(starts=batch.documents.starts[first:])
            some = weights[first : first + step], beliefs._replace(leanings=beliefs.leanings[first:])
            run_spans(share_out, tasks, documents, *some, affinities, batch.words, self.tallies, self.totals)


def infer(batch: Batch, affinities: Floats, rule: Rule, starts: Starts = np.ones) -> Beliefs:
    """Each document's mix of topics. `starts` is asked for the documents in order, while other threads work."""
    (ends, _, counts), size, width = batch.documents, len(batch.weights), affinities.shape[1]
    beliefs = Beliefs(
        np.empty((size, rule.topics)), aligned((size, width), np.float64, np.empty), np.empty(len(counts))
    )
    tasks = spans(size, _USUAL_STEPS * (100 + width * (3 + len(counts) / size / 5)))
    waiting, turn = iter(tasks), Lock()

    def work(_: object) -> None:
        with turn:
            first, stop = next(waiting)
            beliefs.mixes[first:stop] = starts((stop - first, rule.topics))
        longest = padded(int((ends[first + 1 : stop + 1] - ends[first:stop]).max()), CHUNK) + CHUNK
        strips = aligned((longest // CHUNK, padded(rule.topics, 4) * CHUNK), np.float64)
        infer_documents(first, stop, batch.documents, affinities, rule, beliefs, strips, np.empty(longest))

    parallel_map(work, tasks)
    return beliefs


def _expected_logs(parameters: Floats) -> Floats:
    return digamma(parameters) - digamma(parameters.sum(axis=1, keepdims=True))


def divergences(parameters: Floats, prior: float) -> Floats:
    """The Kullback-Leibler divergence of each row's Dirichlet distribution from the symmetric prior."""
    size, totals = parameters.shape[1], parameters.sum(axis=1)
    terms, moved = np.zeros(parameters.shape), np.flatnonzero(parameters != prior)  # Most words are not in a topic.
    values = parameters.ravel()[moved]
    terms.ravel()[moved] = (values - prior) * digamma(values) - gammaln(values) + gammaln(prior)
    return terms.sum(axis=1) - (totals - size * prior) * digamma(totals) + gammaln(totals) - gammaln(size * prior)


def document_bound(batch: Batch, parameters: Floats, rule: Rule) -> float:
    """The documents' part of the lower bound on the log likelihood, given the topics' parameters."""
    affinities = Topics(parameters, batch.words).affinities(batch.words)
    mixes, _, masses = infer(batch, affinities, rule)
    owners = np.arange(len(mixes)).repeat(np.diff(batch.documents.starts))
    logs = np.log(masses) - digamma(mixes.sum(axis=1)).take(owners)
    # Where the floor under leanings and affinities may show, work in logarithms.
    if len(faint := np.flatnonzero(masses < 1e30 * FLOOR)):
        words = batch.words[batch.documents.words[faint]]
        by_topic = digamma(parameters.T[words]) - digamma(parameters.sum(axis=1))
        logs[faint] = np.logaddexp.reduce(by_topic + _expected_logs(mixes[owners[faint]]), axis=1)
    return float((batch.by_count() * logs).sum() - (batch.weights * divergences(mixes, rule.prior)).sum())
