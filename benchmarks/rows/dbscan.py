"""DBSCAN. Unless a row's name says otherwise, eps makes about 85% of the rows core."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]

_MIN_SAMPLES = 10


def _estimator(module: str, X: Any, eps: float, metric: str) -> Call:
    jobs = -1 if X.shape[0] > 1000 else None
    model = import_module(module).DBSCAN(eps, min_samples=_MIN_SAMPLES, metric=metric, n_jobs=jobs)
    return lambda: (model.fit(X).labels_, model.core_sample_indices_)


def _package(X: Any, eps: float, _: str) -> Call:
    from dbscan import DBSCAN

    return lambda: DBSCAN(X, eps, _MIN_SAMPLES)


def _with_eps(X: Any, factor: float = 1, metric: str = "euclidean") -> tuple[Any, ...]:
    """Eps from the distinct rows' neighbours, nudged off any one distance, which peers round in their own ways."""
    from leiju import KNeighborsClassifier
    from leiju.backends.balls import distinct

    rows = X[distinct(X)[0]] if isinstance(X, np.ndarray) else X
    search = KNeighborsClassifier(_MIN_SAMPLES, metric=metric).fit(rows, np.zeros(rows.shape[0], int))
    reaches = search.kneighbors(rows[np.random.default_rng(0).integers(rows.shape[0], size=500)])[0][:, -1]
    return X, float(factor * 1.0001 * np.quantile(reaches, 0.85)), metric


def _same_clusters(ours: Any, theirs: Any, X: Any, eps: float, metric: str) -> bool | str:
    """The same core rows, grouped alike, and the same noise; or else brute force must side with us on the core rows."""
    from sklearn.metrics import adjusted_rand_score, pairwise_distances

    (labels, core), (their_labels, their_core) = ours, theirs
    disputed = np.setxor1d(core, np.flatnonzero(their_core) if their_core.dtype == bool else their_core)
    if not len(disputed):
        return adjusted_rand_score(labels[core], their_labels[core]) == 1 and ((labels < 0) == (their_labels < 0)).all()
    tried = disputed[:: -(-len(disputed) // 20)]
    right = (pairwise_distances(X[tried], X, metric) <= eps).sum(axis=1) >= _MIN_SAMPLES
    return bool((right == np.isin(tried, core)).all()) and f"wrong on {len(disputed):,} core rows"


_MODULES = {"leiju": "leiju", "scikit-learn": "sklearn.cluster", "intelex": "sklearnex.cluster"}
_ALL = {name: partial(_estimator, module) for name, module in _MODULES.items()} | {"dbscan": _package}
_LOW, _HIGH = ("dbscan",), ("intelex", "scikit-learn")


def _row(name: str, make: Call, peers: tuple[str, ...], *more: Any, goal: float = 3) -> Row:
    contestants = {who: _ALL[who] for who in ("leiju", *peers)}
    return Row(f"DBSCAN{name}", lambda: _with_eps(make(), *more), contestants, goal, _same_clusters)


def _groups(rows: int, columns: int) -> Call:
    return partial(data.gaussians, rows, columns, 20)


# scikit-learn and intelex store every neighbourhood, so they sit out where those would not fit in memory.
ROWS = [
    _row(" 2M x 2", _groups(2_000_000, 2), _LOW),
    _row(" 2M x 2, eps / 10", _groups(2_000_000, 2), _LOW, 0.1),
    _row(" 2M x 2, eps x 10", _groups(2_000_000, 2), _LOW, 10),
    _row(" 2M x 2, uniform, sorted", lambda: data.in_order(data.uniform(2_000_000, 2)), _LOW),
    _row(" 2M x 2, duplicates", partial(data.duplicates, 2_000_000, 2, 20), _LOW),
    _row(" 10M x 2", _groups(10_000_000, 2), _LOW),
    _row(" 100k x 7", _groups(100_000, 7), (*_LOW, *_HIGH)),
    _row(" 100k x 7, eps / 10", _groups(100_000, 7), _LOW, 0.1),
    _row(" 100k x 7, eps x 10", _groups(100_000, 7), _LOW, 10),
    _row(" 40k x 64", _groups(40_000, 64), _HIGH),
    _row(" 40k x 64, eps / 10", _groups(40_000, 64), _HIGH[:1], 0.1),
    _row(" 10k x 64, eps x 10", _groups(10_000, 64), _HIGH, 10),
    _row(", skin", lambda: data.real("skin")[0], _LOW),
    _row(", letter", lambda: data.real("letter")[0], _HIGH),
    _row(", MNIST 5k", lambda: data.real("mnist")[0], _HIGH),
    _row(", earthquakes", lambda: np.radians(data.real("earthquakes")[0]), _HIGH[1:], 1, "haversine"),
    _row(", BBC news TF-IDF", lambda: data.news()[0], _HIGH[1:], 1, "cosine", goal=1),
    _row(" 200 x 2", partial(data.gaussians, 200, 2, 5), (*_LOW, *_HIGH), goal=1),
]
