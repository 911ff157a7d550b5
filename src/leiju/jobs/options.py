"""The settings of the clustering job, shared by the function and the command. Nothing heavy is imported here."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Self

from leiju.features.options import FeatureOptions
from leiju.files.options import ReadOptions
from leiju.jobs.methods import METHODS, Method
from leiju.jobs.settings import RunOptions, check_choice
from leiju.notes import InputError

MOST_SEGMENTS = 200

_METRICS = ("euclidean", "sqeuclidean", "cosine", "manhattan", "chebyshev", "correlation")  # Means suit three.


@dataclass(frozen=True, kw_only=True)
class Options(ReadOptions, FeatureOptions, RunOptions):
    """Every setting of `leiju.cluster`."""

    k: int | None = None
    method: str = "auto"
    metric: str | None = None
    init: str | None = None
    device: str | None = None
    outliers: bool = False
    height: float | None = None

    def suited_to(self, only_categories: bool) -> Self:
        """Settle "auto": k-modes for a table of categories, unless an option needs k-means."""
        if self.method == "auto" and only_categories and not self.init and not self._unfit(METHODS["kmodes"]):
            return replace(self, method="kmodes")
        return self

    def _unfit(self, method: Method) -> list[str]:
        """Return the options that were given and that a method cannot honour."""
        names = {"metric", "init", "device", "outliers", "height"} - set(method.settings)
        names |= {"points": set(), "both": {"pca"}, "categories": {"pca", "weights", "number"}}[method.takes]
        return sorted(name for name in names if getattr(self, name) not in (None, False))

    @property
    def method_name(self) -> str:
        return "kmeans" if self.method == "auto" else self.method

    @property
    def chosen_method(self) -> Method:
        return METHODS[self.method_name]

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("method", self.method, ("auto", *METHODS))
        if self.k is not None and not (isinstance(self.k, Integral) and 2 <= self.k <= MOST_SEGMENTS):
            raise InputError(
                f"-k must be a whole number from 2 to {MOST_SEGMENTS}.", f"-k 必须是 2 到 {MOST_SEGMENTS} 之间的整数。"
            )
        if unfit := self._unfit(self.chosen_method):
            raise InputError(
                f"--{unfit[0]} does not apply to --method {self.method_name}.",
                f"--{unfit[0]} 不适用于 --method {self.method_name}。",
            )
        if self.height is not None and (self.k or not self.height > 0):
            raise InputError(
                "--height must be positive, and takes the place of -k.", "--height 必须为正数，且不能与 -k 同时使用。"
            )
        if self.metric not in (None, *_METRICS):
            raise InputError(
                f"--metric {self.metric} does not apply to prepared columns. Use one of {', '.join(_METRICS)}.",
                f"--metric {self.metric} 不适用于处理后的列。可选：{', '.join(_METRICS)}。",
            )
        if self.method_name == "kmeans" and self.metric not in (None, *_METRICS[:3]):
            raise InputError(
                f"Under --metric {self.metric} a mean is no centre. Add --method kmedoids.",
                f"在 --metric {self.metric} 下，平均值不能作为中心。请加上 --method kmedoids。",
            )
