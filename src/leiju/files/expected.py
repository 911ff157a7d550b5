"""Read a column as an earlier file's column was read, however this file spells it and however few rows it has."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column, Kind, fold
from leiju.files.archive import Section
from leiju.files.dates import ORDERS, read_dates, read_time
from leiju.files.kinds import SERIAL_1970, factorise, number_column, order_notes, unread
from leiju.files.numbers import Mark, Numbers, is_gap, read_plain, split_unit
from leiju.files.options import FileOptions
from leiju.files.table import TEXT, Cells, as_text, text_of
from leiju.notes import InputError, Note, count, listing

LARGEST_VALUE = 1e151

_KINDS = {"number": Note("numbers", "数字"), "date": Note("dates", "日期"), "time": Note("times of day", "时间")}


class Reading(NamedTuple):
    """A column in the earlier file's terms. `unseen` counts the cells of each new category, which are now gaps."""

    column: Column
    unseen: Counter[str]


@dataclass(frozen=True)
class Expected:
    """What a column held: its `kind` of cell, `unit`, order of `dates`, and the `codes` that stood for a gap.

    `typical` is the median size of its numbers, which settles what 1.234 means. A category has `levels`, and if its
    cells were numbers or dates, their `values`.
    """

    name: str
    kind: Kind
    unit: str = ""
    dates: str | None = None
    typical: float = 0.0
    codes: list[float] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)
    values: list[float] = field(default_factory=list)

    @classmethod
    def of(cls, read: Column, used: Column, codes: list[float]) -> Self:
        """Describe a column by how it was read, and by what was then made of it."""
        values = np.zeros(len(used.levels) if read.kind != "text" else 0)
        if len(values):
            values[used.present.astype(np.intp)] = read.values[~np.isnan(used.values)]
        typical = _size(read.values) if read.kind == "number" else 0.0
        return cls(read.name, read.kind, read.unit, read.order, typical, codes, list(used.levels), values.tolist())

    @classmethod
    def restore(cls, saved: Section) -> Self:
        kind, levels = saved.text("kind", ["text", *_KINDS]), saved.texts("levels")
        return cls(
            saved.text("name"),
            kind,
            saved.text("unit"),
            saved.text("dates", ORDERS) if saved.has("dates") else None,
            saved.number("typical", 0, LARGEST_VALUE),
            saved.numbers("codes", None, -LARGEST_VALUE, LARGEST_VALUE),
            levels,
            saved.numbers("values", 0 if kind == "text" else len(levels), -LARGEST_VALUE, LARGEST_VALUE),
        )

    def read(self, cells: Cells, options: FileOptions, mark: Mark | None, marks: str) -> Reading:
        """`mark` is the file's decimal mark, if it shows one, and `marks` is the table's."""
        if self.kind == "text":
            return self._categories(cells)
        if self.kind == "number":
            column = self._numbers(cells, options.decimal, mark, marks == "typed")
            column.values[np.isin(column.values, self.codes)] = np.nan
        else:
            column = self._moments(cells, options.dates)
        if not self.levels:
            return Reading(column, Counter())
        distinct, positions = np.unique(column.values, return_inverse=True)
        known: dict[float | str, int] = {f"{value:.14g}": i for i, value in enumerate(self.values)}
        known |= {value: i for i, value in enumerate(self.values)}
        found = np.array([known.get(value, known.get(f"{value:.14g}", np.nan)) for value in distinct.tolist()], float)
        new = np.flatnonzero(np.isnan(found) & ~np.isnan(distinct))
        sizes = np.bincount(positions)
        unseen = Counter({column.show(distinct[i]): int(sizes[i]) for i in new})
        return Reading(replace(column, kind="text", values=found[positions], levels=self.levels, unit=""), unseen)

    def _categories(self, cells: Cells) -> Reading:
        distinct, positions = factorise(text_of(cells))
        known = {_plainly(level): i for i, level in reversed(list(enumerate(self.levels)))}
        known |= {fold(level): i for i, level in enumerate(self.levels)}
        found = np.array([known.get(fold(cell), known.get(_plainly(cell), np.nan)) for cell in distinct], float)
        sizes = np.bincount(positions)
        unseen = Counter(
            {distinct[i]: int(sizes[i]) for i in np.flatnonzero(np.isnan(found)) if not is_gap(fold(distinct[i]))}
        )
        return Reading(Column(self.name, "text", found[positions], self.levels), unseen)

    def _numbers(self, cells: Cells, decimal: Mark | None, mark: Mark | None, typed: bool) -> Column:
        text = cells.tolist() if cells.dtype == TEXT else []
        values = read_plain(text) if text else cells.astype(float)
        readings: list[tuple[NDArray[np.float64], str, Note | None]] = []
        if values is not None and (not text or typed or (decimal or mark) == "point"):
            readings.append((values, "", None))
        else:
            numbers = Numbers(text)
            own, example = numbers.mark, numbers.example
            settled = decimal or own or mark or (None if example else "point")
            for choice in (settled,) if settled else ("point", "comma"):
                note = None if settled else _MARKS[choice]
                readings.append((*numbers.read(self.name, choice, typed=typed and own != "comma"), note))
        choices = [
            (values if factor == 1 else values * factor, [note, self._converted(factor)])
            for values, unit, note in readings
            for factor in self._factors(unit)
        ]
        # The readings are a hundredfold apart or more, so the earlier file's numbers show which is meant.
        values, notes = min(choices, key=lambda choice: self._unlikeness(choice[0]) if len(choices) > 1 else 0)
        column = number_column(self.name, values, cells)
        self._check(column.values, cells)
        return replace(column, unit=self.unit, notes=[*column.notes, *filter(None, notes)])

    def _factors(self, unit: str) -> list[float]:
        """Return what may convert numbers in `unit` to the earlier one. A bare number may be in either."""
        (old, old_name), (new, new_name) = split_unit(self.unit), split_unit(unit)
        if old_name and new_name and old_name != new_name:
            raise InputError(
                f'The column "{self.name}" is in {unit}, but the model was fitted on {self.unit}. Convert it.',
                f'"{self.name}" 列的单位是 {unit}，而模型使用的单位是 {self.unit}。请先换算。',
            )
        return [new / old] if unit and self.unit else list(dict.fromkeys([1, new / old]))

    def _converted(self, factor: float) -> Note | None:
        en, zh = f"Multiplied by {factor:g}, to match the model's unit.", f"已乘以 {factor:g}，与模型的单位保持一致。"
        return None if factor == 1 else Note(en, zh)

    def _unlikeness(self, values: NDArray[np.float64]) -> float:
        size = _size(values)
        return abs(np.log(size) - np.log(self.typical)) if size and self.typical else 0

    def _moments(self, cells: Cells, order: str | None) -> Column:
        distinct, positions = factorise(text_of(cells))
        notes = []
        if self.kind == "time":
            values = np.array([read_time(cell) for cell in distinct])
        else:
            values, order = read_dates(self.name, distinct, order, self.dates)
            for i in np.flatnonzero(np.isnan(values)):
                if re.fullmatch(r"[1-5]\d{4}(\.\d+)?", distinct[i].strip()):  # A spreadsheet's count of days.
                    values[i] = float(distinct[i]) - SERIAL_1970
            notes = order_notes(order)
        self._check(values[positions], cells)
        what = Note("time", "时间") if self.kind == "time" else Note("date", "日期")
        return Column(self.name, self.kind, values[positions], notes=unread(values[positions], cells, what) + notes)

    def _check(self, values: NDArray[Any], cells: Cells) -> None:
        """Refuse a column that holds something else altogether."""
        if np.isnan(values).all() and (other := [cell for cell in dict.fromkeys(text_of(cells)) if not is_gap(cell)]):
            what, examples = _KINDS[self.kind], listing(other, 3)
            raise InputError(
                f'The column "{self.name}" should hold {what.en}, but has {examples}. '
                "Correct it, or leave it out with --ignore.",
                f'"{self.name}" 列应为{what.zh}，实际却是 {examples}。请更正，或用 --ignore 排除该列。',
            )


_MARKS = {
    "point": Note(
        "The point is the decimal mark, going by the model (--decimal).", "参照模型，句点按小数点读取（--decimal）。"
    ),
    "comma": Note(
        "The comma is the decimal mark, going by the model (--decimal).", "参照模型，逗号按小数点读取（--decimal）。"
    ),
}


def unseen_note(unseen: Counter[str]) -> Note:
    words, rows = listing((word for word, _ in unseen.most_common()), 3), unseen.total()
    return Note(
        f"New to the model, so treated as missing in {count(rows, 'row')}: {words}.",
        f"模型未见过 {words}，涉及的 {rows:,} 行在该列按缺失处理。",
    )


def _size(values: NDArray[np.float64]) -> float:
    sizes = np.abs(values[:: len(values) // 10_000 + 1])
    sizes = sizes[(sizes > 0) & (sizes < LARGEST_VALUE)]
    return float(np.median(sizes)) if len(sizes) else 0.0


def _plainly(cell: str) -> str:
    """Spell a code as a spreadsheet leaves it: 00731 and 731.0 are 731."""
    text = fold(cell)
    return as_text(float(text)) if re.fullmatch(r"\d{1,15}(\.0*)?", text) else text
