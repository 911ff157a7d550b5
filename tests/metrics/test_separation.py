import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist

from leiju.metrics import cluster_distances, separation

LABELS = np.random.default_rng(0).integers(4, size=200)
X = np.random.default_rng(1).normal(size=(200, 3)) + LABELS[:, None] ** 2


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "sqeuclidean", "precomputed"])
def test_the_means_are_those_of_all_pairs(metric, monkeypatch):
    monkeypatch.setattr(separation, "_MEANS_AT_ONCE", 1)
    given = metric == "precomputed"
    found = cluster_distances(cdist(X, X) if given else X, LABELS * 10, metric=metric)
    groups, metric = [X[label == LABELS] for label in range(4)], "euclidean" if given else metric
    expected = np.array([[cdist(a, b, metric).mean() for b in groups] for a in groups]) + np.diag([np.inf] * 4)
    assert_allclose(found.within, [pdist(group, metric).mean() for group in groups])
    assert_allclose(found.between, expected.min(axis=1))
    assert_array_equal(found.nearest, 10 * expected.argmin(axis=1))
    assert_allclose(found.matrix, np.where(np.eye(4), found.within, expected))


def test_weights_count_as_repeated_rows_and_noise_as_absent():
    weights = np.random.default_rng(2).integers(3, size=200)
    copies = weights * (LABELS > 0)
    found = cluster_distances(X + 1.7e9, LABELS, sample_weight=weights, noise=0)
    for ours, expected in zip(found, cluster_distances(X.repeat(copies, axis=0), LABELS.repeat(copies)), strict=True):
        assert_allclose(ours, expected, rtol=1e-6)


def test_one_cluster_has_no_neighbour_and_none_is_an_error():
    assert cluster_distances(X, LABELS * 0).between.tolist() == [np.inf]
    with pytest.raises(ValueError, match="no clusters"):
        cluster_distances(X, LABELS * 0, noise=0)
