import csv
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score
from tables import as_csv, as_rows, saved, shoppers

import leiju
from leiju.jobs.methods import METHODS

TABLE, GROUPS = shoppers()


@pytest.fixture(scope="module")
def result():
    return leiju.cluster(TABLE)


def read_labels(folder):
    with (folder / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_the_groups_are_found_and_named_with_no_options(result):
    assert (result.k, result.verdict, adjusted_rand_score(GROUPS, result.labels)) == (3, "clear", 1)
    assert result.summary["columns_used"] == ["gender", "income", "visits"]
    assert result.names[:2] == ["low income", "low visits"]


def test_reported_figures_are_true(result):
    for cluster in result.summary["clusters"]:
        inside = result.labels == cluster["cluster"]
        assert cluster["size"] == inside.sum()
        assert cluster["means"] == pytest.approx({name: TABLE[name][inside].mean() for name in ("income", "visits")})
        for row in cluster["typical"]:
            assert inside[row["row"] - 1]
    assert sum(row["share"] for row in result.summary["drivers"]) == pytest.approx(1)
    X = np.c_[TABLE["income"], TABLE["visits"]]
    plain = leiju.cluster(X, keep_tails=True)
    assert plain.summary["choice"]["silhouette"] == pytest.approx(
        silhouette_score(X / X.std(axis=0), plain.labels), 1e-5
    )


def test_the_saved_files_hold_every_row_as_typed(tmp_path):
    rows = as_rows(TABLE | {"cluster": ["00731"] * 120})
    result = leiju.cluster(saved(tmp_path, as_csv(rows)))
    result.save(tmp_path / "out")
    labels = read_labels(tmp_path / "out")
    assert labels[0][4:] == ["cluster_input", "cluster", "cluster_name", "confidence", "outlier"]
    assert [row[:5] for row in labels[1:]] == rows[1:]
    assert [(int(row[5]), row[6]) for row in labels[1:]] == [(label, result.names[label]) for label in result.labels]
    assert json.loads((tmp_path / "out" / "summary.json").read_text("utf-8")) == result.summary


def test_a_labels_file_can_be_clustered_again(result, tmp_path):
    again = leiju.cluster(result.save(tmp_path)[0])
    assert again.summary["columns_used"] == result.summary["columns_used"]
    assert again.labels.tolist() == result.labels.tolist()


def test_one_seed_gives_the_same_bytes(result, tmp_path):
    first, second = result.save(tmp_path / "a"), leiju.cluster(TABLE).save(tmp_path / "b")
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second]


def test_the_order_of_columns_changes_nothing(result):
    assert leiju.cluster(dict(reversed(TABLE.items()))).labels.tolist() == result.labels.tolist()


def test_the_callers_things_stay_untouched():
    frame, state = pd.DataFrame(TABLE), np.random.get_state()[1].copy()
    frame.loc[3, "income"] = np.inf
    before = frame.copy()
    leiju.cluster(frame)
    pd.testing.assert_frame_equal(frame, before)
    np.testing.assert_array_equal(np.random.get_state()[1], state)


def test_rows_with_gaps_are_placed_unless_they_hold_nothing():
    frame = pd.DataFrame(TABLE).drop(columns="gender")
    frame.loc[1, "income"] = frame.loc[5, ["income", "visits"]] = np.nan
    labels = leiju.cluster(frame).labels
    assert (labels[1], np.flatnonzero(labels < 0).tolist()) == (labels[4], [5])
    assert np.flatnonzero(leiju.cluster(frame, gaps="skip").labels < 0).tolist() == [1, 5]


def test_a_typing_error_is_an_outlier_and_not_a_segment():
    result = leiju.cluster(TABLE | {"income": TABLE["income"] * np.where(np.arange(120) == 2, 100, 1)})
    assert adjusted_rand_score(GROUPS, result.labels) == 1
    assert np.flatnonzero(result.outliers).tolist() == [2]
    assert [(row["row"], row["column"]) for row in result.summary["unusual"]] == [(3, "income")]


def test_outliers_can_be_kept_out_of_the_segments():
    income = TABLE["income"] * np.where(np.arange(120) == 2, 100, 1)
    result = leiju.cluster(TABLE | {"income": income}, outliers=True)
    assert (result.labels[2], result.outliers[2], result.summary["unusual"][0]["row"]) == (-1, True, 3)
    assert max(cluster["means"]["income"] for cluster in result.summary["clusters"]) < 85_000


def test_a_table_of_categories_gets_k_modes():
    table = {"tier": np.array(list("abc"))[GROUPS], "region": np.array(list("xyz"))[GROUPS], "gender": TABLE["gender"]}
    assert [leiju.cluster(table, **options).summary["method"] for options in ({}, {"pca": 2})] == ["kmodes", "kmeans"]


