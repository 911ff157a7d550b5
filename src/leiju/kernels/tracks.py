"""Passes along one vehicle's fixes, which are points in metres, in order of their times in seconds."""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

WALK, _RIDE = 1.2, 5.0  # Metres a second. A way that was not recorded was likely ridden, but may have been walked.
FASTEST, _NOISE = 70.0, 100.0  # A step beyond this speed, and this much error, is a jump.
_FEW, _LONGEST_SPIKE, _SPIKE_SECONDS = 3, 30, 300.0
_CLASH = 2500.0  # Farther than a road vehicle gets in a minute, to which times may have been rounded.
_PATIENCE = 120.0  # For so many seconds the fixes may wander out of a stay.


class StayRule(NamedTuple):
    """A stay keeps within `radius` for `least` seconds.

    A silence of more than `gap` seconds is a gap. One of up to `longest` counts as time spent at the last fix, if the
    next fix is within `restart` metres: a receiver takes a while to find itself.
    """

    radius: float
    least: float
    gap: float
    longest: float
    restart: float


@inline
def _apart(points: Floats, a: int, b: int) -> float:
    return _from(points, a, points[b, 0], points[b, 1], points[b, 2])


@inline
def _from(points: Floats, a: int, x: float, y: float, z: float) -> float:
    return sqrt((points[a, 0] - x) ** 2 + (points[a, 1] - y) ** 2 + (points[a, 2] - z) ** 2)


@inline
def _is_jump(points: Floats, times: Floats, a: int, b: int) -> bool:
    return _apart(points, a, b) > _NOISE + FASTEST * (times[b] - times[a])


@kernel
def one_a_moment(start: int, stop: int, points: Floats, times: Floats, kept: Indices) -> tuple[int, int]:
    """Of fixes with one time, keep the nearest to the track so far. List the kept from `kept[start]` on.

    Returns the end of the list, and how many of the others were far from the one kept.
    """
    end, clashes, first = start, 0, start
    while first < stop:
        after, best = first + 1, first
        while after < stop and times[after] == times[first]:
            if end > start and _apart(points, kept[end - 1], after) < _apart(points, kept[end - 1], best):
                best = after
            after += 1
        for other in range(first, after):
            clashes += other != best and _apart(points, best, other) > _CLASH
        kept[end], end, first = best, end + 1, after
    return end, clashes


@inline
def _is_lone(points: Floats, times: Floats, earlier: int, last: int, fix: int, following: int) -> bool:
    """Between sparse fixes no speed is impossible, but one fix far out and straight back is still a spike."""
    leg = min(_apart(points, last, fix), _apart(points, fix, following))
    return (
        leg > 2 * max(_apart(points, last, following), _apart(points, earlier, last)) + 2 * _NOISE
        and times[following] - times[last] <= 3 * _SPIKE_SECONDS
    )


@inline
def _keeps_pace(points: Floats, times: Floats, earlier: int, last: int, fix: int) -> bool:
    """Tell whether a step is about as fast as the one before, as on a train or in the air."""
    before = _apart(points, earlier, last) * (times[fix] - times[last])
    now = _apart(points, last, fix) * (times[last] - times[earlier])
    return now / 1.5 < before < 1.5 * now and _apart(points, earlier, fix) > _apart(points, last, fix)


@inline
def _is_brief(times: Floats, kept: Indices, start: int, stop: int) -> bool:
    return times[kept[stop - 1]] - times[kept[start]] <= _SPIKE_SECONDS


@kernel
def drop_spikes(start: int, stop: int, points: Floats, times: Floats, kept: Indices) -> int:
    """Shorten the list `kept[start:stop]` by the fixes that jump away and come back, and return its new end.

    A jump that lasts, as in a flight or after a tunnel, is real. The fewest fixes that mend the track are dropped.
    """
    end, at = start + 1, start + 1
    while at < stop:
        last, fix, skip = kept[end - 1], kept[at], 0
        earlier = kept[max(end - 2, start)]
        if _is_jump(points, times, last, fix) and not _keeps_pace(points, times, earlier, last, fix):
            near = _apart(points, last, fix) / 2
            settles = at + 1 < stop and _apart(points, fix, kept[at + 1]) < near / 4
            settled = end > start + 1 and _apart(points, earlier, last) < near / 4
            for n in range(1, _LONGEST_SPIKE + 1):
                # At either end of the track there is nothing to come back to, and the other side must be calm.
                behind = _apart(points, kept[end - n - 1], fix) < near if end - n > start else settles and n <= _FEW
                if behind and end - n >= start and _is_brief(times, kept, end - n, end):
                    end -= n
                    break
                ahead = _apart(points, last, kept[at + n]) < near if at + n < stop else settled and n <= _FEW
                if ahead and at + n <= stop and _is_brief(times, kept, at, at + n):
                    skip = n
                    break
        elif at + 1 < stop and _is_lone(points, times, earlier, last, fix, kept[at + 1]):
            skip = 1
        if not skip:
            kept[end], end = fix, end + 1
        at += max(skip, 1)
    return end


