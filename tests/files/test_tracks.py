import gzip
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from journeys import commuter, table

import leiju
from leiju.files.options import FileOptions
from leiju.files.tracks import sources
from leiju.files.tracks.options import ColumnOptions

START = datetime(2024, 3, 13, 11, 58, 7)
TIMES = [START + timedelta(seconds=47 * n) for n in range(8)]
SECONDS = [time.replace(tzinfo=UTC).timestamp() for time in TIMES]
LAT, LON = (np.round(first + np.arange(8) * 0.000713, 6) for first in (-33.851234, 151.201234))
PLT = "Geolife trajectory\r\nWGS 84\r\nAltitude is in Feet\r\nReserved 3\r\n0,2,255,My Track,0,0,2,8421376\r\n0\r\n"


def read(*inputs, **options):
    columns = {name: options.pop(name) for name in ("lat", "lon", "time", "id") if name in options}
    return sources.read_recording(inputs, ColumnOptions(**columns), FileOptions(**options))


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def lines(header, row, times=TIMES):
    rows = [
        row.format(t=time, s=s, lat=a, lon=b, n=n)
        for n, (time, s, a, b) in enumerate(zip(times, SECONDS, LAT, LON, strict=True))
    ]
    return "\n".join([*filter(None, [header]), *rows]) + "\n"


def gpx(timed=True):
    point = '<trkpt lat="{lat}" lon="{lon}"><ele>3</ele>' + "<time>\n{t:%FT%T}Z </time>" * timed + "</trkpt>"
    head = '<?xml version="1.0"?><gpx xmlns="http://www.topografix.com/GPX/1/1"><metadata><time>2001-01-01T00:00:00Z</time>'
    return (
        lines(f'{head}</metadata><wpt lat="1" lon="2"/><trk><name>家</name><trkseg>', point) + "</trkseg></trk></gpx>"
    )


def plt():
    return PLT + "".join(
        f"{a},{b},0,9,{s / 86400 + 25569:.10f},d,t\r\n" for a, b, s in zip(LAT, LON, SECONDS, strict=True)
    )


def assert_read(recording, zoned=False):
    fixes = recording.fixes
    assert (fixes.lat, fixes.lon) == (pytest.approx(LAT, abs=2e-6), pytest.approx(LON, abs=2e-6))
    assert fixes.seconds.tolist() == SECONDS
    assert np.isnan(fixes.offsets).all() != zoned


@pytest.mark.parametrize(
    ("header", "row", "zoned"),
    [
        ("lat,lng,datetime", "{lat},{lon},{t}", False),
        ("Trip report\n\nLongitude (deg);Latitude (deg);GPS Time", "{lon};{lat};{t:%d.%m.%Y %T}", False),
        (
            "序号,定位时间,接收时间,经度,纬度",
            "{n},{t:%Y年%m月%d日 %H时%M分%S秒},2025-01-01 00:00:0{n},{lon},{lat}",
            False,
        ),
        ("server_time,gpsTime,x,y", "2025-01-01 00:00:0{n},{t:%m/%d/%Y %I:%M:%S %p},{lon},{lat}", False),
        ("date,time,lat,lat_error,lon", "{t:%d-%b-%Y},{t:%T},{lat},3,{lon}", False),
        ("Date,Clock,lat,lon", "{t:%Y%m%d},{t:%T},{lat},{lon}", False),
        ("t,lat,lon", "{t:%Y%m%d%H%M%S},{lat},{lon}", False),
        ("time_utc,lat,lon", "{t},{lat},{lon}", True),
        ("time,lat,lon", "{t:%FT%T}.000Z,{lat},{lon}", True),
        ("time,lat,lon", "{t:%Y%m%dT%H%M%S}Z,{lat},{lon}", True),
        ("phone,timestamp,lat,lon", "1380000000,{s:.0f},{lat},{lon}", True),
        ("timestampMs,lat,lon", "{s:.0f}000,{lat},{lon}", True),
        ("ts,lat,lon", "{s:.0f}000000000,{lat},{lon}", True),
        ("", "7,{t},{lon},{lat}", False),
    ],
)
def test_a_table_is_read_however_it_is_laid_out(tmp_path, header, row, zoned):
    assert_read(read(write(tmp_path / "a.csv", lines(header, row), "gbk")), zoned)


