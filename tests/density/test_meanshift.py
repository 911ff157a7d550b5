import pickle
from functools import partial

import numpy as np
import pytest
import sklearn.cluster
from naive import meanshift as naive
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import haversine_distances
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import MeanShift, estimate_bandwidth, mean_shift
from leiju.density.meanshift import get_bin_seeds


def groups(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return 3 * rng.normal(size=(5, columns))[rng.integers(5, size=rows)] + rng.normal(size=(rows, columns))


def assert_same(model, centres, labels, steps):
    """Equally heavy peaks may swap places under a metric that sorts them in other coordinates."""
    assert adjusted_rand_score(model.labels_, labels) == 1 and model.n_iter_ == steps
    np.testing.assert_allclose(model.cluster_centers_[model.labels_], centres[labels], atol=1e-9)
    assert len(model.cluster_centers_) == len(centres)


@pytest.mark.parametrize(("rows", "columns"), [(1, 2), (17, 1), (300, 2), (300, 3), (257, 16)])
@pytest.mark.parametrize("quantile", [0.004, 0.02, 0.3])
def test_it_finds_what_following_each_seed_finds(rows, columns, quantile):
    X = groups(rows, columns)
    radius = naive.bandwidth(cdist(X, X), quantile) or 1
    centres, labels, steps = naive.mean_shift(X, radius, cdist)
    model = MeanShift(bandwidth=radius).fit(X)
    np.testing.assert_allclose(model.cluster_centers_, centres, atol=1e-12)
    assert_same(model, centres, labels, steps)


@pytest.mark.parametrize(
    "options", [{}, {"bin_seeding": True}, {"bin_seeding": True, "min_bin_freq": 9}, {"max_iter": 0}, {"max_iter": 2}]
)
@pytest.mark.parametrize("cluster_all", [True, False])
def test_it_agrees_with_scikit_learn(options, cluster_all):
    X = groups(80, 2)
    ours, theirs = (kind(**options, cluster_all=cluster_all).fit(X) for kind in (MeanShift, sklearn.cluster.MeanShift))
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_array_equal(ours.predict(X), ours.labels_)
    assert ours.n_iter_ == theirs.n_iter_
    np.testing.assert_array_equal(mean_shift(X, **options, cluster_all=cluster_all)[1], ours.labels_)


def test_rows_at_exactly_the_bandwidth_are_inside():
    X = np.random.default_rng(0).integers(14, size=(300, 2)).astype(float)
    assert_same(MeanShift(bandwidth=2).fit(X), *naive.mean_shift(X, 2, cdist))


def test_given_seeds_are_used_and_stranded_ones_dropped():
    X = groups(200, 2)
    seeds = np.r_[X[:3] + 0.1, [[99, 99]]]
    assert_same(MeanShift(bandwidth=1, seeds=seeds).fit(X), *naive.mean_shift(X, 1, cdist, seeds=seeds))


@pytest.mark.parametrize("options", [{}, {"bin_seeding": True, "min_bin_freq": 4}, {"metric": "seuclidean"}])
def test_whole_weights_are_repeated_rows(options):
    X, weights = groups(200, 3), np.random.default_rng(1).integers(4, size=200)
    weighted, repeated = (
        MeanShift(**options).fit(X, sample_weight=weights),
        MeanShift(**options).fit(X.repeat(weights, 0)),
    )
    np.testing.assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_, atol=1e-12)
    assert weighted.bandwidth_ == pytest.approx(repeated.bandwidth_, rel=1e-12)


@pytest.mark.parametrize("bin_seeding", [False, True])
def test_weights_that_sum_to_one_are_shares(bin_seeding):
    X, make = groups(200, 2), partial(MeanShift, bin_seeding=bin_seeding)
    shared = make().fit(X, sample_weight=np.full(200, 1 / 200))
    np.testing.assert_allclose(shared.cluster_centers_, make().fit(X).cluster_centers_, atol=1e-12)


def mean_direction(rows, weights):
    total = naive.plain_mean(rows / np.linalg.norm(rows, axis=1, keepdims=True), weights)
    return total / np.linalg.norm(total)


def mean_place(rows, weights):
    north, east = rows.T
    x, y, z = mean_direction(np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], weights)
    return np.array([np.arcsin(z), np.arctan2(y, x)])


