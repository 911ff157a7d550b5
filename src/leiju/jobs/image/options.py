"""The settings of the picture job. Nothing heavy is imported here."""

from dataclasses import dataclass
from typing import Literal

from leiju.jobs.ranges import check_number
from leiju.jobs.settings import RunOptions
from leiju.notes import InputError

FILES = ("image.png", "mask.png", "palette.png")
MOST_COLOURS = 256


@dataclass(frozen=True, kw_only=True)
class SegmentOptions:
    """How pixels are grouped.

    Parameters
    ----------
    method : {"kmeans", "meanshift"}
        k-means finds -k colours. Mean shift finds as many as stand out.
    position : float
        How much a pixel's place counts. At 1, the picture's longer side counts as much as black against white.
    bandwidth : float
        For mean shift, the radius of a colour, in ΔE. By default 12.
    """

    method: Literal["kmeans", "meanshift"] = "kmeans"
    position: float = 0
    bandwidth: float | None = None


@dataclass(frozen=True, kw_only=True)
class ImageOptions(RunOptions, SegmentOptions):
    k: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("k", self.k, 1, MOST_COLOURS, whole=True)
        check_number("position", self.position, 0, 100)
        check_number("bandwidth", self.bandwidth, 1, 200)
        if self.method == "meanshift" and self.k is not None:
            raise InputError(
                "Mean shift finds the number of colours itself. In place of -k, give --bandwidth.",
                "均值漂移会自行确定颜色数量，请用 --bandwidth 代替 -k。",
            )
        if self.method == "kmeans" and self.bandwidth is not None:
            raise InputError("--bandwidth needs --method meanshift.", "--bandwidth 需要与 --method meanshift 同用。")
