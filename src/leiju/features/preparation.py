"""The fitted preparation: everything that turns the values of a row into a point."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column
from leiju.features.globe import in_space
from leiju.features.options import FeatureOptions
from leiju.features.roles import Role
from leiju.features.steps import AngleStep, CategoryStep, ColumnStep, NumberStep, Step, Vector, fit_category, fit_number
from leiju.features.weights import automatic_weights, given_weights
from leiju.notes import InputError, Note

Points = NDArray[np.floating]

_BLOCK = 2**15
_SAMPLE_CELLS = 2**22
MOST_FEATURES, _MOST_NUMBERS = 4_000, 400_000_000


@dataclass(frozen=True)
class Preparation:
    """Plain data, with no fitted object inside.

    `precision` is the inverse covariance of the unweighted features, from which gaps are estimated, and
    `components` the principal axes of the weighted ones. Either is None when it is not wanted.
    """

    steps: list[Step]
    precision: NDArray[np.float64] | None = None
    components: NDArray[np.float64] | None = None

    @property
    def blocks(self) -> list[slice]:
        """The features that belong to each column."""
        return [slice(*ends) for ends in pairwise([0, *accumulate(step.width for step in self.steps)])]

    @property
    def width(self) -> int:
        """The number of coordinates of a point."""
        return self.blocks[-1].stop if self.components is None else self.components.shape[1]

    @property
    def categorical(self) -> NDArray[np.bool_]:
        return np.array([isinstance(step, CategoryStep) for step in self.steps])

    @property
    def on_globe(self) -> bool:
        return isinstance(self.steps[0], AngleStep)

    def cells(self, features: Points) -> NDArray[np.float64]:
        """Return one value a column: a number's feature, or a category's position in its levels, -1 for a gap."""
        columns = [
            np.nan_to_num(step.decode(features[:, block]), nan=-1)
            if isinstance(step, CategoryStep)
            else features[:, block.start]
            for step, block in zip(self.steps, self.blocks, strict=True)
        ]
        return np.column_stack(columns).astype(float, copy=False)

    def encode(self, values: Sequence[Vector], fenced: bool = True) -> Points:
        """Return the weighted features of rows given as one array of values for each step."""
        if self.on_globe:
            return in_space(*values)
        steps = [step for step in self.steps if not isinstance(step, AngleStep)]
        weights = np.repeat([step.weight for step in self.steps], [step.width for step in self.steps])
        features = np.empty((len(values[0]), len(weights)), np.float32)
        for start in range(0, len(features), _BLOCK):
            rows = slice(start, start + _BLOCK)
            z = np.hstack([step.encode(own[rows], fenced) for step, own in zip(steps, values, strict=True)])
            features[rows] = self._fill_gaps(z) * weights
        return features

    def project(self, features: NDArray[Any]) -> NDArray[Any]:
        """Return the points that are clustered."""
        return features if self.components is None else features @ self.components.astype(np.float32)

    def _fill_gaps(self, z: NDArray[np.float64]) -> NDArray[np.float64]:
        """Put each missing number at its expected value given the rest of the row, by Gauss-Seidel sweeps."""
        gaps = np.isnan(z)
        z[gaps] = 0
        if self.precision is not None:
            holes = [(j, np.flatnonzero(gaps[:, j])) for j in np.flatnonzero(gaps.any(axis=0))]
            for _ in range(8):
                for j, rows in holes:
                    z[rows, j] -= z[rows].clip(-4, 4) @ self.precision[j] / self.precision[j, j]
        return z


def fit_preparation(roles: Sequence[Role], options: FeatureOptions) -> Preparation:
    """Fit the steps for the columns in use."""
    columns, height = [role.column for role in roles], len(roles[0].column.values)
    tame = options.scale != "none" and not options.keep_tails
    fitted = [fit_category(column) if column.kind == "text" else fit_number(column, tame) for column in columns]
    plain = Preparation(list(fitted))
    width = plain.blocks[-1].stop
    if width > MOST_FEATURES or width * height > _MOST_NUMBERS:
        raise InputError(
            f"The columns and their categories make {width:,} features, too many for this table. Use --columns.",
            f"各列及其类别共产生 {width:,} 个特征，数量过多。请用 --columns 选择部分列。",
        )
    size = max(_SAMPLE_CELLS // width, 5_000)
    rows = np.random.default_rng(0).choice(height, size, replace=False) if height > size else slice(None)
    sample = [column.values[rows] for column in columns]
    z = plain.encode(sample).astype(float)
    covariance = z.T @ z / len(z)

    given = given_weights(options.weights, [column.name for column in columns])
    discrete = np.array([is_discrete(column) for column in columns])
    weights = automatic_weights(covariance, plain.blocks, discrete, len(z))
    if options.scale != "standard":
        weights = _unequal_scales(fitted, sample, weights, options.scale)
        given = {s.name: given[s.name] * w for s, w in zip(fitted, weights, strict=True) if s.name in given}
    steps: list[Step] = [replace(s, weight=float(given.get(s.name, w))) for s, w in zip(fitted, weights, strict=True)]
    # The ridge keeps the estimates steady where columns repeat each other or rows are few.
    ridge = np.eye(width) * (0.02 + width / len(z))
    preparation = Preparation(steps, np.linalg.inv(covariance + ridge) if options.gaps == "estimate" else None)
    if options.pca is None:
        return preparation
    axes, shares = principal_axes(preparation.encode(sample))
    if not (0 < options.pca < 1 or options.pca in range(1, width + 1)):
        raise InputError(
            f"--pca takes a number of components from 1 to {width}, or a share between 0 and 1.",
            f"--pca 需要 1 到 {width} 之间的主成分个数，或 0 到 1 之间的方差比例。",
        )
    kept = int(options.pca) or int(np.searchsorted(shares.cumsum(), options.pca)) + 1
    return replace(preparation, components=axes[:, :kept])


def principal_axes(points: Points) -> tuple[NDArray[np.float64], Vector]:
    """Return the principal axes as columns, each with its largest entry positive, and their shares of the variance."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(points, rowvar=False)))
    variances, axes = variances[::-1].clip(0), axes[:, ::-1]
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(len(axes))]), variances / (variances.sum() or 1)


