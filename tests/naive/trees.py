"""Trees of clusters, straight from their definitions."""

import numpy as np


def prim(matrix):
    """The lengths of a minimum spanning tree, sorted."""
    reach, outside, lengths = matrix[0].copy(), np.arange(len(matrix)) > 0, []
    while outside.any():
        row = np.where(outside, reach, np.inf).argmin()
        lengths.append(reach[row])
        outside[row], reach = False, np.minimum(reach, matrix[row])
    return np.sort(lengths)
