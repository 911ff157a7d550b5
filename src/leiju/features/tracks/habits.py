"""Where a vehicle spends its nights and its working days, and whether that is plain enough to name."""

from typing import Literal, NamedTuple

import numpy as np

from leiju.features.tracks.earth import apart
from leiju.features.tracks.trips import Stays
from leiju.kernels.tracks import Floats, Indices

Verdict = Literal["clear", "few", "split", "reversed", "unseen", "no_home", "no_clock"]

NIGHT, WORKING_DAY = range(6), range(9, 17)
LEAST_DAYS = 3
_LEAST_HOURS = 3  # Of a night, or of a working day, for it to count.
_MAJORITY, _COVERAGE, _MOST_AT_WORK = 0.6, 0.25, 0.35
_EVENING = 20
_LONGEST_HABIT = 240
_THURSDAY = 3  # The first of January 1970.


class Claim(NamedTuple):
    """The best candidate for home or for work, if any: on `days` of the `known` nights or weekdays it was there.

    `week` holds the hours spent there, by weekday from Monday and by hour.
    """

    verdict: Verdict
    place: int = -1
    centre: Floats | None = None
    days: int = 0
    known: int = 0
    week: np.ndarray | None = None


class Sightings(NamedTuple):
    """One vehicle's first fix in each hour that has any, with the hours counted from 1970 in local time."""

    hours: Indices
    points: Floats

    @property
    def days(self) -> Indices:
        return np.unique(self.hours // 24)


class _Hours(NamedTuple):
    """One vehicle's stays, cut at each full hour of local time."""

    stays: Indices
    days: Indices
    hours: Indices
    lengths: Floats

    @property
    def weekdays(self) -> Indices:
        return (self.days + _THURSDAY) % 7


def find_habits(stays: Stays, seen: Sightings, near: float) -> tuple[Claim, Claim]:
    """Return one vehicle's home and workplace.

    Stays within `near` metres of a candidate count for it, since nobody parks on the same spot every day.
    """
    hours, recorded = _by_hour(stays), seen.days
    nights, weekdays = np.isin(hours.hours, NIGHT), np.isin(hours.hours, WORKING_DAY) & on_weekdays(hours.days)
    home, at_home = _claim(stays, hours, nights, near, len(recorded))
    away = ~at_home[hours.stays]
    work, at_work = _claim(stays, hours, weekdays & away, near, int(on_weekdays(recorded).sum()))
    if home.verdict == "clear" and _lives_elsewhere(stays, hours, at_home, near):
        home = home._replace(verdict="reversed")
    elif home.verdict == "clear" and _only_by_day(seen, home, near):
        home = home._replace(verdict="unseen")
    # Without a home, the place of the daytime may be where a night worker sleeps.
    lived = hours.lengths[at_work[hours.stays]].sum() > _MOST_AT_WORK * hours.lengths.sum()
    sure = home.verdict == "clear" or (home.verdict == "split" and not lived)
    if work.verdict == "clear" and (not sure or _sleeps(hours, at_work) > home.known / 3):
        work = work._replace(verdict="no_home")
    return home, work


def on_weekdays(days: np.ndarray) -> np.ndarray:
    return (days + _THURSDAY) % 7 < 5


def usual_hours(local: Floats) -> tuple[int, int] | None:
    """Return the shortest part of the day that holds most of some moments, in minutes; None if that is long."""
    if len(local) < 2 or np.isnan(local[0]):
        return None
    minutes, reach = np.sort(local // 60 % 1440).astype(np.intp), len(local) // 2
    ends = np.append(minutes[reach:], minutes[:reach] + 1440)
    best = (ends - minutes).argmin()
    return (int(minutes[best]), int(ends[best]) % 1440) if ends[best] - minutes[best] <= _LONGEST_HABIT else None


def _by_hour(stays: Stays) -> _Hours:
    starts, ends = (stays.starts + stays.start_shifts) / 3600, (stays.ends + stays.end_shifts) / 3600
    firsts = np.floor(starts).astype(np.intp)
    counts = np.maximum(np.ceil(ends).astype(np.intp) - firsts, 0)
    which = np.repeat(np.arange(len(starts)), counts)
    hours = np.arange(len(which)) + np.repeat(firsts - (np.cumsum(counts) - counts), counts)
    lengths = np.maximum(np.minimum(ends[which], hours + 1) - np.maximum(starts[which], hours), 0)
    return _Hours(which, hours // 24, hours % 24, lengths)


def _days(hours: _Hours, chosen: np.ndarray) -> Indices:
    """Return the days on which the chosen hours add up to enough."""
    days, positions = np.unique(hours.days[chosen], return_inverse=True)
    return days[np.bincount(positions, hours.lengths[chosen]) >= _LEAST_HOURS]


def _sleeps(hours: _Hours, there: np.ndarray) -> int:
    return len(_days(hours, there[hours.stays] & np.isin(hours.hours, NIGHT)))


def _most_time(stays: Stays, hours: _Hours, chosen: np.ndarray, near: float) -> tuple[int, Floats, np.ndarray]:
    """Return the place with the most of the chosen hours, the centre of those, and which stays are near it."""
    spent = np.bincount(hours.stays[chosen], hours.lengths[chosen] + 1e-9, len(stays.places))
    places, positions = np.unique(stays.places, return_inverse=True)
    place = places[np.bincount(positions, spent).argmax()]
    centre = np.average(stays.centres, axis=0, weights=spent * (stays.places == place))
    return int(place), centre, (stays.places == place) | (apart(stays.centres, centre) <= near)


def _claim(stays: Stays, hours: _Hours, chosen: np.ndarray, near: float, recorded: int) -> tuple[Claim, np.ndarray]:
    if not chosen.any():
        return Claim("few"), np.zeros(len(stays.places), bool)
    place, centre, there = _most_time(stays, hours, chosen, near)
    here = there[hours.stays]
    days, elsewhere = _days(hours, chosen & here), _days(hours, chosen & ~here)
    known = len(np.union1d(days, elsewhere))
    verdict: Verdict = "clear"
    if known >= 2 * LEAST_DAYS and len(days) < _MAJORITY * known:
        verdict = "split"
    elif len(days) < max(LEAST_DAYS, _COVERAGE * recorded, _MAJORITY * known):
        verdict = "few"
    elif len(elsewhere):
        rival = _most_time(stays, hours, chosen & ~here, near)[2][hours.stays]
        verdict = "split" if 2 * len(_days(hours, chosen & ~here & rival)) > len(days) else "clear"
    week = np.bincount(24 * hours.weekdays[here] + hours.hours[here], hours.lengths[here], 168).reshape(7, 24)
    return Claim(verdict, place, centre, len(days), known, week), there


def _lives_elsewhere(stays: Stays, hours: _Hours, at_home: np.ndarray, near: float) -> bool:
    """A night worker's nights are spent at work; but the most time, and the weekends, are still spent at home."""
    here = at_home[hours.stays]
    if here.all():
        return False
    rival = _most_time(stays, hours, ~here, near)[2][hours.stays] & ~here
    weekend = ~on_weekdays(hours.days)
    more = hours.lengths[rival].sum() > 0.9 * hours.lengths[here].sum()
    return bool(more or hours.lengths[rival & weekend].sum() > hours.lengths[here & weekend].sum() + _LEAST_HOURS)


def _only_by_day(seen: Sightings, home: Claim, near: float) -> bool:
    """A receiver that runs through the working day at one place, and is off until the next, may lie in an office."""
    days, hours = np.divmod(seen.hours[apart(seen.points, np.asarray(home.centre)) <= near], 24)
    watched = np.unique(days[np.isin(hours, WORKING_DAY) & on_weekdays(days)], return_counts=True)[1]
    late = np.unique(days[(hours < NIGHT.stop) | (hours >= _EVENING)])
    return bool(np.count_nonzero(watched > len(WORKING_DAY) / 2) > home.days / 3 > len(late))
