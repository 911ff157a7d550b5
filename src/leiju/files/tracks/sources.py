"""Gather the fixes of files, folders and tables in memory."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from leiju.files.options import FileOptions
from leiju.files.output import holds_results
from leiju.files.sources import load_bytes, read_bytes, read_table
from leiju.files.table import TEXT, Cells, Table, text_of
from leiju.files.tracks.fixes import Fixes, Names, Remarks, read_fixes
from leiju.files.tracks.formats import is_gpx, is_plt, read_gpx, read_plt
from leiju.files.tracks.frames import with_times_as_text
from leiju.files.tracks.options import ColumnOptions
from leiju.files.tracks.repeats import Layout, learn_layout
from leiju.files.tracks.roles import NoPositionsError, find_roles
from leiju.notes import InputError, Note, count, listing

MAX_FIXES = 50_000_000

_SUFFIXES = (".csv", ".tsv", ".txt", ".gpx", ".plt", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl", ".json")


class Recording(NamedTuple):
    """All that was read. `paths` has None for a table in memory, and `columns` holds every column's name."""

    fixes: Fixes
    ids: list[str]
    paths: list[Path | None]
    columns: list[str]
    remarks: Remarks


@dataclass
class _Alike:
    """Tables with the same columns are read as one, so that any of them can settle the order of day and month."""

    tables: list[Table] = field(default_factory=list)
    files: list[int] = field(default_factory=list)
    named: bool = False

    def joined(self) -> Table:
        columns = zip(*(table.cells for table in self.tables), strict=True)
        lines = np.concatenate([table.lines for table in self.tables])
        return Table(self.tables[0].names, [_join(parts) for parts in columns], lines)


def read_recording(sources: Sequence[Any], columns: ColumnOptions, options: FileOptions) -> Recording:
    """A file that the user named must be a track; one that merely lies in a folder is skipped if it is not."""
    found = list(_expand(sources))
    paths = [Path(source) if isinstance(source, str | os.PathLike) else None for source, _ in found]
    groups: dict[tuple[str, ...], _Alike] = {}
    remarks, rows = Remarks([], []), 0
    layouts: list[Layout] = []
    skipped: list[tuple[int, InputError]] = []
    for number, (source, named) in enumerate(found):
        try:
            table = _read(source, options, layouts)
        except InputError as error:
            if named:
                raise _in_file(error, paths, number) from None
            skipped.append((number, error))
            continue
        if (rows := rows + len(table.lines)) > MAX_FIXES:
            raise InputError(f"The limit is {MAX_FIXES:,} fixes in all.", f"定位点总数的上限是 {MAX_FIXES:,} 个。")
        group = groups.setdefault(tuple(table.names), _Alike())
        group.tables.append(table)
        group.files.append(number)
        group.named |= named

    parts: list[Fixes] = []
    ids: Names = {}
    names = [name for group in groups for name in group]
    for key in list(groups):
        group = groups.pop(key)
        try:
            parts.append(_fixes(group, paths, columns, options, ids, remarks))
        except InputError as error:
            if group.named or not isinstance(error, NoPositionsError):
                raise _in_file(error, paths, group.files[0]) from None
            skipped += [(number, error) for number in group.files]
    if skipped:
        first = _in_file(skipped[0][1], paths, skipped[0][0])
        if not parts:
            raise first
        remarks.warnings.append(
            Note(
                f"Skipped {count(len(skipped), 'file')} with no readable track. {first.note.en}",
                f"跳过了 {len(skipped):,} 个没有可读轨迹的文件。{first.note.zh}",
            )
        )
    parts = _timed_if_any(parts, paths, remarks)
    fixes = parts[0] if len(parts) == 1 else Fixes(*map(np.concatenate, zip(*parts, strict=True)))
    remarks = Remarks(*(list(dict.fromkeys(said)) for said in remarks))
    return Recording(fixes, [name for _, name in ids.values()], paths, names, remarks)


