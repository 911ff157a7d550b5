import numpy as np
import pytest
import sklearn.cluster
from naive.variants import bisect, documents, with_offset
from scipy.sparse import csr_array, issparse
from sklearn.datasets import make_blobs

from leiju import BisectingKMeans

forms = pytest.mark.parametrize("form", [np.asarray, csr_array])


def blobs(rows=600, columns=5, groups=12):
    return make_blobs(rows, columns, centers=groups, cluster_std=2.0, random_state=0)[0]


def start(rows, k=2, random_state=None):
    """Two centres that no row is exactly between."""
    rows = (rows.toarray() if issparse(rows) else rows).astype(float)
    return rows[[0, -1]] + (rows.mean(axis=0) - rows[[0, -1]]) * [[0.3], [0.6]]


def assert_same_as_naive(X, form, k, steps=20, weights=None, strategy="biggest_inertia"):
    model = BisectingKMeans(k, init=start, max_iter=steps, tol=0, bisecting_strategy=strategy, refine=False)
    model.fit(form(X), sample_weight=weights)
    counts = np.ones(len(X)) if weights is None else weights
    labels, means, cost = bisect(X, counts, k, start, steps, strategy == "largest_cluster")
    np.testing.assert_array_equal(model.labels_, labels)
    np.testing.assert_array_equal(model.predict(form(X)), labels)
    np.testing.assert_allclose(model._centres(), means, rtol=1e-10, atol=1e-11 * np.median(abs(X[X != 0])))
    assert model.inertia_ == pytest.approx(cost, rel=1e-9, abs=0)


CASES = {
    "blobs": blobs,
    "one column": lambda: blobs(columns=1),
    "wide float32": lambda: blobs(200, 37).astype(np.float32),
    "documents": documents,
    "documents and an offset": lambda: with_offset(documents()),
    "far halves": lambda: blobs() + 1e8 * (np.arange(600) % 2)[:, None],
    "heavy tails": lambda: np.exp(blobs()),
    "tiny": lambda: blobs() * 1e-100,
}


@forms
@pytest.mark.parametrize("case", CASES)
def test_the_tree_is_the_textbooks(form, case):
    assert_same_as_naive(CASES[case](), form, 9)


@forms
@pytest.mark.parametrize("strategy", ["biggest_inertia", "largest_cluster"])
def test_weights_count_in_splits_and_in_their_order(form, strategy):
    assert_same_as_naive(blobs(), form, 7, 3, np.random.default_rng(0).choice([0, 0.513, 3], 600), strategy)


@forms
def test_a_heavy_row_that_changes_sides_leaves_no_trace(form):
    X, weights = np.c_[[0.1, 0.2, 0.6, 4.4, 5, 9]], np.array([1, 1, 1, 1e17, 1e20, 1])
    model = BisectingKMeans(2, init=lambda *_, **__: [[4], [5.5]], tol=0).fit(form(X), sample_weight=weights)
    assert model.inertia_ == pytest.approx(bisect(X, weights, 2, lambda _: [[4], [5.5]], 9)[2])


def test_large_rows_that_are_copied_and_threaded_give_the_textbook_tree(monkeypatch):
    X, results = blobs(50_000, 32), []
    assert_same_as_naive(X, np.asarray, 5, 2, np.random.default_rng(0).random(len(X)))
    for threads in "21":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(BisectingKMeans(5, random_state=0).fit(X).cluster_centers_)
    np.testing.assert_array_equal(*results)


@forms
@pytest.mark.parametrize("options", [{}, {"init": "k-means++", "n_init": 3}, {"bisecting_strategy": "largest_cluster"}])
def test_unrefined_it_grows_the_same_tree_as_scikit_learn(form, options):
    X, new = form(blobs()), form(blobs(100, groups=3))
    ours = BisectingKMeans(10, random_state=0, tol=0, refine=False, **options).fit(X)
    theirs = sklearn.cluster.BisectingKMeans(10, random_state=0, tol=0, **options).fit(X)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_array_equal(ours.predict(new), theirs.predict(new))
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)


@forms
def test_refining_trades_a_poor_split_for_a_good_one(form):
    rng = np.random.default_rng(0)
    X = np.r_[rng.normal(size=(300, 20)), 30 + rng.normal(size=(40, 20)) / 9 + np.repeat([[-1], [1]], 20, axis=0)]
    plain, refined = (BisectingKMeans(3, random_state=0, refine=refine).fit(form(X)) for refine in (False, True))
    assert sorted(np.bincount(refined.labels_)) == [20, 20, 300]
    assert refined.inertia_ < plain.inertia_
    assert refined.inertia_ == pytest.approx(((X - refined.cluster_centers_[refined.labels_]) ** 2).sum())
    np.testing.assert_array_equal(refined.predict(form(X)), refined.labels_)


@forms
@pytest.mark.parametrize("strategy", ["biggest_inertia", "largest_cluster"])
@pytest.mark.parametrize("seed", range(3))
def test_k_distinct_rows_give_k_clusters(form, strategy, seed):
    X = np.repeat([[0.1, 0], [0.7, 1], [1 / 3, 5], [9, 0]], [60, 30, 1, 2], axis=0)
    model = BisectingKMeans(4, bisecting_strategy=strategy, random_state=seed).fit(form(X))
    np.testing.assert_array_equal(model.cluster_centers_[model.labels_], X)
    assert model.inertia_ == 0


def test_a_tree_deeper_than_the_recursion_limit_is_grown_and_walked():
    X = np.diag(1.2 ** np.arange(1100))
    model = BisectingKMeans(1100, init="farthest", max_iter=1).fit(csr_array(X))
    assert len(set(model.labels_)) == 1100
    np.testing.assert_array_equal(model.predict(csr_array(X)), model.labels_)


def test_one_cluster_is_the_weighted_mean():
    model = BisectingKMeans(1).fit([[0], [4]], sample_weight=[3, 1])
    assert (model.cluster_centers_.tolist(), model.inertia_, model.predict([[7]]).tolist()) == ([[1]], 12, [0])
