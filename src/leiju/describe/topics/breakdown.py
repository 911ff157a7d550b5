"""How the groups differ in the other columns of the table."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column
from leiju.describe.profiles import Profile, profile
from leiju.features.options import FeatureOptions
from leiju.features.roles import assign_roles
from leiju.notes import InputError

_MOST_COLUMNS, _MOST_PERIODS, _MOST_GRADES = 12, 12, 7


def breakdown(columns: Sequence[Column], labels: NDArray[np.intp], count: int) -> list[dict[str, Any]]:
    """Give each level's share of each group, or a number's mean, for the columns that differ most between groups."""
    placed, tables = labels >= 0, []
    for column in columns:
        with suppress(InputError):  # Identifiers, constants and free text say nothing about a group.
            column = _by_period(column) if column.kind == "date" else assign_roles([column], FeatureOptions())[0].column
            if found := profile([_by_grade(column).take(placed)], labels[placed]):
                tables.append(found)
    tables.sort(key=lambda found: -max(np.abs(one.effects).max() for one in found))
    return [
        {"column": found[0].column.name, "measures": [_measure(one, count) for one in found]}
        for found in tables[:_MOST_COLUMNS]
    ]


def _measure(found: Profile, count: int) -> dict[str, Any]:
    return {
        "level": found.level,
        "overall": found.overall,
        "overall_shown": found.show(found.overall),
        "values": found.means,
        "shown": [found.show(value) for value in found.means],
        "effects": found.effects.round(3),
        "directions": [found.direction(group) for group in range(count)],
    }


def _with_levels(column: Column, keys: NDArray[Any]) -> Column:
    """Make a category of the keys of the cells that are present, with its levels in their own order."""
    levels, codes = np.unique(keys, return_inverse=True)
    values = column.values.copy()
    values[~np.isnan(values)] = codes
    names = [f"{level:g}" if isinstance(level, float) else str(level) for level in levels]
    return replace(column, kind="text", values=values, levels=names, unit="")


def _by_grade(column: Column) -> Column:
    """Stars and other short scales say more as shares than as a mean."""
    few = column.kind == "number" and len(np.unique(column.present)) <= _MOST_GRADES
    return _with_levels(column, column.present) if few else column


def _by_period(column: Column) -> Column:
    days = np.floor(column.present).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    quarters = months - (months.astype(np.int64) % 3).astype("timedelta64[M]")
    for periods in (days, months, quarters, days.astype("datetime64[Y]")):
        if 1 < len(np.unique(periods)) <= _MOST_PERIODS:
            found = _with_levels(column, periods)
            named = [f"{level[:4]} Q{int(level[5:]) // 3 + 1}" for level in found.levels if periods is quarters]
            return replace(found, levels=named or found.levels)
    return column
