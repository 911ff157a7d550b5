"""The settings of `leiju places`. Nothing heavy is imported here."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

from leiju.files.options import FileOptions
from leiju.files.tracks.options import ColumnOptions
from leiju.jobs.ranges import check_number
from leiju.jobs.settings import RunOptions
from leiju.notes import InputError

TABLES = ("people", "places", "routes", "origin_destination", "stays", "trips")
MAPS = ("places.geojson", "routes.geojson")

_RANGES = {"radius": (5, 10_000), "min_stay": (0.5, 10_080), "route_width": (10, 1_000_000)}


@dataclass(frozen=True, kw_only=True)
class ClockOptions:
    """The clock by which nights and working days are told.

    Parameters
    ----------
    timezone : str
        The zone where the vehicles are, such as Asia/Shanghai or UTC+8. Times that carry no zone need it before a
        home or a workplace is named.
    input_timezone : str
        The zone in which times that carry none were recorded, often UTC. By default that of --timezone.
    """

    timezone: str | None = None
    input_timezone: str | None = None


@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    """What counts as a stay and as a route.

    Parameters
    ----------
    radius : float
        A stay keeps within so many metres. Stays that are on average within twice that make one place.
    min_stay : float
        The shortest stay, in minutes.
    min_trips : int
        The fewest trips that make a route.
    route_width : float
        The trips of a route are on average within so many metres. By default three radii, more if long or sparse.
    distance : {"frechet", "hausdorff"}
        The distance between trips. Only frechet minds the order in which the roads are taken.
    """

    radius: float = 100
    min_stay: float = 10
    min_trips: int = 3
    route_width: float | None = None
    distance: Literal["frechet", "hausdorff"] = "frechet"


@dataclass(frozen=True, kw_only=True)
class PlaceOptions(RunOptions, FileOptions, ColumnOptions, RuleOptions, ClockOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            # Only the route's width may be left to the job.
            check_number(name, math.nan if value is None and name != "route_width" else value, low, high)
        if not (isinstance(self.min_trips, Integral) and self.min_trips >= 1):
            raise InputError("--min-trips must be a whole number from 1.", "--min-trips 必须是正整数。")
        if self.input_timezone and not self.timezone:
            raise InputError(
                "--input-timezone says how the times were recorded. Give --timezone too, for where the vehicles are.",
                "--input-timezone 只说明时间是按哪个时区记录的，还需要用 --timezone 指定车辆所在的时区。",
            )
