"""From a table to fixes: a position, a time and a vehicle for each row that has them."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.columns import fold
from leiju.files.kinds import factorise, order_notes, without_words
from leiju.files.options import FileOptions
from leiju.files.table import Cells, Table, text_of
from leiju.files.tracks.coordinates import on_earth, put_in_order, read_degrees, read_numbers
from leiju.files.tracks.formats import GPX_COLUMNS, PLT_COLUMNS
from leiju.files.tracks.roles import Roles, named_times, sample, time_kind, words
from leiju.files.tracks.stamps import Floats, Stamps, from_numbers, from_text
from leiju.notes import InputError, Note, count, listing

Indices = NDArray[np.intp]
Names = dict[str, tuple[int, str]]
"""The number and the first spelling of each name, by its folded form."""

_TRACK = re.compile(r"(gpx )?(track|trip|traj(ectory)?|segment|route|tid|轨迹|行程)( ?(id|fid|no|name|编号))?")
_BLOCK, _LEAST_TIMED = 2**18, 0.1
_LEAP = 0.005  # Degrees: about 500 m.


class Fixes(NamedTuple):
    """Fixes in the order of their files. `seconds` and `offsets` are as in `Stamps`.

    `owners` are positions in a list of vehicles' names, or -1. `files` number the files, and `tracks` the separate
    lines within a file.
    """

    lat: Floats
    lon: Floats
    seconds: Floats
    offsets: Floats
    owners: Indices
    files: Indices
    tracks: Indices

    def take(self, rows: NDArray[np.bool_] | Indices) -> "Fixes":
        return Fixes._make(column[rows] for column in self)


class Remarks(NamedTuple):
    """How the input was read, and what the user must know before trusting the result."""

    notes: list[Note]
    warnings: list[Note]


def read_fixes(
    table: Table,
    roles: Roles,
    files: Indices,
    options: FileOptions,
    ids: Names,
    remarks: Remarks,
    locate: Callable[[int], Note],
) -> Fixes:
    """New vehicles are added to `ids`. `locate` tells the user where a row of the table is."""

    def cells(name: str) -> Cells:
        return without_words(table.cells[table.names.index(name)], options.missing)

    def shown(names: list[str], row: int) -> list[str]:
        return [text_of(table.cells[table.names.index(name)][row : row + 1])[0] for name in names]

    def leave_out(bad: NDArray[np.bool_], what: Note, names: list[str]) -> None:
        if n := int(bad.sum()):
            where, example = locate(int(bad.argmax())), listing(shown(names, int(bad.argmax())))
            (remarks.warnings if n > len(bad) / 10 else remarks.notes).append(
                Note(
                    f"Left out {count(n, 'row')} with {what.en}, first at {where.en}: {example}.",
                    f"略去了 {n:,} 行{what.zh}的记录，首见于{where.zh}：{example}。",
                )
            )

    names = [roles.lat, roles.lon]
    lat, lon = (read_degrees(name, cells(name)) for name in names)
    lat, lon, swapped = put_in_order((roles.lat, roles.lon), lat, lon, shown(names, len(lat) // 2))
    if swapped:
        remarks.warnings.append(
            Note(
                f'Latitude and longitude are swapped: "{roles.lat}" passes 90, so it was read as the longitude.',
                f'经纬度写反了："{roles.lat}" 列超过 90，已按经度读取。',
            )
        )
    placed = on_earth(lat, lon)
    leave_out(~placed, Note("a missing or impossible position", "位置缺失或无效"), names)

    stamps = _stamps(table, roles.times, cells, options.dates)
    if spare := [name for name in roles.spare if 1 < len(set(seen := sample(table, name))) < len(seen) / 2]:
        rows = np.flatnonzero(placed & ~np.isnan(stamps.seconds))
        rows = rows[np.argsort(stamps.seconds[rows], kind="stable")]
        fits = (name for name in spare if _parts_vehicles(_number(cells(name), {})[rows], lat[rows], lon[rows]))
        roles = roles._replace(id=next(fits, None))
    remarks.notes.extend([*_columns_note(table, roles, swapped), *order_notes(stamps.order)])
    timed = ~np.isnan(stamps.seconds)
    if 0 < (n := np.count_nonzero(timed)) < _LEAST_TIMED * len(timed):
        remarks.warnings.append(
            Note(
                f"Only {n:,} of {len(timed):,} rows have a readable time, too few to use.",
                f"{len(timed):,} 行中只有 {n:,} 行带有可识别的时间，太少，无法使用。",
            )
        )
        stamps, timed = Stamps.none(len(timed)), np.zeros(len(timed), bool)
    elif n:
        leave_out(placed & ~timed, Note("no readable time", "时间缺失或无法识别"), roles.times)
        placed &= timed
    elif unread := named_times(table):
        example = listing(sample(table, unread[0])[:1])
        remarks.warnings.append(
            Note(
                f'The column "{unread[0]}" holds {example}, which is neither a date with a time of day, '
                "such as 2024-01-31 08:30:00, nor an epoch time (--time).",
                f'"{unread[0]}" 列的内容是 {example}，'
                "既不是日期加时刻（如 2024-01-31 08:30:00），也不是时间戳（--time）。",
            )
        )
    if not placed.any():
        raise InputError("No row has both a position and a time.", "没有任何一行同时带有位置和时间。")

    owners = _number(cells(roles.id), ids) if roles.id else np.full(len(lat), -1)
    track = next((name for name in table.names if _TRACK.fullmatch(words(name))), None)
    tracks = _number(cells(track), {}) if track and not timed.any() else np.zeros(len(lat), np.intp)
    fixes = Fixes(lat, lon, stamps.seconds, stamps.offsets, owners, files, tracks)
    return fixes if placed.all() else fixes.take(placed)


def _parts_vehicles(codes: Indices, lat: Floats, lon: Floats) -> bool:
    """In order of time, vehicles take turns and the position leaps at each turn. A change of status moves nothing."""
    turns = np.diff(codes) != 0
    if not turns.any() or turns.sum() < 3 * len(np.unique(codes)):
        return False
    steps, by_code = np.hypot(np.diff(lat), np.diff(lon)), np.argsort(codes, kind="stable")
    own = np.hypot(np.diff(lat[by_code]), np.diff(lon[by_code]))
    return bool(np.median(steps[turns]) > max(_LEAP, 5 * np.median(own)) and own.sum() < 0.9 * steps.sum())


def _stamps(table: Table, names: list[str], cells: Callable[[str], Cells], order: str | None) -> Stamps:
    if not names:
        return Stamps.none(len(table.lines))
    if time_kind(sample(table, names[0])) == "number":
        return from_numbers(read_numbers(cells(names[0])))
    try:
        stamps = from_text(names[0], cells(names[0]), order)
    except InputError as error:  # The times cannot be left out, as the message for other tables suggests.
        raise InputError(
            re.sub(", or leave the column.*", ".", error.note.en), re.sub("，或用 --ignore.*", "。", error.note.zh)
        ) from None
    if len(names) == 2:
        clock = from_text(names[1], cells(names[1]), None, day="1970-01-01 ")
        stamps = Stamps(stamps.seconds + clock.seconds, clock.offsets, stamps.order)
    if re.search(r"(?i)(?<![a-z])(utc|gmt)(?!\s*[-+]\s*\d)(?![a-z])", " ".join(names)):
        stamps.offsets[np.isnan(stamps.offsets)] = 0
    return stamps


def _number(cells: Cells, known: Names) -> Indices:
    """Number the distinct cells. Spellings that differ only in case, width or spacing are one."""
    codes = np.empty(len(cells), np.intp)
    for start in range(0, len(cells), _BLOCK):
        block = cells[start : start + _BLOCK]
        heads = np.flatnonzero(np.append(True, block[1:] != block[:-1]))
        distinct, positions = factorise(text_of(block[heads]))
        numbers = np.array(
            [known.setdefault(fold(cell) or "?", (len(known), " ".join(cell.split()) or "?"))[0] for cell in distinct]
        )
        codes[start : start + _BLOCK] = np.repeat(numbers[positions], np.diff(heads, append=len(block)))
    return codes


def _columns_note(table: Table, roles: Roles, swapped: bool) -> list[Note]:
    if table.names in (GPX_COLUMNS, PLT_COLUMNS):
        return []
    lat, lon = (roles.lon, roles.lat) if swapped else (roles.lat, roles.lon)
    parts = [("latitude", "纬度", "lat", [lat]), ("longitude", "经度", "lon", [lon])]
    parts += [("time", "时间", "time", roles.times), ("vehicle", "车辆", "id", [roles.id] if roles.id else [])]
    en = ", ".join(f"{word} {listing(names)} (--{flag})" for word, _, flag, names in parts if names)
    zh = "，".join(f"{word} {listing(names)}（--{flag}）" for _, word, flag, names in parts if names)
    return [Note(f"Columns: {en}.", f"使用的列：{zh}。")]
