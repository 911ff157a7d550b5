"""k-means for colours, on the Lloyd driver itself: importing the estimators takes longer than the whole picture."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.local.dense import DenseRows
from leiju.centroid.lloyd import StopRule, lloyd
from leiju.kernels.colours import Floats
from leiju.kernels.copies import first_copies
from leiju.kernels.memory import read_only

Doubles = NDArray[Any]

_BRIEF, _THOROUGH = StopRule(12, sse_tol=1e-3), StopRule(100, sse_tol=1e-5)
_BREATHS, _REWEIGHTINGS = 4, 3


def colour_means(points: Floats, weights: Doubles, k: int) -> Floats:
    """Grow the centres by splitting the worst clusters (Linde, Buzo and Gray 1980), then try one more and one fewer."""
    firsts = first_copies(read_only(points))
    distinct = np.flatnonzero(firsts == np.arange(len(points)))
    points, weights = points[distinct], np.bincount(firsts, weights)[distinct].astype(float)
    if len(points) <= k:
        return points
    rows, centres = DenseRows(points, weights), np.average(points, axis=0, weights=weights).astype(float)[None]
    while len(centres) < k:
        more = min(len(centres) // 4 + 1, k - len(centres))
        centres = lloyd(rows, _split(rows, points, weights, centres, more), _BRIEF).centres
    best = lloyd(rows, centres, _THOROUGH)
    for more in range(min(_BREATHS, k, len(points) - k), 0, -1):
        centres = lloyd(rows, _split(rows, points, weights, best.centres, more), _BRIEF).centres
        masses = np.bincount(rows.labels(), weights, len(centres)) + 1e-9
        trial = lloyd(rows, _merge(centres, masses, more), _THOROUGH)
        best = min(best, trial, key=lambda fit: fit.tally.cost)
    # Pictures are judged by the mean error as well as the squared one. Reweighting moves part of the way toward it.
    centres = best.centres
    for _ in range(_REWEIGHTINGS):
        errors = np.linalg.norm(points - centres[rows.nearest(centres)], axis=1)
        centres = lloyd(DenseRows(points, weights / np.sqrt(errors + 0.3)), centres, StopRule(5)).centres
    return centres.astype(np.float32)


def _split(rows: DenseRows, points: Floats, weights: Doubles, centres: Doubles, count: int) -> Doubles:
    """Cut the clusters with the largest squared error across their principal axes."""
    labels = rows.nearest(centres)
    offsets = points - centres.astype(np.float32).take(labels, axis=0)
    errors = np.bincount(labels, weights * np.einsum("ij,ij->i", offsets, offsets), len(centres))
    centres, added = centres.copy(), []
    for label in np.argsort(-errors, kind="stable")[:count]:
        own, mass = offsets[labels == label], weights[labels == label]
        variances, axes = np.linalg.eigh(np.einsum("ij,ik->jk", own * mass[:, None], own) / (mass.sum() or 1))
        step = 0.8 * np.sqrt(abs(variances[-1])) * axes[:, -1]
        added.append(centres[label] + step)
        centres[label] -= step
    return np.vstack([centres, *added])


def _merge(centres: Doubles, masses: Doubles, count: int) -> Doubles:
    """Join the pairs that cost least under Ward's criterion."""
    for _ in range(count):
        costs = np.square(centres[:, None] - centres).sum(axis=2) / (1 / masses[:, None] + 1 / masses)
        np.fill_diagonal(costs, np.inf)
        i, j = divmod(costs.argmin(), len(costs))
        centres[i], masses[i] = np.average(centres[[i, j]], axis=0, weights=masses[[i, j]]), masses[i] + masses[j]
        centres, masses = np.delete(centres, j, axis=0), np.delete(masses, j)
    return centres
