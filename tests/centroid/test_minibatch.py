import pickle

import numpy as np
import pytest
import sklearn.cluster
from naive.kmeans import squared_distances
from naive.variants import documents, take_in, with_offset
from scipy.sparse import csr_array
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from leiju import MiniBatchKMeans

forms = pytest.mark.parametrize("form", [np.asarray, csr_array])


def blobs(rows=2000, groups=8):
    return make_blobs(rows, 5, centers=groups, cluster_std=2.0, random_state=0)[0]


@forms
@pytest.mark.parametrize("change", [np.asarray, with_offset, np.float32, lambda X: X * 1e140, lambda X: X * 1e-135])
def test_batches_move_centres_as_in_the_textbook(form, change):
    X, weights = change(documents()), np.random.default_rng(0).choice([0, 0.5, 3e11], 400)
    centres, counts = X[:33].astype(float).reshape(11, 3, -1).mean(axis=1), np.zeros(11)
    model = MiniBatchKMeans(11, init=centres, reassignment_ratio=0)
    for batch in np.split(np.arange(400), [15, 16, 100, 250]):
        weights[batch[0]] = 1
        model.partial_fit(form(X[batch]), sample_weight=weights[batch])
        centres, counts = take_in(X[batch], weights[batch], centres, counts)
        np.testing.assert_allclose(model._centres(), centres, rtol=1e-9, atol=1e-13 * np.median(X[X > 0]))
        distances = squared_distances(X[batch], model._centres())
        np.testing.assert_array_equal(model.labels_, distances.argmin(axis=1))
        assert model.inertia_ == pytest.approx(weights[batch] @ distances.min(axis=1), rel=1e-9, abs=0)
    assert (model.n_steps_, model.cluster_centers_.dtype) == (5, X.dtype)


@forms
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"init": "random", "batch_size": 64},
        {"batch_size": 100, "reassignment_ratio": 0.6, "max_iter": 2, "max_no_improvement": None},
        {"batch_size": 100, "tol": 0.01, "init_size": 500, "n_init": 4},
        {"batch_size": 200, "compute_labels": False},
    ],
)
def test_unrefined_it_takes_the_same_steps_as_scikit_learn(form, options):
    X, weights = form(blobs()), np.random.default_rng(0).uniform(0.5, 2, 2000) if len(options) == 2 else None
    ours = MiniBatchKMeans(12, random_state=1, refine=False, **options).fit(X, sample_weight=weights)
    theirs = sklearn.cluster.MiniBatchKMeans(12, random_state=1, **options).fit(X, sample_weight=weights)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-9)
    assert (ours.n_steps_, ours.n_iter_, ours.inertia_) == (
        theirs.n_steps_,
        theirs.n_iter_,
        pytest.approx(theirs.inertia_),
    )
    assert hasattr(ours, "labels_") == hasattr(theirs, "labels_")


@forms
def test_unrefined_partial_fit_takes_the_same_steps_as_scikit_learn(form):
    options = {"n_clusters": 12, "random_state": 0, "reassignment_ratio": 0.3}
    ours, theirs = MiniBatchKMeans(refine=False, **options), sklearn.cluster.MiniBatchKMeans(**options)
    for batch in map(form, np.split(blobs(), 20)):
        ours = pickle.loads(pickle.dumps(ours.partial_fit(batch)))
        np.testing.assert_allclose(ours.cluster_centers_, theirs.partial_fit(batch).cluster_centers_, atol=1e-9)
        np.testing.assert_array_equal(ours.labels_, theirs.labels_)


@pytest.mark.parametrize("seed", range(3))
def test_by_default_every_clear_group_is_found(seed):
    grid = np.indices((6, 6)).reshape(2, -1).T
    X, truth = make_blobs(10_000, centers=grid, cluster_std=0.12, random_state=seed)
    assert adjusted_rand_score(truth, MiniBatchKMeans(36, random_state=seed).fit_predict(X)) > 0.99


def test_rows_of_no_weight_are_as_good_as_absent():
    X, weights = blobs(), np.random.default_rng(0).choice([0, 1, 2.5], 2000)
    X[weights == 0] += 1e3
    masked = MiniBatchKMeans(8, batch_size=100, random_state=0).fit(X, sample_weight=weights)
    absent = MiniBatchKMeans(8, batch_size=100, random_state=0).fit(X[weights > 0], sample_weight=weights[weights > 0])
    np.testing.assert_allclose(masked.cluster_centers_, absent.cluster_centers_, rtol=1e-12)


@forms
def test_a_bad_start_still_fills_every_cluster(form):
    model = MiniBatchKMeans(3, init=[[4], [-1], [-2]], reassignment_ratio=0, random_state=0)
    assert len(set(model.fit_predict(form(np.c_[[1.0, 3, 3, 3, 5, 1]])))) == 3


def test_partial_fit_goes_on_from_fit_and_from_edited_centres():
    model = MiniBatchKMeans(2, random_state=0).fit([[0], [2], [10], [12]])
    steps, model.cluster_centers_ = model.n_steps_, np.array([[1.0], [50.0]])
    assert model.partial_fit([[50], [1]]).cluster_centers_.tolist() == [[1], [50]]
    assert model.n_steps_ == steps + 1
    with pytest.raises(ValueError, match="number of clusters or columns has changed"):
        model.set_params(n_clusters=3).partial_fit([[0], [1], [2]])


def test_a_bad_batch_leaves_the_model_as_it_was():
    model = MiniBatchKMeans(2, init=[[0], [9]]).partial_fit([[0], [8]])
    with pytest.raises(ValueError, match="NaN"):
        model.partial_fit([[1], [np.nan]])
    assert model.partial_fit([[1], [9]]).cluster_centers_.tolist() == [[0.5], [8.5]]


def test_without_labels_bad_values_are_still_noticed_and_fit_predict_works():
    X, model = blobs(), MiniBatchKMeans(3, batch_size=5, compute_labels=False, random_state=0)
    np.testing.assert_array_equal(model.fit_predict(X), model.predict(X))
    X[1234, 0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X)


def test_a_starting_sample_that_is_too_small_is_raised_with_a_warning():
    with pytest.warns(RuntimeWarning, match="init_size=2 should be larger than n_clusters=8"):
        assert len(set(MiniBatchKMeans(init_size=2, random_state=0).fit_predict(blobs()))) == 8


def test_a_callable_start_sees_the_sample_in_all_its_columns():
    shapes = []

    def start(X, k, random_state):
        shapes.append(X.shape)
        return X[:k].toarray()

    MiniBatchKMeans(3, init=start, init_size=20, random_state=0).fit(csr_array(documents()))
    assert shapes == [(20, 300)] * 3


def test_sparse_batches_give_the_same_whether_or_not_the_centres_are_read_between_them():
    X = documents() * np.linspace(1, 30, 400)[:, None]
    unread, read = (MiniBatchKMeans(9, reassignment_ratio=0.2, random_state=0) for _ in range(2))
    for number, batch in enumerate(np.split(X, 8)):
        unread.partial_fit(batch if number == 5 else csr_array(batch))
        centres = read.partial_fit(csr_array(batch)).cluster_centers_
        np.testing.assert_array_equal(unread.labels_, read.labels_)
    np.testing.assert_array_equal(unread.predict(X), read.predict(X))
    np.testing.assert_allclose(unread.cluster_centers_, centres, atol=1e-12)
