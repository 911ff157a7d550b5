"""Timing one contestant in a process of its own."""

import ctypes
import os
import pickle
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.row import all_rows

SECONDS_OF_REPEATS = 0.5
SECONDS_OF_SLOW_REPEATS = 1.5


class Timing(NamedTuple):
    """How a contestant did."""

    seconds: float
    extra_bytes: int | None
    answer: Any


def _resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _seconds(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _watched(call: Callable[[], Any]) -> tuple[float, int | None]:
    """The time of one call and, with Linux's C library, how far it raises the resident memory."""
    if platform.libc_ver()[0] != "glibc":
        return _seconds(call), None
    ctypes.CDLL(None).malloc_trim(0)  # Or the call would reuse, unseen, what the warm-up freed.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = _resident_bytes("VmRSS")
    return _seconds(call), max(_resident_bytes("VmHWM") - before, 0)


def measure(call: Callable[[], Any]) -> Timing:
    """Warm up with one whole call, then take the best of as many more as fill half a second, or of up to three."""
    answer = call()
    first, extra_bytes = _watched(call)
    times, spent = [first], first
    while spent < SECONDS_OF_REPEATS or (len(times) < 3 and spent < SECONDS_OF_SLOW_REPEATS):
        times.append(_seconds(call))
        spent += times[-1]
    return Timing(min(times), extra_bytes, answer)


def _environment(name: str) -> dict[str, str]:
    """Every BLAS picks its own kernels, but the one in faiss does not know recent AMD processors and must be told."""
    from leiju.kernels.target import AVX512

    settings = {key: value for key, value in os.environ.items() if key not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    return settings | ({"OPENBLAS_CORETYPE": "SkylakeX"} if name.startswith("faiss") and AVX512 else {})


def race(row: str, name: str, data: Path) -> Timing | str:
    """Run a contestant on pickled data. If it is not installed or fails, say so instead."""
    result = data.with_name("result")
    command = [sys.executable, "-m", __name__, row, name, str(data), str(result)]
    process = subprocess.run(command, env=_environment(name), cwd=Path(__file__).parents[1], check=False)
    if process.returncode:
        return "failed"
    outcome = pickle.loads(result.read_bytes())
    return outcome if isinstance(outcome, str) else Timing(*outcome)


def _main(row: str, name: str, data: str, result: str) -> None:
    outcome: tuple[Any, ...] | str
    try:
        outcome = tuple(measure(all_rows()[row].contestants[name](*pickle.loads(Path(data).read_bytes()))))
    except ModuleNotFoundError:
        outcome = "not installed"
    Path(result).write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _main(*sys.argv[1:])
