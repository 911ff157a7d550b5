"""The settings that override each step of the preparation."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class FeatureOptions:
    """Which columns count, and how much.

    Parameters
    ----------
    columns : str
        Cluster on these columns only, between commas. The others still describe the segments.
    ignore : str
        Do not cluster on these columns, between commas.
    scale : {"standard", "range", "none"}
        Divide numbers by their standard deviation, by their range, or leave them in their own units.
    weights : str
        How much columns count, such as Income=2,Age=0.5; or "equal" to switch the automatic weights off.
    pca : float
        Cluster on this many principal components, or on enough to keep this share of the variance if below 1.
    gaps : {"estimate", "mean", "skip"}
        Estimate a missing number from the row's other cells, use the column's mean, or give the row no cluster.
    keep_tails : bool
        Leave long tails and extreme values as they are.
    keep_codes : bool
        Take repeated far-off values, such as -200 or 999, as real numbers.
    """

    columns: str | None = None
    ignore: str | None = None
    scale: Literal["standard", "range", "none"] = "standard"
    weights: str | None = None
    pca: float | None = None
    gaps: Literal["estimate", "mean", "skip"] = "estimate"
    keep_tails: bool = False
    keep_codes: bool = False
