"""The silhouette, and the matrix of distances."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]


def _score(module: str, X: Any, labels: Any, metric: str = "euclidean") -> Call:
    return partial(import_module(module).silhouette_score, X, labels, metric=metric)


def _rustcluster(X: Any, labels: Any) -> Call:
    import rustcluster

    return partial(rustcluster.silhouette_score, X, labels)


def _partitioned(X: Any, k: int) -> tuple[Any, Any]:
    from sklearn.cluster import KMeans

    return X, KMeans(k, random_state=0).fit_predict(X).astype(np.int64)


def _groups(rows: int, columns: int, k: int, *more: Any) -> tuple[Any, ...]:
    return *_partitioned(data.gaussians(rows, columns, k), k), *more


def _given_matrix() -> tuple[Any, ...]:
    from sklearn.metrics import pairwise_distances

    X, labels = _groups(8000, 16, 20)
    return pairwise_distances(X), labels, "precomputed"


def _distances(module: str, X: Any, Y: Any, metric: str) -> Call:
    function = import_module(module).pairwise_distances
    return lambda: function(X, Y, metric)[::97, ::3].copy()


def _matrix(rows: int, others: int | None, columns: int, metric: str = "euclidean") -> tuple[Any, ...]:
    X = data.gaussians(rows + (others or 0), columns, 20)
    return X[:rows], others and X[rows:], metric


_MODULES = {"leiju": "leiju.metrics", "scikit-learn": "sklearn.metrics"}
_SCORES = {name: partial(_score, module) for name, module in _MODULES.items()}
_EUCLIDEAN = {**_SCORES, "rustcluster": _rustcluster}
_DISTANCES = {name: partial(_distances, module) for name, module in _MODULES.items()}

ROWS = [
    Row("Silhouette 36k x 16, k=20", lambda: _groups(36_000, 16, 20), _EUCLIDEAN, goal=20),
    Row("Silhouette 20k x 16, k=2", lambda: _groups(20_000, 16, 2), _SCORES),
    Row("Silhouette 20k x 16, uniform", lambda: _partitioned(data.uniform(20_000, 16), 20), _SCORES),
    Row("Silhouette 20k x 3, duplicates", lambda: _partitioned(data.duplicates(20_000, 3, 20), 20), _SCORES),
    Row("Silhouette 20k x 128, k=20", lambda: _groups(20_000, 128, 20), _SCORES),
    Row("Silhouette 20k x 128, cosine", lambda: _groups(20_000, 128, 20, "cosine"), _SCORES),
    Row("Silhouette 20k x 16, Manhattan", lambda: _groups(20_000, 16, 20, "manhattan"), _SCORES),
    Row("Silhouette 8k x 8k, precomputed", _given_matrix, _SCORES),
    Row("Silhouette, letter", lambda: data.real("letter"), _SCORES),
    Row("Silhouette, MNIST 5k", lambda: data.real("mnist"), _SCORES),
    Row("Silhouette, BBC news TF-IDF", data.news, _SCORES),
    Row("Silhouette 200 x 4", lambda: _groups(200, 4, 5), _EUCLIDEAN),
    Row("Distances 1M x 16 to 64 rows", lambda: _matrix(1_000_000, 64, 16), _DISTANCES),
    Row("Distances 20k x 768 to 1024 rows", lambda: _matrix(20_000, 1024, 768), _DISTANCES),
    Row("Distances 8k x 32, all pairs", lambda: _matrix(8000, None, 32), _DISTANCES),
    Row("Distances 200 x 4 to 8 rows", lambda: _matrix(200, 8, 4), _DISTANCES),
]
