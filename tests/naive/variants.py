import numpy as np

from naive.kmeans import lloyd, nearest


def take_in(X, weights, centres, counts):
    """Centres and counts after one mini-batch, a row at a time."""
    centres, counts = np.array(centres, float), np.array(counts, float)
    for row, weight, label in zip(np.asarray(X, float), weights, nearest(X, centres), strict=True):
        if weight:
            counts[label] += weight
            centres[label] += (row - centres[label]) * (weight / counts[label])
    return centres, counts


def bisect(X, weights, k, start, steps, by_weight=False):
    """Labels, means and SSE, where `start(rows)` gives each split's two centres."""
    X, leaves = np.asarray(X, float), [np.arange(len(X))]

    def mean(rows):
        return np.average(X[rows], axis=0, weights=weights[rows])

    def scatter(rows):
        return weights[rows] @ ((X[rows] - mean(rows)) ** 2).sum(axis=1)

    while len(leaves) < k:
        at = np.argmax([weights[rows].sum() if by_weight else scatter(rows) for rows in leaves])
        rows = leaves[at]
        sides = lloyd(X[rows], start(X[rows]), steps, weights[rows])[0]
        leaves[at : at + 1] = rows[sides == 0], rows[sides == 1]
    labels = np.empty(len(X), int)
    for label, rows in enumerate(leaves):
        labels[rows] = label
    return labels, np.array([mean(rows) for rows in leaves]), sum(map(scatter, leaves))


def documents(rows=400, columns=300, topics=5, seed=0):
    """Mostly zeros, as in text: each row draws a few words, by Zipf's law, from its topic's order of the words."""
    rng, X = np.random.default_rng(seed), np.zeros((rows, columns))
    orders, odds = [rng.permutation(columns) for _ in range(topics)], 1 / np.arange(1, columns + 1)
    for row in X:
        words = orders[rng.integers(topics)][rng.choice(columns, rng.integers(2, 30), p=odds / odds.sum())]
        row[words] = rng.uniform(0.5, 2, len(words))
    return X


def with_offset(X):
    """One column of large values, as a time stamp, beside the words."""
    return np.c_[X, 1.7e9 + np.random.default_rng(0).normal(size=len(X))]
