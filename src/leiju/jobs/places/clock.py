"""Which local time the fixes are judged by, and how sure that is."""

from datetime import tzinfo
from typing import Literal, NamedTuple

import numpy as np

from leiju.features.tracks.earth import group_means
from leiju.features.tracks.zones import offsets_at, to_instants
from leiju.files.tracks.fixes import Fixes, Remarks
from leiju.kernels.tracks import Floats, Indices
from leiju.notes import InputError, Note

Basis = Literal["given", "recorded", "longitude", "unknown", "no_times"]

_ODD = 4 * 3600  # No civil time is further from the sun's.
_POLAR = 80


class Clock(NamedTuple):
    """How local time is known. `name` says which it is."""

    basis: Basis
    name: Note

    @property
    def is_local(self) -> bool:
        return self.basis in ("given", "recorded", "longitude")


def instants_of(fixes: Fixes, local: tzinfo | None, written: tzinfo | None, remarks: Remarks) -> Floats:
    """Return the times in UTC; or as written, if nothing says what zone they are in."""
    bare, zone = np.isnan(fixes.offsets), written or local
    if np.isnan(fixes.seconds[0]):
        return fixes.seconds
    if not bare.any():
        if written:
            note = Note("Every time has its own zone, so --input-timezone", "所有时间都自带时区，--input-timezone")
            remarks.notes.append(Note(f"{note.en} changed nothing.", f"{note.zh} 未起作用。"))
        return fixes.seconds
    if zone is None:
        if not bare.all():
            raise InputError(
                "Some times carry a zone and others do not. Give --timezone, and --input-timezone if that differs.",
                "有的时间带时区，有的不带。请指定 --timezone；记录所用的时区不同时再加 --input-timezone。",
            )
        return fixes.seconds
    remarks.notes.append(
        Note(
            f"Times without a zone were taken as recorded in {zone} (--input-timezone).",
            f"不带时区的时间按 {zone} 记录处理（--input-timezone）。",
        )
    )
    instants, writers = (
        fixes.seconds.copy(),
        np.where(fixes.owners < 0, fixes.owners.max() + 1 + fixes.files, fixes.owners),
    )
    instants[bare] = to_instants(fixes.seconds[bare], writers[bare], zone)
    return instants


def local_shifts(
    fixes: Fixes, instants: Floats, points: Floats, owners: Indices, zone: tzinfo | None, remarks: Remarks
) -> tuple[Floats, Clock]:
    """Return how far local time is ahead of each instant."""
    none = np.zeros(len(instants))
    if np.isnan(instants[0]):
        return none, Clock("no_times", Note("", ""))
    if zone is None and np.isnan(fixes.offsets[0]):
        return none, Clock("unknown", Note("the times as written, in an unknown zone", "文件中的原始时间，时区不明"))
    x, y, _ = group_means(points, owners, none + 1).T
    solar = (np.degrees(np.arctan2(y, x)) * 240)[owners]
    polar = abs(np.median(fixes.lat[:: len(none) // 1000 + 1])) > _POLAR
    if zone is not None:
        shifts = offsets_at(instants, zone)
        if not polar and _are_odd(shifts, solar, owners).any():
            remarks.warnings.append(
                Note(
                    f"The zone {zone} is hours away from the sun's time at these longitudes. "
                    "Check --timezone, and that latitude and longitude are not swapped.",
                    f"时区 {zone} 与这些经度的太阳时相差数小时。请检查 --timezone，以及经纬度是否写反。",
                )
            )
        return shifts, Clock("given", Note(str(zone), str(zone)))
    if fixes.offsets.any() and (polar or not _are_odd(fixes.offsets, solar, owners).any()):
        return fixes.offsets, Clock("recorded", Note("the zone written with each time", "各时间自带的时区"))
    if polar:
        return none, Clock("unknown", Note("UTC", "UTC"))
    hours = np.round(solar / 3600)
    name = f"UTC{hours[0]:+.0f}" if hours.min() == hours.max() else f"UTC{hours.min():+.0f}…{hours.max():+.0f}"
    remarks.warnings.append(
        Note(
            f"Local time was estimated from the longitude, as {name}, and may be an hour or two off. Give --timezone.",
            f"当地时间按经度估计为 {name}，可能有一两个小时的误差。请用 --timezone 指定。",
        )
    )
    return 3600 * hours, Clock("longitude", Note(f"{name}, estimated from the longitude", f"{name}，按经度估计"))


def _are_odd(shifts: Floats, solar: Floats, owners: Indices) -> np.ndarray:
    """Tell for each vehicle whether most of its times are far from the sun's."""
    odd = np.abs((shifts - solar + 43_200) % 86_400 - 43_200) > _ODD
    return np.bincount(owners, odd) > np.bincount(owners) / 2
