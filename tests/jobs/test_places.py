import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from journeys import BEIJING, MONDAY, commuter, fleet, metres_off, table, take, town

import leiju
from leiju.features.tracks import places, routes

HOUR = np.timedelta64(1, "h")
ROUTES = [12, 8, 4]  # Of two weeks' commuting: the main road, the hill road and the shop.


def find(columns, **options):
    return leiju.find_places(columns, **{"timezone": "Asia/Shanghai"} | options)


def assert_commuter(result, origin=BEIJING, within=30, counts=ROUTES):
    person = result.people[0]
    assert metres_off(person["home"], town.HOME, origin) < within
    assert metres_off(person["work"], town.WORK, origin) < within
    assert result.tables["routes"]["trips"].tolist() == counts
    assert len(result.tables["places"]["place"]) == 3


@pytest.mark.parametrize(("moving", "parked"), [(1, None), (20, None), (10, 30), (60, 60), (5, 3600), (120, None)])
def test_home_work_and_routes_do_not_depend_on_how_the_receiver_records(moving, parked):
    result = find(table(commuter(moving=moving, parked=parked)))
    assert_commuter(result)
    assert result.summary["dropped"] == {"spikes": 0, "repeats": 0}
    assert result.tables["places"]["hours"][1] == pytest.approx(93, abs=2)
    assert result.people[0]["commute"]["km"] == pytest.approx(5.81, abs=0.05)


@pytest.mark.parametrize("origin", [(-16.8, 179.98), (0, -0.02), (78.2, 15.6), (89.99, 40), (-90, 0)])
def test_the_date_line_the_equator_and_the_poles_are_nothing_special(origin):
    result = find(table(commuter(), origin), timezone="UTC")
    assert_commuter(result, origin)
    assert result.tables["routes"]["km"] == pytest.approx([6.6, 7.2, 1.85], abs=0.12)
    for feature in result.shapes["routes"]["features"]:
        shape = feature["geometry"]
        for part in shape["coordinates"] if shape["type"] == "MultiLineString" else [shape["coordinates"]]:
            assert np.abs(np.diff(part, axis=0)).max() <= 180
    assert np.abs(result.summary["map"][0]["all"]).max() < 8


@pytest.mark.parametrize(("moving", "parked"), [(5, None), (10, 60), (60, 60)])
def test_spikes_are_dropped(moving, parked):
    result = find(table(commuter(moving=moving, parked=parked), spikes=0.02))
    assert_commuter(result)
    assert result.summary["counts"]["trips"] == 26
    assert result.tables["trips"]["km"].max() < 8


def test_a_burst_of_spikes_and_wild_first_and_last_fixes_are_dropped():
    columns = table(commuter(moving=5))
    wild = [0, *range(400, 412), -1]
    columns["lat"][wild] += 0.3
    result = find(columns)
    assert result.summary["dropped"]["spikes"] == len(wild)
    assert_commuter(result)


def test_a_flight_is_no_spike():
    diary = commuter(7, moving=10)
    diary.drive(7, 9, [(900_000, 0)], speed=240)
    diary.drive(7, 16, [town.HOME], speed=240)
    result = find(table(diary))
    assert result.summary["dropped"]["spikes"] == 0
    assert result.tables["trips"]["km"][-2:] == pytest.approx([895, 895], abs=10)


def test_a_stay_counts_time_and_not_fixes():
    diary = town.Diary(moving=1, parked=1)
    diary.drive(0, 0.01, [(2000, 0)])
    diary.drive(0, -1, [(2005, 0)], speed=0.02)  # Four minutes at a light, with hundreds of fixes.
    diary.drive(0, -1, [(4000, 0)])
    diary.parked = None
    diary.drive(0, 3, [(6000, 0)])  # Hours with none.
    stays = find(table(diary)).tables["stays"]
    assert len(stays["minutes"]) == 1
    assert metres_off({"lat": stays["lat"][0], "lon": stays["lon"][0]}, (4000, 0)) < 30


def test_a_receiver_that_takes_a_while_to_start_still_finds_the_stays():
    columns = table(commuter(moving=5))
    starts = np.flatnonzero(np.diff(columns["time"]) > HOUR) + 1
    late = np.concatenate([starts + n for n in range(16)])  # The first 700 m of every trip.
    assert_commuter(find(take(columns, np.setdiff1d(np.arange(len(columns["lat"])), late))))


