"""Distances between curves."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform

from benchmarks.row import Row

Call = Callable[[], Any]


def _trips(count: int, points: int, roads: int = 12) -> list[Any]:
    """Noisy passes along a few winding roads between two places, with unequal numbers of fixes."""
    random = np.random.default_rng(0)
    bends = random.normal(0, 600, (roads, 12, 2)).cumsum(axis=1)
    bends += (
        np.linspace(0, 1, 12)[:, None] * ([8000, 0] - bends[:, -1:]) - np.linspace(1, 0, 12)[:, None] * bends[:, :1]
    )
    curves = []
    for road in bends[random.integers(roads, size=count)]:
        along = np.sort(random.uniform(0, 11, random.integers(points // 2, 3 * points // 2 + 1)))
        line = np.column_stack([np.interp(along, np.arange(12), axis) for axis in road.T])
        curves.append(line + random.normal(0, 10, line.shape))
    return curves


def _scribbles(count: int, points: int) -> list[Any]:
    return list(np.random.default_rng(0).uniform(size=(count, points, 2)))


def _ours(curves: list[Any], metric: str, limit: float) -> Call:
    from leiju.metrics import curve_distances

    return lambda: curve_distances(curves, metric=metric, limit=limit)


def _theirs(curves: list[Any], metric: str, limit: float) -> Call:
    from traj_dist_rs import Metric, pdist

    return lambda: pdist(curves, Metric.discret_frechet() if metric == "frechet" else Metric.hausdorff())


def _same(ours: Any, theirs: Any, curves: list[Any], metric: str, limit: float) -> bool:
    return bool(np.allclose(ours, np.minimum(squareform(theirs), limit), rtol=1e-9, atol=1e-9))


def _row(name: str, curves: Callable[[], list[Any]], metric: str, limit: float = np.inf, goal: float = 2) -> Row:
    return Row(name, lambda: (curves(), metric, limit), {"leiju": _ours, "traj-dist-rs": _theirs}, goal, _same)


ROWS = [
    row
    for word, metric in (("Fréchet", "frechet"), ("Hausdorff", "hausdorff"))
    for row in (
        _row(f"Curves, {word}, 200 trips of 100 fixes", lambda: _trips(200, 100), metric),
        _row(f"Curves, {word}, 200 trips of 100 fixes, up to 600 m", lambda: _trips(200, 100), metric, 600),
        _row(f"Curves, {word}, 24 trips of 1,000 fixes", lambda: _trips(24, 1000), metric),
        _row(f"Curves, {word}, 400 x 30 points, uniform", lambda: _scribbles(400, 30), metric),
        _row(f"Curves, {word}, 10 trips of 20 fixes", lambda: _trips(10, 20), metric, goal=1),
    )
]
