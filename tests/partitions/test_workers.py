"""What stays on the workers, and what happens when one dies."""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from cuts import as_dask, blobs
from sklearn.base import clone

import leiju

workers = pytest.importorskip("leiju.partitions.workers")
X = blobs(20_000, 6, groups=12)


def watch(monkeypatch, look):
    """Call `look(parts, number of the question)` before each question."""
    run, asked = workers.WorkerParts.run, []

    def watched(parts, *args):
        asked.append(look(parts, len(asked)))
        return run(parts, *args)

    monkeypatch.setattr(workers.WorkerParts, "run", watched)
    return asked


def test_a_worker_killed_in_mid_fit_changes_no_bit(client, monkeypatch):
    model, weights = leiju.KMeans(12, init=X[:12], tol=0, max_iter=12), 1.0 + np.arange(len(X)) % 3
    calm = clone(model).fit(as_dask(X), sample_weight=weights)

    def kill(parts, number):
        if number == 6:
            victim = client.who_has(parts.bundles[:1])[parts.bundles[0].key][0]
            os.kill(client.run(os.getpid, workers=[victim])[victim], signal.SIGKILL)
            return victim
        return None

    asked = watch(monkeypatch, kill)
    model.fit(as_dask(X), sample_weight=weights)
    assert asked[6] not in client.nthreads() and len(asked) > calm.n_iter_ + 2  # One question was put twice.
    assert model.cluster_centers_.tobytes() == calm.cluster_centers_.tobytes()
    assert (model.inertia_, model.n_iter_) == (calm.inertia_, calm.n_iter_)
    np.testing.assert_array_equal(model.labels_.compute(), calm.labels_.compute())
    client.wait_for_workers(2, timeout=600)


@pytest.mark.parametrize(
    ("model", "period"),
    [
        (leiju.KMeans(5, random_state=0), 1),
        (leiju.KModes(3, refine=False), 3),
        (leiju.BisectingKMeans(3, random_state=0), 4),
    ],
)
def test_parts_may_forget_at_any_moment(client, monkeypatch, model, period):
    def forget(bundle):  # Nested, so that it travels by value: a worker that cannot import this file would die.
        for part in bundle.parts.values():
            part._kept.clear()

    rows = np.rint(X[:2000])
    calm = clone(model).fit(as_dask(rows))
    watch(
        monkeypatch,
        lambda parts, number: number % period or client.submit(forget, parts.bundles[0], pure=False).result(),
    )
    np.testing.assert_allclose(clone(model).fit(as_dask(rows)).cluster_centers_, calm.cluster_centers_, atol=1e-12)


def test_a_step_is_one_task_a_worker_and_no_row_travels(client, monkeypatch):
    monkeypatch.syspath_prepend(root := str(Path(__file__).parents[2]))
    client.run(lambda: sys.path.append(root))  # Only `python -m pytest` puts it on the workers' path.
    from benchmarks.large import traffic
    from benchmarks.rows.dask import on_workers

    rows = on_workers(client, X, 20).persist()
    few, many = (traffic(client, leiju.KMeans(12, init=X[:12], tol=0, max_iter=steps), rows) for steps in (2, 6))
    assert many.tasks - few.tasks == 4 * 2
    assert many.between < X.nbytes / 10
    assert many.received - few.received < 4 * X.nbytes / 20


@pytest.mark.filterwarnings("ignore:Sending large graph")
def test_large_answers_are_combined_on_the_workers(client):
    rows = blobs(6000, 500)
    model = leiju.KMeans(150, init=rows[:150], max_iter=1)
    ours = clone(model).fit(as_dask(rows).rechunk({0: 300}))
    np.testing.assert_allclose(ours.cluster_centers_, model.fit(rows).cluster_centers_, atol=1e-12)


def test_a_fit_leaves_nothing_on_the_workers(client):
    def held():
        return {key for keys in client.has_what().values() for key in keys}

    before, model = held(), leiju.KMeans(3, max_iter=2).fit(as_dask(X))
    deadline = time.monotonic() + 300
    while held() - before:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert model.labels_.compute().shape == (len(X),)


def test_rows_that_cannot_fit_are_refused_at_once(client):
    with pytest.raises(MemoryError, match=r"800\.0 GB"):
        leiju.KMeans().fit(pytest.importorskip("dask.array").ones((10**10, 10), chunks=(10**8, 10)))


def test_partitions_stay_put_unless_a_worker_is_overloaded():
    threads = {"a": 1, "b": 1}
    assert workers._share_out([5, 0, 5, 5, 5], [("b",), (), ("a",), ("b",), ("a",)], threads) == {
        "a": [2, 4],
        "b": [0, 3],
    }
    assert sorted(map(len, workers._share_out([5] * 6, [("a",)] * 6, threads).values())) == [3, 3]
