"""Find the column names among the titles, group names and units at the top of a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from leiju.columns import fold
from leiju.files.dates import is_moment
from leiju.files.numbers import UNIT, is_gap, shape_of
from leiju.notes import InputError

Row = list[str]

_REACH = 30  # How many rows may stand above the header.


class Header(NamedTuple):
    """The rows that name the columns. The data begins at `rows.stop`, and `rows` is empty where there are no names."""

    rows: range
    names: list[str]


def filled(row: Row) -> int:
    return sum(bool(cell.strip(" \t,;")) for cell in row)


class Body:
    """What the cells of each column are like, judged from rows that are surely data."""

    def __init__(self, head: list[Row]) -> None:
        rows = [row for row in head if filled(row)]
        rows = rows[min(len(rows) // 3, _REACH) or 1 :] or rows
        self.width = (median_low if len(rows) > 2 else max)(map(filled, rows))
        self.kinds: dict[int, str] = {}
        self.labels: dict[int, Counter[str]] = {}
        for j, cells in enumerate(zip(*rows, strict=True)):
            kinds = Counter(filter(None, map(_kind, cells)))
            if kinds and (kind := kinds.most_common(1)[0][0]) != "text":
                self.kinds[j] = kind
            elif kinds and len(set(cells)) <= len(cells) / 2:
                self.labels[j] = Counter(fold(row[j]) for row in head)

    def match(self, row: Row) -> tuple[int, list[str]]:
        """Return how many cells are like the rest of their column, and those that are not."""
        if self.kinds:
            tests = [(row[j], _kind(row[j]) == kind) for j, kind in self.kinds.items() if _kind(row[j])]
        else:
            tests = [(row[j], seen[fold(row[j])] > 1) for j, seen in self.labels.items() if row[j]]
        return sum(alike for _, alike in tests), [cell for cell, alike in tests if not alike]

    def is_names(self, row: Row) -> bool:
        alike, unlike = self.match(row)
        return len(unlike) >= max(alike, 1) or self._counts_up(row)

    def is_more_header(self, row: Row) -> bool:
        """Tell a row of units or second names from a first data row that happens to say "pending"."""
        alike, unlike = self.match(row)
        if filled(row) and all(cell.strip() in ("", "-") for cell in row):
            return True
        recurs = any(row[j] and seen[fold(row[j])] > 1 for j, seen in self.labels.items())
        return bool(self.kinds) and not alike and not recurs and (len(set(unlike)) > 1 or any(map(_is_unit, unlike)))

    def _counts_up(self, row: Row) -> bool:
        """Recognise names such as 2019, 2020, 2021 or 0, 1, 2."""
        cells = [row[j].strip() for j in self.kinds if _kind(row[j]) == "number"]
        if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 5 for cell in cells):
            return False
        numbers = [int(cell) for cell in cells]
        steps = {b - a for a, b in pairwise(numbers)}
        years = all(1900 <= number <= 2100 for number in numbers) and steps <= {1, -1, 5, 10}
        return len(steps) == 1 and (years or (steps == {1} and numbers[0] <= 1 and len(cells) > 3))


def find_header(head: list[Row], body: Body, given: str | None, expected: Sequence[str] = ()) -> Header:
    """Locate the header in the first rows of a sheet, or take it from the option."""
    rows = _locate(head, body) if given is None else _parse_rows(given, len(head))
    if given is None and (wanted := set(map(fold, expected))):  # A row or two of data are too few to judge by.
        hits = [len(wanted.intersection(map(fold, row))) for row in head[:_REACH]]
        if max(hits) > len(wanted) / 2 and (best := hits.index(max(hits))) not in rows:
            rows = range(best, best + 1)
    return Header(rows, _names([head[i] for i in rows]) if rows else [""] * len(head[0]))


def _locate(head: list[Row], body: Body) -> range:
    start = 0
    for i in range(1, min(_REACH, len(head) // 2 + 1, len(head))):
        # Names after an empty row begin the table proper, whatever stood above.
        fresh = not filled(head[i - 1]) and head[i] not in head[:i] and filled(head[i]) >= body.width
        if fresh and body.is_names(head[i]) and sum(filled(row) >= body.width > 2 for row in head[:i]) <= 3:
            start = i
    first = next(i for i in range(start, len(head)) if filled(head[i]) >= body.width)

    # Above the first full row there may be data with gaps, and above that a header with blank names.
    top = first
    while not body.is_names(head[top]) and top > start and filled(head[top - 1]) > min(1, body.width - 1):
        top -= 1
    if not body.is_names(head[top]):
        alike, unlike = body.match(head[top])
        if alike and not (unlike and body.kinds):
            return range(top, top)
    stop = top + 1
    while stop < min(top + 3, len(head)) and body.is_more_header(head[stop]):
        stop += 1
    if top > start and filled(head[top - 1]) > 1 and not body.match(head[top - 1])[0]:
        top -= 1
    return range(top, stop)


def _parse_rows(given: str, height: int) -> range:
    if given in ("0", "none"):
        return range(0)
    match = re.fullmatch(r"(\d+)(?:-(\d+))?", given)
    if not match or not 0 < int(match[1]) <= int(match[2] or match[1]) <= height:
        raise InputError(
            f"--header takes a row number from 1 to {height}, a span such as 3-4, or 0 for none.",
            f"--header 需要 1 到 {height} 之间的行号、形如 3-4 的范围，或表示没有表头的 0。",
        )
    return range(int(match[1]) - 1, int(match[2] or match[1]))


def _names(block: list[Row]) -> list[str]:
    """Take the most telling row, and turn to the others for names that are blank or repeated."""
    block = [[cell.strip().rstrip(",;") for cell in row] for row in block]
    words = [[cell for cell in row if cell and not _is_unit(cell)] for row in block]
    main = max(range(len(block)), key=lambda i: len(words[i]) + len(set(words[i])))
    repeats, names, group = Counter(block[main]), [], ""
    for j, name in enumerate(block[main]):
        others = [row[j] for i, row in enumerate(block) if i != main and row[j] and row[j] != name]
        group = (block[main - 1][j] or group) if main else "".join(others[:1])
        if not name:
            name = "".join(others[:1])
        elif repeats[name] > 1:
            name = f"{group} {name}"
        names.append(name)
    return names


def _is_unit(cell: str) -> bool:
    cell = fold(cell)
    return bool(re.fullmatch(r"[(\[].*[)\]]|-", cell) or UNIT.fullmatch(cell) or UNIT.fullmatch(cell.removesuffix("s")))


def _kind(cell: str) -> str:
    if is_gap(cell.strip(",;")):
        return ""
    if shape := shape_of(cell):
        return "number" if not shape.unit or (UNIT.fullmatch(shape.unit) and shape.unit != "年") else "text"
    return "date" if is_moment(cell) else "text"
