"""Write a job's files: whole or not at all, never over the input, and with every cell staying text."""

import csv
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from leiju.columns import fold
from leiju.files.numbers import read_plain, shape_of
from leiju.files.table import TEXT, Cells, Table, distinct_names, text_of
from leiju.notes import InputError

EXCEL_ROWS, EXCEL_CHARACTERS = 2**20 - 1, 2**15 - 1
MODEL_FILE = "model.leiju"

Writer = Callable[[Path], object]

_BLOCK = 2**14
# A quick test of a whole block, then the test of one cell.
_SUSPECT = re.compile(r"\0[\t\r]|\0\s*(?:[=@＝＠＋－]|[+-](?![0-9.]*\0))")
_FORMULA = re.compile(r"[\t\r]|\s*[=@+\-＝＠＋－]")
_STAMP = b'{\n  "leiju":'


def holds_results(folder: Path) -> bool:
    """Tell whether an earlier job wrote to a folder."""
    if not (summary := folder / "summary.json").is_file():
        return False
    with summary.open("rb") as file:
        return file.read(len(_STAMP)) == _STAMP


def check_folder(folder: Path, names: Sequence[str], sources: Sequence[Path]) -> None:
    """Refuse to write where that would destroy the input, somebody's own files, or the results that go with a model."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f'"{folder}" is a file, not a folder.', f'"{folder}" 是文件，不是文件夹。')
    ours = holds_results(folder)
    for path in (folder / name for name in names):
        if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
            raise InputError(
                f'"{path}" is the input and would be overwritten. Choose another folder with -o.',
                f'"{path}" 就是输入文件，不能覆盖。请用 -o 指定其他文件夹。',
            )
        if path.exists() and not (ours and path.is_file()):
            raise InputError(
                f'"{path}" exists and is not from an earlier run. Move it, or choose another folder with -o.',
                f'"{path}" 已存在，且不是此前运行生成的。请移走该文件，或用 -o 指定其他文件夹。',
            )
    if ours and MODEL_FILE not in names and (folder / MODEL_FILE).exists():
        raise InputError(
            f'"{folder}" holds a model, whose own labels and report would be lost. Choose another folder with -o.',
            f'"{folder}" 中存有模型，写入会覆盖其标签和报告。请用 -o 指定其他文件夹。',
        )


def left_behind(written: Sequence[Path]) -> list[Path]:
    """Return the older files that look like these results in another format. They may hold somebody's work."""
    tables = [path for path in written if path.suffix[1:] in WRITERS]
    others = [path.with_suffix(f".{format}") for path in tables for format in WRITERS]
    return [path for path in others if path not in written and path.exists()]


def write_folder(folder: Path, writers: Mapping[str, Writer], sources: Sequence[Path]) -> None:
    """Write every file aside, and move them into the folder only when all are complete."""
    check_folder(folder, list(writers), sources)
    fresh = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".leiju-", dir=folder) as aside:
            for name, write in writers.items():
                write(Path(aside, name))
            for name in writers:
                os.replace(Path(aside, name), folder / name)
    except BaseException as error:
        if fresh:
            shutil.rmtree(folder, ignore_errors=True)
        if not isinstance(error, OSError):
            raise
        cause = error.strerror or error
        raise InputError(f'Cannot write to "{folder}": {cause}.', f'无法写入 "{folder}"：{cause}。') from None


