"""The command on tables that are read block by block."""

import csv
import json

import numpy as np
import pytest

import leiju
from leiju.cli import main

pd = pytest.importorskip("pandas")
pytest.importorskip("pyarrow")
ROWS, SAMPLE = 6000, 800


@pytest.fixture(autouse=True)
def small_sample(monkeypatch, tmp_path):
    monkeypatch.setattr("leiju.jobs.large.job.SAMPLE_ROWS", SAMPLE)
    monkeypatch.setenv("LEIJU_DEBUG", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def frame(tmp_path):
    """Three groups, also written to data/ as uneven files, one of them empty."""
    rng = np.random.default_rng(0)
    groups = rng.choice(3, ROWS, p=[0.5, 0.3, 0.2])
    frame = pd.DataFrame(
        {
            "id": 10**17 + np.arange(ROWS),
            "income": rng.normal(np.array([20, 50, 80])[groups], 3),
            "visits": np.rint(rng.normal(np.array([90, 20, 60])[groups], 4)).astype(int),
            "plan": np.array(["basic", "=gold", "银卡"])[np.where(rng.random(ROWS) < 0.9, groups, 0)],
        }
    ).astype({"visits": "Int64"})
    frame.loc[5::50, "income"] = None
    frame.loc[4000, ["income", "visits", "plan"]] = None
    (tmp_path / "data").mkdir()
    for number, rows in enumerate(np.split(np.arange(ROWS), [100, 100, 4500])):
        frame.iloc[rows].to_parquet(tmp_path / "data" / f"part-{number}.parquet", row_group_size=700, index=False)
    return frame


def summary_of(folder):
    with open(f"{folder}/summary.json", encoding="utf-8") as file:
        return json.load(file)


def test_every_row_is_labelled_in_order_and_the_report_says_what_was_sampled(frame, tmp_path, capsys):
    assert main(["cluster", "data/*.parquet", "--method", "kmeans", "-k", "3", "--memory", "2MB"]) == 0
    with open("data_segments/labels.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    summary, labels = summary_of("data_segments"), np.array([int(row["cluster"]) for row in rows])
    assert [row["id"] for row in rows] == frame.id.astype(str).tolist()
    assert {row["plan"] for row in rows} == {"basic", "'=gold", "银卡", ""}
    np.testing.assert_array_equal(labels, leiju.load("data_segments").assign(frame).labels)
    assert (summary["rows"], summary["sample"]["rows"], labels[4000]) == (ROWS, SAMPLE, -1)
    assert [cluster["size"] for cluster in summary["clusters"]] == np.bincount(labels[labels >= 0]).tolist()
    assert summary["outliers"] == sum(row["outlier"] == "1" for row in rows)
    for text in capsys.readouterr().out, (tmp_path / "data_segments" / "report.html").read_text("utf-8"):
        assert f"random sample of {SAMPLE} rows" in text and "6,000 rows" in text
    typical = summary["clusters"][1]["typical"][0]["row"]
    assert labels[typical - 1] == 1


def test_the_centres_are_those_of_all_rows(frame):
    result = leiju.cluster("data", method="kmeans", k=3, columns="income,visits", gaps="skip")
    rows = frame.dropna()
    points = result.preparation.encode([rows.income.to_numpy(float), rows.visits.to_numpy(float)])
    means = pd.DataFrame(points).groupby(result.labels[result.labels >= 0]).mean()
    rule = result.model.rule
    np.testing.assert_allclose(rule.kind.points[rule.clusters.argsort()], means, atol=1e-5)
    assert "centres" in result.summary["sample"]["from_all_rows"]


@pytest.mark.parametrize(("method", "refitted"), [("auto", None), ("fuzzy", True), ("gmm", True), ("ward", False)])
def test_other_methods_write_parquet_that_keeps_the_types(frame, method, refitted):
    result = leiju.cluster("data", method=method, k=3, memory="2MB")
    result.save("out", "parquet")
    written, expected = pd.read_parquet("out/labels.parquet"), result.model.assign(frame)
    assert written.id.tolist() == frame.id.tolist() and "=gold" in set(written.plan)
    np.testing.assert_array_equal(written.cluster, expected.labels)
    np.testing.assert_array_equal(written.confidence, expected.confidence.round(3))
    assert refitted in (None, "centres" in result.summary["sample"]["from_all_rows"])
    if refitted:
        np.testing.assert_allclose(written.membership_2, expected.memberships[:, 2], atol=1e-4)


def test_workers_give_the_same_labels(frame, client):
    address, common = client.scheduler.address, ["--method", "kmeans", "-k", "3", "--memory", "2MB"]
    assert main(["cluster", "data/*.parquet", *common, "-o", "there", "--scheduler", address]) == 0
    assert main(["assign", "there", "data", "-o", "again", "--scheduler", address]) == 0
    here = leiju.cluster("data", method="kmeans", k=3).labels
    for folder in "there", "again":
        np.testing.assert_array_equal(pd.read_csv(f"{folder}/labels.csv").cluster, here)
    assert summary_of("there")["sample"]["steps"] >= 1


def test_an_npy_file_past_the_limits_is_streamed_unasked(frame, monkeypatch):
    X = frame[["income", "visits"]].dropna().to_numpy(float)
    np.save("rows.npy", X)
    model = leiju.cluster(X[:500], method="kmeans", k=3).model
    monkeypatch.setattr("leiju.files.large.MAX_CELLS", 1000)
    result = model.assign("rows.npy")
    result.save("out")
    written = pd.read_csv("out/labels.csv")
    np.testing.assert_allclose(written.iloc[:, :2], X, rtol=1e-15)
    np.testing.assert_array_equal(written.cluster, model.assign(X).labels)
    assert not result.drifted and "random sample" in result.summary["headline"][-1]


def test_a_few_rows_in_several_files_are_one_ordinary_table(frame, monkeypatch):
    monkeypatch.setattr("leiju.jobs.large.job.SAMPLE_ROWS", ROWS)
    frame.to_parquet("whole.parquet", index=False)
    parts, whole = (leiju.cluster(source, method="kmeans", k=3) for source in ("data/*.parquet", "whole.parquet"))
    np.testing.assert_array_equal(parts.labels, whole.labels)
    assert "sample" not in parts.summary


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data", "--method", "hmm"], "--method hmm does not apply"),
        (["data", "--min-samples", "9"], "--min-samples does not apply"),
        (["data", "--memory", "lots"], "such as 2GB"),
        (["data", "--scheduler", ""], "address is empty"),
        (["data", "--method", "kmeans", "-k", "2", "--format", "xlsx"], "csv or parquet"),
        (["none/*.parquet"], "no Parquet file"),
        (["table.csv", "--memory", "1GB"], "for Parquet and .npy"),
    ],
)
def test_what_cannot_be_done_in_blocks_gets_a_message(frame, monkeypatch, capsys, tmp_path, arguments, message):
    monkeypatch.delenv("LEIJU_DEBUG")
    frame.to_csv("table.csv")
    assert main(["cluster", *arguments, "-o", "out"]) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_damaged_file_is_named(frame, tmp_path):
    damaged = tmp_path / "data" / "part-2.parquet"
    damaged.write_bytes(damaged.read_bytes()[:2000])
    with pytest.raises(ValueError, match=r"part-2\.parquet"):
        leiju.cluster("data")


