"""Outliers, samples, labelled rows and clean-up."""

import numpy as np
import pytest
from naive import kmeans as naive
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score
from sklearn.tree import DecisionTreeClassifier

from leiju import KMeans

CENTRES = np.array([[0, 0], [20, 0], [0, 20], [20, 20], [50, 10]], float)


def blobs(sizes=(200,) * 5, spreads=(1,) * 5, columns=2):
    groups, rng = np.repeat(np.arange(5), sizes), np.random.default_rng(0)
    noise = rng.normal(size=(len(groups), columns)) * np.array(spreads)[groups, None]
    return np.pad(CENTRES, [(0, 0), (0, columns - 2)])[groups] + noise, groups


def with_far_rows(X, count, reach, seed=0):
    """Rows in random directions from the middle, between `reach` and twice that many widths of the data away."""
    rng = np.random.default_rng(seed)
    away = naive.unit(rng.normal(size=(count, X.shape[1]))) * rng.uniform(reach, 2 * reach, (count, 1))
    return np.r_[X, X.mean(axis=0) + away * np.ptp(X, axis=0).max()]


def assert_figures_are_true(model, X):
    kept = model.labels_ >= 0
    assert model.inertia_ == pytest.approx(((X[kept] - model.cluster_centers_[model.labels_[kept]]) ** 2).sum())


@pytest.mark.parametrize("reach", [1, 30, 1e6])
@pytest.mark.parametrize("columns", [2, 20])
@pytest.mark.parametrize(
    "options", [{}, {"init": "random", "refine": False}, {"sample_size": 0.5, "assign": "continue"}]
)
def test_outliers_are_labelled_and_left_out_of_the_means(reach, columns, options):
    clean, groups = blobs(columns=columns)
    X = with_far_rows(clean, 30, reach)
    model = KMeans(5, outliers=True, random_state=0, **options).fit(X)
    assert adjusted_rand_score(model.labels_[:1000], groups) == 1 and (model.labels_[1000:] == -1).all()
    np.testing.assert_allclose(
        model.cluster_centers_, [X[model.labels_ == j].mean(axis=0) for j in range(5)], atol=1e-9
    )
    np.testing.assert_array_equal(model.predict(X), model.labels_)
    np.testing.assert_array_equal(model.outlier_scores_ > 6, model.labels_ == -1)
    np.testing.assert_allclose(model.outlier_score(X), model.outlier_scores_)
    assert model.score(X) == pytest.approx(-model.inertia_)
    assert_figures_are_true(model, X)


def test_outlier_scores_are_robust_standard_scores_of_the_distance():
    X, _ = blobs(sizes=(201,) * 5)
    model = KMeans(5, outliers=True, random_state=0).fit(X)
    distances = cdist(X[model.labels_ == 2], model.cluster_centers_)[:, 2]
    excess = distances - np.median(distances)
    np.testing.assert_allclose(
        model.outlier_scores_[model.labels_ == 2], excess / np.median(abs(excess)) / 1.4826, atol=1e-9
    )


def test_a_wide_or_small_cluster_is_not_taken_for_outliers():
    X, groups = blobs(sizes=(900, 900, 900, 60, 300), spreads=(1, 1, 1, 1, 3))
    assert adjusted_rand_score(KMeans(5, outliers=True, random_state=0).fit_predict(X), groups) == 1


@pytest.mark.parametrize(("sizes", "spreads"), [((500, 100), (0.1, 2)), ((2000, 40), (1, 1))])
def test_a_small_far_group_is_a_cluster(sizes, spreads):
    groups = np.repeat([0, 1], sizes)
    X = np.random.default_rng(0).normal(size=(len(groups), 2)) * np.take(spreads, groups)[:, None] + groups[:, None] * [
        50,
        0,
    ]
    assert adjusted_rand_score(KMeans(2, outliers=True, random_state=0).fit_predict(X), groups) > 0.99


