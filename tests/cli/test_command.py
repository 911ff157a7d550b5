import json
import shlex
import subprocess
import sys

import pytest
from numba import njit
from tables import as_csv, as_rows, saved, shoppers

from leiju.cli import main
from leiju.cli.terminal import Terminal
from leiju.jobs import segmentation, warm_up
from leiju.jobs.methods import METHODS

TABLE, _ = shoppers()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.delenv("LEIJU_DEBUG", raising=False)
    saved(tmp_path, as_csv(as_rows(TABLE)), "my shop.csv")
    return tmp_path


def test_the_command_prints_its_decisions_and_writes_four_files(folder, capsys):
    assert main(["cluster", "my shop.csv"]) == 0
    assert sorted(p.name for p in (folder / "my shop_segments").iterdir()) == [
        "labels.csv",
        "model.leiju",
        "report.html",
        "summary.json",
    ]
    printed = capsys.readouterr().out
    for words in ("header is row 1", "id: Left out", "gender ×0.2", "3 clear segments", "low income"):
        assert words in printed


def test_the_command_in_the_report_repeats_the_run(folder):
    options = "-k 4 --columns income,visits --weights income=2 --seed 5 --lang zh --keep-tails --missing=-1 --pca 2"
    assert main(["cluster", "my shop.csv", "-o", "a", *options.split()]) == 0
    first = (folder / "a" / "summary.json").read_text("utf-8")
    assert main([*shlex.split(json.loads(first)["command"])[1:], "-o", "b"]) == 0
    assert (folder / "b" / "summary.json").read_text("utf-8") == first
    assert json.loads(first)["k"] == 4


@pytest.mark.parametrize("format", ["xlsx", "parquet"])
def test_labels_in_other_formats_can_be_read_back(folder, format):
    assert main(["cluster", "my shop.csv", "-o", "a", "--format", format]) == 0
    assert main(["cluster", f"a/labels.{format}", "-o", "b"]) == 0
    first, second = (json.loads((folder / name / "summary.json").read_text("utf-8")) for name in "ab")
    assert first["drivers"] == second["drivers"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere.csv"], 'no file "nowhere.csv"'),
        (["nowhere.csv", "--lang", "zh"], "找不到文件"),
        (["."], "Cannot read"),
        (["my shop.csv", "--columns", "incme"], 'Did you mean "income"'),
        (["my shop.csv", "-k", "150"], "120 different rows"),
        (["my shop.csv", "-k", "many"], "many"),
        (["my shop.csv", "--colour"], "--colour"),
        (["my shop.csv", "-o", "my shop.csv"], "is a file"),
        ([], "FILE"),
    ],
)
def test_a_mistake_gets_a_message_a_failing_code_and_no_files(folder, capsys, arguments, cause):
    assert main(["cluster", *arguments]) != 0
    assert cause in capsys.readouterr().err
    assert [path.name for path in folder.iterdir()] == ["my shop.csv"]


@pytest.mark.parametrize(
    ("error", "code", "words"), [(KeyboardInterrupt, 130, ""), (RuntimeError, 1, "Internal error")]
)
def test_an_interruption_or_a_bug_ends_without_a_traceback(monkeypatch, capsys, error, code, words):
    def fail(*_):
        raise error

    monkeypatch.setattr(segmentation, "read_table", fail)
    assert main(["cluster", "my shop.csv"]) == code
    assert words in capsys.readouterr().err


def test_cells_and_names_cannot_drive_the_terminal(folder, capsys):
    name = "\x1b]0;x\x07[bold]\x9b2Jincome"
    saved(folder, as_csv(as_rows({name: TABLE["income"], "visits": TABLE["visits"]})))
    assert (main(["cluster", "table.csv"]), main(["cluster", "table.csv", "--columns", "z"])) == (0, 1)
    for text in capsys.readouterr():
        assert "[bold]" in text
        assert not set(text) & set("\x1b\x07\x9b")


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    with Terminal("en") as terminal:
        terminal.watch_compiler()
        assert not capsys.readouterr().err
        assert njit(lambda: 1)() + njit(lambda: 2)() == 3
    assert capsys.readouterr().err.count("only once") == 1


def test_compile_runs_every_method(monkeypatch, capsys):
    methods = set()
    monkeypatch.setattr(warm_up, "cluster", lambda table, method="auto", **_: methods.add(method))
    for name in ("_other_jobs", "find_outliers"):
        monkeypatch.setattr(warm_up, name, lambda *_, **__: None)
    assert (main(["compile"]), methods) == (0, {"auto", *METHODS})
    assert "ready" in capsys.readouterr().out


@pytest.mark.parametrize("arguments", [["--help"], ["cluster", "--help"]])
def test_help_loads_nothing_heavy(arguments):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "leiju", *arguments],
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert "Usage: leiju" in run.stdout
    assert not {line.split("|")[-1].strip() for line in run.stderr.splitlines()} & {"numpy", "numba"}
