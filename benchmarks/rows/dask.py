"""K-means on two Dask workers of one thread each, with the rows already in their memory."""

import atexit
from functools import partial
from importlib import import_module
from typing import Any

from benchmarks import data
from benchmarks.row import Row
from benchmarks.rows.kmeans import Call, _same_sse, _started, sse

MODULES = {"leiju": "leiju", "dask-ml": "dask_ml.cluster"}


def start_workers(count: int = 2) -> Any:
    """A client of worker processes on the loopback address."""
    from distributed import Client, LocalCluster

    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    cluster = LocalCluster(n_workers=count, threads_per_worker=1, host="127.0.0.1", memory_limit=None, **quiet)
    client = Client(cluster)
    atexit.register(cluster.close)
    atexit.register(client.close)
    return client


def on_workers(client: Any, X: Any, chunks: int = 8) -> Any:
    """X as a Dask array whose chunks are spread evenly."""
    import dask.array as da
    import numpy as np

    blocks, workers = np.array_split(X, chunks), list(client.nthreads())
    futures = [client.scatter(block, workers[i % len(workers)], hash=False) for i, block in enumerate(blocks)]
    return da.concatenate([da.from_delayed(f, block.shape, X.dtype) for f, block in zip(futures, blocks, strict=True)])


def _fit(model: Any, X: Any) -> Call:
    client = start_workers()
    rows = on_workers(client, X).persist()

    def fit() -> Any:
        int(model.fit(rows).labels_.sum().compute())  # Both give lazy labels.
        return model.cluster_centers_

    return fit


def _lloyd(module: str, X: Any, start: Any, steps: int) -> Call:
    return _fit(import_module(module).KMeans(len(start), init=start, max_iter=steps, tol=0), X)


def _defaults(module: str, X: Any, k: int) -> Call:
    return _fit(import_module(module).KMeans(k, random_state=0), X)


def _no_higher(ours: Any, theirs: Any, X: Any, _: int) -> bool | str:
    ratio = sse(X, theirs) / sse(X, ours)
    return bool(ratio > 1 - 1e-6) and f"SSE {ratio - 1:+.1%}"


ROWS = [
    Row(
        "Dask k-means 4M x 16, k=64, 20 steps, 2 workers",
        lambda: _started(data.gaussians(4_000_000, 16, 64), 64, 20),
        {name: partial(_lloyd, module) for name, module in MODULES.items()},
        10,
        _same_sse,
    ),
    Row(
        "Dask KMeans(20) with defaults, 1M x 10, 2 workers",
        lambda: (data.gaussians(1_000_000, 10, 20), 20),
        {name: partial(_defaults, module) for name, module in MODULES.items()},
        2,
        _no_higher,
    ),
]
