"""One pass of leave-one-out EM for a mixture of multinomials, with every sum taken afresh."""

import numpy as np
from scipy.special import logsumexp


def one_pass(X, weights, shares, evidence):
    shares, count, likelihood = shares.astype(float), shares.shape[1], 0.0
    smoothing = 0.5 * X[X > 0].mean() + 0.2 / count * (weights @ X)
    for row in range(len(X)):
        others = np.arange(len(X)) != row
        topics = (shares * weights[:, None])[others].T @ X[others] + smoothing
        scores = evidence * np.log(topics / topics.sum(axis=1, keepdims=True)) @ X[row] / X[row].sum()
        shares[row] = np.exp(scores - logsumexp(scores))
        likelihood += weights[row] * (logsumexp(scores) - np.log(count))
    return shares, likelihood / weights.sum()
