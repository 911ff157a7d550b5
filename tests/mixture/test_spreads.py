import numpy as np
import pytest

from leiju.mixture.spreads import squared_spreads

NORMAL = np.random.default_rng(0).normal(size=(5000, 1))


def test_one_cloud_gives_about_its_variance_in_each_columns_unit():
    np.testing.assert_allclose(squared_spreads(NORMAL * [1e-9, 1, 1e9] + [0, 1e9, 0]), [1e-18, 1, 1e18], rtol=0.3)


@pytest.mark.parametrize("far", [1, 500, 2500])
def test_far_values_hardly_count(far):
    assert 0.5 < squared_spreads(NORMAL + 1e9 * (np.arange(5000) < far)[:, None])[0] < 8


def test_flags_rare_values_and_constants_get_a_positive_spread_that_follows_the_unit():
    X = np.c_[NORMAL > 0, np.arange(5000) == 7, np.full(5000, 3.0)]
    assert squared_spreads(X).min() > 0
    np.testing.assert_allclose(squared_spreads(X * 1e-5), squared_spreads(X) * 1e-10)
