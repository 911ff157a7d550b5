import io
import json
import shlex

import pytest
from tables import as_csv, as_rows, saved, shoppers

import leiju
from leiju.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.delenv("LEIJU_DEBUG", raising=False)
    saved(tmp_path, as_csv(as_rows(shoppers()[0])), "old.csv")
    saved(tmp_path, as_csv(as_rows(shoppers(60, 1)[0])), "new.csv")
    assert main(["cluster", "old.csv", "-o", "out", "--method", "kmeans"]) == 0
    capsys.readouterr()
    return tmp_path


def test_new_rows_are_labelled_and_the_command_in_the_report_repeats_that(folder, capsys):
    assert main(["assign", "out/model.leiju", "new.csv", "--ignore", "gender"]) == 0
    assert "Labelled 60 rows. No drift was found." in capsys.readouterr().out
    first = (folder / "new_assigned" / "summary.json").read_text("utf-8")
    assert main([*shlex.split(json.loads(first)["command"])[1:], "-o", "again"]) == 0
    assert (folder / "again" / "summary.json").read_text("utf-8") == first


def test_the_training_rows_on_standard_input_get_the_same_file(folder, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO((folder / "old.csv").read_bytes())))
    assert main(["assign", "out", "-", "-o", "again"]) == 0
    assert (folder / "again" / "labels.csv").read_bytes() == (folder / "out" / "labels.csv").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["new.csv", "out/model.leiju"], "is not a model"),
        (["nowhere.leiju", "new.csv"], "no file"),
        (["out", "new.csv", "-o", "out"], "holds a model"),
        (["out", "new.csv", "--column", "id"], "does not apply"),
        (["out", "new.csv", "--ignore", "height"], 'no column "height"'),
        (["out", "new.csv", "--lang", "zh", "--separator", "|"], "缺少模型需要的列"),
    ],
)
def test_a_mistake_gets_a_message_and_no_files(folder, capsys, arguments, cause):
    assert main(["assign", *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert sorted(path.name for path in folder.iterdir()) == ["new.csv", "old.csv", "out"]


def test_no_other_job_replaces_the_labels_that_go_with_a_model(folder, capsys):
    before = {path.name: path.read_bytes() for path in (folder / "out").iterdir()}
    assert main(["outliers", "new.csv", "-o", "out"]) == 1
    assert "holds a model" in capsys.readouterr().err
    with pytest.raises(ValueError, match="holds a model"):
        leiju.load("out").assign("new.csv").save("out")
    assert {path.name: path.read_bytes() for path in (folder / "out").iterdir()} == before


def test_older_labels_in_another_format_are_kept_and_named(folder, capsys):
    assert main(["cluster", "new.csv", "-o", "out", "--method", "kmeans", "--format", "xlsx"]) == 0
    last = capsys.readouterr().out.splitlines()[-1]
    assert last.startswith("Not from this run") and last.endswith("labels.csv")
    assert (folder / "out" / "labels.csv").exists()


def test_a_labels_file_gets_its_own_labels_despite_the_apostrophes_that_guard_its_formulas(folder):
    table, groups = shoppers()
    table = {"=spend": table["income"], "blood": [("+A", "-B", "@c")[group] for group in groups]}
    result = leiju.cluster(table, k=3)
    result.save("guarded")
    assert "'+A" in (folder / "guarded" / "labels.csv").read_text("utf-8")
    again = result.model.assign("guarded/labels.csv")
    assert (again.labels == result.labels).all()
    assert not again.drifted
