"""Runs a peer's tests on leiju: `pytest -p compat.plugin --pyargs sklearn.cluster.tests.test_dbscan`.

Only the tests in `reached.txt` run, and only the cases that enter leiju's code count. Those in `differences.toml` must
fail in the way that it says, and all others must pass.
"""

import os
import random
import re
import sys
import tomllib
from collections import Counter, defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator

import leiju
from compat.names import rebind

_OUR_FOLDER = str(Path(leiju.__file__).parent)
_LIST = Path(__file__).with_name("reached.txt")
_DIFFERENCES = tomllib.loads(Path(__file__).with_name("differences.toml").read_text(encoding="utf-8"))
_REACHED = pytest.StashKey[bool]()
_counts: dict[str, Counter[str]] = defaultdict(Counter)
_reached: set[str] = set()

os.environ.update(SKLEARN_RUN_FLOAT32_TESTS="1", HMMLEARN_SEED="0")
rebind()


def _test_name(item):
    """The module, the class and the function, without the parameters."""
    return f"{item.path.stem}::{item.nodeid.partition('::')[2].partition('[')[0]}"


def _is_about_another_estimator(item):
    given = item.callspec.params.values() if hasattr(item, "callspec") else ()
    kinds = [value if isinstance(value, type) else type(value) for value in given]
    homes = {kind.__module__.partition(".")[0] for kind in kinds if issubclass(kind, BaseEstimator)}
    return homes == {"sklearn"}


def _differences(item):
    """The entries that name this case. Patterns have round brackets where pytest has square ones."""
    case = _test_name(item) + item.name.removeprefix(item.originalname).replace("[", "(").replace("]", ")")
    return [
        (kind, entry)
        for kind, entries in _DIFFERENCES.items()
        for entry in entries
        if any(fnmatchcase(name, test) for test in entry["tests"] for name in (case, _test_name(item)))
    ]


def pytest_addoption(parser):
    parser.addoption("--record", action="store_true", help="run every test, and list those that reach leiju anew")


def pytest_collection_modifyitems(config, items):
    listed = None if config.option.record else set(_LIST.read_text(encoding="utf-8").split())
    items[:] = [
        item
        for item in items
        if (listed is None or _test_name(item) in listed) and not _is_about_another_estimator(item)
    ]


@pytest.fixture(autouse=True)
def _fixed_entropy(monkeypatch):
    """Many of the tests give no seed. leiju then asks the system for one, and the peers use the global generator."""
    monkeypatch.setattr(np.random.bit_generator, "randbits", random.Random(0).getrandbits)
    np.random.seed(0)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    def notice(frame, event, _):
        if event == "call" and frame.f_code.co_filename.startswith(_OUR_FOLDER) and frame.f_code.co_name != "__init__":
            item.stash[_REACHED] = True
            sys.setprofile(None)

    sys.setprofile(notice)
    try:
        return (yield)
    finally:
        sys.setprofile(None)


def _judge(item, report, error):
    """Which column a case counts in. The report is changed to match."""
    listed = _differences(item)
    if report.passed and any(not entry.get("only_some") for _, entry in listed):
        report.outcome, report.longrepr = "failed", "It passes, so take it out of differences.toml."
    elif report.failed:
        for kind, entry in listed:
            if re.search(entry["fails_with"], error.exconly()):
                report.outcome, report.wasxfail = "skipped", entry["why"]
                return kind
    return report.outcome


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.when != "call" or report.skipped:
        return report
    # A test can miss a private method of ours without entering our code.
    lacking = call.excinfo and type(getattr(call.excinfo.value, "obj", None)).__module__.startswith("leiju")
    if item.stash.get(_REACHED, False) or lacking:
        _reached.add(_test_name(item))
        _counts[item.module.__name__][_judge(item, report, call.excinfo)] += 1
    else:
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, "it does not reach leiju")
    return report


def pytest_sessionfinish(session):
    if session.config.option.record:
        _LIST.write_text("".join(f"{name}\n" for name in sorted(_reached)), encoding="utf-8")
    if not _reached:
        session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED


def pytest_terminal_summary(terminalreporter):
    kinds = "passed", *_DIFFERENCES, "failed"
    terminalreporter.section("tests that reached leiju")
    terminalreporter.line(f"| Suite | {' | '.join(kinds)} |")
    for suite, counts in (*_counts.items(), ("All", sum(_counts.values(), Counter()))):
        terminalreporter.line(f"| {suite} | {' | '.join(str(counts[kind]) for kind in kinds)} |")
