import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import radius_neighbors_graph

import leiju
from leiju import eps_sweep
from leiju.metrics import dbcv, pairwise_distances


def assert_equals_dbscan(sweep, matrix, radii, weights):
    for eps in radii:
        model = DBSCAN(eps, min_samples=sweep.min_samples, metric="precomputed").fit(matrix, sample_weight=weights)
        noise = np.average(model.labels_ < 0, weights=weights)
        assert sweep.at(eps) == (model.labels_.max() + 1, pytest.approx(noise))


@pytest.mark.parametrize("min_samples", [1, 4, 30])
@pytest.mark.parametrize("size", [80, 500])
@pytest.mark.parametrize("weighted", [False, True])
def test_it_counts_as_dbscan_does_even_at_exactly_eps(size, min_samples, weighted):
    random = np.random.default_rng(size)
    X, weights = (9 * random.normal(size=(size, 2))).round(), random.integers(1, 4, size) if weighted else None
    sweep = eps_sweep(X, min_samples, sample_weight=weights)
    assert_equals_dbscan(sweep, cdist(X, X), [0.5, 1, 2**0.5, 2, 2.1, 3, 5, 8, 100], weights)


def test_a_sparse_graph_serves_up_to_its_radius():
    X = np.random.default_rng(0).normal(size=(200, 2))
    sweep = eps_sweep(radius_neighbors_graph(X, 0.4, mode="distance"), metric="precomputed")
    assert_equals_dbscan(sweep, cdist(X, X), [0.1, 0.2, 0.3, 0.4], None)
    assert 0 < sweep.suggested < 0.5


def test_the_core_share_is_the_k_distance_curve():
    X = np.random.default_rng(0).normal(size=(100, 3))
    sweep, distances = eps_sweep(X, 6), np.sort(np.sort(cdist(X, X))[:, 5])
    np.testing.assert_allclose(sweep.eps[sweep.core_share.searchsorted((np.arange(100) + 0.5) / 100)], distances)


def suggested_labels(X):
    return DBSCAN(eps_sweep(X).suggested).fit_predict(X)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("size", [250, 500, 4000])
def test_the_moons_and_twelve_scattered_points_are_two_clusters(size, seed):
    X, moons = make_moons(size, noise=0.05, random_state=seed)
    labels = suggested_labels(np.vstack([X, np.random.default_rng(seed).uniform([-2, -1.5], [3, 2], (12, 2))]))
    assert labels.max() == 1 and adjusted_rand_score(labels[:size], moons) > 0.97 and (labels[size:] < 0).sum() > 5


@pytest.mark.parametrize(
    ("size", "noise", "seed"), [(200, 0.06, 108), (300, 0.06, 168), (300, 0.08, 6), (1000, 0.08, 6)]
)
def test_a_chance_gap_does_not_cut_a_moon(size, noise, seed):
    X = make_moons(size, noise=noise, random_state=seed)[0]
    assert suggested_labels(np.vstack([X, np.random.default_rng(seed).uniform([-2, -1.5], [3, 2], (12, 2))])).max() == 1


@pytest.mark.parametrize("seed", range(3))
def test_near_blobs_stay_apart_beside_a_far_one(seed):
    X, blobs = make_blobs(900, centers=[[0, 0], [7, 0], [500, 0]], random_state=seed)
    assert adjusted_rand_score(suggested_labels(X), blobs) > 0.9


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_sparse_rows_count_as_their_matrix_does_at_exactly_eps(metric):
    X = sparse.random_array((300, 12), density=0.5, rng=0, format="csr")
    matrix, sweep = pairwise_distances(X, metric=metric), eps_sweep(X, metric=metric)
    assert_equals_dbscan(sweep, matrix, np.sort(matrix)[:20, 4], None)


def test_rings_are_kept_apart():
    X, rings = make_circles(1000, noise=0.05, factor=0.5, random_state=0)
    assert adjusted_rand_score(suggested_labels(X), rings) > 0.97


@pytest.mark.parametrize("columns", [2, 5, 30])
@pytest.mark.parametrize("centres", [[0], [0, 15, 60], [0, 15, 1000, 1015]])
def test_blobs_are_found_at_any_spacing_and_in_any_dimension(centres, columns):
    random = np.random.default_rng(columns)
    X, blobs = random.normal(size=(900, columns)), random.integers(len(centres), size=900)
    X[:, 0] += np.take(centres, blobs)
    labels = suggested_labels(X)
    assert (labels < 0).mean() < 0.03 and adjusted_rand_score(labels[labels >= 0], blobs[labels >= 0]) > 0.97


def test_the_radius_follows_the_unit_and_weights_but_not_the_order():
    X, weights = make_moons(400, noise=0.06, random_state=0)[0], np.random.default_rng(0).integers(3, size=400)
    radius = eps_sweep(X, sample_weight=weights).suggested
    assert eps_sweep(X.repeat(weights, axis=0)[::-1] * 1e-9).suggested == pytest.approx(radius * 1e-9, rel=1e-9, abs=0)


@pytest.mark.parametrize(("X", "count"), [(np.ones((9, 2)), 1), (np.repeat([[0], [1], [9]], 8, axis=0), 3)])
def test_heaps_of_copies_are_clusters(X, count):
    for sweep in eps_sweep(X), eps_sweep(sparse.csr_array(X)), eps_sweep(cdist(X, X), metric="precomputed"):
        assert sweep.at(sweep.suggested) == (count, 0)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "call", [eps_sweep, leiju.DBSCAN("auto").fit, leiju.HDBSCAN().fit, lambda X: dbcv(X, [0, 1] * 30)]
)
def test_a_value_that_would_shrink_the_other_rows_to_nothing_is_refused(call, form):
    X = np.random.default_rng(0).normal(size=(60, 2))
    call(form(X * 1e300))
    X[0] = 1e140
    call(form(X))
    X[0] = 1.7e308
    with pytest.raises(ValueError, match=r"too close to measure beside values as large as 1.7e\+308"):
        call(form(X))


def test_a_far_outlier_does_not_squeeze_the_figures():
    X = np.vstack([make_moons(300, noise=0.06, random_state=0)[0], [[1e12, 0]]])
    sweep, tree = eps_sweep(X), leiju.plot.condensed_tree(leiju.HDBSCAN(15).fit(X))
    assert max(leiju.plot.eps_sweep(sweep).data[0].x) < 5 and max(leiju.plot.k_distances(sweep).data[0].y) < 5
    assert max(y for trace in tree.data[1:] for y in trace.y) < 5


def test_misuse_gets_a_message():
    X = np.arange(9.0)[:, None]
    for call, message in [
        (lambda: eps_sweep(X, 0), "min_samples"),
        (lambda: eps_sweep(X, 10), "at most"),
        (lambda: eps_sweep(X * np.nan), "NaN"),
        (lambda: eps_sweep(X).at(-1), "negative"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
