"""K-medoids by trying everything. `D[row, medoid]` is a distance."""

import numpy as np


def cost(D, medoids, weights):
    return D[:, medoids].min(axis=1) @ weights


def costs_after_swaps(D, medoids, weights):
    """The cost if each row (column) were to replace each medoid (row)."""
    others = (D[:, np.delete(medoids, m)].min(axis=1, initial=np.inf) for m in range(len(medoids)))
    return np.array([weights @ np.minimum(D, rest[:, None]) for rest in others])


def eager_pam(D, medoids, weights):
    """Go round the rows in order, making each one's best swap if it gains, until a whole round makes none."""
    medoids, changed = np.array(medoids), True
    while changed:
        changed, others = False, None
        for candidate in np.flatnonzero(weights):
            if others is None:
                others = np.array(
                    [np.delete(D[:, medoids], m, 1).min(axis=1, initial=np.inf) for m in range(len(medoids))]
                )
                present = cost(D, medoids, weights)
            costs = np.minimum(others, D[:, candidate]) @ weights
            if costs.min() < present * (1 - 1e-11):
                medoids[costs.argmin()], changed, others = candidate, True, None
    return medoids


def alternate(D, medoids, weights):
    """Assign, and give each cluster its most central member, until no medoid changes."""
    medoids, before = np.array(medoids), None
    while not np.array_equal(medoids, before):
        before, labels = medoids.copy(), D[:, medoids].argmin(axis=1)
        for cluster, medoid in enumerate(before):
            members = np.flatnonzero((labels == cluster) & (weights > 0))
            sums = weights[members] @ D[np.ix_(members, members)]
            if sums.min() < (weights[members] @ D[members, medoid]) * (1 - 1e-12):
                medoids[cluster] = members[sums.argmin()]
    return medoids
