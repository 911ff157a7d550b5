"""Choosing the number of clusters: fit each candidate, rate it by several criteria, and count their votes."""

import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from leiju.centroid.kmeans import KMeans
from leiju.centroid.modes.estimators import KModes, KPrototypes
from leiju.inputs import as_random, as_weights
from leiju.kernels.blas import one_blas_thread
from leiju.metrics.mixed_tables import read_columns
from leiju.metrics.spaces import Space
from leiju.selection.criteria import CRITERIA
from leiju.selection.ratings import Ratings
from leiju.selection.sweep import Sweep

Floats = NDArray[np.float64]

_MOST_AT_FIRST, _MOST_WIDENED = 20, 100
_EDGE = 0.9


class Choice(NamedTuple):
    """The recommended number of clusters, and the curves behind it. It prints as a table."""

    k: int
    """The candidate with the most votes; of equals, the one with the highest silhouette."""
    ks: NDArray[np.intp]
    """The candidates, rising."""
    silhouettes: Floats
    """The mean silhouette of each, noise left out. NaN where there are not two clusters to compare."""
    sses: Floats
    """The elbow curve: each fit's `inertia_`, or failing that its sum of squares about the clusters' means, if any."""
    noise_shares: Floats
    """The share of the rows that each fit labelled -1."""
    estimator: Any
    """The estimator as fitted with `k` clusters."""
    sample: NDArray[np.intp] | None
    """The numbers of the rows that everything here rests on, or None if it rests on all."""
    scores: dict[str, Floats]
    """Each criterion's curve."""
    votes: dict[str, int | None]
    """Each criterion's k. None from the elbow means no knee, and 1 means no clusters."""
    at_edge: bool
    """Whether the best may lie beyond the last candidate."""

    @property
    def table(self) -> dict[str, NDArray[Any]]:
        """A column for k and for each criterion, ready for `pandas.DataFrame` or `polars.DataFrame`."""
        return {"k": self.ks, **self.scores}

    def __repr__(self) -> str:
        columns = [["k", *map(str, self.ks), "vote"]]
        for name, scores in self.scores.items():
            vote = self.votes[name] or ("no knee" if name == "elbow" else "none")
            columns.append([name, *(f"{score:.5g}" for score in scores), str(vote)])
        widths = [max(map(len, column)) for column in columns]
        lines = ["  ".join(map(str.rjust, cells, widths)) for cells in zip(*columns, strict=True)]
        lines.append(
            f"Recommended: k={self.k}, by {list(self.votes.values()).count(self.k)} of {len(self.votes)} votes."
        )
        if doubters := [name for name, vote in self.votes.items() if vote == 1]:
            lines.append(f"One cluster does better by: {', '.join(doubters)}.")
        if self.at_edge:
            lines.append("The best may lie beyond the last candidate.")
        if self.sample is not None:
            lines.append(f"All of this rests on a sample of {len(self.sample):,} rows.")
        return "\n".join(lines)


def _distinct_up_to(most: int, rows: Any, weights: Floats) -> int:
    """The number of different rows that have weight, or `most` if there are more."""
    distinct = set()
    for number in np.flatnonzero(weights):
        row = rows[[number]].toarray() if sparse.issparse(rows) else rows[number]
        distinct.add((row + 0.0).tobytes())
        if len(distinct) >= most:
            break
    return min(most, len(distinct))


def _checked_criteria(criteria: Iterable[str] | None, penalty: Any) -> list[str] | None:
    names = None if criteria is None else [criteria] if isinstance(criteria, str) else list(criteria)
    if names is not None and (not names or any(name not in CRITERIA for name in names)):
        raise ValueError(f"criteria must list some of {', '.join(CRITERIA)}, but is {criteria!r}.")
    if penalty is not None and not (isinstance(penalty, Real) and 0 < float(penalty) < math.inf):
        raise ValueError(f"penalty must be a positive number, in the unit of the SSE, not {penalty!r}.")
    if penalty is not None and names is not None and "penalty" not in names:
        raise ValueError('A penalty was given, so criteria must include "penalty".')
    return names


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


def _recommended(ks: list[int], silhouettes: Floats, votes: dict[str, int | None]) -> int:
    """A vote for one of the last candidates counts half: that curve may just never turn."""
    tally = {k: list(votes.values()).count(k) / (2 if k > _EDGE * ks[-1] else 1) for k in ks}
    return max(zip(ks, np.nan_to_num(silhouettes, nan=-2), strict=True), key=lambda it: (tally[it[0]], it[1]))[0]