@pytest.mark.parametrize(
    "spell",
    [
        lambda value, sides: str(value).replace(".", ","),
        lambda value, sides: f"{abs(value)} {sides[int(value < 0)]}",
        lambda value, sides: f"{sides[int(value < 0)]}{abs(value)}°",
        lambda value, sides: (
            f"{int(abs(value))}°{int(abs(value) * 60 % 60)}′{abs(value) * 3600 % 60:.3f}″{sides[int(value < 0)]}"
        ),
        lambda value, sides: f"{int(value)}° {abs(value) * 60 % 60:.5f}'",
    ],
)
def test_angles_keep_their_hemisphere(spell):
    assert_read(read({"time": TIMES, "lat": [spell(a, "NS") for a in LAT], "lon": [spell(a, "EW") for a in LON]}))


def test_scaled_angles_spreadsheet_days_offsets_and_fractions_of_a_second():
    days = np.array(SECONDS) / 86_400 + 25_569
    assert_read(read({"time": days, "latitudeE7": np.round(LAT * 1e7), "longitudeE7": np.round(LON * 1e7)}))
    times = [f"{time + timedelta(hours=5.5)}.{25 * 10**n}+05:30" for n, time in enumerate(TIMES)]
    fixes = read({"time": times, "lat": LAT, "lon": LON}).fixes
    assert (fixes.seconds - 0.25).tolist() == SECONDS
    assert set(fixes.offsets) == {19_800}


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_frames_keep_their_zone(library):
    pandas, other = pytest.importorskip("pandas"), pytest.importorskip(library)
    frame = pandas.DataFrame({"lat": LAT, "lon": LON, "time": TIMES, "user": ["007"] * 7 + [None]})
    convert = {"pandas": lambda frame: frame.set_index("time"), "polars": lambda frame: other.from_pandas(frame)}
    convert = convert.get(library) or other.table
    assert_read(recording := read(convert(frame)))
    assert recording.ids == ["007", "?"]
    frame["time"] = frame["time"].dt.tz_localize("UTC").dt.tz_convert("Australia/Sydney")
    assert_read(recording := read(convert(frame)), zoned=True)
    assert set(recording.fixes.offsets) == {11 * 3600}


