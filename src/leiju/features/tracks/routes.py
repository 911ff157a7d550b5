"""Group the trips between each two places by the way that they take."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from leiju.features.tracks.places import NEAR
from leiju.features.tracks.trips import Trips
from leiju.hierarchy.functions import linkage
from leiju.hierarchy.table import cut
from leiju.kernels.tracks import Floats, Indices
from leiju.metrics.curves import CurveMetric, curve_distances

_WIDTH_BY_LENGTH = 0.02
_SHORTEST = 5  # In radii. A shorter trip may be no more than the drift of a receiver indoors.
_POINTS_A_WIDTH, _MOST_POINTS = 3, 400
_MOST_LINKED = 600
_LEAST_SEEN = 0.5


class RouteRule(NamedTuple):
    """A route has at least `least` trips, which on average keep within `width` metres of each other."""

    metric: CurveMetric
    width: float | None
    least: int
    radius: float


class Route(NamedTuple):
    """Trips in either direction between two places. `typical` is the one nearest to the others."""

    trips: Indices
    typical: int


def find_routes(trips: Trips, centres: Floats, rule: RouteRule) -> list[Route]:
    """Return the routes, from the most used."""
    low, high = np.minimum(trips.origins, trips.destinations), np.maximum(trips.origins, trips.destinations)
    usable = np.flatnonzero((low >= 0) & (trips.seen >= _LEAST_SEEN) & (trips.metres >= _SHORTEST * rule.radius))
    pairs = low[usable] * len(centres) + high[usable]
    order = np.argsort(pairs, kind="stable")
    routes = []
    for members in np.split(usable[order], np.flatnonzero(np.diff(pairs[order])) + 1):
        if len(members) >= rule.least:
            routes += _between(trips, members, centres, rule)
    return sorted(routes, key=lambda route: -len(route.trips))


def _between(trips: Trips, members: Indices, centres: Floats, rule: RouteRule) -> list[Route]:
    """Trips that were recorded whole make the routes. One with a gap joins a route if no other fits what was seen."""
    # Between sparse fixes a line cuts corners, by up to half a step.
    slack = _WIDTH_BY_LENGTH * np.median(trips.metres[members]), np.median(trips.steps[members]) / 2
    width = rule.width or float(max(NEAR * rule.radius, *slack))
    lines = {trip: _from_first_place(trips, trip, centres) for trip in members.tolist()}
    curves = {trip: _evenly(line, width / _POINTS_A_WIDTH) for trip, line in lines.items()}
    whole, broken = members[trips.seen[members] == 1], members[trips.seen[members] < 1]
    routes = list(_link(whole, curves, width, rule.metric))
    if routes and len(broken):
        typical = [curves[route.typical] for route in routes]
        strays = curve_distances([lines[trip] for trip in broken], typical, "directed_hausdorff", limit=2 * width)
        fits = strays < width
        # A one-off trip nearby is no rival to a route.
        frequent = np.array([len(route.trips) >= rule.least for route in routes])
        fits &= frequent | ~fits[:, frequent].any(axis=1, keepdims=True)
        sure = fits & (fits.sum(axis=1, keepdims=True) == 1)
        routes = [Route(np.append(route.trips, broken[sure[:, j]]), route.typical) for j, route in enumerate(routes)]
        broken = broken[~fits.any(axis=1)]
    routes += _link(broken, curves, width, rule.metric)
    return [route for route in routes if len(route.trips) >= rule.least]


def _link(members: Indices, curves: dict[int, Floats], width: float, metric: CurveMetric) -> Iterator[Route]:
    """Average linkage, cut at the width. A distance counts as at most twice that, so most need not be measured.

    Of very many trips a spread-out part is linked, the others join the nearest typical trip within the width, and
    whatever is left goes round again.
    """
    while len(members):
        picks = np.unique(np.linspace(0, len(members) - 1, min(len(members), _MOST_LINKED)).round().astype(np.intp))
        linked, members = members[picks], np.delete(members, picks)
        distances = curve_distances([curves[trip] for trip in linked], metric=metric, limit=2 * width)
        labels = np.zeros(1, np.intp)
        if len(linked) > 1:
            labels = cut(linkage(distances[np.triu_indices(len(linked), 1)], "average"), height=width)
        groups = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
        typical = [int(linked[group[distances[np.ix_(group, group)].sum(axis=1).argmin()]]) for group in groups]
        joins = np.empty(0, np.intp)
        if len(members):
            rest, shown = ([curves[trip] for trip in part] for part in (members.tolist(), typical))
            distances = curve_distances(rest, shown, metric, limit=2 * width)
            joins = np.where(distances.min(axis=1) < width, distances.argmin(axis=1), -1)
        for label, group in enumerate(groups):
            yield Route(np.append(linked[group], members[joins == label]), typical[label])
        members = members[joins < 0]


def _from_first_place(trips: Trips, trip: int, centres: Floats) -> Floats:
    """Run a trip from the centre of the place with the lower number: where it parked is no part of its way."""
    origin, destination = trips.origins[trip], trips.destinations[trip]
    line = np.vstack([centres[origin], trips.lines[trip][1:-1], centres[destination]])
    return line if origin <= destination else line[::-1]


def _evenly(line: Floats, spacing: float) -> Floats:
    """Put points at even distances along a line, so that neither speed nor the rate of the fixes matters."""
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1)))
    stops = np.linspace(0, along[-1], min(int(along[-1] / spacing) + 2, _MOST_POINTS))
    return np.column_stack([np.interp(stops, along, axis) for axis in line.T])
