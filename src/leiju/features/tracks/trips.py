"""The stretches between visits, as lines."""

from typing import NamedTuple

import numpy as np

from leiju.features.tracks.cleaning import Tracks
from leiju.features.tracks.earth import apart, group_means
from leiju.features.tracks.places import NEAR
from leiju.features.tracks.visits import Visits
from leiju.kernels.tracks import Floats, Indices, thin

_SPACING = 40.0
_UNSEEN, _UNSEEN_STEPS = 500.0, 5  # A longer step, in metres and in the vehicle's usual steps, was not recorded.


class Trips(NamedTuple):
    """`origins` and `destinations` are places, or -1 where the recording starts or stops on the way.

    `leaves` and `arrives` are instants, each with the shift to local time. `seen` is the share of the length that
    was recorded, and `steps` the vehicle's usual distance between two points of a line.
    """

    owners: Indices
    origins: Indices
    destinations: Indices
    leaves: Floats
    leave_shifts: Floats
    arrives: Floats
    arrive_shifts: Floats
    metres: Floats
    seen: Floats
    steps: Floats
    lines: list[Floats]


class Stays(NamedTuple):
    """`starts` and `ends` are instants, each with the shift to local time."""

    owners: Indices
    places: Indices
    starts: Floats
    start_shifts: Floats
    ends: Floats
    end_shifts: Floats
    centres: Floats


def find_trips(tracks: Tracks, visits: Visits, places: Indices, radius: float) -> tuple[Trips, Stays]:
    """Return the trips, and the stays that remain when those with no trip between them are joined."""
    before = np.flatnonzero(visits.joined)
    after, owners = before + 1, tracks.owner_of(visits.first[before])
    fixes = np.column_stack([visits.last[before], visits.first[after]])
    kept, starts = np.empty(len(tracks.points) + len(fixes), np.intp), np.empty(len(fixes) + 1, np.intp)
    thin(tracks.points, fixes, _SPACING, kept, starts)
    points, heads, sizes = tracks.points.take(kept[: starts[-1]], 0), starts[:-1], np.diff(starts)
    points[heads], points[starts[1:] - 1] = visits.centres[before], visits.centres[after]

    steps = apart(points, np.roll(points, 1, axis=0))
    steps[heads] = 0
    usual = _usual_steps(steps, np.repeat(owners, sizes))[owners]
    unseen = steps > np.repeat(np.maximum(_UNSEEN, _UNSEEN_STEPS * usual), sizes)
    metres, missed = (np.add.reduceat(ways, heads) for ways in (steps, steps * unseen))
    reach = np.maximum.reduceat(apart(points, np.repeat(points[heads], sizes, axis=0)), heads)
    elsewhere = (places[before] != places[after]) & (places[before] >= 0) & (places[after] >= 0)
    real = elsewhere | (reach > NEAR * radius)

    lines = [points[start:stop] for start, stop in zip(heads[real], starts[1:][real], strict=True)]
    idle, before, after, metres = before[~real], before[real], after[real], metres[real]
    trips = Trips(
        owners[real],
        places[before],
        places[after],
        visits.end[before],
        _end_shifts(tracks, visits)[before],
        visits.start[after],
        tracks.shifts[visits.first[after]],
        metres,
        1 - missed[real] / np.maximum(metres, 1),
        usual[real],
        lines,
    )
    return trips, _join_stays(tracks, visits, places, idle)


def _usual_steps(steps: Floats, owners: Indices) -> Floats:
    """Return the median step of each vehicle; the owners are in order."""
    parts = np.split(steps, np.bincount(owners).cumsum()[:-1])
    return np.array([np.median(part[part > 0]) if part.any() else 0.0 for part in parts])


def _end_shifts(tracks: Tracks, visits: Visits) -> Floats:
    """A stay that runs on into a gap ends by the clock of the fix after it."""
    return tracks.shifts[visits.last + (visits.end > tracks.times[visits.last])]


def _join_stays(tracks: Tracks, visits: Visits, places: Indices, idle: Indices) -> Stays:
    """`idle` are the visits from which the vehicle did not really leave."""
    continues = np.zeros(len(places), bool)
    continues[idle + 1] = visits.is_stay[idle] & (places[idle] == places[idle + 1])
    continues, places, visits = continues[visits.is_stay], places[visits.is_stay], visits.take(visits.is_stay)
    heads, tails = ~continues, ~np.roll(continues, -1)
    return Stays(
        tracks.owner_of(visits.first[heads]),
        places[heads],
        visits.start[heads],
        tracks.shifts[visits.first[heads]],
        visits.end[tails],
        _end_shifts(tracks, visits)[tails],
        group_means(visits.centres, np.cumsum(heads) - 1, visits.end - visits.start),
    )
