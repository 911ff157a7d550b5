"""Dense k-means: Lloyd's steps from given centres, whole fits with defaults, and `predict`."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]
MODULES = {"leiju": "leiju", "scikit-learn": "sklearn.cluster", "intelex": "sklearnex.cluster"}


def sse(X: Any, centres: Any) -> float:
    """The SSE in float64, whatever precision found the centres."""
    from sklearn.metrics import pairwise_distances_argmin_min

    return float((pairwise_distances_argmin_min(X.astype(float), centres.astype(float))[1] ** 2).sum())


def _started(X: Any, k: int, steps: int) -> tuple[Any, Any, int]:
    sample = X[np.random.default_rng(1).choice(len(X), 4 * k, replace=False)]
    return X, sample[np.sort(np.unique(sample, axis=0, return_index=True)[1])[:k]], steps


def _lloyd(module: str, X: Any, start: Any, steps: int) -> Call:
    model = import_module(module).KMeans(len(start), init=start, n_init=1, max_iter=steps, tol=0)
    return lambda: model.fit(X).cluster_centers_


def _faiss_lloyd(X: Any, start: Any, steps: int) -> Call:
    import faiss

    def fit() -> Any:
        model = faiss.Kmeans(
            X.shape[1], len(start), niter=steps, max_points_per_centroid=len(X), min_points_per_centroid=1
        )
        model.train(X, init_centroids=start.astype(np.float32))
        return model.centroids

    return fit


def _same_sse(ours: Any, theirs: Any, X: Any, *_: Any) -> bool:
    """Peers that work in float32 drift a little from the exact path."""
    return abs(sse(X, theirs) / sse(X, ours) - 1) < 2e-3


def _defaults(module: str, X: Any, k: int) -> Call:
    estimator = import_module(module).KMeans
    return lambda: [estimator(k, random_state=seed).fit(X).inertia_ for seed in range(3)]


def _no_higher(ours: list[float], theirs: list[float], *_: Any) -> bool | str:
    ratio = np.mean(theirs) / np.mean(ours)
    return bool(ratio > 1 - 1e-6) and f"SSE {ratio - 1:+.1%}"


def _predict(module: str, X: Any, start: Any, _: int) -> Call:
    model = import_module(module).KMeans(len(start), init=start, n_init=1, max_iter=1).fit(start.repeat(2, axis=0))
    return partial(model.predict, X)


def _faiss_predict(X: Any, start: Any, _: int) -> Call:
    import faiss

    return lambda: faiss.knn(X, start, 1)[1][:, 0]


def _same_labels(ours: Any, theirs: Any, X: Any, start: Any, _: int) -> bool:
    """Where a peer differs, ours must be the nearer centre."""
    differ = np.flatnonzero(ours != theirs)
    return len(differ) < 1e-3 * len(X) and (cdist(X[differ], start).argmin(axis=1) == ours[differ]).all()


def _each(contestant: Callable[..., Call]) -> dict[str, Callable[..., Call]]:
    return {name: partial(contestant, module) for name, module in MODULES.items()}


def _lloyd_row(name: str, rows: Callable[[], Any], k: int, steps: int, goal: float = 2) -> Row:
    contestants = {**_each(_lloyd), "faiss": _faiss_lloyd}
    return Row(f"Lloyd {name}, k={k}, {steps} steps", lambda: _started(rows(), k, steps), contestants, goal, _same_sse)


def _defaults_row(name: str, rows: Callable[[], Any], k: int, goal: float = 2) -> Row:
    return Row(f"KMeans({k}) {name}, 3 seeds", lambda: (rows(), k), _each(_defaults), goal, _no_higher)


def _predict_row(name: str, rows: Callable[[], Any], k: int, goal: float = 2) -> Row:
    contestants = {**_each(_predict), "faiss": _faiss_predict}
    return Row(f"KMeans.predict {name}, k={k}", lambda: _started(rows(), k, 1), contestants, goal, _same_labels)


def _real(name: str) -> Callable[[], Any]:
    return lambda: data.real(name)[0]


_HEADLINE = [
    ("2M x 3 float32", partial(data.gaussians, 2_000_000, 3, 32, np.float32), 32, 30, 15),
    ("1M x 16 float64", partial(data.gaussians, 1_000_000, 16, 64), 64, 30, 8),
    ("200k x 128 float32", partial(data.gaussians, 200_000, 128, 256, np.float32), 256, 25, 5),
    ("60k x 768 float32", partial(data.gaussians, 60_000, 768, 1024, np.float32), 1024, 12, 3),
]

ROWS = [
    *(_lloyd_row(*row) for row in _HEADLINE),
    _lloyd_row("500k x 16 uniform", partial(data.uniform, 500_000, 16), 64, 20),
    _lloyd_row("500k x 8 duplicates", partial(data.duplicates, 500_000, 8, 20), 20, 20),
    _lloyd_row("500k x 8 sorted", lambda: data.in_order(data.gaussians(500_000, 8, 20)), 20, 20),
    _lloyd_row("MNIST 5k", _real("mnist"), 50, 15),
    _defaults_row("400k x 10", partial(data.gaussians, 400_000, 10, 50), 50),
    _defaults_row("30k x 128 float32", partial(data.gaussians, 30_000, 128, 100, np.float32), 100),
    _defaults_row("100k x 8 uniform", partial(data.uniform, 100_000, 8), 20),
    _defaults_row("letter", _real("letter"), 26),
    _defaults_row("skin", _real("skin"), 25),
    _defaults_row("birch3", _real("birch3"), 100),
    _defaults_row("MNIST 5k", _real("mnist"), 10),
    _defaults_row("200 x 4", partial(data.gaussians, 200, 4, 5), 5, goal=1),
    *(_predict_row(name, rows, k) for name, rows, k, *_ in _HEADLINE),
    _predict_row("200k x 8", partial(data.gaussians, 200_000, 8, 5), 5),
    _predict_row("200 x 4", partial(data.gaussians, 200, 4, 5), 5, goal=1),
]
