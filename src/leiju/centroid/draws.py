"""Random rows, drawn as scikit-learn draws them from one seed, but with no pass over the rows for each draw."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats, Rows
from leiju.backends.local.centres import rows_at
from leiju.backends.partitioned.draws import Present
from leiju.backends.partitioned.rows import PartitionedRows
from leiju.partitions.parts import Parts

Numbers = NDArray[np.intp]
Random = np.random.RandomState | np.random.Generator


def distinct_rows(rows: int, weights: Floats | None, k: int, random: np.random.RandomState) -> Numbers:
    """Different rows, drawn by weight. If fewer than k rows have any weight, some are repeated."""
    if weights is not None or rows < k:
        weights = np.ones(rows) if weights is None else weights
        return np.resize(
            random.choice(rows, min(k, int(np.count_nonzero(weights))), replace=False, p=weights / weights.sum()), k
        )
    chosen = list(dict.fromkeys(int(fraction * rows) for fraction in random.random_sample(k).tolist()))
    while len(chosen) < k:  # As `choice` does, draw again among the rows that are left.
        places = (random.random_sample(k - len(chosen)) * (rows - len(chosen))).astype(np.intp)
        places += np.searchsorted(np.sort(chosen) - np.arange(len(chosen)), places, side="right")
        chosen.extend(dict.fromkeys(places.tolist()))
    return np.array(chosen)


def present_rows(X: Any, weights: Floats | None) -> Any:
    """The numbers of the rows that have any weight. Those of `Parts` can only be counted and indexed."""
    if isinstance(X, Parts):
        return Present(X)
    return np.arange(X.shape[0]) if weights is None else np.flatnonzero(weights)


def row_drawer(rows: Rows, random: np.random.RandomState) -> Callable[[int], Numbers]:
    """A function that draws so many rows by weight, with replacement."""
    if isinstance(rows, PartitionedRows):
        return lambda count: rows.wheel(random.random_sample(count))
    if (weights := rows.weights()) is None:
        return lambda count: (random.random_sample(count) * rows.shape[0]).astype(np.intp)
    running = np.cumsum(weights)
    running /= running[-1]
    return lambda count: running.searchsorted(random.random_sample(count), side="right")


def generator(random_state: int | np.random.RandomState | None) -> Random:
    """The caller's generator, or a new one of the kind that is quickest to seed."""
    return random_state if isinstance(random_state, np.random.RandomState) else np.random.default_rng(random_state)


def draw(weights: Floats, count: int, random: Random) -> NDArray[np.intp]:
    """Rows drawn independently. Some weight must be positive."""
    return rows_at(weights.cumsum(), random.random(count))


def draw_distinct(weights: Floats, count: int, random: Any) -> NDArray[np.intp]:
    """`distinct_rows` for given weights, where either kind of generator serves."""
    return distinct_rows(len(weights), weights, count, random)