@inline
def _linger(first: int, stop: int, points: Floats, times: Floats, rule: StayRule, centre: Floats) -> int:
    """Return the last fix that keeps near the centre, in which each fix weighs as the time until the next."""
    x, y, z, total, last = points[first, 0], points[first, 1], points[first, 2], 0.0, first
    for fix in range(first, stop):
        away = _from(points, fix, x, y, z)
        wait = times[min(fix + 1, stop - 1)] - times[fix]
        if away <= rule.radius:
            weight = min(wait, rule.longest) + 1e-3
            total += weight
            part, last = weight / total, fix
            x, y, z = x + part * (points[fix, 0] - x), y + part * (points[fix, 1] - y), z + part * (points[fix, 2] - z)
        elif away > 3 * rule.radius or wait > rule.gap or (fix > last + 1 and times[fix] - times[last] > _PATIENCE):
            break
        if wait > rule.longest:
            break
    centre[0], centre[1], centre[2] = x, y, z
    return last


@inline
def _at_rest(edge: int, other: int, step: int, points: Floats, times: Floats, rule: StayRule, centre: Floats) -> int:
    """Return the fix nearest to one edge of a stay that is well inside it: those before belong to the trip."""
    for fix in range(edge, other, step):
        if abs(times[fix] - times[edge]) > min(_PATIENCE, rule.least / 4):
            break
        if _from(points, fix, centre[0], centre[1], centre[2]) <= rule.radius / 3:
            return fix
    return edge


@kernel
def find_stays(
    start: int, stop: int, points: Floats, times: Floats, rule: StayRule, fixes: Indices, spans: Floats, centres: Floats
) -> int:
    """Write each stay's first and last fix, its start and end, and its centre; and return how many there are."""
    count, first, waited = 0, start, -1
    while first < stop:
        last = _linger(first, stop, points, times, rule, centres[count])
        begin, end, doubt = times[first], times[last], 0.0
        if first == waited:
            way = _apart(points, first - 1, first)
            begin, doubt = min(begin, times[first - 1] + way / _RIDE), way / WALK - way / _RIDE
        if last + 1 < stop and rule.gap < times[last + 1] - end <= rule.longest:
            way = _apart(points, last, last + 1)
            if way <= rule.restart:
                # The gap was spent at its far end if the vehicle plainly rests there, and did not here.
                rests = times[_linger(last + 1, stop, points, times, rule, centres[count + 1])] - times[last + 1]
                if end - begin < rule.least and rests > 2 * (end - begin) + _PATIENCE:
                    first = waited = last + 1
                    continue
                end, doubt = max(end, times[last + 1] - way / _RIDE), doubt + way / WALK - way / _RIDE
        if max(end - begin - doubt, times[last] - times[first]) >= rule.least:
            arrives = _at_rest(first, last, 1, points, times, rule, centres[count]) if begin == times[first] else first
            leaves = _at_rest(last, arrives, -1, points, times, rule, centres[count]) if end == times[last] else last
            fixes[count, 0], spans[count, 0] = arrives, begin + (times[arrives] - times[first])
            fixes[count, 1], spans[count, 1] = leaves, end + (times[leaves] - times[last])
            count, first = count + 1, last + 1
            continue
        tried, first = first, first + 1  # A start at much the same spot and time would fail likewise.
        while (
            first < last
            and times[first + 1] - times[tried] < rule.least / 10
            and _apart(points, tried, first) < rule.radius / 4
        ):
            first += 1
    return count


@kernel
def thin(points: Floats, fixes: Indices, spacing: float, kept: Indices, starts: Indices) -> None:
    """List the fixes of each trip that are `spacing` apart, with its first and last: jitter then adds no length."""
    end = 0
    for trip in range(len(fixes)):
        starts[trip] = end
        first, last = fixes[trip, 0], fixes[trip, 1]
        for fix in range(first, last + 1):
            if fix in (first, last) or _apart(points, kept[end - 1], fix) >= spacing:
                kept[end], end = fix, end + 1
    starts[len(fixes)] = end
