from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from leiju import KMeans
from leiju.kernels.assign.merging import merge_cheapest


def missed_clusters(found, true):
    """The centroid index (Fränti, Rezaei and Zhao 2014)."""
    distances = cdist(found, true)
    return max(len(true) - len(set(distances.argmin(axis=1))), len(found) - len(set(distances.argmin(axis=0))))


@pytest.mark.parametrize("columns", [1, 11, 700])
@pytest.mark.parametrize("matrix", [False, True])
def test_merges_are_the_cheapest_in_turn(columns, matrix):
    rng = np.random.default_rng(columns)
    means, weights = rng.normal(size=(25, columns)), rng.lognormal(size=25)
    expected = dict(enumerate(zip(means.copy(), weights.copy(), strict=True)))

    def rise(pair):
        (a, p), (b, q) = expected[pair[0]], expected[pair[1]]
        return ((a - b) ** 2).sum() * p * q / (p + q)

    for _ in range(15):
        first, second = min(combinations(expected, 2), key=rise)
        (a, p), (b, q) = expected[first], expected.pop(second)
        expected[first] = (a * p + b * q) / (p + q), p + q
    merge_cheapest(means, cdist(means, means) ** 2 if matrix else np.empty((0, 0)), weights, 15)
    assert list(np.flatnonzero(weights > 0)) == list(expected)
    np.testing.assert_allclose(means[weights > 0], [mean for mean, _ in expected.values()])


@pytest.mark.parametrize("columns", [2, 30])
def test_refinement_finds_the_clusters_that_lloyd_misses(columns):
    rng = np.random.default_rng(0)
    true = np.pad(7.0 * np.indices((6, 6)).reshape(2, -1).T, [(0, 0), (0, columns - 2)])
    X = true.repeat(40, axis=0) + rng.normal(size=(36 * 40, columns))
    plain, refined = (
        [KMeans(36, refine=r, history=True, random_state=s).fit(X) for s in range(5)] for r in (False, True)
    )
    assert sum(missed_clusters(model.cluster_centers_, true) for model in plain) > 0
    for before, after in zip(plain, refined, strict=True):
        assert missed_clusters(after.cluster_centers_, true) == 0
        assert after.inertia_ <= before.inertia_
        assert (np.diff([step.sse for step in after.history_]) < 1e-9).all()
        assert after.inertia_ == pytest.approx(((X - after.cluster_centers_[after.labels_]) ** 2).sum())


def test_given_centres_are_refined_only_if_thorough():
    X, start = np.array([[0.0], [1], [10], [11], [20], [21]]), [[0], [1], [15]]
    assert KMeans(3, init=start).fit(X).inertia_ == 101
    assert KMeans(3, init=start, refine="thorough").fit(X).inertia_ == 1.5


@pytest.mark.parametrize(
    "name", ["a1", "a2", "a3", "s1", "s2", "s3", "s4", "d31", "r15", "unbalance", "birch1", "birch2"]
)
def test_every_true_cluster_of_the_sipu_sets_is_found(shared, name):
    X, labels = (np.loadtxt(shared / "benchmarks" / "sipu" / f"{name}.{part}.gz") for part in ("data", "labels0"))
    true = [X[labels == label].mean(axis=0) for label in np.unique(labels)]
    for seed in range(10):
        assert missed_clusters(KMeans(len(true), random_state=seed).fit(X).cluster_centers_, true) == 0


@pytest.mark.parametrize(
    ("name", "k", "published"),
    [("jain", 30, 583.5), ("r15", 30, 65.80), ("aggregation", 200, 234.0), ("flame", 80, 43.92), ("spiral", 80, 122.0)],
)
def test_thorough_refinement_reaches_the_lowest_published_sse(shared, name, k, published):
    X = np.loadtxt(shared / "benchmarks" / "sipu" / f"{name}.data.gz")
    assert KMeans(k, refine="thorough", random_state=0).fit(X).inertia_ < 1.005 * published