def test_ordinary_rows_of_a_binary_table_are_no_outliers():
    labels = KMeans(2, outliers=True, random_state=0).fit_predict(np.random.default_rng(0).random((300, 5)) < 0.1)
    assert (labels == -1).mean() < 0.02 and labels.max() == 1


def test_outliers_among_identical_rows_are_found():
    X = np.r_[CENTRES.repeat(50, axis=0), [[500, 500]]]
    assert list(np.flatnonzero(KMeans(5, outliers=True, random_state=0).fit_predict(X) == -1)) == [250]


@pytest.mark.parametrize("reach", [0.7, 5])
@pytest.mark.parametrize("seed", range(3))
def test_s1_with_far_flung_rows_keeps_its_fifteen_clusters(shared, reach, seed):
    clean, groups = (np.loadtxt(shared / "benchmarks" / "sipu" / f"s1.{part}.gz") for part in ("data", "labels0"))
    labels = KMeans(15, outliers=True, random_state=seed).fit_predict(with_far_rows(clean, 100, reach, seed))
    assert (labels[5000:] == -1).mean() >= 0.95 and (labels[:5000] == -1).mean() < 0.01
    assert adjusted_rand_score(labels[:5000], groups) > 0.97


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("assign", ["nearest", "continue", DecisionTreeClassifier(max_depth=4, random_state=0)])
def test_a_sample_reaches_every_row_in_the_way_asked(form, assign):
    X, _ = blobs(spreads=(5,) * 5)
    model = KMeans(5, sample_size=100, assign=assign, tol=0, random_state=0).fit(form(X))
    sample, first = X[model.sample_indices_], KMeans(5, sample_size=100, tol=0, random_state=0).fit(X)
    centres, labels = first.cluster_centers_, naive.nearest(sample, first.cluster_centers_)
    np.testing.assert_allclose(centres, naive.means(sample, np.ones(100), labels, centres))
    if assign == "continue":
        expected = naive.lloyd(X, centres, 99)[0]
    else:
        expected = naive.nearest(X, centres) if assign == "nearest" else assign.fit(sample, labels).predict(X)
    np.testing.assert_array_equal(model.labels_, expected)
    np.testing.assert_array_equal(model.predict(form(X)), expected)
    assert_figures_are_true(model, X)


def test_a_sample_has_no_absent_rows_and_marks_outliers_beyond_it():
    X, weights = with_far_rows(blobs()[0], 20, 3), np.arange(1020) % 2
    model = KMeans(5, sample_size=0.5, outliers=True, random_state=0).fit(X, sample_weight=weights)
    assert len(model.sample_indices_) == 255 and weights[model.sample_indices_].all()
    np.testing.assert_array_equal(model.labels_ == -1, np.arange(1020) >= 1000)


def test_a_sample_that_misses_a_rare_row_still_gives_k_clusters():
    X = np.r_[np.zeros(500), np.ones(500), 9][:, None]
    assert KMeans(3, sample_size=20, random_state=0).fit(X).inertia_ == 0


def test_labelled_rows_name_their_clusters_and_the_rest_are_found():
    (X, groups), seeds = blobs(), np.full(1000, -1)
    seeds[[0, 1, 200, 800]] = 4, 4, 2, 0
    labels = KMeans(5, random_state=0).fit_predict(X, seed_labels=seeds)
    assert adjusted_rand_score(labels, groups) == 1 and list(labels[[5, 205, 805]]) == [4, 2, 0]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("mode", ["start", "fixed"])
def test_labelled_rows_follow_the_textbook(form, metric, mode):
    rng, project = np.random.default_rng(0), naive.unit if metric == "cosine" else np.asarray
    X, weights = blobs(spreads=(5,) * 5, columns=4)[0], rng.integers(1, 4, 1000)
    seeds = np.where(rng.random(1000) < 0.05, rng.integers(5, size=1000), -1)
    centres = project(naive.means(project(X)[seeds >= 0], weights[seeds >= 0], seeds[seeds >= 0], np.zeros((5, 4))))
    for _ in range(200):
        labels = np.where((seeds >= 0) & (mode == "fixed"), seeds, naive.nearest(project(X), centres))
        centres = project(naive.means(project(X), weights, labels, centres))
    model = KMeans(5, metric=metric, seed_mode=mode, tol=0).fit(form(X), sample_weight=weights, seed_labels=seeds)
    np.testing.assert_array_equal(model.labels_, labels)
    np.testing.assert_allclose(model.cluster_centers_, centres, atol=1e-10)
    sse = weights @ ((project(X) - centres[labels]) ** 2).sum(axis=1)
    assert model.inertia_ == pytest.approx(sse / 2 if metric == "cosine" else sse)


