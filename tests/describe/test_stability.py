import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

import leiju
from leiju.describe.stability import SHAKY, STEADY, cluster_stability, stability

X, _ = make_blobs(300, centers=[[0, 0], [12, 0], [0, 12]], random_state=0)


@pytest.mark.parametrize(
    "estimator",
    [leiju.KMeans(3), leiju.GaussianMixture(3), leiju.DBSCAN(1.5), leiju.HDBSCAN(60), leiju.AutoCluster()],
    ids=lambda estimator: type(estimator).__name__,
)
def test_real_groups_are_stable_and_the_estimator_is_left_alone(estimator):
    before = vars(estimator).copy()
    found = cluster_stability(X, estimator, rounds=3, random_state=0)
    assert len(found.overlaps) == 3 and (found.overlaps > STEADY).all()
    assert vars(estimator) == before


def test_slices_of_a_round_cloud_are_not():
    found = cluster_stability(np.random.default_rng(0).normal(size=(300, 8)), leiju.KMeans(4), random_state=0)
    assert found.overlaps.mean() < SHAKY


def test_a_fitted_estimator_keeps_its_labels_and_a_given_matrix_is_cut_on_both_sides():
    model = leiju.AgglomerativeClustering(3, metric="precomputed", linkage="average").fit(cdist(X, X))
    found = cluster_stability(cdist(X, X), model, rounds=2, random_state=0)
    assert (found.labels == model.labels_).all() and (found.overlaps == 1).all()


def test_rows_of_weight_zero_are_absent():
    rows, weights = np.r_[X, X + 1000], np.repeat([2, 0], 300)
    found = cluster_stability(rows, leiju.KMeans(3), rounds=2, sample_weight=weights, random_state=0)
    assert found.sizes.tolist() == [200] * 3 and (found.overlaps == 1).all()


def test_noise_matches_nothing():
    labels = np.repeat([-1, 0, 1], 30)
    assert stability(labels, lambda rows: np.array([-1, 5, -1])[labels[rows] + 1], np.random.default_rng(0)) == [1, 0]


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [((leiju.KMeans(), X), {}, "X comes first"), ((X, leiju.KMeans()), {"rounds": 0}, "rounds")],
)
def test_misuse_names_its_cause(arguments, settings, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        cluster_stability(*arguments, **settings)
