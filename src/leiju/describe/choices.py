"""What the figures about a choice show, as plain data that can be kept in JSON."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.inputs import as_matrix, check_finite
from leiju.metrics.silhouette import encode_labels, silhouette_score
from leiju.selection.auto import AutoCluster
from leiju.selection.cluster_count import Choice
from leiju.selection.evidence import judge
from leiju.selection.sample import principal_axes

Outline = dict[str, Any]

_STEPS = 60
_POINTS = 1500
_SCORED = 10_000


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def criteria_outline(choice: Choice) -> Outline:
    """Return the curves and the votes."""
    scores = {name: [_finite(score) for score in curve] for name, curve in choice.scores.items()}
    return {"k": choice.k, "ks": choice.ks.tolist(), "scores": scores, "votes": dict(choice.votes)}


def silhouette_outline(widths: NDArray[np.float64], labels: NDArray[Any]) -> Outline:
    """Return each cluster's silhouettes, falling and thinned. Rows whose silhouette is NaN are noise."""
    scored, clusters = ~np.isnan(widths), []
    names, codes = np.unique(labels[scored], return_inverse=True)
    ordered = widths[scored][np.lexsort((-widths[scored], codes))]
    for name, own in zip(names.tolist(), np.split(ordered, np.bincount(codes).cumsum()[:-1]), strict=True):
        shown = own[np.linspace(0, len(own) - 1, min(len(own), _STEPS)).round().astype(int)]
        clusters.append({"label": name, "size": len(own), "mean": float(own.mean()), "widths": shown.round(4).tolist()})
    return {"clusters": clusters, "mean": float(ordered.mean()), "noise": float(1 - scored.mean())}


def comparison_outline(candidates: Any, X: Any) -> Outline:
    """Return some rows on a plane, with their labels and scores under each candidate of a model or a mapping."""
    X = as_matrix(X)
    panels: list[Outline]
    check_finite(X)
    if isinstance(candidates, AutoCluster) and hasattr(candidates, "candidates_"):
        if X.shape != (len(candidates.labels_), candidates.n_features_in_):
            raise ValueError(f"X must be the rows that the model was fitted to, but its shape is {X.shape}.")
        X = X[candidates.sample_indices_]
        panels = [
            _panel(found.method, found.labels, found.evidence.verdict, found.silhouette)
            | {"pieces": found.pieces, "score": found.score, "chosen": found.reason.code == "chosen"}
            for found in candidates.candidates_
        ]
    elif isinstance(candidates, Mapping) and candidates:
        panels = [_rated(str(name), X, getattr(labels, "labels_", labels)) for name, labels in candidates.items()]
    else:
        raise TypeError("Give a fitted AutoCluster, or a mapping of names to labels or fitted estimators; and then X.")
    rows = np.sort(np.random.default_rng(0).permutation(len(X))[:_POINTS])
    points = X[rows].astype(np.float64)
    if X.shape[1] > 2:
        points = (points - points.mean(axis=0)) @ principal_axes(points, 2)
    x, y = points[:, 0], points[:, 1] if X.shape[1] > 1 else np.arange(len(rows)) * 0.618034 % 1
    return {"x": x.tolist(), "y": y.tolist(), "panels": [p | {"labels": p["labels"][rows].tolist()} for p in panels]}


def _panel(name: str, labels: NDArray[np.intp], verdict: str, silhouette: float) -> Outline:
    k = len(np.unique(labels[labels >= 0]))
    return {"method": name, "k": k, "verdict": verdict, "silhouette": _finite(silhouette), "labels": labels}


def _rated(name: str, X: NDArray[Any], labels: Any) -> Outline:
    codes = encode_labels(labels, len(X), noise=-1)
    kept = codes >= 0
    codes[kept] = np.unique(codes[kept], return_inverse=True)[1]
    some = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(kept))[:_SCORED])
    width = silhouette_score(X[some], codes[some]) if 1 < len(np.unique(codes[some])) < len(some) else math.nan
    return _panel(name, codes, judge(X, codes).verdict, width) | {"score": None, "chosen": False}
