import numpy as np
import pytest
from naive.trees import diana, groups, leaves_of
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.cluster import BisectingKMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import DivisiveClustering
from leiju.backends import room
from leiju.divisive import division

both_methods = pytest.mark.parametrize("method", ["diana", "bisecting"])


@parametrize_with_checks([DivisiveClustering(), DivisiveClustering(method="bisecting")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(params=["whole", "in steps"])
def pace(request, monkeypatch):
    if request.param == "in steps":
        monkeypatch.setattr(division, "_VALUES_A_CALL", 5000)
        monkeypatch.setattr(division, "_VALUES_A_TASK", 1000)


def heights_of(model):
    table = model.linkage_matrix_
    assert hierarchy.is_valid_linkage(table) and hierarchy.is_monotonic(table)
    return dict(zip(map(frozenset, leaves_of(table)[len(table) + 1 :]), table[:, 2], strict=True))


@pytest.mark.usefixtures("pace")
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "braycurtis"])
def test_diana_follows_its_definition(metric):
    X = abs(groups(260, 4))
    assert heights_of(DivisiveClustering(metric=metric).fit(X)) == pytest.approx(diana(cdist(X, X, metric)))


def test_far_rows_cost_the_others_no_precision():
    X = groups(100, 2)
    X[:3] *= [[1e8], [1e16], [1e24]]
    assert heights_of(DivisiveClustering().fit(X)) == pytest.approx(diana(cdist(X, X)))


def test_diana_takes_every_form_of_input():
    X = groups(70, 3)
    for rows, metric in (
        (sparse.csr_array(X), "l1"),
        (cdist(X, X, "cityblock"), "precomputed"),
        (X, lambda a, b: abs(a - b).sum()),
    ):
        assert heights_of(DivisiveClustering(metric=metric).fit(rows)) == pytest.approx(diana(cdist(X, X, "cityblock")))


@pytest.mark.usefixtures("pace")
def test_bisecting_heights_are_sums_of_squares_and_its_splits_are_2_means():
    X = groups(500, 3)
    model = DivisiveClustering(method="bisecting").fit(X)
    for rows, height in heights_of(model).items():
        assert height**2 == pytest.approx(2 * len(rows) * X[list(rows)].var(axis=0).sum())
    members = leaves_of(model.linkage_matrix_)
    for left, right in model.children_:
        nearer = cdist(
            X[members[left] + members[right]], [X[members[side]].mean(axis=0) for side in (left, right)]
        ).argmin(axis=1)
        assert np.mean(nearer == (np.arange(len(nearer)) >= len(members[left]))) > 0.99


def test_bisecting_is_as_tight_as_scikit_learns():
    X = groups(3000, 5)
    labels = DivisiveClustering(20, method="bisecting").fit_predict(X)
    scatter = sum(((X[labels == label] - X[labels == label].mean(axis=0)) ** 2).sum() for label in range(20))
    assert scatter < 1.02 * np.mean([BisectingKMeans(20, random_state=seed).fit(X).inertia_ for seed in range(3)])


@both_methods
@pytest.mark.parametrize("cut", [{"n_clusters": 1}, {"n_clusters": 13}, {"n_clusters": None, "distance_threshold": 7}])
def test_stopping_at_the_cut_gives_the_top_of_the_full_tree(method, cut):
    X = groups(400, 3)
    full = DivisiveClustering(method=method, **cut).fit(X)
    top = DivisiveClustering(method=method, **cut, compute_full_tree=False).fit(X)
    assert hierarchy.is_valid_linkage(top.linkage_matrix_)
    for k in range(1, full.n_clusters_ + 1):
        assert adjusted_rand_score(top.cut(k), full.cut(k)) == 1
    with pytest.raises(ValueError, match="compute_full_tree"):
        top.cut(full.n_clusters_ + 1)


@both_methods
def test_weights_give_the_heights_of_repeated_rows(method):
    X, weights = groups(200, 2), np.random.default_rng(0).integers(4, size=200)
    weighted = DivisiveClustering(method=method).fit(X, sample_weight=weights).distances_
    repeated = DivisiveClustering(method=method).fit(X.repeat(weights, axis=0)).distances_
    np.testing.assert_allclose(weighted[weighted > 0], repeated[repeated > 0])


@both_methods
@pytest.mark.parametrize("X", [np.ones((30, 2)), np.eye(40, 41), 3.0 ** np.arange(200)[:, None]])
def test_ties_and_chains_end_in_a_whole_tree(method, X):
    model = DivisiveClustering(5, method=method).fit(X)
    assert len(heights_of(model)) == len(X) - 1
    assert (model.distances_ > 0).sum() == len(np.unique(X, axis=0)) - 1


def test_misuse_gets_a_message(monkeypatch):
    with pytest.raises(ValueError, match="Euclidean or cosine"):
        DivisiveClustering(method="bisecting", metric="l1").fit(groups(9, 2))
    with pytest.raises(ValueError, match="gaps"):
        DivisiveClustering(metric="nan_euclidean").fit([[1, np.nan], [np.nan, 1], [2, 2]])
    monkeypatch.setattr(room, "available_bytes", lambda: 10**9)
    with pytest.raises(MemoryError, match=r"80\.0 GB"):
        DivisiveClustering().fit(sparse.eye_array(100_000))
