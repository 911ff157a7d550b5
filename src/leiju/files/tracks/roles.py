"""Which columns hold the position, the time and the vehicle."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from leiju.columns import find_columns, fold
from leiju.files.dates import is_moment, read_time
from leiju.files.numbers import is_gap
from leiju.files.table import TEXT, Table, text_of
from leiju.files.tracks.coordinates import read_numbers
from leiju.files.tracks.formats import GPX_COLUMNS, PLT_COLUMNS
from leiju.files.tracks.options import ColumnOptions
from leiju.files.tracks.stamps import from_numbers, is_compact
from leiju.notes import InputError, listing

TimeKind = Literal["moment", "date", "clock", "number", ""]

BY_SOURCE = ("file", "folder", "none")

_LAT = re.compile(r"\b(gps)?(lat|latitude?|breite(ngrad)?)\b|[纬緯]度?|^y$")
_LON = re.compile(r"\b(gps)?(lon|lng|long|longitude?|longtitude|länge(ngrad)?)\b|[经經]度|[东西][经經]|^x$")
_NOT_POSITION = re.compile(r"\b(err(or)?|acc(uracy)?|accel|std|sigma|ref|dir|hemisphere)\b|[经經][纬緯]")
_TIME = re.compile(r"time|date|stamp|epoch|\b(ts?|dt|utc|gmt|unix|at|zeit|datum)\b|时间|時間|时刻|日期")
_OF_THE_FIX = re.compile(r"gps|gnss|\bfix|device|record|utc|定位|采集")
# In order of preference: a driver may change vehicles, but one vehicle is in one place.
_VEHICLES = [
    re.compile(rf"({words})(s|id|no|nr|num|number|name|key|code|identifier|号码?|號碼?|编号|編號|名称?)?")
    for words in (
        "vehicle|veh|(licen[cs]e|number)?plate|vin|car|truck|van|bus|taxi|cab|bike|ship|vessel|mmsi|车[牌辆]?|車[牌輛]?",
        "device|tracker|unit|asset|imei|terminal|设备|設備|终端|終端",
        "uid|user|person|participant|subject|individual(local)?|driver|rider|courier|用户|用戶|司机|骑手|人员|姓名",
    )
]


class Roles(NamedTuple):
    """`times` is empty, or one column, or a column of dates and one of times of day.

    `spare` are the columns that might yet be the vehicle's, if none is named as such.
    """

    lat: str
    lon: str
    times: list[str]
    id: str | None
    spare: Sequence[str] = ()


class NoPositionsError(InputError):
    """A table that is about something else."""


def find_roles(table: Table, options: ColumnOptions, first_file: int) -> Roles:
    """`first_file` is how many of the rows come from the table's first file."""
    if table.names in (GPX_COLUMNS, PLT_COLUMNS):
        options = ColumnOptions()  # The options name the columns of the user's own tables.
    samples = {name: sample(table, name) for name in table.names}
    lat, lon = _positions(samples, options)
    others = {name: cells for name, cells in samples.items() if name not in (lat, lon)}
    times = _given_times(samples, options.time) if options.time else _times(others)
    if options.id is None:
        spare = [name for name in others if name not in times]
        named = _vehicles(table, spare, first_file)
        return Roles(lat, lon, times, named, [] if named or table.names == GPX_COLUMNS else spare)
    by_source = options.id in BY_SOURCE and options.id not in table.names
    return Roles(lat, lon, times, None if by_source else _one("--id", options.id, table.names))


