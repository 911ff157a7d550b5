"""A table's cells as they were typed, and the limits on its size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from leiju.notes import InputError, Note, listing

MAX_BYTES = 2**30
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000

TEXT = np.dtypes.StringDType()
Cells = NDArray[Any]


@dataclass
class Table:
    """Data rows under distinct column names.

    Each column of `cells` is text, or numbers where the source stores them as such. `lines` gives each row's
    number in the source as a spreadsheet would show it. `marks` tells what the source implies about the decimal
    mark: "typed" where software wrote the numbers, "either" where a semicolon hints at decimal commas.
    """

    names: list[str]
    cells: list[Cells]
    lines: NDArray[np.intp]
    notes: list[Note] = field(default_factory=list)
    marks: Literal["typed", "point", "either"] = "typed"


def check_size(rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuse a table past the stated limits."""
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds more than {MAX_BYTES / 2**30:g} GiB, which is the limit. Use fewer rows or columns.",
            f"文件内容超过 {MAX_BYTES / 2**30:g} GiB 的上限，请减少行数或列数。",
        )
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.",
            f"表格有 {columns:,} 列，超过 {MAX_COLUMNS:,} 列的上限。",
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"The table has more than {MAX_CELLS:,} cells, which is the limit. Use fewer rows or columns.",
            f"表格超过 {MAX_CELLS:,} 个单元格的上限，请减少行数或列数。",
        )


def pack(rows: Iterable[list[str]]) -> Cells:
    """Gather rows of any lengths into a grid of text, a block at a time, checking the limits on the way."""
    rows, blocks, height, width = iter(rows), [], 0, 0
    while block := list(islice(rows, 500)):
        if max(map(len, block)) > MAX_COLUMNS:  # Spreadsheets export formatted but empty columns too.
            block = [row[: max((j + 1 for j, cell in enumerate(row) if cell), default=0)] for row in block]
        height, width = height + len(block), max(width, *map(len, block))
        check_size(height, width)
        blocks.append(np.array([row if len(row) == width else row + [""] * (width - len(row)) for row in block], TEXT))
    grid = np.empty((height, width), TEXT)
    while blocks:
        last = blocks.pop()
        grid[height - len(last) : height, : last.shape[1]] = last
        height -= len(last)
    return grid


def distinct_names(names: Sequence[str]) -> tuple[list[str], list[Note]]:
    """Name blank columns by position and number the repeats."""
    tidy = [" ".join(name.replace("\0", "").split()) for name in names]
    taken, result = set(tidy), []
    for j, name in enumerate(tidy):
        if not name or name in result:
            stem, n = (name, 2) if name else ("column", j + 1)
            while f"{stem}_{n}" in taken:
                n += 1
            name = f"{stem}_{n}"
            taken.add(name)
        result.append(name)
    changed = listing(new for new, old in zip(result, tidy, strict=True) if new != old)
    note = Note(f"Blank or repeated column names became {changed}.", f"空白或重复的列名已改为 {changed}。")
    return result, [note] if changed and any(tidy) else []


def as_text(value: object) -> str:
    """Write a stored value as it would be typed."""
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value)


def text_of(cells: Cells) -> list[str]:
    """Return a column's cells as text, however they are stored."""
    if cells.dtype == TEXT:
        return cells.tolist()
    if cells.dtype.kind == "f" and cells.itemsize < 8:
        cells = cells.astype(TEXT).astype(float)  # 0.1 stays 0.1 rather than 0.10000000149.
    return [as_text(value) for value in cells.tolist()]
