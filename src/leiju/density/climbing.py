"""Mean shift with a flat kernel: seeds climb to peaks of the density (Comaniciu and Meer 2002)."""

from typing import NamedTuple

import numpy as np

from leiju.backends.balls import Floats, Windows, distinct, far_apart
from leiju.density.geometry import Geometry

_SETTLED = 1e-3
"""A shift of at most this share of the bandwidth is the last."""


class Peaks(NamedTuple):
    """Where some paths end."""

    means: Floats
    centres: Floats
    """The centre of the window whose mean each is."""
    weights: Floats
    """The weight in that window."""

    def take(self, chosen: np.ndarray) -> "Peaks":
        """Some of the peaks."""
        return Peaks._make(part[chosen] for part in self)


def climb(windows: Windows, geometry: Geometry, seeds: Floats, bandwidth: float, max_iter: int) -> tuple[Peaks, int]:
    """Move each seed to the mean of its window until it settles. Returns the ends, and the most steps after the first.

    All paths step together, so that those which meet are followed once. A seed with an empty window has no end.
    """
    limit, settled, ends = geometry.limit(bandwidth), geometry.limit(_SETTLED * bandwidth), []
    paths = Peaks(seeds, seeds, np.zeros(len(seeds)))
    for step in range(max_iter + 1):
        paths = paths.take(distinct(paths.means)[0])
        sums, weights = windows.sums(paths.means, limit)
        if not weights.all():  # After the first step, that takes a bandwidth below the rounding of a mean.
            ends.append(paths._replace(means=paths.centres).take((weights == 0) & (paths.weights > 0)))
        paths = Peaks(geometry.means(sums, weights, paths.means), paths.means, weights)
        moving = (np.square(paths.means - paths.centres).sum(axis=1) > settled) & (step < max_iter)
        ends.append(paths.take(~moving & (weights > 0)))
        if not moving.any():
            break
        paths = paths.take(moving)
    return Peaks._make(map(np.concatenate, zip(*ends, strict=True))), step


def strongest(peaks: Peaks, limit: float) -> Peaks:
    """The peaks from the heaviest down, less each within the limit of one already kept. Of equals, the last in sort
    order comes first."""
    peaks = peaks.take(np.lexsort((*peaks.means.T[::-1], peaks.weights))[::-1])
    return peaks.take(far_apart(peaks.means, limit))