def _expand(sources: Sequence[Any]) -> Iterator[tuple[Any, bool]]:
    """Yield each source or file in a folder, and whether the user named it."""
    for source in sources:
        if not (isinstance(source, str | os.PathLike) and (folder := Path(source).expanduser()).is_dir()):
            yield source, True
            continue
        files = []
        for parent, children, names in os.walk(folder):
            children[:] = [child for child in children if not child.startswith((".", "__MACOSX"))]
            if not holds_results(Path(parent)):
                files += [Path(parent, name) for name in names if _may_be_track(name, "Trajectory" in children)]
        if not files:
            raise InputError(
                f'The folder "{source}" holds no CSV, GPX or PLT file.',
                f'文件夹 "{source}" 中没有 CSV、GPX 或 PLT 文件。',
            )
        yield from ((file, False) for file in sorted(files))


def _may_be_track(name: str, in_geolife: bool) -> bool:
    hidden = name.startswith((".", "~$")) or (in_geolife and name == "labels.txt")
    return not hidden and name.lower().removesuffix(".gz").endswith(_SUFFIXES)


def _read(source: Any, options: FileOptions, layouts: list[Layout]) -> Table:
    """`layouts` holds that of the last plain file, which the next is likely to share."""
    if not isinstance(source, str | os.PathLike):
        return read_table(with_times_as_text(source), options)
    data = load_bytes(source)
    if is_gpx(data):
        return read_gpx(data, options.encoding)
    if is_plt(data):
        return read_plt(data)
    if b"<kml" in data[:1000] or b"<TrainingCenterDatabase" in data[:1000] or data[8:12] == b".FIT":
        raise InputError(
            "KML, TCX and FIT are not read. Export GPX or CSV.", "不支持 KML、TCX 和 FIT，请导出为 GPX 或 CSV。"
        )
    if layouts and (table := layouts[0].read(data)):
        return table
    if not len((table := read_bytes(data, options)).lines):
        raise InputError("The table has no data rows.", "表格中没有数据行。")
    if layout := learn_layout(data, table):
        layouts[:] = [layout]
    return table


def _fixes(
    group: _Alike,
    paths: list[Path | None],
    columns: ColumnOptions,
    options: FileOptions,
    ids: Names,
    remarks: Remarks,
) -> Fixes:
    table, sizes = group.joined(), [len(table.lines) for table in group.tables]
    files, roles = np.repeat(group.files, sizes), find_roles(table, columns, sizes[0])
    remarks.notes.extend(list(dict.fromkeys(note for part in group.tables for note in part.notes))[:12])

    def locate(row: int) -> Note:
        name = listing([_name(paths[files[row]])]) if len(paths) > 1 else ""
        return Note(
            f"row {table.lines[row]}{name and f' of {name}'}", f"{name and f' {name} '}第 {table.lines[row]} 行"
        )

    return read_fixes(table, roles, files, options, ids, remarks, locate)


def _join(parts: Sequence[Cells]) -> Cells:
    if len({part.dtype for part in parts}) > 1:
        parts = [np.array(text_of(part), TEXT) for part in parts]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _timed_if_any(parts: list[Fixes], paths: list[Path | None], remarks: Remarks) -> list[Fixes]:
    timed = [part for part in parts if not np.isnan(part.seconds[0])]
    if timed and len(timed) < len(parts):
        names = listing(_name(paths[n]) for part in parts if np.isnan(part.seconds[0]) for n in np.unique(part.files))
        remarks.warnings.append(
            Note(f"Left out the tracks with no times: {names}.", f"略去了没有时间的轨迹：{names}。")
        )
    return timed or parts


def _name(path: Path | None) -> str:
    return path.name if path else ""


def _in_file(error: InputError, paths: list[Path | None], number: int) -> InputError:
    path = paths[number]
    if len(paths) == 1 or path is None or str(path) in error.note.en:
        return error
    return InputError(f'"{path}": {error.note.en}', f'"{path}"：{error.note.zh}')
