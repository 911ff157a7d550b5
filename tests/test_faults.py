"""The kinds of fault that users of clustering libraries report, held against every estimator.

Faults that only one family can have are tested with that family.
"""

import os
import pickle
import signal
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import leiju


class LastColumnCoded(leiju.KPrototypes):
    def fit(self, X, y=None, sample_weight=None):
        return super().fit(X, y, -1, sample_weight)


# Each makes an estimator that finds the three groups of `blobs`, when the rows are multiplied by `unit`.
SUBJECTS = {
    "KMeans": lambda unit=1: leiju.KMeans(3, random_state=0),
    "KMeans, farthest": lambda unit=1: leiju.KMeans(3, init="farthest"),
    "KMeans, outliers": lambda unit=1: leiju.KMeans(3, outliers=8, random_state=0),
    "KMeans, sampled": lambda unit=1: leiju.KMeans(3, sample_size=60, assign="continue", random_state=0),
    "KMedoids": lambda unit=1: leiju.KMedoids(3, random_state=0),
    "KMedoids, alternate": lambda unit=1: leiju.KMedoids(3, method="alternate", random_state=0),
    "KMedoids, sampled": lambda unit=1: leiju.KMedoids(3, sample_size=60, random_state=0),
    "KModes": lambda unit=1: leiju.KModes(3, random_state=0),
    "KPrototypes": lambda unit=1: LastColumnCoded(3, random_state=0),
    "MiniBatchKMeans": lambda unit=1: leiju.MiniBatchKMeans(3, random_state=0),
    "BisectingKMeans": lambda unit=1: leiju.BisectingKMeans(3, random_state=0),
    "FuzzyCMeans": lambda unit=1: leiju.FuzzyCMeans(3, random_state=0),
    "Agglomerative, Ward": lambda unit=1: leiju.AgglomerativeClustering(3),
    "Agglomerative, single": lambda unit=1: leiju.AgglomerativeClustering(3, linkage="single"),
    "Agglomerative, average": lambda unit=1: leiju.AgglomerativeClustering(3, linkage="average"),
    "Agglomerative, centroid": lambda unit=1: leiju.AgglomerativeClustering(3, linkage="centroid"),
    "Agglomerative, Genie": lambda unit=1: leiju.AgglomerativeClustering(3, linkage="genie"),
    "Divisive, DIANA": lambda unit=1: leiju.DivisiveClustering(3),
    "Divisive, bisecting": lambda unit=1: leiju.DivisiveClustering(3, method="bisecting"),
    "DBSCAN": lambda unit=1: leiju.DBSCAN(2 * unit),
    "DBSCAN, auto": lambda unit=1: leiju.DBSCAN("auto"),
    "HDBSCAN": lambda unit=1: leiju.HDBSCAN(10),
    "MeanShift": lambda unit=1: leiju.MeanShift(bandwidth=4 * unit),
    "MeanShift, binned": lambda unit=1: leiju.MeanShift(bandwidth=4 * unit, bin_seeding=True),
    "GaussianMixture": lambda unit=1: leiju.GaussianMixture(3, random_state=0),
    "GaussianMixture, diag": lambda unit=1: leiju.GaussianMixture(3, covariance_type="diag", random_state=0),
    "AutoCluster": lambda unit=1: leiju.AutoCluster(random_state=0),
    "KNeighborsClassifier": lambda unit=1: leiju.KNeighborsClassifier(),
    "MeanDistanceClassifier": lambda unit=1: leiju.MeanDistanceClassifier(),
}

EXEMPT = {
    ("KMedoids, sampled", "repeated_or_absent"): "a sample of weighted rows is not the sample of their copies",
    ("DBSCAN", "impossible_weights"): "a negative weight inhibits its neighbours, as in scikit-learn",
    ("HDBSCAN", "bad_values"): "as in scikit-learn, a row with infinity is labelled -2 and one with NaN -3",
    ("KModes", "bad_values"): "NaN is a gap, which is a category",
    ("KPrototypes", "bad_values"): "NaN is a gap, which is left out",
    ("KNeighborsClassifier", "distinct_rows"): "it is told the classes",
    ("MeanDistanceClassifier", "distinct_rows"): "it is told the classes",
}


@pytest.fixture(params=SUBJECTS)
def make(request):
    for (subject, kind), reason in EXEMPT.items():
        if subject == request.param and kind in request.function.__name__:
            pytest.skip(reason)
    return SUBJECTS[request.param]


def blobs(each=50, seed=0):
    """Three clear groups. Half of the columns name the group outright, which serves the methods for categories."""
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(3), each))
    centres = np.array([[0, 0, 0, 0], [8, 16, 16, 8], [16, -8, 8, -16]])
    return centres[groups] + rng.uniform(-1, 1, (len(groups), 4)) * [1, 1, 0, 0], groups


