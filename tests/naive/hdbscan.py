"""HDBSCAN and DBCV from their definitions, on a full matrix of distances."""

import numpy as np
from scipy.sparse.csgraph import connected_components


def mutual_reachability(matrix, min_samples, alpha=1):
    cores = np.sort(matrix)[:, min_samples - 1]
    return np.maximum(matrix / alpha, np.maximum.outer(cores, cores))


def minimax(matrix):
    """For each pair, the least that the longest step of a path between them can be."""
    for via in range(len(matrix)):
        matrix = np.minimum(matrix, np.maximum.outer(matrix[via], matrix[via]))
    return matrix


class Cluster:
    """Takes away all the longest links at once, until the rows split in two or more large parts, or none is left."""

    def __init__(self, heights, rows, birth, size):
        self.rows, self.birth, self.exits, self.children, self.stability = rows, birth, {}, [], 0
        while len(rows):
            self.death = heights[np.ix_(rows, rows)].max()
            parts = connected_components(heights[np.ix_(rows, rows)] < self.death)[1]
            large = [rows[parts == part] for part in np.flatnonzero(np.bincount(parts) >= size)]
            staying = large[0] if len(large) == 1 else rows[:0]
            with np.errstate(divide="ignore"):
                self.stability += (len(rows) - len(staying)) * (1 / (self.death or birth / 2) - 1 / birth)
            self.exits |= {row: self.death for row in rows if not any(row in part for part in large)}
            self.children = [Cluster(heights, part, self.death, size) for part in large] if len(large) > 1 else []
            rows = staying

    def family(self):
        return [self, *(cluster for child in self.children for cluster in child.family())]

    def best(self, method, epsilon):
        """The clusters to keep at or below this one, and their stability."""
        below = [child.best(method, epsilon) for child in self.children]
        stability = sum(value for _, value in below)
        if not below or (method == "eom" and self.stability >= stability * (1 - 1e-12)):
            return [self], self.stability
        return [self] if self.death < epsilon else [cluster for kept, _ in below for cluster in kept], stability


def hdbscan(matrix, size, min_samples, method="eom", epsilon=0, alpha=1):
    """Labels, probabilities and outlier scores. The last two hold only where no rows coincide."""
    root = Cluster(minimax(mutual_reachability(matrix, min_samples, alpha)), np.arange(len(matrix)), np.inf, size)
    labels, strengths, scores, exits = np.full(len(matrix), -1), *np.zeros((3, len(matrix)))
    kept = [cluster for child in root.children for cluster in child.best(method, epsilon)[0]]
    with np.errstate(all="ignore"):
        for cluster in root.family():
            for row, height in cluster.exits.items():
                exits[row], scores[row] = height, 1 - min(member.death for member in cluster.family()) / height
        for label, cluster in enumerate(sorted(kept, key=lambda cluster: cluster.rows.min())):
            labels[cluster.rows], strengths[cluster.rows] = label, np.minimum(cluster.death / exits[cluster.rows], 1)
    return labels, strengths, scores


def _interior(matrix, dimensions):
    """Kruskal's tree, with ties to the rows of the least cores."""
    cores = np.array([np.mean(row[row > 0] ** -float(dimensions)) ** (-1 / dimensions) for row in matrix])
    order, parts, edges = cores.argsort(), np.arange(len(cores)), []
    reach = np.maximum(matrix, np.maximum.outer(cores, cores))[np.ix_(order, order)]
    for length, a, b in sorted((reach[i, j], i, j) for j in range(len(cores)) for i in range(j)):
        if parts[a] != parts[b]:
            parts[parts == parts[a]] = parts[b]
            edges.append((length, order[a], order[b]))
    inner = np.bincount([end for edge in edges for end in edge[1:]]) > 1
    lengths = [length for length, a, b in edges if inner[a] and inner[b]] or [edge[0] for edge in edges]
    return cores, inner | (not inner.any()), max(lengths)


def dbcv(matrix, labels, dimensions):
    """For distinct rows, in clusters of at least two."""
    cores, inner, sparseness = np.zeros(len(labels)), np.zeros(len(labels), bool), {}
    for label in set(labels) - {-1}:
        own = labels == label
        cores[own], inner[own], sparseness[label] = _interior(matrix[np.ix_(own, own)], dimensions)
    reach, total = np.maximum(matrix, np.maximum.outer(cores, cores)), 0
    for label, within in sparseness.items():
        between = reach[np.ix_(inner & (labels == label), inner & (labels != label))].min()
        total += np.mean(labels == label) * (between - within) / max(between, within)
    return total
