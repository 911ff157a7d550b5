import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from naive import medoids as naive
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import KMedoids
from leiju.metrics import pairwise_distances

METHODS = {"fasterpam": naive.eager_pam, "alternate": naive.alternate}


def blobs(rows, columns, k=6, spread=3.0, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(k, columns))[np.arange(rows) % k] * spread + random.normal(size=(rows, columns))


def some_weights(rows, k):
    """Fractions, a quarter of them zero, but none of the first k."""
    random = np.random.default_rng(1)
    return random.random(rows) * ((random.random(rows) > 0.25) | (np.arange(rows) < k))


def assert_as_naive(X, D, k, method, weights=None, **params):
    full = np.ones(len(D)) if weights is None else weights
    expected = METHODS[method](D, np.arange(k), full)
    model = KMedoids(k, method=method, init=np.arange(k), **params).fit(X, sample_weight=weights)
    np.testing.assert_array_equal(model.medoid_indices_, expected)
    np.testing.assert_allclose(D[np.arange(len(D)), expected[model.labels_]], D[:, expected].min(axis=1), atol=1e-12)
    np.testing.assert_array_equal(model.predict(X), model.labels_)
    np.testing.assert_allclose(model.transform(X), D[:, expected], atol=1e-12)
    assert model.inertia_ == pytest.approx(naive.cost(D, expected, full), rel=1e-12)
    assert model.score(X, sample_weight=weights) == -model.inertia_


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("rows", "columns", "k", "metric"),
    [
        (61, 3, 4, "euclidean"),
        (700, 2, 1, "euclidean"),
        (1101, 2, 12, "euclidean"),
        (700, 40, 7, "euclidean"),
        (700, 33, 7, "cosine"),
        (700, 4, 7, "sqeuclidean"),
        (700, 30, 7, "cityblock"),
        (700, 5, 3, "canberra"),
    ],
)
def test_rows_agree_with_the_naive_version(rows, columns, k, metric, weighted, method):
    X = blobs(rows, columns)
    assert_as_naive(X, cdist(X, X, metric), k, method, some_weights(rows, k) if weighted else None, metric=metric)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", [50, 1300])
@pytest.mark.parametrize("kind", ["symmetric", "float32", "one-way", "one cell"])
def test_a_matrix_agrees_with_the_naive_version(kind, rows, method):
    X = blobs(rows, 3)
    D = cdist(X, X).astype(np.float32 if kind == "float32" else float)
    if kind == "one-way":
        D *= np.random.default_rng(0).uniform(1, 3, rows)
    if kind == "one cell":
        D[np.argsort(D[-1])[-1], -1] = 0
    assert_as_naive(D, D.astype(float), 5, method, some_weights(rows, 5), metric="precomputed")


@pytest.mark.parametrize("method", METHODS)
def test_sparse_rows_a_function_and_a_table_agree_with_the_naive_version(method):
    X = blobs(90, 6).clip(-1)
    assert_as_naive(sparse.csr_array(X * (X > 0)), cdist(X * (X > 0), X * (X > 0)), 4, method)
    function = {"metric": lambda a, b, p: (np.abs(a - b) ** p).sum(), "metric_params": {"p": 3}}
    assert_as_naive(X, cdist(X, X, "minkowski", p=3) ** 3, 4, method, **function)
    X = blobs(500, 3)
    table = pd.DataFrame(
        {"a": X[:, 0], "b": np.where(X[:, 1] > 4, np.nan, X[:, 1]), "c": np.where(X[:, 2] > 0, "x", "y")}
    )
    assert_as_naive(table, pairwise_distances(table, metric="gower"), 4, method, metric="gower")
    model = KMedoids(3, metric="gower").fit(table)
    np.testing.assert_array_equal(model.cluster_centers_[:, 2], table["c"][model.medoid_indices_])


def test_many_sparse_rows_give_the_medoids_of_dense_ones():
    X = blobs(2600, 8).clip(0) + np.eye(8)[0] * np.linspace(0, 1, 2600)[:, None]
    dense, packed = (KMedoids(4, init=np.arange(4)).fit(rows) for rows in (X, sparse.csr_array(X)))
    np.testing.assert_array_equal(packed.medoid_indices_, dense.medoid_indices_)


