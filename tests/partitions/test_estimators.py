"""Every estimator predicts lazily, and whatever cannot work on partitions says so before it reads a row."""

import inspect
import subprocess
import sys

import numpy as np
import pytest
from cuts import as_dask, as_stream, blobs

import leiju
from leiju.partitions.estimators import ROW_METHODS

da = pytest.importorskip("dask.array")
X = np.rint(np.abs(blobs(600, 3, groups=3)))
CLASSES = (X[:, 0] > 3) * 1
ESTIMATORS = [name for name in leiju.__all__ if name[0].isupper()]
IN_PARTS = {"KMeans", "MiniBatchKMeans", "BisectingKMeans", "FuzzyCMeans", "KModes", "KPrototypes", "GaussianMixture"}
SEQUENCES = {"GaussianHMM", "CategoricalHMM"}
REFUSED = "cannot work on Dask or streamed rows"


def explode(block):
    raise AssertionError("a partition was computed")


def untouchable(values=X):
    return as_dask(values).map_blocks(explode, meta=values[:0])


def fit(name, rows):
    model = getattr(leiju, name)()
    if name == "KPrototypes":
        return model.fit(rows, categorical=[2])
    return model.fit(rows, CLASSES) if "Classifier" in name else model.fit(rows)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", [name for name in ESTIMATORS if name not in SEQUENCES])
def test_results_by_the_row_are_lazy_and_equal_the_local_ones(name):
    model = fit(name, X)
    methods = [getattr(model, method) for method in ROW_METHODS if method != "outlier_score" and hasattr(model, method)]
    assert methods
    for method in methods:
        expected, lazy = method(X), method(untouchable())
        assert isinstance(lazy, da.Array) and (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(method(as_dask(X)).compute(), expected, atol=1e-9)
        np.testing.assert_allclose(method(as_stream(X)), expected, atol=1e-9)


def test_a_lazy_prediction_is_that_of_the_model_as_it_was(client):
    model = leiju.KMeans(3, random_state=0).fit(as_dask(X))
    lazy, expected = model.predict(as_dask(X)), model.predict(X)
    model.set_params(n_clusters=2).fit(X)
    np.testing.assert_array_equal(lazy.compute(), expected)


def test_mistakes_show_before_anything_is_computed():
    with pytest.raises(ValueError, match="not fitted"):
        leiju.KMeans().predict(untouchable())
    with pytest.raises(ValueError, match="2 features"):
        leiju.KMeans(2).fit(X).predict(untouchable(X[:, :2]))
    with pytest.raises(ValueError, match="2D"):
        leiju.KMeans(2).fit(untouchable(X[:, 0]))


@pytest.mark.parametrize("name", sorted({*ESTIMATORS} - IN_PARTS))
def test_other_estimators_refuse_to_fit(name):
    for rows in [as_stream(X), *[untouchable()] * (name != "DBSCAN")]:
        with pytest.raises(TypeError, match=f"{name}.*{REFUSED}"):
            fit(name, rows)


def fitted(name, **options):
    return getattr(leiju, name)(**options).fit(X, *[CLASSES] * ("Classifier" in name))


CALLS = {
    "outliers": lambda rows: leiju.KMeans(outliers=True).fit(rows),
    "seed_labels": lambda rows: leiju.KMeans().fit(rows, seed_labels=CLASSES),
    "classifier": lambda rows: leiju.KMeans(sample_size=99, assign=leiju.KNeighborsClassifier()).fit(rows),
    "callable init": lambda rows: leiju.KMeans(init=print).fit(rows),
    "callable init, fuzzy": lambda rows: leiju.FuzzyCMeans(init=print).fit(rows),
    "partial_fit": lambda rows: leiju.MiniBatchKMeans().partial_fit(rows),
    "cat_dissim": lambda rows: leiju.KModes(cat_dissim=print).fit(rows),
    "eps=auto": lambda rows: leiju.DBSCAN("auto").fit(rows),
    "DBSCAN, hamming": lambda rows: leiju.DBSCAN(metric="hamming").fit(rows),
    "weights alone": lambda rows: leiju.KMeans().fit(X, sample_weight=rows[:, 0]),
    "DBSCAN, weights alone": lambda rows: leiju.DBSCAN().fit(X, sample_weight=rows[:, 0]),
    "sequences": lambda rows: fitted("GaussianHMM").predict(rows),
    "score of sequences": lambda rows: fitted("GaussianHMM").score(rows),
    "score of topics": lambda rows: fitted("LatentDirichletAllocation").score(rows),
    "kneighbors": lambda rows: fitted("KNeighborsClassifier").kneighbors(rows),
    "membership": lambda rows: fitted("HDBSCAN").membership(rows),
    "silhouette, gower": lambda rows: leiju.metrics.silhouette_score(rows, CLASSES, metric="gower"),
    "silhouette, learnt": lambda rows: leiju.metrics.silhouette_score(rows, CLASSES, metric="seuclidean"),
    "distances, hamming": lambda rows: leiju.metrics.pairwise_distances(rows, metric="hamming"),
    "distances, gower": lambda rows: leiju.metrics.pairwise_distances(rows, metric="gower"),
    "distances to": lambda rows: leiju.metrics.pairwise_distances(X, rows),
    "stability": lambda rows: leiju.cluster_stability(rows, leiju.KMeans(2)),
    "curves": lambda rows: leiju.metrics.curve_distances(rows[None]),
    "get_bin_seeds": lambda rows: leiju.get_bin_seeds(rows, 1),
}
FUNCTIONS = "linkage", "choose_k", "eps_sweep", "mean_shift", "estimate_bandwidth", "cluster", "cluster_text"
CALLS |= {name: lambda rows, name=name: getattr(leiju, name)(rows) for name in FUNCTIONS}
CALLS |= {
    name: lambda rows, score=score: score(rows, CLASSES)
    for name in leiju.metrics.__all__
    if "silhouette" not in name
    and [*inspect.signature(score := getattr(leiju.metrics, name)).parameters][1] == "labels"
}


@pytest.mark.parametrize("call", CALLS)
def test_other_functions_and_options_refuse(call):
    with pytest.raises((TypeError, ValueError), match=REFUSED):
        CALLS[call](untouchable())


def test_rows_in_memory_never_import_dask():
    script = (
        "import sys, numpy, leiju; X = numpy.random.rand(50, 2); leiju.DBSCAN().fit(X).predict(X);"
        "leiju.GaussianMixture, leiju.KModes; leiju.metrics.silhouette_score(X, leiju.KMeans(2).fit(X).predict(X));"
        "sys.exit(bool({'dask', 'distributed', 'duckdb'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
