"""Columns of moments, to the millisecond, and millions at a time.

The shared reader of dates knows every spelling but takes microseconds a cell. So the minutes and seconds are lifted
out of all cells at once, and it reads only the distinct hours that remain.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.files.dates import read_dates
from leiju.files.kinds import SERIAL_1970, factorise
from leiju.files.table import Cells, text_of

Floats = NDArray[np.float64]

_BLOCK = 2**16
_ZONE = re.compile(r":\d\d(?:\.\d+)?\s*(?:[ap]m)?\s*(?:(?:z|utc|gmt)|(?:utc|gmt)?([+-])(\d\d):?(\d\d)?)\s*$", re.I)
_COMPACT = re.compile(r"(?<!\d)((?:19|20)\d{6})[T _]?(\d\d)(\d\d)(\d\d)?(?!\d)")
_ZERO, _COLON = b"0:"
_EPOCHS = 3e8, 4.2e9  # From 1979, before any GPS fix, to 2103.


class Stamps(NamedTuple):
    """Seconds since 1970, NaN where unreadable.

    They are in UTC where `offsets` gives the seconds by which the writer's clock was ahead, and as written where
    that is NaN. `order` is that of day, month and year, if one had to be chosen.
    """

    seconds: Floats
    offsets: Floats
    order: str | None = None

    @classmethod
    def none(cls, count: int) -> "Stamps":
        return cls(np.full(count, np.nan), np.full(count, np.nan))


def is_compact(cell: str) -> bool:
    """Tell 20240131083000 and 20240131T083000Z."""
    return _COMPACT.match(cell.strip()) is not None


def from_numbers(values: Floats) -> Stamps:
    """Read a spreadsheet's days, or seconds, milliseconds, microseconds or nanoseconds since 1970, by their size."""
    stamps = Stamps.none(len(values))
    days = (values > 29_000) & (values < 70_000)
    if days.mean() > 0.5 and (values[days] % 1).any():
        stamps.seconds[days] = np.round((values[days] - SERIAL_1970) * 86_400, 1)
    for unit in (1, 1e3, 1e6, 1e9):
        fits = (values > _EPOCHS[0] * unit) & (values < _EPOCHS[1] * unit)
        stamps.seconds[fits], stamps.offsets[fits] = np.round(values[fits] / unit, 3), 0
    return stamps


def from_text(name: str, cells: Cells, order: str | None, day: str = "") -> Stamps:
    """Read dates with or without times; or times alone, as on `day`."""
    hours: dict[str, int] = {}
    codes, seconds = np.empty(len(cells), np.intp), np.empty(len(cells))
    for start in range(0, len(cells), _BLOCK):
        block = slice(start, start + _BLOCK)
        rests, seconds[block] = _lift_minutes(text_of(cells[block]))
        distinct, positions = factorise(rests)
        codes[block] = np.array([hours.setdefault(rest, len(hours)) for rest in distinct])[positions]
    days, order = read_dates(name, [rest and day + rest for rest in hours], order)
    offsets = np.array([_offset(rest) for rest in hours])
    days[(days < _EPOCHS[0] / 86_400) & (not day)] = np.nan  # A receiver that has no time yet writes 1970.
    return Stamps(np.round(days * 86_400, 3)[codes] + seconds, offsets[codes], order)


def _offset(cell: str) -> float:
    if not (zone := _ZONE.search(cell)):
        return np.nan
    return int(f"{zone[1]}1") * (3600 * int(zone[2]) + 60 * int(zone[3] or 0)) if zone[1] else 0.0


def _lift_minutes(cells: list[str]) -> tuple[list[str], Floats]:
    """Return the cells with the digits after the hour turned into zeros, and the seconds that those stood for."""
    text = "\0".join(cells)
    if text.count("\0") >= len(cells):
        text = "\0".join(cell.replace("\0", "") for cell in cells)
    if not text.isascii():
        for mark in "时時分：":
            text = text.replace(mark, ":")
        text = text.replace("秒", "")
    if any(map(is_compact, cells[:: len(cells) // 20 + 1])):
        text = _COMPACT.sub(lambda found: f"{found[1]} {found[2]}:{found[3]}:{found[4] or '00'}", text)
    letters = np.frombuffer(bytearray(text.encode() + bytes(4)), np.uint8)
    colons = np.flatnonzero(letters == _COLON)
    rows, first = np.unique(np.searchsorted(np.flatnonzero(letters == 0), colons), return_index=True)
    at, seconds = colons[first], np.zeros(len(cells))

    for worth in (60, 1):
        tens, units = letters[at + 1] - _ZERO, letters[at + 2] - _ZERO  # Letters below "0" wrap round.
        fits = (letters[at] == _COLON) & (tens < 6) & (units < 10)
        rows, at = rows[fits], at[fits] + 3
        seconds[rows] += worth * (10.0 * tens[fits] + units[fits])
        letters[at - 2] = letters[at - 1] = _ZERO
    fits, part = np.isin(letters[at], list(b".,")), 1.0
    letters[at[fits]] = ord(".")
    while (fits := fits & (letters[at + 1] - _ZERO < 10)).any():
        rows, at, fits, part = rows[fits], at[fits] + 1, fits[fits], part / 10
        seconds[rows] += part * (letters[at] - _ZERO)
        letters[at] = _ZERO
    return letters[:-4].tobytes().decode().split("\0"), seconds.round(3)
