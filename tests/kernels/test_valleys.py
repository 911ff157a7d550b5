import numpy as np
import pytest
from naive import valleys as naive
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from leiju.kernels.valleys import broad_valley, deepest_valley
from leiju.selection.terrain import Terrain


@pytest.mark.parametrize("shift", [0, 2.5])
def test_the_deepest_valley_is_that_of_a_search_of_all_stretches(shift):
    left, right = (np.sort(abs(np.random.default_rng(size).normal(shift, size=size))) for size in (61, 201))
    assert deepest_valley(left, right)[0] == pytest.approx(naive.deepest_valley(left, right))


def test_the_broad_valley_tells_a_dip_from_level_ground_and_a_peak():
    even = np.linspace(0.001, 1, 500)
    dip, level, peak = (broad_valley(side, side) for side in (even**0.5, even, 0.2 * even + even**3))
    assert dip[0] > 30 and dip[1] > 0.5
    assert abs(level[0]) < 0.5 and peak[0] <= 0


def test_paths_are_the_shortest_within_each_group():
    points = np.random.default_rng(0).random((200, 2))
    terrain, labels = Terrain(points), (points[:, 0] > 0.5).astype(np.intp)
    inner = labels[terrain.tails] == labels[terrain.heads]
    ends = terrain.tails[inner], terrain.heads[inner]
    expected = dijkstra(sparse.csr_matrix((terrain.distances[ends], ends)), indices=[0, 1, 2]) + np.c_[[0.3, 0, 0.1]]
    assert_allclose(terrain.paths(labels, np.arange(3), np.array([0.3, 0, 0.1])), expected.min(axis=0))
    assert_allclose(terrain.nearest(labels), [terrain.distances[labels == group].min(axis=0) for group in (0, 1)])
