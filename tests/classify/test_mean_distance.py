import numpy as np
import pytest
from naive import distances as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import MeanDistanceClassifier


def blobs(count):
    return make_blobs(count, 4, centers=9, cluster_std=np.linspace(1, 6, 9), random_state=0)


@parametrize_with_checks([MeanDistanceClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("count", [100, 5000])
@pytest.mark.parametrize(("metric", "squared"), [("euclidean", False), ("euclidean", True), ("manhattan", True)])
def test_it_picks_the_least_weighted_mean(metric, squared, count):
    (X, y), half = blobs(count), count // 2
    weights = np.arange(half) % 3 * (y[half:] != 2) / 2
    expected = naive.class_means(pairwise_distances(X[:half], X[half:], metric) ** (1 + squared), y[half:], weights)
    model = MeanDistanceClassifier(metric, squared=squared).fit(X[half:], y[half:] + 10, weights)
    assert_allclose(model.mean_distances(X[:half]), expected)
    assert_array_equal(model.predict(X[:half]), expected.argmin(axis=1) + 10)


def test_every_form_of_the_same_distances_gives_the_same_classes():
    X, y = blobs(60)
    expected = MeanDistanceClassifier(squared=True).fit(X, y).predict(X)
    forms = (sparse.csr_array(X), "l2"), (naive.euclidean(X, X), "precomputed"), (X, lambda a, b: np.linalg.norm(a - b))
    for rows, metric in forms:
        assert_array_equal(MeanDistanceClassifier(metric, squared=True).fit(rows, y).predict(rows), expected)


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("change", [lambda X: X + 1.7e12, lambda X: X * 2.0**-700, lambda X: X * 2.0**700])
def test_offset_and_scale_change_nothing(change, squared):
    X, y = blobs(3000)
    X, model = (X * 8).round(), MeanDistanceClassifier(squared=squared)
    assert_array_equal(model.fit(change(X), y).predict(change(X)), model.fit(X, y).predict(X))


def test_of_classes_equally_near_the_first_wins():
    assert MeanDistanceClassifier().fit([[1], [-1]], ["b", "a"]).predict([[0]]).tolist() == ["a"]


def test_one_class_takes_every_row():
    X = blobs(3000)[0]
    assert (MeanDistanceClassifier(squared=True).fit(X, np.full(3000, 4)).predict(X) == 4).all()
