"""A short rule that picks out a segment, such as "Income ≥ 70 and Spending < 40", and how well it does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column
from leiju.notes import Language, shorten

Mask = NDArray[np.bool_]

_MOST_CONDITIONS = 3
_WORTH = 0.015  # What a further condition must add to the F1 score.
_SAMPLE = 10_000


class Condition(NamedTuple):
    """low ≤ value < high, or, for a category, one of `levels`. A gap meets no condition."""

    column: Column
    low: float = -np.inf
    high: float = np.inf
    levels: tuple[int, ...] = ()

    def holds(self, values: NDArray[np.float64]) -> Mask:
        return np.isin(values, self.levels) if self.levels else (values >= self.low) & (values < self.high)

    def say(self, lang: Language) -> str:
        name = shorten(self.column.name, 48)
        if self.levels:
            return f"{name} = " + (" 或 " if lang == "zh" else " or ").join(
                shorten(self.column.show(i)) for i in self.levels
            )
        low, high = (self._bound(value) for value in (self.low, self.high))
        return f"{low} ≤ {name} < {high}" if low and high else f"{name} ≥ {low}" if low else f"{name} < {high}"

    def _bound(self, value: float) -> str:
        if np.isinf(value):
            return ""
        return self.column.show_exactly(value) if self.column.kind == "number" else self.column.show(value)


@dataclass(frozen=True)
class Rule:
    """Of the rows that meet the rule, `precision` are in the segment; of the segment, `recall` meet the rule."""

    text: str
    precision: float
    recall: float


def find_rule(columns: Sequence[Column], inside: Mask, lang: Language) -> Rule | None:
    """Search a sample for the box with the best F1 score, then score it on all rows."""
    members, others = np.flatnonzero(inside), np.flatnonzero(~inside)
    strides = [len(rows) // _SAMPLE + 1 for rows in (members, others)]
    rows = np.concatenate([members[:: strides[0]], others[:: strides[1]]])
    hits, misses = inside[rows] * float(strides[0]), ~inside[rows] * float(strides[1])
    searches = [_Search(column, column.values[rows], hits, misses) for column in columns]

    box: dict[_Search, Condition] = {}

    def refit(search: _Search) -> tuple[float, Condition | None]:
        within = np.ones(len(rows), bool)
        for other, condition in box.items():
            within &= other is search or condition.holds(other.values)
        return search.best(within)

    score = 0.0
    for _ in range(min(_MOST_CONDITIONS, len(searches))):
        search, (gained, condition) = max(((s, refit(s)) for s in searches if s not in box), key=lambda x: x[1][0])
        if condition is None or gained < score + _WORTH:
            break
        box[search] = condition
        for search in box:  # With the new condition in place, the earlier ones may no longer be the best.
            score, condition = refit(search)
            box[search] = condition or box[search]
    if not box:
        return None
    met = np.logical_and.reduce([condition.holds(condition.column.values) for condition in box.values()])
    right = np.count_nonzero(met & inside)
    text = (" 且 " if lang == "zh" else " and ").join(condition.say(lang) for condition in box.values())
    return Rule(text, right / np.count_nonzero(met), right / len(members))


class _Search:
    """One column cut into bins at round numbers, so that every interval can be scored from running sums."""

    def __init__(
        self, column: Column, values: NDArray[np.float64], hits: NDArray[np.float64], misses: NDArray[np.float64]
    ) -> None:
        self.column, self.values, self.hits, self.misses = column, values, hits, misses
        self.present = ~np.isnan(values)
        if column.kind == "text":
            self.bins, self.size = np.nan_to_num(values).astype(np.intp), len(column.levels)
        else:
            self.edges = np.concatenate([[-np.inf], _round_cuts(column, values[self.present]), [np.inf]])
            self.bins, self.size = np.searchsorted(self.edges, values, "right") - 1, len(self.edges) - 1

    def best(self, within: Mask) -> tuple[float, Condition | None]:
        within = within & self.present
        hits, misses = (np.bincount(self.bins[within], w[within], self.size) for w in (self.hits, self.misses))
        if not hits.any():
            return 0.0, None
        if self.column.kind == "text":
            order = np.argsort(-hits / (hits + misses).clip(1), kind="stable")[:3]
            scores = self._f1(hits[order].cumsum(), misses[order].cumsum())
            return scores.max(), Condition(self.column, levels=tuple(order[: scores.argmax() + 1].tolist()))
        low, high = np.triu_indices(self.size + 1, 1)
        hits, misses = np.append(0, hits.cumsum()), np.append(0, misses.cumsum())
        scores = self._f1(hits[high] - hits[low], misses[high] - misses[low])
        bounds = (low > 0).astype(int) + (high < self.size)
        # Of equally good intervals the tightest says most about the segment.
        i = np.where(bounds > 0, scores - _WORTH * bounds - 1e-9 * (high - low), -1).argmax()
        return (scores[i], Condition(self.column, self.edges[low[i]], self.edges[high[i]])) if bounds[i] else (0, None)

    def _f1(self, hits: NDArray[Any], misses: NDArray[Any]) -> NDArray[np.float64]:
        return 2 * hits / (hits + misses + self.hits.sum())


def _round_cuts(column: Column, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return, between each two neighbouring quantiles, a round number above the lower one, near their middle."""
    if not len(values):
        return values
    marks = np.unique(np.quantile(values, np.linspace(0, 1, 81), method="lower"))
    if column.kind != "number":
        per_unit = 1 if column.kind == "date" else 4
        return np.unique(np.floor(marks[1:] * per_unit) / per_unit)
    low, high = marks[:-1], marks[1:]
    unit = 10 ** np.floor(np.log10(high - low))
    cuts = np.floor(high / unit) * unit
    for step in (unit, 5 * unit, 10 * unit):
        rounder = np.round((low + high) / 2 / step) * step
        cuts = np.where((low + unit / 100 < rounder) & (rounder <= high), rounder, cuts)
    return np.unique([float(f"{cut:.15g}") for cut in cuts])
