import numpy as np
import pytest
from naive.trees import prim
from scipy import sparse
from scipy.spatial.distance import cdist, squareform

from leiju.backends.neighbours import NeighbourIndex
from leiju.backends.spanning_tree import Edges, spanning_tree, spanning_tree_by_rank, spanning_tree_of
from leiju.kernels.merging.triangle import Triangle
from leiju.metrics.spaces import Space


def rows_of(kind, size, columns):
    random = np.random.default_rng(size + columns)
    if kind == "grid":
        return random.integers(0, 6, (size, columns)).astype(float)
    return random.normal(size=(size, columns)) + 9 * random.normal(size=(7, columns))[random.integers(7, size=size)]


def assert_minimal(edges, matrix):
    graph = sparse.coo_array((np.ones(len(edges.lengths)), edges.ends.T), shape=matrix.shape)
    assert sparse.csgraph.connected_components(graph, directed=False)[0] == 1
    np.testing.assert_allclose(edges.lengths, matrix[tuple(edges.ends.T)], atol=1e-12)
    np.testing.assert_allclose(edges.lengths, prim(matrix), atol=1e-12)


@pytest.mark.parametrize("kind", ["groups", "grid"])
@pytest.mark.parametrize(("size", "columns"), [(1, 2), (2, 1), (90, 3), (1500, 1), (1501, 2), (1100, 9), (1100, 40)])
def test_the_tree_is_minimal(kind, size, columns):
    X = rows_of(kind, size, columns)
    assert_minimal(spanning_tree(Space(X, "euclidean").pairs()), cdist(X, X))


@pytest.mark.parametrize("metric", ["cityblock", "hamming"])
def test_other_metrics(metric):
    X = rows_of("grid", 600, 5)
    assert_minimal(spanning_tree(Space(X, metric).pairs()), cdist(X, X, metric))


@pytest.mark.parametrize("kind", ["groups", "grid"])
@pytest.mark.parametrize("columns", [2, 40])
@pytest.mark.parametrize("listed", [False, True])
def test_cores_give_mutual_reachability(kind, columns, listed):
    X = rows_of(kind, 1200, columns)
    pairs = Space(X, "euclidean").pairs()
    index = NeighbourIndex(pairs)
    known = index.by_keys(pairs, 7)
    cores = np.sqrt(known.distances[:, 5])
    edges = spanning_tree(pairs, known.distances[:, 5], known if listed else None, index)
    assert_minimal(edges, np.maximum(cdist(X, X), np.maximum.outer(cores, cores)))


@pytest.mark.parametrize("kind", ["groups", "grid"])
def test_given_distances(kind):
    matrix = cdist(*[rows_of(kind, 1300, 3)] * 2)
    assert_minimal(spanning_tree_of(Triangle.condensed(squareform(matrix), len(matrix))), matrix)
    cores = np.sort(matrix)[:, 4]
    assert_minimal(spanning_tree_of(Triangle.square(matrix), cores), np.maximum(matrix, np.maximum.outer(cores, cores)))


def test_ties_fall_the_same_way_at_any_thread_count(monkeypatch):
    pairs = Space(np.random.default_rng(0).integers(0, 150, (30_000, 2)), "euclidean").pairs()
    together = spanning_tree(pairs)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    np.testing.assert_array_equal(spanning_tree(pairs).ends, together.ends)


def test_sorting_is_stable_down_to_the_last_bit():
    lengths = 1 + np.random.default_rng(0).integers(0, 9000, 5000) * 2.0**-52
    edges = Edges(np.arange(10_000).reshape(-1, 2), lengths).sorted()
    np.testing.assert_array_equal(edges.ends[:, 0] // 2, lengths.argsort(kind="stable"))


@pytest.mark.parametrize("kind", ["groups", "crowds", "outliers"])
def test_ties_go_to_the_lowest_ends_whether_screened_or_not(kind):
    X = rows_of("groups", 1300, 30)
    if kind == "crowds":  # Far tighter than the lattice can resolve.
        X = 1e-7 * X + X[np.arange(len(X)) % 2]
    X[::97] *= 1e4 if kind == "outliers" else 1
    keys = cdist(X, X, "sqeuclidean")
    cores = np.sort(keys)[:, 20] * 1.001
    order = cores.argsort()
    reach = np.maximum(keys, np.maximum.outer(cores, cores))[np.ix_(order, order)]
    ranks = reach.argsort(axis=None, kind="stable").argsort().reshape(reach.shape) + 1
    expected = sparse.csgraph.minimum_spanning_tree(np.triu(ranks, 1)).tocoo().coords
    ends = spanning_tree_by_rank(Space(X[order], "euclidean").pairs(), cores[order]).ends
    assert sorted(np.sort(ends).tolist()) == sorted(np.sort(np.transpose(expected)).tolist())
