"""Would each cluster be found again in another sample? (Hennig 2007.)"""

import copy
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import _num_samples, has_fit_parameter

from leiju.inputs import as_random, as_weights
from leiju.partitions.kinds import refuse_partitioned
from leiju.selection.auto import AutoCluster

Indices = NDArray[np.intp]
Refit = Callable[[Indices], Indices]
"""Labels the rows with the given numbers afresh, with -1 for noise."""

STEADY, SHAKY = 0.85, 0.6
"""A cluster with a mean overlap above the first is called stable, and one below the second unstable."""

_ROUNDS = 10
_SAMPLE = 5_000
_DENSITY_SETTINGS = {"min_samples", "min_cluster_size"}


class Stability(NamedTuple):
    """An entry for each cluster, in the order of the labels."""

    overlaps: NDArray[np.float64]
    """Its mean Jaccard overlap with its best match in a fresh fit, from 0 to 1. NaN for one or two rows."""
    sizes: NDArray[np.float64]
    labels: Indices
    """The label of every row in the fit to all of them."""


def stability(
    labels: Indices,
    refit: Refit,
    generator: np.random.Generator,
    *,
    rounds: int = _ROUNDS,
    most: int | None = _SAMPLE,
    weights: NDArray[np.float64] | None = None,
) -> list[float | None]:
    """Return each cluster's mean Jaccard overlap with its best match, when two thirds of the rows are clustered afresh.

    No more than `most` rows are drawn. Noise matches nothing. A cluster of one or two rows, or never drawn, gets None.
    """
    present = np.arange(len(labels)) if weights is None else np.flatnonzero(weights)
    k, size = max(labels.max() + 1, 0), min(most or len(present), -(-2 * len(present) // 3))
    totals, seen = np.zeros(k), np.zeros(k)
    for _ in range(rounds):
        rows = np.sort(generator.choice(present, size, replace=False))
        own, found = labels[rows].clip(-1) + 1, np.asarray(refit(rows)).clip(-1) + 1
        masses = np.ones(size) if weights is None else weights[rows]
        shared = sparse.csr_array((masses, (own, found))).tocoo()
        sizes, others = np.bincount(own, masses, k + 1), np.bincount(found, masses)
        best = np.zeros(k + 1)
        overlaps = shared.data / (sizes[shared.row] + others[shared.col] - shared.data)
        np.maximum.at(best, shared.row, overlaps * (shared.col > 0))
        totals += best[1:]
        seen += sizes[1:] > 0
    seen[np.bincount(labels[present].clip(-1) + 1, minlength=k + 1)[1:] < 3] = 0
    return [float(total / n) if n else None for total, n in zip(totals, seen, strict=True)]


def refitter(model: Any, X: Any, weights: NDArray[np.float64] | None = None) -> Refit:
    """Return a way to fit copies of an estimator to some of the rows of X.

    A fitted `AutoCluster` keeps its method and its number of clusters. A density method is given weights that make up
    for the missing rows, or it would find everything thinner.
    """
    template, total = clone(model), _num_samples(X)
    if isinstance(model, AutoCluster) and hasattr(model, "method_"):
        fixed = {"n_clusters": model.n_clusters_, "max_clusters": None, "preferred_range": None}
        template.set_params(methods=[model.method_], **fixed)
    settings = template.get_params(deep=False)
    thinned = bool(_DENSITY_SETTINGS & settings.keys()) and has_fit_parameter(template, "sample_weight")
    X = sparse.csr_array(X) if sparse.issparse(X) else X

    def refit(rows: Indices) -> Indices:
        part = _safe_indexing(X, rows)
        if settings.get("metric") == "precomputed":
            part = (part if sparse.issparse(part) else np.asarray(part))[:, rows]
        own = None if weights is None else weights[rows]
        if thinned:
            own = (
                np.full(len(rows), total / len(rows)) if weights is None else own * weights.sum() / weights[rows].sum()
            )
        fresh = clone(template)
        if isinstance(fresh, AutoCluster) and fresh.n_clusters:  # A rare row may have been a cluster by itself.
            fresh.set_params(n_clusters=min(fresh.n_clusters, len(np.unique(np.asarray(part), axis=0))))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return np.asarray(fresh.fit_predict(part, **({} if own is None else {"sample_weight": own})), np.intp)

    return refit


def cluster_stability(
    X: Any,
    estimator: Any,
    *,
    rounds: int = 20,
    sample_size: int | None = None,
    sample_weight: Any = None,
    random_state: Any = None,
) -> Stability:
    """How well each cluster is found again when the estimator is fitted to two thirds of the rows, drawn at random.

    Above 0.85 a cluster is stable, and below 0.6 it should not be trusted. A stable cluster need not be a natural one:
    k-means halves a long cloud in the same place every time.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n, d)
    estimator : clusterer
        Anything with `fit_predict`. If it has been fitted to X, its own `labels_` are rated. It is not changed.
    rounds : int, default=20
    sample_size : int, optional
        The most rows to draw in a round.
    sample_weight : array of shape (n,), optional
    random_state : int or RandomState, optional
        Fixes the draws, and the fits of an estimator that has no seed of its own.

    Returns
    -------
    Stability
        `overlaps`, `sizes` and `labels`.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from leiju import KMeans
    >>> X, _ = make_blobs(300, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> cluster_stability(X, KMeans(3), random_state=0).overlaps.round(2).tolist()
    [1.0, 1.0, 1.0]
    """
    if not hasattr(estimator, "fit_predict"):
        raise TypeError(f"The estimator needs fit_predict, but is a {type(estimator).__name__}. X comes first.")
    for name, value in {"rounds": rounds, "sample_size": 1 if sample_size is None else sample_size}.items():
        if not isinstance(value, int | np.integer) or value < 1:
            raise ValueError(f"{name} must be a positive whole number, not {value!r}.")
    refuse_partitioned("cluster_stability", X)
    total, seed = _num_samples(X), as_random(random_state).randint(2**31 - 1)
    weights, model = as_weights(sample_weight, total), copy.copy(estimator)
    if model.get_params(deep=False).get("random_state", 0) is None:
        model.set_params(random_state=seed)
    if hasattr(model, "labels_"):
        labels = np.asarray(model.labels_, np.intp)
    else:
        model = clone(model)
        labels = np.asarray(model.fit_predict(X, **({} if weights is None else {"sample_weight": weights})), np.intp)
    if len(labels) != total:
        raise ValueError(f"The estimator was fitted to {len(labels):,} rows, but X has {total:,}.")
    refit, generator = refitter(model, X, weights), np.random.default_rng(seed)
    overlaps = stability(labels, refit, generator, rounds=rounds, most=sample_size, weights=weights)
    return Stability(np.array(overlaps, float), np.bincount(labels.clip(-1) + 1, weights)[1:].astype(float), labels)
