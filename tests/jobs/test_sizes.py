import csv

import numpy as np
import pandas as pd
import pytest
from naive.covering import most_covered
from sklearn.cluster import KMeans

import leiju
from leiju.jobs.sizes import search
from leiju.jobs.sizes.choice import size_names

OPTIONS = {"columns": ["chest", "waist"], "tolerance": [4, 5]}


def bodies(count, seed=0):
    values = np.random.default_rng(seed).multivariate_normal([92, 78], [[49, 45], [45, 81]], count)
    return pd.DataFrame(values.round(1), columns=["chest", "waist"])


def share(people, centres, tolerances):
    return (np.abs(np.asarray(people)[:, None] - centres) <= np.add(tolerances, 1e-9)).all(axis=2).any(axis=1).mean()


@pytest.mark.parametrize("seed", range(3))
def test_the_chart_is_the_best_on_its_grid(seed):
    people = bodies(70, seed)
    chart = leiju.size_chart(people, **OPTIONS, step=2, k=3 + seed)
    assert round(chart.fitted * 70) == most_covered(people.to_numpy(), [4, 5], [2, 2], 3 + seed)


def test_labels_ranges_and_shares_tell_one_story():
    people = bodies(500)
    chart = leiju.size_chart(people, **OPTIONS, k=5)
    assert chart.names == ["XS", "S", "M", "L", "XL"]
    assert (np.diff(chart.centres[:, 0]) >= 0).all()
    assert not (chart.centres % 0.5).any()
    misfits = (np.abs(people.to_numpy()[:, None] - chart.centres) / [4, 5]).max(axis=2)
    assert misfits[range(500), chart.nearest] == pytest.approx(misfits.min(axis=1))
    assert (chart.labels == np.where(misfits.min(axis=1) <= 1 + 1e-9, chart.nearest, -1)).all()
    assert chart.fitted == share(people, chart.centres, [4, 5]) == chart.summary["coverage"][4]["fitted"]
    assert (np.diff([row["fitted"] for row in chart.summary["coverage"]]) >= 0).all()


def test_the_held_out_share_foretells_new_people():
    charts = [leiju.size_chart(bodies(150, seed), **OPTIONS, k=6) for seed in range(4)]
    truth = np.mean([share(bodies(20_000, 99), chart.centres, [4, 5]) for chart in charts])
    assert np.mean([chart.fitted for chart in charts]) > truth + 0.05
    assert np.mean([chart.held_out for chart in charts]) == pytest.approx(truth, abs=0.04)


def test_row_order_unit_threads_and_the_way_k_is_reached_change_nothing(monkeypatch):
    people = bodies(200)
    chosen = leiju.size_chart(people, **OPTIONS)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    again = leiju.size_chart((people[::-1] * 10).round(), columns="chest,waist", tolerance="40,50", k=chosen.k)
    assert (again.centres == chosen.centres * 10).all()
    assert (again.labels[::-1] == chosen.labels).all()


def test_k_is_chosen_by_the_gain_or_by_a_target():
    random = np.random.default_rng(0)
    three = {"chest": np.repeat([80, 100, 120], 60) + random.uniform(-3, 3, 180)}
    chart = leiju.size_chart(three, columns="chest", tolerance=4)
    assert chart.centres.ravel().tolist() == [80, 100, 120]
    aimed = leiju.size_chart(bodies(400), **OPTIONS, target=0.7)
    assert aimed.held_out >= 0.7 > max(row["held_out"] for row in aimed.summary["coverage"][: aimed.k - 1])
    assert "No chart of up to" in " ".join(leiju.size_chart(bodies(20), **OPTIONS, target=1).summary["headline"])


def test_spare_sizes_are_distinct_and_worn():
    chart = leiju.size_chart({"chest": np.arange(90, 100, 0.5)}, columns="chest", tolerance=4, k=6)
    assert chart.fitted == 1
    assert set(chart.labels) == set(range(6))


def test_a_sample_finds_the_sizes_and_everybody_is_counted(monkeypatch):
    monkeypatch.setattr(search, "SAMPLE", 256)
    chart = leiju.size_chart(people := bodies(1500), **OPTIONS, k=4)
    assert chart.fitted == share(people, chart.centres, [4, 5]) > 0.5
    assert (np.diff([row["fitted"] for row in chart.summary["coverage"]]) >= 0).all()


