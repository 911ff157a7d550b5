"""The settings of the size chart. Nothing heavy is imported here."""

import re
import unicodedata
from dataclasses import dataclass

from leiju.files.options import FileOptions
from leiju.jobs.ranges import check_number
from leiju.jobs.settings import RunOptions, flag
from leiju.notes import InputError

MOST_SIZES, MOST_MEASUREMENTS = 100, 12
MILLIMETRES = {
    "mm": 1,
    "cm": 10,
    "m": 1000,
    "in": 25.4,
    "inch": 25.4,
    "inches": 25.4,
    "inche": 25.4,
}  # A cell's unit loses its plural s.
MILLIMETRES |= {"毫米": 1, "厘米": 10, "公分": 10, "米": 1000, "英寸": 25.4}


@dataclass(frozen=True, kw_only=True)
class ChartOptions:
    """What a size must fit.

    Parameters
    ----------
    columns : str
        The measurements, between commas. Sizes are put in order by the first.
    tolerance : str
        For each measurement, or once for all, how far a person may be from a size's centre, either way.
    step : str
        For each measurement, or once for all, what the centres are multiples of. By default a round number.
    target : float
        In place of -k, the share of people to fit, such as 0.9.
    keep_odd : bool
        Take values that look like another unit, or like a code such as 0 or 999, as real.
    """

    columns: str | None = None
    tolerance: str | None = None
    step: str | None = None
    target: float | None = None
    keep_odd: bool = False


@dataclass(frozen=True, kw_only=True)
class SizeOptions(RunOptions, FileOptions, ChartOptions):
    k: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.columns or self.tolerance is None:
            raise InputError(
                "Name the measurements and their tolerances, as in --columns chest,waist --tolerance 4,5.",
                "请指定测量项目及其容差，例如 --columns 胸围,腰围 --tolerance 4,5。",
            )
        self.lengths("tolerance")
        if self.step is not None:
            self.lengths("step")
        check_number("k", self.k, 1, MOST_SIZES, whole=True)
        check_number("target", self.target, 0.01, 1)
        if self.k and self.target:
            raise InputError("Give -k or --target, not both.", "-k 和 --target 只能指定一个。")

    def lengths(self, option: str) -> list[tuple[float, str]]:
        """Return the numbers in an option, each with its unit if it has one."""
        parts = re.split("[,、;]", unicodedata.normalize("NFKC", getattr(self, option)).lower())
        pattern = rf"\s*±?\s*((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d\d?)?)\s*({'|'.join(MILLIMETRES)}|)\s*"
        found = [match for part in parts if (match := re.fullmatch(pattern, part)) and float(match[1])]
        if len(found) < len(parts):
            raise InputError(
                f"{flag(option)} takes numbers above 0 between commas, such as 4,2.5 or 4cm,1in.",
                f"{flag(option)} 需要用逗号分隔的正数，例如 4,2.5 或 4cm,25mm。",
            )
        return [(float(match[1]), match[2]) for match in found]
