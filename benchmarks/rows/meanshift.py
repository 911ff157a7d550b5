"""Mean shift, with the estimate of its bandwidth unless a row's name gives one."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from benchmarks import data
from benchmarks.row import Row

Call = Callable[[], Any]


def _centres(module: str, X: Any, options: dict[str, Any]) -> Call:
    model = import_module(module).MeanShift(**options)
    return lambda: model.fit(X).cluster_centers_


def _bandwidth(module: str, X: Any) -> Call:
    return partial(import_module(module).estimate_bandwidth, X, n_jobs=-1)


def _both(contestant: Callable[..., Call]) -> dict[str, Any]:
    return {"leiju": partial(contestant, "leiju"), "scikit-learn": partial(contestant, "sklearn.cluster")}


def _groups(rows: int, columns: int, **options: Any) -> Callable[[], tuple[Any, ...]]:
    return lambda: (data.gaussians(rows, columns, 8), options)


_ALONE = {"leiju": partial(_centres, "leiju")}

ROWS = [
    Row("MeanShift 3k x 3", _groups(3000, 3), _both(_centres), goal=100),
    Row("MeanShift 2k x 16", _groups(2000, 16), _both(_centres), goal=100),
    Row(
        "MeanShift 100k x 3, bandwidth 2, bins", _groups(100_000, 3, bandwidth=2, bin_seeding=True), _both(_centres), 10
    ),
    Row("MeanShift 100k x 3", _groups(100_000, 3), _ALONE),
    Row("MeanShift 30k x 16", _groups(30_000, 16), _ALONE),
    Row("MeanShift 200 x 3", _groups(200, 3), _both(_centres)),
    Row("estimate_bandwidth 8k x 3", lambda: (data.gaussians(8000, 3, 8),), _both(_bandwidth), goal=10),
]
