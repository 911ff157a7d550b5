"""Boxes that share out space, and the rows within reach of each."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.metrics.spaces import Space, canonical
from leiju.partitions.kinds import refusal

Numbers = NDArray[np.intp]

_BY_COLUMNS = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski")
_ON_A_SPHERE = ("haversine", "cosine", "correlation")
_MARGIN = 1 + 1e-9  # Far more than rounding can add to a difference or take from a distance.
_MOST_IN_BOTH = 0.5  # A cut is not worth making if a larger share of the rows would lie on both sides.


class Ruler(NamedTuple):
    """A metric and a radius, with coordinates in none of which two neighbours differ by more than `reach`."""

    metric: str
    params: dict[str, Any]
    eps: float

    @classmethod
    def of(cls, metric: Any, params: dict[str, Any], eps: Any) -> "Ruler":
        if eps == "auto":
            raise refusal('DBSCAN with eps="auto"')
        if (name := canonical(metric)) not in _BY_COLUMNS + _ON_A_SPHERE or params.keys() - {"p"}:
            raise refusal(f"DBSCAN with the metric {metric!r}{' and these metric_params' * bool(params)}")
        return cls(str(name), params, float(eps))

    @property
    def reach(self) -> float:
        """The cosine distance is half a squared chord, and a chord is shorter than its arc."""
        squares = {"sqeuclidean": 1, "cosine": 2, "correlation": 2}.get(self.metric)
        reach = math.sqrt(squares * self.eps) if squares else self.eps
        return reach * _MARGIN

    def space(self, X: NDArray[Any]) -> Space:
        return Space(X, self.metric, self.params)

    def places(self, X: NDArray[Any]) -> NDArray[Any]:
        return self.space(X).rows if len(X) and self.metric in _ON_A_SPHERE else X


class Cut(NamedTuple):
    """Rows from `level` up in one column belong to the upper side. A side is a cut, or a region's number."""

    column: int
    level: float
    lower: "Cut | int"
    upper: "Cut | int"


class Regions(NamedTuple):
    """The cuts, each region's box, and the share of a sample that the fullest holds with its halo."""

    root: Cut | int
    lows: Floats
    highs: Floats
    fullest: float

    def deal(self, places: NDArray[Any], reach: float | None) -> Iterator[tuple[int, Numbers]]:
        """Each region with the rows within `reach` of it; for None, with the rows that it owns."""
        waiting = [(self.root, np.arange(len(places)))]
        while waiting:
            node, rows = waiting.pop()
            if not isinstance(node, Cut):
                yield node, rows
            elif len(rows):
                heights = places[:, node.column].take(rows) - np.float64(node.level)
                lower, upper = (heights < 0, heights >= 0) if reach is None else (heights <= reach, heights >= -reach)
                waiting += [(node.upper, rows[upper]), (node.lower, rows[lower])]

    def depths(self, region: int, places: NDArray[Any]) -> tuple[Floats, NDArray[np.bool_]]:
        """How far inside the box each row is from its nearest face, negative if outside; and whether it is owned."""
        depths, owned = np.full(len(places), np.inf), np.ones(len(places), np.bool_)
        for column in np.flatnonzero(np.isfinite(self.lows[region]) | np.isfinite(self.highs[region])):
            above, below = places[:, column] - self.lows[region, column], self.highs[region, column] - places[:, column]
            np.minimum(depths, np.minimum(above, below), out=depths)
            owned &= (above >= 0) & (below > 0)
        return depths, owned


def halo_of(reach: float) -> float:
    """Two radii: whether a row one radius outside a region is core then needs no message from its owner."""
    return 2 * reach * _MARGIN


def cut_up(count: int, reach: float, *samples: NDArray[Any]) -> Regions:
    """Up to `count` regions with about as many of the sampled rows each."""
    sample, boxes = np.concatenate([each for each in samples if len(each)]).astype(np.float64), []

    def cut(rows: Floats, count: int, box: Floats) -> Cut | int:
        if count > 1 and len(rows) > 1:
            levels = np.quantile(rows, count // 2 / count, axis=0, method="higher")
            shared = (np.abs(rows - levels) <= halo_of(reach)).mean(axis=0)
            column = int(np.lexsort((-np.ptp(rows, axis=0), shared))[0])
            if shared[column] <= _MOST_IN_BOTH:
                level, lower, upper = float(levels[column]), box.copy(), box.copy()
                lower[1, column] = upper[0, column] = level
                below, above = rows[rows[:, column] < level], rows[rows[:, column] >= level]
                return Cut(column, level, cut(below, count // 2, lower), cut(above, count - count // 2, upper))
        boxes.append(box)
        return len(boxes) - 1

    root = cut(sample, count, np.array([[-np.inf], [np.inf]]).repeat(sample.shape[1], axis=1))
    regions = Regions(root, *np.array(boxes).transpose(1, 0, 2), 1.0)  # type: ignore[call-arg]
    return regions._replace(fullest=max(len(rows) for _, rows in regions.deal(sample, halo_of(reach))) / len(sample))
