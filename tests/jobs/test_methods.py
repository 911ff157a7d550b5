import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score, silhouette_score
from tables import drives, shoppers

import leiju
from leiju.plot.states import states_in_time

TABLE, GROUPS = shoppers()
MOONS, SIDES = make_moons(400, noise=0.05, random_state=0)
STRAYS = np.array([[-1.5, -1.2], [2.5, 1.6], [0.5, 1.9], [-1.6, 1.5], [2.6, -1.2], [0.4, -1.4]])


@pytest.mark.parametrize("method", ["auto", "dbscan", "hdbscan", "single", "genie"])
def test_curved_groups_are_found_called_clear_and_placed_with_confidence(method):
    result = leiju.cluster(MOONS, method=method, k=2 if method in ("single", "genie") else None)
    assert (result.k, result.verdict) == (2, "clear")
    assert adjusted_rand_score(SIDES, result.labels) > 0.97
    assert np.nanquantile(result.confidence, 0.02) > 0.3


def test_noise_is_minus_one_and_is_left_out_of_the_scores(tmp_path):
    X = np.concatenate([MOONS, STRAYS])
    result = leiju.cluster(X, eps=0.3, keep_tails=True, weights="equal")
    points = X / X.std(axis=0)
    peer = leiju.DBSCAN(0.3).fit(points)
    assert result.summary["method"] == "dbscan"
    assert adjusted_rand_score(peer.labels_, result.labels) == 1
    assert np.flatnonzero(result.labels < 0).tolist() == list(range(400, 406))
    assert result.summary["noise_share"] == pytest.approx(6 / 406)
    assert result.summary["choice"]["silhouette"] == pytest.approx(silhouette_score(points[:400], SIDES), 1e-4)
    assert result.summary["map"]["clusters"].count(-1) == 6
    assert pd.read_csv(result.save(tmp_path)[0])["point_kind"].tolist() == peer.point_kinds_.tolist()


@pytest.mark.parametrize("method", ["dbscan", "hdbscan", "single", "gmm", "hmm"])
def test_a_category_that_goes_with_nothing_splits_no_segment(method):
    assert adjusted_rand_score(GROUPS, leiju.cluster(TABLE, method=method).labels) > 0.95


@pytest.mark.parametrize("options", [{"eps": 50}, {"bandwidth": 50}, {"min_cluster_size": 100}])
def test_one_segment_still_gives_a_report(options, tmp_path):
    result = leiju.cluster(TABLE, **options)
    assert (result.k, result.verdict) == (1, "none")
    assert "one body" in result.save(tmp_path)[-1].read_text("utf-8")


def test_hundreds_of_segments_are_all_labelled_and_the_largest_described(tmp_path):
    grid = np.indices((12, 12)).reshape(2, -1).T
    X = grid.repeat(6, axis=0) + np.random.default_rng(0).normal(0, 0.01, (864, 2))
    result = leiju.cluster(X, eps=0.1, number="column_1,column_2")
    assert (result.k, len(set(result.names))) == (144, 144)
    assert "The 94 smaller segments" in result.save(tmp_path)[-1].read_text("utf-8")


def towns():
    """Three towns, of which the first straddles the date line."""
    random, town = np.random.default_rng(0), np.repeat([0, 1, 2], [60, 50, 40])
    lat, lon = np.array([[-17, 180], [-17, 178], [64, -22]])[town].T + random.normal(0, 0.05, (2, 150))
    return {"Longitude": (lon + 180) % 360 - 180, "lat": lat}, town


@pytest.mark.parametrize("options", [{}, {"eps": 30}, {"method": "hdbscan"}, {"method": "gmm", "k": 3}, {"height": 90}])
def test_latitude_and_longitude_are_places_even_across_the_date_line(options):
    table, town = towns()
    result = leiju.cluster(table, **options | ({"method": "complete"} if "height" in options else {}))
    assert result.labels.tolist() == town.tolist()
    assert result.names[0] in ("around 17.0°S 180.0°E", "around 17.0°S 180.0°W")
    assert abs(result.summary["clusters"][0]["means"]["Longitude"]) == pytest.approx(180, abs=0.05)


def test_a_radius_on_the_globe_is_kilometres_along_the_surface():
    random = np.random.default_rng(1)
    lat, lon = random.uniform(-90, 90, 300), random.uniform(-180, 180, 300)
    table = {"depth": random.random(300), "y": lat, "x": lon}
    result = leiju.cluster(table, metric="haversine", columns="y,x", eps=1100, min_samples=4)
    peer = leiju.DBSCAN(1100 / 6371.0088, min_samples=4, metric="haversine").fit(np.radians(np.c_[lat, lon]))
    assert adjusted_rand_score(peer.labels_, result.labels) == 1


def test_states_follow_each_sequence_in_its_order_whatever_the_order_of_the_rows():
    table, states = drives()
    result = leiju.cluster(table, order="time", group="van")
    assert (result.summary["method"], result.k, result.summary["columns_used"]) == ("hmm", 3, ["speed"])
    assert adjusted_rand_score(states, result.labels) > 0.9
    assert adjusted_rand_score(states, leiju.cluster({"speed": table["speed"]}, k=3).labels) < 0.7
    shown = result.summary["states"]
    assert sorted(lane["name"] for lane in shown["lanes"]) == ["a", "b", "c"]
    assert np.sum(shown["transitions"], axis=1) == pytest.approx(1)
    assert min(shown["stays"]) > 10
    assert [trace.line.simplify for trace in states_in_time(result).data] == [False] * 3
    assert (result.verdict, leiju.cluster({"speed": table["speed"]}, method="hmm", k=3).verdict) == ("weak", "none")


def test_the_choice_is_explained_with_its_runners_up_and_votes():
    summary = json.loads(json.dumps(leiju.cluster(TABLE).summary))
    assert len(summary["choice"]["candidates"]) > 2
    assert summary["choice"]["votes"]["silhouette"] == 3
    assert "Valleys" in summary["reasons"][0]


def test_the_settings_of_a_method_reach_it():
    soft, hard = (leiju.cluster(TABLE, k=3, m=m).memberships.max(axis=1).mean() for m in (3, 1.2))
    assert soft < 0.9 < hard
    diana, bisecting = (leiju.cluster(TABLE, k=3, split=split).summary["tree"] for split in ("diana", "bisecting"))
    assert diana["cut"] != bisecting["cut"]
    assert leiju.cluster(TABLE, k=3, covariance="full").model.rule.kind.covariances.ndim == 3


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (TABLE, {"method": "dbscan", "k": 3}, "finds the number by itself"),
        (TABLE, {"method": "ward", "eps": 1}, "It is for dbscan"),
        (TABLE, {"eps": 1e-6}, "every row is noise"),
        (TABLE, {"eps": -1}, "above 0"),
        (TABLE, {"eps": "wide"}, "above 0"),
        (TABLE, {"m": 1}, "above 1"),
        (TABLE, {"min_samples": 500}, "more than the 120 rows"),
        (TABLE, {"order": "gender"}, "needs dates, times or numbers"),
        (TABLE, {"order": "income,visits"}, "takes one column"),
        (TABLE, {"metric": "haversine"}, "needs a latitude and a longitude"),
        ({"lat": towns()[0]["Longitude"], "lon": towns()[0]["lat"]}, {"metric": "haversine"}, "swapped"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused_with_its_cause(table, options, cause):
    with pytest.raises(ValueError, match=cause):
        leiju.cluster(table, **options)