@pytest.mark.parametrize("columns", [2, 40])
@pytest.mark.parametrize("change", ["offset", "tiny", "huge", "outlier", "far groups", "float32"])
def test_extreme_values_leave_no_swap_that_gains(change, columns):
    X = plain = blobs(600, columns, spread=1e9 if change == "far groups" else 3)
    if change == "outlier":
        X[7] = 1e30
    elif change in ("offset", "float32"):
        X = X + 1.7e9 if change == "offset" else (X + 1e5).astype(np.float32)
        plain = X.astype(float) - X[0]
    else:
        X = X * {"tiny": 1e-200, "huge": 1e200}.get(change, 1)
    D, ones = cdist(plain, plain), np.ones(600)
    for k in 2, 8:
        medoids = KMedoids(k, init="random", random_state=0).fit(X).medoid_indices_
        assert naive.costs_after_swaps(D, medoids, ones).min() >= naive.cost(D, medoids, ones) * (1 - 2e-11)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "hamming", "jaccard"])
def test_ties_and_copies_leave_no_swap_that_gains(metric):
    X = np.random.default_rng(0).integers(3, size=(1200, 6)).astype(float)
    D, ones = pairwise_distances(X, metric=metric), np.ones(len(X))
    model = KMedoids(9, metric=metric, random_state=0).fit(X)
    assert naive.costs_after_swaps(D, model.medoid_indices_, ones).min() >= model.inertia_ * (1 - 2e-11)
    np.testing.assert_array_equal(model.labels_, D[:, model.medoid_indices_].argmin(axis=1))


@pytest.mark.parametrize("rows", [200, 1500])
def test_the_kmedoids_package_finds_the_same_from_the_same_start(rows):
    kmedoids, X = pytest.importorskip("kmedoids"), blobs(rows, 5)
    D = cdist(X, X)
    peers = {
        "fasterpam": kmedoids.fasterpam(D, np.arange(9), n_cpu=1),
        "alternate": kmedoids.alternating(D, np.arange(9)),
    }
    for method, theirs in peers.items():
        ours = KMedoids(9, method=method, init=np.arange(9)).fit(X)
        np.testing.assert_array_equal(ours.medoid_indices_, theirs.medoids)
        assert ours.inertia_ == pytest.approx(theirs.loss)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", [80, 900])
def test_weights_equal_repeated_rows(rows, method):
    X, weights = blobs(rows, 3), np.random.default_rng(0).integers(4, size=rows) + (np.arange(rows) < 5)
    weighted = KMedoids(5, method=method, init=np.arange(5)).fit(X, sample_weight=weights)
    repeated = KMedoids(5, method=method, init=weights.cumsum()[:5] - 1).fit(X.repeat(weights, axis=0))
    np.testing.assert_array_equal(weighted.cluster_centers_, repeated.cluster_centers_)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)


@pytest.mark.parametrize("params", [{}, {"init": "random"}, {"sample_size": 100}, {"metric": "precomputed"}])
def test_rows_of_no_weight_are_as_absent(params):
    X, weights = blobs(700, 3, spread=1), some_weights(700, 0)
    rows = np.flatnonzero(weights)
    given = [cdist(part, part) if "metric" in params else part for part in (X, X[rows])]
    weighted = KMedoids(20, random_state=0, **params).fit(given[0], sample_weight=weights)
    absent = KMedoids(20, random_state=0, **params).fit(given[1], sample_weight=weights[rows])
    np.testing.assert_array_equal(weighted.medoid_indices_, rows[absent.medoid_indices_])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("params", [{}, {"init": "random"}, {"init": [0, 0, 1, 2]}, {"sample_size": 4}])
@pytest.mark.parametrize("copies", [5, 1000])
def test_clusters_are_as_many_as_the_distinct_rows_allow(copies, params, method):
    X = np.array([[0.1]] * copies + [[0.2], [0.3], [7.0]])
    assert KMedoids(4, method=method, random_state=0, **params).fit(X).inertia_ == 0
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(3\)"):
        assert KMedoids(4, method=method, random_state=0, **params).fit(X[:-1]).inertia_ == 0


def test_samples_come_close_and_find_a_small_far_group():
    X = blobs(6000, 3, spread=8)
    X[1000:1004] += 3000
    whole, sampled = (KMedoids(7, sample_size=size, random_state=0).fit(X) for size in (None, 300))
    assert whole.inertia_ <= sampled.inertia_ < 1.04 * whole.inertia_
    assert adjusted_rand_score(whole.labels_, sampled.labels_) > 0.98
    assert sampled.inertia_ == pytest.approx(cdist(X, sampled.cluster_centers_).min(axis=1).sum())


