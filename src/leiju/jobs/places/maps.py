"""The findings as shapes: GeoJSON in degrees, and the report's maps in kilometres."""

from typing import Any

import numpy as np

from leiju.features.tracks.earth import project, split_at_date_line
from leiju.jobs.places.survey import Survey, rows_of
from leiju.jobs.places.tables import Columns, records
from leiju.kernels.tracks import Floats

Json = dict[str, Any]

_MOST_PLACES, _MOST_ROUTES, _FEW_TRIPS = 200, 30, 30
_ROUTE_POINTS, _TRIP_POINTS, _MOST_TRIPS = 300, 12_000, 600


def places_geojson(places: Columns) -> Json:
    rows = records(places)
    return _collection([{"type": "Point", "coordinates": [row["lon"], row["lat"]]} for row in rows], rows)


def routes_geojson(found: Survey, routes: Columns) -> Json:
    lines = [split_at_date_line(_line(found, number)) for number in range(len(found.routes))]
    shapes: list[Json] = [
        {"type": "MultiLineString", "coordinates": parts}
        if len(parts) > 1
        else {"type": "LineString", "coordinates": parts[0]}
        for parts in lines
    ]
    return _collection(shapes, records(routes))


def _collection(shapes: list[Json], rows: list[Json]) -> Json:
    features = [{"type": "Feature", "geometry": s, "properties": row} for s, row in zip(shapes, rows, strict=True)]
    return {"type": "FeatureCollection", "features": features}


def _line(found: Survey, route: int) -> Floats:
    """Return a route's typical trip, from the route's origin."""
    trips, trip = found.trips, found.routes[route].typical
    return trips.lines[trip][:: 1 if trips.origins[trip] <= trips.destinations[trip] else -1]


def view(found: Survey, owner: int | None) -> Json:
    """Return the map of one vehicle, or of all, about the place where most time is spent."""
    stays, trips, tracks, n = found.stays, found.trips, found.tracks, len(found.centres)
    own_stays, own = (slice(None) if owner is None else rows_of(part.owners, owner) for part in (stays, trips))
    hours = np.bincount(stays.places[own_stays], (stays.ends - stays.starts)[own_stays] / 3600, n)
    visits = np.bincount(stays.places[own_stays], minlength=n)
    ends = np.bincount(np.append(trips.origins[own], trips.destinations[own]) + 1, minlength=n + 1)[1:]
    places = np.lexsort((-ends, -hours))[: min(np.count_nonzero(visits + ends), _MOST_PLACES)]
    first = tracks.starts[rows_of(tracks.owners, owner or 0).start]
    centre = found.centres[places[0]] if len(places) else tracks.points[first]

    def drawn(line: Floats, most: int) -> Floats:
        picks = np.linspace(0, len(line) - 1, min(len(line), most)).round().astype(np.intp)
        return project(line[picks], centre).round(3)

    uses = np.bincount(found.route_of[own] + 1, minlength=len(found.routes) + 1)[1:]
    routes = np.argsort(-uses, kind="stable")[: min(np.count_nonzero(uses), _MOST_ROUTES)].tolist()
    lines = {route: drawn(_line(found, route), _ROUTE_POINTS) for route in routes}
    some = trips.lines[own][:: len(trips.lines[own]) // _MOST_TRIPS + 1]
    trails = [drawn(line, _TRIP_POINTS // len(some)) for line in some]
    spots = project(found.centres[places], centre).round(3)

    roles: dict[int, str] = {}
    for claims in found.claims if owner is None else [found.claims[owner]]:
        roles |= {c.place: role for c, role in zip(claims, ("home", "work"), strict=True) if c.verdict == "clear"}
    # The first sight is of daily life, which one holiday must not shrink to a dot.
    named = spots[np.isin(places, list(roles))]
    usual = [lines[route] for route in np.array(routes)[_most_of(uses[routes])]] or list(trails)
    if len(places) and not routes and len(trails) > _FEW_TRIPS:
        outward = np.argsort(np.hypot(*spots.T))
        usual = [spots[outward[_most_of((visits + ends)[places[outward]])]]]
    elif not routes:
        usual.append(spots)
    return {
        "id": None if owner is None else found.names[owner],
        "centre": places[0] if len(places) else None,
        "places": [
            {
                "place": place,
                "x": x,
                "y": y,
                "stays": visits[place],
                "hours": round(hours[place], 1),
                "role": roles.get(place),
            }
            for place, (x, y) in zip(places.tolist(), spots.tolist(), strict=True)
        ],
        "routes": [{"route": route, "trips": uses[route], "x": xy[:, 0], "y": xy[:, 1]} for route, xy in lines.items()],
        "trails": np.vstack([np.empty((0, 2)), *(np.vstack([xy, [np.nan] * 2]) for xy in trails)]).T,
        "focus": _bounds([*usual, named]),
        "all": _bounds([spots, *lines.values(), *trails]),
    }


def _most_of(counts: np.ndarray) -> np.ndarray:
    """Mark the first counts, up to four fifths of their sum."""
    return np.cumsum(counts) - counts < 0.8 * counts.sum()


def _bounds(parts: list[Floats]) -> list[list[float]]:
    """Return the ranges of x and of y, with a margin."""
    points = np.vstack([np.zeros((1, 2)), *parts])
    low, high = points.min(axis=0), points.max(axis=0)
    margin = max(0.1 * (high - low).max(), 0.3)
    return np.column_stack([low - margin, high + margin]).round(3).tolist()
