"""Put the columns on one footing without taming them: a wild value stays as far out as it is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from leiju.columns import Column
from leiju.features.preparation import Preparation
from leiju.features.steps import NumberStep, Vector, fit_category
from leiju.files.table import check_size
from leiju.notes import InputError

Matrix = NDArray[np.floating]

MOST_FEATURES = 2_000

_LEVELS = np.linspace(0.04, 0.96, 47)
_NORMAL = ndtri(_LEVELS)


class Texture(NamedTuple):
    """The spread below which each feature tells nothing, which are levels, and where among those each column starts."""

    grain: Vector
    coded: NDArray[np.bool_]
    starts: NDArray[np.intp]


class Points(NamedTuple):
    """The rows as features, with 0 for each of the `gaps`."""

    values: Matrix
    gaps: NDArray[np.bool_]
    texture: Texture
    preparation: Preparation


def as_points(columns: Sequence[Column], sample: NDArray[np.intp]) -> Points:
    """Encode the columns, on scales taken from the `sample` of rows."""
    parts = [column.take(sample) for column in columns]
    parts = [part if len(np.unique(part.present)) > 1 else whole for part, whole in zip(parts, columns, strict=True)]
    steps = [
        fit_category(whole) if whole.kind == "text" else _fit_number(part)
        for part, whole in zip(parts, columns, strict=True)
    ]
    preparation, widths = Preparation(list(steps)), [step.width for step in steps]
    if sum(widths) > MOST_FEATURES:
        raise InputError(
            f"The columns and their categories make {sum(widths):,} features, and the limit is {MOST_FEATURES:,}. "
            "Use --columns.",
            f"各列及其类别共产生 {sum(widths):,} 个特征，超过 {MOST_FEATURES:,} 个的上限。请用 --columns 选择部分列。",
        )
    check_size(len(columns[0].values), sum(widths))
    grain = [
        _grain(step.encode(part.present)[:, 0]) if isinstance(step, NumberStep) else 0.12
        for step, part in zip(steps, parts, strict=True)
    ]
    gaps = np.column_stack([np.isnan(column.values) for column in columns]).repeat(widths, axis=1)
    coded = preparation.categorical
    texture = Texture(np.repeat(grain, widths), coded.repeat(widths), np.cumsum([0, *np.array(widths)[coded]])[:-1])
    return Points(preparation.encode([column.values for column in columns]), gaps, texture, preparation)


def _fit_number(column: Column) -> NumberStep:
    values = np.sort(column.present)
    origin, knee = _bend(values) if column.kind == "number" else (0.0, None)
    bent = NumberStep(column.name, origin=origin, knee=knee)
    values = values if knee is None else bent.encode(values)[:, 0]
    low, centre, high = np.quantile(values, [0.05, 0.5, 0.95], method="nearest")
    # Where nearly all values are equal, the spread is that of the few others.
    others = np.abs(values[values != centre] - centre)
    spread = max(values.clip(low, high).std() * 1.1, np.quantile(others, 0.25) / 2 if len(others) else 0) or 1.0
    return NumberStep(column.name, float(centre), float(spread), origin, knee)


def _bend(values: Vector) -> tuple[float, float | None]:
    """Return the origin and the knee of a log scale, if the bulk of some sorted values is far nearer to normal on it.

    Only the middle 92% have a say, so that the outliers do not earn the scale that would hide them.
    """
    for end in values[[0, -1]]:  # Many zeros, and amounts in the other rows.
        if (values == end).mean() > 0.1:
            values = values[values != end]
    if len(values) < 20 or len(np.unique(bulk := np.quantile(values, _LEVELS, method="nearest"))) < 6:
        return 0.0, None
    low, middle, high = bulk[0], bulk[len(bulk) // 2], bulk[-1]
    ends = [(low, middle - low, -1), (high, high - middle, 1)]
    options = [(end + side * reach * out, reach * 0.2) for end, reach, side in ends for out in (0.1, 0.4, 1)]
    options += [(middle, (bulk[35] - bulk[11]) * share) for share in (0.3, 0.7)]
    options = [(origin, knee) for origin, knee in options if knee > 0]
    if not options:
        return 0.0, None
    faults = [_crookedness(np.arcsinh((bulk - origin) / knee)) for origin, knee in options]
    origin, knee = options[np.argmin(faults)]
    straighter = _crookedness(bulk) > max(3 * min(faults), 0.006 + 4 / len(values))
    # Groups of unequal size also make a column lopsided, but they leave thin stretches between them.
    slopes = np.diff(np.arcsinh((bulk[1::4] - origin) / knee)) / np.diff(_NORMAL[1::4])
    smooth = slopes.max() < np.median(slopes) * (1.3 + 12 / np.sqrt(len(values)) + 2 * _crookedness(bulk) ** 2)
    steepness = np.diff(bulk[::5]) / np.diff(_NORMAL[::5])
    trailing = max(steepness[0], steepness[-1]) > 0.8 * steepness.max()
    # Nor has a lopsided column a normal tail on its short side, which the scale would stretch.
    tip = [0.01, 0.06] if origin < middle else [0.99, 0.94]
    stretched = np.diff(np.arcsinh((np.quantile(values, tip) - origin) / knee)) / np.diff(ndtri(tip))
    blunt = stretched < np.median(slopes) * (1.4 + 8 / np.sqrt(len(values))) or _crookedness(bulk) > 0.25
    return (float(origin), float(knee)) if straighter and smooth and trailing and blunt else (0.0, None)


def _crookedness(quantiles: Vector) -> float:
    """How far a normal probability plot is from a line."""
    return 1 - np.corrcoef((quantiles - quantiles[0]) / np.ptp(quantiles), _NORMAL)[0, 1] ** 2


def _grain(z: Vector) -> float:
    """Rounded numbers, and those that pile up on one value, must not make a group look infinitely thin."""
    distinct, counts = np.unique(z, return_counts=True)
    step = float(np.median(np.diff(distinct))) if len(distinct) > 1 else 1.0
    piled = (counts.max() - 1) / len(z)
    return float(np.clip(max(0.4 * step * (len(distinct) < len(z) / 2), 0.5 * piled), 0.01, 0.5))