def write_csv(table: Table, path: Path) -> None:
    """Write UTF-8 with a byte-order mark, which Excel needs."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(defuse(table.names))
        for columns in _blocks(table):
            writer.writerows(zip(*map(defuse, columns), strict=True))


def write_xlsx(table: Table, path: Path) -> None:
    """Write plain numbers as numbers and all else as text, so that nothing is a formula or a link."""
    import xlsxwriter

    check_excel(table)
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet, line = book.add_worksheet("labels"), 0
        sheet.freeze_panes(1, 0)

        def write_text(j: int, cell: str) -> None:
            if cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take this for its own markup.
                sheet.write_rich_string(line, j, cell[0], cell[1], cell[2:])
            else:
                sheet.write_string(line, j, cell)

        for j, name in enumerate(table.names):
            write_text(j, name)
        for columns in _blocks(table):
            for row in zip(*columns, strict=True):
                line += 1
                for j, cell in enumerate(row):
                    if _is_plain_number(cell):
                        sheet.write_number(line, j, float(cell))
                    elif cell:
                        write_text(j, cell)


def check_excel(table: Table) -> None:
    longest = max((np.strings.str_len(cells).max(initial=0) for cells in table.cells if cells.dtype == TEXT), default=0)
    if len(table.lines) > EXCEL_ROWS or longest > EXCEL_CHARACTERS:
        raise InputError(
            f"A sheet holds {EXCEL_ROWS:,} rows and {EXCEL_CHARACTERS:,} characters a cell. Use --format csv.",
            f"一个工作表最多 {EXCEL_ROWS:,} 行，每格最多 {EXCEL_CHARACTERS:,} 个字符。请改用 --format csv。",
        )


def write_parquet(table: Table, path: Path) -> None:
    """Write a column as numbers where that loses nothing, and else as text."""
    import duckdb

    arrays, picks = {}, []
    for j, (name, cells) in enumerate(zip(table.names, table.cells, strict=True)):
        arrays[f"c{j}"] = values = _stored(cells)
        value = f"nullif(c{j}::VARCHAR, '')" if values.dtype == object else f"c{j}"
        picks.append(duckdb.SQLExpression(value).alias(name))
    try:
        with duckdb.connect() as db:
            db.register("labels", arrays).table("labels").select(*picks).write_parquet(str(path.absolute()))
    except duckdb.IOException as error:
        raise OSError(str(error)) from None


WRITERS = {"csv": write_csv, "xlsx": write_xlsx, "parquet": write_parquet}


def labelled_names(names: Sequence[str], added: Collection[str]) -> list[str]:
    """Return the header of a table with a job's columns added. Columns of the input with the same names give way."""
    return distinct_names([*(f"{name}_input" if fold(name) in added else name for name in names), *added])[0]


def labels_file(table: Table, added: Mapping[str, Cells], format: str) -> dict[str, Writer]:
    """Return the writer of a table with a job's columns added."""
    labelled = Table(labelled_names(table.names, added), [*table.cells, *added.values()], table.lines)
    return {f"labels.{format}": lambda path: WRITERS[format](labelled, path)}


def _blocks(table: Table) -> Iterator[list[list[str]]]:
    for start in range(0, len(table.lines), _BLOCK):
        yield [text_of(cells[start : start + _BLOCK]) for cells in table.cells]


def defuse(cells: list[str]) -> list[str]:
    """Put an apostrophe before text that a spreadsheet would run. A number such as -5 or +3% is left alone."""
    if not _SUSPECT.search("\0" + "\0".join(cells) + "\0"):
        return cells
    return [f"'{cell}" if _FORMULA.match(cell) and not _is_harmless(cell) else cell for cell in cells]


def _is_harmless(cell: str) -> bool:
    return not cell.strip("-") or (cell.lstrip(" ")[0] in "+-" and shape_of(cell) is not None)


def _is_plain_number(cell: str) -> bool:
    """Tell whether a cell survives being a float: 00731 and an 18-digit identifier do not."""
    return re.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?|-?[0-9](\.[0-9]+)?e[+-][0-9]{2}", cell) is not None


def _stored(cells: Cells) -> Any:
    if cells.dtype != TEXT:
        return cells
    text = cells.tolist()
    values = read_plain(text) if all(_is_plain_number(cell) for cell in text if cell) else None
    if values is None:
        return cells.astype(object)
    return values.astype(np.int64) if all(cell.lstrip("-").isdecimal() for cell in text) else values
