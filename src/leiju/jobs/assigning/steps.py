"""The preparation as it stands in a model file."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from leiju.features.preparation import MOST_FEATURES, Preparation
from leiju.features.steps import AngleStep, CategoryStep, NumberStep, Step
from leiju.files.archive import Section
from leiju.files.expected import LARGEST_VALUE, Expected

_KINDS = {NumberStep: "number", CategoryStep: "category", AngleStep: "angle"}
_HEAVIEST, _TINY = 1e8, 1e-308


def preparation_contents(preparation: Preparation) -> dict[str, Any]:
    """The names of columns and levels are left to the list of columns, whose order the steps share."""
    steps = [
        {"kind": _KINDS[type(step)]}
        | {key: value for key, value in asdict(step).items() if key not in ("name", "levels")}
        for step in preparation.steps
    ]
    return {"steps": steps, "precision": preparation.precision, "components": preparation.components}


def restore_preparation(saved: Section, columns: Sequence[Expected]) -> Preparation:
    steps = [_step(part, column) for part, column in zip(saved.sections("steps", len(columns)), columns, strict=True)]
    angles = [step.angle for step in steps if isinstance(step, AngleStep)]
    width = sum(step.width for step in steps)
    saved.require("steps", 0 < width <= MOST_FEATURES)
    saved.require("steps", not angles or (len(steps) == 2 and angles == ["latitude", "longitude"]))
    precision = components = None
    if saved.has("precision"):
        precision = saved.floats("precision", [width, width], -1e4, 1e4)
        saved.require("precision", precision.diagonal().min() > 1e-9)
    if saved.has("components"):
        components = saved.floats("components", [width, None], -1.001, 1.001)
        saved.require("components", 0 < components.shape[1] <= width)
    return Preparation(steps, precision, components)


def _step(saved: Section, column: Expected) -> Step:
    kind = saved.text("kind", ["category"] if column.levels or column.kind == "text" else ["number", "angle"])
    if kind == "angle":
        return AngleStep(column.name, saved.text("angle", ["latitude", "longitude"]))
    weight = saved.number("weight", 0, _HEAVIEST)
    if kind == "category":
        shares = saved.numbers("shares", None, 0, 1)
        saved.require("shares", 0 < len(shares) <= len(column.levels))
        return CategoryStep(column.name, column.levels[: len(shares)], shares, weight)
    centre, origin = (saved.number(name, -LARGEST_VALUE, LARGEST_VALUE) for name in ("centre", "origin"))
    knee = saved.number("knee", _TINY, LARGEST_VALUE) if saved.has("knee") else None
    fence = saved.number("fence", 1, 1e6) if saved.has("fence") else None
    return NumberStep(column.name, centre, saved.number("spread", _TINY, LARGEST_VALUE), origin, knee, fence, weight)
