"""Where each track rests, and where its recording breaks off."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.features.tracks.cleaning import Tracks
from leiju.features.tracks.earth import apart
from leiju.kernels.threads import parallel_map
from leiju.kernels.tracks import WALK, Floats, Indices, StayRule, find_stays

Flags = NDArray[np.bool_]

_GAP = 600.0
_LONGEST_GAP = 4 * 86_400.0  # A long weekend. Beyond it, the receiver was more likely left off than the vehicle parked.
_RESTART, _FARTHEST_RESTART = 1000.0, 5000.0
_TUNNEL, _CRUISE = 3600.0, 12.0


class Visits(NamedTuple):
    """Stays, and the loose ends at which a recording starts or stops, in the order of the fixes.

    A visit covers the fixes `first` to `last`, and the instants `start` to `end`. If it is `joined`, the recording
    runs on unbroken to the next.
    """

    first: Indices
    last: Indices
    start: Floats
    end: Floats
    centres: Floats
    is_stay: Flags
    joined: Flags

    def take(self, rows: Indices | Flags) -> "Visits":
        return Visits._make(column[rows] for column in self)


def find_visits(tracks: Tracks, radius: float, least: float) -> Visits:
    parts = parallel_map(lambda span: _visits(tracks, *span, radius, least), tracks.spans)
    return Visits(*map(np.concatenate, zip(*parts, strict=True)))


def _visits(tracks: Tracks, start: int, stop: int, radius: float, least: float) -> Visits:
    points, times = tracks.points, tracks.times
    fixes, spans, centres, breaks = np.empty((0, 2), np.intp), np.empty((0, 2)), np.empty((0, 3)), np.empty(0, np.intp)
    if tracks.timed and stop - start > 1:
        waits, ways = np.diff(times[start:stop]), apart(points[start + 1 : stop], points[start : stop - 1])
        rule = _rule(waits, ways, radius, least)
        room = min(stop - start, int((times[stop - 1] - times[start]) / least) + 2) + 2
        fixes, spans, centres = np.empty((room, 2), np.intp), np.empty((room, 2)), np.empty((room, 3))
        found = find_stays(start, stop, points, times, rule, fixes, spans, centres)
        fixes, spans, centres = fixes[:found], spans[:found], centres[:found]

        # A gap is bridged if there was no time to stop in it, or if a stay accounts for it.
        gaps = np.flatnonzero(waits > rule.gap)
        waits, ways = waits[gaps], ways[gaps]
        moving = ((waits - ways / WALK < least) & (waits <= _TUNNEL)) | (ways >= _CRUISE * waits)
        breaks = start + gaps[~moving]
        breaks = breaks[~_within(spans, (times[breaks] + times[breaks + 1]) / 2)]

    loose = np.unique(np.concatenate([[start, stop - 1], breaks, breaks + 1]))
    loose = loose[~_within(fixes, loose)]
    first, last = (np.append(column, loose) for column in fixes.T)
    begins, ends = (np.append(column, times[loose]) for column in spans.T)
    is_stay, joined = np.arange(len(first)) < len(fixes), ~np.isin(last, breaks) & (last < stop - 1)
    return Visits(first, last, begins, ends, np.vstack([centres, points[loose]]), is_stay, joined).take(first.argsort())


def _rule(waits: Floats, ways: Floats, radius: float, least: float) -> StayRule:
    """What counts as a gap, and as a short way, depends on how often the receiver records."""
    gap = max(min(least, _GAP), 3 * float(np.median(waits)))
    usual = ways[waits <= gap]
    restart = np.clip(1.5 * np.quantile(usual, 0.95), _RESTART, _FARTHEST_RESTART)
    return StayRule(float(radius), float(least), float(gap), max(_LONGEST_GAP, float(least)), float(restart))


def _within(spans: np.ndarray, values: np.ndarray) -> Flags:
    """Tell which values lie in one of some closed spans, which are in order."""
    return np.searchsorted(spans[:, 0], values, "right") > np.searchsorted(spans[:, 1], values, "left")
