"""The table of results in docs/speed.md."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

from llvmlite import binding

from benchmarks.contestant import Timing
from benchmarks.row import OURS, Row
from leiju.kernels.target import REGISTER_BYTES
from leiju.kernels.threads import thread_count

PAGE = Path(__file__).parents[1] / "docs" / "speed.md"

_BLOCK = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- end of results -->)", re.DOTALL)
_HEAD = [
    "| Work | leiju | Fastest peer | Ratio | Goal | Extra MB, ours / theirs | Other peers |",
    "|---|--:|---|--:|--:|--:|---|",
]


def duration(seconds: float) -> str:
    """Three figures, in a handy unit."""
    size, unit = (1, "s") if seconds >= 0.9995 else (1e-3, "ms") if seconds >= 0.9995e-3 else (1e-6, "µs")
    return f"{seconds / size:.3g} {unit}"


def _megabytes(timing: Timing) -> str:
    return "?" if timing.extra_bytes is None else f"{timing.extra_bytes / 1e6:.0f}"


def line(row: Row, outcomes: dict[str, Timing | str], remarks: dict[str, str]) -> str:
    """A row's line of the table. `remarks` says of some peers how their answers compare with ours."""
    timed = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Timing)}
    ours, peers = timed.pop(OURS), sorted(timed, key=lambda name: timed[name].seconds)
    entries = [
        f"{name} {duration(timed[name].seconds)}" + (f" ({remarks[name]})" if name in remarks else "") for name in peers
    ]
    absent = [f"{name} {outcome}" for name, outcome in outcomes.items() if isinstance(outcome, str)]
    ratio, memory = "", _megabytes(ours)
    if peers:
        times = timed[peers[0]].seconds / ours.seconds
        ratio = f"{times:.{0 if times >= 10 else 1}f}x" + (" (short)" if times < row.goal else "")
        memory += f" / {_megabytes(timed[peers[0]])}"
    others = ", ".join(entries[1:] + absent)
    cells = [row.name, duration(ours.seconds), "".join(entries[:1]), ratio, f"{row.goal:g}x", memory, others]
    return f"| {' | '.join(cells)} |"


def _machine() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "scipy", "scikit-learn"))
    processor = f"{binding.get_host_cpu_name()} ({platform.machine()}, {8 * REGISTER_BYTES}-bit vectors)"
    return f"Last run on {thread_count()} cores of a {processor}, with Python {platform.python_version()}, {libraries}."


def rewrite(page: Path, name: str, new_line: str, order: list[str]) -> None:
    """Put in one row's line. Other lines stay, in the given order, unless their rows no longer exist."""
    text = page.read_text(encoding="utf-8")
    old_lines = _BLOCK.findall(text)[0].splitlines()
    lines = {old.split(" | ")[0].removeprefix("| "): old for old in old_lines} | {name: new_line}
    block = "\n".join([_machine(), "", *_HEAD, *(lines[known] for known in order if known in lines), ""])
    page.write_text(_BLOCK.sub(lambda _: block, text), encoding="utf-8")
