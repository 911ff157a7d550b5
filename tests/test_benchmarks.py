from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def checkout(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])


def test_a_run_rewrites_only_its_own_line(tmp_path):
    from benchmarks.table import rewrite

    page = tmp_path / "speed.md"
    page.write_text("before\n<!-- results -->\n<!-- end of results -->\nafter\n")
    for name, figure in ("gone", 0), ("b", 1), ("a", 2):
        rewrite(page, name, f"| {name} | {figure} |", ["a", "b", "gone"])
    rewrite(page, "a", "| a | 3 |", ["a", "b"])
    lines = page.read_text().splitlines()
    assert (lines[0], lines[-4:]) == ("before", ["| a | 3 |", "| b | 1 |", "<!-- end of results -->", "after"])


def test_a_line_names_the_fastest_peer_a_missed_goal_a_wrong_answer_and_a_missing_peer(monkeypatch):
    from benchmarks import __main__ as command
    from benchmarks.contestant import Timing
    from benchmarks.row import Row

    outcomes = {"leiju": Timing(0.5, 10**6, 1), "slow": Timing(9, 0, 2), "fast": Timing(1, 0, 1), "x": "not installed"}
    monkeypatch.setattr(command, "race", lambda row, name, data: outcomes[name])
    assert command.run(Row("work", tuple, dict.fromkeys(outcomes), goal=3), None) == (
        "| work | 500 ms | fast 1 s | 2.0x (short) | 3x | 1 / 0 | slow 9 s (**answers differ**), x not installed |",
        False,
    )


def test_every_row_races_leiju_under_a_name_that_fits_in_a_table():
    from benchmarks.row import all_rows

    assert all("leiju" in row.contestants and "|" not in name for name, row in all_rows().items())


def test_made_up_data_is_seeded_and_has_the_shape_asked_for():
    from benchmarks import data

    X = data.gaussians(500, 100, 5, np.float32)
    assert (X.shape, X.dtype) == ((500, 100), np.float32)
    assert np.array_equal(X, data.gaussians(500, 100, 5, np.float32))
    assert len(np.unique(data.duplicates(5000, 3, 5), axis=0)) == 50
