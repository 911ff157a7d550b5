import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

import leiju
from leiju.jobs.outliers.neighbours import isolation

ORDERS = Path(__file__).parents[2] / "examples" / "orders.csv"


def groups(random, width=4, sizes=(500, 300, 200), spreads=(0.3, 1, 2)):
    centres = random.uniform(-15, 15, (len(sizes), width))
    parts = [random.normal(c, s, (n, width)) for c, s, n in zip(centres, spreads, sizes, strict=True)]
    return np.vstack(parts), centres


@pytest.mark.parametrize("width", [2, 6, 30])
@pytest.mark.parametrize("kind", ["scattered", "local", "group"])
def test_planted_rows_rank_as_well_as_in_an_isolation_forest(kind, width):
    random = np.random.default_rng(width)
    X, centres = groups(random, width)
    directions = random.normal(size=(30, width))
    planted = {
        "scattered": random.uniform(X.min(axis=0), X.max(axis=0), (30, width)),
        "local": centres[0] + 0.3 * (width**0.5 + 4) * directions / np.linalg.norm(directions, axis=1)[:, None],
        "group": X.max(axis=0) + 0.05 * directions,
    }[kind]
    X, truth = np.vstack([X, planted]), np.arange(1030) >= 1000
    forest = IsolationForest(n_estimators=30, random_state=0).fit(X)
    assert roc_auc_score(truth, leiju.find_outliers(X).scores) >= max(
        roc_auc_score(truth, -forest.score_samples(X)) - 0.005, 0.9
    )


CLEAN = {
    "normal": lambda random: random.normal(size=(3000, 5)),
    "one column": lambda random: random.normal(size=(5000, 1)),
    "few rows": lambda random: random.normal(size=(25, 3)),
    "more columns than rows": lambda random: random.normal(size=(60, 100)),
    "uniform": lambda random: random.random((1000, 2)),
    "long tails": lambda random: random.lognormal(0, 1.5, (2000, 3)),
    "a small loose group": lambda random: groups(random, sizes=(700, 200, 100))[0],
    "ratings": lambda random: random.integers(1, 6, (1000, 6)),
    "mostly zeros": lambda random: random.lognormal(size=(2000, 3)) * (random.random((2000, 3)) < 0.2),
    "copies": lambda random: random.normal(size=(8, 3)).repeat(50, axis=0),
    "categories": lambda random: random.choice(list("abcd"), (2000, 5), p=[0.6, 0.25, 0.12, 0.03]),
    "gaps": lambda random: np.where(random.random((1000, 4)) < 0.2, np.nan, groups(random)[0]),
}


@pytest.mark.parametrize("name", CLEAN)
def test_the_flag_is_quiet_on_clean_tables(name):
    results = [leiju.find_outliers(CLEAN[name](np.random.default_rng(seed))) for seed in range(3)]
    assert all(np.isfinite(result.scores).all() for result in results)
    assert sum(result.outliers.sum() for result in results) <= 1


def test_each_odd_order_is_ranked_high_with_its_reason(tmp_path):
    result = leiju.find_outliers(ORDERS)
    assert set(np.flatnonzero(result.outliers)) == {57, 140, 263, 388}
    assert result.ranks[512] == 5
    assert result.reasons[57].startswith("total is 16,240 (usually ")
    assert result.reasons[388].startswith("total is 41.5 (similar rows: ")
    assert result.reasons[512].startswith("product is tea (") and "table" in result.reasons[512]
    result.save(tmp_path)
    flagged = list(csv.DictReader((tmp_path / "outliers.csv").read_text("utf-8-sig").splitlines()))
    assert [int(row["row"]) - 2 for row in flagged] == result.ranks.argsort()[: result.outliers.sum()].tolist()
    assert (leiju.find_outliers(tmp_path / "labels.csv").scores == result.scores).all()


def test_one_wild_value_hides_no_lesser_one_and_a_row_with_gaps_is_still_judged():
    X = np.random.default_rng(0).normal(100, 10, (500, 3))
    X[0, 0], X[1, 0], X[2], X[3] = 1e140, 220, [np.nan, np.nan, -30], np.nan
    result = leiju.find_outliers(pd.DataFrame(X, columns=list("abc")).assign(same=1))
    assert np.flatnonzero(result.outliers).tolist() == [0, 1, 2]
    assert [reason[0] for reason in result.reasons[:3]] == ["a", "a", "c"]
    assert (result.scores[3], result.ranks[3]) == (0, 500)


