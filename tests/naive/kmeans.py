import numpy as np


def squared_distances(X, centres):
    X = np.asarray(X, float)
    return np.stack([((X - centre) ** 2).sum(axis=1) for centre in np.asarray(centres, float)], axis=1)


def nearest(X, centres):
    return squared_distances(X, centres).argmin(axis=1)


def unit(X):
    X = np.asarray(X, float)
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def means(X, weights, labels, centres):
    result = np.array(centres, float)
    for j in np.unique(labels[weights > 0]):
        result[j] = np.average(np.asarray(X, float)[labels == j], axis=0, weights=weights[labels == j])
    return result


def assign_and_refill(X, weights, centres):
    """Labels and centres after every empty cluster has taken a farthest row."""
    centres = np.array(centres, float)
    while True:
        distances = squared_distances(X, centres)
        labels = distances.argmin(axis=1)
        empty = np.flatnonzero(np.bincount(labels, weights, len(centres)) == 0)
        values, rows = np.unique(distances.min(axis=1) * (weights > 0), return_index=True)
        rows = rows[values > 0][::-1][: len(empty)]
        if not len(rows):
            return labels, centres
        centres[empty[: len(rows)]] = X[rows]


def lloyd(X, centres, steps, weights=None, spherical=False):
    """Labels, centres and SSE after a fixed number of steps."""
    weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
    project = unit if spherical else np.asarray
    X = project(X)
    labels, centres = assign_and_refill(X, weights, project(centres))
    for _ in range(steps):
        labels, centres = assign_and_refill(X, weights, project(means(X, weights, labels, centres)))
    return labels, centres, weights @ squared_distances(X, centres).min(axis=1)


def kmeans_plusplus(X, k, random, trials, weights=None):
    """The rows that greedy k-means++ picks. Of gains that agree to eleven digits, the first wins."""
    weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
    chosen = [np.searchsorted(np.cumsum(weights), random.uniform() * weights.sum(), side="right")]
    while len(chosen) < k:
        closest = squared_distances(X, X[chosen]).min(axis=1)
        running = np.cumsum(weights * closest)
        candidates = np.searchsorted(running, random.uniform(size=trials) * running[-1], side="right")
        gains = weights @ np.maximum(closest[:, None] - squared_distances(X, X[candidates]), 0)
        chosen.append(candidates[np.argmax(gains >= gains.max() * (1 - 1e-11))])
    return np.array(chosen)
