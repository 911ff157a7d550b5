"""Choosing k, the scores from the clusters' scatter, and `AutoCluster` beside the usual way to choose."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]

_KS = range(2, 21)


def _our_sweep(criteria: list[str] | None, X: Any) -> Call:
    from leiju import choose_k

    return lambda: choose_k(X, ks=_KS, criteria=criteria, sample_size=None, random_state=0).silhouettes.max()


def _their_sweep(X: Any) -> Call:
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    return lambda: max(silhouette_score(X, KMeans(k, random_state=0).fit_predict(X)) for k in _KS)


def _as_high(ours: float, theirs: float, _: Any) -> bool | str:
    return ours > theirs - 0.02 and f"best silhouette {theirs:.3f}, ours {ours:.3f}"


def _our_choice(X: Any, _: Any) -> Call:
    from leiju import AutoCluster

    return lambda: AutoCluster(random_state=0).fit(X).labels_


def _their_choice(X: Any, _: Any) -> Call:
    """k by the silhouette, on as many rows as `AutoCluster` chooses on, and then k-means on all."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    def choose() -> Any:
        some = X[:4000]
        k = max(_KS, key=lambda k: silhouette_score(some, KMeans(k, random_state=0).fit_predict(some)))
        return KMeans(k, random_state=0).fit_predict(X)

    return choose


def _as_true(ours: Any, theirs: Any, _: Any, truth: Any) -> bool | str:
    from sklearn.metrics import adjusted_rand_score

    own, other = adjusted_rand_score(truth, ours), adjusted_rand_score(truth, theirs)
    return own > other - 0.02 and f"k-means by silhouette: ARI {other:.2f}, ours {own:.2f}"


def _score(name: str, module: str, X: Any, labels: Any) -> Call:
    return partial(getattr(import_module(module), name), X, labels)


def _scores(name: str) -> dict[str, Any]:
    return {"leiju": partial(_score, name, "leiju.metrics"), "scikit-learn": partial(_score, name, "sklearn.metrics")}


_ALL = {"leiju": partial(_our_sweep, None), "scikit-learn": _their_sweep}
_ONE = {"leiju": partial(_our_sweep, ["silhouette"]), "scikit-learn": _their_sweep}
_CHOICES = {"leiju": _our_choice, "scikit-learn": _their_choice}
_CH, _DB = _scores("calinski_harabasz_score"), _scores("davies_bouldin_score")

ROWS = [
    Row("choose_k 20k x 10, k=2..20, all criteria", lambda: (data.gaussians(20_000, 10, 8),), _ALL, 20, _as_high),
    Row("choose_k 200 x 4, k=2..20, silhouette", lambda: (data.gaussians(200, 4, 5),), _ONE, 1, _as_high),
    Row("AutoCluster 1k x 10", lambda: data.labelled_groups(1000, 10, 6), _CHOICES, 1, _as_true),
    Row("AutoCluster 1M x 10", lambda: data.labelled_groups(1_000_000, 10, 8), _CHOICES, 1, _as_true),
    Row("Calinski-Harabasz 1M x 16, k=20", lambda: data.labelled_groups(1_000_000, 16, 20), _CH, 2),
    Row("Calinski-Harabasz 200 x 4", lambda: data.labelled_groups(200, 4, 5), _CH),
    Row("Davies-Bouldin 1M x 16, k=20", lambda: data.labelled_groups(1_000_000, 16, 20), _DB, 2),
    Row("Davies-Bouldin 200 x 4", lambda: data.labelled_groups(200, 4, 5), _DB),
]
