"""Mean shift, one seed at a time."""

import numpy as np


def plain_mean(rows, weights):
    return (rows * weights[:, None]).sum(axis=0) / weights.sum()


def bandwidth(distances, quantile):
    return np.sort(distances, axis=1)[:, max(int(len(distances) * quantile), 1) - 1].mean()


def mean_shift(X, radius, measure, mean=plain_mean, weights=None, seeds=None, max_iter=300):
    """The centres, the labels and the most steps. `measure(A, B)` gives a matrix of distances."""
    weights, peaks, most = np.ones(len(X)) if weights is None else weights, [], 0
    for point in X[weights > 0] if seeds is None else seeds:
        for step in range(max_iter + 1):
            inside, most = measure(point[None], X)[0] <= radius, max(most, step)
            if not weights[inside].any():
                break
            before, point = point, mean(X[inside], weights[inside])
            if measure(point[None], before[None])[0, 0] <= 1e-3 * radius or step == max_iter:
                peaks.append((weights[inside].sum(), *point))
                break
    centres = np.empty((0, X.shape[1]))
    for _, *point in sorted(peaks, reverse=True):
        if not len(centres) or measure(np.array([point]), centres).min() > radius:
            centres = np.vstack([centres, point])
    return centres, measure(X, centres).argmin(axis=1), most