def test_a_receiver_that_is_switched_off_short_of_home_does_not_put_the_home_there():
    diary = town.Diary(moving=10)
    for day in range(14):
        diary.drive(day, 7.5, [(0, 5)], speed=0.01)  # It is switched on some minutes before leaving.
        diary.drive(day, -1, town.MAIN_ROAD)
        diary.drive(day, 17, town.back(town.MAIN_ROAD)[:-1])
        diary.spot = town.HOME
    assert metres_off(find(table(diary)).people[0]["home"], town.HOME) < 30


def test_a_tunnel_does_not_cut_a_route_and_a_flat_battery_invents_no_place():
    columns = table(commuter(moving=5))
    since = (columns["time"] - MONDAY) / HOUR
    east = (columns["lon"] - BEIJING[1]) * 85_300
    tunnel = (since < 48) & (east > 1500) & (east < 3800)
    result = find(take(columns, ~tunnel))
    assert_commuter(result)
    assert np.count_nonzero(result.tables["trips"]["recorded_share"] < 1) == 4

    flat = (since > 48) & (since < 72) & ((east > 2500) | (since > 60))
    result = find(take(columns, ~flat))
    assert_commuter(result, counts=[10, 8, 4])
    assert result.summary["counts"]["cut_trips"] == 1
    assert result.tables["origin_destination"]["trips"].sum() == 24


def test_a_tunnel_on_every_trip_still_leaves_the_routes():
    columns = table(commuter(moving=5))
    east = (columns["lon"] - BEIJING[1]) * 85_300
    assert_commuter(find(take(columns, (east < 1500) | (east > 3500))))


def test_recording_only_the_way_to_work_gives_its_routes_and_no_home():
    columns = table(commuter())
    result = find(take(columns, (columns["time"] - MONDAY) / HOUR % 24 < 10))
    assert result.tables["routes"]["trips"].tolist() == [6, 4]
    assert result.people[0]["home"] is None


def test_loops_are_routes_and_only_frechet_tells_their_directions_apart():
    diary = town.Diary()
    for day in range(8):
        diary.drive(day, 15, town.LAKE_LOOP if day < 5 else town.back(town.LAKE_LOOP))
    found = find(table(diary)).tables["routes"]
    assert (found["trips"].tolist(), found["origin"].tolist(), found["destination"].tolist()) == (
        [5, 3],
        [0, 0],
        [0, 0],
    )
    assert find(table(diary), distance="hausdorff").tables["routes"]["trips"].tolist() == [8]


def test_a_route_has_its_usual_times_each_way_even_across_midnight():
    found = find(table(town.commute(town.Diary(), 28, leave=14, finish=24))).tables["routes"]
    assert (found["trips_out"][0], found["trips_back"][0]) == (12, 12)
    assert all("13:45" < time < "14:15" for time in found["usual_out"][0].split("–"))
    assert all(time > "23:45" or time < "00:15" for time in found["usual_back"][0].split("–"))


def test_the_origin_destination_table_counts_each_direction():
    flows = find(table(commuter())).tables["origin_destination"]
    counts = dict(zip(zip(flows["origin"], flows["destination"], strict=True), flows["trips"], strict=True))
    assert counts == {(0, 1): 10, (1, 0): 10, (0, 2): 2, (2, 0): 2, (0, 0): 2}


def test_times_without_a_zone_name_nothing_until_one_is_given():
    columns = table(commuter())
    columns["time"] -= 8 * HOUR
    result = leiju.find_places(columns)
    assert (result.people[0]["home"], result.people[0]["work"]) == (None, None)
    assert "--timezone" in repr(result)
    assert result.tables["routes"]["trips"].tolist() == ROUTES
    assert_commuter(find(columns, input_timezone="UTC"))


@pytest.mark.parametrize("hours", range(-12, 12, 2))
@pytest.mark.parametrize("days", [5, 21])
def test_no_wrong_zone_gives_a_wrong_home_or_workplace(hours, days):
    columns = table(commuter(days))
    person = find(columns | {"time": columns["time"] + hours * HOUR}).people[0]
    assert person["home"] is None or metres_off(person["home"], town.HOME) < 30
    assert person["work"] is None or metres_off(person["work"], town.WORK) < 30


@pytest.mark.parametrize(
    ("suffix", "shift", "basis"), [("+08:00", 0, "recorded"), ("Z", -8, "longitude"), ("-05:00", -13, "longitude")]
)
def test_times_with_a_zone_need_no_option(suffix, shift, basis):
    columns = table(commuter())
    result = leiju.find_places(columns | {"time": [f"{time}{suffix}" for time in columns["time"] + shift * HOUR]})
    assert_commuter(result)
    assert result.summary["clock"]["basis"] == basis
    assert result.tables["routes"]["usual_out"][0][:2] in ("07", "08")


