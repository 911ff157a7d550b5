"""DBSCAN from the whole matrix of distances."""

import numpy as np
from scipy.sparse.csgraph import connected_components


def nearest_labels(distances, eps, labels, rows):
    """For each row of distances to the core `rows`, the nearest one's label. Ties go to the row that sorts first."""
    if not len(rows):
        return np.full(len(distances), -1)
    order = np.lexsort(rows.T[::-1])
    distances = np.where(distances <= eps, distances, np.inf)[:, order]
    return np.where(distances.min(axis=1) <= eps, labels[order][distances.argmin(axis=1)], -1)


def dbscan(distances, eps, min_samples, rows, weights=None):
    """The numbers of the core rows, and the labels."""
    near, weights = distances <= eps, np.ones(len(rows)) if weights is None else weights
    core = near @ weights >= min_samples
    hubs = np.flatnonzero(core & (weights != 0))
    sets = connected_components(near[np.ix_(hubs, hubs)], directed=False)[1]
    labels = nearest_labels(distances[:, hubs], eps, sets, rows[hubs])
    labels[hubs] = sets
    return np.flatnonzero(core & (labels >= 0)), labels