def test_two_groups_are_not_sliced_along_a_column_of_noise():
    X = np.random.default_rng(1).normal(size=(200, 2)) + np.outer(np.arange(200) % 2, [40, 0])
    assert leiju.cluster(X).k == 2


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_groups(method, tmp_path):
    table = TABLE
    if METHODS[method].takes == "categories":
        table = {
            "income": TABLE["income"] // 33_000,
            "often": TABLE["visits"] > 20,
            "tier": GROUPS,
            "gender": TABLE["gender"],
        }
    result = leiju.cluster(table, method=method, k=3 if "k" in METHODS[method].settings else None)
    assert (result.summary["method"], adjusted_rand_score(GROUPS, result.labels)) == (method, 1)
    if method in ("fuzzy", "gmm", "hmm"):
        result.save(tmp_path)
        parts = pd.read_csv(tmp_path / "labels.csv").filter(like="membership_").to_numpy()
        assert parts.argmax(axis=1).tolist() == result.labels.tolist()


def test_a_tree_can_be_cut_at_a_height_and_is_in_the_report():
    result = leiju.cluster(TABLE, method="ward", height=6)
    assert (result.k, result.summary["tree"]["cut"]) == (3, 6)
    assert "The tree" in result._repr_html_()
    with pytest.raises(ValueError, match="gives 1 segment,"):
        leiju.cluster(TABLE, method="ward", height=600)


def test_chinese_column_names_give_a_chinese_report():
    result = leiju.cluster({"收入": TABLE["income"], "到店次数": TABLE["visits"]})
    assert result.names[0] == "收入低"
    assert "120 行数据可以清楚地分成 3 组" in repr(result)


@pytest.mark.parametrize(
    "table",
    [{"x": [1, 2, 9]}, {"x": [1.5] * 30 + [7] * 30}, {"a": list("xxyyzz")}, {"x": [0] * 99 + [1], "y": [5, 6] * 50}],
)
def test_the_smallest_tables_give_a_report(table, tmp_path):
    result = leiju.cluster(table)
    assert sorted(set(result.labels)) == list(range(result.k))
    assert all(path.stat().st_size for path in result.save(tmp_path))


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (TABLE, {"k": 121}, "121 segments cannot be made from 120 different rows"),
        (TABLE, {"k": 1}, "from 2 to"),
        (TABLE, {"method": "magic"}, "must be one of auto, kmeans"),
        (TABLE, {"scale": "log"}, "must be one of standard"),
        (TABLE, {"init": "nonsense"}, "init"),
        (TABLE, {"device": "tpu"}, "device must be"),
        (TABLE, {"method": "fuzzy", "metric": "cosine"}, "does not apply"),
        (TABLE, {"method": "average", "metric": "jaccard"}, "does not apply to prepared columns"),
        (TABLE, {"metric": "manhattan"}, "Add --method kmedoids"),
        (TABLE, {"method": "kmodes"}, "takes only categories"),
        (TABLE, {"method": "kprototypes", "ignore": ["gender"]}, "needs both"),
        ({"x": [1, 2]}, {}, "at least 3"),
        ({"x": []}, {}, "no data rows"),
        ({"x": np.array([np.nan, np.inf, np.nan])}, {}, "x: Left out: empty"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(table, options, cause):
    with pytest.raises(ValueError, match=cause):
        leiju.cluster(table, **options)


def test_a_result_shows_itself_in_a_notebook_and_pickles(result):
    assert result._repr_html_().startswith('<iframe sandbox="allow-scripts"')
    assert pickle.loads(pickle.dumps(result)).summary == result.summary


def test_the_shipped_example_has_its_four_kinds_of_customer():
    result = leiju.cluster(Path(__file__).parents[2] / "examples" / "customers.csv")
    assert (result.verdict, np.bincount(result.labels).tolist()) == ("clear", [180, 140, 110, 70])


@pytest.mark.parametrize("options", [{"columns": ["Annual_Income", "Spending_Score"]}, {"ignore": "Age"}])
def test_the_mall_has_five_segments_with_or_without_gender(shared, options):
    result = leiju.cluster(shared / "customers" / "Mall_Customers.csv", **options)
    assert (result.verdict, np.bincount(result.labels).tolist()) == ("clear", [81, 39, 35, 23, 22])


def test_penguins_sort_by_species(shared):
    path = shared / "customers" / "penguins.csv"
    assert adjusted_rand_score(pd.read_csv(path)["species"], leiju.cluster(path, ignore="species", k=3).labels) >= 0.9
