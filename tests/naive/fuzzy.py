import numpy as np

from naive.kmeans import squared_distances


def memberships(X, centres, m):
    result = []
    for distances in squared_distances(X, centres):
        if (distances == 0).any():
            result.append((distances == 0) / np.count_nonzero(distances == 0))
        else:
            with np.errstate(over="ignore"):
                result.append(1 / ((distances[:, None] / distances) ** (1 / (m - 1))).sum(axis=1))
    return np.array(result)


def objective(X, centres, m, weights):
    return weights @ (memberships(X, centres, m) ** m * squared_distances(X, centres)).sum(axis=1)


def fuzzy_c_means(X, centres, m, steps, weights):
    """The centres after a fixed number of steps."""
    for _ in range(steps):
        pulls = memberships(X, centres, m) ** m * weights[:, None]
        centres = pulls.T @ np.asarray(X, float) / pulls.sum(axis=0)[:, None]
    return centres
