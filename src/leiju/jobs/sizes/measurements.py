"""Read the measurements, and catch those that are in the wrong unit or are no measurements at all."""

import re
import unicodedata
from dataclasses import fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column, find_columns
from leiju.features.codes import find_codes
from leiju.files.kinds import read_columns
from leiju.files.options import FileOptions, ReadOptions
from leiju.files.table import Table
from leiju.jobs.settings import flag
from leiju.jobs.sizes.options import MILLIMETRES, MOST_MEASUREMENTS, SizeOptions
from leiju.jobs.sizes.search import Floats
from leiju.notes import InputError, Note, count, listing

_UNIT = re.compile(rf"(?:[\W_]|(?<=[^\0-\x7f毫厘]))({'|'.join(MILLIMETRES)})\W*$")
_FACTORS = (2.54, 10, 25.4, 39.37, 100, 1000)
_WIDEST, _GAP = 50, 1.3


class Measurements(NamedTuple):
    """`people` has NaN for each gap, and for each value that is `odd`. `warnings` belong in the headline."""

    columns: list[Column]
    units: list[str]
    people: Floats
    odd: NDArray[np.bool_]
    tolerances: Floats
    steps: Floats
    warnings: list[Note]


def read_measurements(table: Table, options: SizeOptions) -> Measurements:
    names = find_columns(options.columns, table.names)
    if not 0 < len(names) <= MOST_MEASUREMENTS:
        raise InputError(
            f"--columns takes 1 to {MOST_MEASUREMENTS} measurements.",
            f"--columns 需要 1 到 {MOST_MEASUREMENTS} 个测量项目。",
        )
    reading = {field.name: getattr(options, field.name) for field in fields(FileOptions)}
    own = Table(names, [table.cells[table.names.index(name)] for name in names], table.lines, marks=table.marks)
    if not reading["decimal"] and any(column.doubt for column in read_columns(own, ReadOptions(**reading))):
        own = table  # The other columns may settle the decimal mark.
    read = {column.name: column for column in read_columns(own, ReadOptions(**reading, number=options.columns))}
    columns = [_checked(read[name]) for name in names]
    units = [_unit(column) for column in columns]
    tolerances = _lengths("tolerance", options, columns, units)
    steps = _lengths("step", options, columns, units) if options.step else _round_steps(tolerances)
    if ((steps > 2 * tolerances) | (steps < tolerances / 50)).any():
        raise InputError(
            "--step must be from a fiftieth of the tolerance to twice the tolerance.",
            "--step 必须在容差的 1/50 到 2 倍之间。",
        )

    people = np.column_stack([column.values for column in columns])
    odd = np.column_stack([_odd(*own) for own in zip(people.T, find_codes(columns), strict=True)]) & (
        not options.keep_odd
    )
    people[odd] = np.nan
    if np.isfinite(people).all(axis=1).sum() < 2:
        raise InputError("Fewer than 2 people have all the measurements.", "测量数据完整的人不足 2 个。")
    warnings = [note for own in zip(columns, people.T, tolerances, strict=True) for note in _doubt_tolerance(*own)]
    if odd.any():
        row, j = np.argwhere(odd)[0]
        value, number, line = columns[j].show_exactly(columns[j].values[row]), int(odd.sum()), table.lines[row]
        warnings.append(
            Note(
                f"Set aside {count(number, 'value')} that may be in another unit or no measurement, such as {value} "
                f'for "{names[j]}" in row {line} (--keep-odd).',
                f"有 {number:,} 个数值疑似单位有误或并非测量值，已按缺失处理，"
                f'例如第 {line} 行 "{names[j]}" 的 {value}（--keep-odd）。',
            )
        )
    return Measurements(columns, units, people, odd, tolerances, steps, warnings)


def _checked(column: Column) -> Column:
    if column.doubt:
        raise InputError(
            *(re.sub(", or use --ignore|，或用 --ignore 排除该列", "", text) for text in column.doubt.args)
        )
    if column.kind != "number" or not len(column.present):
        raise InputError(f'The column "{column.name}" holds no numbers.', f'"{column.name}" 列中没有数字。')
    return column