def test_copies_of_an_odd_row_do_not_hide_each_other_unless_they_are_a_common_code():
    X = np.random.default_rng(0).normal(40, 8, (1000, 3)).round(1)
    X[:25] = [999, 40, 40]
    assert np.flatnonzero(leiju.find_outliers(X).outliers).tolist() == list(range(25))
    X[:150, 0] = 999
    assert leiju.find_outliers(X).summary["columns"][0]["gaps"] == 150
    assert leiju.find_outliers(X, keep_codes=True).summary["columns"][0]["gaps"] == 0


def test_a_misspelt_category_ranks_first():
    random = np.random.default_rng(0)
    table = {"city": ["Pariss", *random.choice(["Paris", "Lyon"], 999)], "age": random.uniform(20, 60, 1000)}
    result = leiju.find_outliers(table, top=1)
    assert result.reasons[result.outliers].tolist() == ["city is Pariss (only 1 of 1,000 rows)"]


def test_units_offsets_and_threads_change_nothing(monkeypatch):
    X = groups(np.random.default_rng(1), sizes=(30_000, 9000, 5000))[0]
    scores = leiju.find_outliers(X).scores
    assert leiju.find_outliers(X * [1e-6, 1, 1e6, 1] + [0, 1.7e9, 0, 0]).scores == pytest.approx(scores, abs=0.01)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (leiju.find_outliers(X).scores == scores).all()


def test_the_order_of_the_rows_changes_nothing():
    X = groups(np.random.default_rng(2))[0]
    assert leiju.find_outliers(X[::-1]).scores[::-1] == pytest.approx(leiju.find_outliers(X).scores, abs=1e-5)


def test_a_row_is_not_its_own_neighbour():
    X, references = np.random.default_rng(0).normal(size=(600, 3)), np.arange(0, 600, 2)
    distances = cdist(X, X[references])
    distances[references, range(300)] = np.inf
    assert isolation(X, references, 7, 2)[0] == pytest.approx(np.sort(distances)[:, 2:7].mean(axis=1))


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ({"a": [1, 5, 2]}, {}, "at least 10 rows"),
        ({"a": [1] * 20}, {}, "the same in every row"),
        (ORDERS, {"top": 0}, "--top"),
        (ORDERS, {"columns": "price"}, 'no column "price"'),
        (ORDERS.with_name("landscape.jpg"), {}, "not a table"),
    ],
)
def test_mistakes_are_named(table, options, cause):
    with pytest.raises(ValueError, match=cause):
        leiju.find_outliers(table, **options)


def test_a_wild_cell_is_flagged_however_many_columns_hide_it():
    random = np.random.default_rng(0)
    table = (
        pd.DataFrame(random.standard_t(8, (1500, 60))).add_prefix("x").assign(born=random.integers(1940, 1997, 1500))
    )
    table.loc[:2, "born"] = [1860, 1880, 2065]
    result = leiju.find_outliers(table)
    assert result.outliers[:3].all()
    assert result.outliers.sum() <= 4
    assert result.ranks[0] < result.ranks[1]
    assert all(reason.startswith("born is ") for reason in result.reasons[:3])


def test_the_wild_birth_years_of_the_marketing_table_are_flagged(shared):
    path = shared / "customers" / "marketing_campaign.csv"
    result = leiju.find_outliers(path)
    assert result.outliers[pd.read_csv(path, sep=";")["Year_Birth"] <= 1900].tolist() == [True] * 3


def test_a_column_that_few_rows_fill_is_still_judged():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 2)), columns=["a", "b"])
    table["bonus"] = pd.Series([*random.integers(100, 900, 79), 900_000])
    table["rare"] = pd.Series(random.normal(size=20))
    result = leiju.find_outliers(table)
    assert result.summary["columns_used"] == ["a", "b", "bonus"]
    assert np.flatnonzero(result.outliers).tolist() == [79]


def test_no_reason_gives_a_range_that_holds_the_value():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(10, 99, (500, 3)).round(), columns=list("abc"))
    reasons = "; ".join(leiju.find_outliers(table.assign(total=table.sum(axis=1)), top=300).reasons)
    ranges = np.array(re.findall(r"is (\d+) \(\D+(\d+) to (\d+)\)", reasons), int)
    assert len(ranges) > 50
    assert ((ranges[:, 0] < ranges[:, 1]) | (ranges[:, 0] > ranges[:, 2])).all()
    assert "rare only in combination" in reasons
