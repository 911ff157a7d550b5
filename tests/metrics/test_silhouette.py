import tracemalloc

import numpy as np
import pytest
from naive import distances as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics as peer

from leiju.metrics import pairwise_distances, silhouette_samples, silhouette_score

LINE, HALVES = np.array([[0.0], [1], [2], [10], [11], [12]]), [0, 0, 0, 1, 1, 1]


def groups(count, columns=4, k=5, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(k, size=count)
    return random.normal(size=(count, columns)) + 2 * random.normal(size=(k, columns))[labels], labels


@pytest.mark.parametrize(("count", "k"), [(7, 2), (150, 70), (3000, 3), (3000, 20)])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_it_agrees_with_scikit_learn(metric, count, k):
    X, labels = groups(count, k=k)
    expected = peer.silhouette_samples(X, labels, metric=metric)
    assert_allclose(silhouette_samples(X, labels, metric=metric), expected, atol=1e-10)


def test_sparse_precomputed_and_callable_forms_agree():
    X, labels = groups(90)
    X[X < 0] = 0
    expected = naive.silhouettes(naive.euclidean(X, X), labels)
    forms = (sparse.csr_array(X), "l2"), (naive.euclidean(X, X), "precomputed"), (X, lambda a, b: np.linalg.norm(a - b))
    for rows, metric in forms:
        assert_allclose(silhouette_samples(rows, labels, metric=metric), expected, atol=1e-12)


def test_a_rows_distance_to_itself_is_left_out_even_where_it_is_not_zero():
    X, labels = groups(60, 9)
    expected = peer.silhouette_samples(X > 0, labels, metric="russellrao")
    assert_allclose(silhouette_samples(X > 0, labels, metric="russellrao"), expected, atol=1e-12)


def test_a_mixed_table_is_scored_by_gower():
    table, labels = [[1, "a"], [2, "a"], [None, "b"], [9, "b"], [8, None]], np.array([0, 0, 1, 1, 1])
    expected = naive.silhouettes(naive.gower(table, {1}, [1, 1]), labels)
    assert_allclose(silhouette_samples(table, labels, metric="gower"), expected)


def test_a_sample_is_the_one_that_scikit_learn_draws():
    X, labels = groups(300)
    for rows, metric in (X, "euclidean"), (pairwise_distances(X), "precomputed"):
        settings = {"metric": metric, "sample_size": 50, "random_state": 3, "n_jobs": 1}
        assert_allclose(silhouette_score(rows, labels, **settings), peer.silhouette_score(rows, labels, **settings))


@pytest.mark.parametrize("X", [LINE + 1.7e9, LINE * 1e-200, LINE * 1e200, (LINE + 1e6).astype(np.float32)])
def test_offset_and_scale_change_nothing(X):
    assert silhouette_score(X, HALVES) == pytest.approx(0.865657, abs=1e-6)


def test_noise_is_left_out_only_on_request():
    X, labels = [[0], [1], [10], [11], [-50], [60]], [0, 0, 1, 1, -1, -1]
    assert silhouette_score(X, labels, noise=-1) == pytest.approx(0.900, abs=1e-3)
    assert silhouette_score(X, labels) == pytest.approx(peer.silhouette_score(X, labels))
    assert_array_equal(np.isnan(silhouette_samples(X, list("aabb??"), noise="?")), [0, 0, 0, 0, 1, 1])


def test_whole_weights_are_repeated_rows():
    X, labels = groups(60, k=25)
    weights = np.random.default_rng(0).integers(4, size=60)
    expected = peer.silhouette_samples(X.repeat(weights, axis=0), labels.repeat(weights))
    assert_allclose(silhouette_samples(X, labels, sample_weight=weights).repeat(weights), expected, atol=1e-7)
    assert silhouette_score(X, labels, sample_weight=weights) == pytest.approx(expected.mean())


def test_equal_weights_below_one_change_nothing():
    X, labels = groups(60)
    assert_allclose(silhouette_samples(X, labels, sample_weight=np.full(60, 1 / 60)), silhouette_samples(X, labels))


def test_lone_rows_and_clusters_of_the_same_duplicates_score_zero():
    assert_array_equal(silhouette_samples([[0.1]] * 4 + [[5]], [0, 0, 1, 1, 2]), np.zeros(5))


@pytest.mark.parametrize("k", [2, 40])
def test_thread_count_changes_no_bit(monkeypatch, k):
    X, labels = groups(6000, k=k)
    expected = silhouette_samples(X, labels)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert_array_equal(silhouette_samples(X, labels), expected)


@pytest.mark.parametrize("k", [2, 40, 4000])
def test_memory_is_linear(k):
    X, labels = groups(8000, 2, k)
    silhouette_score(X, labels)
    tracemalloc.start()
    silhouette_score(X, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 * 8 / 16


def test_the_global_generator_is_left_alone():
    before = np.random.get_state()[1:3]
    silhouette_score(*groups(100), sample_size=50)
    np.testing.assert_equal(np.random.get_state()[1:3], before)


@pytest.mark.parametrize(
    ("X", "labels", "settings", "message"),
    [
        (LINE, [0] * 6, {}, "Number of labels is 1"),
        (LINE, range(6), {}, "Number of labels is 6"),
        (LINE, [-1] * 6, {"noise": -1}, "Number of labels is 0"),
        (LINE, HALVES, {"sample_weight": HALVES}, "Number of labels is 1"),
        (LINE, HALVES[1:], {}, "6 rows, but 5 labels"),
        (LINE, [0, 0, 0, 1, 1, np.nan], {}, "NaN"),
        (LINE, HALVES, {"sample_size": 0}, "sample_size"),
        (LINE, HALVES, {"sample_weight": [1, 1, 1, 1, 1, -1]}, "Negative"),
        (LINE, HALVES, {"metric": "precomputed"}, "square"),
        (np.ones((6, 6)), HALVES, {"metric": "precomputed"}, "diagonal"),
        (LINE * np.nan, HALVES, {}, "NaN"),
        ([[1, np.nan]] + [[np.nan, 1]] * 5, HALVES, {"metric": "nan_euclidean"}, "undefined"),
        (
            [[1, np.nan]] * 2 + [[np.nan, 1]] * 2 + [[1, 1]] * 2,
            [0, 0, 1, 1, 2, 2],
            {"metric": "nan_euclidean"},
            "undef",
        ),
    ],
)
def test_misuse_names_its_cause(X, labels, settings, message):
    with pytest.raises(ValueError, match=message):
        silhouette_score(X, labels, **settings)


def test_sparse_distances_may_leave_out_zeros_only():
    X = np.array([[0.0], [0], [1], [10], [10], [12]])
    distances = abs(X - X.T)
    filled = silhouette_samples(sparse.csr_array(distances), HALVES, metric="precomputed")
    np.testing.assert_allclose(filled, silhouette_samples(X, HALVES))
    with pytest.raises(ValueError, match="needs every distance"):
        silhouette_score(sparse.csr_array(distances * (distances < 10)), HALVES, metric="precomputed")
