"""A pytest plugin that fails a run in which some kernel was never called: `pytest -p every_kernel`."""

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
    # Only other kernels call the private ones, which leaves no trace once those are cached.
    called_from_python = [each for each in compiled if each.targetoptions.get("nogil") and each.__name__[0] != "_"]
    if not VNNI:
        called_from_python.remove(label_by_bytes)
    return sorted(f"{each.__module__}.{each.__name__}" for each in called_from_python if not each.signatures)


def pytest_sessionfinish(session):
    if unused := unused_kernels():
        print("\nNo test called these kernels:", *unused, sep="\n  ")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
