import numpy as np
from scipy import sparse

from leiju.kernels.union_find import mark_joins, number_sets


def test_the_sets_are_the_connected_components():
    ends, parents, joined = np.random.default_rng(0).integers(500, size=(400, 2)), np.arange(500), np.empty(400, bool)
    count, labels = sparse.csgraph.connected_components(sparse.coo_array((np.ones(400), ends.T), (500, 500)), False)
    mark_joins(parents, ends, joined)
    assert number_sets(parents) == count == 500 - joined.sum()
    np.testing.assert_array_equal(parents, labels)
