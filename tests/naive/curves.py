"""Distances between two curves, by their definitions."""

import numpy as np
from scipy.spatial.distance import cdist


def frechet(a, b):
    apart, table = cdist(a, b), np.full((len(a) + 1, len(b) + 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(apart.shape):
        table[i + 1, j + 1] = max(apart[i, j], min(table[i, j], table[i, j + 1], table[i + 1, j]))
    return table[-1, -1]


def directed_hausdorff(a, b):
    origins, along = b, np.diff(b, axis=0, append=b[-1:])
    ways = a[:, None] - origins
    parts = np.clip((ways * along).sum(axis=2) / np.maximum((along**2).sum(axis=1), 1e-300), 0, 1)
    return np.linalg.norm(ways - parts[..., None] * along, axis=2).min(axis=1).max()


def hausdorff(a, b):
    return max(directed_hausdorff(a, b), directed_hausdorff(b, a))
