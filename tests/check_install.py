"""Installs the last commit as users do, far from the checkout, and runs the main job: `make test-install`.

It needs a package index, so its name keeps it out of `make test`. LEIJU_PYTHON names the interpreter to install for.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """A folder with a clone and a clean environment in it."""
    folder = tmp_path_factory.mktemp("install")
    run("git", "clone", ROOT, folder / "clone")
    run(os.environ.get("LEIJU_PYTHON", sys.executable), "-m", "venv", folder / "env")
    yield folder
    shutil.rmtree(folder / "env")


def pip(place, *arguments):
    return run(place / "env/bin/python", "-m", "pip", *arguments, cwd=place)


@pytest.fixture(scope="module")
def wheel(place):
    pip(place, "wheel", "--no-deps", "--wheel-dir", "dist", place / "clone")
    [built] = place.glob("dist/*.whl")
    return built


def assert_the_main_job_runs(place, home, *wrapper, **settings):
    """With no setting of the caller's, in a home folder of its own."""
    table = shutil.copy(place / "clone/examples/customers.csv", home)
    environment = {"HOME": str(home), "PATH": os.defpath, **settings}
    run(*wrapper, place / "env/bin/leiju", "cluster", table, "-o", "out", cwd=home, env=environment)
    summary = json.loads((home / "out/summary.json").read_text("utf-8"))
    with (home / "out/labels.csv").open(encoding="utf-8-sig", newline="") as file:
        labels = [row["cluster"] for row in csv.DictReader(file)]
    assert (len(labels), len(set(labels)), summary["verdict"]) == (summary["rows"], summary["k"], "clear")
    assert "</html>" in (home / "out/report.html").read_text("utf-8") and zipfile.is_zipfile(home / "out/model.leiju")


def test_the_wheel_holds_every_file_of_the_package_and_no_other(place, wheel):
    held = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert held == set(run("git", "ls-files", cwd=place / "clone/src").split())
    assert {"leiju/py.typed", "leiju/report/templates/cluster.html", "leiju/report/templates/page.css"} <= held


def test_it_runs_from_a_wheel_that_is_installed_read_only(place, wheel):
    pip(place, "install", "--no-compile", wheel)
    (home := place / "reader").mkdir()
    powerless = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []  # Or root writes anywhere.
    run("chmod", "-R", "a-w", place / "env")
    try:
        assert_the_main_job_runs(place, home, *powerless)
    finally:
        run("chmod", "-R", "u+w", place / "env")
    assert list(home.rglob("*.nbc")) and not list((place / "env").rglob("*.nbc"))


def test_it_runs_from_a_git_url(place):
    pip(place, "uninstall", "--yes", "leiju")
    pip(place, "install", "--no-compile", f"git+{(place / 'clone').as_uri()}")
    (home := place / "writer").mkdir()
    assert_the_main_job_runs(place, home, NUMBA_CACHE_DIR=str(place / "reader/.cache/numba"))  # That saves compiling.
    assert "vcs_info" in next(place.glob("env/lib/*/site-packages/leiju-*/direct_url.json")).read_text("utf-8")
