"""Write tracks.csv: three weeks of two invented cars, on invented roads in the middle of the Pacific.

`Diary` drives a vehicle about and keeps its fixes. Positions are in metres east and north of an origin.
"""

import csv
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

Spot = tuple[float, float]

MONDAY = datetime(2024, 3, 4)
HOME, WORK, SHOP, GYM = (0, 0), (5200, 2600), (900, -1500), (3600, -900)
MAIN_ROAD = [(700, 100), (2400, 300), (4300, 600), (4900, 1500), WORK]
HILL_ROAD = [(200, 900), (900, 2300), (2600, 3200), (4300, 3100), WORK]
LAKE_LOOP = [(-900, 300), (-2200, 200), (-2600, 1500), (-1300, 1900), (-500, 900), HOME]


class Diary:
    """Fixes come every `moving` seconds on the road, and every `parked` seconds, if at all, in between."""

    def __init__(self, start: Spot = HOME, moving: float = 20, parked: float | None = None, seed: int = 0) -> None:
        self.spot, self.now, self.moving, self.parked = start, 0.0, moving, parked
        self.random = np.random.default_rng(seed)
        self.parts: list[np.ndarray] = []

    def drive(self, day: int, hour: float, road: Sequence[Spot], speed: float = 9) -> None:
        """Wait until about this hour, then follow the road."""
        leave = max(self.now + 1, round(3600 * (24 * day + hour + self.random.normal(0, 0.12))))
        if self.parked:
            self._record(np.arange(self.now + 1, leave, self.parked), *self.spot)
        corners = np.array([self.spot, *road], float)
        reached = leave + np.append(0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T))) / speed
        times = np.arange(leave, reached[-1] + self.moving, self.moving)
        self._record(times, *(np.interp(times, reached, axis) for axis in corners.T))
        self.spot, self.now = road[-1], times[-1]

    def _record(self, times: np.ndarray, east: np.ndarray | float, north: np.ndarray | float) -> None:
        errors = self.random.normal(0, 8, (2, len(times)))
        self.parts.append(np.column_stack([times, east + errors[0], north + errors[1]]))

    def fixes(self, origin: Spot, spikes: float = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the seconds since the first midnight, the latitudes and the longitudes."""
        times, east, north = np.concatenate(self.parts).T
        wild = self.random.random(len(times)) < spikes
        return times, *degrees(origin, east + wild * self.random.uniform(3000, 30_000, len(times)), north)


def degrees(origin: Spot, east: np.ndarray | float, north: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Lay the plane on a sphere, touching it at the origin's latitude and longitude."""
    lat, lon = np.radians(origin)
    outward, up = 6_371_000 * np.cos(lat) - north * np.sin(lat), 6_371_000 * np.sin(lat) + north * np.cos(lat)
    turn = np.degrees(lon + np.arctan2(east, outward))
    return np.degrees(np.arctan2(up, np.hypot(outward, east))), (turn + 180) % 360 - 180


def back(road: Sequence[Spot], to: Spot = HOME) -> list[Spot]:
    return [*road[-2::-1], to]


def commute(diary: Diary, days: int, leave: float = 8, finish: float = 17.5) -> Diary:
    """Work on weekdays, by the hill road on two of them. Shop on Saturdays, and go round the lake on Sundays."""
    for day in range(days):
        if day % 7 < 5:
            road = HILL_ROAD if day % 7 in (1, 3) else MAIN_ROAD
            diary.drive(day, leave, road)
            diary.drive(day, finish, back(road))
        elif day % 7 == 5:
            diary.drive(day, 11, [(200, -900), SHOP])
            diary.drive(day, 12.5, [(200, -900), HOME])
        else:
            diary.drive(day, 15, LAKE_LOOP)
    return diary


def night_shift(diary: Diary, days: int) -> Diary:
    flat, road = diary.spot, [(5200, -1400), (5900, 900), WORK]
    for day in range(days):
        if day % 7 < 5:
            diary.drive(day, 21.5, road)
            diary.drive(day + 1, 6.3, back(road, flat))
        elif day % 7 == 6:
            diary.drive(day, 16, [GYM])
            diary.drive(day, 17.5, [flat])
    return diary


if __name__ == "__main__":
    cars = {"day car": commute(Diary(), 21), "night car": night_shift(Diary((4400, -2400), seed=1), 21)}
    with Path(__file__).with_name("tracks.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["vehicle", "time", "lat", "lon"])
        for name, diary in cars.items():
            for time, lat, lon in zip(*diary.fixes((24.5, -150.5), spikes=0.003), strict=True):
                writer.writerow([name, MONDAY + timedelta(seconds=time), f"{lat:.5f}", f"{lon:.5f}"])
