import numpy as np
import pytest
from scipy.spatial.distance import cdist

from leiju.backends.balls import Windows, far_apart


@pytest.mark.parametrize(("count", "columns"), [(1, 2), (16, 1), (17, 3), (256, 2), (257, 9), (4200, 2)])
@pytest.mark.parametrize("whole", [False, True])
def test_sums_are_those_of_the_rows_within_the_limit(count, columns, whole):
    rng = np.random.default_rng(count)
    rows, centres = (rng.normal(size=(size, columns)) * 4 for size in (403, count))
    rows, centres = (np.round(rows), np.round(centres)) if whole else (rows, centres)
    weights, limit = rng.choice([0, 0.5, 3], len(rows)), 25.0 * columns
    inside = (cdist(centres, rows, "sqeuclidean") <= limit) * weights
    sums, totals = Windows(rows, weights).sums(centres, limit)
    np.testing.assert_array_equal(totals, inside.sum(axis=1))
    np.testing.assert_allclose(sums, inside @ rows, atol=1e-10)


def test_a_point_that_has_gone_removes_no_other():
    assert far_apart(np.array([[0.0], [1], [2], [3], [2.5]]), 1.0).tolist() == [True, False, True, False, False]
