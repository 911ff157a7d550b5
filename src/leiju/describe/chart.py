"""Lay the rows out on a plane, for the map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column
from leiju.describe.rows import members_of
from leiju.features.globe import in_degrees
from leiju.features.preparation import Points, Preparation, principal_axes
from leiju.features.steps import NumberStep
from leiju.notes import Language, Note, shorten

_POINTS = 4_000


def chart_rows(labels: NDArray[np.intp], generator: np.random.Generator) -> NDArray[np.intp]:
    """Choose the rows to draw: all of a small table, or else a sample in which no segment vanishes."""
    if len(labels) <= _POINTS:
        return np.arange(len(labels))
    groups = members_of(labels + 1)
    least = _POINTS // 10 // len(groups) + 1
    quotas = [max(len(rows) * _POINTS // len(labels), min(len(rows), least)) for rows in groups]
    return np.sort(
        np.concatenate([generator.choice(*pair, replace=False) for pair in zip(groups, quotas, strict=True)])
    )


def chart(
    columns: Sequence[Column],
    preparation: Preparation,
    features: Points,
    centres: NDArray[np.float64],
    labels: NDArray[np.intp],
    rows: NDArray[np.intp],
    lang: Language,
) -> list[dict[str, Any]]:
    """Return the two axes, each with its `title`, `kind`, and the `values` of the rows and of the `centres`.

    One or two columns of numbers are drawn as they are, and anything else by its first two principal components.
    """
    if preparation.on_globe:
        places = zip(columns, in_degrees(centres), strict=True)
        north, east = ((column.name, column.values[rows], means) for column, means in places)
        west = _western_edge(east[1])
        longitudes = (np.where(values < west, values + 360, values) for values in (east[1] % 360, east[2] % 360))
        shift = 360 * (west >= 180)
        return [
            _axis(east[0], "longitude", *(values - shift for values in longitudes)),
            _axis(north[0], "latitude", *north[1:]),
        ]
    if len(columns) > 2 or any(column.kind == "text" for column in columns):
        axes, shares = principal_axes(features[rows])
        return [
            _axis(
                _title(columns, preparation, axes[:, i], shares[i], lang),
                "pca",
                *(p @ axes[:, i] for p in (features[rows], centres)),
            )
            for i in (0, 1)
        ]
    result = []
    for column, step in zip(columns, preparation.steps, strict=True):
        present = ~np.isnan(column.values) & (labels >= 0)
        sums = np.bincount(labels[present], column.values[present], len(centres))
        with np.errstate(invalid="ignore"):
            means = sums / np.bincount(labels[present], minlength=len(centres))
        bent = isinstance(step, NumberStep) and step.knee is not None and column.present.min() > 0
        title = f"{column.name} ({column.unit})" if column.unit else column.name
        result.append(_axis(title, "log" if bent else column.kind, column.values[rows], means))
    if len(columns) == 1:  # A strip for each segment, with the rows fanned out evenly across it.
        fan = (rows * 0.618034 % 1 - 0.5) * 0.6
        result.append(
            _axis(Note("Segment", "组").say(lang), "strip", labels[rows] + fan, np.arange(len(centres)) * 1.0)
        )
    return result


def _western_edge(longitudes: NDArray[np.float64]) -> float:
    """Return where a map should begin, from 0 to 360: within the widest stretch that has no rows."""
    ordered = np.sort(longitudes % 360)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    return 180 if gaps.max() < 60 else ordered[gaps.argmax()] - 1e-6


def _axis(title: str, kind: str, values: NDArray[Any], centres: NDArray[Any]) -> dict[str, Any]:
    digits = 4 if kind in ("pca", "strip") else 12
    rounded = [[None if v != v else float(f"{v:.{digits}g}") for v in array.tolist()] for array in (values, centres)]
    return {"title": title, "kind": kind, "values": rounded[0], "centres": rounded[1]}


def _title(
    columns: Sequence[Column], preparation: Preparation, axis: NDArray[np.float64], share: float, lang: Language
) -> str:
    parts = np.array([axis[block] @ axis[block] for block in preparation.blocks]).round(6)
    names = [shorten(columns[j].name, 20) for j in np.argsort(-parts, kind="stable")[:2] if parts[j] > parts.max() / 4]
    return Note(f"Mainly {', '.join(names)} ({share:.0%})", f"主要是 {'、'.join(names)}（{share:.0%}）").say(lang)
