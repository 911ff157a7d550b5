"""Sums over the rows of each cluster, about a point near it so that an offset costs no digits."""

import math
from typing import Any

from numpy.typing import NDArray

from leiju.kernels.compiler import kernel


@kernel
def add_offsets(
    rows: NDArray[Any], labels: NDArray[Any], weights: NDArray[Any], anchors: NDArray[Any], sums: NDArray[Any]
) -> None:
    """Add each row's weighted offset from its cluster's anchor to `sums`. Rows labelled -1 are passed over."""
    for row in range(len(rows)):
        label, weight = labels[row], weights[row]
        if label >= 0:
            for column in range(rows.shape[1]):
                sums[label, column] += weight * (rows[row, column] - anchors[label, column])


@kernel
def add_distances(
    rows: NDArray[Any], labels: NDArray[Any], weights: NDArray[Any], means: NDArray[Any], sums: NDArray[Any]
) -> None:
    """Add each row's weighted squared distance from its cluster's mean, and its root, to the two columns of `sums`."""
    for row in range(len(rows)):
        label, square = labels[row], 0.0
        if label >= 0:
            for column in range(rows.shape[1]):
                square += (rows[row, column] - means[label, column]) ** 2
            sums[label, 0] += weights[row] * square
            sums[label, 1] += weights[row] * math.sqrt(square)
