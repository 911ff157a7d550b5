"""The paths of the dense back end that only larger inputs reach."""

import numpy as np
import pytest
from naive import kmeans as naive

from leiju.backends.local.bounds import Bounds
from leiju.backends.local.cells import Cells
from leiju.backends.local.dense import DenseRows
from leiju.centroid.runs import default_run
from leiju.centroid.seeding import plusplus

PATHS = {
    "cells, 1 column": (8200, 1, 9),
    "cells, 3 columns": (34_000, 3, 12),
    "cells, 4 columns": (9215, 4, 40),
    "margins": (35_000, 5, 7),
    "groups of one panel": (4100, 61, 99),
    "groups of several panels": (4097, 9, 270),
}


def far_rows(X, rng):
    X[rng.choice(len(X), 6)] *= 10.0 ** rng.integers(1, 9, (6, 1))
    return X


KINDS = {
    "plain": lambda X, rng: X.astype(np.float32),
    "grid": lambda X, rng: np.round(X) + 1e9,
    "far rows": far_rows,
    "far halves": lambda X, rng: X + 1e5 * rng.integers(2, size=(len(X), 1)),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("path", PATHS)
def test_every_step_gives_the_nearest_centre_and_true_means(path, kind):
    (n, columns, k), rng = PATHS[path], np.random.default_rng(0)
    X = KINDS[kind](rng.normal(size=(n, columns)) + 2 * rng.normal(size=(9, columns))[rng.integers(9, size=n)], rng)
    weights = rng.choice([0.0, 1, 2], n) if kind == "grid" else np.ones(n)
    rows, centres = DenseRows(X, weights if kind == "grid" else None), X[:k].astype(float)
    for step in range(7):
        if step == 3:
            centres = np.r_[centres, X[-5:]]
        if step == 5:
            centres = centres[5:].copy()
        tally, labels = rows.assign(centres), naive.nearest(X, centres)
        np.testing.assert_array_equal(rows.labels(), labels)
        np.testing.assert_allclose(tally.centres, naive.means(X, weights, labels, centres), rtol=1e-12, atol=1e-10)
        assert tally.cost == pytest.approx(weights @ ((X - centres[labels]) ** 2).sum(axis=1), rel=1e-10)
        np.testing.assert_array_equal(rows.nearest(centres), labels)
        centres = np.round(tally.centres * 2) / 2 if kind == "grid" else tally.centres
    assert type(rows.sweeper) is (Cells if "cells" in path else Bounds)
    assert (getattr(rows.sweeper, "groups", None) is not None) == ("groups" in path)


@pytest.mark.parametrize(("columns", "k", "spherical"), [(70, 20, False), (128, 100, False), (200, 100, True)])
def test_rows_that_the_lattice_has_no_room_for_get_the_same_answers(monkeypatch, columns, k, spherical):
    monkeypatch.setattr("leiju.backends.local.lattice._ALWAYS_HELD", 0)
    monkeypatch.setattr("leiju.backends.local.lattice.STRETCH_WORDS", 1)
    rng, results = np.random.default_rng(0), []
    X = (rng.normal(size=(9001, columns)) + rng.normal(size=(9, columns))[rng.integers(9, size=9001)]).astype("f4")
    weights = rng.choice([0.0, 1, 2], len(X))
    for held in (len(X), 5 * 1024, 0):
        rows = DenseRows(X, weights, spherical)
        rows.lattice._held, rows.lattice._allowance = (len(X), 0) if held == 0 else (held, np.inf)
        run = default_run(rows, k, np.random.RandomState(0))
        results.append((run.labels.tobytes(), run.fit.centres.tobytes()))
        assert len(rows.lattice._words) == held
    assert results[0] == results[1] == results[2]


def test_the_lattice_gives_up_rows_as_the_centres_grow_in_number(monkeypatch):
    monkeypatch.setattr("leiju.backends.local.lattice._ALWAYS_HELD", 0)
    X, held = np.random.default_rng(0).normal(size=(30_000, 200)).astype("f4"), []
    rows = DenseRows(X, copied=True)
    for k in (3, 100):
        rows.assign(rows.place(X[:k]))
        held.append(len(rows.lattice._words))
        np.testing.assert_array_equal(rows.labels(), DenseRows(X).nearest(rows.centres))
    assert len(X) > held[0] > held[1] > 0


@pytest.mark.parametrize(("n", "columns", "k"), [(600_000, 2, 5), (70_000, 8, 20), (6000, 300, 200)])
def test_the_thread_count_changes_no_bit(monkeypatch, n, columns, k):
    X, results = np.random.default_rng(0).normal(size=(n, columns)), []
    for threads in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        rows = DenseRows(X)
        tally = rows.assign(rows.assign(X[:k].copy()).centres)
        results.append((tally.centres.tobytes(), tally.cost, rows.labels().tobytes()))
        np.testing.assert_array_equal(rows.labels(), rows.nearest(rows.centres))
    assert results[0] == results[1]


def test_rows_of_zeros_get_a_mean_of_exactly_zero():
    rows = DenseRows(np.zeros((77, 5)), np.random.default_rng(0).random(77))
    assert not rows.assign(np.random.default_rng(1).random((1, 5))).centres.any()


WIDE = {
    **KINDS,
    "ties": lambda X, rng: np.sign(X),
    "mostly zeros": lambda X, rng: X * (rng.random(X.shape) < 0.02),
    "too far for float32": lambda X, rng: X * np.where(np.arange(len(X)) == 400, 1e30, 1)[:, None],
}


@pytest.mark.parametrize("kind", WIDE)
@pytest.mark.parametrize("spherical", [False, True])
def test_wide_rows_get_the_nearest_of_many_centres(kind, spherical):
    rng = np.random.default_rng(0)
    X = WIDE[kind](rng.normal(size=(701, 6)) @ rng.normal(size=(6, 515)), rng)
    X[:, 0] += not spherical or ~X.any(axis=1)
    rows = DenseRows(X, None, spherical)
    centres = rows.place(X[:131])
    squares = naive.squared_distances(rows.take(np.arange(701)), centres)
    labels = rows.nearest(centres)
    np.testing.assert_allclose(squares[np.arange(701), labels], squares.min(axis=1), rtol=1e-13)
    rows.assign(centres)
    np.testing.assert_array_equal(labels, rows.labels())


@pytest.mark.parametrize("kind", WIDE)
@pytest.mark.parametrize("trials", [3, 10])
def test_seeding_wide_rows_picks_the_textbook_rows(kind, trials):
    rng = np.random.default_rng(0)
    X = WIDE[kind](rng.normal(size=(2100, 6)) @ rng.normal(size=(6, 49)), rng)
    weights = rng.choice([0.0, 1, 4], 2100)
    chosen = plusplus(DenseRows(X, weights), 12, np.random.RandomState(1), trials)
    np.testing.assert_array_equal(chosen, naive.kmeans_plusplus(X, 12, np.random.RandomState(1), trials, weights))
