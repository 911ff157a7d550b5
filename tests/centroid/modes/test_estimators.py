import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from kmodes import kmodes, kprototypes
from kmodes.util import dissim
from naive import modes as naive
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import KModes, KPrototypes


def groups(rows=600, columns=8, k=5, levels=4, purity=0.5, seed=0):
    """Codes, three columns of numbers, and the group of each row. The first k rows are one of each."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % k
    typical = random.random((rows, columns)) < purity
    codes = np.where(
        typical, random.integers(levels, size=(k, columns))[labels], random.integers(levels, size=typical.shape)
    )
    return codes, random.normal(size=(k, 3))[labels] * 8 * purity + random.normal(size=(rows, 3)), labels


def frame(codes, numbers):
    words = np.array(list("abcdefghij"), object)
    return pd.DataFrame(
        {f"n{j}": x for j, x in enumerate(numbers.T)} | {f"c{j}": words[x] for j, x in enumerate(codes.T)}
    )


WEIGHTS = {
    "none": lambda n: None,
    "whole": lambda n: np.random.default_rng(0).integers(4, size=n) + (np.arange(n) < 300.0),
    "any": lambda n: np.random.default_rng(0).random(n) ** 8,
}


@pytest.mark.parametrize("weights", WEIGHTS.values(), ids=WEIGHTS)
@pytest.mark.parametrize(
    ("rows", "columns", "k", "levels"),
    [(65, 6, 1, 3), (600, 8, 5, 4), (300, 300, 3, 2), (900, 9, 260, 9), (3000, 5, 40, 5000), (40_000, 12, 4, 5)],
)
def test_modes_agree_with_the_naive_version(rows, columns, k, levels, weights):
    (X, _, _), weights = groups(rows, columns, k, levels), weights(rows)
    labels, _, modes, cost = naive.prototypes(X[:, :0], X, X[:k, :0], X[:k], weights=weights)
    model = KModes(k, init=X[:k]).fit(X, sample_weight=weights)
    np.testing.assert_array_equal(model.labels_, labels)
    np.testing.assert_array_equal(model.cluster_centroids_, modes)
    np.testing.assert_array_equal(model.predict(X), labels)
    assert model.cost_ == pytest.approx(cost, rel=1e-12)


@pytest.mark.parametrize("weights", WEIGHTS.values(), ids=WEIGHTS)
@pytest.mark.parametrize(("rows", "extra", "gaps"), [(70, 0, 0), (700, 9, 0), (700, 0, 0.3), (40_000, 0, 0.01)])
def test_prototypes_agree_with_the_naive_version(rows, extra, gaps, weights):
    (codes, numbers, _), weights, random = groups(rows), weights(rows), np.random.default_rng(1)
    numbers = np.hstack([numbers, random.normal(size=(rows, extra))])
    numbers[5:][random.random(numbers[5:].shape) < gaps] = np.nan
    labels, means, modes, cost = naive.prototypes(numbers, codes, numbers[:5], codes[:5], 1.7, weights)
    X, model = np.hstack([codes, numbers]), KPrototypes(5, init=[numbers[:5], codes[:5]], gamma=1.7)
    model.fit(X, categorical=range(8), sample_weight=weights)
    np.testing.assert_array_equal(model.labels_, labels)
    np.testing.assert_array_equal(model.predict(X), labels)
    np.testing.assert_allclose(model.cluster_centroids_, np.hstack([means, modes]), atol=1e-12)
    np.testing.assert_allclose(model.cluster_centers_, np.hstack([modes, means]), atol=1e-12)
    assert model.cost_ == pytest.approx(cost, rel=1e-12)


@pytest.mark.parametrize("rows", [100, 30_000])
def test_cao_starts_as_the_paper_does(rows):
    X = groups(rows)[0]
    assert KModes(7, refine=False).fit(X).epoch_costs_ == KModes(7, init=X[naive.cao(X, 7)]).fit(X).epoch_costs_


@pytest.mark.parametrize("seed", range(3))
def test_the_kmodes_package_finds_the_same_from_the_same_start(seed):
    codes, numbers, _ = groups(300, 12, purity=0.8, seed=seed)
    X, start = np.hstack([codes, numbers]), [numbers[:5], codes[:5]]
    pairs = [
        (KModes(5, init=codes[:5]).fit(codes), kmodes.KModes(5, init=codes[:5]).fit(codes)),
        (KModes(5, refine=False).fit(codes), kmodes.KModes(5).fit(codes)),
        [
            kind(5, init=start, gamma=2).fit(X, categorical=[*range(12)])
            for kind in (KPrototypes, kprototypes.KPrototypes)
        ],
    ]
    for ours, theirs in pairs:
        np.testing.assert_array_equal(ours.labels_, theirs.labels_)
        np.testing.assert_allclose(ours.cluster_centroids_, theirs.cluster_centroids_)
        assert ours.cost_ == pytest.approx(theirs.cost_)


@pytest.mark.parametrize(("ours", "theirs"), [(KModes, kmodes.KModes), (KPrototypes, kprototypes.KPrototypes)])
def test_the_packages_parameters_come_in_its_order(ours, theirs):
    names = [kind.__init__.__code__.co_varnames[: kind.__init__.__code__.co_argcount] for kind in (ours, theirs)]
    assert names[0] == names[1]


@pytest.mark.parametrize(
    ("file", "ks"),
    [("soybean_small.csv", [2, 4, 8]), ("zoo.arff", [4, 7, 12]), ("vote.arff", [2, 5, 8]), ("mushrooms.csv", [2, 6])],
)
def test_the_default_cost_is_no_higher_than_the_packages(shared, file, ks):
    lines = (shared / "categorical" / file).read_text().splitlines()
    cells = np.array([line.split(",") for line in lines if line.strip() and line[0] not in "%@"])
    X = cells[1:, 1:] if file == "mushrooms.csv" else cells[:, :-1]
    for k in ks:
        assert KModes(k).fit(X).cost_ <= kmodes.KModes(k, random_state=0).fit(X).cost_


@pytest.mark.parametrize("init", ["Cao", "huang", "random"])
def test_every_start_finds_clear_groups(init):
    codes, numbers, labels = groups(1000, 20, 12, 6, purity=0.8)
    for model, X in (KModes(12), codes), (KPrototypes(12), frame(codes, numbers)):
        plain = clone(model).set_params(init=init, n_init=1, random_state=0, refine=False).fit(X)
        model.set_params(init=init, n_init=1, random_state=0).fit(X)
        assert adjusted_rand_score(labels, model.labels_) > 0.99
        assert model.cost_ <= plain.cost_
        np.testing.assert_array_equal(model.predict(X), model.labels_)


def test_more_starts_lower_the_cost():
    X = groups(purity=0.3)[0]
    few, many = (KModes(9, init="Huang", n_init=n, refine=False, random_state=0).fit(X).cost_ for n in (1, 20))
    assert many < few


@pytest.mark.parametrize("max_iter", [1, 100])
def test_reported_figures_are_true(max_iter, capsys):
    X = groups(purity=0.3)[0]
    model = KModes(9, max_iter, verbose=1).fit(X)
    assert (
        model.cost_ == model.inertia_ == model.epoch_costs_[-1] == (model.cluster_centroids_[model.labels_] != X).sum()
    )
    assert model.epoch_costs_ == sorted(model.epoch_costs_, reverse=True)
    assert 1 <= model.n_iter_ == len(model.epoch_costs_) - 1 <= max_iter
    assert model.stop_reason_ == ("max_iter" if max_iter == 1 else "labels")
    assert f"cost: {model.cost_}" in capsys.readouterr().out


@pytest.mark.parametrize(
    "form",
    [
        lambda table: table.astype({"c0": "category", "c1": object}),
        lambda table: table.to_numpy(),
        lambda table: table.to_numpy().tolist(),
        pl.from_pandas,
        pa.table,
    ],
)
def test_every_form_of_a_table_with_gaps_gives_one_result(form):
    table = frame(*groups()[:2])
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.1)
    for model, X in (KPrototypes(4, random_state=0), table), (KModes(4), table.iloc[:, 3:]):
        expected, model = clone(model).fit(X), model.fit(form(X))
        np.testing.assert_array_equal(model.predict(form(X)), expected.labels_)
        np.testing.assert_array_equal(model.cluster_centroids_, expected.cluster_centroids_)


def test_a_gap_is_a_category_and_cells_keep_their_types():
    X = [[None, "x"], [np.nan, "x"], [pd.NA, "x"], [1, 1], [1.0, 1], ["1", "1"]]
    model = KModes(3).fit(X)
    assert model.cluster_centroids_.tolist() == [[None, "x"], [1, 1], ["1", "1"]]
    assert (model.labels_.tolist(), model.cost_) == ([0, 0, 0, 1, 1, 2], 0)


def test_masked_cells_are_gaps():
    assert KModes(1).fit(np.ma.masked_less([[1], [2], [3]], 3)).cluster_centroids_.tolist() == [[None]]


def test_constant_numbers_leave_the_categories_to_decide():
    model = KPrototypes(2).fit([[1.7e9 + 0.1, word] for word in "abc" * 10])
    assert (model.gamma, model.cost_) == (1, 10)


def test_unseen_categories_match_no_centre():
    model = KModes(2, init=[["a", "a", "a"], ["b", "b", "b"]]).fit([["a"] * 3, ["b"] * 3])
    assert model.predict([["new", None, "b"], ["new", 0, "a"]]).tolist() == [1, 0]


def test_category_columns_come_from_the_dtypes_or_from_the_caller():
    table = pd.DataFrame(
        {
            "code": [1, 2, 3],
            "flag": [True, False, True],
            "day": pd.to_datetime(["2020-01-01", None, "2020-01-03"]),
            "size": pd.Categorical([1, 2, 2]),
            "cells": [1, "x", None],
            "count": pd.Series([1, None, Decimal("2.5")], dtype=object),
        }
    )
    assert KPrototypes(2).fit(table).categorical_ == [1, 3, 4]
    for given in ["code", "cells"], [0, -2], np.array([1, 0, 0, 0, 1, 0], bool):
        assert KPrototypes(2).fit(table, categorical=given).categorical_ == [0, 4]
    texts = np.array([["1.5", "a"], ["2.5", "a"], ["9", "b"]])
    assert KPrototypes(2).fit(texts, categorical=1).cost_ == 0.5
    with pytest.warns(UserWarning, match="this is k-means"):
        KPrototypes(2).fit(np.eye(3))


def test_given_centres_may_be_values_or_positions():
    codes, words = groups()[0], np.array(list("abcd"))
    by_value, by_position = (KModes(5, init=start).fit(words[codes]) for start in (words[codes[:5]], codes[:5]))
    assert by_value.epoch_costs_ == by_position.epoch_costs_


def test_the_default_gamma_suits_any_unit_and_is_the_packages_on_standard_scores():
    codes, numbers, _ = groups(purity=0.3)
    numbers /= numbers.std(axis=0)
    model = KPrototypes(5, random_state=0)
    labels = model.fit_predict(frame(codes, numbers))
    assert model.gamma == model.gamma_ == pytest.approx(0.5)
    assert clone(model).gamma is None
    for scale, offset in (1e-4, 0), (1e6, 0), (1, 1.7e9):
        np.testing.assert_array_equal(model.fit_predict(frame(codes, numbers * scale + offset)), labels)


def test_means_are_exact_after_a_start_far_away():
    model = KPrototypes(1, init=[[1e30], ["a"]]).fit([[0.1, "a"], [0.3, "a"]])
    assert model.cluster_centroids_[0, 0] == pytest.approx(0.2)


@pytest.mark.parametrize("init", ["Cao", "Huang"])
def test_weights_equal_repeated_rows_in_seeding_too(init):
    table, weights = frame(*groups()[:2]), np.random.default_rng(0).integers(4, size=600)
    for kind, X in (KModes, table.iloc[:, 3:]), (KPrototypes, table):
        weighted = kind(6, init=init, random_state=0).fit(X, sample_weight=weights)
        repeated = kind(6, init=init, random_state=0).fit(X.loc[X.index.repeat(weights)])
        np.testing.assert_array_equal(weighted.labels_.repeat(weights), repeated.labels_)
        assert weighted.cost_ == pytest.approx(repeated.cost_)


@pytest.mark.parametrize("init", ["Cao", "Huang", "random"])
def test_clusters_are_as_many_as_the_distinct_rows_allow(init):
    rows = [[0.1, "a"]] * 50 + [[0.7, "a"], [0.1, "b"], [0.3, "c"]] * 3
    for kind in KModes, KPrototypes:
        assert kind(4, init=init, n_init=1, refine=False, random_state=0).fit(rows).cost_ == 0
        with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(4\)"):
            model = kind(6, init=init, random_state=0).fit(rows)
        np.testing.assert_array_equal(model.cluster_centers_[model.labels_], np.array(rows, object))


def test_sums_over_many_parts_are_the_same_at_any_thread_count(monkeypatch):
    X, weights, found = np.hstack(groups(70_000)[:2]), WEIGHTS["any"](70_000), set()
    for threads in "1", "2":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        model = KPrototypes(5, n_init=1, random_state=0).fit(X, categorical=range(8), sample_weight=weights)
        found.add((model.cluster_centroids_.tobytes(), model.cost_))
    assert len(found) == 1


def test_many_clusters_are_refined_to_the_cost_of_the_true_groups():
    X = groups(3000, 30, 60, 5, purity=0.7)[0]
    plain, refined = (KModes(60, init="random", n_init=1, refine=on, random_state=0).fit(X) for on in (False, True))
    assert refined.cost_ <= KModes(60, init=X[:60]).fit(X).cost_ < plain.cost_


def test_a_function_for_the_usual_distances_changes_nothing():
    codes, numbers, _ = groups(200)
    X, usual = frame(codes, numbers), KPrototypes(5, init=[numbers[[0, 0, 1, 2, 3]], codes[[0, 0, 1, 2, 3]]])
    slow = clone(usual).set_params(
        num_dissim=lambda a, b: ((a - b) ** 2).sum(axis=1), cat_dissim=lambda a, b, **_: (a != b).sum(axis=1)
    )
    np.testing.assert_array_equal(slow.fit_predict(X), usual.fit_predict(X))
    np.testing.assert_allclose(slow.epoch_costs_, usual.epoch_costs_)


def by_column(a, b, **_):
    return (a != b) @ np.arange(1.0, 11)


@pytest.mark.parametrize("function", [dissim.ng_dissim, dissim.matching_dissim, by_column])
def test_other_dissimilarities_agree_with_the_package(function):
    X = groups(60, 10, 3, 6, purity=0.9)[0]
    ours, theirs = (kind(3, cat_dissim=function, init=X[:3]).fit(X) for kind in (KModes, kmodes.KModes))
    assert ours.cost_ == pytest.approx(theirs.cost_)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(X), ours.labels_)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1


MIXED = [[1.0, "a"], [2.0, "b"], [3.0, "a"]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: KModes(4).fit(MIXED), ValueError, "n_samples=3 should be >= n_clusters=4"),
        (lambda: KModes(2, init="k-means++").fit(MIXED), ValueError, "'Cao', 'Huang', 'random'"),
        (lambda: KModes(1, init=[[1.0, "z"]]).fit(MIXED), ValueError, "init holds 'z', which column 1"),
        (lambda: KModes(2, init=[[1.0, "a"]]).fit(MIXED), ValueError, r"shape \(1, 2\).*\(2, 2\)"),
        (lambda: KModes(2).fit(sparse.eye_array(3)), TypeError, "Sparse"),
        (lambda: KModes(2).fit([["a"], ["b", "c"]]), ValueError, "2D array"),
        (lambda: KModes(1).fit([["a", {}], ["b", {}]]), TypeError, "unhashable"),
        (lambda: KModes(2).predict(MIXED), NotFittedError, "not fitted"),
        (lambda: KModes(2, cat_dissim=lambda a, b, **_: a[:, 0] * np.nan).fit(MIXED), ValueError, "returned NaN"),
        (lambda: KPrototypes(1).fit([[1e-200, "a"], [0, "b"]]), ValueError, "too small to square"),
        (lambda: KPrototypes(2, gamma=-1).fit(MIXED), ValueError, "gamma"),
        (lambda: KPrototypes(3, init=MIXED).fit(MIXED), ValueError, "list of two arrays"),
        (lambda: KPrototypes(2).fit(MIXED, categorical=[2]), ValueError, "2 is not in"),
        (lambda: KPrototypes(2).fit(MIXED, categorical=[0]), ValueError, "Column 1 should hold numbers"),
        (lambda: KPrototypes(2).fit([*MIXED, [np.inf, "a"]]), ValueError, "Column 0 contains infinity.*row 3"),
        (lambda: KPrototypes(2).fit(MIXED).predict(MIXED, [0]), ValueError, "the fit had the columns"),
    ],
)
def test_misuse_gets_a_message(call, error, message):
    with pytest.raises(error, match=message):
        call()


def expected_failures(model):
    shuffled = {
        "check_sample_weight_equivalence_on_dense_data": "It shuffles the rows, and starts depend on their order."
    }
    return shuffled | ({"check_clustering": "No two of its floats are equal."} if isinstance(model, KModes) else {})


@pytest.mark.filterwarnings("ignore:Every column", "ignore:Number of distinct")
@parametrize_with_checks([KModes(2), KPrototypes(2, n_init=2)], expected_failed_checks=expected_failures)
def test_the_estimator_checks_pass(estimator, check):
    check(estimator)
