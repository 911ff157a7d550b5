"""Distances, silhouettes and neighbours, straight from their definitions."""

import numpy as np


def euclidean(X, Y):
    X, Y = np.asarray(X, np.float64), np.asarray(Y, np.float64)
    return np.array([np.sqrt(((Y - x) ** 2).sum(axis=1)) for x in X])


def gower(table, categorical, weights):
    """Between the rows of a list of lists, in which None is a gap."""
    known = [[cell for cell in column if cell is not None] for column in zip(*table, strict=True)]

    def between(a, b):
        terms = [
            (weights[j], x != y if j in categorical else abs(x - y) / (max(known[j]) - min(known[j])))
            for j, (x, y) in enumerate(zip(a, b, strict=True))
            if x is not None and y is not None
        ]
        if not terms:
            return float(a != b)
        return sum(weight * term for weight, term in terms) / sum(weight for weight, _ in terms)

    return np.array([[between(a, b) for b in table] for a in table])


def class_means(distances, labels, weights):
    """The weighted mean of each row over the columns of each label from 0."""
    members = (labels[:, None] == np.arange(labels.max() + 1)) * weights[:, None]
    totals = members.sum(axis=0)
    return np.where(totals > 0, distances @ members / np.where(totals > 0, totals, 1), np.inf)


def silhouettes(distances, labels, weights=None):
    """NaN for the label -1."""
    weights = np.ones(len(labels)) if weights is None else weights
    widths = np.full(len(labels), np.nan)
    for row, means in enumerate(class_means(distances, labels, weights)):
        if labels[row] >= 0:
            own = weights * (labels == labels[row])
            own[row] = max(own[row] - 1, 0)
            a = distances[row] @ own / own.sum() if own.any() else None
            b = np.delete(means, labels[row]).min()
            widths[row] = 0 if a is None or a == b else (b - a) / max(a, b)
    return widths


def nearest(distances, k):
    """The k least of each row and their columns; of equals, the first."""
    numbers = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, numbers, axis=1), numbers
