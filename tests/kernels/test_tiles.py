import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from leiju.backends.pairs import distance_matrix, for_kernels
from leiju.kernels.compiler import kernel
from leiju.kernels.tiles import between
from leiju.metrics.spaces import Space


@kernel
def one_pair(distance, queries, i, references, j):
    return between(distance, queries, i, references, j)


@pytest.mark.parametrize(
    ("metric", "form", "tolerance"),
    [("euclidean", np.array, 0), ("gower", np.array, 0), ("jaccard", np.array, 0), ("l1", sparse.csr_array, 1e-13)],
)
def test_one_pair_has_the_distance_that_a_tile_gives_it(metric, form, tolerance):
    pairs = Space(form(np.random.default_rng(0).normal(size=(40, 7)).clip(0)), metric).pairs()
    rows = for_kernels(pairs.references)
    singly = [[one_pair(pairs.distance, rows, i, rows, j) for j in range(40)] for i in range(40)]
    assert_allclose(singly, distance_matrix(pairs), tolerance)
