import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from naive import dbscan as naive
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph, radius_neighbors_graph
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import DBSCAN, dbscan
from leiju.metrics import pairwise_distances


def col(*values):
    return np.array(values, float)[:, None]


def groups(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return 4 * rng.normal(size=(8, columns))[rng.integers(8, size=rows)] + rng.normal(size=(rows, columns))


def radius(distances, share=0.4):
    """One of the distances, so that some pair is at exactly eps."""
    return np.quantile(np.sort(distances, axis=1)[:, 5], share, method="lower") or distances[distances > 0].min()


def assert_as_brute_force(model, X, distances, weights=None, rows=None, new=None):
    model.fit(X, sample_weight=weights)
    core, labels = naive.dbscan(distances, model.eps_, model.min_samples, X if rows is None else rows, weights)
    np.testing.assert_array_equal(model.core_sample_indices_, core)
    np.testing.assert_array_equal(model.labels_, labels)
    np.testing.assert_array_equal(model.predict(X if new is None else new), labels)


KINDS = {
    "plain": lambda X: X,
    "whole numbers": lambda X: np.round(2 * X),
    "float32 far from zero": lambda X: (X + 1e4).astype(np.float32),
    "wild rows": lambda X: np.r_[X[:12] * 1e3, X[:1] * 1e3 + X[:12] / 9, X[:1] * 1e30, X[25:]],
    "distant groups": lambda X: X + 1e6 * (np.arange(len(X)) % 2)[:, None],
    "copies": lambda X: X[np.arange(len(X)) ** 2 % (len(X) // 3)],
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("rows", "columns"), [(90, 4), (640, 2), *((700, columns) for columns in (1, 2, 3, 4, 7, 9, 30, 64))]
)
def test_it_equals_brute_force(kind, rows, columns):
    X = KINDS[kind](groups(rows, columns))
    distances, weights = pairwise_distances(X.astype(float)), np.random.default_rng(0).integers(-1, 5, rows) / 2
    for share, given in [(0.05, None), (0.5, None), (0.9, None), (0.5, np.abs(weights)), (0.5, weights)]:
        assert_as_brute_force(DBSCAN(radius(distances, share), min_samples=6), X, distances, given)


@pytest.mark.parametrize("columns", [2, 5, 12])
def test_new_rows_join_the_nearest_core_row_within_eps(columns):
    X, new = np.round(groups(800, columns)), np.round(groups(1100, columns))
    new[:9] *= 50
    model = DBSCAN(radius(cdist(X, X)), min_samples=7).fit(X)
    core, labels = model.components_, model.labels_[model.core_sample_indices_]
    expected = naive.nearest_labels(cdist(new, core), model.eps, labels, core)
    for rows in (new, new.astype(np.float32), sparse.csr_array(new)):
        np.testing.assert_array_equal(model.predict(rows), expected)


@pytest.mark.parametrize(("rows", "columns"), [(5000, 2), (5000, 7), (5000, 20), (5000, 40), (8300, 40)])
def test_many_rows_agree_with_scikit_learn(rows, columns):
    X = groups(rows, columns)
    eps = 1.001 * radius(cdist(X[:200], X))
    ours, theirs = (kind(eps, min_samples=6).fit(X) for kind in (DBSCAN, sklearn.cluster.DBSCAN))
    core = theirs.core_sample_indices_
    np.testing.assert_array_equal(ours.core_sample_indices_, core)
    np.testing.assert_array_equal(ours.components_, theirs.components_)
    np.testing.assert_array_equal(ours.labels_[core], theirs.labels_[core])
    np.testing.assert_array_equal(ours.labels_ < 0, theirs.labels_ < 0)


@pytest.mark.parametrize(
    ("metric", "params", "rows", "columns"),
    [
        ("manhattan", {}, 700, 3),
        ("minkowski", {"p": 3}, 100, 3),
        ("sqeuclidean", {}, 700, 2),
        ("mahalanobis", {}, 700, 3),
        ("cosine", {}, 700, 2),
        ("cosine", {}, 700, 20),
        ("haversine", {}, 700, 2),
        ("canberra", {}, 700, 4),
    ],
)
def test_other_metrics_equal_brute_force(metric, params, rows, columns):
    X = groups(rows, columns) / 12
    distances = pairwise_distances(X, metric=metric, **params)
    assert_as_brute_force(DBSCAN(radius(distances), metric=metric, metric_params=params), X, distances)


def test_p_is_the_power_of_minkowski():
    X = groups(100, 3)
    np.testing.assert_array_equal(dbscan(X, 1.5, p=1)[1], DBSCAN(1.5, metric="manhattan").fit_predict(X))
    with pytest.warns(SyntaxWarning, match="metric_params"):
        np.testing.assert_array_equal(dbscan(X, 1.5, metric_params={"p": 1})[1], dbscan(X, 1.5, p=1)[1])


def test_a_python_metric_and_sparse_rows_give_the_same_ties_as_dense_rows():
    X = np.round(groups(120, 3))
    assert_as_brute_force(DBSCAN(1.5, metric=lambda a, b: np.linalg.norm(a - b)), X, cdist(X, X))
    more, distances = np.arange(700)[:, None], cdist(*[np.round(groups(700, 3))] * 2)
    model = DBSCAN(1.5, metric=lambda a, b: distances[int(a[0]), int(b[0])]).fit(more)
    np.testing.assert_array_equal(model.labels_, naive.dbscan(distances, 1.5, 5, more)[1])
    assert_as_brute_force(DBSCAN(1.5), sparse.csr_array(X), cdist(X, X), rows=X)


def test_mixed_tables_with_gaps_go_by_gower():
    frame = pd.DataFrame({"kind": list("aaaabbbbc"), "size": [1, 2, np.nan, 1, 9, 8, 9, 9, 5]})
    model = DBSCAN(0.1, min_samples=3, metric="gower").fit(frame)
    assert model.labels_.tolist() == model.predict(frame).tolist() == [0, 0, 0, 0, 1, 1, 1, 1, -1]
    assert model.components_.equals(frame[:8])


@pytest.mark.parametrize("form", ["dense", "graph", "graph with diagonal", "nearest only"])
def test_precomputed_distances_give_the_same_clusters(form):
    X = np.r_[groups(300, 2), groups(9, 2)[:1].repeat(3, axis=0)]
    given = {
        "dense": lambda: cdist(X, X),
        "graph": lambda: radius_neighbors_graph(X, 0.9, mode="distance"),
        "graph with diagonal": lambda: radius_neighbors_graph(X, 0.9, mode="distance", include_self=True),
        "nearest only": lambda: kneighbors_graph(X, 20, mode="distance", include_self=True),
    }[form]()
    weights, model = np.random.default_rng(0).integers(1, 3, len(X)), DBSCAN(0.6, min_samples=6, metric="precomputed")
    assert_as_brute_force(model, given, cdist(X, X), weights, X, cdist(X, X) if form == "graph" else given)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_float32_distance_written_as_eps_is_within_it(form):
    distances = form(np.array([[0, 0.1], [0.1, 0]], np.float32))
    assert DBSCAN(0.1, min_samples=2, metric="precomputed").fit_predict(distances).tolist() == [0, 0]


@pytest.mark.parametrize("step", [1, -1])
def test_a_border_row_joins_its_nearest_core_row(step):
    X = col(-3, -2, -1, 0, 10, 19, 21, 22, 23)[::step]
    model = DBSCAN(10, min_samples=4).fit(X)
    labels, kinds = model.labels_[::step], model.point_kinds_[::step]
    assert labels[4] == labels[5] != labels[3] and kinds.tolist() == ["core"] * 4 + ["border"] + ["core"] * 4


@pytest.mark.parametrize("step", [1, -1])
def test_without_coordinates_a_tie_goes_to_the_heavier_cluster(step):
    X = col(-3, -2, -1, 0, 10, 20, 21, 22, 23, 24)[::step]
    for distances in (cdist(X, X), sparse.csr_array(cdist(X, X))):
        labels = DBSCAN(10, min_samples=4, metric="precomputed").fit_predict(distances)[::step]
        assert labels[4] == labels[5] != labels[3]


@pytest.mark.parametrize(("rows", "columns", "side"), [(90, 2, 12), (900, 2, 40), (900, 4, 8)])
def test_row_order_changes_nothing_even_with_ties(rows, columns, side):
    rng = np.random.default_rng(0)
    X, order = rng.integers(side, size=(rows, columns)), rng.permutation(rows)
    labels = DBSCAN(1, min_samples=4).fit_predict(X)
    assert labels.max() > 1 and adjusted_rand_score(labels[order], DBSCAN(1, min_samples=4).fit_predict(X[order])) == 1


@pytest.mark.parametrize(("unit", "offset"), [(1, 1.7e9), (1e-200, 0), (1e200, 0)])
def test_offset_and_scale_change_nothing(unit, offset):
    X = offset + unit * col(0, 1, 2, 10, 11, 12)
    assert DBSCAN(1.5 * unit, min_samples=2).fit_predict(X).tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("columns", [2, 12])
def test_extreme_radii_give_copies_or_one_cluster(columns):
    X = groups(400, columns).repeat(2, axis=0)
    np.testing.assert_array_equal(DBSCAN(1e-320, min_samples=2).fit_predict(X), np.arange(800) // 2)
    assert not DBSCAN(1e308).fit_predict(X).any()


def test_a_row_without_weight_bridges_nothing():
    model = DBSCAN(1, min_samples=2).fit(col(0, 1, 2, 3, 4, 9), sample_weight=[1, 1, 0, 1, 1, 0])
    assert model.labels_.tolist() == [0, 0, 0, 1, 1, -1] and model.predict(col(2.1)).tolist() == [1]


def test_fractions_add_up_and_negative_weights_inhibit():
    assert not DBSCAN(min_samples=1).fit_predict(np.zeros((10, 1)), sample_weight=np.full(10, 0.1)).any()
    assert dbscan(col(0, 1), 1, min_samples=6, sample_weight=[6, -1])[1].tolist() == [-1, -1]


def test_auto_finds_the_moons_among_scattered_rows():
    moons, halves = make_moons(300, noise=0.05, random_state=0)
    X = np.r_[moons, np.random.default_rng(0).uniform([-1.5, -1], [2.5, 1.5], (12, 2))]
    model = DBSCAN("auto").fit(X)
    assert model.labels_.max() == 1 and adjusted_rand_score(model.labels_[:300], halves) > 0.95
    np.testing.assert_array_equal(DBSCAN(model.eps_).fit_predict(X), model.labels_)
    for distances in (cdist(X, X), sparse.csr_array(cdist(X, X))):
        assert DBSCAN("auto", metric="precomputed").fit(distances).eps_ == pytest.approx(model.eps_)


def test_sparse_rows_at_exactly_eps_are_neighbours():
    X = groups(120, 9) * (np.random.default_rng(0).random((120, 9)) < 0.5)
    distances = pairwise_distances(X)
    for eps in np.sort(distances, axis=1)[:25, 4]:
        assert_as_brute_force(DBSCAN(eps), sparse.csr_array(X), distances, rows=X)


def test_with_no_core_row_all_is_noise():
    X = groups(40, 3)
    for given in (X, sparse.csr_array(X)):
        model = DBSCAN(0.01).fit(given)
        assert model.components_.shape == (0, 3) and set(model.point_kinds_) == {"noise"}
        assert (model.predict(given) == -1).all()


@pytest.mark.parametrize("gap", [0.99, 1.01])
def test_crowded_cells_that_barely_touch_or_miss(gap):
    """Two slanted lines, whose boxes say nothing. The grid gives up on them, and the tree takes over."""
    along = np.linspace(0, 0.69, 9000)[:, None] * [1, -1] + [0, 0.69]
    assert DBSCAN(1).fit_predict(np.r_[along, along + gap * 0.5**0.5]).max() == (gap > 1)


@pytest.mark.parametrize("columns", [2, 5])
def test_memory_is_linear_when_all_rows_are_neighbours(columns):
    X = np.random.default_rng(0).random((20_000, columns))
    DBSCAN(3).fit(X[:999])
    tracemalloc.start()
    try:
        assert not DBSCAN(3).fit_predict(X).any() and tracemalloc.get_traced_memory()[1] < 20 * X.nbytes
    finally:
        tracemalloc.stop()


def test_a_pickle_holds_no_index():
    X = groups(900, 3)
    model = DBSCAN(1).fit(X)
    size = len(pickle.dumps(model))
    model.predict(X)
    assert len(pickle.dumps(model)) == size < 2 * X.nbytes


@pytest.mark.parametrize(
    ("options", "X", "weights", "cause"),
    [
        ({"eps": 0}, col(0, 1), None, "eps"),
        ({"eps": "wide"}, col(0, 1), None, "eps"),
        ({}, col(0, 1, 1e308), None, "too small to measure beside values as large as 1e"),
        ({}, col(0, 1), [1], "sample_weight"),
        ({}, col(0, 1), [0, 0], "weight"),
        ({}, col(0, 1), [1, np.nan], "sample_weight"),
        ({"metric": "haversine"}, [[40, 116], [41, 117]], None, "degrees"),
        ({"metric": "precomputed"}, np.ones((2, 3)), None, "square"),
        ({"metric": "precomputed"}, sparse.csr_array(np.ones((2, 3))), None, "square"),
        ({"metric": "precomputed"}, sparse.csr_array(-np.ones((2, 2))), None, "Negative"),
        ({"eps": "auto"}, col(0, 1), [2, -1], "negative weights"),
    ],
)
def test_misuse_gets_a_message_and_leaves_the_model_as_it_was(options, X, weights, cause):
    model = DBSCAN(min_samples=1).fit(col(0, 5, 9))
    with pytest.raises(ValueError, match=cause):
        model.set_params(**options).fit(X, sample_weight=weights)
    assert model.predict(col(5)).tolist() == [1]


def renumbered(model):
    reason = "the check shuffles the rows, and clusters are numbered in order of their first core rows"
    names = (f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse"))
    return dict.fromkeys(names, reason) if model.eps == "auto" else {}


@parametrize_with_checks([DBSCAN(), DBSCAN("auto")], expected_failed_checks=renumbered)
def test_estimator_checks(estimator, check):
    check(estimator)
