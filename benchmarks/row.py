"""What a row of the table is, and where the rows are found."""

import importlib
import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from benchmarks import rows

OURS = "leiju"

Contestant = Callable[..., Callable[[], Any]]
"""Takes the row's data, does the imports and whatever else is not timed, and returns the call to time.

That call returns the answer, in a form that can be pickled. If an import fails, the contestant is skipped.
"""


def close(ours: Any, theirs: Any, *_: Any) -> bool:
    """Whether two numbers or arrays agree as well as a peer that works in float32 can."""
    return np.shape(ours) == np.shape(theirs) and bool(np.allclose(ours, theirs, rtol=1e-4, atol=1e-4))


class Row(NamedTuple):
    """One piece of work, done by us and by each peer."""

    name: str
    data: Callable[[], tuple[Any, ...]]
    """Makes the contestants' arguments. If it raises `FileNotFoundError`, the row is skipped."""
    contestants: dict[str, Contestant]
    """By name. Ours is "leiju"."""
    goal: float = 1
    """How many times as fast as the fastest peer we mean to be."""
    agree: Callable[..., bool | str] = close
    """`agree(ours, theirs, *data)`. A string counts as agreement, and is shown beside the peer's time."""


def all_rows() -> dict[str, Row]:
    """The rows of every family, by name."""
    families = (
        importlib.import_module(f"{rows.__name__}.{found.name}") for found in pkgutil.iter_modules(rows.__path__)
    )
    return {row.name: row for family in families for row in family.ROWS}
