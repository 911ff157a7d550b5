import json
import shlex
from pathlib import Path

import pytest

from leiju.cli.app import main

EXAMPLES = Path(__file__).parents[2] / "examples"
RUNS = {
    "sizes": ("bodies.csv", "--columns chest,waist --tolerance 4,5 -k 4", ["labels.csv", "sizes.csv"], "4 sizes fit"),
    "outliers": ("orders.csv", "--ignore payment", ["labels.csv", "outliers.csv"], "Row 59: total is 16,240"),
    "image": ("landscape.jpg", "-k 5", ["image.png", "mask.png", "palette.csv", "palette.png"], "in 5 colours"),
}


@pytest.mark.parametrize("job", RUNS)
def test_the_example_runs_and_its_command_repeats_it(job, tmp_path, monkeypatch, capsys):
    name, options, files, said = RUNS[job]
    monkeypatch.chdir(tmp_path)
    assert main([job, str(EXAMPLES / name), *options.split(), "--lang", "en"]) == 0
    assert said in capsys.readouterr().out
    folder = tmp_path / f"{Path(name).stem}_{job}"
    assert {path.name for path in folder.iterdir()} == {*files, "summary.json", "report.html"}
    command = json.loads((folder / "summary.json").read_text("utf-8"))["command"]
    assert main([*shlex.split(command)[1:], "-o", "again"]) == 0
    assert all((folder / file).read_bytes() == (tmp_path / "again" / file).read_bytes() for file in files)


@pytest.mark.parametrize(("job", "other"), [("sizes", "image"), ("outliers", "image"), ("image", "sizes")])
def test_a_file_of_the_wrong_kind_gets_a_message_and_writes_nothing(job, other, tmp_path, capsys):
    arguments = [
        job,
        str(EXAMPLES / RUNS[other][0]),
        *RUNS[job][1].split(),
        "--lang",
        "en",
        "-o",
        str(tmp_path / "out"),
    ]
    assert main(arguments) == 1
    assert ("not a picture" if job == "image" else "not a table") in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
