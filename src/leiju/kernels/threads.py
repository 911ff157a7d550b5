"""The thread pool that runs serial kernels side by side.

Results come back in the order of the tasks, so sums over fixed spans are the same at any thread count. The caller
works too and returns to Python between tasks: Ctrl-C waits for one task at most, and pools may nest.
"""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

import joblib

Item = TypeVar("Item")
Result = TypeVar("Result")

SHORTEST_TASK = 300_000  # In cycles. Below this, waking a thread costs more than it saves.
_LONGEST_TASK = 200_000_000

_cpu_quota = functools.cache(joblib.cpu_count)


def thread_count() -> int:
    """`OMP_NUM_THREADS` if set, and never more than the CPU affinity or the container's quota allow."""
    allowed = _cpu_quota()
    if hasattr(os, "sched_getaffinity"):
        allowed = min(allowed, len(os.sched_getaffinity(0)))
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(allowed, int(asked) or allowed) if asked.isdecimal() else allowed


def spans(count: int, cycles_each: float, multiple: int = 1) -> list[tuple[int, int]]:
    """Cut `range(count)` into (start, stop) tasks, given the rough cost of one item; starts divide by `multiple`.

    The cuts depend on the thread count. Keep a sum repeatable by summing per `multiple` items, never per span.
    """
    work = count * cycles_each
    if work < 2 * SHORTEST_TASK:
        return [(0, count)]
    tasks = max(min(4 * thread_count(), work // SHORTEST_TASK), work // _LONGEST_TASK)
    size = -int(-count // (tasks * multiple)) * multiple
    return [(start, min(start + size, count)) for start in range(0, count, size)]


class _Batch(Generic[Item, Result]):
    """Tasks that any thread may claim, one at a time."""

    def __init__(self, task: Callable[[Item], Result], items: Sequence[Item]) -> None:
        self.task, self.unclaimed = task, list(enumerate(items))[::-1]
        self.results: list[Any] = [None] * len(items)
        self.errors: list[BaseException] = []

    def work(self) -> None:
        while not self.errors:
            try:
                number, item = self.unclaimed.pop()
            except IndexError:
                return
            try:
                self.results[number] = self.task(item)
            except BaseException as error:
                self.errors.append(error)


class _Pool:
    def __init__(self) -> None:
        self.requests: SimpleQueue[tuple[_Batch[Any, Any], threading.Lock]] = SimpleQueue()
        self.size = 0

    def serve(self) -> None:
        while True:
            batch, busy = self.requests.get()
            with busy:
                batch.work()
            del batch  # Or an idle thread would keep the last task's arrays alive.

    def run(self, batch: _Batch[Any, Any], helpers: int) -> None:
        while self.size < helpers:
            self.size += 1
            threading.Thread(target=self.serve, name="leiju", daemon=True).start()
        locks = [threading.Lock() for _ in range(helpers)]
        for busy in locks:
            self.requests.put((batch, busy))
        try:
            batch.work()
        finally:
            batch.unclaimed.clear()
        for busy in locks:  # A helper that has not begun holds no lock, and will find nothing to do.
            with busy:
                pass


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.__init__)  # type: ignore[misc]


def parallel_map(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[task(item) for item in items]`, on as many threads as are allowed."""
    if len(items) < 2 or (threads := thread_count()) == 1:
        return [task(item) for item in items]
    batch = _Batch(task, items)
    _pool.run(batch, min(threads, len(items)) - 1)
    if batch.errors:
        raise batch.errors[0]
    return batch.results


def run_spans(function: Callable[..., Result], tasks: Sequence[tuple[int, int]], *args: Any) -> list[Result]:
    """`function(start, stop, *args)` for each span, in parallel."""
    if len(tasks) == 1:
        return [function(*tasks[0], *args)]
    return parallel_map(lambda span: function(*span, *args), tasks)
