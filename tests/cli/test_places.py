import csv
import json

from journeys import EXAMPLES

from leiju.cli import main
from leiju.jobs.places.options import MAPS, TABLES

TRACKS = str(EXAMPLES / "tracks.csv")


def test_the_example_gives_its_known_answers_and_every_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["places", TRACKS, "--timezone", "Pacific/Honolulu"]) == 0
    assert "5 places and 6 frequent routes" in capsys.readouterr().out
    folder = tmp_path / "tracks_places"
    expected = {*MAPS, *(f"{name}.csv" for name in TABLES), "summary.json", "report.html"}
    assert {path.name for path in folder.iterdir()} == expected
    day, night = json.loads((folder / "summary.json").read_text("utf-8"))["people"]
    assert {name: round(angle, 3) for name, angle in day["home"].items()} == {"lat": 24.5, "lon": -150.5}
    assert (night["id"], night["home"], night["work"]) == ("night car", None, None)
    with (folder / "routes.csv").open(encoding="utf-8-sig") as file:
        assert [row["trips"] for row in csv.DictReader(file)] == ["30", "18", "12", "6", "6", "3"]
    point = json.loads((folder / "places.geojson").read_text("utf-8"))["features"][1]
    assert [round(angle, 3) for angle in point["geometry"]["coordinates"]] == [-150.5, 24.5]


def test_a_mistake_gets_one_line_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for arguments in ([], [TRACKS, "--timezone", "Mars"], [TRACKS, "absent.gpx"], [str(EXAMPLES / "customers.csv")]):
        assert main(["places", *arguments]) == 1
        assert len(capsys.readouterr().err.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_an_input_in_the_output_folder_is_never_overwritten(tmp_path, capsys):
    (track := tmp_path / "trips.csv").write_bytes((EXAMPLES / "tracks.csv").read_bytes())
    assert main(["places", str(track), "-o", str(tmp_path)]) == 1
    assert "is the input" in capsys.readouterr().err