@pytest.mark.parametrize(
    ("metric", "params", "radius", "mean"),
    [
        ("sqeuclidean", {}, 4, naive.plain_mean),
        ("seuclidean", {"V": [1, 4, 9]}, 1.5, naive.plain_mean),
        ("mahalanobis", {"VI": [[2, 1, 0], [1, 2, 0], [0, 0, 1]]}, 3, naive.plain_mean),
        ("cosine", {}, 0.1, mean_direction),
        ("correlation", {}, 0.1, lambda rows, w: mean_direction(rows - rows.mean(axis=1, keepdims=True), w)),
    ],
)
def test_other_metrics_take_their_own_means(metric, params, radius, mean):
    X = groups(120, 3)
    model = MeanShift(bandwidth=radius, metric=metric, metric_params=params).fit(X)
    assert_same(model, *naive.mean_shift(X, radius, partial(cdist, metric=metric, **params), mean))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.labels_)


def test_places_across_the_date_line_and_the_pole_have_one_centre_each():
    rng = np.random.default_rng(0)
    line = np.c_[rng.normal(0, 0.01, 30), (rng.normal(0, 0.01, 30) % (2 * np.pi)) - np.pi]
    X = np.r_[line, np.c_[np.pi / 2 - rng.uniform(0, 0.02, 20), rng.uniform(-np.pi, np.pi, 20)]]
    expected = naive.mean_shift(X, 0.1, haversine_distances, mean_place)
    assert_same(MeanShift(bandwidth=0.1, metric="haversine").fit(X), *expected)
    binned = MeanShift(bandwidth=0.1, metric="haversine", bin_seeding=True).fit(X)
    np.testing.assert_allclose(binned.cluster_centers_, expected[0], atol=1e-9)


def test_directions_that_cancel_out_stay_finite():
    model = MeanShift(bandwidth=2, metric="cosine").fit([[1, 0], [-1, 0]])
    assert np.abs(model.cluster_centers_).tolist() == [[1, 0]]


@pytest.mark.parametrize("bandwidth", [None, 1e-300])
def test_a_bandwidth_below_the_rounding_of_a_mean_loses_no_peak(bandwidth):
    X = np.repeat([[0.1], [0.7], [3.3], [5.9]], 3, axis=0)
    model = MeanShift(bandwidth=bandwidth, cluster_all=False).fit(X)
    np.testing.assert_array_equal(model.cluster_centers_[model.labels_], X)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("bin_seeding", [False, True])
def test_centres_come_in_the_callers_unit(unit, bin_seeding):
    X, make = groups(100, 2), partial(MeanShift, bin_seeding=bin_seeding)
    np.testing.assert_allclose(make().fit(X * unit).cluster_centers_ / unit, make().fit(X).cluster_centers_)


def test_centres_keep_the_rows_float_type():
    assert MeanShift().fit(groups(50, 2).astype("f4")).cluster_centers_.dtype == "f4"


def test_bins_are_scikit_learns_and_keep_their_place_far_from_zero():
    X = groups(200, 2)
    np.testing.assert_allclose(get_bin_seeds(X, 2, 3), sklearn.cluster.get_bin_seeds(X, 2, 3))
    np.testing.assert_array_equal(get_bin_seeds(X + 1.7e9, 2, 3), get_bin_seeds(X, 2, 3) + 1.7e9)
    with pytest.warns(UserWarning, match="Every row is a seed"):
        assert len(MeanShift(bandwidth=1e-6, bin_seeding=True).fit(X).cluster_centers_) == 200


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metric": "manhattan"}, "not the centres of the metric"),
        ({"metric": "minkowski", "metric_params": {"p": 3}}, "not the centres of the metric"),
        ({"metric": "precomputed"}, "not the centres of the metric"),
        ({"metric": "nearness"}, "Unknown metric"),
        ({"metric": "haversine"}, "radians"),
        ({"seeds": [[1, 2, 3]]}, "2 columns"),
        ({"seeds": [[1, np.nan]]}, "finite"),
        ({"seeds": [[99, 99]], "bandwidth": 1}, "No point was within bandwidth=1"),
        ({"bin_seeding": True, "min_bin_freq": 99}, "No bin holds"),
        ({"bandwidth": 0}, "bandwidth"),
    ],
)
def test_misuse_gets_a_message(options, cause):
    with pytest.raises(ValueError, match=cause):
        MeanShift(**options).fit(10 * groups(50, 2))


def test_a_value_that_would_blur_all_others_gets_a_message():
    with pytest.raises(ValueError, match="too small to measure"):
        MeanShift(bandwidth=2).fit([[0], [9], [1e200]])


def test_sparse_rows_get_a_message():
    for call in (MeanShift().fit, estimate_bandwidth):
        with pytest.raises(TypeError, match=r"[Ss]parse"):
            call(sparse.csr_array(groups(50, 2)))


@parametrize_with_checks([MeanShift()])
def test_estimator_checks(estimator, check):
    check(estimator)
