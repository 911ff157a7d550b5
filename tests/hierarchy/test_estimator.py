import numpy as np
import pandas as pd
import pytest
from naive.trees import assert_closest_pairs_merge, genie, groups, leaves_of
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_moons
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import AgglomerativeClustering, KMeans, linkage
from leiju.metrics import silhouette_score

SHARED = ["ward", "single", "complete", "average"]
METHODS = [*SHARED, "weighted", "centroid", "median", "genie"]


@parametrize_with_checks([AgglomerativeClustering(linkage=method) for method in ("ward", "average", "genie")])
def test_estimator_checks(estimator, check):
    check(estimator)


def assert_as_in_scikit_learn(X, **settings):
    ours = AgglomerativeClustering(**settings).fit(X)
    theirs = cluster.AgglomerativeClustering(**settings, compute_full_tree=True, compute_distances=True).fit(X)
    np.testing.assert_array_equal(ours.children_, np.sort(theirs.children_))
    np.testing.assert_allclose(ours.distances_, theirs.distances_)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    for name in ("n_clusters_", "n_leaves_", "n_connected_components_"):
        assert getattr(ours, name) == getattr(theirs, name)
    return ours.labels_, theirs.labels_


@pytest.mark.parametrize("method", ["ward", "complete", "average"])
@pytest.mark.parametrize("cut", [{"n_clusters": 9}, {"n_clusters": None, "distance_threshold": 2.5}])
def test_even_the_numbers_of_the_labels_are_scikit_learns(method, cut):
    np.testing.assert_array_equal(*assert_as_in_scikit_learn(groups(200, 3), linkage=method, **cut))


@pytest.mark.parametrize("method", SHARED)
def test_connectivity_is_scikit_learns(method):
    X = groups(300, 3)
    assert_as_in_scikit_learn(X, n_clusters=7, linkage=method, connectivity=grid_to_graph(15, 20))
    assert_as_in_scikit_learn(X, linkage=method, connectivity=lambda rows: kneighbors_graph(rows, 70))


@pytest.mark.parametrize("method", SHARED)
def test_the_parts_of_a_graph_are_joined_at_their_closest_rows(method):
    X = groups(120, 2)
    with pytest.warns(UserWarning, match="connected components"):
        assert_as_in_scikit_learn(X, linkage=method, connectivity=kneighbors_graph(X, 2))


@pytest.mark.parametrize("method", ["single", "ward", "centroid", "median"])
def test_only_neighbours_merge(method):
    X, graph = groups(120, 2).round(), grid_to_graph(10, 12).toarray() > 0
    table = AgglomerativeClustering(linkage=method, connectivity=graph).fit(X).linkage_matrix_
    assert_closest_pairs_merge(table, np.where(graph | (method != "single"), cdist(X, X), np.inf), method, graph)


@pytest.mark.parametrize("method", METHODS)
def test_a_complete_graph_is_no_constraint(method):
    X = groups(60, 3)
    model = AgglomerativeClustering(linkage=method, connectivity=np.ones((60, 60))).fit(X)
    np.testing.assert_allclose(model.linkage_matrix_, linkage(X, method))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [80, 2500])
def test_weights_give_the_heights_of_repeated_rows(method, size):
    X, weights = groups(size, 2), np.random.default_rng(0).integers(4, size=size)
    weighted = AgglomerativeClustering(6, linkage=method).fit(X, sample_weight=weights)
    repeated = AgglomerativeClustering(6, linkage=method).fit(X.repeat(weights, axis=0))
    np.testing.assert_allclose(
        weighted.distances_[weighted.distances_ > 0], repeated.distances_[repeated.distances_ > 0]
    )
    assert adjusted_rand_score(weighted.labels_, repeated.predict(X)) == 1


@pytest.mark.parametrize("threshold", [0, 0.1, 0.6, 1])
def test_the_gini_threshold(threshold):
    X = groups(150, 2)
    table = AgglomerativeClustering(linkage="genie", gini_threshold=threshold).fit(X).linkage_matrix_
    assert [set(rows) for rows in leaves_of(table)[len(X) :]] == genie(cdist(X, X), threshold)


def test_cuts_need_no_new_fit():
    X = groups(100, 2)
    model = AgglomerativeClustering(3).fit(X)
    np.testing.assert_array_equal(model.cut(n_clusters=8), AgglomerativeClustering(8).fit_predict(X))
    assert adjusted_rand_score(model.cut(height=4), hierarchy.fcluster(model.linkage_matrix_, 4, "distance")) == 1
    assert model.cut(height=model.distances_[-1]).max() == 1
    assert model.n_clusters_ == 3


@pytest.mark.parametrize("form", ["dense", "sparse", "precomputed"])
def test_predict_gives_the_nearest_rows_cluster(form):
    X, new = groups(500, 3), groups(90, 3, seed=1)
    read = {"dense": np.asarray, "sparse": sparse.csr_array, "precomputed": lambda rows: cdist(rows, X)}[form]
    model = AgglomerativeClustering(
        9, linkage="average", metric="precomputed" if form == "precomputed" else "euclidean"
    )
    np.testing.assert_array_equal(model.fit(read(X)).predict(read(new)), model.labels_[cdist(new, X).argmin(axis=1)])


def test_a_mixed_table_with_gaps():
    table = pd.DataFrame({"age": [20, 22, None, 60, 63, 61], "plan": ["a", "a", "a", "b", None, "b"]})
    model = AgglomerativeClustering(metric="gower", linkage="single").fit(table.drop(4))
    assert adjusted_rand_score(model.predict(table), [0, 0, 0, 1, 1, 1]) == 1


def test_single_linkage_finds_the_moons_that_the_silhouette_does_not_prefer():
    X, moons = make_moons(300, noise=0.06, random_state=0)

    def agreement(labels):
        return max(np.mean(labels == moons), np.mean(labels != moons))

    means = KMeans(2, random_state=0).fit_predict(X)
    trees = {method: AgglomerativeClustering(linkage=method).fit_predict(X) for method in (*SHARED, "genie")}
    expected = {"single": 1, "genie": 1, "ward": 0.773, "complete": 0.723, "average": 0.827}
    assert {method: round(agreement(labels), 3) for method, labels in trees.items()} == expected
    assert (agreement(means), silhouette_score(X, means)) == pytest.approx((0.743, 0.488), abs=0.005)
    assert silhouette_score(X, trees["single"]) == pytest.approx(0.33, abs=0.005)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_clusters": None}, "Exactly one"),
        ({"distance_threshold": 1}, "Exactly one"),
        ({"n_clusters": 11}, "more clusters than samples"),
        ({"metric": "cosine"}, "Euclidean"),
        ({"metric": "precomputed", "linkage": "average"}, "square"),
        ({"metric": "haversine", "linkage": "average"}, "degrees"),
        ({"connectivity": np.ones((3, 3))}, "Wrong shape"),
        ({"gini_threshold": 0.5}, "genie"),
    ],
)
def test_misuse_gets_a_message(settings, cause):
    with pytest.raises(ValueError, match=cause):
        AgglomerativeClustering(**settings).fit(10 * abs(groups(10, 2)))


def test_distances_given_as_points_get_a_message():
    with pytest.raises(ValueError, match="precomputed"):
        AgglomerativeClustering().fit(cdist(*[groups(10, 2)] * 2))


def test_genie_refuses_parts_of_rows():
    with pytest.raises(ValueError, match="whole numbers"):
        AgglomerativeClustering(linkage="genie").fit(groups(3, 2), sample_weight=[1, 1.5, 2])
