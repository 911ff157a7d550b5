"""From a fitted estimator to the rule that labels rows as it does."""

from typing import Any

import numpy as np

from leiju.centroid.outliers import DEFAULT_THRESHOLD
from leiju.features.preparation import Points
from leiju.jobs.assigning.rules import (
    Floats,
    Fuzzy,
    Gaussians,
    Kind,
    Labels,
    Markov,
    Nearest,
    Prototypes,
    Rule,
    Splits,
    nearest,
)

_ROUNDING = 1e-12  # Under the cosine, a row may lie so far from itself.
_BATCH = 0.25  # Of the rows kept so far: how many a round may add.


def rule_of(model: Any, points: Points) -> Rule:
    """Return the rule of an estimator that was fitted to `points`."""
    metric = getattr(model, "metric", "euclidean")
    if hasattr(model, "linkage_matrix_"):
        return condensed_rule(points, model.labels_, metric)
    kind: Kind
    match type(model).__name__:
        case "DBSCAN":  # In this order, ties go as they do in the estimator.
            cores, first = np.unique(model.components_, axis=0, return_index=True)
            reach = np.full(len(cores), model.eps_)
            return Rule(Nearest(cores, metric, reach), model.labels_[model.core_sample_indices_[first]])
        case "HDBSCAN":
            rows, first = np.unique(points, axis=0, return_index=True)
            reach = np.append(model.reaches_, 0).clip(max=1e100)[model.labels_[first]]
            return Rule(Nearest(rows, metric, reach + _ROUNDING), model.labels_[first])
        case "GaussianMixture":
            kind = Gaussians(model.weights_, model.means_, _covariances(model))
        case "GaussianHMM":
            whole = model.covariance_type in ("full", "tied")
            covariances = model.covars_ if whole else model.covars_.diagonal(axis1=1, axis2=2).copy()
            kind = Markov(model.startprob_, model.transmat_, model.means_, covariances)
        case "OnLabels":
            kind = Prototypes(model.centres_, model.mismatch_)
        case "FuzzyCMeans":
            kind = Fuzzy(model._centres(), model.m_)
        case "BisectingKMeans":
            kind = _splits(model._forks, points.shape[1])
        case "KMedoids" | "MeanShift":
            kind = Nearest(model.cluster_centers_, metric)
        case _:
            kind = _centres(model)
    return Rule(kind, np.arange(len(kind)))


def _centres(model: Any) -> Nearest:
    """The means of k-means, each with the distance at which a row counts as an outlier if those were set aside."""
    centres, metric = model._centres(), "cosine" if model.metric == "cosine" else "euclidean"
    if not (usual := getattr(model, "_yardstick", None)):
        return Nearest(centres, metric)
    reach = usual.medians + DEFAULT_THRESHOLD * usual.deviations  # Under the cosine, between unit vectors.
    return Nearest(centres[usual.clusters], metric, reach**2 / 2 if metric == "cosine" else reach)


def _covariances(model: Any) -> Floats:
    """Give each component a whole matrix of its own, or the diagonal of one."""
    (k, width), values = model.means_.shape, model.covariances_
    shape = (k, width, width) if model.covariance_type in ("full", "tied") else (k, width)
    return np.array(np.broadcast_to(values[:, None] if values.ndim == 1 else values, shape), float)


def _splits(forks: list[Any], width: int) -> Splits:
    """`forks` has each node before its branches, and None for a leaf."""
    centres: list[list[Floats]] = []
    branches, waiting, leaves = np.zeros((len(forks) // 2, 2), np.intp), [(0, 0)], 0
    for fork in forks:
        if fork is None:
            leaves += 1
            branches[waiting.pop()] = -leaves
        else:
            branches[waiting.pop()] = len(centres)
            waiting += [(len(centres), 1), (len(centres), 0)]
            first = fork.plane.anchor[:width]
            centres.append([first, first + fork.plane.normal[:width, 0]])
    return Splits(np.array(centres), branches)


def condensed_rule(points: Points, labels: Labels, metric: str) -> Rule:
    """Keep few rows, such that every other row's two nearest among them are of its own cluster (after Hart 1968).

    Those that are kept lie mostly along the borders. Asking for two leaves a margin for new rows.
    """
    rank = np.random.default_rng(0).permutation(len(points))
    kept = np.zeros(len(points), bool)
    kept[rank[np.unique(labels[rank], return_index=True)[1]]] = True
    suspects = rank
    while True:
        references, whole = np.flatnonzero(kept), suspects is rank
        found = nearest(points[references], points[suspects], metric, min(2, len(references)))[1]
        suspects = suspects[(labels[references[found]] != labels[suspects, None]).any(axis=1) & ~kept[suspects]]
        if whole and not len(suspects):
            return Rule(Nearest(points[references], metric), labels[references])
        kept[suspects[: int(_BATCH * len(references)) + 1]] = True
        if not len(suspects):  # The rows that were added may have unsettled others.
            suspects = rank
