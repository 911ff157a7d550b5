import numpy as np
import pytest
import sklearn.cluster
from naive import meanshift as naive
from scipy.spatial.distance import cdist

from leiju import estimate_bandwidth
from leiju.backends.balls import Windows

KINDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(6, size=shape).astype(float),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape) ** 3,
    "offset": lambda rng, shape: 1.7e9 + rng.normal(size=shape),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(1, 2), (33, 3), (700, 1), (700, 2), (300, 20)])
def test_it_is_the_mean_distance_to_the_kth_row(kind, shape):
    X = KINDS[kind](np.random.default_rng(0), shape)
    for quantile in (0, 0.01, 0.3, 0.95, 1):
        assert estimate_bandwidth(X, quantile=quantile) == pytest.approx(
            naive.bandwidth(cdist(X, X), quantile), rel=1e-12
        )


@pytest.mark.parametrize("quantile", [0.02, 0.3, 0.99])
def test_many_unevenly_weighted_rows_that_mislead_a_poll(quantile):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(4500, 9)), rng.choice([1, 300], 4500, p=[0.99, 0.01])
    windows, needed = Windows(X, weights.astype(float)), np.floor(quantile * weights.sum())
    squares = cdist(windows.rows[::25], X, "sqeuclidean")
    places = (weights[squares.argsort(axis=1)].cumsum(axis=1) >= needed).argmax(axis=1)
    np.testing.assert_allclose(windows.reaches(needed)[::25], np.sort(squares)[np.arange(len(places)), places])


@pytest.mark.parametrize("options", [{}, {"n_samples": 90}, {"n_samples": 900, "random_state": 3, "quantile": 0.1}])
def test_it_agrees_with_scikit_learn_and_draws_the_same_rows(options):
    X = np.random.default_rng(0).normal(size=(400, 3))
    assert estimate_bandwidth(X, **options) == pytest.approx(sklearn.cluster.estimate_bandwidth(X, **options))


@pytest.mark.parametrize("metric", ["cosine", "sqeuclidean", "seuclidean"])
def test_it_is_in_the_metrics_units(metric):
    X = np.random.default_rng(0).normal(size=(200, 3))
    params = {"V": [1, 2, 3]} if metric == "seuclidean" else {}
    expected = naive.bandwidth(cdist(X, X, metric, **params), 0.3)
    assert estimate_bandwidth(X, metric=metric, metric_params=params) == pytest.approx(expected)


@pytest.mark.parametrize("quantile", [0, 0.3, 1])
def test_whole_weights_are_repeated_rows_and_others_are_shares(quantile):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(300, 2)), rng.integers(4, size=300)
    expected = estimate_bandwidth(X.repeat(weights, axis=0), quantile=quantile)
    assert estimate_bandwidth(X, quantile=quantile, sample_weight=weights) == pytest.approx(expected)
    shares = estimate_bandwidth(X, quantile=quantile, sample_weight=np.full(300, 1 / 300))
    assert shares == pytest.approx(estimate_bandwidth(X, quantile=quantile))
