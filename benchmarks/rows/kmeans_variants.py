"""k-means on sparse rows and by cosine, in mini-batches and by bisection."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]

_SEEDS = 3  # Each call is a fit from each of these, since the number of steps varies much with the start.
_STEPS = 25


def _chinese(name: str) -> Any:
    import pandas as pd
    from sklearn.feature_extraction.text import TfidfVectorizer

    if name == "reviews":
        texts = pd.read_csv(data.FOLDER / "text" / "online_shopping_10_cats.csv")["review"].fillna("")
    else:
        texts = pd.read_csv(data.FOLDER / "text" / "thucnews_dev.txt", sep="\t", header=None, quoting=3)[0]
    cut = import_module("rjieba").cut
    return TfidfVectorizer(token_pattern=r"\w+").fit_transform(" ".join(cut(text)) for text in texts)


def _unchecked(X: Any) -> Any:
    """A matrix of which SciPy has not yet noted anything, as a vectoriser hands it over."""
    return sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape) if sparse.issparse(X) else X


def _fits(module: str, name: str, X: Any, k: int, **options: Any) -> Call:
    estimator = getattr(import_module(module), name)
    return lambda: [estimator(k, random_state=seed, **options).fit(_unchecked(X)).labels_ for seed in range(_SEEDS)]


def _sparsekmeans(X: Any, k: int) -> Call:
    import joblib
    from sparsekmeans import LloydKmeans

    make = partial(LloydKmeans, n_clusters=k, n_threads=joblib.cpu_count())
    return lambda: [make(random_state=seed).fit(_unchecked(X)) for seed in range(_SEEDS)]


def _faiss(X: Any, k: int) -> Call:
    import faiss

    def fit(seed: int) -> Any:
        units = normalize(X).astype(np.float32, copy=False)
        model = faiss.Kmeans(X.shape[1], k, spherical=True, seed=seed, max_points_per_centroid=len(X))
        model.train(units)
        return model.assign(units)[1]

    return lambda: [fit(seed) for seed in range(_SEEDS)]


def _on_unit_rows(X: Any, k: int) -> Call:
    from sklearn.cluster import KMeans

    return lambda: [KMeans(k, random_state=seed).fit(normalize(X)).labels_ for seed in range(_SEEDS)]


def _streamed(module: str, X: Any, k: int) -> Call:
    estimator, batches = import_module(module).MiniBatchKMeans, [X[at : at + 1024] for at in range(0, X.shape[0], 1024)]

    def fit(seed: int) -> Any:
        model = estimator(k, random_state=seed)
        for batch in batches:
            model.partial_fit(batch)
        return model.predict(X)

    return lambda: [fit(seed) for seed in range(_SEEDS)]


def _cost(X: Any, labels: Any, cosine: bool) -> float:
    """The SSE about the clusters' means, or the summed cosine distance to them."""
    X = normalize(X.astype(float)) if cosine else X.astype(float)
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    sums = members @ X
    squares = np.asarray(sparse.csr_array(sums).power(2).sum(axis=1))
    total = X.power(2).sum() if sparse.issparse(X) else (X**2).sum()
    return total - (np.sqrt(squares) if cosine else squares / np.maximum(members.sum(axis=1), 1)).sum()


def _as_low(ours: Any, theirs: Any, X: Any, *_: Any, cosine: bool = False) -> bool | str:
    mine, other = (sum(_cost(X, labels, cosine) for labels in fits) for fits in (ours, theirs))
    return mine <= other * 1.001 and f"{'cost' if cosine else 'SSE'} {other / mine - 1:+.2%}"


def _both(name: str) -> dict[str, Any]:
    return {"leiju": partial(_fits, "leiju", name), "scikit-learn": partial(_fits, "sklearn.cluster", name)}


_OUR_COSINE, _BY_COSINE = partial(_fits, "leiju", "KMeans", metric="cosine"), partial(_as_low, cosine=True)
_SPARSE = {**_both("KMeans"), "sparsekmeans": _sparsekmeans}
_STREAMS = {"leiju": partial(_streamed, "leiju"), "scikit-learn": partial(_streamed, "sklearn.cluster")}

_sparse = partial(Row, contestants=_SPARSE, goal=3, agree=_as_low)
_sparse_cosine = partial(Row, contestants={**_SPARSE, "leiju": _OUR_COSINE}, goal=3, agree=_BY_COSINE)
_cosine = partial(_sparse_cosine, contestants={"leiju": _OUR_COSINE, "faiss": _faiss, "scikit-learn": _on_unit_rows})
_batches = partial(_sparse, contestants=_both("MiniBatchKMeans"))
_stream = partial(_sparse, contestants=_STREAMS)
_bisect = partial(_sparse, contestants=_both("BisectingKMeans"))

