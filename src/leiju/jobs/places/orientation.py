"""Latitudes and longitudes that have changed places, though either order is somewhere on Earth."""

from datetime import tzinfo

import numpy as np

from leiju.features.tracks.earth import apart, to_points
from leiju.features.tracks.zones import city_of
from leiju.files.tracks.fixes import Fixes, Remarks
from leiju.notes import Note

_FAR, _TIMES_NEARER = 1_000_000, 3
_PEOPLED = (-60, 72)  # Swapped, most of the Americas fall south of these latitudes, and India north.
_NEARLY_ALL = 0.9


def right_way_round(fixes: Fixes, zone: tzinfo | None, remarks: Remarks) -> Fixes:
    """Swap the coordinates if only that brings them near the city that the zone is named after."""
    lat, lon = (angles[:: len(angles) // 1000 + 1] for angles in (fixes.lat, fixes.lon))
    if np.abs(fixes.lon).max() > 90:
        return fixes
    straight = swapped = np.full(len(lat), np.inf)
    if city := zone and city_of(zone):
        centre = to_points(*np.array(city)[:, None])
        straight, swapped = apart(to_points(lat, lon), centre), apart(to_points(lon, lat), centre)
    if np.mean(straight > np.maximum(_FAR, _TIMES_NEARER * swapped)) >= _NEARLY_ALL:
        km = f"{np.median(straight) / 1000:,.0f}"
        remarks.warnings.append(
            Note(
                f"Latitude and longitude are swapped: as written, the tracks lie {km} km from {zone}, so each was "
                "read as the other. To keep them as written, name both with --lat and --lon.",
                f"经纬度写反了：按原样读取，轨迹距 {zone} 有 {km} 公里，因此已将两者对调。"
                "如需保持原样，请同时指定 --lat 和 --lon。",
            )
        )
        return fixes._replace(lat=fixes.lon, lon=fixes.lat)
    if np.mean(((lat < _PEOPLED[0]) | (lat > _PEOPLED[1])) & (straight > _FAR)) >= _NEARLY_ALL:
        middle = f"{np.median(lat):.0f}°"
        remarks.warnings.append(
            Note(
                f"The tracks lie at latitude {middle}, where hardly anyone lives. If latitude and longitude are "
                "swapped, name them with --lat and --lon.",
                f"轨迹位于纬度 {middle}，那里几乎无人居住。如果经纬度写反了，请用 --lat 和 --lon 指定。",
            )
        )
    return fixes