def test_fixed_rows_are_never_outliers_and_leave_no_cluster_empty():
    X, seeds = with_far_rows(blobs()[0], 2, 2), np.r_[np.full(1001, -1), 1]
    start = np.r_[CENTRES[:3], [[1e4, 0], [2e4, 0]]]
    labels = KMeans(5, init=start, outliers=True, seed_mode="fixed").fit_predict(X, seed_labels=seeds)
    assert list(labels[-2:]) == [-1, 1] and set(labels) == {-1, 0, 1, 2, 3, 4}


@pytest.mark.parametrize(("k", "limits"), [(2, {"max_spread": 3}), (12, {"min_distance": 8}), (9, {"min_size": 0.15})])
def test_thresholds_lead_to_the_true_clusters(k, limits):
    X, groups = blobs()
    before = KMeans(k, random_state=0).fit(X)
    model = before.clean_up(X, **limits)
    assert (before.n_clusters, model.n_clusters, adjusted_rand_score(model.labels_, groups)) == (k, 5, 1)


def test_thresholds_that_conflict_end_with_the_later_ones_met():
    X = np.random.default_rng(0).random((1000, 2))
    model = KMeans(4, random_state=0).fit(X).clean_up(X, max_spread=0.05, min_distance=0.2, min_size=40)
    assert pdist(model.cluster_centers_).min() >= 0.2 and np.bincount(model.labels_).min() >= 40


@pytest.mark.parametrize("seed", range(5))
def test_thresholds_hold_when_the_outliers_change(seed):
    X = with_far_rows(blobs()[0], 20, 1, seed)
    model = KMeans(14, outliers=2.5, random_state=seed).fit(X).clean_up(X, min_distance=4)
    assert pdist(model.cluster_centers_).min() >= 4


def test_clusters_are_edited_by_hand():
    X, groups = blobs()
    start = [[0, -1], [0, 1], [20, 10], [0, 20], [49, 10], [51, 10]]
    model = KMeans(6, init=start).fit(X).clean_up(X, merge=[(1, 0)], split=[2], drop=[5])
    assert adjusted_rand_score(model.labels_, groups) == 1 and list(model.labels_[[0, 400, 800]]) == [0, 2, 3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: KMeans(5, sample_size=3).fit(X), "fewer than n_clusters"),
        (lambda X: KMeans(5, assign="continue").fit(X), "needs a sample_size"),
        (lambda X: KMeans(5, seed_mode="fixed").fit(X), "pass seed_labels"),
        (lambda X: KMeans(5).fit(X, seed_labels=[0, 1]), "1000 rows"),
        (lambda X: KMeans(5).fit(X, seed_labels=np.full(1000, 5)), "from 0 to 4"),
        (lambda X: KMeans(5).fit(X).outlier_score(X), "without outliers"),
        (lambda X: KMeans(5).fit(X).clean_up(X, drop=[5]), "from 0 to 4"),
        (lambda X: KMeans(5).fit(X).clean_up(X, drop=[1], split=[1]), "only once"),
        (lambda X: KMeans(2).fit(X).clean_up(X, drop=[0, 1]), "Every cluster"),
        (lambda X: KMeans(2).fit(X).clean_up(X, merge=[0, 1]), "list of groups"),
        (lambda X: KMeans(2).fit(X).clean_up(X, max_spread=0), "max_spread"),
    ],
)
def test_misuse_gets_a_message(call, message):
    with pytest.raises(ValueError, match=message):
        call(blobs()[0])
