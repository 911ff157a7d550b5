"""The k-means family and fuzzy c-means give, on partitions, the answers that they give in memory."""

import numpy as np
import pytest
from cuts import as_dask, as_dask_frame, blobs
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import leiju

X = blobs()
WEIGHTS = np.random.default_rng(1).choice([0, 0.5, 1, 4], len(X))
PARALLEL = {"init": "k-means||", "random_state": 0}
MODELS = {
    "given start": leiju.KMeans(7, init=X[:7], tol=0),
    "k-means||, refined": leiju.KMeans(9, **PARALLEL),
    "cosine": leiju.KMeans(5, metric="cosine", **PARALLEL),
    "farthest": leiju.KMeans(4, init="farthest"),
    "hierarchical": leiju.KMeans(4, init="hierarchical", random_state=0),
    "sample": leiju.KMeans(6, sample_size=300, random_state=0),
    "sample, continued": leiju.KMeans(6, sample_size=0.1, assign="continue", random_state=0),
    "mini-batch": leiju.MiniBatchKMeans(6, batch_size=100, reassignment_ratio=0, random_state=0),
    "mini-batch of all": leiju.MiniBatchKMeans(6, batch_size=5000, random_state=0),
    "bisecting": leiju.BisectingKMeans(5, init="farthest"),
    "fuzzy": leiju.FuzzyCMeans(5, init=X[:5] + 0.1, max_iter=15),
}


def assert_alike(ours, local):
    np.testing.assert_array_equal(np.asarray(ours.labels_), local.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, local.cluster_centers_, rtol=1e-9, atol=1e-10)
    assert ours.inertia_ == pytest.approx(local.inertia_, rel=1e-9)
    assert getattr(ours, "n_iter_", None) == getattr(local, "n_iter_", None)


@pytest.mark.parametrize(
    ("cut", "weights"),
    [("streamed", None), ("streamed", WEIGHTS), ("on workers", WEIGHTS), ("dask in this process", None)],
    indirect=["cut"],
)
@pytest.mark.parametrize("name", MODELS)
def test_a_fit_equals_the_local_one(cut, name, weights):
    ours, local = (clone(MODELS[name]).fit(rows, sample_weight=weights) for rows in (cut(X), X))
    assert_alike(ours, local)
    assert ours.score(cut(X), sample_weight=weights) == pytest.approx(local.score(X, sample_weight=weights), rel=1e-9)


@pytest.mark.parametrize("kind", [leiju.KMeans, leiju.BisectingKMeans])
def test_random_starts_are_the_local_ones(cut, kind):
    assert_alike(*(kind(4, init="random", n_init=2, random_state=3).fit(rows) for rows in (cut(X), X)))


def test_the_default_start_is_the_parallel_one_and_as_good_as_the_local_default(cut):
    model = leiju.KMeans(20, random_state=0).fit(cut(X))
    assert_alike(model, leiju.KMeans(20, **PARALLEL).fit(X))
    assert model.inertia_ < 1.02 * leiju.KMeans(20, random_state=0).fit(X).inertia_


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_no_start_lands_on_a_row_without_weight(cut, init):
    rows, weights = np.r_[X, X[:500] + 1e4], np.r_[np.ones(len(X)), np.zeros(500)]
    model = leiju.KMeans(6, init=init, n_init=1, max_iter=1, history=True, random_state=0)
    assert model.fit(cut(rows), sample_weight=weights).history_[0].centres.max() < 100


def test_rare_rows_among_copies_get_clusters(cut):
    rows = np.repeat(np.arange(12.0), [3000, *[1] * 11])[:, None]
    assert leiju.KMeans(12, random_state=0).fit(cut(rows)).inertia_ == 0
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(12\)"):
        leiju.KMeans(13, random_state=0).fit(cut(rows))


def test_memberships_equal_the_local_ones(cut):
    ours, local = (clone(MODELS["fuzzy"]).fit(rows, sample_weight=WEIGHTS) for rows in (cut(X), X))
    np.testing.assert_allclose(np.asarray(ours.membership_), local.membership_, atol=1e-9)
    assert ours.partition_coefficient_ == pytest.approx(local.partition_coefficient_)
    assert ours.objective_ == pytest.approx(local.objective_)


def test_fuzzy_c_means_finds_its_own_start(cut):
    ours, local = (leiju.FuzzyCMeans(6, random_state=0).fit(rows) for rows in (cut(X), X))
    assert ours.objective_ == pytest.approx(local.objective_, rel=1e-4)


def test_the_functions_and_clean_up_work_too(cut):
    np.testing.assert_array_equal(*(leiju.kmeans_plusplus(rows, 4, random_state=0)[1] for rows in (cut(X), X)))
    assert leiju.k_means(cut(X), 6, **PARALLEL)[2] == pytest.approx(leiju.k_means(X, 6, **PARALLEL)[2])
    model = clone(MODELS["given start"]).fit(X)
    assert_alike(*(model.clean_up(rows, drop=[1], min_distance=3) for rows in (cut(X), X)))


def test_a_bad_value_is_named_by_its_row_among_all(cut):
    rows = X.copy()
    rows[2500, 3] = np.nan
    with pytest.raises(ValueError, match="NaN, first at row 2500, column 3"):
        leiju.KMeans(3).fit(cut(rows))


@pytest.mark.parametrize(
    ("weights", "message"), [(-WEIGHTS, "Negative"), (0 * WEIGHTS, "zero"), (WEIGHTS[1:], "shape")]
)
def test_impossible_weights_are_refused(cut, weights, message):
    with pytest.raises(ValueError, match=message):
        leiju.KMeans(3).fit(cut(X), sample_weight=weights)


@pytest.mark.parametrize("on_workers", [True, False])
def test_a_data_frame_with_a_column_of_weights(request, on_workers):
    if on_workers:
        request.getfixturevalue("client")
    frame = pytest.importorskip("pandas").DataFrame(np.c_[X, WEIGHTS], columns=[*"abcd", "w"]).astype({"a": int})
    lazy, names = as_dask_frame(frame), [*"abcd"]
    ours, local = (leiju.KMeans(6, **PARALLEL).fit(each[names], sample_weight=each.w) for each in (lazy, frame))
    assert_alike(ours, local)
    assert ours.labels_.shape == (len(X),) and list(ours.feature_names_in_) == names
    with pytest.raises(ValueError, match="feature names"):
        ours.predict(lazy[names[::-1]])


def test_chunks_of_columns_unknown_sizes_and_float32(client):
    lazy, rows = as_dask(X.astype(np.float32)).rechunk({1: 3}), X.astype(np.float32)
    ours, local = (leiju.KMeans(6, **PARALLEL).fit(each[each[:, 0] > -2]) for each in (lazy, rows))
    assert_alike(ours, local)
    assert ours.cluster_centers_.dtype == np.float32
