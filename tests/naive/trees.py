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


def leaves_of(table):
    """The rows under each node."""
    members = [[row] for row in range(len(table) + 1)]
    for left, right in table[:, :2].astype(int):
        members.append(members[left] + members[right])
    return members


def assert_closest_pairs_merge(table, matrix, method, neighbours=None):
    """Replay a table with the formulas of Lance and Williams: each merge must be of a closest pair."""
    size, power = len(matrix), 2 if method in ("ward", "centroid", "median") else 1
    D, n, slots = matrix**power, np.ones(size), list(range(size))
    allowed = (np.ones((size, size), bool) if neighbours is None else neighbours) & ~np.eye(size, dtype=bool)
    for left, right, height, count in table:
        a, b = slots[int(left)], slots[int(right)]
        assert allowed[a, b] and count == n[a] + n[b]
        np.testing.assert_allclose([D[a, b], D.min(where=allowed, initial=np.inf)], height**power, 1e-9, 1e-12)
        mean = (n[a] * D[a] + n[b] * D[b]) / count
        D[a] = D[:, a] = {
            "single": np.minimum(D[a], D[b]),
            "complete": np.maximum(D[a], D[b]),
            "average": mean,
            "weighted": (D[a] + D[b]) / 2,
            "ward": ((n + n[a]) * D[a] + (n + n[b]) * D[b] - n * D[a, b]) / (n + count),
            "centroid": mean - n[a] * n[b] * D[a, b] / count**2,
            "median": (D[a] + D[b]) / 2 - D[a, b] / 4,
        }[method]
        allowed[a] = allowed[:, a] = allowed[a] | allowed[b]
        allowed[b] = allowed[:, b] = allowed[a, a] = False
        n[a] = count
        slots.append(a)


def genie(matrix, threshold):
    """The rows of each union in turn."""
    labels, unions = np.arange(len(matrix)), []
    while len(sizes := np.unique(labels, return_counts=True)[1]) > 1:
        gaps = np.where(labels[:, None] == labels, np.inf, matrix)
        if np.abs(sizes[:, None] - sizes).sum() / 2 > threshold * (len(sizes) - 1) * len(labels):
            gaps[np.bincount(labels)[labels] > sizes.min()] = np.inf
        i, j = divmod(gaps.argmin(), len(labels))
        labels[labels == labels[j]] = labels[i]
        unions.append(set(np.flatnonzero(labels == labels[i])))
    return unions


def diana(matrix):
    """The diameter of each cluster of more than one row."""
    found, waiting = {}, [list(range(len(matrix)))]
    while waiting:
        rest = waiting.pop()
        found[frozenset(rest)] = matrix[np.ix_(rest, rest)].max()
        splinter = [rest.pop(matrix[np.ix_(rest, rest)].sum(axis=1).argmax())]
        while len(rest) > 1:
            gains = matrix[np.ix_(rest, rest)].sum(axis=1) / (len(rest) - 1) - matrix[np.ix_(rest, splinter)].mean(
                axis=1
            )
            if gains.max() <= 0:
                break
            splinter.append(rest.pop(gains.argmax()))
        waiting += [part for part in (rest, splinter) if len(part) > 1]
    return found


def groups(size, columns, seed=0):
    """Overlapping groups, with no two distances alike."""
    random = np.random.default_rng(seed)
    return random.normal(size=(size, columns)) + 3 * random.normal(size=(7, columns))[random.integers(7, size=size)]
