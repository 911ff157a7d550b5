"""Choosing the number of clusters: fit each candidate, then rate all the labellings together."""

import copy
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from leiju.centroid.kmeans import KMeans
from leiju.centroid.modes.estimators import KModes, KPrototypes
from leiju.inputs import as_matrix, as_random, as_weights
from leiju.metrics.mixed_tables import read_columns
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
    """The elbow curve: each fit's `inertia_`, or failing that its sum of squares about the clusters' means, if any."""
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
    if not candidates or not all(isinstance(k, int | np.integer) and 1 <= k <= rows for k in candidates):
        raise ValueError(f"ks must list whole numbers from 1 to {rows}, the number of rows in use, but is {ks!r}.")
    return sorted(set(map(int, candidates)))


def _template(estimator: Any, generator: np.random.RandomState, reseed: bool) -> tuple[Any, str]:
    """An unfitted copy with a seed, and the name of its parameter for the number of clusters."""
    params = estimator.get_params(deep=False) if hasattr(estimator, "fit_predict") else {}
    name = next((name for name in ("n_clusters", "n_components") if name in params), None)
    if name is None:
        raise TypeError(
            f"The estimator needs fit_predict, and n_clusters or n_components to vary, but is {estimator!r}. "
            "The numbers to try go in ks=."
        )
    template = clone(estimator)
    if "random_state" in params and (reseed or params["random_state"] is None):
        template.set_params(random_state=generator.randint(2**31 - 1))
    return template, name


def _metric_of(estimator: Any, X: Any) -> tuple[Any, dict[str, Any] | None]:
    """The distance to rate an estimator's labels by. Codes of categories are no numbers to subtract."""
    if isinstance(estimator, KModes | KPrototypes):
        return "gower", {"categorical": range(len(read_columns(X)))} if isinstance(estimator, KModes) else None
    return getattr(estimator, "metric", "euclidean"), getattr(estimator, "metric_params", None)


def _draw(weights: NDArray[np.float64], size: int | None, generator: np.random.RandomState) -> NDArray[np.intp] | None:
    """A sample of the rows that have weight, or None if there are no more of them than its size."""
    if size is not None and (not isinstance(size, int | np.integer) or size < 3):
        raise ValueError(f"sample_size must be a whole number of at least 3, or None, not {size!r}.")
    if size is None or np.count_nonzero(weights) <= size:
        return None
    return np.sort(generator.choice(np.flatnonzero(weights), size, replace=False))


def _sse(fit: Any, X: Any, labels: NDArray[np.intp], weights: NDArray[np.float64], space: Space) -> float:
    if hasattr(fit, "inertia_"):
        return float(fit.inertia_)
    if space.metric in ("precomputed", "gower") or labels.max() < 0:
        return np.nan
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
        its `metric`, if it has one, and Gower's distance for `KModes` and `KPrototypes`.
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
    generator = as_random(random_state)
    template, count_name = _template(KMeans() if estimator is None else estimator, generator, random_state is not None)
    space = Space(X, *_metric_of(template, X), weights=sample_weight)
    given_weights = as_weights(sample_weight, space.rows.shape[0])
    weights = np.ones(space.rows.shape[0]) if given_weights is None else given_weights
    sample = _draw(weights, sample_size, generator)
    if sample is not None:
        X = _safe_indexing(sparse.csr_array(X) if sparse.issparse(X) else X, sample)
        X = np.asarray(X)[:, sample] if space.metric == "precomputed" else X
        space, weights = space.take(sample), weights[sample]
    candidates = _default_candidates(space.rows, weights) if ks is None else _checked_candidates(ks, len(weights))
    if not candidates or np.ceil(weights).sum() < 3:
        raise ValueError("Choosing k needs at least three rows, not all alike.")

    fits, labellings, report = [], [], progress or (lambda *_: None)
    for k in candidates:
        fits.append(copy.deepcopy(template).set_params(**{count_name: k}))
        labels = fits[-1].fit_predict(X, **({} if given_weights is None else {"sample_weight": weights}))
        labellings.append(encode_labels(labels, len(weights), noise=-1))
        report(len(fits), len(candidates) + 1)
    silhouettes = mean_silhouettes(space.pairs(), np.array(labellings), weights)
    report(len(candidates) + 1, len(candidates) + 1)
    if np.isnan(silhouettes).all():
        raise ValueError(f"None of ks={candidates} gave a silhouette, which needs from 2 to n - 1 clusters.")

    sses = np.array([_sse(fit, X, labels, weights, space) for fit, labels in zip(fits, labellings, strict=True)])
    noise_shares = np.array([weights[labels < 0].sum() for labels in labellings]) / weights.sum()
    best = int(np.nanargmax(silhouettes))
    return Choice(candidates[best], np.array(candidates), silhouettes, sses, noise_shares, fits[best], sample)
