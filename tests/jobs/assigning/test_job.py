import datetime
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from tables import as_csv, as_rows, drives, saved, shoppers

import leiju
from leiju.jobs.methods import METHODS


def customers(n=240, seed=0):
    """Shoppers with a date, a share, a flag, a code and a region, and a few gaps."""
    table, groups = shoppers(n, seed)
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(table).assign(
        income=table["income"].round(),
        joined=(np.datetime64("2024-01-01") + 200 * groups + random.integers(90, size=n)).astype(str),
        share=(0.2 + 0.2 * groups + random.normal(0, 0.03, n)).round(2),
        member=(groups > 0) ^ (random.random(n) < 0.1) * 1,
        branch=np.array(["007", "012", "031"])[groups],
        region=np.array(["NA", "EU", "APAC"])[(groups + (random.random(n) < 0.2)) % 3],
    )
    frame.loc[5::40, "visits"] = np.nan
    return frame


OLD, NEW = customers(), customers(90, 1)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return leiju.load(leiju.cluster(OLD, k=3, method="kmeans").save(tmp_path_factory.mktemp("model"))[1])


def same(first, second):
    assert first.labels.tolist() == second.labels.tolist()
    np.testing.assert_allclose(first.confidence, second.confidence, atol=1e-5)


CASES = [{"method": name} for name in ["auto", *METHODS] if name != "kmodes"] + [
    {"method": "kmodes", "columns": "member,branch,region,gender"},
    {"outliers": True},
    {"outliers": True, "metric": "cosine"},
    {"method": "average", "metric": "correlation"},
    {"method": "hdbscan", "metric": "cosine"},
    {"eps": 0.7, "metric": "manhattan"},
    {"pca": 2, "gaps": "skip", "scale": "range", "weights": "visits=3"},
    {"covariance": "tied"},
    {"covariance": "spherical", "method": "hmm"},
    {"split": "bisecting", "k": 12},
    {"method": "bisecting", "k": 12},
]


@pytest.mark.parametrize("options", CASES, ids=str)
def test_the_training_file_gets_its_labels_file_again(options, tmp_path):
    frame = OLD.copy()
    frame.loc[7, "income"], frame.loc[[8, 9], "visits"], frame.loc[11, "gender":] = 9e6, -999, None
    frame.to_csv(path := tmp_path / "old.csv", index=False)
    first = leiju.cluster(path, **options)
    again = leiju.load(first.save(tmp_path / "a")[1]).assign(path)
    labels = [pd.read_csv(folder / "labels.csv") for folder in (tmp_path / "a", again.save(tmp_path / "b")[0].parent)]
    pd.testing.assert_frame_equal(labels[0].drop(columns="point_kind", errors="ignore"), labels[1])
    assert (again.names, again.drifted, again.labels[11]) == (first.names, False, -1)


@pytest.mark.parametrize("method", [name for name in METHODS if METHODS[name].takes == "points" and name != "hmm"])
def test_new_rows_join_their_own_kind(method):
    (old, before), (new, after) = shoppers(), shoppers(90, 1)
    result = leiju.cluster(old, method=method, k=3 if "k" in METHODS[method].settings else None)
    labels = np.concatenate([result.labels, result.model.assign(new).labels])
    assert adjusted_rand_score(np.concatenate([before, after]), labels) > 0.95


@pytest.mark.parametrize(
    ("options", "estimator"),
    [
        ({"method": "bisecting", "k": 7}, lambda: leiju.BisectingKMeans(7, random_state=0)),
        (
            {"method": "kmeans", "k": 3, "outliers": True},
            lambda: leiju.KMeans(3, outliers=True, n_init=10, random_state=0),
        ),
        (
            {"method": "kmedoids", "k": 5, "metric": "manhattan"},
            lambda: leiju.KMedoids(5, metric="manhattan", random_state=0),
        ),
        ({"eps": 0.25}, lambda: leiju.DBSCAN(0.25)),
    ],
)
def test_a_rule_labels_new_rows_as_the_estimator_does(options, estimator):
    X, Y = make_moons(300, noise=0.08, random_state=0)[0], np.random.default_rng(0).uniform(-3, 4, (500, 2))
    model = leiju.cluster(X, **options).model
    points, queries = (model.preparation.encode(list(rows.T)) for rows in (X, Y))
    assert adjusted_rand_score(estimator().fit(points).predict(queries), model.assign(Y).labels) == 1


