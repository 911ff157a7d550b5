"""A pytest plugin that fails a run in which some public kernel was never called: `pytest -p every_kernel`."""

import pkgutil
from importlib import import_module

import pytest
from numba.core.dispatcher import Dispatcher

from leiju import kernels
from leiju.kernels.assign.bytes import label_by_bytes
from leiju.kernels.target import VNNI


def unused_kernels():
    modules = [import_module(found.name) for found in pkgutil.walk_packages(kernels.__path__, "leiju.kernels.")]
    compiled = {value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)}
    used = [each for each in compiled if each.signatures] + [label_by_bytes] * (not VNNI)
    for caller in used:  # One that comes from the cache leaves no trace in those that it calls.
        named = map(caller.py_func.__globals__.get, caller.py_func.__code__.co_names)
        used.extend(each for each in named if isinstance(each, Dispatcher) and each not in used)
    unused = [each for each in compiled - set(used) if each.targetoptions.get("nogil") and each.__name__[0] != "_"]
    return sorted(f"{each.__module__}.{each.__name__}" for each in unused)


def pytest_sessionfinish(session):
    if unused := unused_kernels():
        print("\nNo test called these kernels:", *unused, sep="\n  ")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