def _at_edge(ks: list[int], k: int, votes: dict[str, int | None]) -> bool:
    """Whether the recommendation, or as many votes as it has, lie among the last candidates."""
    cast = [vote for vote in votes.values() if vote]
    late = sum(vote > _EDGE * ks[-1] for vote in cast)
    return len(ks) > 1 and (k > _EDGE * ks[-1] or late >= max(cast.count(k), 2))


@one_blas_thread()
def choose_k(
    X: Any,
    estimator: Any = None,
    *,
    ks: Iterable[int] | None = None,
    criteria: Iterable[str] | None = None,
    penalty: float | None = None,
    sample_size: int | None = 20_000,
    sample_weight: Any = None,
    random_state: Any = None,
    progress: Callable[[int, int], object] | None = None,
) -> Choice:
    """Try several numbers of clusters, rate each by several criteria, and recommend the one with the most votes.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n, d)
        Used as it is: scale the columns first if their units differ.
    estimator : clusterer, default=KMeans()
        Anything with `fit_predict` and an `n_clusters` or `n_components`. Copies of it are fitted. The silhouette uses
        its `metric`, if it has one, and Gower's distance for `KModes` and `KPrototypes`.
    ks : iterable of int, optional
        The candidates. By default 2 to 20, or to the square root of 2n or the number of distinct rows if that is less;
        and while the best lies at the end, half as many again, up to 100.
    criteria : list of str, optional
        Some of "silhouette", "elbow", "penalty", "calinski_harabasz", "davies_bouldin", "gap" and "bic". By default
        all that suit the estimator's metric.
    penalty : float, optional
        The c of the criterion SSE + c k. By default a hundredth of the SSE of one cluster.
    sample_size : int or None, default=20000
        With more rows than this, fit and score so many, drawn at random. None always uses all rows.
    sample_weight : array of shape (n,), optional
    random_state : int or RandomState, optional
        Fixes the sample, the gap statistic's references and, in place of the estimator's own, the fits.
    progress : callable, optional
        Called as `progress(done, total)` after each fit and after the scoring. The total grows with the range.

    Returns
    -------
    Choice
        `k`, `votes`, `table` and `estimator`, among others. `leiju.plot.criteria` draws it.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from leiju import choose_k
    >>> X, _ = make_blobs(300, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> choice = choose_k(X, random_state=0)
    >>> choice.k, choice.votes["elbow"]
    (3, 3)
    """
    generator, names = as_random(random_state), _checked_criteria(criteria, penalty)
    template, count_name = _template(KMeans() if estimator is None else estimator, generator, random_state is not None)
    space = Space(X, *_metric_of(template, X), weights=sample_weight)
    given_weights = as_weights(sample_weight, space.rows.shape[0])
    weights = np.ones(space.rows.shape[0]) if given_weights is None else np.ascontiguousarray(given_weights)
    sample = _draw(weights, sample_size, generator)
    if sample is not None:
        X = _safe_indexing(sparse.csr_array(X) if sparse.issparse(X) else X, sample)
        X = np.asarray(X)[:, sample] if space.metric == "precomputed" else X
        space, weights = space.take(sample), weights[sample]
    rows = int(np.ceil(weights).sum())
    if ks is None:
        first = min(_MOST_AT_FIRST, math.isqrt(2 * rows))
        widest = _distinct_up_to(max(min(_MOST_WIDENED, rows // 10), first), space.rows, weights)
        candidates = list(range(2, min(first, widest) + 1))
    else:
        candidates, widest = _checked_candidates(ks, len(weights)), 0
    if not candidates or rows < 3:
        raise ValueError("Choosing k needs at least three rows, not all alike.")

    sweep, report = (
        Sweep(template, count_name, X, None if given_weights is None else weights),
        progress or (lambda *_: None),
    )
    ratings = Ratings(sweep, space, weights, names, penalty, generator)
    while True:
        for done in range(len(ratings.ks), len(candidates)):
            sweep.labels(candidates[done])
            report(done + 1, len(candidates) + 1)
        ratings.extend_to(candidates)
        if np.isnan(ratings.silhouettes).all():
            raise ValueError(f"None of ks={candidates} gave a silhouette, which needs from 2 to n - 1 clusters.")
        scores, votes = ratings.scores_and_votes()
        k = _recommended(candidates, ratings.silhouettes, votes)
        at_edge = _at_edge(candidates, k, votes) and ratings.sses[-1] != 0
        if not at_edge or candidates[-1] >= widest:
            break
        candidates = list(range(2, min(3 * candidates[-1] // 2 + 1, widest) + 1))
    report(len(candidates) + 1, len(candidates) + 1)
    noise = np.array([weights[sweep.labels(k) < 0].sum() for k in candidates]) / weights.sum()
    curves = ratings.silhouettes, ratings.sses, noise
    return Choice(k, np.array(candidates), *curves, sweep.fit(k), sample, scores, votes, bool(at_edge))
