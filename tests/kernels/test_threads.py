import _thread
import os
import signal
import threading

import pytest

from leiju.kernels.threads import parallel_map, spans, thread_count

several = pytest.mark.skipif(thread_count() < 2, reason="only one thread is allowed here")


def test_results_come_in_order_also_from_nested_maps():
    assert parallel_map(lambda i: sum(parallel_map(lambda j: i * j, range(9))), range(20)) == list(range(0, 720, 36))


@several
def test_tasks_run_side_by_side():
    both = threading.Barrier(2, timeout=30)
    assert sorted(parallel_map(lambda _: both.wait(), range(2))) == [0, 1]


def test_an_error_in_a_task_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda i: 1 / (i - 7), range(20))


@pytest.fixture
def ctrl_c_is_heard():
    """A process started in the background inherits the order to ignore it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_leaves_the_remaining_tasks_undone(ctrl_c_is_heard):
    done = []

    def task(number):
        if number == 3:
            _thread.interrupt_main()
        threading.Event().wait(0.001)
        done.append(number)

    with pytest.raises(KeyboardInterrupt):
        parallel_map(task, range(100_000))
    assert len(done) < 100_000


@pytest.mark.parametrize("setting", ["1", " 1,4"])
def test_omp_num_threads_limits_the_pool(monkeypatch, setting):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert set(parallel_map(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no CPU affinity")
def test_affinity_limits_the_pool(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert thread_count() == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(("count", "cycles", "multiple"), [(1, 1, 1), (1000, 1e4, 7), (10**7, 1e5, 1024), (3, 1e10, 2)])
def test_spans_cover_the_range_once(count, cycles, multiple):
    starts, stops = zip(*spans(count, cycles, multiple), strict=True)
    assert (starts[0], starts[1:], stops[-1]) == (0, stops[:-1], count)
    assert all(start % multiple == 0 for start in starts)
