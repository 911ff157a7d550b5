"""Whose each fix is: by a column, by GeoLife's folders, or by which files can be one vehicle's."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from leiju.features.tracks.cleaning import Dropped, Tracks
from leiju.features.tracks.earth import apart
from leiju.files.tracks.sources import Recording
from leiju.kernels.tracks import FASTEST, Floats, Indices
from leiju.notes import InputError, Note, count, listing

_FAR, _LEAST_CLASHES = 1000.0, 10


def name_vehicles(recording: Recording, points: Floats, times: Floats, by: str | None) -> tuple[Indices, list[str]]:
    """Return each fix's vehicle, and the vehicles' names in their natural order."""
    owners, names = recording.fixes.owners.copy(), list(recording.ids)
    if len(rows := np.flatnonzero(owners < 0)):
        files, paths = recording.fixes.files[rows], [(path or Path("track")).absolute() for path in recording.paths]
        used = np.flatnonzero(np.bincount(files)).tolist()
        together = _stem(paths[used[0]]) if len(used) == 1 else paths[used[0]].parent.name or "track"
        ways: dict[str, Callable[[Path], str]] = {
            "none": lambda path: together if by or path.parent.name != "Trajectory" else _folder(path),
            "folder": _folder,
            "file": _stem if len({_stem(paths[file]) for file in used}) == len(used) else _folder_and_stem,
        }
        by = by if by in ways else None
        for way in [by] if by else ways:
            numbers = {name: number for number, name in enumerate(names)}
            of_file = np.zeros(len(paths), np.intp)
            of_file[used] = [numbers.setdefault(ways[way](paths[file]), len(numbers)) for file in used]
            if by or way == "file" or not _in_two_places(points, times, rows, files, of_file):
                break
        owners[rows], names = of_file[files], list(numbers)
        if len(used) > 1:
            n = len(set(of_file[used].tolist()))
            recording.remarks.notes.append(
                Note(
                    f"Took {len(used):,} files for {count(n, 'vehicle')} (--id file, folder or none).",
                    f"{len(used):,} 个文件按 {n:,} 辆车处理（--id file、folder 或 none）。",
                )
            )
    order = sorted(np.flatnonzero(np.bincount(owners)).tolist(), key=lambda owner: _natural(names[owner]))
    ranks = np.zeros(len(names), np.intp)
    ranks[order] = np.arange(len(order))
    return ranks[owners], [names[owner] for owner in order]


def refuse_mixtures(tracks: Tracks, dropped: Dropped, names: list[str], columns: list[str]) -> None:
    """Fixes that mostly contradict each other are those of several vehicles, or of none."""
    wrong, kept = dropped.clashes + dropped.spikes, np.diff(tracks.starts)
    if wrong.sum() > max(_LEAST_CLASHES, kept.sum() / 4):
        if not tracks.timed:
            raise InputError(
                "The rows have no times and do not follow a line, so they are no track. "
                "To group scattered points, use leiju cluster.",
                "这些记录没有时间，也连不成一条线，不是轨迹。要对散点分组，请用 leiju cluster。",
            )
        name, columns = names[tracks.owners[wrong.argmax()]], list(dict.fromkeys(columns))
        raise InputError(
            f'The track "{name}" is in several places at once, as if vehicles were mixed. '
            f"Name the column that tells them apart with --id. There are {listing(columns, 30)}.",
            f'轨迹 "{name}" 同时出现在多个地点，像是混入了多辆车。'
            f"请用 --id 指定区分车辆的列。现有的列：{listing(columns, 30)}。",
        )


def _in_two_places(points: Floats, times: Floats, rows: Indices, files: Indices, of_file: Indices) -> bool:
    """Tell whether files given to one vehicle put it far apart at much the same time."""
    if len(np.unique(files[[0, -1]])) == 1 or np.isnan(times[0]):
        return False
    order = np.lexsort((times[rows], of_file[files]))
    switches = np.flatnonzero((np.diff(files[order]) != 0) & (np.diff(of_file[files[order]]) == 0))
    a, b = rows[order[switches]], rows[order[switches + 1]]
    clashes = np.count_nonzero(apart(points[a], points[b]) > _FAR + FASTEST * (times[b] - times[a]))
    return bool(clashes >= max(_LEAST_CLASHES, len(switches) / 20))


def _stem(path: Path) -> str:
    return "track" if path.name == "-" else Path(path.name.removesuffix(".gz")).stem


def _folder(path: Path) -> str:
    """GeoLife keeps a person's files in NAME/Trajectory."""
    return (path.parent.parent if path.parent.name == "Trajectory" else path.parent).name or "track"


def _folder_and_stem(path: Path) -> str:
    return f"{_folder(path)}/{path.name}"


def _natural(name: str) -> tuple[str, str]:
    """Put car 9 before car 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), name.casefold()), name
