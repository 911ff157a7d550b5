"""All that is found in a set of tracks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leiju.features.tracks.cleaning import Tracks
from leiju.features.tracks.habits import Claim, Sightings, find_habits
from leiju.features.tracks.places import NEAR, find_places
from leiju.features.tracks.routes import Route, RouteRule, find_routes
from leiju.features.tracks.trips import Stays, Trips, find_trips
from leiju.features.tracks.visits import find_visits
from leiju.jobs.places.clock import Clock
from leiju.jobs.places.options import PlaceOptions
from leiju.kernels.tracks import Floats, Indices
from leiju.notes import Note, Progress


@dataclass(frozen=True)
class Survey:
    """Trips and stays are in order of vehicle and time. `claims` holds each vehicle's home and workplace."""

    names: list[str]
    clock: Clock
    tracks: Tracks
    days: list[int]
    centres: Floats
    stays: Stays
    trips: Trips
    routes: list[Route]
    claims: list[tuple[Claim, Claim]]

    @cached_property
    def route_of(self) -> Indices:
        """Each trip's route, or -1."""
        numbers = np.full(len(self.trips.owners), -1)
        for number, route in enumerate(self.routes):
            numbers[route.trips] = number
        return numbers


def rows_of(owners: Indices, owner: int) -> slice:
    """Return one vehicle's part of a list that is in order of vehicle."""
    return slice(*np.searchsorted(owners, [owner, owner + 1]))


def survey(tracks: Tracks, names: list[str], clock: Clock, options: PlaceOptions, tell: Progress) -> Survey:
    tell(Note("Finding stays and places", "寻找停留和地点"))
    visits = find_visits(tracks, options.radius, 60 * options.min_stay)
    places, centres = find_places(visits, options.radius, options.min_trips, options.seed)
    trips, stays = find_trips(tracks, visits, places, options.radius)
    tell(Note("Comparing the trips", "比较各次行程"))
    routes = find_routes(
        trips, centres, RouteRule(options.distance, options.route_width, options.min_trips, options.radius)
    )

    seen = [_sightings(tracks, *span) for span in tracks.spans] if tracks.timed else []
    days = [len(sightings.days) for sightings in seen] or [0] * len(names)
    claims = [(Claim("no_clock"), Claim("no_clock"))] * len(names)
    if clock.is_local:
        own = (Stays._make(column[rows_of(stays.owners, owner)] for column in stays) for owner in range(len(names)))
        claims = [find_habits(part, seen[owner], NEAR * options.radius) for owner, part in enumerate(own)]
    return Survey(names, clock, tracks, days, centres, stays, trips, routes, claims)


def _sightings(tracks: Tracks, start: int, stop: int) -> Sightings:
    local = (tracks.times[start:stop] + tracks.shifts[start:stop]) / 3600
    hours, firsts = np.unique(local.astype(np.intp), return_index=True)
    return Sightings(hours, tracks.points[start + firsts])
