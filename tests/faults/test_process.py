"""Every estimator in its process: threads, forks, Ctrl-C, pickles and the cache of compiled code."""

import os
import pickle
import signal
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from inspect import CO_GENERATOR

import numpy as np
import pytest
from faults.subjects import blobs, figures_of, labels_of


def test_the_global_generator_stays_untouched(make):
    model, before = make(), pickle.dumps(np.random.get_state())
    if "random_state" in model.get_params():
        model.set_params(random_state=None)
    model.fit(*blobs())
    assert pickle.dumps(np.random.get_state()) == before


def test_one_seed_gives_the_same_bytes_on_any_threads_and_on_several_at_once(make, monkeypatch):
    X, groups = blobs(1500)

    def fit(_=None):
        model = make()
        figures = labels_of(model, X, groups), getattr(model, "cluster_centers_", 0), *figures_of(model)
        return [np.asarray(figure).tobytes() for figure in figures]

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(fit, range(2)))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert together == [fit()] * 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_can_fit(make):
    X, groups = blobs(1500)
    labels = labels_of(make(), X, groups)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        same = False
        try:
            signal.alarm(60)
            same = (labels_of(make(), X, groups) == labels).all()
        finally:
            os._exit(0 if same else 1)
    assert os.waitpid(child, 0)[1] == 0


def fit_until(model, X, groups, last=None):
    """Fit, with Ctrl-C pressed as leiju makes its `last` call on this thread. Return how many calls it made."""
    calls = 0

    def count(frame, event, _):
        nonlocal calls
        if (
            event == "call"
            and "leiju" in frame.f_globals.get("__name__", "")
            and not frame.f_code.co_flags & CO_GENERATOR
        ):
            calls += 1
            if calls == last:
                raise KeyboardInterrupt

    sys.setprofile(count)
    try:
        model.fit(X, groups)
    finally:
        sys.setprofile(None)
    return calls


def test_ctrl_c_stops_a_fit_at_any_stage_and_leaves_the_model_as_it_was(make):
    (X, groups), other, model = blobs(), blobs(40, seed=1), make()
    labels = labels_of(model, X, groups)
    calls = min(fit_until(make(), *other) for _ in range(2))
    for last in np.linspace(3, 0.9 * calls, 6).astype(int):
        with pytest.raises(KeyboardInterrupt):
            fit_until(model, *other, last)
        np.testing.assert_array_equal(model.predict(X), labels)


def test_a_pickled_model_predicts_the_same(make):
    X, groups = blobs()
    model, new = make().fit(X, groups), blobs(seed=1)[0]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(new), model.predict(new))


def run(code, **environment):
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_importing_loads_no_heavy_library():
    assert run("import sys, leiju; print({'numpy', 'numba', 'sklearn'} & set(sys.modules))") == "set()"


def test_it_works_with_no_writable_cache_folder():
    code = """if True:
        import tempfile
        def refuse(*args, **kwargs): raise PermissionError
        tempfile.TemporaryFile = refuse
        import leiju
        print(leiju.kmeans_plusplus([[0], [1], [8], [9]], 2, random_state=0)[1])"""
    assert run(code) == "[2 1]"


def test_the_next_process_compiles_nothing():
    code = """if True:
        import numba.core.event, leiju
        with numba.core.event.install_recorder("numba:compile") as compiled:
            leiju.KMeans(2).fit([[0], [1], [8], [9]]).predict([[3]])
        print(len(compiled.buffer))"""
    run(code)
    assert run(code) == "0"
