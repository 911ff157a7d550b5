import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from leiju.kernels.kdtree import LEAF, build_tree


@pytest.mark.parametrize("count", [1, 16, 17, 100, 20_011])
@pytest.mark.parametrize("shape", [np.array, np.round, np.zeros_like, lambda X: np.sort(X, axis=0)])
def test_every_node_describes_its_rows(count, shape):
    X = shape(np.random.default_rng(0).normal(size=(count, 3)))
    tree = build_tree(X)
    assert_array_equal(np.sort(tree.order), np.arange(count))
    assert_array_equal(tree.rows, X[tree.order])
    for node, (start, stop, right) in enumerate(zip(tree.starts, tree.stops, tree.rights, strict=True)):
        assert (tree.lows[node] == tree.rows[start:stop].min(axis=0)).all()
        assert (tree.highs[node] == tree.rows[start:stop].max(axis=0)).all()
        assert tree.earliest[node] == tree.order[start:stop].min()
        if right:
            column = tree.columns[node]
            assert (tree.starts[node + 1], tree.stops[node + 1], tree.stops[right]) == (start, tree.starts[right], stop)
            assert tree.highs[node + 1, column] == tree.cuts[node] <= tree.lows[right, column]
        else:
            assert stop - start == LEAF or stop == count


def test_thread_count_changes_nothing(monkeypatch):
    X = np.random.default_rng(0).normal(size=(50_000, 2)).round(1)
    expected = build_tree(X)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert_equal(build_tree(X), expected)
