"""HDBSCAN, the sweep over DBSCAN's radius, and DBCV."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]


def _ours(X: Any, size: int, metric: str) -> Call:
    from leiju import HDBSCAN

    return lambda: HDBSCAN(size, metric=metric).fit_predict(X)


def _hdbscan_rs(X: Any, size: int, metric: str) -> Call:
    from hdbscan_rs import HDBSCAN

    return lambda: HDBSCAN(size, metric=metric).fit_predict(X)


def _fast_hdbscan(X: Any, size: int, _: str) -> Call:
    from fast_hdbscan import HDBSCAN

    return lambda: HDBSCAN(min_cluster_size=size, min_samples=size - 1).fit_predict(X)


def _hdbscan(X: Any, size: int, metric: str) -> Call:
    from hdbscan import HDBSCAN

    return lambda: HDBSCAN(size, size - 1, metric=metric, approx_min_span_tree=False).fit_predict(X)


def _sklearn(X: Any, size: int, metric: str) -> Call:
    from sklearn.cluster import HDBSCAN

    return lambda: HDBSCAN(size, metric=metric, copy=True, n_jobs=-1).fit_predict(X)


def _our_sweep(X: Any) -> Call:
    from leiju import eps_sweep

    return lambda: eps_sweep(X).suggested


def _our_dbcv(X: Any, labels: Any) -> Call:
    from leiju.metrics import dbcv

    return partial(dbcv, X, labels)


def _validity_index(X: Any, labels: Any) -> Call:
    from hdbscan.validity import validity_index

    return partial(validity_index, X, labels)


def _alike(ours: Any, theirs: Any, *_: Any) -> bool | str:
    """The peers cut equal heights one by one, which makes more small clusters. Rows that both cluster must agree."""
    both = (ours >= 0) & (theirs >= 0)
    score = adjusted_rand_score(ours[both], theirs[both])
    return score > 0.95 and f"other ties, ARI {score:.2f}"


def _densest_first(rows: int, columns: int, groups: int) -> tuple[Any, Any]:
    """In this order, the hdbscan package breaks DBCV's ties as we do."""
    X, labels = data.labelled_groups(rows, columns, groups)
    others = (labels[:, None] == labels) & ~np.eye(rows, dtype=bool)
    order = np.argsort(-(np.where(others, cdist(X, X), np.inf) ** -columns).sum(axis=1))
    return X[order], labels[order]


_RUST = {"leiju": _ours, "hdbscan-rs": _hdbscan_rs}
_FAST = {**_RUST, "fast_hdbscan": _fast_hdbscan}


def _row(
    what: str, make: Call, peers: dict[str, Any], goal: float = 2, size: int = 15, metric: str = "euclidean"
) -> Row:
    return Row(f"HDBSCAN {what}", lambda: (make(), size, metric), peers, goal, _alike)


ROWS = [
    _row("300k x 3", partial(data.gaussians, 300_000, 3, 20), _FAST),
    _row(
        "100k x 2, min_cluster_size=100, sorted", lambda: data.in_order(data.gaussians(100_000, 2, 20)), _RUST, size=100
    ),
    _row("20k x 16", partial(data.gaussians, 20_000, 16, 20), _FAST),
    _row("5k x 128", partial(data.gaussians, 5000, 128, 20), _RUST),
    _row("100k x 3, duplicates", partial(data.duplicates, 100_000, 3, 20), _RUST),
    _row(
        "earthquakes, haversine",
        lambda: np.radians(data.real("earthquakes")[0]),
        {"leiju": _ours, "hdbscan": _hdbscan},
        metric="haversine",
    ),
    _row(
        "BBC news TF-IDF, cosine", lambda: data.news()[0], {"leiju": _ours, "scikit-learn": _sklearn}, metric="cosine"
    ),
    _row("200 x 4", partial(data.gaussians, 200, 4, 5), {**_RUST, "scikit-learn": _sklearn}, 1, 5),
    Row("Sweep of eps 300k x 2", lambda: (data.gaussians(300_000, 2, 20),), {"leiju": _our_sweep}),
    Row(
        "DBCV 5k x 16",
        partial(_densest_first, 5000, 16, 10),
        {"leiju": _our_dbcv, "hdbscan": _validity_index},
    ),
    Row("DBCV 100k x 3", partial(data.labelled_groups, 100_000, 3, 20), {"leiju": _our_dbcv}),
]
