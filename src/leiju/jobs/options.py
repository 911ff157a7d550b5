"""The settings of the clustering job, shared by the function and the command. Nothing heavy is imported here."""

from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Literal, Self

from leiju.features.options import FeatureOptions
from leiju.files.options import FileOptions, ReadOptions
from leiju.jobs.large.options import LargeOptions
from leiju.jobs.methods import METHODS, METRICS, MOST_ASKED, Method
from leiju.jobs.settings import RunOptions, Settings, check_choice, flag
from leiju.notes import InputError

_LEAST = {"min_samples": 1, "min_cluster_size": 2}
_ABOVE = {"height": 0, "eps": 0, "bandwidth": 0, "m": 1}


@dataclass(frozen=True, kw_only=True)
class MethodOptions:
    """Settings that only some methods take.

    Parameters
    ----------
    metric : str
        The distance: euclidean, cosine, manhattan, chebyshev or correlation; or haversine for latitude and longitude.
    init : str
        How k-means and its relatives start, such as random or farthest.
    device : str
        kmeans, fuzzy: cuda fits the final segments on a GPU.
    outliers : bool
        kmeans: keep far-off rows out of the segments, and give them the cluster -1.
    m : float
        fuzzy: above 1; the larger, the more evenly rows are shared. By default 2, or less if centres run together.
    height : float
        Linkages, divisive: cut the tree at this height instead of into k segments.
    split : {"diana", "bisecting"}
        divisive: how a group is split. By default diana; bisecting uses 2-means, and takes any number of rows.
    covariance : {"full", "tied", "diag", "spherical"}
        gmm, hmm: the shape of a segment. By default full if the rows are many enough, and else diag.
    eps : float or "auto"
        dbscan: the radius of a neighbourhood, in prepared units or, for places, kilometres. By default auto.
    min_samples : int
        dbscan, hdbscan: how many rows, itself included, a row's density is judged by.
    min_cluster_size : int
        hdbscan: the fewest rows in a segment. By default the square root of the number of rows.
    bandwidth : float
        meanshift: the radius over which the density is taken, in the units of --eps. By default the best of several.
    order : str
        hmm: the column that puts the rows in order of time. By default the order of the file.
    group : str
        hmm: the column that says whose sequence a row belongs to.
    """

    metric: str | None = None
    init: str | None = None
    device: str | None = None
    outliers: bool = False
    m: float | None = None
    height: float | None = None
    split: Literal["diana", "bisecting"] | None = None
    covariance: Literal["full", "tied", "diag", "spherical"] | None = None
    eps: float | Literal["auto"] | None = None
    min_samples: int | None = None
    min_cluster_size: int | None = None
    bandwidth: float | None = None
    order: str | None = None
    group: str | None = None


@dataclass(frozen=True, kw_only=True)
class Options(ReadOptions, FeatureOptions, RunOptions, MethodOptions, LargeOptions):
    """Every setting of `leiju.cluster`."""

    k: int | None = None
    method: str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("method", self.method, ("auto", *METHODS))
        self._check_numbers()
        if self.metric not in (None, "haversine", *METRICS):
            words = ", ".join([*METRICS, "haversine"])
            raise InputError(
                f"--metric {self.metric} does not apply to prepared columns. Use one of {words}.",
                f"--metric {self.metric} 不适用于处理后的列。可选：{words}。",
            )
        if self.height is not None and self.k:
            raise InputError("--height takes the place of -k.", "--height 不能与 -k 同时使用。")
        if self.method != "auto":
            self._check_method(self.method)
        elif self._asked() - {"k"}:
            self._check_method(self._implied())

    def _check_numbers(self) -> None:
        if self.k is not None and not (isinstance(self.k, Integral) and 2 <= self.k <= MOST_ASKED):
            raise InputError(
                f"-k must be a whole number from 2 to {MOST_ASKED}.", f"-k 必须是 2 到 {MOST_ASKED} 之间的整数。"
            )
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise InputError(
                    f"{flag(name)} must be a whole number from {least}.", f"{flag(name)} 必须是不小于 {least} 的整数。"
                )
        for name, floor in _ABOVE.items():
            value = None if name == "eps" and self.eps == "auto" else getattr(self, name)
            if value is not None and not (isinstance(value, Real) and floor < float(value) < 1e100):
                raise InputError(
                    f"{flag(name)} must be a number above {floor}.", f"{flag(name)} 必须是大于 {floor} 的数。"
                )

    def _check_method(self, name: str) -> None:
        if unfit := self._unfit(name):
            takers = [other for other, method in METHODS.items() if unfit[0] in method.settings]
            instead = " or ".join(map(flag, METHODS[name].settings[:1]))
            en, zh = (f" It is for {', '.join(takers)}.", f"它适用于 {'、'.join(takers)}。") if takers else ("", "")
            if unfit[0] == "k":
                en, zh = (
                    f" That finds the number by itself; {instead} steers it.",
                    f"该方法自行确定组数，可用 {instead} 调节。",
                )
            raise InputError(
                f"{flag(unfit[0])} does not apply to --method {name}.{en}",
                f"{flag(unfit[0])} 不适用于 --method {name}。{zh}",
            )
        if (name == "kmeans" or self.split == "bisecting") and self.distance not in METRICS[:3]:
            raise InputError(
                f"Under --metric {self.metric} a mean is no centre. Add --method kmedoids.",
                f"在 --metric {self.metric} 下，平均值不能作为中心。请加上 --method kmedoids。",
            )

    def _asked(self) -> set[str]:
        """Return the settings that were given, of those that not every method takes."""
        names = {"k", *(field.name for field in fields(MethodOptions))} - (
            {"metric"} if self.distance == "euclidean" else set()
        )
        return {name for name in names if getattr(self, name) not in (None, False)}

    def _unfit(self, name: str) -> list[str]:
        """Return the options that were given and that a method cannot honour."""
        method = METHODS[name]
        shaping = {"points": (), "both": ("pca", "metric"), "categories": ("pca", "metric", "weights", "number")}[
            method.takes
        ]
        return sorted(self._asked() - set(method.settings) | {option for option in shaping if getattr(self, option)})

    def _implied(self) -> str:
        """Return the first method that takes the settings that were given, or the most of them."""
        return min(METHODS, key=lambda name: (len(set(self._unfit(name)) - {"k"}), len(self._unfit(name))))

    def suited_to(self, only_categories: bool) -> Self:
        """Settle "auto" where a setting belongs to one method, or the table is all categories."""
        if self.method == "auto" and self._asked() - {"k"}:
            return replace(self, method=self._implied())
        if self.method == "auto" and only_categories and not self._unfit("kmodes"):
            return replace(self, method="kmodes")
        return self

    @property
    def distance(self) -> str:
        """The metric between prepared points. Places become points in space."""
        return "euclidean" if self.metric in (None, "haversine") else str(self.metric)

    @property
    def chosen_method(self) -> Method:
        return METHODS.get(self.method, METHODS["kmeans"])


@dataclass(frozen=True, kw_only=True)
class AssignOptions(FileOptions, Settings, LargeOptions):
    """Every setting for labelling a table with a saved model."""

    ignore: str | None = None
