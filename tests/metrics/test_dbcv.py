import numpy as np
import pytest
from naive import hdbscan as naive
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_moons

from leiju.metrics.dbcv import dbcv


def groups(size, columns, count=3):
    random = np.random.default_rng(size)
    labels = random.integers(count, size=size)
    X = random.normal(size=(size, columns)) + 4 * random.normal(size=(count, columns))[labels]
    return X, np.where(random.random(size) < 0.05, -1, labels)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
@pytest.mark.parametrize(("size", "columns", "count"), [(30, 1, 3), (200, 2, 12), (900, 3, 3), (300, 25, 2)])
def test_it_follows_the_definition(size, columns, count, metric):
    X, labels = groups(size, columns, count)
    matrix = cdist(X, X, metric)
    expected = naive.dbcv(matrix, labels, columns)
    assert dbcv(X, labels, metric=metric) == pytest.approx(expected)
    assert dbcv(matrix, labels, metric="precomputed", dimensions=columns) == pytest.approx(expected)


@pytest.mark.parametrize("columns", [2, 10])
def test_it_equals_the_hdbscan_package_given_the_densest_rows_first(columns):
    """That package breaks ties by the order of the rows."""
    validity = pytest.importorskip("hdbscan.validity")
    X, labels = groups(300, columns)
    others = (labels[:, None] == labels) & ~np.eye(len(X), dtype=bool)
    order = np.argsort(-(np.where(others, cdist(X, X), np.inf) ** -columns).sum(axis=1))
    assert dbcv(X, labels) == pytest.approx(validity.validity_index(X[order], labels[order]))


def test_the_true_moons_rank_above_the_k_means_split():
    X, moons = make_moons(400, noise=0.05, random_state=0)
    assert dbcv(X, moons) > 0.3 > 0 > dbcv(X, KMeans(2, random_state=0).fit_predict(X))


@pytest.mark.parametrize("columns", [2, 1500])
@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e-3, 0), (1e200, 0), (1, 1e7)])
def test_unit_offset_and_order_change_nothing_in_any_dimension(columns, unit, offset):
    X, labels = groups(120, columns)
    assert dbcv(X[::-1] * unit + offset, labels[::-1]) == pytest.approx(dbcv(X, labels), rel=1e-6)


def test_order_changes_nothing_on_a_grid():
    X, labels = groups(300, 2)
    order = np.random.default_rng(0).permutation(300)
    assert dbcv(X.round()[order], labels[order]) == pytest.approx(dbcv(X.round(), labels), rel=1e-12)


def test_copies_count_as_weight():
    (X, labels), weights = groups(150, 2), np.random.default_rng(0).integers(4, size=150)
    repeated, expected = X.repeat(weights, axis=0), dbcv(X, labels, sample_weight=weights)
    for rows in (repeated, sparse.csr_array(repeated)):
        assert dbcv(rows, labels.repeat(weights)) == pytest.approx(expected)
    assert dbcv(X.repeat(3, axis=0), labels.repeat(3)) == pytest.approx(dbcv(X, labels))


def test_heaps_score_one_and_lone_rows_and_noise_nothing():
    assert dbcv([[0], [0], [5], [5]], list("aabb")) == 1
    assert dbcv([[0], [0], [5], [5], [9], [20]], [0, 0, 1, 1, 2, -1]) == pytest.approx(4 / 6)
    assert dbcv(np.zeros((4, 1)), [0, 0, 1, 1]) == 0


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        ([0, 0, 0, -1], {}, "two clusters"),
        ([0, 0, 1], {}, "inconsistent"),
        ([0, 0, 1, 1], {"metric": "precomputed"}, "dimensions"),
        ([0, 0, 1, 1], {"dimensions": 0}, "dimensions"),
    ],
)
def test_misuse_gets_a_message(labels, settings, message):
    with pytest.raises(ValueError, match=message):
        dbcv(1 - np.eye(4), labels, **settings)
