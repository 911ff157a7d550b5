"""How well each row sits in its segment: its confidence, whether it is typical, and whether it is an outlier."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from leiju.centroid.kmeans import KMeans

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]

_TYPICAL = 3
_LANDMARKS, _LANDMARKS_EACH, _ROWS_EACH, _SAMPLE = 128, 12, 15, 5_000


def centres_of(points: NDArray[Any], labels: Labels) -> Floats:
    """Return the mean of each segment. Labels run from 0 without a break."""
    return np.stack([np.bincount(labels, column) for column in points.T], axis=1) / np.bincount(labels)[:, None]


def members_of(labels: Labels) -> list[Labels]:
    """Return the rows of each segment."""
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])


class Landmarks(NamedTuple):
    """The points that rows are measured from: each segment's mean, or several means along one of any shape."""

    points: Floats
    segments: Labels

    @classmethod
    def of(cls, features: NDArray[Any], labels: Labels, compact: bool) -> "Landmarks":
        if compact:
            return cls(centres_of(features, labels), np.arange(labels.max() + 1))
        most, means = min(_LANDMARKS_EACH, _LANDMARKS // (labels.max() + 1)), []
        for members in members_of(labels):
            rows = features[members[:: len(members) // _SAMPLE + 1]]
            k = min(most, len(np.unique(rows, axis=0)) // _ROWS_EACH)
            means.append(
                centres_of(rows, KMeans(k, random_state=0).fit(rows).labels_) if k > 1 else [rows.mean(axis=0)]
            )
        return cls(np.concatenate(means, dtype=float), np.repeat(np.arange(len(means)), list(map(len, means))))

    def distances(self, points: NDArray[Any], labels: Labels) -> Floats:
        """Return each row's distance from the nearest landmark of its segment."""
        result = np.empty(len(labels))
        for segment, members in enumerate(members_of(labels)):
            own = self.points[self.segments == segment]
            for start in range(0, len(members), 2**15):
                rows = members[start : start + 2**15]
                result[rows] = cdist(own, points[rows]).min(axis=0)
        return result

    def margins(self, points: NDArray[Any], labels: Labels) -> Floats:
        """Return how far each row stands from the nearest border: 0 on it, 1 as far as its own landmark or farther."""
        apart, result = cdist(self.points, self.points, "sqeuclidean"), np.empty(len(labels))
        apart[self.segments[:, None] == self.segments] = 0
        for rows in self._blocks(len(labels)):
            costs = cdist(points[rows], self.points, "sqeuclidean")
            own = np.where(self.segments == labels[rows, None], costs, np.inf).argmin(axis=1)
            excess, gaps = costs - np.take_along_axis(costs, own[:, None], axis=1), apart[own]
            result[rows] = np.divide(excess, gaps, out=np.ones_like(excess), where=gaps > 0).min(axis=1)
        return result.clip(0, 1)

    def _blocks(self, rows: int) -> Iterator[slice]:
        size = 2**17 // len(self.points) + 1
        return (slice(start, start + size) for start in range(0, rows, size))


def outlier_limits(distances: Floats, labels: Labels) -> Floats:
    """Return the distance beyond which a row of each segment is an outlier.

    That is Tukey's outer fence, three interquartile ranges above the upper quartile, both of the segment's distances
    and of everybody's.
    """
    # Where most rows are identical the quartiles are zero, and any other row would be an outlier.
    common = max(_outer_fence(distances), 2 * np.sqrt(np.mean(distances.clip(max=8) ** 2)), 1e-3)
    return np.array([max(_outer_fence(distances[members]), common) for members in members_of(labels)])


def typical_rows(distances: Floats, complete: NDArray[np.bool_], members: Labels) -> Labels:
    """Return the most central of a segment's rows: those without gaps, if there are any."""
    return members[np.lexsort((distances[members].round(5), ~complete[members]))[:_TYPICAL]]


def _outer_fence(distances: Floats) -> float:
    lower, upper = np.quantile(distances, [0.25, 0.75])
    return upper + 3 * (upper - lower)
