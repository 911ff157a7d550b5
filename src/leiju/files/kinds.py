"""Decide what each column holds, and turn its cells into values."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column, find_columns, fold
from leiju.files.dates import is_moment, read_dates, read_time
from leiju.files.numbers import Mark, Numbers, is_gap, read_plain
from leiju.files.options import ReadOptions
from leiju.files.table import TEXT, Cells, Table, text_of
from leiju.notes import InputError, Note, listing

SERIAL_1970 = 25_569
"""A spreadsheet's number for 1 January 1970."""

_SAMPLE = 1000
_DATE_NAME = re.compile(r"date|日期|生日", re.IGNORECASE)
# In a column of text these are answers, not gaps.
_ANSWERS = {"none", "nil", "unknown", "无", "無", "空", "未知", "不详", "不詳", "缺考"}


def read_columns(table: Table, options: ReadOptions) -> list[Column]:
    """Type every column of a table."""
    numbers, categories = (find_columns(names, table.names) for names in (options.number, options.category))
    mark = options.decimal or mark_of_file(table)
    columns = []
    for name, cells in zip(table.names, table.cells, strict=True):
        cells = without_words(cells, options.missing)
        try:
            if name in categories:
                column = category_column(name, text_of(cells))
            else:
                column = _column(name, cells, table, options, mark, forced=name in numbers)
        except InputError as doubt:
            column = Column(name, "text", np.full(len(cells), np.nan), doubt=doubt)
        columns.append(column)
    return columns


def without_words(cells: Cells, words: str | None) -> Cells:
    """Blank the cells that are among some words between commas."""
    if not words:
        return cells
    cells = np.array(text_of(cells), TEXT)
    cells[np.isin(np.strings.strip(cells), [word.strip() for word in re.split("[,，]", words)])] = ""
    return cells