def test_a_sample_of_a_matrix_keeps_its_direction():
    D = cdist(*[blobs(300, 2)] * 2) + 100 * (np.arange(300) % 2)
    assert not (KMedoids(3, metric="precomputed", sample_size=50, random_state=0).fit(D).medoid_indices_ % 2).any()


def test_more_starts_lower_the_cost():
    X = blobs(300, 2, 30)
    few, many = (KMedoids(20, method="alternate", n_init=n, random_state=0).fit(X).inertia_ for n in (1, 20))
    assert many < few


@pytest.mark.parametrize("method", METHODS)
def test_a_run_that_is_cut_short_says_so(method):
    X = blobs(900, 2, spread=1)
    short, full = (KMedoids(9, method=method, init=np.arange(9), max_iter=limit).fit(X) for limit in (1, 300))
    assert (short.stop_reason_, short.n_iter_, full.stop_reason_) == ("max_iter", 1, "converged")
    assert full.n_iter_ > 1
    assert short.inertia_ > full.inertia_


@pytest.mark.parametrize("columns", [2, 40])
def test_the_medoids_are_the_same_at_any_thread_count(columns, monkeypatch):
    X, found = blobs(3000, columns, spread=1), set()
    for threads in "1", "2":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.add(KMedoids(12, random_state=0).fit(X).medoid_indices_.tobytes())
    assert len(found) == 1


@pytest.mark.parametrize("method", METHODS)
def test_no_matrix_is_made_from_rows(method):
    X, model = blobs(6000, 2), KMedoids(5, method=method, random_state=0)
    model.fit(X[:1000])
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * len(X)


def test_a_model_keeps_only_its_medoids():
    X = blobs(300, 2)
    for model, given in (KMedoids(3), X), (KMedoids(3, metric="precomputed"), cdist(X, X)):
        saved = pickle.dumps(model.fit(given))
        assert len(saved) < X.nbytes
        np.testing.assert_array_equal(pickle.loads(saved).predict(given[:9]), model.labels_[:9])


EYE = np.eye(4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KMedoids(5).fit(EYE), "n_samples=4 should be >= n_clusters=5"),
        (lambda: KMedoids(3, sample_size=2).fit(EYE), "sample_size=2 should be"),
        (lambda: KMedoids(2, init=[0, 4]).fit(EYE), "2 row numbers, from 0 to 3"),
        (lambda: KMedoids(2, init=EYE[:2]).fit(EYE), "2 row numbers"),
        (lambda: KMedoids(2, init=[0, 1]).fit(EYE, sample_weight=[1, 0, 1, 1]), "row 1, which has a weight of zero"),
        (lambda: KMedoids(2, metric="precomputed").fit(EYE[:3]), "should be square"),
        (lambda: KMedoids(2, metric="precomputed").fit(-EYE), "Negative values"),
        (lambda: KMedoids(2, metric="precomputed").fit(1 - EYE).predict(EYE[:, :2]), "expecting 4 features"),
        (lambda: KMedoids(1, metric="precomputed").fit((1 - EYE) * 1e308), "too large to add up"),
        (lambda: KMedoids(2, metric="precomputed").fit((1 - EYE) * 1e308), "too large to add up"),
        (lambda: KMedoids(2, metric="haversine").fit([[40, 116], [31, 121]]), "degrees"),
        (lambda: KMedoids(2, metric=lambda a, b: -1.0).fit(EYE), "negative"),
        (lambda: KMedoids(2, metric="nan_euclidean").fit(np.where(EYE, 1, np.nan)), "share no column"),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_misuse_gets_a_message(call, message):
    with pytest.raises(ValueError, match=message):
        call()


SHUFFLED = "It shuffles the rows, and starts depend on their order."


@pytest.mark.filterwarnings("ignore:Number of distinct")
@parametrize_with_checks(
    [KMedoids(3), KMedoids(3, method="alternate", sample_size=25), KMedoids(3, metric="precomputed")],
    expected_failed_checks=lambda model: {
        "check_sample_weight_equivalence_on_dense_data": SHUFFLED,
        "check_sample_weight_equivalence_on_sparse_data": SHUFFLED,
        **({"check_clustering": "It passes rows, not distances."} if model.metric == "precomputed" else {}),
    },
)
def test_the_estimator_checks_pass(estimator, check):
    check(estimator)
