"""What `summary.json` and the report say of the vehicles and of the trips between places."""

from collections import Counter
from typing import Any

import numpy as np

from leiju.features.tracks.earth import apart, to_degrees
from leiju.features.tracks.habits import Claim
from leiju.jobs.places.maps import view
from leiju.jobs.places.survey import Survey, rows_of
from leiju.jobs.places.tables import Columns, records

Json = dict[str, Any]

_MOST_DETAILED, _MOST_LISTED, _MATRIX = 20, 100, 10


def findings(found: Survey, tables: dict[str, Columns], near: float) -> Json:
    """The vehicles with the most fixes get a map and the hours of their week; the tables hold every row."""
    people, trips = tables["people"], found.trips
    detailed = sorted(np.argsort(-people["fixes"], kind="stable")[:_MOST_DETAILED].tolist())
    whole = (trips.origins >= 0) & (trips.destinations >= 0)
    return {
        "counts": {
            "people": len(found.names),
            "fixes": len(found.tracks.times),
            "stays": len(found.stays.owners),
            "places": len(found.centres),
            "trips": len(trips.owners),
            "cut_trips": np.count_nonzero(~whole),
            "routes": len(found.routes),
            "trips_on_routes": np.count_nonzero(found.route_of >= 0),
        },
        "people": [_person(found, owner, row, owner in detailed, near) for owner, row in enumerate(records(people))],
        "places": records(tables["places"], _MOST_LISTED),
        "routes": records(tables["routes"], _MOST_LISTED),
        "origin_destination": _matrix(trips.origins[whole], trips.destinations[whole]),
        "map": [view(found, owner) for owner in ([None, *detailed] if len(found.names) > 1 else detailed)],
    }


def _person(found: Survey, owner: int, row: Json, detailed: bool, near: float) -> Json:
    person = {name: row[name] for name in ("id", "fixes", "days", "stays", "trips", "km")}
    claims = dict(zip(("home", "work"), found.claims[owner], strict=True))
    for role, claim in claims.items():
        person[role] = _position(claim.centre) if claim.verdict == "clear" else None
    person["commute"] = _commute(found, owner, near) if person["home"] and person["work"] else None
    person["evidence"] = {role: _evidence(claim, detailed) for role, claim in claims.items()}
    return person


def _position(centre: Any) -> Json:
    return dict(zip(("lat", "lon"), to_degrees(centre), strict=True))


def _evidence(claim: Claim, detailed: bool) -> Json:
    week = claim.week.round(1) if detailed and claim.week is not None else None
    place = claim.place if claim.place >= 0 else None
    return {"verdict": claim.verdict, "place": place, "days": claim.days, "known": claim.known, "week": week}


def _commute(found: Survey, owner: int, near: float) -> Json:
    home, work = (np.asarray(claim.centre) for claim in found.claims[owner])
    own = rows_of(found.trips.owners, owner)
    ends = np.array([found.trips.origins[own], found.trips.destinations[own]])
    at_home, at_work = ((ends >= 0) & (apart(found.centres[ends], spot) <= near) for spot in (home, work))
    routes = Counter(found.route_of[own][(at_home & at_work[::-1]).any(axis=0)].tolist())
    return {
        "km": round(float(apart(home, work)) / 1000, 2),
        "trips": routes.total(),
        "routes": [{"route": route, "trips": n} for route, n in routes.most_common() if route >= 0],
    }


def _matrix(origins: np.ndarray, destinations: np.ndarray) -> Json:
    """Count the trips among the busiest places. A last row and column hold those of all other places."""
    ends = np.bincount(np.append(origins, destinations))
    places = np.sort(np.argsort(-ends, kind="stable")[: min(np.count_nonzero(ends), _MATRIX)])
    slots = np.full(len(ends), len(places))
    slots[places] = np.arange(len(places))
    size = len(places) + (np.count_nonzero(ends) > len(places))
    trips = np.bincount(slots[origins] * size + slots[destinations], minlength=size**2).reshape(size, size)
    return {"places": places, "trips": trips}
