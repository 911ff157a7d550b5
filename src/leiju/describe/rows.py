"""The rows that stand for a segment, and those that fit none."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_TYPICAL = 3


class Placement(NamedTuple):
    """`typical` has the rows nearest to each centre. `strangeness` is above 1 for an outlier."""

    typical: list[NDArray[np.intp]]
    strangeness: NDArray[np.float64]


def place_rows(
    features: NDArray[np.float32], centres: NDArray[np.float64], labels: NDArray[np.intp], complete: NDArray[np.bool_]
) -> Placement:
    """Rate each row by its distance from its own centre.

    An outlier lies beyond Tukey's outer fence, three interquartile ranges above the upper quartile, both of its
    segment's distances and of everybody's. A typical row is one without gaps, if there is any.
    """
    distances = np.empty(len(labels))
    for start in range(0, len(labels), 2**15):
        rows = slice(start, start + 2**15)
        distances[rows] = np.linalg.norm(features[rows] - centres[labels[rows]], axis=1)
    # Where most rows are identical the quartiles are zero, and any other row would be an outlier.
    common = max(_outer_fence(distances), 2 * np.sqrt(np.mean(distances.clip(max=8) ** 2)), 1e-3)
    typical, strangeness = [], np.empty(len(labels))
    for segment in range(len(centres)):
        members = np.flatnonzero(labels == segment)
        strangeness[members] = distances[members] / max(_outer_fence(distances[members]), common)
        typical.append(members[np.lexsort((distances[members].round(5), ~complete[members]))[:_TYPICAL]])
    return Placement(typical, strangeness)


def _outer_fence(distances: NDArray[np.float64]) -> float:
    lower, upper = np.quantile(distances, [0.25, 0.75])
    return upper + 3 * (upper - lower)
