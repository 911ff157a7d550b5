"""What a step costs on Dask, and the time and memory of streamed fits. These are the figures of docs/.

python -m benchmarks.large traffic
python -m benchmarks.large stream FOLDER [GB ...]     # writes the data there, and deletes it
"""

import pickle
import subprocess
import sys
import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import leiju
from benchmarks import data

COLUMNS, CLUSTERS, STEPS = 16, 64, 3


class Traffic(NamedTuple):
    """The tasks of a fit's questions, the bytes of their arguments and results, and what workers sent each other."""

    tasks: int
    sent: int
    received: int
    between: int


def _moved(dask_worker: Any) -> int:
    """What a worker has fetched from others since it was last asked. Its log holds a thousand transfers."""
    fetched = sum(transfer["total"] for transfer in dask_worker.transfer_incoming_log)
    dask_worker.transfer_incoming_log.clear()
    return fetched


def _finished(dask_scheduler: Any) -> int:
    return sum(prefix.state_counts["memory"] for prefix in dask_scheduler.task_prefixes.values())


def traffic(client: Any, model: Any, X: Any) -> Traffic:
    """Fit, and count at the client's own calls. Bytes between workers include any that deal out the partitions."""
    counts, map_tasks, gather = [0, 0, 0], client.map, client.gather

    def counting_map(function: Any, *columns: Any, **options: Any) -> Any:
        counts[0] += len(columns[0])
        counts[1] += sum(len(value) for column in columns for value in column if isinstance(value, bytes))
        return map_tasks(function, *columns, **options)

    def counting_gather(*args: Any, **options: Any) -> Any:
        counts[2] += len(pickle.dumps(results := gather(*args, **options), 5))
        return results

    client.run(_moved)
    client.map, client.gather = counting_map, counting_gather
    try:
        model.fit(X)
    finally:
        del client.map, client.gather
    return Traffic(*counts, sum(client.run(_moved).values()))


def measure_traffic() -> None:
    """A step's cost is the difference between a short fit and a longer one."""
    import dask.array as da

    from benchmarks.rows.dask import on_workers, start_workers

    warnings.simplefilter("ignore")
    client, X = start_workers(), data.gaussians(200_000, COLUMNS, CLUSTERS)
    codes, start = np.rint(X / 2).astype(np.int8), X[:CLUSTERS]
    models = {
        "KMeans": (lambda steps: leiju.KMeans(CLUSTERS, init=start, tol=0, max_iter=steps), X),
        "FuzzyCMeans": (lambda steps: leiju.FuzzyCMeans(CLUSTERS, init=start, tol=0, max_iter=steps), X),
        "KModes": (lambda steps: leiju.KModes(CLUSTERS, init=codes[:CLUSTERS], max_iter=steps), codes),
        "GaussianMixture": (
            lambda steps: leiju.GaussianMixture(CLUSTERS, init_params="random_from_data", tol=0, max_iter=steps),
            X,
        ),
    }
    for chunks in 8, 1000:
        for name, (model, rows) in models.items():
            spread = on_workers(client, rows, chunks).persist()
            short, long = (traffic(client, model(steps), spread) for steps in (1, 2))
            print(f"{name}, {chunks} partitions, a step: {Traffic(*np.subtract(long, short).tolist())}", flush=True)
    print("Default KMeans:", traffic(client, leiju.KMeans(CLUSTERS, random_state=0), on_workers(client, X).persist()))
    flat, few = data.uniform(1_000_000, 2), X[:40_000]
    labels = da.from_array(leiju.KMeans(8, random_state=0).fit(few).labels_, chunks=5000)
    for name, rows, call in [
        ("DBSCAN", flat, lambda spread: leiju.DBSCAN(0.002).fit(spread)),
        ("silhouette", few, lambda spread: leiju.metrics.silhouette_score(spread, labels)),
    ]:
        spread = on_workers(client, rows).persist()
        spread.sum().compute()
        tasks, _ = client.run_on_scheduler(_finished), client.run(_moved)
        call(spread)
        tasks, moved = client.run_on_scheduler(_finished) - tasks, sum(client.run(_moved).values())
        print(f"{name} of {rows.nbytes:,} bytes in 8 partitions: {tasks} tasks, {moved:,} bytes between workers")


def write_rows(path: Path, gigabytes: float) -> None:
    """One block of groups again and again, each time shifted a little."""
    block = data.gaussians(250_000, COLUMNS, CLUSTERS)
    count = round(gigabytes * 1e9 / block.nbytes)
    with path.open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (count * len(block), COLUMNS)}
        np.lib.format.write_array_header_1_0(file, header)
        for shift in np.random.default_rng(0).normal(0, 0.02, (count, COLUMNS)):
            file.write((block + shift).data)


def fit_rows(path: str, gigabytes: str) -> None:
    """In a process of its own, so that the peak is this fit's."""
    import resource

    X = np.load(path, mmap_mode="r")[: int(float(gigabytes) * 1e9) // (8 * COLUMNS)]
    model = leiju.KMeans(CLUSTERS, init=np.array(X[:CLUSTERS]), max_iter=STEPS, tol=0)
    model.fit(leiju.stream(X[:10_000], memory="1MB"))
    start, spent = time.perf_counter(), time.process_time()
    model.fit(X)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"{X.nbytes / 1e9:.1f} GB: {seconds:.1f} s, {time.process_time() - spent:.1f} s of CPU, {peak / 1e6:.0f} MB")


def measure_streams(folder: str, *sizes: str) -> None:
    path, sizes = Path(folder, "rows.npy"), sizes or ("2.5", "5", "10")
    try:
        write_rows(path, max(map(float, sizes)))
        for size in sizes:
            subprocess.run([sys.executable, "-m", "benchmarks.large", "fit", str(path), size], check=True)
    finally:
        path.unlink(missing_ok=True)


if __name__ == "__main__":
    commands: dict[str, Any] = {"traffic": measure_traffic, "stream": measure_streams, "fit": fit_rows}
    commands[sys.argv[1]](*sys.argv[2:])
