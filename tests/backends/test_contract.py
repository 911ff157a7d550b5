"""What `leiju.backends.interface` promises, held against every back end."""

import numpy as np
import pytest
from naive import kmeans as naive

from leiju.backends.interface import NotFiniteError
from leiju.centroid.lloyd import StopRule, lloyd
from leiju.centroid.seeding import farthest, plusplus
from leiju.partitions.parts import Rowwise


def host(array):
    return np.asarray(array.result() if isinstance(array, Rowwise) else array.tolist())


def blobs(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)) + 2 * rng.normal(size=(7, columns))[rng.integers(7, size=rows)]


def with_far_rows(X):
    X[[50, 51]] *= [[1e9], [1e3]]
    return X


SHAPES = {
    "plain": lambda X: X,
    "float32": lambda X: X.astype(np.float32),
    "offset": lambda X: X + 1.7e9,
    "tiny": lambda X: X * 1e-30,
    "huge": lambda X: X * 1e30,
    "far rows": with_far_rows,
    "far halves": lambda X: X + 1e6 * (np.arange(len(X)) % 2)[:, None],
    "heavy tails": lambda X: np.exp(X),
}


def assert_same_as_naive(rows, X, start, steps, weights=None, spherical=False):
    fit = lloyd(rows, rows.place(start), StopRule(steps))
    labels, centres, cost = naive.lloyd(X, start, steps, weights, spherical)
    np.testing.assert_array_equal(host(rows.labels()), labels)
    np.testing.assert_array_equal(host(rows.nearest(fit.centres)), labels)
    np.testing.assert_allclose(rows.fetch(fit.centres), centres, rtol=1e-11, atol=1e-11 * np.median(abs(centres)))
    assert fit.tally.cost == pytest.approx(cost, rel=1e-6, abs=0)


@pytest.mark.parametrize("shape", SHAPES)
def test_lloyd_follows_the_textbook_on_any_scale(open_rows, shape):
    X = SHAPES[shape](blobs(400, 5))
    assert_same_as_naive(open_rows(X), X, X[:9], 4)


@pytest.mark.parametrize(("rows", "columns", "k"), [(1, 1, 1), (9, 1, 2), (130, 2, 33), (300, 17, 70), (200, 130, 5)])
def test_lloyd_follows_the_textbook_at_any_size(open_rows, rows, columns, k):
    X = blobs(rows, columns)
    assert_same_as_naive(open_rows(X), X, X[:k], 3)


def test_weights_count_and_zero_weights_do_not(open_rows):
    X, weights = blobs(300, 4), np.random.default_rng(1).choice([0, 0.5, 3], 300)
    assert_same_as_naive(open_rows(X, weights), X, X[:6], 4, weights)


def test_spherical_rows_count_by_direction(open_rows):
    X = blobs(300, 6) * np.random.default_rng(1).lognormal(0, 3, (300, 1))
    assert_same_as_naive(open_rows(X, None, True), X, X[:5], 4, spherical=True)


def test_placing_spherical_centres_again_changes_no_bit(open_rows):
    X = blobs(60, 9)
    rows = open_rows(X, None, True)
    once = rows.fetch(rows.place(X))
    np.testing.assert_array_equal(rows.fetch(rows.place(once)), once)


def test_a_spherical_row_of_zeros_counts_for_nothing(open_rows):
    X = blobs(60, 3)
    X[10] = 0
    rows = open_rows(X, None, True)
    fit = lloyd(rows, rows.place(X[:4]), StopRule(3))
    labels, _, cost = naive.lloyd(np.delete(X, 10, axis=0), X[:4], 3, spherical=True)
    np.testing.assert_array_equal(host(rows.labels()), np.insert(labels, 10, 0))
    assert fit.tally.cost == pytest.approx(cost)


def test_ties_go_to_the_first_centre(open_rows):
    X = np.random.default_rng(0).integers(6, size=(500, 3)).astype(float)
    rows = open_rows(X)
    rows.assign(rows.place(X[:40]))
    np.testing.assert_array_equal(host(rows.labels()), naive.nearest(X, X[:40]))


def test_close_calls_are_settled_in_float64(open_rows):
    rng = np.random.default_rng(0)
    X, centres = rng.normal(size=(200, 20)), np.zeros((2, 20))
    X[:, 0], centres[:, 0] = rng.normal(size=200) * 1e-9, [-1, 1]
    rows = open_rows(X)
    np.testing.assert_array_equal(host(rows.nearest(rows.place(centres))), X[:, 0] > 0)


