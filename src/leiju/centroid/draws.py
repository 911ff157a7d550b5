"""Drawing rows by weight, in such a way that a row of weight zero changes no draw."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats

Random = np.random.RandomState | np.random.Generator


def generator(random_state: int | np.random.RandomState | None) -> Random:
    """The caller's generator, or a new one of the kind that is quickest to seed."""
    return random_state if isinstance(random_state, np.random.RandomState) else np.random.default_rng(random_state)


def draw(weights: Floats, count: int, random: Random) -> NDArray[np.intp]:
    """Rows drawn independently. Some weight must be positive."""
    running = weights.cumsum()
    return running.searchsorted(random.random(count) * (running[-1] * (1 - 2**-52)), side="right")


def draw_distinct(weights: Floats, count: int, random: Random) -> NDArray[np.intp]:
    """Different rows; but if too few have any weight, some are repeated."""
    rows = np.flatnonzero(weights)
    waits = random.standard_exponential(len(rows)) / weights[rows]
    return np.resize(rows[np.argpartition(waits, min(count, len(rows)) - 1)[:count]], count)
