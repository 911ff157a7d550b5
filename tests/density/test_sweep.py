import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import radius_neighbors_graph

from leiju import eps_sweep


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
    sweep = eps_sweep(X)
    assert sweep.at(sweep.suggested) == (count, 0)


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