def _sample(cells: Cells) -> list[str]:
    """Return up to about a thousand cells that hold something, from all over the column."""
    if len(cells) > _SAMPLE and len(picked := _sample(cells[:: len(cells) // _SAMPLE + 1])) > _SAMPLE / 10:
        return picked
    filled = [cell for cell in text_of(cells) if cell and not is_gap(cell)]
    return filled[:: len(filled) // _SAMPLE + 1]


def mark_of_file(table: Table) -> Mark | None:
    """Return the decimal mark of the columns that leave no doubt, if they agree."""
    marks = set()
    for cells in table.cells:
        if cells.dtype == TEXT and (sample := _sample(cells)) and (numbers := Numbers(sample)).size > len(sample) / 2:
            marks.add(numbers.mark)
    marks.discard(None)
    if table.marks == "typed" and "comma" in marks:  # The points there are the software's, not the typist's.
        return "comma"
    return marks.pop() if len(marks) == 1 else None


def _column(name: str, cells: Cells, table: Table, options: ReadOptions, mark: Mark | None, forced: bool) -> Column:
    if cells.dtype != TEXT:
        return _as_date(number_column(name, cells.astype(float), cells), forced)
    text, sample = cells.tolist(), _sample(cells)
    if not sample:
        return category_column(name, text)
    if not forced:
        if all(cell.isdecimal() for cell in sample) and any(len(cell) > 2 and cell[0] == "0" for cell in sample):
            note = Note("Read as codes because of leading zeros (--number).", "带有前导零，按编码读取（--number）。")
            return replace(category_column(name, text), notes=[note])
        if sum(is_moment(cell) and not cell.isdecimal() for cell in sample) >= 0.7 * len(sample):
            return _moments(name, text, cells, sample, options.dates)
        if Numbers(sample).size < len(sample) / 2:
            return category_column(name, text)
    points = table.marks == "typed" or mark == "point" or (mark is None and table.marks == "point")
    if points and (values := read_plain(text)) is not None:
        return _as_date(number_column(name, values, cells), forced)

    numbers = Numbers(text)
    own, example = numbers.mark, numbers.example
    chosen = options.decimal or own or mark
    if example and not chosen and table.marks == "either":
        raise InputError(
            f'"{example}" in the column "{name}" could have a decimal mark or a thousands mark. '
            "Give --decimal point or --decimal comma.",
            f'无法确定 "{name}" 列中 "{example}" 的符号是小数点还是千位分隔符，'
            "请加 --decimal point 或 --decimal comma。",
        )
    values, unit = numbers.read(name, chosen or "point", typed=table.marks == "typed" and own != "comma")
    column = replace(number_column(name, values, cells), unit=unit)
    if chosen == "comma" and (own or example):
        column.notes.append(Note("The comma is the decimal mark (--decimal).", "逗号按小数点读取（--decimal）。"))
    elif example and "," in example and not own:
        column.notes.append(Note("Commas mark thousands (--decimal).", "逗号按千位分隔符读取（--decimal）。"))
    if unit:
        column.notes.append(Note(f"Read in the unit {unit}.", f"单位为 {unit}。"))
    return _as_date(column, forced)


def number_column(name: str, values: NDArray[np.float64], cells: Cells) -> Column:
    values[~(np.abs(values) < 1e150)] = np.nan  # Infinity, and whatever would overflow when squared.
    return Column(name, "number", values, notes=unread(values, cells, Note("number", "数字")))


def unread(values: NDArray[np.float64], cells: Cells, kind: Note) -> list[Note]:
    """Say which cells held something and yet gave no value."""
    lost = Counter(filter(None, map(str.strip, text_of(cells[np.isnan(values)]))))
    if not lost:
        return []
    words = listing((word for word, _ in lost.most_common()), 3)
    return [
        Note(
            f"Not a {kind.en}, so treated as missing: {words} (--category).",
            f"{words} 不是{kind.zh}，按缺失处理（--category）。",
        )
    ]


def _as_date(column: Column, forced: bool) -> Column:
    """Recognise dates stored as numbers: 20240131, or a spreadsheet's day count in a column named as a date."""
    present = column.present
    if forced or not len(present) or column.unit:
        return column
    low, high, days = present.min(), present.max(), None
    if low > 19_000_100 and high < 21_000_000:
        distinct = np.unique(present)
        found = np.append(read_dates(column.name, [f"{value:.15g}" for value in distinct], None)[0], np.nan)
        days = None if np.isnan(found[:-1]).any() else found[np.searchsorted(distinct, column.values)]
    elif low > 10_000 and high < 60_000 and _DATE_NAME.search(column.name):
        days = column.values - SERIAL_1970
    if days is None:
        return column
    note = Note("The numbers were read as dates (--number).", "数字按日期读取（--number）。")
    return replace(column, kind="date", values=days, notes=[*column.notes, note])


def _moments(name: str, text: list[str], cells: Cells, sample: list[str], order: str | None) -> Column:
    distinct, positions = factorise(text)
    hours = np.array([read_time(cell) for cell in sample])
    # 18.00.00 is a time, but a column in which every cell could be like 18.01.05 holds dates.
    if np.isfinite(hours).mean() >= 0.7 and np.isfinite(read_dates(name, sample, "dmy")[0]).mean() < 0.7:
        values = np.array([read_time(cell) for cell in distinct])[positions]
        return Column(name, "time", values, notes=unread(values, cells, Note("time", "时间")))
    days, order = read_dates(name, distinct, order)
    notes = unread(days[positions], cells, Note("date", "日期"))
    return Column(name, "date", days[positions], notes=notes + order_notes(order), order=order)


def order_notes(order: str | None) -> list[Note]:
    if not order:
        return []
    en = ", ".join({"d": "day", "m": "month", "y": "year"}[letter] for letter in order)
    zh = order.translate(str.maketrans("dmy", "日月年"))
    return [Note(f"Dates were read as {en} (--dates).", f"日期按{zh}的顺序读取（--dates）。")]


def category_column(name: str, text: list[str]) -> Column:
    """Group the spellings that differ only in case, width or spacing under the commonest of them."""
    distinct, positions = factorise(text)
    counts = np.bincount(positions)
    order = np.argsort(-counts, kind="stable")
    keys = [fold(distinct[i]) for i in order]
    words = [key for key in keys[:50] if not is_gap(key)]
    # Among EU and APAC, NA is North America.
    abbreviations = len(words) > 1 and all(re.fullmatch(r"[A-Z]{2,5}|\W*", distinct[i]) for i in order[:50])
    answers = _ANSWERS | {"na"} if abbreviations and not {"yes", "true"} & set(words) else _ANSWERS
    groups: dict[str, list[int]] = {}
    for i, key in zip(order.tolist(), keys, strict=True):
        if key in answers or not is_gap(key):
            groups.setdefault(key, []).append(i)
    sizes = counts.tolist()
    members = sorted(groups.values(), key=lambda group: -sum(sizes[i] for i in group))
    codes = np.full(len(distinct), np.nan)
    codes[[i for group in members for i in group]] = [code for code, group in enumerate(members) for _ in group]
    levels = [unicodedata.normalize("NFC", distinct[group[0]].strip()) for group in members]
    notes = []
    if merged := next((group for group in members if len({distinct[i].strip() for i in group}) > 1), None):
        example = listing(distinct[i] for i in merged)
        notes.append(Note(f"Spellings such as {example} count as one.", f"{example} 等写法视为同一类别。"))
    return Column(name, "text", codes[positions], levels, notes=notes)


def factorise(text: list[str]) -> tuple[list[str], NDArray[np.intp]]:
    index = {cell: i for i, cell in enumerate(dict.fromkeys(text))}
    return list(index), np.fromiter(map(index.__getitem__, text), np.intp, len(text))