@pytest.mark.parametrize("monday", ["2024-03-25", "2024-10-21"])
def test_daylight_saving_moves_no_habit_and_loses_no_fix(monday):
    zone, origin = ZoneInfo("Europe/Berlin"), (52.5, 13.4)
    walls = table(commuter(), origin, start=np.datetime64(monday, "s"))
    epochs = np.array([wall.replace(tzinfo=zone).timestamp() for wall in walls["time"].tolist()])
    local, universal = (find(walls | {"time": times}, timezone=zone.key) for times in (walls["time"], epochs))
    assert local.tables["stays"]["minutes"].tolist() == universal.tables["stays"]["minutes"].tolist()
    assert all("07:40" < time < "08:20" for time in universal.tables["routes"]["usual_out"][0].split("–"))

    # A drive right through the change, written in clock time.
    epochs = datetime.fromisoformat(monday).replace(tzinfo=UTC).timestamp() + 6 * 86_400 + np.arange(-3600, 10_800, 10)
    clock = [f"{datetime.fromtimestamp(epoch, zone):%F %T}" for epoch in epochs]
    drive = find({"time": clock, "lat": 50 + np.arange(1440) / 500, "lon": [13.4] * 1440}, timezone=zone.key)
    assert drive.summary["dropped"] == {"spikes": 0, "repeats": 0}
    assert drive.tables["trips"]["minutes"] == pytest.approx([240], abs=0.5)


def shifts(starts, length):
    diary = town.Diary()
    for day, hour in enumerate(starts):
        if hour is not None:
            diary.drive(day, hour, town.MAIN_ROAD)
            diary.drive(day, hour + length, town.back(town.MAIN_ROAD))
    return diary


@pytest.mark.parametrize(
    ("starts", "length"),
    [
        ([21.5] * 5 + [None] * 2, 9),
        ([19] * 6 + [None], 12),
        ([22] * 7, 8),
        ([20] * 4 + [None] * 3, 12),
        ([18] * 5 + [None] * 2, 14),
    ],
)
def test_a_night_worker_is_unclear(starts, length):
    person = find(table(shifts(starts * 3, length))).people[0]
    assert (person["home"], person["work"]) == (None, None)


def test_a_receiver_that_runs_only_in_office_hours_does_not_make_the_office_a_home():
    columns = table(commuter(21, parked=120))
    hours = (columns["time"] - MONDAY) / HOUR
    person = find(take(columns, (hours % 24 > 9) & (hours % 24 < 17) & (hours % 168 < 120))).people[0]
    assert (person["home"], person["evidence"]["home"]["verdict"]) == (None, "unseen")


def test_rotating_shifts_never_put_the_home_at_work():
    weeks = [hour for start in (6, 14, 22, 6, 14, 22) for hour in [start] * 5 + [None] * 2]
    assert metres_off(find(table(shifts(weeks, 8))).people[0]["home"], town.HOME) < 30


def test_two_homes_are_unclear_while_the_workplace_is_not():
    diary = town.Diary()
    for day in range(28):
        if day % 7 < 5:
            diary.drive(day, 8, [town.WORK])
            diary.drive(day, 17, [town.GYM if day % 14 < 7 else town.HOME])
    person = find(table(diary)).people[0]
    assert (person["home"], person["evidence"]["home"]["verdict"]) == (None, "split")
    assert metres_off(person["work"], town.WORK) < 30


def test_a_courier_has_a_home_and_no_workplace_and_two_days_show_neither():
    diary = town.Diary()
    for day in range(14):
        for hour in (8, 12):
            diary.drive(day, hour, [tuple(diary.random.uniform(-9000, 9000, 2))])
        diary.drive(day, 17, [town.HOME])
    person = find(table(diary)).people[0]
    assert metres_off(person["home"], town.HOME) < 30
    assert person["work"] is None
    assert find(table(commuter(2))).people[0]["home"] is None


def test_parking_anywhere_in_the_street_is_still_one_home():
    diary = town.Diary()
    for day in range(21):
        if day % 7 < 5:
            diary.drive(day, 8, town.MAIN_ROAD)
            diary.drive(day, 17, town.back(town.MAIN_ROAD, (0, diary.random.uniform(-140, 140))))
    result = find(table(diary))
    assert metres_off(result.people[0]["home"], town.HOME) < 100
    assert result.tables["routes"]["trips"].tolist() == [30]


def test_stops_along_a_street_do_not_chain_into_one_place(monkeypatch):
    diary = town.Diary(parked=60)
    for stop in range(40):
        diary.drive(0, stop + 1, [(120 * stop, 600), (120 * stop, 0)])
    for most in (4000, 8):
        monkeypatch.setattr(places, "_MOST_LINKED", most)
        assert 13 <= len(find(table(diary)).tables["places"]["place"]) <= 25


