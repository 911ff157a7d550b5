"""Variational Bayes for LDA, word by word and in logarithms."""

import numpy as np
from scipy.special import digamma, gammaln, logsumexp, softmax


def expected_logs(parameters):
    return digamma(parameters) - digamma(parameters.sum(axis=-1, keepdims=True))


def infer(counts, topics, prior, mix, tolerance=1e-3, steps=100):
    """One document's Dirichlet parameters, and its expected counts by (topic, word)."""

    def shared():
        return softmax(expected_logs(mix)[:, None] + expected_logs(topics), axis=0) * counts

    for _ in range(steps):
        before, mix = mix, prior + shared().sum(axis=1)
        if np.abs(mix - before).mean() < tolerance:
            break
    return mix, shared()


def fit(X, k, priors, passes, seed, batch=None, decay=0.7, weights=None):
    random, weights, step = np.random.RandomState(seed), np.ones(len(X)) if weights is None else weights, 1
    topics = random.gamma(100, 0.01, (k, X.shape[1]))
    for _ in range(passes):
        for first in range(0, len(X), batch or len(X)):
            rows = range(first, min(first + (batch or len(X)), len(X)))
            counts = sum(weights[i] * infer(X[i], topics, priors[0], random.gamma(100, 0.01, k))[1] for i in rows)
            pace, step = (10 + step) ** -decay if batch else 1, step + 1
            topics = (1 - pace) * topics + pace * (priors[1] + counts * weights.sum() / weights[rows].sum())
    return topics


def fit_collapsed(X, k, priors, sweeps, seed, weights):
    documents, words = X.nonzero()
    shares, counts = np.eye(k)[np.random.RandomState(seed).randint(k, size=len(words))], X[documents, words]

    def topics():
        return priors[1] + (shares.T * counts * weights[documents]) @ np.eye(X.shape[1])[words]

    for document in list(range(len(X))) * sweeps:
        entries = np.flatnonzero(documents == document)
        mix, totals = priors[0] + counts[entries] @ shares[entries], topics().sum(axis=1)
        for i in entries:
            of_word = topics()[:, words[i]] - shares[i] * min(counts[i] * weights[document], 1)
            proposed = (mix - shares[i] * min(counts[i], 1)) * of_word / totals
            shares[i] = proposed / proposed.sum()
    return topics()


def divergence(parameters, prior):
    ends = gammaln(parameters.sum()) - gammaln(prior * len(parameters))
    return ends + ((parameters - prior) * expected_logs(parameters) - gammaln(parameters) + gammaln(prior)).sum()


def bound(X, topics, priors):
    total = -sum(divergence(topic, priors[1]) for topic in topics)
    for counts in X:
        mix = infer(counts, topics, priors[0], np.ones(len(topics)))[0]
        total += counts @ logsumexp(expected_logs(mix)[:, None] + expected_logs(topics), axis=0)
        total -= divergence(mix, priors[0])
    return total