def sample(table: Table, name: str) -> list[str]:
    """Return some cells that hold something, from all over a column."""
    cells = table.cells[table.names.index(name)]
    filled = [cell for cell in text_of(cells[:: len(cells) // 2000 + 1]) if not is_gap(cell)]
    return filled[:: len(filled) // 50 + 1]


def time_kind(cells: list[str]) -> TimeKind:
    def mostly(flags: list[bool]) -> bool:
        return sum(flags) > len(cells) / 2

    if mostly([is_compact(cell) for cell in cells]):
        return "moment"
    if mostly(np.isfinite(from_numbers(_numbers(cells or [""])).seconds).tolist()):
        return "number"
    if mostly([":" in cell and not np.isnan(read_time(cell)) for cell in cells]):
        return "clock"
    if not mostly([is_moment(cell) for cell in cells]):
        return ""
    return "moment" if any(re.search("[:：时時点]", re.sub(" 0?0:00(:00)?$", "", cell)) for cell in cells) else "date"


def words(name: str) -> str:
    """Part gpsLatitude_E7 into "gps latitude e"."""
    return " ".join(re.findall(r"[^\W\d_]+", fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))))


def _numbers(cells: list[str]) -> np.ndarray:
    return read_numbers(np.array(cells, TEXT))


def _one(option: str, wanted: str, names: list[str]) -> str:
    if len(found := find_columns(wanted, names)) != 1:
        raise InputError(f"{option} takes one column.", f"{option} 只能指定一列。")
    return found[0]


def _positions(samples: dict[str, list[str]], options: ColumnOptions) -> tuple[str, str]:
    names, found = list(samples), []
    for option, given, pattern in (("--lat", options.lat, _LAT), ("--lon", options.lon, _LON)):
        fits = [name for name in names if pattern.search(words(name)) and not _NOT_POSITION.search(words(name))]
        fits = [name for name in fits if words(name) not in ("x", "y")] or fits
        plain = [name for name in fits if pattern.fullmatch(words(name))][:1] or fits
        if given is None and len(plain) > 1:
            raise InputError(
                f"Several columns could be meant: {listing(plain)}. Choose one with {option}.",
                f"有多列可供选择：{listing(plain)}。请用 {option} 指定其中一列。",
            )
        found += plain if given is None else [_one(option, given, names)]
    if len(set(found)) == 2:
        return found[0], found[1]

    # Unnamed, they are the columns of fine fractions, and only a longitude can pass 90.
    angles = {name: np.abs(_numbers(cells)) for name, cells in samples.items() if _are_angles(cells)}
    beyond = [name for name, values in angles.items() if np.nanmedian(values) > 90]
    if not found and len(angles) == 2 and len(beyond) == 1:
        return next(name for name in angles if name not in beyond), beyond[0]
    raise NoPositionsError(
        f"Cannot tell which columns hold the latitude and the longitude. There are {listing(names, 30)}. "
        "If this is a GPS track, name them with --lat and --lon.",
        f"无法确定哪两列是纬度和经度。现有的列：{listing(names, 30)}。如果这是 GPS 轨迹，请用 --lat 和 --lon 指定。",
    )


def _are_angles(cells: list[str]) -> bool:
    return sum(re.fullmatch(r"\s*-?\d{1,3}[.,]\d{4,}\s*", cell) is not None for cell in cells) > len(cells) / 2


def _given_times(samples: dict[str, list[str]], wanted: str) -> list[str]:
    names = sorted(find_columns(wanted, list(samples)), key=lambda name: time_kind(samples[name]) == "clock")
    if [time_kind(samples[name]) for name in names] not in (["moment"], ["number"], ["date", "clock"]):
        example = listing(cell for name in names for cell in samples[name][:1])
        raise InputError(
            f"--time needs a date with a time of day, such as 2024-01-31 08:30:00, or an epoch time, not {example}.",
            f"--time 指定的列应含有日期和时刻（如 2024-01-31 08:30:00）或时间戳，而不是 {example}。",
        )
    return names


def _times(samples: dict[str, list[str]]) -> list[str]:
    """Prefer the time of the fix to that of its upload, and a column named as a time to any other."""
    order = sorted(samples, key=lambda name: (not _TIME.search(words(name)), not _OF_THE_FIX.search(words(name))))
    kinds = {name: time_kind(samples[name]) for name in order}
    whole = [name for name, kind in kinds.items() if _is_whole_time(name, kind, samples[name])]
    parts = [next((name for name in order if kinds[name] == kind), "") for kind in ("date", "clock")]
    if all(parts) and not (whole and _TIME.search(words(whole[0]))):
        return parts
    return whole[:1]


def _is_whole_time(name: str, kind: TimeKind, cells: list[str]) -> bool:
    """A telephone number can look like a number of seconds, but has another name, and repeats from row to row."""
    if _TIME.search(words(name)):
        return kind in ("moment", "number")
    if kind == "number":
        return words(name) == "column" and len(set(cells)) > len(cells) / 2
    return kind == "moment"


def named_times(table: Table) -> list[str]:
    """Return the columns that are named as times and hold something."""
    return [name for name in table.names if _TIME.search(words(name)) and sample(table, name)]


def _vehicles(table: Table, names: list[str], first_file: int) -> str | None:
    squashed = {name: words(name).replace(" ", "") for name in names}
    for pattern in _VEHICLES:
        for name in names:
            if pattern.fullmatch(squashed[name]) and sample(table, name):
                return name
    for name in names:  # A bare "id" may as well number the rows.
        if squashed[name] in ("id", "编号", "編號") or name == "column_1":
            cells = table.cells[table.names.index(name)][: min(first_file, 10**6)]
            if len(set(cells.tolist())) <= max(1, len(cells) / 3):
                return name
    return None
