"""Hierarchical clustering."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]


def _ours(y: Any, method: str) -> Call:
    from leiju import linkage

    return lambda: linkage(y, method)[:, 2]


def _fastcluster(y: Any, method: str) -> Call:
    import fastcluster

    lean = y.ndim == 2 and method in ("single", "ward", "centroid", "median")
    return lambda: (fastcluster.linkage_vector if lean else fastcluster.linkage)(y, method)[:, 2]


def _scipy(y: Any, method: str) -> Call:
    from scipy.cluster.hierarchy import linkage

    return lambda: linkage(y, method)[:, 2]


def _quitefastmst(X: Any, _: str) -> Call:
    from quitefastmst import mst_euclid

    return lambda: mst_euclid(X)[0]


def _our_genie(X: Any) -> Call:
    from leiju import AgglomerativeClustering

    return partial(AgglomerativeClustering(20, linkage="genie").fit_predict, X)


def _genieclust(X: Any) -> Call:
    from genieclust import Genie

    return lambda: Genie(20).fit_predict(X)


def _our_split(X: Any, method: str) -> Call:
    from leiju import DivisiveClustering

    return partial(DivisiveClustering(20, method=method).fit_predict, X)


def _same_heights(ours: Any, theirs: Any, *_: Any) -> bool:
    return bool(np.allclose(ours, theirs, rtol=1e-7, atol=0))


def _near_heights(ours: Any, theirs: Any, *_: Any) -> bool | str:
    """Ties allow many right trees."""
    return abs(ours.sum() / theirs.sum() - 1) < 0.01 and "other ties"


def _same_partition(ours: Any, theirs: Any, *_: Any) -> bool:
    return len(np.unique(np.column_stack([ours, theirs]), axis=0)) == len(set(ours)) == len(set(theirs))


_ALONE = {"leiju": _ours}
_FAST = {**_ALONE, "fastcluster": _fastcluster}
_BOTH = {**_FAST, "SciPy": _scipy}
_SPANNING = {**_ALONE, "quitefastmst": _quitefastmst}


def _row(method: str, what: str, make: Call, peers: dict[str, Any], goal: float = 1, agree: Any = _same_heights) -> Row:
    return Row(f"{method.title()} linkage {what}", lambda: (make(), method), peers, goal, agree)


def _groups(rows: int, columns: int) -> Call:
    return partial(data.gaussians, rows, columns, 20)


def _condensed() -> Any:
    return pdist(data.gaussians(10_000, 10, 20))


def _chain(rows: int = 2000) -> Any:
    return np.geomspace(1, 1e60, rows)[:, None]


ROWS = [
    _row("single", "1M x 2", _groups(1_000_000, 2), _SPANNING, 2),
    _row("single", "200k x 5, uniform", partial(data.uniform, 200_000, 5), _SPANNING),
    _row("single", "15k x 32", _groups(15_000, 32), _SPANNING),
    _row("single", "on skin, 245k x 3", lambda: data.real("skin")[0], _SPANNING),
    _row("single", "10k, condensed", _condensed, _BOTH),
    _row("ward", "70k x 4", _groups(70_000, 4), _FAST, 20),
    _row("ward", "100k x 4", _groups(100_000, 4), _ALONE),
    _row("ward", "1M x 4", _groups(1_000_000, 4), _ALONE),
    _row("ward", "15k x 32", _groups(15_000, 32), _FAST, 5),
    _row("ward", "2k x 1, a chain", _chain, _BOTH),
    _row("ward", "100k x 1, a chain", partial(_chain, 100_000), _ALONE),
    _row("ward", "10k x 4, duplicates", partial(data.duplicates, 10_000, 4, 20), _FAST, 1, _near_heights),
    _row("ward", "on MNIST 2k", lambda: data.real("mnist")[0][:2000], _FAST, 1, _near_heights),
    _row("average", "20k x 10", _groups(20_000, 10), _FAST, 3),
    _row("average", "60k x 2", _groups(60_000, 2), _ALONE),
    _row("average", "10k x 32, uniform", partial(data.uniform, 10_000, 32), _FAST),
    _row("average", "10k, condensed", _condensed, _FAST),
    _row("complete", "20k x 10", _groups(20_000, 10), _FAST, 3),
    _row("weighted", "10k x 10", _groups(10_000, 10), _FAST, 3),
    _row("centroid", "20k x 10", _groups(20_000, 10), _FAST, 3),
    _row("centroid", "10k x 32, uniform", partial(data.uniform, 10_000, 32), _FAST, 3),
    _row("median", "15k x 32", _groups(15_000, 32), _FAST, 3),
    *(_row(method, "200 x 4", _groups(200, 4), _BOTH) for method in ("single", "ward", "average", "centroid")),
    Row(
        "Genie linkage 300k x 2",
        lambda: (data.gaussians(300_000, 2, 20),),
        {"leiju": _our_genie, "genieclust": _genieclust},
        agree=_same_partition,
    ),
    Row("Divisive 20k x 10, DIANA", lambda: (data.gaussians(20_000, 10, 20), "diana"), {"leiju": _our_split}),
    Row("Divisive 1M x 4, bisecting", lambda: (data.gaussians(1_000_000, 4, 20), "bisecting"), {"leiju": _our_split}),
]