def test_a_tree_keeps_few_rows_and_still_follows_curved_groups():
    (X, _), (Y, sides) = (make_moons(2000, noise=0.05, random_state=seed) for seed in (0, 1))
    model = leiju.cluster(X, method="single", k=2).model
    assert len(model.rule.kind.points) < 100
    assert adjusted_rand_score(sides, model.assign(Y).labels) > 0.99


def test_new_sequences_are_decoded_in_their_own_order(tmp_path):
    model = leiju.load(leiju.cluster(drives()[0], order="time", group="van").save(tmp_path)[1])
    table, states = drives(seed=1)
    result = model.assign(table)
    assert adjusted_rand_score(states, result.labels) > 0.9
    assert not result.drifted


def test_columns_may_be_reordered_respelled_and_joined_by_others(model):
    other = NEW[NEW.columns[::-1]].drop(columns="id").rename(columns={"income": " INCOME"}).assign(note="01/02/2024")
    same(model.assign(NEW), model.assign(other))


def test_a_table_without_names_is_matched_by_position(model):
    same(model.assign(NEW), model.assign(NEW.to_numpy()))


def test_a_missing_column_is_named_and_can_be_done_without(model):
    with pytest.raises(ValueError, match=r'needs "income".*Is it called "incomes".*--ignore'):
        model.assign(NEW.rename(columns={"income": "incomes"}))
    result = model.assign(NEW.drop(columns="income"), ignore="income")
    assert (result.labels.tolist(), result.drifted) == (model.assign(NEW).labels.tolist(), False)


def test_an_unseen_category_counts_as_a_gap_and_is_named(model):
    unseen, gap = (model.assign(NEW.assign(region=NEW["region"].replace("EU", word))) for word in ("LATAM", ""))
    same(unseen, gap)
    assert '"LATAM"' in next(c for c in unseen.summary["columns"] if c["name"] == "region")["notes"][0]
    assert "unseen" in [change["what"] for change in unseen.summary["drift"]["changes"]]


SPELLINGS = {
    "thousands": lambda f: f.assign(income=f["income"].map("${:,.0f}".format)),
    "European": lambda f: f.assign(
        income=f["income"].map(lambda x: f"{x:,.0f}".replace(",", ".")),
        **{name: f[name].map(lambda x: str(x).replace(".", ",")) for name in ("visits", "share")},
    ),
    "only thousands in points": lambda f: f.assign(
        income=f["income"].map(lambda x: f"{x:,.0f}".replace(",", ".")),
        visits=f["visits"].map(lambda x: f"{x * 10:.0f}e-1"),
        share=f["share"].map("{:.0%}".format),
    ),
    "ten thousands": lambda f: f.assign(income=f["income"].map(lambda x: f"{x / 1e4}万")),
    "percent": lambda f: f.assign(share=f["share"].map("{:.0%}".format)),
    "Chinese dates": lambda f: f.assign(
        joined=pd.to_datetime(f["joined"]).map(lambda d: f"{d.year}年{d.month}月{d.day}日")
    ),
    "day counts": lambda f: f.assign(joined=(pd.to_datetime(f["joined"]) - pd.Timestamp("1899-12-30")).dt.days),
    "packed dates": lambda f: f.assign(joined=f["joined"].str.replace("-", "")),
    "codes as numbers": lambda f: f.assign(branch=f["branch"].astype(float), member=f["member"].astype(float)),
    "capitals": lambda f: f.assign(gender=f["gender"].str.upper() + " "),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("rows", [1, 2, 90])
def test_other_spellings_and_a_single_row_give_the_same_labels(model, spelling, rows, tmp_path):
    text = "Export of March\n\n" + SPELLINGS[spelling](NEW[:rows]).to_csv(index=False, sep=";")
    result, whole = model.assign(saved(tmp_path, text)), model.assign(NEW)
    np.testing.assert_allclose(result.confidence, whole.confidence[:rows], atol=1e-5)
    assert (result.labels.tolist(), result.drifted) == (whole.labels[:rows].tolist(), False)


def test_an_unclear_date_follows_the_first_file_unless_the_new_one_shows_otherwise():
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(int(day)) for day in [*range(40), *range(300, 340)]]
    model = leiju.cluster({"day": [f"{day:%m/%d/%Y}" for day in days]}, k=2).model
    early, late = model.assign({"day": ["2024-01-11", "2024-11-01"]}).labels
    assert model.assign({"day": ["01/11/2024"]}).labels.tolist() == [early]
    assert model.assign({"day": ["01/11/2024", "25/11/2024"]}).labels.tolist() == [late, late]


