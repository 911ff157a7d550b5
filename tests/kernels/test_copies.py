import numpy as np
import pytest

from leiju.kernels.copies import first_copies
from leiju.kernels.memory import read_only


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_row_finds_the_first_that_equals_it(dtype):
    random = np.random.default_rng(0)
    rows = (random.integers(8, size=(3000, 3)) * random.choice([-1.0, 1.0], (3000, 3))).astype(dtype)
    expected = (rows[:, None] == rows).all(axis=2).argmax(axis=1)
    np.testing.assert_array_equal(first_copies(read_only(rows)), expected)
