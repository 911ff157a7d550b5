"""Find a model's columns in a new table, and read them in the model's terms."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from leiju.columns import Column, find_columns, fold
from leiju.files.expected import Expected, Reading
from leiju.files.kinds import category_column, mark_of_file, without_words
from leiju.files.options import FileOptions
from leiju.files.sources import open_table
from leiju.files.table import Table, text_of
from leiju.jobs.assigning.model import TableModel
from leiju.jobs.options import AssignOptions
from leiju.notes import InputError, Note, listing


class Matched(NamedTuple):
    """The new table, a reading of each of the model's columns, and the names of those that were left out."""

    table: Table
    readings: list[Reading]
    ignored: list[str]
    times: Column | None
    groups: Column | None


def match(model: TableModel, source: Any, options: AssignOptions) -> Matched:
    order, group = model.ordering
    needed = [*model.columns_used, *([order.name] if order else []), *([group] if group else [])]
    ignored = find_columns(options.ignore, needed)
    if set(model.columns_used) <= set(ignored):
        raise InputError("--ignore leaves the model no column.", "--ignore 排除了模型的所有列。")
    wanted = [name for name in needed if name not in ignored]
    table, places = _read(model, source, options, wanted)
    mark = mark_of_file(table)
    words = ",".join(filter(None, [options.missing, model.reading.missing]))

    def read(column: Expected) -> Reading:
        if column.name in ignored:
            note = Note("Left out by --ignore: treated as missing.", "按 --ignore 排除，视为缺失。")
            kind, gaps = "text" if column.levels else column.kind, np.full(len(table.lines), np.nan)
            return Reading(Column(column.name, kind, gaps, column.levels, notes=[note]), Counter())
        cells = without_words(table.cells[places[column.name]], words)
        # A mark that had to be given for the first file may be right again, whatever this file suggests.
        return column.read(cells, options, mark if model.reading.decimal in (None, mark) else None, table.marks)

    times = read(order).column if order and order.name in wanted else None
    groups = category_column(group, text_of(table.cells[places[group]])) if group and group in wanted else None
    return Matched(table, [read(column) for column in model.columns], ignored, times, groups)


def _read(model: TableModel, source: Any, options: AssignOptions, wanted: list[str]) -> tuple[Table, dict[str, int]]:
    """Read the table as the first file was read or, if the columns are not found that way, as any other file is."""
    parse, given = open_table(source), {k: v for k, v in asdict(options).items() if v and hasattr(FileOptions, k)}
    attempts = [model.reading, FileOptions(keep_totals=model.reading.keep_totals)]
    if model.reading.encoding:  # Other encodings make nonsense of UTF-8 without complaint, but not the reverse.
        attempts.insert(0, replace(model.reading, encoding="utf-8"))
    tables, errors = [], []
    for attempt in dict.fromkeys(replace(attempt, **given) for attempt in attempts):
        try:
            table = parse(attempt, wanted)
        except InputError as error:
            errors.append(error)
            continue
        if set(wanted) <= set(places := places_of(model.header, table)):
            return table, places
        tables.append((table, places))
    if not tables:
        raise errors[-1]
    table, places = max(tables, key=lambda pair: len(pair[1]))
    raise _lacking([name for name in wanted if name not in places], table, places)


def places_of(header: Sequence[str], table: Table) -> dict[str, int]:
    """Find columns by name, however it is spaced or capitalised; or by position if either table has no names."""
    if len(header) == len(table.names) and _is_unnamed(header) != _is_unnamed(table.names):
        table.notes.append(Note("The columns were matched by position.", "各列按位置对应。"))
        return {name: j for j, name in enumerate(header)}
    if _is_unnamed(header) and len(table.names) < len(header):
        return {}
    places: dict[str, int] = {}
    for key in (str, fold, _letters):
        free = {key(name): j for j, name in reversed(list(enumerate(table.names))) if j not in places.values()}
        for name in header:
            if name not in places and key(name) in free:
                places[name] = free.pop(key(name))
    return places


def _letters(name: str) -> str:
    return re.sub(r"[\s_.-]", "", fold(name)) or name


def _is_unnamed(names: Sequence[str]) -> bool:
    return all(re.fullmatch(r"column_\d+", name) for name in names)


def _lacking(names: list[str], table: Table, places: dict[str, int]) -> InputError:
    spare = [name for j, name in enumerate(table.names) if j not in places.values()]
    near = listing(close for name in names[:5] for close in difflib.get_close_matches(name, spare, 1, 0.75))
    sheets = [note for note in table.notes if "--sheet" in note.en]
    return InputError(
        f"The model needs {listing(names, 8)}, which the table lacks. {near and f'Is it called {near} here? '}"
        f"Rename or add {'them' if names[1:] else 'it'}, or give --ignore to do without. "
        f"The table has {listing(table.names, 30)}." + "".join(f" {note.en}" for note in sheets),
        f"表格缺少模型需要的列：{listing(names, 8)}。{near and f'是不是改名为 {near}？'}"
        f"请改名或补上，或用 --ignore 忽略。表格现有的列：{listing(table.names, 30)}。" + "".join(n.zh for n in sheets),
    )