def test_percentages_meet_the_fractions_that_a_workbook_stores():
    model = leiju.cluster({"rate": [f"{rate}%" for rate in [10, 12, 11, 14, 71, 75, 72]]}).model
    assert (
        model.assign({"rate": [0.12, 0.73]}).labels.tolist()
        == model.assign({"rate": [12, 73]}).labels.tolist()
        == [0, 1]
    )


@pytest.mark.parametrize(
    ("new", "cause"), [(["70 lb"], "is in lb, but the model was fitted on kg"), (["heavy"], "should hold numbers")]
)
def test_a_column_that_holds_something_else_is_refused(new, cause):
    model = leiju.cluster({"weight": [f"{kg} kg" for kg in [50, 52, 51, 90, 93]]}).model
    with pytest.raises(ValueError, match=cause):
        model.assign({"weight": new})


def test_the_options_that_the_first_file_needed_are_tried_but_not_forced(tmp_path):
    table, _ = shoppers()
    rows = as_rows(table | {"gender": [{"male": "άνδρας", "female": "γυναίκα"}[word] for word in table["gender"]]})
    odd = saved(tmp_path, as_csv([["a", "b", "c", "d"], *rows], delimiter="~").encode("cp1253"), "odd.csv")
    first = leiju.cluster(odd, encoding="windows-1253", separator="~", header=2)
    model = leiju.load(first.save(tmp_path / "out")[1])
    same(first, model.assign(odd))
    same(first, model.assign(saved(tmp_path, as_csv(rows))))


def test_rows_with_nothing_to_go_by_get_no_segment(model, tmp_path):
    result = model.assign(NEW[:2].assign(**dict.fromkeys(model.columns_used)))
    assert result.labels.tolist() == [-1, -1]
    assert "Labelled 0 of 2 rows" in result.save(tmp_path)[-1].read_text("utf-8")


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_drift_is_said_with_its_column_and_figures(model, lang, tmp_path):
    assert model.assign(NEW, lang=lang).summary["drift"] == {"verdict": "none", "changes": []}
    assert model.assign(NEW[:5]).summary["drift"]["verdict"] == "too few"
    result = model.assign(NEW.assign(income=NEW["income"] * 100), lang=lang)
    changes = {change["what"]: change for change in result.summary["drift"]["changes"]}
    assert (result.drifted, changes["values"]["column"]) == (True, "income")
    assert f"{NEW['income'].median() * 100:,.0f}" in changes["values"]["text"]
    assert "100%" in changes["outliers"]["text"]
    assert changes["values"]["text"] in result.save(tmp_path)[-1].read_text("utf-8")


def test_a_model_of_centres_holds_no_row_and_the_same_bytes_each_time(tmp_path):
    first, second = (leiju.cluster(customers(3000), method="kmeans", k=3).save(tmp_path / name)[1] for name in "ab")
    assert first.read_bytes() == second.read_bytes()
    assert sum(member.file_size for member in zipfile.ZipFile(first).infolist()) < 15_000


@pytest.mark.parametrize("last", ["Total,,20000", "Source: our own books"])
def test_a_total_or_a_footnote_under_a_single_row_is_no_customer(model, last, tmp_path):
    result = model.assign(saved(tmp_path, f"{NEW[:1].to_csv(index=False)}{last}\n"))
    assert result.labels.tolist() == model.assign(NEW[:1]).labels.tolist()