def test_any_sequence_of_centres_gets_a_true_tally(open_rows):
    X, rng = blobs(300, 3), np.random.default_rng(2)
    rows, before = open_rows(X), None
    for k, reach in [(6, 1), (6, 3), (6, 1e4), (6, 1), (9, 1), (6, 2)]:
        centres = rng.normal(size=(k, 3)) * reach
        tally, labels = rows.assign(rows.place(centres)), naive.nearest(X, centres)
        means, census = naive.means(X, np.ones(300), labels, centres), rows.census()
        assert tally.moved == (np.count_nonzero(labels != before[1]) if before and before[0] == k else 300)
        assert tally.empty == k - len(set(labels))
        assert tally.cost == pytest.approx(((X - centres[labels]) ** 2).sum(), rel=1e-10)
        assert tally.shift == pytest.approx(((means - centres) ** 2).sum(), rel=1e-10)
        np.testing.assert_allclose(rows.fetch(tally.centres), means, atol=1e-12)
        np.testing.assert_allclose(census.weights, np.bincount(labels, minlength=k))
        np.testing.assert_allclose(
            census.scatters, np.bincount(labels, ((X - means[labels]) ** 2).sum(1), k), atol=1e-9
        )
        assert rows.variance() == pytest.approx(X.var(axis=0).mean())
        before = k, labels


@pytest.mark.parametrize(("value", "weight"), [(1e14, 1.0), (30.0, 1e17)])
def test_a_row_that_passed_through_leaves_no_trace(open_rows, value, weight):
    X, weights = np.array([[0.1], [0.2], [0.6], [value]]), np.array([1, 1, 1, weight])
    rows = open_rows(X, weights)
    rows.assign(rows.place([[0.0], [-1e15]]))
    tally = rows.assign(rows.place([[0.3], [value]]))
    assert rows.fetch(tally.centres)[0, 0] == pytest.approx(0.3, rel=1e-14)
    assert tally.cost == pytest.approx(0.14, rel=1e-12)


def test_empty_clusters_take_the_farthest_rows(open_rows):
    X = np.repeat(blobs(50, 2), 2, axis=0)
    assert_same_as_naive(open_rows(X), X, np.r_[X[:1], np.full((4, 2), 99.0), X[9:10]], 2)


def test_identical_rows_get_their_own_value_as_the_mean(open_rows):
    X = np.repeat([[0.1], [0.7], [1 / 3]], 77, axis=0)
    rows = open_rows(X)
    fit = lloyd(rows, rows.place([[0.05], [0.3], [0.9], [5.0]]), StopRule(20))
    assert (fit.tally.cost, fit.tally.empty, fit.reason) == (0, 1, "labels")
    np.testing.assert_array_equal(rows.fetch(fit.centres)[host(rows.labels())], X)


@pytest.mark.parametrize("trials", [1, 4, 11])
@pytest.mark.parametrize("weighted", [False, True])
def test_seeding_picks_the_textbook_rows(open_rows, trials, weighted):
    X, weights = blobs(1100, 4) + 1e6, np.random.default_rng(0).choice([0.0, 1, 4], 1100) if weighted else None
    chosen = plusplus(open_rows(X, weights), 6, np.random.RandomState(3), trials)
    np.testing.assert_array_equal(chosen, naive.kmeans_plusplus(X, 6, np.random.RandomState(3), trials, weights))


def test_the_farthest_start_passes_over_outliers(open_rows):
    X = np.r_[np.linspace(0, 1, 100), np.linspace(10, 11, 100), np.linspace(30, 31, 100), 500, -900][:, None]
    chosen = farthest(open_rows(X), 3, None)
    assert sorted(chosen // 100) == [0, 1, 2]


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e200])
@pytest.mark.parametrize("call", ["assign", "nearest", "seeder"])
def test_bad_values_are_noticed(open_rows, bad, call):
    X = blobs(700, 3)
    X[650, 1] = bad
    with pytest.raises(NotFiniteError):
        rows = open_rows(X)
        answer = getattr(rows, call)(X[0] if call == "seeder" else rows.place(X[:3]))
        answer.draw(np.zeros(1)) if call == "seeder" else host(answer)  # Partitions are read only now.