def is_discrete(column: Column) -> bool:
    """Tell whether a column is a category, or numbers on a few even steps such as a rating from 1 to 5."""
    if column.kind == "text":
        return True
    if len(np.unique(column.present[:1000])) > 7:
        return False
    steps = np.diff(np.unique(column.present))
    return 0 < len(steps) < min(7, len(column.values) / 4) and steps.max() < 2.5 * steps.min()


def _unequal_scales(steps: Sequence[ColumnStep], sample: Sequence[Vector], weights: Vector, scale: str) -> Vector:
    """Express range scaling, or none, as weights on standardised numbers. Categories keep their relative weight."""
    numbers = [j for j, step in enumerate(steps) if isinstance(step, NumberStep)]
    sizes = [
        step.spread if scale == "none" else 1 / (np.ptp(np.nan_to_num(step.encode(values))) or 1)
        for step, values in zip(steps, sample, strict=True)
        if isinstance(step, NumberStep)
    ]
    if numbers:
        weights[numbers] = sizes / np.sqrt(np.mean(np.square(sizes)))
    return weights


def explain(step: Step, column: Column, options: FeatureOptions) -> list[Note]:
    """Say what a step does to its column."""
    notes, gaps = [], np.isnan(column.values).any()
    if isinstance(step, AngleStep):
        en = f"Used as a {step.angle}, with distances in kilometres (--metric euclidean)."
        notes.append(
            Note(en, f"作为{'纬度' if step.angle == 'latitude' else '经度'}使用，距离以公里计（--metric euclidean）。")
        )
    elif isinstance(step, CategoryStep):
        notes.append(Note("Used as a category.", "作为类别使用。"))
        if len(column.levels) > step.width:
            notes.append(Note("Its rarest values count as one.", "最少见的几种取值合并为一类。"))
    else:
        if column.kind != "number":
            notes.append(Note("Turned into a number.", "已转换为数值。"))
        if step.knee is not None:
            notes.append(
                Note("Long tail: put on a log scale (--keep-tails).", "长尾分布，改用对数尺度（--keep-tails）。")
            )
        if step.fence and (np.abs(step.encode(column.present, fenced=False)) > step.fence).any():
            notes.append(Note("Extreme values were pulled in (--keep-tails).", "极端值已收拢（--keep-tails）。"))
        scaling = {
            "standard": Note("Standardised (--scale).", "已标准化（--scale）。"),
            "range": Note("Scaled by its range.", "按极差缩放。"),
            "none": Note("Left in its own unit.", "保留原单位。"),
        }
        notes.append(scaling[options.scale])
    if gaps:
        if options.gaps == "skip":
            how = Note("leave their rows without a cluster", "所在的行不参与分组")
        elif isinstance(step, CategoryStep) or options.gaps == "mean":
            how = Note("taken as average", "按平均水平处理")
        else:
            how = Note("estimated from the rest of the row", "根据同一行的其他列估计")
        notes.append(Note(f"Gaps {how.en} (--gaps).", f"缺失值{how.zh}（--gaps）。"))
    return notes
