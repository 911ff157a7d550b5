"""The settings of the search for outliers. Nothing heavy is imported here."""

from dataclasses import dataclass

from leiju.files.options import ReadOptions
from leiju.jobs.ranges import check_number
from leiju.jobs.settings import RunOptions


@dataclass(frozen=True, kw_only=True)
class ScoreOptions:
    """Which columns count, and which rows are flagged.

    Parameters
    ----------
    columns : str
        Judge the rows by these columns only, between commas.
    ignore : str
        Do not judge them by these columns, between commas.
    top : int
        Flag this many rows, however ordinary. By default only those that stand out from all the rest, if any do.
    keep_codes : bool
        Take common far-off values, such as -200 or 999, as real numbers. Rare ones always are.
    """

    columns: str | None = None
    ignore: str | None = None
    top: int | None = None
    keep_codes: bool = False


@dataclass(frozen=True, kw_only=True)
class OutlierOptions(RunOptions, ReadOptions, ScoreOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("top", self.top, 1, 100_000, whole=True)
