import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.cluster
from naive import kmeans as naive
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import KMeans, k_means, kmeans_plusplus


def blobs(rows=600, columns=5, groups=8, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)) + 1.5 * rng.normal(size=(groups, columns))[rng.integers(groups, size=rows)]


def col(*values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize("limits", [{}, {"tol": 0}, {"tol": 0.02}, {"max_iter": 1}, {"max_iter": 3}])
@pytest.mark.parametrize("seed", range(3))
def test_plain_lloyd_takes_scikit_learns_steps(limits, seed):
    X = blobs(seed=seed)
    ours, theirs = (kind(8, init=X[:8], n_init=1, **limits).fit(X) for kind in (KMeans, sklearn.cluster.KMeans))
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-6)
    assert (ours.n_iter_, ours.labels_.dtype) == (theirs.n_iter_, theirs.labels_.dtype)
    assert (ours.inertia_, ours.score(X[:50])) == pytest.approx((theirs.inertia_, theirs.score(X[:50])), rel=1e-12)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_without_refinement_a_seed_gives_scikit_learns_answer(init):
    X, weights = blobs(), np.random.default_rng(0).random(600)
    options = {"init": init, "n_init": 3, "tol": 0, "random_state": 5, "sample_weight": weights}
    ours, theirs = k_means(X, 6, refine=False, **options), sklearn.cluster.k_means(X, 6, **options)
    np.testing.assert_array_equal(ours[1], theirs[1])


def test_the_random_start_draws_scikit_learns_rows():
    X, expected = blobs(30), np.random.RandomState(0).choice(30, 25, replace=False, p=np.full(30, 1 / 30))
    model = KMeans(25, init="random", n_init=1, history=True, random_state=0).fit(X)
    np.testing.assert_array_equal(model.history_[0].centres, X[expected])


def test_kmeans_plusplus_picks_scikit_learns_rows():
    ours, theirs = (pick(blobs(), 20, random_state=1) for pick in (kmeans_plusplus, sklearn.cluster.kmeans_plusplus))
    np.testing.assert_array_equal(ours[0], theirs[0])
    np.testing.assert_array_equal(ours[1], theirs[1])


def test_scikit_learns_parameters_are_all_there_with_their_defaults():
    ours, theirs = (list(inspect.signature(kind).parameters.values()) for kind in (KMeans, sklearn.cluster.KMeans))
    assert [(p.name, p.default) for p in ours[: len(theirs)]] == [(p.name, p.default) for p in theirs]


@pytest.mark.parametrize(
    ("limits", "reason"),
    [({}, "labels"), ({"tol": 0.05}, "tol"), ({"sse_tol": 0.01}, "sse"), ({"max_iter": 2}, "max_iter")],
)
def test_the_stop_reason_and_history_are_true(limits, reason):
    X = blobs()
    model = KMeans(8, init=X[:8], history=True, **{"tol": 0, **limits}).fit(X)
    assert model.stop_reason_ == reason
    for steps, (centres, sse) in enumerate(model.history_):
        _, expected_centres, expected_sse = naive.lloyd(X, X[:8], steps)
        np.testing.assert_allclose(centres, expected_centres, atol=1e-12)
        assert sse == pytest.approx(expected_sse)
    np.testing.assert_array_equal(model.history_[-1].centres, model.cluster_centers_)
    assert not hasattr(model.set_params(history=False).fit(X), "history_")


def test_cosine_is_spherical_k_means():
    X = blobs() * np.random.default_rng(0).lognormal(size=(600, 1))
    model = KMeans(4, init=X[:4], metric="cosine", max_iter=5, tol=0).fit(X)
    labels, centres, _ = naive.lloyd(X, X[:4], 5, spherical=True)
    np.testing.assert_array_equal(model.predict(3 * X), labels)
    np.testing.assert_allclose(model.transform(X), cdist(X, centres, "cosine"), atol=1e-12)
    assert model.inertia_ == pytest.approx(cdist(X, centres, "cosine").min(axis=1).sum())


def test_the_farthest_start_is_the_textbooks():
    X = blobs(40)
    chosen = [cdist(X, [X.mean(axis=0)]).argmax()]
    while len(chosen) < 5:
        chosen.append(cdist(X, X[chosen]).min(axis=1).argmax())
    np.testing.assert_array_equal(KMeans(5, init="farthest", history=True).fit(X).history_[0].centres, X[chosen])


def test_a_callable_start_is_called_for_each_restart():
    X, calls = blobs(), []
    KMeans(3, init=lambda rows, k, random_state: calls.append(k) or rows[random_state.choice(600, k)], n_init=4).fit(X)
    assert calls == [3] * 4