@pytest.mark.parametrize("text", [gpx(), plt()], ids=["gpx", "plt"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_gpx_and_plt_are_known_by_their_content_and_are_in_utc(tmp_path, text, encoding):
    (path := tmp_path / "track.dat").write_bytes(gzip.compress(text.encode(encoding)))
    assert_read(read(path), zoned=True)


def test_named_columns_do_not_get_in_the_way_of_a_gpx_file_beside_the_table(tmp_path):
    paths = write(tmp_path / "a.gpx", gpx()), write(tmp_path / "b.csv", lines("a,b,c,d", "{s},{lat},{lon},van"))
    people = leiju.find_places(paths, time="a", lat="b", lon="c", id="d").people
    assert [(person["id"], person["fixes"]) for person in people] == [("a", 8), ("van", 8)]


def test_a_folder_gives_its_tracks_and_names_what_it_skips(tmp_path):
    for person in ("010", "002"):
        write(tmp_path / person / "Trajectory" / "a.plt", plt())
        write(tmp_path / person / "labels.txt", "Start Time\tEnd Time\n")
    write(tmp_path / "prices.csv", "item,price\ntea,3\nrice,4\n")
    leiju.find_places(tmp_path).save(tmp_path / "out")
    result = leiju.find_places(tmp_path)
    assert [(person["id"], person["fixes"]) for person in result.people] == [("002", 8), ("010", 8)]
    assert "Skipped 1 file" in repr(result) and "prices.csv" in repr(result)


def test_files_are_one_vehicle_unless_they_put_it_in_two_places(tmp_path):
    def save(name, columns, rows):
        cells = zip(*(column[rows] for column in columns.values()), strict=True)
        return write(tmp_path / name, "time,lat,lon\n" + "".join(f"{t},{a},{b}\n" for t, a, b in cells))

    def ids(*paths, **options):
        return [person["id"] for person in leiju.find_places(paths, **options).people]

    here, there = table(commuter(3, parked=300)), table(commuter(3, parked=300, seed=1), (41, 116))
    early, late = save("ann/1.csv", here, slice(600)), save("ann/2.csv", here, slice(500, None))
    assert ids(early, late) == ["ann"]
    assert ids(early, late, id="file") == ["1", "2"]
    assert ids(early, late, save("bo/1.csv", there, slice(None))) == ["ann", "bo"]
    assert ids(early, save("ann/van.csv", there, slice(None))) == ["1", "van"]


@pytest.mark.parametrize("header", ["car,time,lon,lat", ""])
def test_files_of_one_layout_read_as_each_does_alone(tmp_path, header):
    plain = lines(header, "7,{t},{lon},{lat}")
    other = lines("car,time,lat,lon", "7,{t},{lat},{lon}")
    texts = [
        plain,
        plain.replace("\n", "\r\n"),
        plain * 2,
        f"Export\n\n{plain}",
        plain,
        other,
        plain.replace("7,2", '"7",2'),
    ]
    paths = [write(tmp_path / f"{n}.csv", text) for n, text in enumerate(texts)]
    together = read(*paths)
    assert together.ids == ["7"]
    for number, path in enumerate(paths):
        assert np.array_equal(together.fixes.take(together.fixes.files == number)[:3], read(path).fixes[:3])


def test_one_file_settles_the_order_of_day_and_month_for_the_others(tmp_path):
    row, earlier = "{t:%d/%m/%Y %T},{lat},{lon}", [time - timedelta(days=11) for time in TIMES]
    unclear = write(tmp_path / "a.csv", lines("time,lat,lon", row, earlier))
    with pytest.raises(ValueError, match=r"Give --dates dmy, mdy or ymd\.$"):
        read(unclear)
    assert (
        read(unclear, write(tmp_path / "b.csv", lines("time,lat,lon", row))).fixes.seconds[0]
        == SECONDS[0] - 11 * 86_400
    )


@pytest.mark.parametrize(
    ("name", "cell", "ids"),
    [("id", "{n}", []), ("id", "007", ["007"]), ("车牌号", "京A1", ["京A1"]), ("trip_id", "4", [])],
)
def test_a_row_number_or_a_trip_is_no_vehicle(tmp_path, name, cell, ids):
    assert read(write(tmp_path / "a.csv", lines(f"{name},time,lat,lon", cell + ",{t},{lat},{lon}"))).ids == ids


def test_spellings_of_a_plate_are_one_vehicle():
    plates = ["京A 1", "京a\xa01", " 京Ａ 1", "京A 1\0", "01", "1", "01 ", "1"]
    assert read({"plate": plates, "time": TIMES, "lat": LAT, "lon": LON}).ids == ["京A 1", "01", "1"]


def test_swapped_columns_are_put_right_with_a_warning():
    assert_read(recording := read({"time": TIMES, "lat": LON, "lon": LAT}))
    assert "swapped" in recording.remarks.warnings[0].en


def test_a_swap_that_the_ranges_hide_shows_against_the_zone():
    result = leiju.find_places({"time": TIMES, "lat": LON - 225, "lon": -LAT}, timezone="UTC-5")
    assert "not swapped" in repr(result)


@pytest.mark.parametrize(
    ("zone", "lat", "lon"),
    [
        ("Europe/Berlin", 48.1, 11.6),
        ("America/Santiago", -33.4, -70.6),
        ("America/New_York", 25.8, -80.2),
        ("Europe/Istanbul", 41.0, 29.0),
        ("Africa/Nairobi", -1.3, 36.8),
        ("Asia/Kolkata", 19.1, 72.9),
    ],
)
def test_a_named_zone_settles_which_coordinate_is_which_unless_the_user_does(zone, lat, lon):
    def position(first, second, **options):
        columns = {"time": [START, START + timedelta(hours=1)], "latitude": [first] * 2, "longitude": [second] * 2}
        result = leiju.find_places(columns, timezone=zone, **options)
        return result.tables["places"]["lat"][0], result.tables["places"]["lon"][0], "are swapped" in repr(result)

    assert position(lat, lon) == (lat, lon, False)
    assert position(lon, lat) == (lat, lon, True)
    assert position(lon, lat, lat="latitude", lon="longitude") == (lon, lat, False)


def test_tracks_where_nobody_lives_are_questioned():
    north = {"time": TIMES, "lat": LON - 73, "lon": LAT + 49}
    assert "hardly anyone lives" in repr(leiju.find_places(north))
    assert "swapped" not in repr(leiju.find_places(north, timezone="Arctic/Longyearbyen"))


def test_unusable_rows_are_left_out_and_pointed_to(tmp_path):
    text = (
        lines("time,lat,lon", "{t},{lat},{lon}")
        + f"{START},0,0\n{START},95,1\n{START},,\nsoon,1,1\n1970-01-01 00:00:00,1,1\n"
    )
    assert_read(recording := read(write(tmp_path / "a.csv", text)))
    said = " ".join(note.en for note in recording.remarks.warnings)
    assert "3 rows with a missing or impossible position, first at row 10" in said
    assert '2 rows with no readable time, first at row 13: "soon"' in said


def test_tracks_without_times_are_drawn_alone_and_left_out_beside_others(tmp_path):
    untimed = write(tmp_path / "plan.gpx", gpx(timed=False))
    assert leiju.find_places(untimed).people[0]["km"] == 0.7
    assert_read(recording := read(untimed, write(tmp_path / "a.gpx", gpx())), zoned=True)
    assert "plan.gpx" in recording.remarks.warnings[-1].en
    clocks = read(write(tmp_path / "a.csv", lines("time,lat,lon", "{t:%T},{lat},{lon}")))
    assert '"11:58:07", which is neither' in clocks.remarks.warnings[0].en


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("name,age\nAnn,30\nBo,41\n", {}, "which columns hold the latitude"),
        ("%PDF-1.7 and so on", {}, "document, picture"),
        ('<?xml version="1.0"?><kml></kml>', {}, "Export GPX or CSV"),
        (gpx()[:-40], {}, "damaged or cut short"),
        ('<gpx><wpt lat="1" lon="2"/></gpx>', {}, "holds no track"),
        (plt()[:-30], {}, "damaged or cut short"),
        (PLT, {}, "holds no fixes"),
        (lines("time,x,y", "{t},44{n}000.5,441{n}000.5"), {}, "impossible coordinates"),
        (lines("time,lat,lon", "{t},0,0"), {}, "No row has a position"),
        (lines("", "{t},{lat},{lat}1"), {}, "--lat and --lon"),
        (lines("time,start_lat,end_lat,lon", "{t},{lat},{lat},{lon}"), {}, "Choose one with --lat"),
        (lines("time,lat,lon", "{t},{lat},{lon}"), {"id": "car"}, 'no column "car"'),
        (lines("time,lat,lon", "{t},{lat},{lon}"), {"time": "lat"}, "--time needs"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 32 else "",
)
def test_what_is_no_track_gets_a_message(tmp_path, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(write(tmp_path / "a", text), **options)


def test_too_many_fixes_are_refused(monkeypatch):
    monkeypatch.setattr(sources, "MAX_FIXES", 7)
    with pytest.raises(ValueError, match="limit is 7 fixes"):
        read({"time": TIMES, "lat": LAT, "lon": LON})


def test_real_gpx_and_plt_files_are_read_whole(shared):
    assert len(read(shared / "gps" / "plt").fixes.lat) == 3634
    for path in (shared / "gps" / "gpx").iterdir():
        recording = read(path)
        assert np.isnan(recording.fixes.seconds).any() == ("without-times" in path.name)
        assert leiju.find_places(path).summary["counts"]["trips"] > 0
