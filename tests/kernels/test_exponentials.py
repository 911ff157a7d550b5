import numpy as np
from numba import njit

from leiju.kernels.exponentials import exp2, log2
from leiju.kernels.memory import load, store


@njit
def logarithms_and_powers(values, logarithms, powers):
    for at in range(0, len(values), 8):
        store(logarithms, at, log2(load(values, at, 8)))
        store(powers, at, exp2(load(values, at, 8)))


def apply(values):
    logarithms, powers = np.empty((2, len(values)))
    logarithms_and_powers(values, logarithms, powers)
    return logarithms, powers


def test_logarithms_are_right_over_the_whole_range_and_near_one():
    rng = np.random.default_rng(0)
    values = np.r_[2.0 ** rng.uniform(-1020, 1020, 4000), rng.uniform(0.5, 2, 4000), 1 + 10.0 ** -np.arange(10, 18)]
    np.testing.assert_allclose(apply(values)[0], np.log2(values), rtol=1e-15)


def test_powers_are_right_and_vanish_before_they_are_subnormal():
    values = np.random.default_rng(0).uniform(-999, 1022, 8000)
    np.testing.assert_allclose(apply(values)[1], np.exp2(values), rtol=1e-15)
    assert apply(np.array([0, 1, -3, -1001, -1e5, -1e18, -1e300, -np.inf]))[1].tolist() == [1, 2, 0.125, 0, 0, 0, 0, 0]
