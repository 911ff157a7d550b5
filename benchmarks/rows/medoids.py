"""K-medoids."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]


def _rows(X: Any, metric: str) -> Any:
    """Under "precomputed" the matrix is made here, untimed, rather than sent to each contestant."""
    from sklearn.metrics import pairwise_distances

    return pairwise_distances(X) if metric == "precomputed" else X


def _ours(X: Any, k: int, metric: str = "euclidean", method: str = "fasterpam", sample_size: int | None = None) -> Call:
    from leiju import KMedoids

    X, model = _rows(X, metric), partial(KMedoids, k, metric=metric, method=method, sample_size=sample_size)
    return lambda: model(random_state=0).fit(X).inertia_


def _theirs(X: Any, k: int, metric: str = "euclidean", method: str = "fasterpam") -> Call:
    from kmedoids import KMedoids

    X = _rows(X, metric)
    return lambda: KMedoids(k, metric=metric, method=method, random_state=0).fit(X).inertia_


def _ours_from(X: Any, k: int, metric: str) -> Call:
    from leiju import KMedoids

    X = _rows(X, metric)
    return lambda: KMedoids(k, metric=metric, init=np.arange(k)).fit(X).medoid_indices_


def _theirs_from(X: Any, k: int, metric: str) -> Call:
    from kmedoids import fasterpam

    X = _rows(X, metric)
    return lambda: fasterpam(X if metric == "precomputed" else _rows(X, "precomputed"), np.arange(k), n_cpu=1).medoids


def _their_sample(X: Any, k: int, metric: str, method: str, sample_size: int) -> Call:
    """The package has no sampled mode: this is CLARA with one sample."""
    from kmedoids import KMedoids
    from sklearn.metrics import pairwise_distances_argmin_min

    def fit() -> float:
        sample = X[np.random.default_rng(0).choice(len(X), sample_size, replace=False)]
        medoids = KMedoids(k, metric=metric, method=method, random_state=0).fit(sample).cluster_centers_
        return pairwise_distances_argmin_min(X, medoids, metric=metric)[1].sum()

    return fit


def _as_low(ours: float, theirs: float, *_: Any) -> bool | str:
    """From different starts, two local minima may differ a little either way."""
    return ours < 1.01 * theirs and (abs(theirs / ours - 1) < 5e-5 or f"cost {theirs / ours - 1:+.2%}")


def _same(ours: Any, theirs: Any, *_: Any) -> bool:
    return sorted(ours) == sorted(theirs)


def _groups(rows: int, columns: int, k: int, *more: Any) -> Callable[[], tuple[Any, ...]]:
    return lambda: (data.gaussians(rows, columns, k), k, *more)


_BOTH = {"leiju": _ours, "kmedoids": _theirs}
_FROM_ONE_START = {"leiju": _ours_from, "kmedoids": _theirs_from}
_SAMPLED = {"leiju": _ours, "kmedoids": _their_sample}

ROWS = [
    Row("k-medoids 14k x 12, k=30", _groups(14_000, 12, 30), _BOTH, 5, _as_low),
    Row("k-medoids 14k x 12, k=30, same start", _groups(14_000, 12, 30, "euclidean"), _FROM_ONE_START, 5, _same),
    Row("k-medoids 14k x 14k, k=30, given matrix", _groups(14_000, 12, 30, "precomputed"), _BOTH, 2, _as_low),
    Row("k-medoids 10k x 12, k=30, Manhattan", _groups(10_000, 12, 30, "manhattan"), _BOTH, 1, _as_low),
    Row("k-medoids 10k x 2, k=200", _groups(10_000, 2, 200), _BOTH, 1, _as_low),
    Row("k-medoids 10k x 128, k=3", _groups(10_000, 128, 3), _BOTH, 1, _as_low),
    Row("k-medoids 10k x 12, k=30, uniform", lambda: (data.uniform(10_000, 12), 30), _BOTH, 1, _as_low),
    Row("k-medoids 10k x 12, k=30, duplicates", lambda: (data.duplicates(10_000, 12, 30), 30), _BOTH, 1, _as_low),
    Row(
        "k-medoids 10k x 3, k=30, sorted", lambda: (data.in_order(data.gaussians(10_000, 3, 30)), 30), _BOTH, 1, _as_low
    ),
    Row("k-medoids 10k x 12, k=30, alternating", _groups(10_000, 12, 30, "euclidean", "alternate"), _BOTH, 1, _as_low),
    Row("k-medoids, letter 10k, k=26", lambda: (data.real("letter")[0][:10_000], 26), _BOTH, 1, _as_low),
    Row("k-medoids, MNIST 5k, k=10", lambda: (data.real("mnist")[0], 10), _BOTH, 1, _as_low),
    Row("k-medoids, BBC news TF-IDF, k=5", lambda: (data.news()[0], 5, "cosine"), _BOTH, 1, _as_low),
    Row(
        "k-medoids 2M x 12, k=30, sampled",
        _groups(2_000_000, 12, 30, "euclidean", "fasterpam", 10_000),
        _SAMPLED,
        1,
        _as_low,
    ),
    Row("k-medoids 200 x 4, k=5", _groups(200, 4, 5), _BOTH, 1, _as_low),
    Row("k-medoids 200 x 200, k=5, given matrix", _groups(200, 4, 5, "precomputed"), _BOTH, 1, _as_low),
]
