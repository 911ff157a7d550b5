import pickle
import tracemalloc

import numpy as np
import pytest
from naive import hdbscan as naive
from naive.trees import prim
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import HDBSCAN
from leiju.backends import neighbourhoods
from leiju.density.reachability import reachability
from leiju.metrics import pairwise_distances
from leiju.metrics.spaces import Space


def groups(size, columns=2, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(5, size=size)
    return (
        5 * random.normal(size=(5, columns))[labels] + random.normal(size=(size, columns)) * (1 + labels[:, None]) / 3
    )


def grid(size, side=12, seed=0):
    return np.random.default_rng(seed).integers(side, size=(size, 2)).astype(float)


def blobs(centres, each, spread):
    return np.repeat(centres, each, axis=0) + spread * np.random.default_rng(0).normal(size=(each * len(centres), 2))


def by_first_row(labels):
    order = [label for label in dict.fromkeys(labels) if label >= 0]
    return np.array([order.index(label) if label >= 0 else label for label in labels])


def results(model):
    return np.array([model.labels_, model.probabilities_, model.outlier_scores_])


@parametrize_with_checks([HDBSCAN(), HDBSCAN(3, metric="manhattan", store_centers="both")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


SETTINGS = [
    (5, 5, "eom", 0, 1),
    (4, 1, "leaf", 0, 1),
    (3, 3, "eom", 1.2, 1),
    (4, 6, "leaf", 1, 1),
    (5, 3, "eom", 0, 0.7),
]


@pytest.mark.parametrize(("size", "min_samples", "method", "epsilon", "alpha"), SETTINGS)
@pytest.mark.parametrize("X", [groups(90), groups(400), groups(390, 30), grid(60), grid(500, 30)], ids=np.shape)
def test_it_follows_the_definition(X, size, min_samples, method, epsilon, alpha):
    model = HDBSCAN(size, min_samples, epsilon, alpha=alpha, cluster_selection_method=method).fit(X)
    expected = naive.hdbscan(cdist(X, X), size, min_samples, method, epsilon, alpha)
    np.testing.assert_array_equal(by_first_row(model.labels_), expected[0])
    assert (np.diff(np.bincount(model.labels_ + 1)[1:]) <= 0).all()
    if model.condensed_tree_.exits.all():
        np.testing.assert_allclose(results(model)[1:], expected[1:], atol=1e-12)
    np.testing.assert_allclose(model.membership(X), results(model), atol=1e-12)


def test_a_greatest_size_is_not_ignored_in_silence():
    with pytest.warns(UserWarning, match="no effect"):
        HDBSCAN(max_cluster_size=9, cluster_selection_method="leaf").fit(groups(50))


@pytest.mark.filterwarnings("ignore:max_cluster_size")
@pytest.mark.parametrize("method", ["eom", "leaf"])
@pytest.mark.parametrize("more", [{}, {"max_cluster_size": 100}, {"allow_single_cluster": True}, {"min_samples": 1}])
def test_without_ties_it_equals_scikit_learn(method, more):
    """With two rows to a neighbourhood, mutual reachability is the plain distance."""
    X, settings = groups(700), {"min_samples": 2, "cluster_selection_method": method, "store_centers": "both"} | more
    ours, theirs = HDBSCAN(8, **settings).fit(X), cluster.HDBSCAN(8, copy=True, **settings).fit(X)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    np.testing.assert_allclose(ours.probabilities_, theirs.probabilities_)
    for name in ("centroids_", "medoids_"):
        np.testing.assert_allclose(*(np.sort(getattr(model, name), axis=0) for model in (ours, theirs)))


@pytest.mark.parametrize(("cut", "size"), [(0.2, 5), (0.5, 2), (0.5, 30), (3, 5)])
def test_a_flat_cut_equals_scikit_learns(cut, size):
    X = groups(500).round(1) * 1.01
    ours, theirs = (model.fit(X).dbscan_clustering(cut, size) for model in (HDBSCAN(), cluster.HDBSCAN(copy=True)))
    assert adjusted_rand_score(ours, theirs) == 1 and ((ours < 0) == (theirs < 0)).all()


@pytest.mark.parametrize("columns", [3, 16, 40])
@pytest.mark.parametrize("min_samples", [4, 40])
def test_the_tree_is_minimal_when_lists_come_in_batches(columns, min_samples, monkeypatch):
    monkeypatch.setattr(neighbourhoods, "_FEWEST_ENTRIES", 0)
    monkeypatch.setattr(neighbourhoods, "_QUERIES", 500)
    X = groups(1500, columns)
    heights = reachability(Space(X, "euclidean").pairs(), min_samples).table[:, 2]
    np.testing.assert_allclose(heights, prim(naive.mutual_reachability(cdist(X, X), min_samples)))


@pytest.mark.parametrize("alpha", [1, 4])
@pytest.mark.parametrize(
    "metric", ["manhattan", "cosine", "haversine", "canberra", "gower", lambda a, b: abs(a - b).max()]
)
def test_any_metric_equals_its_matrix(metric, alpha):
    X = groups(60 if callable(metric) else 400) / 12
    matrix, model = pairwise_distances(X, metric=metric), HDBSCAN(metric=metric, alpha=alpha).fit(X)
    given = HDBSCAN(metric="precomputed", alpha=alpha).fit(matrix)
    np.testing.assert_allclose(results(model), results(given), atol=1e-9)
    np.testing.assert_array_equal([model.predict(X), given.predict(matrix)], [model.labels_] * 2)


def test_sparse_rows_equal_dense_ones():
    X = groups(200, 6).round().clip(0)
    dense, thin = (HDBSCAN(store_centers="both").fit(rows) for rows in (X, sparse.csr_array(X)))
    np.testing.assert_allclose(results(thin), results(dense))
    np.testing.assert_allclose(thin.centroids_, dense.centroids_)
    np.testing.assert_array_equal(thin.predict(X), dense.labels_)


def test_a_graph_with_enough_links_equals_the_whole_matrix():
    X, weights = groups(150), np.random.default_rng(0).integers(3, size=150)
    graph = kneighbors_graph(X, 120, mode="distance", include_self=True)
    model = HDBSCAN(metric="precomputed").fit(graph, sample_weight=weights)
    np.testing.assert_allclose(results(model), results(HDBSCAN().fit(X, sample_weight=weights)), atol=1e-9)
    np.testing.assert_array_equal(model.predict(graph), model.labels_)


def test_missing_distances_keep_groups_apart():
    X = np.vstack([blobs([[0, 0], [9, 0]], 8, 0.1), [[50, 50]]])
    matrix, expected = np.where(cdist(X, X) < 2, cdist(X, X), np.inf), [0] * 8 + [1] * 8 + [-1]
    graph = sparse.csr_array(np.where(matrix < np.inf, matrix, 0))
    for given, params in ((matrix, None), (graph, {"max_distance": 5}), (graph, {"max_distance": np.inf})):
        model = HDBSCAN(metric="precomputed", metric_params=params).fit(given)
        assert by_first_row(model.labels_).tolist() == by_first_row(model.predict(given)).tolist() == expected
        assert np.isfinite(results(model)).all()
    with pytest.raises(ValueError, match="fewer than 5"):
        HDBSCAN(metric="precomputed").fit(graph)
    with pytest.raises(ValueError, match="2 parts"):
        HDBSCAN(metric="precomputed").fit(graph[:16, :16])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("size", "side"), [(60, 12), (3000, 70)])
def test_row_order_changes_nothing(seed, size, side):
    X, order = grid(size, side, seed), np.random.default_rng(seed).permutation(size)
    model, shuffled = HDBSCAN(4).fit(X), HDBSCAN(4).fit(X[order])
    np.testing.assert_array_equal(results(model)[:, order], results(shuffled))


@pytest.mark.parametrize("metric", ["euclidean", "nan_euclidean"])  # The second never merges copies.
def test_weights_equal_repeated_rows(metric):
    X, weights = groups(400), np.random.default_rng(0).choice([0, 1, 2, 9], 400, p=[0.1, 0.5, 0.35, 0.05])
    weighted = HDBSCAN(6, store_centers="both").fit(X, sample_weight=weights)
    repeated = HDBSCAN(6, metric=metric, store_centers="both").fit(X.repeat(weights, axis=0))
    np.testing.assert_allclose(results(weighted).repeat(weights, axis=1), results(repeated))
    np.testing.assert_allclose(weighted.centroids_, repeated.centroids_)
    np.testing.assert_array_equal(weighted.labels_, repeated.predict(X))
    np.testing.assert_array_equal(
        weighted.dbscan_clustering(0.4, 2).repeat(weights), repeated.dbscan_clustering(0.4, 2)
    )


def test_fractional_weights_scale_with_the_sizes():
    X, weights = groups(400), np.random.default_rng(0).choice([1, 1, 30], 400)
    np.testing.assert_allclose(
        results(HDBSCAN(5).fit(X, sample_weight=weights / 10)), results(HDBSCAN(50).fit(X, sample_weight=weights))
    )


def test_copies_give_finite_scores_and_no_member_has_probability_zero():
    X = np.vstack([blobs([[0, 0], [9, 0]], 50, 1), np.full((8, 2), 0.1), [[90, 90]]])
    model = HDBSCAN(5).fit(X)
    assert ((results(model)[1:] >= 0) & (results(model)[1:] <= 1)).all()
    np.testing.assert_array_equal(model.probabilities_ > 0, model.labels_ >= 0)
    assert (model.probabilities_[-9:-1] == 1).all() and model.outlier_scores_.argmax() == len(X) - 1


@pytest.mark.parametrize("copies", [4, 7, 30])
@pytest.mark.parametrize("columns", [2, 10])
def test_copies_of_a_row_do_not_shatter_its_blob(columns, copies):
    blob = np.arange(3).repeat(100)
    X = np.random.default_rng(0).normal(size=(300, columns)) + 12 * blob[:, None]
    rows = np.append(np.arange(300), [0] * copies)
    np.testing.assert_array_equal(by_first_row(HDBSCAN(5).fit_predict(X[rows])), blob[rows])


@pytest.mark.parametrize("min_samples", [1, 2, 5])
def test_new_rows_on_a_grid_are_placed_alike_in_any_order_and_form(min_samples):
    X, new, weights = grid(300, 25), grid(200, 25, 1) + 0.5, np.random.default_rng(0).integers(1, 4, 300)
    model, graph = HDBSCAN(6, min_samples), HDBSCAN(6, min_samples, metric="precomputed")
    expected = np.array(model.fit(X, sample_weight=weights).membership(new))
    np.testing.assert_array_equal(model.fit(X.repeat(weights, axis=0)[::-1]).membership(new), expected)
    graph.fit(cdist(X, X), sample_weight=weights)
    for form in (np.array, sparse.csr_array):
        np.testing.assert_array_equal(graph.membership(form(cdist(new, X)))[1:], expected[1:])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("steps", [0, 1], ids=["noise", "walk"])
def test_many_wide_rows_give_the_tree_of_their_matrix(metric, steps):
    X = np.random.default_rng(0).normal(size=(2100, 30))
    X = X.cumsum(axis=0) if steps else X
    model, given = (
        HDBSCAN(metric=metric).fit(X),
        HDBSCAN(metric="precomputed").fit(pairwise_distances(X, metric=metric)),
    )
    np.testing.assert_array_equal(model.outlier_scores_, given.outlier_scores_)
    np.testing.assert_array_equal(model.membership(X), results(model))


@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_equal_rows_are_one_cluster_only_if_that_is_allowed(method):
    for single, expected in ((False, [-1, 0, 0]), (True, [0, 1, 0])):
        model = HDBSCAN(allow_single_cluster=single, cluster_selection_method=method).fit(np.ones((9, 2)))
        assert results(model).T.tolist() == [expected] * 9
        assert model.predict([[1, 1], [1, 2]]).tolist() == [expected[0], -1]


def test_epsilon_merges_near_clusters_in_fit_and_predict():
    X = blobs([[0, 0], [1, 0], [20, 0], [21, 0], [60, 0]], 20, 0.05)
    model = HDBSCAN(5, cluster_selection_epsilon=3).fit(X)
    assert np.bincount(model.labels_).tolist() == [40, 40, 20]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.labels_)


def test_new_rows_fade_with_distance_and_end_as_noise():
    model = HDBSCAN(10).fit(blobs([[0, 0], [20, 0]], 50, 1))
    labels, probabilities, scores = model.membership([[0, 0], [-4, 0], [-9, 0], [-4 - model.reaches_[0], 0]])
    assert labels.tolist() == [model.labels_[0]] * 3 + [-1]
    assert (np.diff(probabilities) < 0).all() and (np.diff(scores) > 0).all()


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_rows_that_are_not_finite_are_marked_and_left_out(form):
    X = groups(100)
    X[:4] = [[np.inf, -np.inf], [np.nan, 1], [np.inf, np.nan], [0, -np.inf]]
    model, clean = HDBSCAN(store_centers="both").fit(form(X)), HDBSCAN(store_centers="both").fit(X[4:])
    np.testing.assert_array_equal(model.labels_, [-2, -3, -3, -2, *clean.labels_])
    np.testing.assert_array_equal(model.probabilities_[:4], [0, np.nan, np.nan, 0])
    np.testing.assert_array_equal(model.predict(form(X)), model.labels_)
    np.testing.assert_array_equal(model.dbscan_clustering(1), [-2, -3, -3, -2, *clean.dbscan_clustering(1)])
    np.testing.assert_allclose([model.centroids_, model.medoids_], [clean.centroids_, clean.medoids_])
    assert model.predict(form(X[:1])).tolist() == [-2]


def test_a_table_with_gaps_and_categories():
    rows = [[None if i == 3 else i // 8 + i / 100, "ab"[i // 8]] for i in range(16)]
    model = HDBSCAN(metric="gower", store_centers="medoid").fit(rows, sample_weight=[0] + [1] * 15)
    assert model.labels_.tolist() == model.predict(rows).tolist() == [1] * 8 + [0] * 8
    assert model.medoids_[:, 1].tolist() == ["b", "a"]


def test_a_deep_tree_needs_no_recursion():
    X = (np.arange(50_000.0)[:, None] ** 2 + [0, 0.5]).reshape(-1, 1)
    assert HDBSCAN(2, 1, cluster_selection_method="leaf").fit(X).n_clusters_ >= 49_999
    assert HDBSCAN(2, 1, cluster_selection_epsilon=1e9).fit(X).n_clusters_ == 2


def test_lists_of_neighbours_are_never_all_held(monkeypatch):
    monkeypatch.setattr(neighbourhoods, "_QUERIES", 64)
    X, model = groups(8000), HDBSCAN(500).fit(groups(600))
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000 * 500 * 16 / 4


@pytest.mark.parametrize(
    ("settings", "X", "message"),
    [
        ({"min_samples": 11}, groups(10), "must be at most"),
        ({}, groups(1), "n_samples=1"),
        ({}, np.full((9, 2), np.nan), "Every row"),
        ({}, cdist(groups(9), groups(9)), "looks like a square distance matrix"),
        ({"metric": "haversine"}, groups(20) * 9, "degrees"),
        ({"metric": "precomputed"}, abs(groups(9)), "must be square"),
        ({"metric": "precomputed"}, abs(groups(9, 9)), "symmetric"),
        ({"metric": "precomputed"}, -np.ones((9, 9)), "Negative"),
        ({"metric": "precomputed"}, np.eye(9) + 0.5, "similarities"),
        ({"metric": "precomputed"}, np.full((9, 9), np.nan), "NaN"),
        ({"metric": "precomputed", "store_centers": "medoid"}, np.zeros((9, 9)), "Cannot store"),
        ({"metric": "nan_euclidean"}, np.vstack([groups(9), [np.nan] * 2]), "gaps"),
    ],
)
def test_misuse_gets_a_message(settings, X, message):
    with pytest.raises(ValueError, match=message):
        HDBSCAN(**settings).fit(X)
