"""How each segment differs from the whole table, column by column and in the original units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column
from leiju.describe.rows import members_of

Labels = NDArray[np.intp]

_MOST_LEVELS = 12


@dataclass(frozen=True)
class Profile:
    """One quantity across the segments: a column of numbers, or the share of one `level` of a category.

    An effect is the segment's mean less the table's, in standard deviations. For numbers it is taken on ranks, so that
    a long tail cannot hide the difference between its low and its middling values.
    """

    column: Column
    level: str | None
    overall: float
    means: NDArray[np.float64]
    effects: NDArray[np.float64]
    medians: NDArray[np.float64] | None = None

    def direction(self, segment: int) -> int:
        """Return 1 or -1 if a segment is markedly above or below the table, by both its ranks and its mean."""
        effect = self.effects[segment]
        return int(np.sign(effect)) if abs(effect) >= 0.3 and effect * (self.means[segment] - self.overall) > 0 else 0

    def show(self, value: float) -> str:
        return self.column.show(value) if self.level is None else f"{value:.0%}"


def profile(columns: Sequence[Column], labels: Labels) -> list[Profile]:
    members = members_of(labels)
    profiles = []
    for column in columns:
        if len(column.present):
            profiles += _levels(column, labels) if column.kind == "text" else [_numbers(column, members)]
    return profiles


def traits(profiles: Sequence[Profile], segment: int) -> list[Profile]:
    """Return one profile for each column: for a category, that of the level in which the segment is richest."""
    best: dict[str, Profile] = {}
    for candidate in profiles:
        held = best.setdefault(candidate.column.name, candidate)
        if candidate.effects[segment] > held.effects[segment] + 1e-9:
            best[candidate.column.name] = candidate
    return list(best.values())


def variance_between(centres: NDArray[np.float64], sizes: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return each feature's share of the variance between the centres."""
    between = sizes @ (centres - sizes @ centres / sizes.sum()) ** 2
    return between / (between.sum() or 1)


def _numbers(column: Column, members: list[NDArray[np.intp]]) -> Profile:
    groups = [np.sort(values[~np.isnan(values)]) for values in (column.values[rows] for rows in members)]
    ordered = np.sort(column.present)
    knots = ordered[:: len(ordered) // 1000 + 1]
    ranks = [np.searchsorted(knots, group) + np.searchsorted(knots, group, "right") for group in groups]
    pooled = np.concatenate(ranks)
    centre, spread = pooled.mean(), pooled.std() or 1
    return Profile(
        column,
        level=None,
        overall=float(ordered.mean()),
        means=np.array([group.mean() if len(group) else np.nan for group in groups]),
        effects=np.array([(own.mean() - centre) / spread if len(own) else 0 for own in ranks]),
        medians=np.array([np.median(group) if len(group) else np.nan for group in groups]),
    )


def _levels(column: Column, labels: Labels) -> list[Profile]:
    present = ~np.isnan(column.values)
    counts = np.zeros((len(column.levels), labels.max() + 1))
    np.add.at(counts, (column.present.astype(np.intp), labels[present]), 1)
    shares, overall = counts / np.bincount(labels), counts.sum(axis=1) / len(labels)
    effects = (shares - overall[:, None]) / np.sqrt(overall * (1 - overall)).clip(0.2)[:, None]
    return [
        Profile(column, level, float(overall[i]), shares[i], effects[i])
        for i, level in enumerate(column.levels)
        if i < _MOST_LEVELS or (shares[i] > 0.5).any()
    ]