def write_files(folder, *frames):
    folder.mkdir()
    for number, frame in enumerate(frames):
        frame.to_parquet(folder / f"{number}.parquet", index=False)


def cells_of(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def half():
    """Two groups that alternate, in more rows than the sample has."""
    rng, groups = np.random.default_rng(0), np.arange(SAMPLE) % 2
    return pd.DataFrame({"x": 40 * groups + rng.integers(9, size=SAMPLE), "y": rng.normal(20 * groups)})


def test_a_column_may_have_another_type_in_each_file(half, tmp_path):
    first = half.assign(id=10**17 + 1, code=731, note=None, y=half.y.astype("f4"), small=np.int8(1))
    second = half.assign(x=half.x + 0.4, id=np.nan, code="00731", note="late", small=300)
    write_files(tmp_path / "set", first, second.iloc[:, ::-1])
    result = leiju.cluster("set", method="kmeans", k=2, columns="x,y", memory="1MB")
    both = pd.concat([first[["x", "y"]], second[["x", "y"]]])
    np.testing.assert_array_equal(result.confidence, result.model.assign(both).confidence)
    result.save("text")
    result.save("typed", "parquet")
    text, typed = cells_of("text/labels.csv"), pd.read_parquet("typed/labels.parquet")
    assert text.x.tolist() == [*map(str, first.x), *map(str, second.x)]
    ends = [["100000000000000001", "731", "", "1"], ["", "00731", "late", "300"]]
    assert text[["id", "code", "note", "small"]].iloc[[0, -1]].to_numpy().tolist() == ends
    assert typed[["id", "code", "note", "small"]].iloc[[0, -1]].fillna("").astype(str).to_numpy().tolist() == ends
    np.testing.assert_array_equal(typed[["x", "y"]], both)


@pytest.mark.parametrize("order", [1, -1])
def test_files_with_different_columns_are_refused(half, tmp_path, order):
    write_files(tmp_path / "set", *[half, half.assign(extra=1)][::order])
    with pytest.raises(ValueError, match=f'"{int(order > 0)}.parquet" has the column "extra"'):
        leiju.cluster("set")


def test_partition_folders_are_columns(half, tmp_path):
    places = np.array(["it's 东/西", "west", None])[np.arange(2 * SAMPLE) % 3]
    rows = pd.concat([half, half]).assign(id=np.arange(2 * SAMPLE), place=places)
    rows.to_parquet(tmp_path / "run=1", partition_cols=["place"], index=False)
    leiju.cluster("run=1", method="kmeans", k=2, columns="x,y").save("out")
    written = cells_of("out/labels.csv").astype({"id": int}).sort_values("id")
    assert written.place.tolist() == [place or "" for place in places] and "run" not in written


def test_a_block_of_unreadable_cells_is_read_as_within_the_whole(half, tmp_path):
    rows = pd.concat([half] * 4, ignore_index=True).astype({"x": str})
    rows.loc[3100:, "x"] = "pending"
    write_files(tmp_path / "set", rows)
    result = leiju.cluster("set", method="kmeans", k=2, number="x", memory="100kB")
    np.testing.assert_array_equal(result.labels, result.model.assign(rows).labels)


def test_a_column_named_as_duckdbs_row_number_moves_no_row(half, tmp_path):
    rows = half.assign(file_row_number=np.arange(SAMPLE)[::-1] + 5)
    write_files(tmp_path / "set", rows, rows)
    leiju.cluster("set", method="kmeans", k=2, columns="x,y", memory="1MB").save("out")
    assert pd.read_csv("out/labels.csv").file_row_number.tolist() == 2 * rows.file_row_number.tolist()
