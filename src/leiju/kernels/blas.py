"""Holding BLAS to one thread.

Its answers differ in the last bits with its number of threads. And on small matrices its threads spin, which makes
them ten times slower than one when anything else is running.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

import scipy.linalg  # noqa: F401  It brings a BLAS of its own, which must be loaded to be found.
from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)


class _Hold:
    """The limit is the whole process's, so the last caller to leave lifts it."""

    def __init__(self) -> None:
        self.lock, self.callers, self.limit = Lock(), 0, ExitStack()


_hold = _Hold()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: setattr(_hold, "lock", Lock()))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For a `with` block or as a decorator. It can be nested, and entered by several threads at once."""
    with _hold.lock:
        if not _hold.callers:
            _hold.limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _hold.callers += 1
    try:
        yield
    finally:
        with _hold.lock:
            _hold.callers -= 1
            if not _hold.callers:
                _hold.limit.close()
