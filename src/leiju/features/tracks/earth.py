"""Positions as points in metres from the Earth's centre, where the date line and the poles are nothing special.

The straight distance between two points is that along the WGS 84 ellipsoid to a millimetre at 10 km.
"""

from itertools import pairwise

import numpy as np

from leiju.kernels.tracks import Floats

_EQUATOR, _SQUASH = 6_378_137.0, 1 - 6.69437999014e-3  # The second is 1 - e².
_RADIUS = 6_371_008.8
_BLOCK = 2**15


def to_points(lat: Floats, lon: Floats) -> Floats:
    points = np.empty((len(lat), 3))
    for start in range(0, len(lat), _BLOCK):
        block = slice(start, start + _BLOCK)
        up, turn = np.radians(lat[block]), np.radians(lon[block])
        sine = np.sin(up)
        normal = _EQUATOR / np.sqrt(1 - (1 - _SQUASH) * sine**2)
        outward = normal * np.cos(up)
        points[block] = np.column_stack([outward * np.cos(turn), outward * np.sin(turn), _SQUASH * normal * sine])
    return points


def to_degrees(points: Floats) -> tuple[Floats, Floats]:
    """Return the latitudes and longitudes, to the sixth decimal."""
    x, y, z = points.T
    return np.degrees(np.arctan2(z, _SQUASH * np.hypot(x, y))).round(6), np.degrees(np.arctan2(y, x)).round(6)


def apart(a: Floats, b: Floats) -> Floats:
    """Return distances along the ground."""
    way = a - b
    return 2 * _RADIUS * np.arcsin(np.minimum(np.sqrt(np.einsum("...i,...i", way, way)) / (2 * _RADIUS), 1))


def project(points: Floats, centre: Floats) -> Floats:
    """Return kilometres east and north on a map that keeps the distances and directions from its centre."""
    up, turn = np.radians(to_degrees(centre))
    east = -np.sin(turn), np.cos(turn), 0
    north = -np.sin(up) * np.cos(turn), -np.sin(up) * np.sin(turn), np.cos(up)
    flat = (points - centre) @ np.array([east, north]).T
    return flat * (apart(points, centre) / np.maximum(np.hypot(*flat.T), 1e-9) / 1000)[:, None]


def split_at_date_line(points: Floats) -> list[list[list[float]]]:
    """Return a line as [longitude, latitude] pairs, in parts that do not cross the date line, as GeoJSON asks."""
    lat, lon = (angles.tolist() for angles in to_degrees(points))
    parts = [[[lon[0], lat[0]]]]
    for (x0, y0), (x1, y1) in pairwise(zip(lon, lat, strict=True)):
        if abs(x1 - x0) > 180:
            edge = 180.0 if x0 > 0 else -180.0
            y = round(y0 + (y1 - y0) * (edge - x0) / ((x1 + 2 * edge - x0) or 1), 6)
            parts[-1].append([edge, y])
            parts.append([[-edge, y]])
        parts[-1].append([x1, y1])
    return parts


def group_means(points: Floats, groups: np.ndarray, weights: Floats) -> Floats:
    """Return the weighted mean of each group, numbered from 0."""
    sums = np.column_stack([np.bincount(groups, weights * axis) for axis in points.T])
    return sums / np.bincount(groups, weights)[:, None]
