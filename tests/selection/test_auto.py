import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import AutoCluster, KMeans
from leiju.selection.proposals import METHODS

BLOBS = make_blobs(300, centers=[[0, 0], [9, 0], [0, 9], [9, 9]], random_state=0)
MOONS = make_moons(400, noise=0.06, random_state=0)
CLOUDS = {
    "uniform": lambda r, n, d: r.random((n, d)),
    "gaussian": lambda r, n, d: r.normal(size=(n, d)),
    "correlated": lambda r, n, d: r.normal(size=(n, d)) @ r.normal(size=(d, d)),
    "skewed": lambda r, n, d: np.exp(0.8 * r.normal(size=(n, d)) + 0.6 * r.normal(size=(n, 1))),
    "ratings": lambda r, n, d: np.round(3 + 0.8 * r.normal(size=(n, 1)) + 0.8 * r.normal(size=(n, d))).clip(1, 5),
    "flags": lambda r, n, d: r.integers(2, size=(n, d)),
    "one-hot": lambda r, n, d: np.c_[r.normal(size=(n, d)), 4 * np.eye(3)[r.integers(3, size=n)]],
    "copies": lambda r, n, d: r.normal(size=(n // 3, d)).repeat(20, axis=0),
}


def fit(X, sample_weight=None, **settings):
    model = AutoCluster(**{"random_state": 0} | settings).fit(X, sample_weight=sample_weight)
    assert_array_equal(model.predict(X), model.labels_)
    assert_array_equal(np.unique(model.labels_), range(model.n_clusters_))
    for reason in [*model.reasons_, *(candidate.reason for candidate in model.candidates_)]:
        assert str(reason).endswith(".") and json.dumps(reason.figures, allow_nan=False)
    return model


def codes(model):
    return [reason.code for reason in model.reasons_]


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def groups(rows, k):
    return np.arange(rows) % k


SHAPES = {
    "blobs": BLOBS,
    "moons": MOONS,
    "rings": make_circles(500, noise=0.05, factor=0.5, random_state=0),
    "one column": (normal(90, 1) + 10 * groups(90, 3)[:, None], groups(90, 3)),
    "few rows": (normal(18, 2) + 14 * groups(18, 3)[:, None], groups(18, 3)),
    "many groups": (normal(900, 2) + 9 * np.transpose(divmod(groups(900, 30), 6)), groups(900, 30)),
    "unequal": make_blobs([600, 60, 25], centers=[[0, 0], [12, 0], [12, 5]], cluster_std=[2, 0.5, 0.3], random_state=0),
    "stripes": ((normal(600, 3) + np.outer(groups(600, 2), [7, 0, 0])) * [1, 30, 30], groups(600, 2)),
    "idle columns": (
        normal(300, 30) * np.r_[0.2, np.ones(29)] + np.eye(30)[0] * 2 * groups(300, 2)[:, None],
        groups(300, 2),
    ),
    "wide": (normal(150, 1200) + groups(150, 3)[:, None], groups(150, 3)),
    "rounded": (BLOBS[0].round(), BLOBS[1]),
    "with a flag": (np.c_[BLOBS[0], 30 * (normal(300) > 0)], BLOBS[1]),
    "yes or no": ((normal(300, 12) + 3 * groups(300, 2)[:, None]) > 1.5, groups(300, 2)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_groups_that_lie_apart_are_found_and_clear(shape):
    X, truth = SHAPES[shape]
    model = fit(X)
    assert (model.verdict_, model.n_clusters_, model.sliced_) == ("clear", truth.max() + 1, False)
    assert adjusted_rand_score(truth, model.labels_) > 0.95
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()


@pytest.mark.parametrize("columns", [2, 12, 50])
@pytest.mark.parametrize("cloud", CLOUDS)
def test_one_cloud_is_sliced_and_said_to_be(cloud, columns):
    model = fit(CLOUDS[cloud](np.random.default_rng(columns), 300, columns))
    assert (model.verdict_, model.sliced_, model.method_) == ("none", True, "kmeans")
    assert 2 <= model.n_clusters_ <= 8 and "sliced" in codes(model)


def test_groups_with_a_shallow_valley_are_weak():
    model = fit(normal(2000, 2) + 2.2 * groups(2000, 2)[:, None])
    assert (model.verdict_, model.n_clusters_) == ("weak", 2)


def test_groups_that_overlap_are_found_by_their_likelihood():
    truth = groups(1000, 2)
    model = fit(normal(1000, 2) * np.where(truth[:, None], [3, 0.4], [0.4, 3]) + np.outer(truth, [4, 0]))
    assert (model.verdict_, model.method_, model.n_clusters_) == ("weak", "gmm", 2)
    assert adjusted_rand_score(truth, model.labels_) > 0.75


@pytest.mark.parametrize(("name", "k"), [("fcps/hepta", 7), ("sipu/r15", 15)])
def test_the_plain_public_sets_are_clear(shared, name, k):
    model = fit(np.loadtxt(shared / "benchmarks" / f"{name}.data.gz"))
    assert (model.verdict_, model.n_clusters_) == ("clear", k)


@pytest.mark.parametrize("seed", range(5))
def test_the_mall_has_five_clear_segments(shared, seed):
    frame = pd.read_csv(shared / "customers" / "Mall_Customers.csv")[["Annual_Income", "Spending_Score"]]
    model = fit(frame, random_state=seed)
    assert (model.verdict_, np.bincount(model.labels_).tolist()) == ("clear", [81, 39, 35, 23, 22])


@pytest.mark.parametrize("k", [1, 2, 3, 7, 40])
def test_a_given_number_is_kept(k):
    model = fit(MOONS[0], n_clusters=k)
    assert model.n_clusters_ == k and "given" in codes(model)
    assert (adjusted_rand_score(MOONS[1], model.labels_) == 1) == (k == 2) == (model.verdict_ == "clear")


@pytest.mark.parametrize("k", [None, 4])
@pytest.mark.parametrize("method", METHODS)
def test_each_method_can_work_alone(method, k):
    model = fit(BLOBS[0], methods=[method], n_clusters=k)
    assert [candidate.method for candidate in model.candidates_] == [method] == [model.method_]
    assert adjusted_rand_score(BLOBS[1], model.labels_) > 0.98


def test_the_runners_up_say_why_they_lost():
    winner, *others = fit(MOONS[0]).candidates_
    assert sorted(candidate.method for candidate in [winner, *others]) == sorted(METHODS)
    assert winner.reason.code == "chosen" and "chosen" not in [candidate.reason.code for candidate in others]


def test_a_limit_gives_up_the_weakest_borders():
    X, truth = make_blobs(300, centers=[[0, 0], [6, 0], [60, 0]], random_state=0)
    assert adjusted_rand_score(truth == 2, fit(X, max_clusters=2).labels_) == 1


def test_a_preferred_range_binds_all_but_clear_and_even_groups():
    assert fit(MOONS[0], preferred_range=(3, 6)).n_clusters_ == 2
    assert 3 <= fit(normal(300, 1) * [9, 1], preferred_range=(3, 6)).n_clusters_ <= 6
    for X in normal(2000, 2) + 2.2 * groups(2000, 2)[:, None], normal(400, 2) + 20 * (groups(400, 20) == 0)[:, None]:
        model = fit(X, preferred_range=(3, 6))
        assert 3 <= model.n_clusters_ <= 6 and (model.verdict_, model.sliced_) == ("weak", True)


def test_a_flag_is_no_evidence_whether_it_is_named_or_found():
    X = np.c_[normal(200, 2), 20 * groups(200, 2)]
    assert fit(X).verdict_ == fit(X, categories=[[2]]).verdict_ == "none"


@pytest.mark.parametrize(
    "rows", [make_blobs(5000, centers=4, random_state=3), make_moons(5000, noise=0.05, random_state=0)]
)
def test_a_sample_is_stated_and_all_rows_are_labelled(rows):
    model = fit(rows[0], sample_size=500)
    assert len(model.sample_indices_) == model.evidence_.rows == 500
    assert model.reasons_[-1] == ("sampled", {"sample": 500, "rows": 5000})
    assert adjusted_rand_score(rows[1], model.labels_) > 0.85


def test_the_final_centres_are_the_weighted_means_of_all_rows():
    X, weights = BLOBS[0], np.random.default_rng(0).random(300)
    model = fit(X, weights, sample_size=200)
    points, labels = model.view_.of(X), model.estimator_.labels_
    means = [np.average(points[labels == label], axis=0, weights=weights[labels == label]) for label in range(4)]
    assert isinstance(model.estimator_, KMeans) and np.allclose(model.estimator_.cluster_centers_, means)


def test_row_order_changes_not_even_the_slices():
    X, order = normal(300, 3), np.random.default_rng(1).permutation(300)
    assert_array_equal(fit(X[order]).labels_, fit(X).labels_[order])


def test_counts_on_a_grid_are_the_rows_that_they_stand_for():
    rows, counts = np.unique(BLOBS[0].round(), axis=0, return_counts=True)
    assert fit(rows, counts).evidence_ == fit(BLOBS[0].round()).evidence_


@pytest.mark.parametrize("rows", range(1, 9))
@pytest.mark.parametrize("distinct", [1, 2, 3, 9])
def test_tiny_inputs_get_an_answer(rows, distinct):
    model = fit(normal(distinct, 2)[groups(rows, distinct)])
    assert min(rows, distinct, 2) <= model.n_clusters_ <= min(rows, distinct)


def test_one_category_alone_gives_its_levels_and_no_verdict():
    model = fit(np.eye(3)[groups(300, 3)])
    assert (model.n_clusters_, model.verdict_) == (3, "none")


def test_a_given_number_is_kept_although_the_sample_misses_rare_rows():
    assert fit(np.r_[np.zeros((5000, 2)), normal(3, 2)], n_clusters=4, sample_size=20).n_clusters_ == 4


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_clusters": 0}, "n_clusters"),
        ({"n_clusters": 301}, "300 different rows"),
        ({"n_clusters": 3, "max_clusters": 5}, "leave out"),
        ({"preferred_range": (5, 3)}, "preferred_range"),
        ({"methods": ["kmeans", "magic"]}, "methods must list"),
        ({"categories": [0, 1]}, "list of column numbers"),
        ({"categories": [[0], [2]]}, "from 0 to 1"),
        ({"sample_size": 10**6}, "sample_size"),
    ],
)
def test_misuse_names_its_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        AutoCluster(**settings).fit(BLOBS[0])


def test_sparse_rows_are_refused():
    with pytest.raises(TypeError, match="dense"):
        AutoCluster().fit(sparse.csr_array(BLOBS[0]))


@parametrize_with_checks([AutoCluster()])
def test_the_estimator_checks_pass(estimator, check):
    check(estimator)