def _unit(column: Column) -> str:
    """Return the unit in a column's cells, or the length that ends its name."""
    named = _UNIT.search(unicodedata.normalize("NFKC", column.name).lower())
    return column.unit or (named[1] if named else "")


def _lengths(option: str, options: SizeOptions, columns: list[Column], units: list[str]) -> Floats:
    given = options.lengths(option)
    if len(given) not in (1, len(columns)):
        names = listing((column.name for column in columns), MOST_MEASUREMENTS)
        raise InputError(
            f"{flag(option)} has {len(given)} numbers. Give one for each of {names}, or one for all. "
            "Write decimals with a point.",
            f"{flag(option)} 有 {len(given)} 个数。请为 {names} 各给一个，或只给一个通用的数；小数请用小数点。",
        )
    lengths = []
    for (size, unit), column, own in zip(given * (len(columns) // len(given)), columns, units, strict=True):
        if unit and own not in MILLIMETRES:
            raise InputError(
                f'The table does not say in which unit of length "{column.name}" is. '
                f"Give {flag(option)} as a bare number in the column's unit.",
                f'表格没有注明 "{column.name}" 的长度单位。请按该列的单位给出 {flag(option)}，只写数字。',
            )
        lengths.append(float(f"{size * MILLIMETRES[unit] / MILLIMETRES[own]:.12g}") if unit else size)
    return np.array(lengths)


def _round_steps(tolerances: Floats) -> Floats:
    """Return the largest of 1, 2, 5, 10 and so on that goes six times into each tolerance."""
    rounds = np.array(
        [
            [float(f"{digit}e{int(np.floor(np.log10(t))) - shift}") for shift in (1, 0) for digit in (1, 2, 5)]
            for t in tolerances
        ]
    )
    return np.where(rounds * 6 <= tolerances[:, None] * (1 + 1e-9), rounds, 0).max(axis=1)


def _odd(values: Floats, codes: list[float]) -> NDArray[np.bool_]:
    """Find codes, impossible values, and far-off values that would be ordinary in another unit of length."""
    odd = np.isin(values, codes)
    present = _main_group(values[~np.isnan(values) & ~odd])
    middle = np.quantile(present, 0.5, method="lower")
    if middle <= 0 or len(present) < 5:
        return odd
    spread = max(1.48 * np.median(np.abs(present - middle)), middle / 50)
    far = np.abs(values - middle) > 4 * spread
    odd |= far & (values <= 0)
    # One person can be two or three times another's weight or waist, but not ten times.
    for factor in _FACTORS if spread < 0.13 * middle else _FACTORS[1:] if spread < 0.3 * middle else ():
        for converted in (values * factor, values / factor):
            odd |= far & (np.abs(converted - middle) < min(4 * spread, middle * (0.3 if factor < 3 else 0.7)))
    return odd


def _main_group(values: Floats) -> Floats:
    """Return the larger side of a wide gap, if there is one. Many values in a second unit would hide in the spread."""
    positive = np.sort(values[values > 0])
    if len(positive) < max(20, len(values) / 2):
        return values
    few = len(positive) // 10
    inner = positive[few - 1 : 1 - few]
    ratios = inner[1:] / inner[:-1]
    if ratios.max() < _GAP:
        return values
    lower, upper = np.split(positive, [few + ratios.argmax()])
    main = lower if len(lower) > len(upper) else upper
    return main if len(np.unique(main)) >= 5 else values


def _doubt_tolerance(column: Column, values: Floats, tolerance: float) -> list[Note]:
    low, high = np.nanquantile(values, [0.05, 0.95])
    ends, widths = (column.show(low), column.show(high)), (high - low) / (2 * tolerance)
    en = f'"{column.name}" mostly runs from {ends[0]} to {ends[1]}, and its tolerance is {tolerance:g}.'
    zh = f'"{column.name}" 大多在 {ends[0]} 到 {ends[1]} 之间，而容差是 {tolerance:g}。'
    if widths > _WIDEST:
        raise InputError(
            f"{en} Hardly anybody would be fitted. Give the column and its tolerance in one unit.",
            f"{zh}几乎没有人能合身。请统一该列与容差的单位。",
        )
    doubtful = widths > 12 or 0 < widths < 0.5
    return [Note(f"{en} Are both in the same unit?", f"{zh}两者的单位是否一致？")] if doubtful else []