@pytest.mark.parametrize("refine", [False, True])
def test_more_starts_never_give_a_higher_sse(refine):
    costs = [KMeans(30, n_init=n, refine=refine, random_state=3).fit(blobs()).inertia_ for n in (1, 3, 20)]
    assert costs == sorted(costs, reverse=True) and costs[0] > costs[-1]


def test_a_bad_start_leaves_no_cluster_empty():
    X = col(1, 3, 3, 3, 5, 1)
    for max_iter in (1, 300):
        model = KMeans(3, init=col(4, -1, -2), max_iter=max_iter).fit(X)
        assert model.inertia_ == 0
        np.testing.assert_array_equal(model.cluster_centers_[model.labels_], X)


@pytest.mark.parametrize("init", ["k-means++", "random", "farthest"])
def test_too_few_distinct_rows_warn(init):
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(2\)"):
        assert KMeans(3, init=init).fit(col(0.1, 0.1, 0.1, 7, 7)).inertia_ == 0


def test_long_sums_lose_nothing():
    X = np.tile(np.float32([[0.1], [-0.1]]), (1_000_000, 1))
    assert KMeans(1).fit(X).inertia_ == pytest.approx(2e6 * float(X[0, 0]) ** 2, rel=1e-12)


def test_weights_equal_repeated_rows_from_seeding_to_refinement():
    X, weights = blobs(), np.random.default_rng(0).integers(4, size=600)
    weighted = KMeans(9, random_state=0).fit(X, sample_weight=weights)
    repeated = KMeans(9, random_state=0).fit(X.repeat(weights, axis=0))
    np.testing.assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_, atol=1e-10)


FORMS = [np.asfortranarray, np.ndarray.tolist, pd.DataFrame, pl.DataFrame, sparse.csr_array, sparse.coo_matrix]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_input_gives_one_answer(form):
    X = blobs()
    model, expected = KMeans(5, random_state=0).fit(form(X)), KMeans(5, random_state=0).fit(X)
    np.testing.assert_array_equal(model.predict(form(X)), expected.labels_)
    np.testing.assert_allclose(model.cluster_centers_, expected.cluster_centers_, atol=1e-10)


def test_it_fits_in_a_pipeline_with_named_columns():
    frame = pd.DataFrame(blobs(), columns=list("abcde"))
    pipeline = make_pipeline(StandardScaler(), KMeans(2, random_state=0)).set_output(transform="pandas").fit(frame)
    assert list(pipeline.transform(frame).columns) == ["kmeans0", "kmeans1"]
    with pytest.raises(ValueError, match="feature names"):
        pipeline[-1].predict(frame[list("edcba")])


def test_float32_keeps_its_type_and_changed_centres_are_used():
    X = blobs().astype(np.float32)
    model = KMeans(4, random_state=0).fit(X)
    assert model.cluster_centers_.dtype == model.transform(X).dtype == np.float32
    model.cluster_centers_ = model.cluster_centers_[::-1]
    np.testing.assert_array_equal(model.predict(X), 3 - model.labels_)
    model.cluster_centers_ = model.cluster_centers_[:, :2]
    with pytest.raises(ValueError, match="cluster_centers_ is"):
        model.predict(X)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"n_clusters": 4}, col(1, 2, 3), "n_samples=3 should be >= n_clusters=4"),
        ({"n_clusters": 0}, col(1, 2, 3), "n_clusters"),
        ({"init": col(1, 2, 3)}, col(1, 2, 3), "does not match the number of clusters 2"),
        ({"init": col(1, np.nan)}, col(1, 2, 3), "NaN"),
        ({"metric": "manhattan"}, col(1, 2, 3), "use KMedoids"),
        ({"metric": "hamming"}, col(1, 2, 3), "use KModes"),
        ({}, col(1, np.nan, 3), "NaN, first at row 1, column 0"),
        ({}, col(1, 2, 3) * 1e200, "too large"),
        ({}, col(1, 2, 3) * 1e-200, "too small"),
    ],
)
def test_misuse_gets_a_message(options, X, message):
    with pytest.raises(ValueError, match=message):
        KMeans(**{"n_clusters": 2, **options}).fit(X)


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError):
        KMeans().predict(col(1))


def expected_failures(_):
    reason = "it shuffles the weighted rows, which changes the draws; scikit-learn's KMeans fails it too"
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([KMeans(), KMeans(2, outliers=True)], expected_failed_checks=expected_failures)
def test_the_estimator_checks_pass(estimator, check):
    check(estimator)