def test_gaps_and_values_in_another_unit_are_set_aside(tmp_path):
    people = bodies(200)
    people.iloc[:6] = [[np.nan, 78], [np.nan, np.nan], [920, 78], [36.2, 78], [92, 0], [128, 120]]
    chart = leiju.size_chart(people, **OPTIONS, k=3)
    assert chart.summary["measured"] == 195
    assert chart.labels[:6].tolist() == [-1] * 6
    chart.save(tmp_path)
    rows = list(csv.DictReader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines()))[:6]
    assert [row["nearest_size"] for row in rows] == ["M", "", "M", "M", "M", "L"]
    assert [row["misfit"] for row in rows[:3]] == [
        "chest missing",
        "chest missing; waist missing",
        "chest is implausible",
    ]
    assert rows[5]["misfit"].startswith(f"chest +{128 - chart.centres[2, 0] - 4:g}; waist +")
    assert leiju.size_chart(people, **OPTIONS, k=3, keep_odd=True).summary["measured"] == 198


def test_a_tolerance_is_converted_or_its_unit_is_doubted():
    millimetres = (bodies(100) * 10).set_axis(["chest (mm)", "腰围mm"], axis=1)
    options = {"columns": list(millimetres), "k": 2, "lang": "en"}
    chart = leiju.size_chart(millimetres, tolerance="4cm,2in", **options)
    assert [column["tolerance"] for column in chart.summary["columns"]] == [40, 50.8]
    assert "same unit?" not in chart.summary["headline"][-1]
    for wrong in ([4, 5], [400, 500]):
        assert "same unit?" in leiju.size_chart(millimetres, tolerance=wrong, **options).summary["headline"][-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tolerance": None}, "--tolerance 4,5"),
        ({"tolerance": [4, 0]}, "above 0"),
        ({"tolerance": [4, 5, 6]}, "has 3 numbers"),
        ({"tolerance": "4cm"}, "which unit"),
        ({"tolerance": 0.04}, "in one unit"),
        ({"columns": "chest,hip"}, 'no column "hip"'),
        ({"columns": "chest,name"}, "holds no numbers"),
        ({"k": 0}, "from 1 to 100"),
        ({"k": 31}, "different sets"),
        ({"k": 3, "target": 0.5}, "not both"),
        ({"step": 20}, "--step"),
    ],
)
def test_mistakes_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        leiju.size_chart(bodies(30).assign(name="Ann"), **OPTIONS | options)


def test_every_number_of_sizes_has_distinct_names():
    assert all(len(set(size_names(k))) == k for k in range(1, 101))
    assert size_names(8) == ["XXS", "XS", "S", "M", "L", "XL", "XXL", "3XL"]


def test_more_of_the_ansur_women_are_fitted_than_by_k_means(shared):
    path, columns = shared / "customers/ansur2_female.csv", ["chestcircumference", "waistcircumference", "stature"]
    people = pd.read_csv(path, encoding="latin-1")[columns].to_numpy(float)
    for row in leiju.size_chart(path, columns=columns, tolerance=[40, 50, 50], k=3).summary["coverage"][2:]:
        centres = KMeans(row["k"], random_state=0).fit(people).cluster_centers_
        assert row["fitted"] > share(people, centres, [40, 50, 50]) + 0.03


@pytest.mark.parametrize("factor", [1 / 2.54, 10, 0.01])
@pytest.mark.parametrize("count", [20, 60, 90])
def test_a_second_batch_in_another_unit_gets_no_sizes_of_its_own(factor, count):
    people = bodies(200)[["chest"]]
    people[:count] *= factor
    chart = leiju.size_chart(people, columns="chest", tolerance=4, k=3)
    assert (chart.labels[:count] == -1).all()
    assert chart.summary["measured"] == 200 - count
    assert f"Set aside {count} values" in chart.summary["headline"][-1]


def test_children_among_adults_are_not_taken_for_another_unit():
    random = np.random.default_rng(0)
    chests = np.concatenate([random.normal(55, 2, 60), random.normal(95, 5, 140)]).round(1)
    assert leiju.size_chart({"chest": chests}, columns="chest", tolerance=4, k=3).summary["measured"] == 200


def test_nearly_all_is_not_rounded_to_all():
    chart = leiju.size_chart({"chest": [90] * 300 + [99]}, columns="chest", tolerance=2, target=1)
    assert chart.summary["headline"][2].startswith("Expect over 99% ")
