import warnings

import numpy as np
import pytest
from naive import fuzzy as naive
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from leiju import FuzzyCMeans


def blobs(rows=150, columns=3, groups=4):
    return make_blobs(rows, columns, centers=groups, cluster_std=2.0, random_state=0)[0]


def assert_same_as_naive(X, k, m, weights=None):
    start, counts = X[:k] + 0.1 * X.std(), np.ones(len(X)) if weights is None else weights
    model = FuzzyCMeans(k, m=m, init=start, max_iter=4, tol=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X, sample_weight=weights)
    centres = naive.fuzzy_c_means(X, start, m, 4, counts)
    memberships = naive.memberships(X, centres, m)
    np.testing.assert_allclose(model._centres(), centres, rtol=1e-9, atol=1e-10 * X.std())
    np.testing.assert_allclose(model.membership_, memberships, rtol=1e-8, atol=1e-200)
    np.testing.assert_array_equal(model.labels_, memberships.argmax(axis=1))
    np.testing.assert_array_equal(model.predict_proba(X), model.membership_)
    assert model.objective_ == pytest.approx(naive.objective(X, centres, m, counts), rel=1e-10, abs=0)
    assert model.score(X, sample_weight=weights) == -model.objective_
    assert model.partition_coefficient_ == pytest.approx(np.average((memberships**2).sum(axis=1), weights=counts))


@pytest.mark.parametrize("m", [1.01, 1.25, 1.5, 1.7, 2, 3, 4.2, 12])
def test_any_fuzzifier_follows_the_textbook(m):
    assert_same_as_naive(blobs(), 5, m)


@pytest.mark.parametrize(("rows", "columns", "k"), [(3, 1, 1), (31, 1, 2), (64, 8, 8), (97, 9, 17), (50, 70, 3)])
def test_any_size_follows_the_textbook(rows, columns, k):
    assert_same_as_naive(blobs(rows, columns), k, 1.8)


@pytest.mark.parametrize("change", [lambda X: X.astype(np.float32), lambda X: X * 1e-100, lambda X: X * 1e100])
def test_any_scale_follows_the_textbook(change):
    assert_same_as_naive(change(blobs()), 4, 1.7)


def test_weights_count_and_zero_weights_do_not():
    assert_same_as_naive(blobs(), 4, 2, np.random.default_rng(0).choice([0, 0.5, 3], 150))


@pytest.mark.parametrize("m", [1.6, 2])
def test_it_takes_the_same_steps_as_scikit_fuzzy(m):
    cmeans, X = pytest.importorskip("skfuzzy").cmeans, blobs(20_000, 8, 12)
    start = FuzzyCMeans(12, m=m, max_iter=1, random_state=0).fit(X)
    centres, memberships, *_, coefficient = cmeans(X.T, 12, m, 0, 5, init=start.membership_.T)
    model = FuzzyCMeans(12, m=m, init=start.cluster_centers_, max_iter=5, tol=0).fit(X)
    np.testing.assert_allclose(model.cluster_centers_, centres, atol=1e-10)
    np.testing.assert_allclose(model.membership_, memberships.T, atol=1e-10)
    assert model.partition_coefficient_ == pytest.approx(coefficient)


@pytest.mark.parametrize("m", [1.3, 2, 30])
def test_a_row_on_a_centre_belongs_to_it_wholly(m):
    X = np.repeat([[0.1, 1], [0.7, 5], [9, 1 / 3]], 7, axis=0)
    model = FuzzyCMeans(3, m=m, random_state=0).fit(X)
    np.testing.assert_array_equal(model.membership_, np.eye(3)[model.labels_])
    assert (model.objective_, model.partition_coefficient_, model.converged_) == (0, 1, True)


def test_a_row_on_two_centres_is_shared_equally():
    with pytest.warns(ConvergenceWarning, match="distinct clusters"):
        model = FuzzyCMeans(3, init=[[0], [0], [4]]).fit([[0], [0], [4]])
    assert model.membership_.tolist() == [[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0, 1]]


@pytest.mark.parametrize(("start", "m"), [([4, -1, -2], 2), ([3, 3, 3], 2), ([2, 4, 1e6], 1.01)])
def test_a_bad_start_still_fills_every_cluster(start, m):
    model = FuzzyCMeans(3, m=m, init=np.c_[start]).fit(np.c_[[1.0, 3, 3, 3, 5, 1]])
    np.testing.assert_allclose(np.sort(model.cluster_centers_.ravel()), [1, 3, 5], atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_many_groups_in_many_columns_are_found(seed):
    X, truth = make_blobs(200, 30, centers=20, center_box=(-50, 50), random_state=seed)
    model = FuzzyCMeans(20, random_state=seed).fit(X)
    assert (adjusted_rand_score(truth, model.labels_), model.m_) == (1, 2)


def test_the_default_fuzzifier_falls_until_the_centres_stay_apart():
    X, truth = make_blobs(600, 100, centers=6, center_box=(-1.2, 1.2), random_state=0)
    with pytest.warns(ConvergenceWarning, match="coincide with others at m=2"):
        FuzzyCMeans(6, m=2, random_state=0).fit(X)
    model = FuzzyCMeans(6, random_state=0).fit(X)
    assert model.m_ < 2
    assert pdist(model.cluster_centers_).min() > 3
    assert adjusted_rand_score(truth, model.labels_) > 0.99


@pytest.mark.parametrize("init", ["k-means++", "random", "farthest"])
def test_no_named_start_sticks_to_a_row(init):
    X = blobs(400, 6, 8)
    model = FuzzyCMeans(8, m=3, init=init, max_iter=1, random_state=0).fit(X)
    assert model.membership_.max() < 0.9


def test_more_starts_never_give_a_higher_objective():
    X = make_blobs(300, centers=12, cluster_std=0.2, random_state=0)[0]
    models = ([FuzzyCMeans(12, m=1.5, init="random", n_init=n, random_state=s) for s in range(4)] for n in (1, 6))
    one, many = (np.array([model.fit(X).objective_ for model in group]) for group in models)
    assert (many <= one).all() and (many < one).any()


def test_a_run_that_was_cut_short_says_so():
    cut, whole = (FuzzyCMeans(6, max_iter=steps, random_state=0).fit(blobs()) for steps in (2, 1000))
    assert (cut.n_iter_, cut.converged_, whole.converged_) == (2, False, True)


def test_the_bytes_are_the_same_on_one_thread(monkeypatch):
    X, results = blobs(40_000, 5), []
    for threads in "21":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(FuzzyCMeans(9, m=1.7, max_iter=3, random_state=0).fit(X).membership_)
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize(("m", "message"), [(1, "'m' parameter"), (0.5, "'m' parameter"), (1000, "too large")])
def test_a_fuzzifier_out_of_range_is_named(m, message):
    with pytest.raises(ValueError, match=message):
        FuzzyCMeans(4, m=m).fit(blobs())


@pytest.mark.parametrize(("bad", "message"), [(np.nan, "NaN"), (np.inf, "infinity"), (1e200, "too large")])
@pytest.mark.parametrize("method", ["predict_proba", "score"])
def test_bad_new_rows_are_named(bad, message, method):
    model = FuzzyCMeans(2, random_state=0).fit(blobs())
    with pytest.raises(ValueError, match=message):
        getattr(model, method)([[0, 0, 0], [0, bad, 0]])


def test_sparse_rows_are_refused():
    with pytest.raises(TypeError, match="dense data is required"):
        FuzzyCMeans(2).fit(csr_array(blobs()))
