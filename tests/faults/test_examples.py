"""Reported faults with their own inputs, where a family's tests do not already hold exactly those."""

import numpy as np
import pytest
from faults.subjects import assert_same_partition, peak_memory

from leiju import DBSCAN, HDBSCAN, KMeans, linkage


def test_k_means_on_float32_blobs_far_from_zero_finds_and_predicts_them():
    groups = np.arange(2).repeat(100)
    X = (np.random.default_rng(0).normal(np.array([[0, 0], [8, 0]])[groups], 0.5) + 1e5).astype(np.float32)
    model = KMeans(2, random_state=0).fit(X)
    assert_same_partition(model.labels_, groups)
    np.testing.assert_array_equal(model.predict(X), model.labels_)


def test_the_inertia_of_two_million_float32_rows_loses_nothing():
    X = np.tile(np.float32([[0.1], [-0.1]]), (1_000_000, 1))
    assert KMeans(1).fit(X).inertia_ == pytest.approx(20000.0006, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_hdbscan_on_a_shuffled_grid_gives_one_partition(seed):
    rng = np.random.default_rng(seed)
    labels = HDBSCAN(4).fit_predict(X := rng.integers(12, size=(60, 2)))
    for order in (rng.permutation(60) for _ in range(10)):
        np.testing.assert_array_equal(HDBSCAN(4).fit_predict(X[order]), labels[order])


def test_dbscan_with_every_row_a_neighbour_needs_linear_memory():
    X = np.random.default_rng(0).random((20_000, 2))
    assert not DBSCAN(eps=2).fit_predict(X).any()
    with peak_memory() as peak:
        DBSCAN(eps=2).fit(X)
    assert peak[0] < 20 * X.nbytes


@pytest.mark.parametrize("method", ["ward", "single"])
def test_a_tree_of_30_000_rows_needs_linear_memory(method):
    X = np.random.default_rng(0).normal(size=(30_000, 2))
    assert linkage(X, method)[-1, 3] == len(X)
    with peak_memory() as peak:
        linkage(X, method)
    assert peak[0] < 60 * X.nbytes