def labels_of(model, X, groups, **weights):
    model.fit(X, groups, **weights)
    return model.labels_ if hasattr(model, "labels_") else model.predict(X)


def assert_same_partition(labels, groups):
    assert adjusted_rand_score(labels, groups) == 1


@pytest.mark.parametrize(
    ("unit", "offset", "dtype"),
    [
        (1, 0, "f8"),
        (1, 1.7e9, "f8"),
        (1, 1e5, "f4"),
        (1e-4, 0, "f8"),
        (1e-30, 0, "f4"),
        (1e30, 0, "f4"),
        (1e100, 0, "f8"),
    ],
)
def test_offset_and_scale_change_nothing_and_predict_agrees_with_fit(make, unit, offset, dtype):
    X, groups = blobs()
    X, model = (X * unit + offset).astype(dtype), make(unit)
    labels = labels_of(model, X, groups)
    assert_same_partition(labels, groups)
    np.testing.assert_array_equal(model.predict(X), labels)


def test_row_order_does_not_change_clear_groups(make):
    X, groups = blobs()
    order = np.argsort(X[:, 1])
    assert_same_partition(labels_of(make(), X[order], groups[order]), groups[order])


def test_three_distinct_rows_give_three_clusters(make):
    groups = np.repeat(np.arange(3), [90, 20, 10])
    assert_same_partition(labels_of(make(), 10.1 * groups[:, None] * [1, 1], groups), groups)


def test_weights_count_as_repeated_or_absent_rows(make):
    X, groups = blobs()
    X[:4], weights = 1e4 + 1e3 * X[:4], np.r_[np.zeros(4, int), np.random.default_rng(0).integers(4, size=len(X) - 4)]
    weighted, repeated = make(), make()
    labels = labels_of(weighted, X, groups, sample_weight=weights)
    assert_same_partition(labels.repeat(weights), labels_of(repeated, X.repeat(weights, 0), groups.repeat(weights)))
    if hasattr(weighted, "inertia_"):
        assert weighted.inertia_ == pytest.approx(repeated.inertia_, rel=1e-3)


@pytest.mark.parametrize("weights", [[-1] + [1] * 149, [0] * 150, [np.nan] * 150, [1, 2]])
def test_impossible_weights_get_a_message(make, weights):
    with pytest.raises(ValueError, match="eight"):
        make().fit(*blobs(), sample_weight=weights)


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_bad_values_get_a_message(make, value, cause):
    X, groups = blobs()
    model, bad = make().fit(X, groups), X.copy()
    bad[77, 1] = value
    for call in (model.predict, lambda rows: make().fit(rows, groups)):
        with pytest.raises(ValueError, match=cause):
            call(bad)


def test_no_rows_and_wrong_columns_get_a_message(make):
    X, groups = blobs()
    with pytest.raises(ValueError, match=r"0 sample|no rows"):
        make().fit(X[:0], groups[:0])
    with pytest.raises(ValueError, match="3 features"):
        make().fit(X, groups).predict(X[:, :3])


@pytest.mark.parametrize("form", ["f8", "f4", "f2", ">f8", "Fortran", "strided"])
@pytest.mark.parametrize("writeable", [True, False])
def test_the_callers_arrays_stay_untouched(make, form, writeable):
    X, groups = blobs()
    X = (
        {"Fortran": np.asfortranarray(X), "strided": X.repeat(2, axis=1)[:, ::2]}.get(form)
        if form[-1] > "9"
        else X.astype(form)
    )
    weights = np.full(len(X), 2.0)
    X.flags.writeable = weights.flags.writeable = writeable
    before = X.copy()
    assert_same_partition(labels_of(make(), X, groups, sample_weight=weights), groups)
    np.testing.assert_array_equal(X, before)
    assert (weights == 2).all() and X.flags.writeable == weights.flags.writeable == writeable


def test_changing_the_rows_afterwards_changes_nothing(make):
    (X, groups), model = blobs(), make()
    labels = labels_of(model, X, groups)
    X[:] = 0
    np.testing.assert_array_equal(model.predict(blobs()[0]), labels)


def test_a_fit_that_fails_leaves_the_model_as_it_was(make):
    (X, groups), model = blobs(), make()
    labels = labels_of(model, X, groups)
    with pytest.raises(ValueError, match="eight"):
        model.fit(np.c_[X, X], groups, sample_weight=X[:, 0] * np.nan)
    np.testing.assert_array_equal(model.predict(X), labels)


def test_masked_cells_are_bad_values(make):
    X, groups = blobs()
    with pytest.raises(ValueError, match="NaN"):
        make().fit(np.ma.masked_equal(X, X[7, 0]), groups)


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
        figures = labels_of(model, X, groups), getattr(model, "cluster_centers_", 0), getattr(model, "inertia_", 0)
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
