"""Latitude and longitude as places in space, in kilometres.

The straight line between two places orders any pairs just as the great circle does, so every method can cluster them
by the Euclidean distance, across the date line and the poles. A radius along the surface is converted to its chord.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column, fold
from leiju.notes import InputError

Floats = NDArray[np.float64]

RADIUS = 6371.0088

_NAMES = (r"(?<![a-z])lat(itude)?(?![a-z])|[纬緯]度", r"(?<![a-z])(lon|lng|long(itude)?)(?![a-z])|[经經]度")
_RANGES = ((-90, 90), (-180, 360))


def in_space(latitudes: Floats, longitudes: Floats) -> Floats:
    north, east = np.radians(latitudes), np.radians(longitudes)
    return RADIUS * np.column_stack([np.sin(north), np.cos(north) * np.cos(east), np.cos(north) * np.sin(east)])


def in_degrees(points: Floats) -> tuple[Floats, Floats]:
    """Return the latitudes and longitudes of the places that lie over some points."""
    z, x, y = points.T
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def chord(kilometres: float) -> float:
    return float(2 * RADIUS * np.sin(min(kilometres / (2 * RADIUS), np.pi / 2)))


def arc(chords: Any) -> Any:
    return 2 * RADIUS * np.arcsin(np.minimum(np.asarray(chords) / (2 * RADIUS), 1))


def named_angles(columns: Sequence[Column]) -> list[Column] | None:
    """Return the latitude and the longitude, if just one column of numbers is named as each."""
    words = [(c, fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", c.name))) for c in columns if c.kind == "number"]
    found = [[column for column, name in words if re.search(pattern, name)] for pattern in _NAMES]
    return (
        [found[0][0], found[1][0]] if len(found[0]) == len(found[1]) == 1 and found[0][0] is not found[1][0] else None
    )


def impossible(angles: Sequence[Column]) -> InputError | None:
    """Return the complaint about a latitude and a longitude that are not degrees, if there is one."""
    for column, (low, high), en, zh in zip(angles, _RANGES, ("latitude", "longitude"), ("纬度", "经度"), strict=True):
        if len(wrong := column.present[(column.present < low) | (column.present > high)]):
            return InputError(
                f'The column "{column.name}" holds {wrong[0]:g}, which is no {en} in degrees. '
                "Are the latitude and the longitude swapped? A code for a gap goes in --missing.",
                f'"{column.name}" 列中的 {wrong[0]:g} 不是有效的{zh}。经纬度是否写反了？'
                "表示缺失的代码请用 --missing 指定。",
            )
    return None