def test_very_many_trips_give_the_same_routes(monkeypatch):
    monkeypatch.setattr(routes, "_MOST_LINKED", 2)
    assert_commuter(find(table(commuter())))


def test_a_fleet_shares_places_and_each_vehicle_has_its_own_home_in_any_order_of_rows():
    other = town.Diary(town.GYM, seed=1)
    for day in (*range(5), *range(7, 12)):
        other.drive(day, 7, [town.WORK])
        other.drive(day, 16, [town.GYM])
    columns = fleet(**{"van 10": table(other), "van 9": table(commuter())})
    result = find(columns)
    assert [person["id"] for person in result.people] == ["van 9", "van 10"]
    assert metres_off(result.people[1]["home"], town.GYM) < 30
    assert "van 9; van 10" in result.tables["places"]["work_of"].tolist()

    rows = np.random.default_rng(0).permutation(np.tile(np.arange(len(columns["lat"])), 2))
    shuffled = find(take(columns, rows))
    assert shuffled.summary["dropped"]["repeats"] == len(rows) / 2
    assert (shuffled.people, shuffled.shapes) == (result.people, result.shapes)
    with pytest.raises(ValueError, match=r"several places at once.*--id"):
        find(fleet(a=table(commuter(parked=60)), b=table(commuter(parked=60), (40.2, 116))), id="none")


@pytest.mark.parametrize("step", [1, -1])
def test_times_that_lost_their_seconds_give_the_same_places(step):
    columns = table(commuter())
    assert_commuter(find(take(columns | {"time": columns["time"].astype("M8[m]")}, slice(None, None, step))))


def test_a_vehicle_column_of_any_name_is_found_by_its_leaps_and_a_status_is_not():
    columns = fleet(a=table(commuter()), b=table(town.night_shift(town.Diary((4400, -2400), seed=1), 14)))
    columns = {"state": np.array(["on", "off"])[np.arange(len(columns["lat"])) // 7 % 2], **columns}
    columns["Fahrzeug"] = columns.pop("vehicle")
    assert [person["id"] for person in find(columns).people] == ["a", "b"]
    assert [person["id"] for person in find(take(columns, columns["Fahrzeug"] == "a")).people] == ["track"]


def test_scattered_points_are_no_track():
    lat, lon = np.random.default_rng(0).uniform(-60, 60, (2, 500))
    with pytest.raises(ValueError, match="no track"):
        find({"lat": lat, "lon": lon})


def test_tracks_without_times_still_give_routes():
    columns = table(commuter())
    trips = np.cumsum(np.diff(columns.pop("time"), prepend=MONDAY) > HOUR)
    result = leiju.find_places(columns | {"trip": trips})
    assert result.tables["routes"]["trips"].tolist() == ROUTES
    assert result.people[0]["home"] is None
    assert "no times" in repr(result)


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize(("rows", "format"), [(slice(1), "xlsx"), (slice(30), "parquet"), ([0, 0, -1], "csv")])
def test_the_smallest_tracks_are_saved_as_valid_files(rows, timed, format, tmp_path):
    columns = take(table(commuter(3)), rows)
    find(columns if timed else {"lat": columns["lat"], "lon": columns["lon"]}).save(tmp_path, format)
    for name in ("summary.json", "places.geojson", "routes.geojson"):
        content = json.loads((tmp_path / name).read_text("utf-8"), parse_constant=pytest.fail)
        assert content.get("type") == "FeatureCollection" or content["people"][0]["home"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timezone": "Asia/Beijing"}, 'Did you mean "Asia/Shanghai"'),
        ({"timezone": None, "input_timezone": "UTC"}, "Give --timezone too"),
        ({"radius": 0}, "--radius must be"),
        ({"min_trips": 0}, "--min-trips must be"),
        ({"distance": "dtw"}, "--distance must be"),
    ],
)
def test_a_wrong_option_gets_a_message(options, message):
    with pytest.raises(ValueError, match=message):
        find(table(commuter(1)), **options)


def test_geolife_has_one_clear_commuter_and_one_unclear_person(shared):
    path = shared / "gps" / "geolife_sample.csv.gz"
    first, second = find(path, input_timezone="UTC").people
    assert (first["id"], second["id"]) == ("001", "005")
    assert first["commute"]["km"] == pytest.approx(4.3, abs=0.1)
    assert len(first["commute"]["routes"]) in (3, 4)
    assert (second["home"], second["work"]) == (None, None)
    assert [person["home"] for person in find(path).people] == [None, None]  # UTC taken for local time.
