"""What is particular to sparse rows. The contract suite runs on them too, but with no zeros."""

import tracemalloc

import numpy as np
import pytest
import sklearn.cluster
from naive import kmeans as naive
from naive.variants import documents, with_offset
from scipy.sparse import csr_array, csr_matrix

from leiju import BisectingKMeans, KMeans, MiniBatchKMeans
from leiju.backends.local.sparse import SparseRows
from leiju.centroid.lloyd import StopRule, lloyd
from leiju.centroid.seeding import plusplus

ESTIMATORS = [KMeans, MiniBatchKMeans, BisectingKMeans]


@pytest.mark.parametrize("k", [2, 9, 21, 43])
@pytest.mark.parametrize("form", ["plain", "spherical", "weighted", "tiny weights", "offset"])
def test_a_long_run_follows_the_textbook(k, form):
    X, spherical = with_offset(documents()) if form == "offset" else documents(), form == "spherical"
    weights = np.random.default_rng(0).choice([0, 0.5, 3], len(X)) if "weight" in form else None
    weights = weights * 1e-200 if form == "tiny weights" else weights
    start = X[: 4 * k].reshape(k, 4, -1).mean(axis=1) + 1e-3
    rows = SparseRows(csr_array(X), weights, spherical)
    fit = lloyd(rows, rows.place(start), StopRule(12))
    labels, centres, cost = naive.lloyd(X, start, 12, weights, spherical)
    np.testing.assert_array_equal(rows.labels(), labels)
    np.testing.assert_allclose(rows.fetch(fit.centres), centres, rtol=1e-12)
    np.testing.assert_allclose(
        rows.distances(),
        naive.squared_distances(rows.take(np.arange(len(X))), centres).min(1),
        atol=1e-5 if form == "offset" else 1e-12,
    )
    assert fit.tally.cost == pytest.approx(cost, rel=1e-7 if form == "offset" else 1e-11, abs=0)


def test_sums_that_are_kept_across_splits_and_merges_stay_true():
    X, rng = documents(), np.random.default_rng(0)
    rows, means = SparseRows(csr_array(X)), X[:5]
    for k in [5, 7, 5, 8, 11, 4, 6]:
        start = np.r_[means[:k], X[rng.choice(len(X), max(k - len(means), 0), replace=False)] * 0.3]
        fit = lloyd(rows, rows.place(start), StopRule(2))
        labels, centres, cost = naive.lloyd(X, start, 2)
        means = naive.means(X, np.ones(len(X)), labels, centres)
        np.testing.assert_array_equal(rows.labels(), labels)
        np.testing.assert_allclose(rows.census().means, means, atol=1e-13)
        assert (fit.tally.cost, fit.tally.shift) == pytest.approx(
            (cost, ((means - centres) ** 2).sum()), rel=1e-9, abs=1e-12
        )
        assert rows.variance() == pytest.approx(X.var(axis=0).mean(), rel=1e-11)


def test_a_tie_with_running_sums_goes_to_the_first_centre():
    X = np.array([[0.0, 1], [2, 1], [3, 1], [3, 1], [0, 90], [0, -90]])
    rows = SparseRows(csr_array(X))
    tally = rows.assign(rows.assign(rows.place([[3.5, 1], [1, 1], [0, 80], [0, -80]])).centres)
    assert (rows.labels().tolist(), tally.moved, tally.cost) == ([1, 0, 0, 0, 2, 3], 1, 2)


def test_seeding_with_an_offset_picks_the_textbook_rows():
    X = with_offset(documents())
    chosen = plusplus(SparseRows(csr_array(X)), 8, np.random.RandomState(0), 3)
    np.testing.assert_array_equal(chosen, naive.kmeans_plusplus(X, 8, np.random.RandomState(0), 3))


def test_it_takes_the_same_steps_as_scikit_learn():
    X = csr_matrix(documents(3000, 2000))
    ours, theirs = (
        module(12, init=X[:12].toarray() * 0.1, tol=0).fit(X) for module in (KMeans, sklearn.cluster.KMeans)
    )
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    assert ours.n_iter_ == theirs.n_iter_


def scrambled(X, repeats):
    """The same matrix with each row's columns reversed, or else with every entry split in two."""
    X = csr_array(X)
    if repeats:
        return csr_array((X.data.repeat(2) / 2, X.indices.repeat(2), 2 * X.indptr), X.shape)
    order = np.lexsort((-X.indices, X.tocoo().row))
    return csr_array((X.data[order], X.indices[order].astype(np.int64), X.indptr.astype(np.int64)), X.shape)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("repeats", [False, True])
def test_unsorted_and_repeated_entries_are_read_and_left_alone(estimator, repeats):
    X = documents()
    given, expected = scrambled(X, repeats), estimator(5, random_state=0).fit(csr_array(X))
    model = estimator(5, random_state=0).fit(given)
    assert model.inertia_ == pytest.approx(expected.inertia_, rel=0.02)
    assert model.inertia_ == pytest.approx(((X - model.cluster_centers_[model.labels_]) ** 2).sum(), rel=1e-10)
    np.testing.assert_array_equal(model.predict(given), model.labels_)
    np.testing.assert_array_equal(given.indices, scrambled(X, repeats).indices)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_few_distinct_rows_end_with_no_inertia(estimator):
    X = scrambled(np.r_[with_offset(documents(3)), np.zeros((1, 301))].repeat(9, axis=0), repeats=False)
    with pytest.warns(UserWarning, match=r"distinct clusters \(4\)"):
        model = estimator(6, random_state=0).fit(X)
    assert model.inertia_ < 1e-9


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_matrix_with_no_entries_is_one_cluster(estimator):
    model = estimator(1).fit(csr_array((5, 3)))
    assert (model.labels_.tolist(), model.inertia_, model.cluster_centers_.tolist()) == ([0] * 5, 0, [[0, 0, 0]])


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_wide_matrix_is_never_made_dense_and_threads_change_no_byte(estimator, monkeypatch):
    rng, shape = np.random.default_rng(0), (30_000, 20_000)
    X = csr_array((rng.random(900_000), (np.arange(900_000) // 30, rng.zipf(1.3, 900_000) % shape[1])), shape)
    results = [estimator(4, max_iter=3, random_state=0).fit(X).cluster_centers_]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    tracemalloc.start()
    results.append(estimator(4, max_iter=3, random_state=0).fit(X).cluster_centers_)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < shape[0] * shape[1] // 10
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_bad_entry_is_named(metric):
    X = csr_array(documents())
    X.data[X.indptr[7]] = np.nan
    with pytest.raises(ValueError, match="NaN, first at row 7"):
        KMeans(3, metric=metric).fit(X)
    X.indices[0] = X.shape[1]
    with pytest.raises(ValueError, match="column index outside"):
        KMeans(3, metric=metric).fit(X)
