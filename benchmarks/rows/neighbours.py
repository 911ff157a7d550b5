"""Nearest neighbours, from building the index to the last answer, and the classifiers."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.row import Row, close

Call = Callable[[], Any]


def _jobs(X: Any) -> int | None:
    """All the cores, unless starting scikit-learn's threads would cost more than the work."""
    return -1 if X.shape[0] > 1000 else None


def _estimator(module: str, X: Any, queries: Any, k: int, metric: str = "euclidean") -> Call:
    model = import_module(module).KNeighborsClassifier(k, metric=metric, n_jobs=_jobs(X))
    y = np.arange(X.shape[0]) % 2
    return lambda: model.fit(X, y).kneighbors(queries)[0]


def _pykdtree(X: Any, queries: Any, k: int) -> Call:
    from pykdtree.kdtree import KDTree

    return lambda: KDTree(X).query(queries, k)[0].reshape(-1, k)


def _scipy(X: Any, queries: Any, k: int, metric: str = "euclidean") -> Call:
    from scipy.spatial import KDTree

    p = {"euclidean": 2, "manhattan": 1}[metric]
    return lambda: KDTree(X, balanced_tree=False).query(queries, k, p=p, workers=_jobs(X) or 1)[0].reshape(-1, k)


def _faiss(X: Any, queries: Any, k: int) -> Call:
    import faiss

    return lambda: np.sqrt(faiss.knn(queries, X, k)[0])


def _same_distances(ours: Any, theirs: Any, *_: Any) -> bool:
    """Peers that expand the square in float32 have its error in the square, not in the root."""
    scale = max(ours.max() ** 2, 1)
    return close(ours**2 / scale, theirs**2 / scale)


def _split(X: Any, queries: int, k: int = 10, *more: Any) -> tuple[Any, ...]:
    return X[queries:], X[:queries], k, *more


def _itself(X: Any, k: int = 10, *more: Any) -> tuple[Any, ...]:
    return X, X.copy(), k, *more


def _sorted_halves(X: Any) -> tuple[Any, ...]:
    return data.in_order(X[::2]), data.in_order(X[1::2]), 1


def _classifier(module: str, X: Any, y: Any, queries: Any) -> Call:
    model = import_module(module).KNeighborsClassifier(n_jobs=_jobs(X))
    return lambda: model.fit(X, y).predict(queries)


def _mean_distance(X: Any, y: Any, queries: Any) -> Call:
    from leiju import MeanDistanceClassifier

    return lambda: MeanDistanceClassifier().fit(X, y).predict(queries)


def _mean_distance_by_chunks(X: Any, y: Any, queries: Any) -> Call:
    from sklearn.metrics import pairwise_distances_chunked

    def nearest(distances: Any, _: int) -> Any:
        members = y[:, None] == np.arange(y.max() + 1)
        return (distances @ (members / members.sum(axis=0))).argmin(axis=1)

    return lambda: np.concatenate(list(pairwise_distances_chunked(queries, X, reduce_func=nearest)))


def _labelled(rows: int, columns: int, queries: int) -> tuple[Any, ...]:
    X, y = data.labelled_groups(rows + queries, columns, 20)
    return X[queries:], y[queries:], X[:queries]


_MODULES = {"leiju": "leiju", "scikit-learn": "sklearn.neighbors", "intelex": "sklearnex.neighbors"}
_ALL = {name: partial(_estimator, module) for name, module in _MODULES.items()}
_ALL |= {"pykdtree": _pykdtree, "SciPy": _scipy, "faiss": _faiss}
_CLASSIFIERS = {name: partial(_classifier, module) for name, module in _MODULES.items()}
_TREES, _FLAT = ("pykdtree", "SciPy"), ("faiss", "scikit-learn", "intelex")


def _search(name: str, make: Callable[[], tuple[Any, ...]], peers: tuple[str, ...], goal: float = 2) -> Row:
    return Row(f"Neighbours{name}", make, {who: _ALL[who] for who in ("leiju", *peers)}, goal, _same_distances)


ROWS = [
    _search(" 1M x 3, k=10", lambda: _itself(data.gaussians(1_000_000, 3, 20)), (*_TREES, "scikit-learn")),
    _search(" 1M x 2, k=1, sorted", lambda: _sorted_halves(data.gaussians(2_000_000, 2, 20)), _TREES),
    _search(" 1M x 3, 1k queries", lambda: _split(data.gaussians(1_001_000, 3, 20), 1000), _TREES),
    _search(" 100k x 3, k=100", lambda: _itself(data.gaussians(100_000, 3, 20), 100), _TREES),
    _search(" 500k x 3, duplicates", lambda: _itself(data.duplicates(500_000, 3, 20)), _TREES),
    _search(" 100k x 8, uniform", lambda: _itself(data.uniform(100_000, 8)), (*_TREES, "intelex")),
    _search(" 100k x 16, 20k queries", lambda: _split(data.gaussians(120_000, 16, 20), 20_000), (*_TREES, *_FLAT)),
    _search(" 100k x 128, float32, 10k queries", lambda: _split(data.gaussians(110_000, 128, 50, "f4"), 10_000), _FLAT),
    _search(" 60k x 768, float32, 4k queries", lambda: _split(data.gaussians(64_000, 768, 50, "f4"), 4000), _FLAT),
    _search(" 50k x 64, float32, uniform", lambda: _split(data.uniform(60_000, 64, "f4"), 10_000), _FLAT),
    _search(" 50k x 32, Manhattan", lambda: _split(data.gaussians(55_000, 32, 20), 5000, 10, "manhattan"), _FLAT[1:2]),
    _search(", skin", lambda: _itself(data.real("skin")[0]), _TREES),
    _search(", letter", lambda: _itself(data.real("letter")[0]), (*_TREES, *_FLAT)),
    _search(", MNIST 5k", lambda: _itself(data.real("mnist", "f4")[0]), _FLAT),
    _search(", earthquakes", lambda: _itself(np.radians(data.real("earthquakes")[0]), 10, "haversine"), _FLAT[1:2]),
    _search(", BBC news TF-IDF", lambda: _itself(data.news()[0], 10, "cosine"), _FLAT[1:2]),
    _search(" 200 x 4", lambda: _itself(data.gaussians(200, 4, 5), 5), (*_TREES, *_FLAT), goal=1),
    Row("KNeighborsClassifier 200k x 6, 100k queries", lambda: _labelled(200_000, 6, 100_000), _CLASSIFIERS, goal=2),
    Row("KNeighborsClassifier 200 x 4", lambda: _labelled(200, 4, 200), _CLASSIFIERS),
    Row(
        "MeanDistanceClassifier 30k x 16, 20k queries",
        lambda: _labelled(30_000, 16, 20_000),
        {"leiju": _mean_distance, "scikit-learn": _mean_distance_by_chunks},
        goal=2,
    ),
]
