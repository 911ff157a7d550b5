"""Latitudes and longitudes as people write them, and as they mix them up."""

import re
import unicodedata

import numpy as np

from leiju.files.numbers import Numbers
from leiju.files.table import TEXT, Cells, text_of
from leiju.files.tracks.stamps import Floats
from leiju.notes import InputError, Note, listing

_BLOCK = 2**16
_PART = r"(\d+(?:[.,]\d+)?)"
_SIDE = "([NSEWnsew东東西南北])?[经經纬緯]?"
_ANGLE = re.compile(
    rf"""\s*{_SIDE}\s*([-+−]?){_PART}\s*(?:[°o度d:\s]\s*(?:{_PART}\s*(?:['′’分m:\s]\s*(?:{_PART}\s*["″”秒'′]*)?)?)?)?
    \s*{_SIDE}\s*""",
    re.VERBOSE,
)


def read_numbers(cells: Cells) -> Floats:
    """Read plain numbers, with either decimal mark, and angles such as 33°51'25"S; NaN for anything else.

    Degrees and epoch times have no thousands to mark, unless a spreadsheet has put them in several places.
    """
    if cells.dtype != TEXT:
        return cells.astype(float)
    values = np.empty(len(cells))
    for start in range(0, len(cells), _BLOCK):
        block = cells[start : start + _BLOCK]
        try:
            values[start : start + _BLOCK] = block.astype(float)
        except ValueError:
            values[start : start + _BLOCK] = [_number(cell) for cell in text_of(block)]
    return values


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".") or "nan")
    except ValueError:
        pass
    if not (angle := _ANGLE.fullmatch(unicodedata.normalize("NFKC", cell))):
        numbers = Numbers([cell])
        return numbers.read("", numbers.mark or "point")[0][0] if numbers.size else np.nan
    before, sign, *parts, after = angle.groups("")
    degrees, minutes, seconds = (float(part.replace(",", ".") or 0) for part in parts)
    negative = sign in ("-", "−") or (before + after).upper() in ("S", "W", "南", "西")
    return (
        (-1 if negative else 1) * (degrees + minutes / 60 + seconds / 3600) if max(minutes, seconds) <= 60 else np.nan
    )


def read_degrees(name: str, cells: Cells) -> Floats:
    """Read a column of angles. A name such as latitudeE7 gives their scale."""
    scale = re.search(r"(?i)e([5-7])\W*$", name)
    return read_numbers(cells) / (10 ** int(scale[1]) if scale else 1)


def on_earth(lat: Floats, lon: Floats) -> np.ndarray:
    """Longitudes may run from 0 to 360. Exactly (0, 0) is what a receiver writes when it has no fix."""
    return (np.abs(lat) <= 90) & (lon >= -180) & (lon <= 360) & ((lat != 0) | (lon != 0))


def put_in_order(names: tuple[str, str], lat: Floats, lon: Floats, example: list[str]) -> tuple[Floats, Floats, bool]:
    """Return the latitudes, the longitudes, and whether they had to change places. Refuse what are not degrees."""
    given = np.count_nonzero(~np.isnan(lat + lon) & ((lat != 0) | (lon != 0)))
    straight = np.count_nonzero(on_earth(lat, lon))
    if straight < 0.99 * given and np.count_nonzero(on_earth(lon, lat)) >= 0.99 * given:
        return lon, lat, True
    if straight > given / 2:
        return lat, lon, False
    cause = (
        Note(
            "A latitude lies from -90 to 90 and a longitude from -180 to 180. Convert projected metres, "
            "millionths of a degree or NMEA's ddmm.mm to degrees",
            "纬度应在 -90 到 90 之间，经度应在 -180 到 180 之间。"
            "投影坐标（米）、百万分之一度或 NMEA 的度分格式请先换算成度",
        )
        if given
        else Note("No row has a position", "没有任何一行带有位置")
    )
    raise InputError(
        f"The columns {listing(names)} hold impossible coordinates, such as {listing(example)}. "
        f"{cause.en}, or name other columns with --lat and --lon.",
        f"{listing(names)} 列中的坐标无效，例如 {listing(example)}。{cause.zh}；也可用 --lat 和 --lon 指定其他列。",
    )
