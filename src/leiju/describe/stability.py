"""Would each segment be found again in another sample? (Hennig 2007.)"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]

STEADY, SHAKY = 0.85, 0.6
"""A segment with a mean overlap above the first is called stable, and one below the second unstable."""

_ROUNDS = 10
_SAMPLE = 5_000


def stability(
    labels: Indices, refit: Callable[[Indices], Indices], generator: np.random.Generator
) -> list[float | None]:
    """Return each segment's mean Jaccard overlap with its best match, when random subsets are clustered afresh.

    `refit` labels the rows with the given numbers. A segment of one or two rows, or never drawn, gets None.
    """
    k, size = labels.max() + 1, min(_SAMPLE, -(-2 * len(labels) // 3))
    totals, seen = np.zeros(k), np.zeros(k)
    for _ in range(_ROUNDS):
        rows = np.sort(generator.choice(len(labels), size, replace=False))
        found = refit(rows)
        shared = np.zeros((k, found.max() + 1))
        np.add.at(shared, (labels[rows], found), 1)
        either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        totals += (shared / either.clip(1)).max(axis=1)
        seen += shared.any(axis=1)
    seen[np.bincount(labels) < 3] = 0
    return [float(total / n) if n else None for total, n in zip(totals, seen, strict=True)]
