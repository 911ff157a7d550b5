"""K-modes and k-prototypes as the papers give them, for columns of whole-number categories."""

import numpy as np


def distances(numbers, codes, means, modes, gamma):
    return np.nansum((numbers[:, None] - means) ** 2, axis=2) + gamma * (codes[:, None] != modes).sum(axis=2)


def prototypes(numbers, codes, means, modes, gamma=1.0, weights=None):
    """The labels, means, modes and cost at which no row moves. No cluster may fall empty."""
    weights = np.ones(len(codes)) if weights is None else weights
    means, modes, before = means.copy(), modes.copy(), None
    while True:
        table = distances(numbers, codes, means, modes, gamma)
        labels = table.argmin(axis=1)
        if np.array_equal(labels[weights > 0], before):
            return labels, means, modes, table.min(axis=1) @ weights
        before = labels[weights > 0]
        for cluster in range(len(modes)):
            members = weights * (labels == cluster)
            assert members.any()
            modes[cluster] = [np.bincount(column, members).argmax() for column in codes.T]
            for j, column in enumerate(numbers.T):
                if members[known := ~np.isnan(column)].any():
                    means[cluster, j] = np.average(column[known], weights=members[known])


def cao(codes, k):
    """The rows that Cao et al. start from."""
    density = sum(np.bincount(column)[column] for column in codes.T)
    rows = [density.argmax()]
    while len(rows) < k:
        rows.append((density * (codes[:, None] != codes[rows]).sum(axis=2).min(axis=1)).argmax())
    return rows
