import pytest
from faults.subjects import ESTIMATORS, EXEMPT, SCORES, is_named


def pytest_configure(config):
    config.addinivalue_line("markers", "having(name): a test for the estimators that take this parameter")


def pytest_generate_tests(metafunc):
    """A test that asks for `make` is made for each estimator, and one that asks for `score` for each score."""
    for argument, subjects in {"make": ESTIMATORS, "score": SCORES}.items():
        if argument not in metafunc.fixturenames:
            continue
        needs = [mark.args[0] for mark in metafunc.definition.iter_markers("having")]
        rules = [(patterns, why) for kind, patterns, why in EXEMPT if kind in metafunc.function.__name__]
        cases = [
            pytest.param(subject, id=name, marks=[pytest.mark.skip(why) for p, why in rules if is_named(name, p)])
            for name, subject in subjects.items()
            if all(need in subject().get_params() for need in needs)
        ]
        metafunc.parametrize(argument, cases)
