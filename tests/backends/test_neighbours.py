import numpy as np
import pytest
from naive import distances as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from leiju.backends import rounding
from leiju.backends.neighbours import NeighbourIndex
from leiju.backends.pairs import distance_matrix
from leiju.kernels.lattice import RADIUS, Frame
from leiju.kernels.search.shortlist import Neighbours
from leiju.metrics.spaces import Space

SHAPES = {
    "normal": lambda X: X,
    "ties": lambda X: (X * 1.2).round(),
    "all alike": lambda X: X * 0,
    "offset": lambda X: X + 1e10,
    "heavy tails": lambda X: X / X[:, :1] ** 2,
    "far clumps": lambda X: X * 1e-6 + np.sign(X[:, :1]),
    "sorted": lambda X: np.sort(X, axis=0),
    "tiny": lambda X: X * 1e-200,
    "float32": lambda X: X.astype(np.float32),
}


def pairs_of(shape, columns, metric="euclidean", queries=301, **params):
    X = shape(np.random.default_rng(columns).normal(size=(1203 + queries, columns)))
    return Space(X[queries:], metric, params).against(X[:queries])


def assert_exact(pairs, k):
    everything = distance_matrix(pairs).T
    found, (distances, numbers) = NeighbourIndex(pairs).nearest(pairs, k), naive.nearest(everything, k)
    assert_array_equal(found.distances, distances)
    assert_array_equal(np.take_along_axis(everything, found.numbers, axis=1), distances)
    assert (np.diff(np.sort(found.numbers), axis=1) > 0).all()
    return found.numbers, numbers


@pytest.mark.parametrize("columns", [1, 3, 12, 41])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_way_finds_the_nearest(shape, columns):
    for k in 1, 20, 33, 150:
        assert_exact(pairs_of(SHAPES[shape], columns), k)


@pytest.mark.parametrize("columns", [2, 12, 41])
@pytest.mark.parametrize("shape", ["ties", "all alike"])
def test_of_equally_near_rows_the_earliest_win(shape, columns):
    for k in 1, 20, 150, 1203:
        assert_array_equal(*assert_exact(pairs_of(SHAPES[shape], columns), k))


@pytest.mark.parametrize("queries", [1, 33, 5000])
def test_any_number_of_queries_will_do(queries):
    assert_array_equal(*assert_exact(pairs_of(np.array, 3, queries=queries), 7))
    assert_array_equal(*assert_exact(pairs_of(np.array, 30, queries=queries), 7))


@pytest.mark.parametrize(
    ("metric", "columns"), [("manhattan", 3), ("chebyshev", 3), ("haversine", 2), ("cosine", 3), ("cosine", 30)]
)
def test_other_metrics_share_the_tree_and_the_screen(metric, columns):
    assert_exact(pairs_of(np.tanh, columns, metric), 9)


def test_sparse_queries_can_meet_dense_references():
    X = np.random.default_rng(0).normal(size=(1500, 12)).clip(0)
    space = Space(X, "euclidean")
    found = NeighbourIndex(space.pairs()).nearest(space.against(sparse.csr_array(X[:50])), 4)
    assert_allclose(found.distances, naive.nearest(naive.euclidean(X[:50], X), 4)[0])


def test_the_screen_answers_ordinary_queries_and_finds_references_beyond_its_ball(monkeypatch):
    X = np.random.default_rng(0).normal(size=(4000, 30))
    X[200::190] *= 12 / np.linalg.norm(X[200::190], axis=1, keepdims=True)
    monkeypatch.setattr(rounding, "frame_for", lambda _: Frame(np.zeros((1, 32)), RADIUS / 10))
    queries = np.vstack([X[:200], X[200::190] * 0.8])
    pairs, found = Space(X, "euclidean").against(queries), Neighbours(np.zeros((220, 3)), np.zeros((220, 3), np.intp))
    lattice = NeighbourIndex(pairs).lattice
    left = lattice.search(pairs, np.arange(220), np.arange(220), found)
    assert len(left) == 0
    assert lattice.loose[found.numbers[200:, 0]].all()
    assert_array_equal(*assert_exact(pairs, 3))


def test_queries_may_differ_in_columns_where_the_references_do_not():
    X = np.random.default_rng(0).normal(size=(2000, 40))
    X[300:, 10:20] = 0.3
    assert_array_equal(*assert_exact(Space(X[300:], "euclidean").against(X[:300]), 5))


def test_copies_that_crowd_the_screen_are_thinned_out():
    X = np.random.default_rng(0).normal(size=(3000, 30))
    X[1::2], X[1001] = 0.1, 0.1 + 1e-9 * X[0]
    pairs = Space(X, "euclidean").against(X[900:1500])
    assert len(NeighbourIndex(pairs).lattice.first_copies(X, 4)) < 1510
    assert_array_equal(*assert_exact(pairs, 4))
