"""Time zones and daylight saving, for millions of moments at a time."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from difflib import get_close_matches
from importlib.resources import files
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from leiju.notes import InputError, listing

_QUARTER = 900  # Clocks change on a quarter of an hour.
_EPOCH = datetime(1970, 1, 1)


def find_zone(name: str) -> tzinfo:
    """Return the zone of a name such as Asia/Shanghai, in any case, or of an offset such as UTC+8 or -03:30."""
    wanted = name.strip().lower().replace(" ", "_")
    if wanted in ("utc", "gmt", "z"):
        return UTC
    if (offset := re.fullmatch(r"(?:utc|gmt)?([+-]?)(\d\d?)(?::?([0-5]\d))?", wanted)) and int(offset[2]) <= 14:
        return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    known = {zone.lower(): zone for zone in available_timezones()}
    if wanted in known:
        return ZoneInfo(known[wanted])
    cities = {zone.rpartition("/")[2].lower(): zone for zone in sorted(known.values())}
    cities |= dict.fromkeys(("beijing", "china", "北京", "北京时间", "中国"), "Asia/Shanghai")
    near = listing(cities[city] for city in get_close_matches(wanted.rpartition("/")[2], cities, 1, 0.8))
    raise InputError(
        f'There is no time zone "{name}". {near and f"Did you mean {near}? "}'
        "Give a name such as Europe/Paris, or an offset such as UTC+8.",
        f'没有名为 "{name}" 的时区。{near and f"是不是 {near}？"}'
        "请使用 Asia/Shanghai 这样的名称，或 UTC+8 这样的时差。",
    )


def city_of(zone: tzinfo) -> tuple[float, float] | None:
    """Return the latitude and longitude of a zone's city, to a minute of arc. Offsets and old names have none."""
    listed = files("tzdata").joinpath("zoneinfo", "zone.tab").read_text("utf-8")
    angle = r"([+-])(\d{%d})(\d\d)\d*"
    if not (found := re.search(rf"\t{angle % 2}{angle % 3}\t{re.escape(str(zone))}\s", listed)):
        return None
    lat, lon = (int(f"{found[i]}1") * (int(found[i + 1]) + int(found[i + 2]) / 60) for i in (1, 4))
    return lat, lon


def offsets_at(instants: np.ndarray, zone: tzinfo) -> np.ndarray:
    """Return how many seconds the zone's clocks are ahead of UTC at each instant."""
    return _by_quarter(instants, lambda moment: moment.replace(tzinfo=UTC).astimezone(zone))


def to_instants(written: np.ndarray, owners: np.ndarray, zone: tzinfo) -> np.ndarray:
    """Turn a zone's clock times into UTC.

    When the clocks go back an hour comes twice. If a vehicle's rows within it step back in time just once, those
    from there on are in the second pass.
    """
    first = _by_quarter(written, lambda moment: moment.replace(tzinfo=zone))
    second = _by_quarter(written, lambda moment: moment.replace(tzinfo=zone, fold=1))
    twice = np.flatnonzero(first > second)
    nights = written[twice] // 86_400 * (owners.max() + 1) + owners[twice]
    order = np.argsort(nights, kind="stable")
    for rows in np.split(twice[order], np.flatnonzero(np.diff(nights[order])) + 1):
        steps = np.diff(written[rows])
        if len(back := np.flatnonzero(steps < -60)) == 1 and (steps >= 0).sum() > len(steps) / 2:
            first[rows[back[0] + 1 :]] = second[rows[0]]
    return written - first


def _by_quarter(seconds: np.ndarray, in_zone: Callable[[datetime], datetime]) -> np.ndarray:
    quarters = (seconds // _QUARTER).astype(np.int64)
    heads = np.flatnonzero(np.append(True, quarters[1:] != quarters[:-1]))
    distinct, positions = np.unique(quarters[heads], return_inverse=True)
    offsets = [in_zone(_EPOCH + timedelta(seconds=_QUARTER * n)).utcoffset() for n in distinct.tolist()]
    ahead = np.array([(offset or timedelta()).total_seconds() for offset in offsets])
    return np.repeat(ahead[positions], np.diff(heads, append=len(seconds)))
