"""Settle what each column of a table is for in the clustering job."""

from dataclasses import replace
from typing import NamedTuple

from leiju.columns import Column, find_columns
from leiju.features.globe import impossible, named_angles
from leiju.features.options import FeatureOptions
from leiju.features.preparation import fit_preparation, is_discrete
from leiju.features.roles import Role, as_labels, assign_roles
from leiju.features.weights import given_weights
from leiju.files.expected import Expected
from leiju.files.kinds import category_column, read_columns
from leiju.files.table import Table, text_of
from leiju.jobs.options import Options
from leiju.jobs.result import ADDED_COLUMNS, is_added
from leiju.jobs.settings import flag
from leiju.notes import InputError, Note, listing

_IDLE = 0.3  # A weight that stands for a tenth of a column's variance.
_SHAPING = {"weights": None, "pca": None, "scale": "standard"}


class Cast(NamedTuple):
    """Every column's part, and the options with the method settled as far as the columns settle it.

    `used` are those that make the points, in their order, and `expected` says how each was read. On the globe they are
    a latitude and a longitude. `times` and `groups` put the rows into sequences.
    """

    options: Options
    roles: list[Role]
    used: list[Role]
    expected: list[Expected]
    on_globe: bool
    times: Column | None
    groups: Column | None


def cast(table: Table, options: Options) -> Cast:
    if len(table.lines) < 3:
        raise InputError("Clustering needs at least 3 data rows.", "聚类至少需要 3 行数据。")
    read = {column.name: column for column in read_columns(table, options)}
    order, group = (_one(name, getattr(options, name), table) for name in ("order", "group"))
    if order and order == group:
        raise InputError("--order and --group must name different columns.", "--order 和 --group 不能是同一列。")
    times = _times(read[order]) if order else None
    groups = category_column(group, text_of(table.cells[table.names.index(group)])) if group else None
    aside = {order: Note("Gives the order of the rows (--order).", "决定各行的先后顺序（--order）。")}
    aside[group] = Note("Parts the rows into sequences (--group).", "把各行分成不同的序列（--group）。")
    if set(ADDED_COLUMNS) <= set(table.names) and not options.columns:
        earlier = Note("Left out: added by an earlier run (--columns).", "未使用：此前运行时添加的列（--columns）。")
        aside = dict.fromkeys(filter(is_added, table.names), earlier) | aside

    numbers = find_columns(options.number, table.names)
    roles = assign_roles(list(read.values()), options, numbers, aside)
    if angles := _angles([read[role.column.name] for role in roles if role.used], options, table):
        only = Note("Left out: the rows are clustered by place.", "未使用：本次只按位置聚类。")
        own = {column.name: Role(column, True, True, [], column.notes) for column in angles}
        roles = [
            own.get(r.column.name) or (replace(r, used=False, notes=[*r.notes, only]) if r.used else r) for r in roles
        ]
    options = options.suited_to(only_categories=all(role.column.kind == "text" for role in roles if role.used))
    if options.chosen_method.takes == "categories":
        roles = [as_labels(role) if role.used else role for role in roles]
    if not angles and not options.chosen_method.compact:
        roles = _without_idle(roles, options)
    used = list(own.values()) if angles else [role for role in roles if role.used]
    expected = [Expected.of(read[role.column.name], role.column, role.codes) for role in used]
    return Cast(options, roles, used, expected, bool(angles), times, groups)


def _without_idle(roles: list[Role], options: Options) -> list[Role]:
    """Leave out the categories and ratings that go with no other column.

    However lightly they are weighted, the ground between their levels is empty, so a method that follows the density
    would cut every segment along them.
    """
    used = [role for role in roles if role.used]
    weights = {step.name: step.weight for step in fit_preparation(used, FeatureOptions()).steps}
    given = given_weights(options.weights, list(weights))
    idle = {r.column.name for r in used if is_discrete(r.column) and weights[r.column.name] < _IDLE} - set(given)
    why = Note(
        "Left out: it goes with no other column, and this method would split every segment by it (--weights).",
        "未使用：该列与其他列无关，而这种方法会按它把每一组都拆开（--weights）。",
    )
    return [replace(r, used=False, notes=[*r.notes, why]) if r.column.name in idle else r for r in roles]


def _one(option: str, value: str | None, table: Table) -> str | None:
    names = find_columns(value, table.names)
    if value is not None and len(names) != 1:
        raise InputError(f"{flag(option)} takes one column.", f"{flag(option)} 只能指定一列。")
    return names[0] if names else None


def _times(column: Column) -> Column:
    if column.doubt:
        raise column.doubt
    if column.kind == "text":
        examples = listing(column.levels, 3)
        raise InputError(
            f'--order needs dates, times or numbers, but "{column.name}" has {examples or "none"}. '
            "If they are numbers, add --number.",
            f'--order 需要日期、时间或数字，而 "{column.name}" 列是 {examples or "空的"}。'
            "如果确是数字，请加 --number。",
        )
    return column


def _angles(used: list[Column], options: Options, table: Table) -> list[Column] | None:
    """Return the latitude and the longitude if the rows are to be clustered by place.

    That is so under --metric haversine, and unasked if the table has nothing else to go by.
    """
    shaping = [name for name, default in _SHAPING.items() if getattr(options, name) != default]
    angles = named_angles(used)
    if options.metric != "haversine":
        plain = not options.metric and not shaping and options.chosen_method.takes == "points"
        return angles if plain and angles and len(used) == 2 and not impossible(angles) else None
    if shaping:
        raise InputError(
            f"--{shaping[0]} does not apply to --metric haversine.", f"--{shaping[0]} 不适用于 --metric haversine。"
        )
    if not angles and len(used) == 2 and all(column.kind == "number" for column in used):
        names = find_columns(options.columns, table.names) or table.names
        angles = sorted(used, key=lambda column: names.index(column.name))
    if not angles:
        raise InputError(
            "--metric haversine needs a latitude and a longitude in degrees. Name them, in that order, with --columns.",
            "--metric haversine 需要以度为单位的纬度和经度，请用 --columns 按此顺序指定这两列。",
        )
    if error := impossible(angles):
        raise error
    return angles
