"""Choosing the number of clusters: fit each candidate, then rate all the labellings together."""

import math
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import _safe_indexing, check_random_state
from sklearn.utils.validation import _num_samples

from leiju.centroid.kmeans import KMeans
from leiju.inputs import as_matrix, as_weights
from leiju.metrics.silhouette import encode_labels, mean_silhouettes
from leiju.metrics.spaces import Space

_MOST_BY_DEFAULT = 20


class Choice(NamedTuple):
    """The chosen number of clusters, and the curves behind the choice."""

    k: int
    """The candidate with the highest silhouette; of equals, the least."""
    ks: NDArray[np.intp]
    """The candidates, rising."""
    silhouettes: NDArray[np.float64]
    """The mean silhouette of each, noise left out. NaN where there are not two clusters to compare."""
    sses: NDArray[np.float64]
    """The elbow curve: each fit's `inertia_`, or failing that its sum of squares about the clusters' means."""
    noise_shares: NDArray[np.float64]
    """The share of the rows that each fit labelled -1."""
    estimator: Any
    """The estimator as fitted with `k` clusters."""
    sample: NDArray[np.intp] | None
    """The numbers of the rows that everything above rests on, or None if it rests on all."""


def _default_candidates(rows: Any, weights: NDArray[np.float64]) -> list[int]:
    """From 2 up, but no more than leave a few rows to a cluster, nor more than there are distinct rows."""
    most = min(_MOST_BY_DEFAULT, math.isqrt(int(2 * np.ceil(weights).sum())))
    distinct = set()
    for number in np.flatnonzero(weights):
        row = rows[[number]].toarray() if sparse.issparse(rows) else rows[number]
        distinct.add((row + 0.0).tobytes())
        if len(distinct) >= most:
            break
    return list(range(2, min(most, len(distinct)) + 1))


def _checked_candidates(ks: Iterable[int], rows: int) -> list[int]:
    candidates = list(ks) if isinstance(ks, Iterable) else []
    if not candidates or not all(isinstance(k, Integral) and 1 <= k <= rows for k in candidates):
        raise ValueError(f"ks must list whole numbers from 1 to {rows}, the number of rows in use, but is {ks!r}.")
    return sorted(set(map(int, candidates)))


def _sum_of_squares(X: Any, labels: NDArray[np.intp], weights: NDArray[np.float64]) -> float:
    kept = np.flatnonzero((labels >= 0) & (weights > 0))
    rows, labels, weights = as_matrix(X, accept_sparse=True)[kept].astype(np.float64), labels[kept], weights[kept]
    masses = np.bincount(labels, weights)
    means = sparse.csr_array((weights / masses[labels], (labels, np.arange(len(labels))))) @ rows
    if sparse.issparse(rows):
        return float(weights @ sparse.csr_array(rows).power(2).sum(axis=1) - masses @ means.power(2).sum(axis=1))
    return float(np.einsum("n,nd->", weights, (rows - means[labels]) ** 2))


def choose_k(
    X: Any,
    estimator: Any = None,
    *,
    ks: Iterable[int] | None = None,
    sample_size: int | None = 20_000,
    sample_weight: Any = None,
    random_state: Any = None,
    progress: Callable[[int, int], object] | None = None,
) -> Choice:
    """Try several numbers of clusters, and choose the one with the highest mean silhouette.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n, d)
        Used as it is: scale the columns first if their units differ.
    estimator : clusterer, default=KMeans()
        Anything with `fit_predict` and an `n_clusters` or `n_components`. Copies of it are fitted. The silhouette uses
        its `metric`, if it has one.
    ks : iterable of int, optional
        The candidates. By default 2 to 20, or to the square root of 2n or the number of distinct rows if that is less.
    sample_size : int or None, default=20000
        With more rows than this, fit and score so many, drawn at random. None always uses all rows.
    sample_weight : array of shape (n,), optional
    random_state : int or RandomState, optional
        Fixes the sample and, in place of the estimator's own, the fits.
    progress : callable, optional
        Called as `progress(done, total)` after each fit and after the scoring.

    Returns
    -------
    Choice
        `k`, `ks`, `silhouettes`, `sses`, `noise_shares`, `estimator` and `sample`.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from leiju import choose_k
    >>> X, _ = make_blobs(300, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> choose_k(X, random_state=0).k
    3
    """
    if estimator is None:
        estimator, X = KMeans(), X if hasattr(X, "columns") else as_matrix(X, accept_sparse=True)
    params = estimator.get_params(deep=False)
    count_name = next((name for name in ("n_clusters", "n_components") if name in params), None)
    if count_name is None or not hasattr(estimator, "fit_predict"):
        raise TypeError(f"{type(estimator).__name__} needs fit_predict, and n_clusters or n_components to vary.")
    if sample_size is not None and (not isinstance(sample_size, Integral) or sample_size < 3):
        raise ValueError(f"sample_size must be a whole number of at least 3, or None, not {sample_size!r}.")
    space = Space(X, params.get("metric") or "euclidean", params.get("metric_params"))
    given_weights = as_weights(sample_weight, _num_samples(X))
    weights = np.ones(_num_samples(X)) if given_weights is None else given_weights

    generator = np.random.RandomState() if random_state is None else check_random_state(random_state)
    seeded = "random_state" in params and (random_state is not None or params["random_state"] is None)
    settings = {"random_state": generator.randint(2**31 - 1)} if seeded else {}
    sample = None
    if sample_size is not None and np.count_nonzero(weights) > sample_size:
        sample = np.sort(generator.choice(np.flatnonzero(weights), sample_size, replace=False))
        X = _safe_indexing(sparse.csr_array(X) if sparse.issparse(X) else X, sample)
        X = _safe_indexing(X, sample, axis=1) if space.metric == "precomputed" else X
        space, weights = space.take(sample), weights[sample]
    candidates = _default_candidates(space.rows, weights) if ks is None else _checked_candidates(ks, len(weights))
    if not candidates or np.ceil(weights).sum() < 3:
        raise ValueError("Choosing k needs at least three rows, not all alike.")

    fits, labellings, report = [], [], progress or (lambda *_: None)
    for k in candidates:
        fits.append(clone(estimator).set_params(**settings, **{count_name: k}))
        labels = fits[-1].fit_predict(X, **({} if given_weights is None else {"sample_weight": weights}))
        labellings.append(encode_labels(labels, len(weights), noise=-1))
        report(len(fits), len(candidates) + 1)
    silhouettes = mean_silhouettes(space.pairs(), np.array(labellings), weights)
    report(len(candidates) + 1, len(candidates) + 1)
    if np.isnan(silhouettes).all():
        raise ValueError(f"None of ks={candidates} gave a silhouette, which needs from 2 to n - 1 clusters.")

    sses = [
        fit.inertia_
        if hasattr(fit, "inertia_")
        else _sum_of_squares(X, labels, weights)
        if space.metric not in ("precomputed", "gower")
        else np.nan
        for fit, labels in zip(fits, labellings, strict=True)
    ]
    noise_shares = np.array([weights[labels < 0].sum() for labels in labellings]) / weights.sum()
    best = int(np.nanargmax(silhouettes))
    return Choice(
        candidates[best], np.array(candidates), silhouettes, np.array(sses, float), noise_shares, fits[best], sample
    )
