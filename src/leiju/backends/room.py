"""Whether a large array will fit, asked before the system has to answer by killing the process."""

import contextlib
from pathlib import Path

import psutil

_NEVER_ASKED = 2**26
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_bytes() -> int:
    """The memory that this process can still take without swapping."""
    available = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError):  # Not in a container, or in one without a limit.
        available = min(available, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return available


def fits(size: int) -> bool:
    """Whether so many bytes are available."""
    return size < _NEVER_ASKED or size < available_bytes()
