"""From a grid of text to a table: set aside titles, empty rows, totals and footnotes, and say so."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leiju.columns import fold
from leiju.files.header import Body, filled, find_header
from leiju.files.numbers import Numbers, is_gap
from leiju.files.options import FileOptions
from leiju.files.table import Cells, Table, distinct_names
from leiju.notes import InputError, Note, count

Rows = NDArray[np.intp]

_HEAD = 200
_TAIL = 12
_FILLER = " \t,;\x1a\xa0\u3000"
_TOTAL = re.compile(r"((.* )?(sub-?)?totals?|.*[合总總小共累] ?[计計]|.*[汇匯][总總])( ?\(.*\))? ?:?")
_STATISTIC = re.compile(
    r"(sum|summe|gesamt|average|avg|mean|median|min|max|count|平均[值数]?|均值|总和|最[大小]值) ?:?"
)


def tidy(grid: Cells, options: FileOptions, expected: Sequence[str] = ()) -> Table:
    """Find the header and the data rows of a sheet. Any `expected` names help to find the header."""
    blank = _blank_rows(grid)
    if blank.all():
        raise InputError("The table is empty.", "表格是空的。")
    head = grid[: int(blank.argmin()) + _HEAD].tolist()
    body = Body(head)
    header = find_header(head, body, options.header, expected)
    notes = [_header_note(header.rows, titles=not blank[: header.rows.start].all())]
    rows = np.flatnonzero(~blank)
    rows = rows[rows >= header.rows.stop]
    if empty := len(grid) - header.rows.stop - len(rows):
        notes.append(Note(f"Skipped {count(empty, 'empty row')}.", f"跳过了 {empty:,} 个空行。"))

    repeats = [_copies(grid, head[i], header.rows.stop) for i in header.rows if filled(head[i]) > 1]
    if len(again := np.concatenate([rows[:0], *repeats])):
        rows = np.setdiff1d(rows, again)
        notes.append(Note(f"Skipped repeats of the header, at {_at(again).en}.", f"跳过了{_at(again).zh}重复的表头。"))
    if not options.keep_totals and len(extra := _totals_and_footnotes(grid, rows, body, blank)):
        rows = np.setdiff1d(rows, extra)
        notes.append(
            Note(
                f"Left out totals or footnotes at {_at(extra).en} (--keep-totals).",
                f"{_at(extra).zh}是合计或脚注，未计入（--keep-totals）。",
            )
        )

    unbroken = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    data = grid[rows[0] : rows[-1] + 1] if unbroken else grid[rows]
    keep = [j for j, name in enumerate(header.names) if name or not _blank_rows(data[:, j : j + 1]).all()]
    names, renamed = distinct_names([header.names[j] for j in keep])
    named = max((j + 1 for j, name in enumerate(header.names) if name), default=grid.shape[1])
    if 0 < len(long := rows[~_blank_rows(data[:, named:])]) < len(rows) / 2:
        if len(slipped := np.array([row for row in long[:1000] if body.match(grid[row].tolist())[1]])):
            raise InputError(
                f"There are more cells than column names at {_at(slipped).en}, and they do not fit their columns. "
                "Put quotation marks around any cell that holds the separator.",
                f"{_at(slipped).zh}的单元格多于列名，且与所在的列对不上。含有分隔符的单元格请加上引号。",
            )
        notes.append(
            Note(
                f"There are more cells than column names at {_at(long).en}: check that no cell there has slipped.",
                f"{_at(long).zh}的单元格多于列名，请检查是否错位。",
            )
        )
    return Table(names, [data[:, j] for j in keep], rows + 1, notes + renamed)


def _header_note(rows: range, titles: bool) -> Note:
    if not rows:
        en, zh = "There is no header row", "没有表头"
    else:
        span = str(rows.stop) if len(rows) == 1 else f"{rows.start + 1}-{rows.stop}"
        en, zh = f"The header is row{'s' * (len(rows) > 1)} {span}", f"表头在第 {span} 行"
    if titles:
        en, zh = f"{en}; the titles above the table were skipped", f"{zh}，表格上方的标题已跳过"
    return Note(f"{en} (--header).", f"{zh}（--header）。")


def _at(rows: Rows) -> Note:
    numbers = ", ".join(str(row + 1) for row in np.sort(rows)[:8]) + (", …" if len(rows) > 8 else "")
    return Note(f"row{'s' * (len(rows) > 1)} {numbers}", f"第 {numbers} 行")


def _blank_rows(grid: Cells) -> NDArray[np.bool_]:
    blank = np.ones(len(grid), bool)
    for cells in grid.T:
        blank[blank] = np.strings.strip(cells[blank], _FILLER) == ""
    return blank


def _copies(grid: Cells, row: list[str], start: int) -> Rows:
    """Find a row again further down, as in files that were joined end to end."""
    rows = start + np.flatnonzero(grid[start:, -1] == row[-1])
    for j, cell in enumerate(row[:-1]):
        rows = rows[np.strings.lstrip(grid[rows, j], "\ufeff") == cell]
    return rows


def _totals_and_footnotes(grid: Cells, rows: Rows, body: Body, blank: NDArray[np.bool_]) -> Rows:
    """Find rows that sum up or comment on the others.

    A label alone proves nothing, since a firm can be called Total and a rating "average": the row must also add up,
    or lack the other text that data rows have.
    """
    end = len(rows)
    tail = range(max(end - _TAIL, 1), end)
    apart = next((i for i in tail if blank[rows[i] - 1]), end)
    while end > tail.start and _is_footnote(grid[rows[end - 1]].tolist(), body, apart < end):
        end -= 1

    suspects = {*range(tail.start, end), *range(min(end, 1))}
    for cells in grid.T[:3]:
        text = "\0".join(cells.tolist())
        for word in ("otal", "OTAL", "计", "計", "汇总"):
            if word in text:
                suspects.update(np.flatnonzero(np.strings.find(cells[rows[:end]], word) >= 0).tolist())
    usual = [
        j
        for j in range(grid.shape[1])
        if body.kinds.get(j) != "number" and all(grid[rows[int(end > 2) : min(end - (end == 2), 4)], j])
    ]
    found: list[int] = []
    for i in sorted(suspects):
        row = grid[rows[i]].tolist()
        label = next(
            (fold(cell) for cell in row if _TOTAL.fullmatch(fold(cell)) or _STATISTIC.fullmatch(fold(cell))), ""
        )
        bare = all(is_gap(row[j]) or fold(row[j]) == label for j in usual)
        if not label:
            summary = i == end - 1 and bare and (usual or not row[0]) and _adds_up(grid, rows, i, found, body)
        elif bare and (len(usual) > 1 or (i in tail and _stands_alone(grid, rows[:i], row, label))):
            summary = True
        else:
            summary = bool(_TOTAL.fullmatch(label)) and _adds_up(grid, rows, i, found, body)
        if summary:
            found.append(i)
    return np.concatenate([rows[found], rows[end:]])


def _is_footnote(row: list[str], body: Body, apart: bool) -> bool:
    """Tell a remark from a data row of which only the name was filled in."""
    first = next(cell.strip() for cell in row if filled([cell]))
    remark = re.search(r"[:：。]|^[*#`(（注]|(\S+ ){3}", first) is not None
    if body.width == 1 or body.match(row)[0]:
        return first.startswith("```")
    alone = filled(row) == 1 and (remark or apart or bool(body.kinds and body.match(row)[1]))
    return not is_gap(first) and (alone or (remark and filled(row) <= body.width / 2))


def _stands_alone(grid: Cells, above: Rows, row: list[str], label: str) -> bool:
    """Tell whether a label is new to its column."""
    j = [fold(cell) for cell in row].index(label)
    return not (grid[above, j] == row[j]).any()


def _adds_up(grid: Cells, rows: Rows, i: int, totals: list[int], body: Body) -> bool:
    """Tell whether most numbers in a row are the sums of the rows above, or of those since the last total.

    The first row is compared with all those below it.
    """
    since = totals[-1] + 1 if totals else 0
    # A subtotal stands close to its rows; only near the end is it worth adding up the whole table.
    start = 0 if i >= len(rows) - _TAIL else since
    above = np.setdiff1d(np.arange(start, i), totals) if i else np.arange(1, len(rows))
    if len(above) < 2 or (len(above) > 10_000 and 0 < i < len(rows) - _TAIL):
        return False
    columns = [j for j, kind in body.kinds.items() if kind == "number" and not is_gap(grid[rows[i], j])][:4]
    agree = 0
    for j in columns:
        numbers = Numbers(grid[rows[np.append(above, i)], j].tolist())
        try:
            *_, total = values = numbers.read("", numbers.mark or "point")[0]
        except InputError:
            continue
        sums = np.nansum(values[:-1]), np.nansum(values[:-1][above >= since])
        agree += bool(total != 0 and np.isclose(sums, total, rtol=1e-3, atol=0).any())
    return agree >= max(1, len(columns) / 2)
