"""Gaussian mixtures give, on partitions, the answers that they give in memory."""

import numpy as np
import pytest
from cuts import blobs

import leiju

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X = np.c_[blobs(columns=3, groups=4), np.arange(3000) % 500 == 0]  # The last column is nearly always zero.
WEIGHTS = np.random.default_rng(1).choice([0, 0.5, 1, 4], len(X))


@pytest.mark.parametrize(
    ("kind", "weights"), [("full", WEIGHTS), ("tied", None), ("diag", None), ("spherical", WEIGHTS)]
)
def test_from_one_start_the_steps_are_the_local_ones(cut, kind, weights):
    local = leiju.GaussianMixture(4, covariance_type=kind, max_iter=1, random_state=0).fit(X)
    start = {f"{name}_init": getattr(local, f"{name}_") for name in ("weights", "means", "precisions")}
    ours, local = (
        leiju.GaussianMixture(4, covariance_type=kind, max_iter=4, tol=0, **start).fit(rows, sample_weight=weights)
        for rows in (cut(X), X)
    )
    for name in ("weights_", "means_", "covariances_", "reg_covar_", "lower_bounds_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(local, name), rtol=1e-8, atol=1e-12)
    np.testing.assert_array_equal(np.asarray(ours.labels_), local.labels_)
    assert ours.bic(cut(X), weights) == pytest.approx(local.bic(X, weights), rel=1e-9)


@pytest.mark.parametrize("k", [1, 4])
def test_the_default_start_finds_the_groups(cut, k):
    ours, local = (leiju.GaussianMixture(k, random_state=0).fit(rows) for rows in (cut(X[:, :3]), X[:, :3]))
    assert ours.lower_bound_ == pytest.approx(local.lower_bound_, rel=1e-4)


@pytest.mark.parametrize("start", ["random", "random_from_data"])
def test_a_random_start_does_not_depend_on_the_cuts(cut, start):
    one, other = (
        leiju.GaussianMixture(3, init_params=start, max_iter=2, random_state=0).fit(rows, sample_weight=WEIGHTS)
        for rows in (cut(X), leiju.stream(X))
    )
    np.testing.assert_allclose(one.means_, other.means_, atol=1e-9)