_CASES: dict[str, Callable[[], tuple[Any, ...]]] = {
    "200k x 16, k=64": lambda: (data.gaussians(200_000, 16, 64), 64),
    "20k x 128, k=100": lambda: (data.gaussians(20_000, 128, 100, np.float32), 100),
    "100k x 8, uniform, k=32": lambda: (data.uniform(100_000, 8), 32),
    "letter, k=26": lambda: (data.real("letter")[0], 26),
    "BBC news TF-IDF, k=5": lambda: (data.news()[0], 5),
    "Chinese reviews TF-IDF, k=10": lambda: (_chinese("reviews"), 10),
}


def _started(X: Any, k: int) -> tuple[Any, Any]:
    start = X[np.random.default_rng(0).choice(X.shape[0], k, replace=False)]
    return X, start.toarray() if sparse.issparse(X) else normalize(start)


def _steps(module: str, X: Any, start: Any, **options: Any) -> Call:
    model = import_module(module).KMeans(len(start), init=start, n_init=1, max_iter=_STEPS, tol=0, **options)
    return lambda: [model.fit(_unchecked(X)).labels_]


def _faiss_steps(X: Any, start: Any) -> Call:
    import faiss

    def fit() -> Any:
        units = normalize(X)
        model = faiss.Kmeans(X.shape[1], len(start), niter=_STEPS, spherical=True, max_points_per_centroid=len(X))
        model.train(units, init_centroids=start)
        return [model.assign(units)[1]]

    return fit


_SPARSE_STEPS = {"leiju": partial(_steps, "leiju"), "scikit-learn": partial(_steps, "sklearn.cluster")}
_COSINE_STEPS = {"leiju": partial(_steps, "leiju", metric="cosine"), "faiss": _faiss_steps}

ROWS = [
    _sparse("Sparse Lloyd, BBC news, k=20, 25 steps", lambda: _started(data.news()[0], 20), contestants=_SPARSE_STEPS),
    _sparse(
        "Sparse Lloyd, Chinese reviews, k=50, 25 steps",
        lambda: _started(_chinese("reviews"), 50),
        contestants=_SPARSE_STEPS,
    ),
    Row(
        "Cosine Lloyd 100k x 384, k=200, 25 steps",
        lambda: _started(data.gaussians(100_000, 384, 200, np.float32), 200),
        _COSINE_STEPS,
        3,
        _BY_COSINE,
    ),
    _sparse("Sparse k-means, BBC news, k=5, 3 seeds", lambda: (data.news()[0], 5)),
    _sparse("Sparse k-means, BBC news, k=20, 3 seeds", lambda: (data.news()[0], 20)),
    _sparse("Sparse k-means, Chinese headlines, k=10, 3 seeds", lambda: (_chinese("headlines"), 10)),
    _sparse("Sparse k-means, Chinese reviews, k=10, 3 seeds", lambda: (_chinese("reviews"), 10)),
    _sparse("Sparse k-means, 200 articles, k=5, 3 seeds", lambda: (data.news()[0][::11][:200], 5), goal=1),
    _sparse_cosine("Cosine k-means, BBC news, k=5, 3 seeds", lambda: (data.news()[0], 5)),
    _sparse_cosine("Cosine k-means, Chinese reviews, k=10, 3 seeds", lambda: (_chinese("reviews"), 10)),
    _cosine("Cosine k-means 30k x 384, k=50, 3 seeds", lambda: (data.gaussians(30_000, 384, 50, np.float32), 50)),
    *(_batches(f"Mini-batch {name}, 3 seeds", case) for name, case in _CASES.items()),
    _batches("Mini-batch 200 x 4, k=5, 3 seeds", lambda: (data.gaussians(200, 4, 5), 5), goal=1),
    _stream("partial_fit 200k x 16, k=64, 3 seeds", lambda: (data.gaussians(200_000, 16, 64), 64)),
    _stream("partial_fit Chinese reviews TF-IDF, k=10, 3 seeds", _CASES["Chinese reviews TF-IDF, k=10"]),
    *(_bisect(f"Bisecting {name}, 3 seeds", case) for name, case in _CASES.items()),
    _bisect("Bisecting 200 x 4, k=5, 3 seeds", lambda: (data.gaussians(200, 4, 5), 5), goal=1),
]
