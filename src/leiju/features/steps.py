"""How one column becomes centred features of about unit variance. Each step is plain data."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column

Vector = NDArray[np.float64]

FENCE = 4.0
"""Numbers are held within this many standard deviations, so that a typing error cannot claim a cluster."""

_SKEW = 1.5
_RARE = 0.01


@dataclass(frozen=True)
class NumberStep:
    """z = (bend(x) - centre) / spread, where bend(x) = asinh((x - origin) / knee) if there is a knee, and else x.

    The bend is straight up to the knee and logarithmic beyond it. Every constant is a statistic of the column, so
    the result is the same in any unit.
    """

    name: str
    centre: float = 0.0
    spread: float = 1.0
    origin: float = 0.0
    knee: float | None = None
    fence: float | None = None
    weight: float = 1.0

    @property
    def width(self) -> int:
        return 1

    def encode(self, values: Vector, fenced: bool = True) -> NDArray[np.float64]:
        with np.errstate(over="ignore"):
            bent = values if self.knee is None else np.arcsinh((values - self.origin) / self.knee)
            z = (bent - self.centre) / self.spread
        limit = self.fence if fenced and self.fence else 1e6
        return z.clip(-limit, limit)[:, None]


@dataclass(frozen=True)
class CategoryStep:
    """One feature for each common level, less the level's share. A gap stands at the mean, and so counts for nothing.

    The features are scaled to a total variance of 1, but never stretched beyond an even two-way split: a rare flag
    stays small instead of turning its few rows into outliers.
    """

    name: str
    levels: list[str]
    shares: list[float]
    weight: float = 1.0

    @property
    def width(self) -> int:
        return len(self.levels)

    @property
    def stretch(self) -> float:
        return max(sum(share * (1 - share) for share in self.shares), 0.5) ** -0.5

    def encode(self, values: Vector, fenced: bool = True) -> NDArray[np.float64]:
        """Encode positions in `levels`; a position past their end is a rare level."""
        shares = np.array(self.shares)
        table = np.vstack([np.eye(self.width + 1, self.width) - shares, np.zeros(self.width)])
        table *= self.stretch
        return table[np.where(np.isnan(values), -1, np.minimum(values, self.width)).astype(np.intp)]

    def decode(self, features: NDArray[np.floating]) -> Vector:
        """Return the positions again. Only a row's own level is positive, and a gap has no negative one."""
        positions = np.where(features.max(axis=1) > 0, features.argmax(axis=1), self.width)
        return np.where(features.any(axis=1), positions, np.nan)


@dataclass(frozen=True)
class AngleStep:
    """Degrees of latitude or longitude. The two make a place: see `leiju.features.globe`."""

    name: str
    angle: Literal["latitude", "longitude"]

    @property
    def width(self) -> int:
        """The latitude answers for a place's height over the equator's plane, and the longitude for the rest."""
        return 1 if self.angle == "latitude" else 2

    @property
    def weight(self) -> float:
        return 1.0


ColumnStep = NumberStep | CategoryStep
Step = ColumnStep | AngleStep


def fit_category(column: Column) -> CategoryStep:
    counts = np.bincount(column.present.astype(np.intp))
    shares = counts / counts.sum()
    common = max(2, int(np.sum(shares >= _RARE)), min(len(shares), 10))
    return CategoryStep(column.name, list(column.levels[:common]), shares[:common].tolist())


def fit_number(column: Column, tame: bool) -> NumberStep:
    values = np.sort(column.present)
    step = NumberStep(column.name)
    if tame:
        # The mean and the spread are taken with the outer 1% pulled in, or one wild value would flatten the rest.
        trim = max(1, len(values) // 100)
        if len(values) >= 20 and values[trim] < values[-trim - 1]:
            values = values.clip(values[trim], values[-trim - 1])
        step = replace(step, fence=FENCE)
        if column.kind == "number" and _has_long_tail(values):
            excess = values[values > values[0]] - values[0]
            origin, knee = float(values[0]), float(np.quantile(excess, 0.25))
            step, values = replace(step, origin=origin, knee=knee), np.arcsinh((values - origin) / knee)
    return replace(step, centre=float(values.mean()), spread=float(values.std()) or 1.0)


def _has_long_tail(values: Vector) -> bool:
    """Tell whether sorted values trail off to the right. A tight group that lies apart is a cluster, not a tail."""
    z = (values - values.mean()) / (values.std() or 1.0)
    if len(z) < 20 or np.mean(z * z * z) < _SKEW or np.count_nonzero(np.diff(z)) < 10:
        return False
    body = z[: -max(5, len(z) // 30) + 1]
    breaks = np.flatnonzero(np.diff(body) > (z[-1] - z[0]) / 5)
    return not len(breaks) or z[breaks[-1] + 1 :].std() > 2 * z[: breaks[0] + 1].std()
