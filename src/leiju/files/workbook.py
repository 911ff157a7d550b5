"""Excel and OpenDocument workbooks: choose a sheet and read it as a grid of text."""

import io
import re
import zipfile
from collections.abc import Sequence
from functools import reduce

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from leiju.columns import fold
from leiju.files.layout import tidy
from leiju.files.options import FileOptions
from leiju.files.table import MAX_CELLS, Table, as_text, check_size, pack
from leiju.notes import InputError, Note, listing


def read_workbook(data: bytes, options: FileOptions, expected: Sequence[str] = ()) -> Table:
    try:
        if data.startswith(b"PK"):
            _check_archive(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        merges = b"META-INF/manifest.xml" not in data  # The reader gives merged cells for Excel's formats only.
        sheet = _choose_sheet(book, options.sheet, merges)
        check_size(sheet.height, sheet.width)
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"The file is not a readable workbook; it may be damaged or need a password ({error}).",
            f"无法读取工作簿，文件可能已损坏或设有密码（{error}）。",
        ) from None
    grid = pack([as_text(cell) for cell in row] for row in rows)
    for (top, left), (bottom, right) in (merges and sheet.merged_cell_ranges) or ():
        if left == right < grid.shape[1] and top < len(grid):  # A cell merged downward belongs to each of its rows.
            grid[top : bottom + 1, left] = grid[top, left]
    table = tidy(grid, options, expected)
    if others := listing((name for name in book.sheet_names if name != sheet.name), 100):
        note = Note(
            f'Read the sheet "{sheet.name}". Not read: {others} (--sheet).',
            f'已读取工作表 "{sheet.name}"，未读取：{others}（--sheet）。',
        )
        table.notes.insert(0, note)
    return table


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, merges: bool) -> CalamineSheet:
    """Return the wanted sheet, or else the first visible one that is not far smaller than the largest."""
    names = book.sheet_names
    if wanted is not None:
        known = {str(i + 1): name for i, name in enumerate(names)} | {fold(name): name for name in names}
        if fold(wanted) not in known:
            raise InputError(
                f'There is no sheet "{wanted}". The sheets are {listing(names, 30)}.',
                f'没有名为 "{wanted}" 的工作表。现有的工作表：{listing(names, 30)}。',
            )
        return book.get_sheet_by_name(known[fold(wanted)], load_merged_cells=merges)
    sheets = [
        book.get_sheet_by_name(about.name, load_merged_cells=merges)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ] or [book.get_sheet_by_index(0, load_merged_cells=merges)]
    largest = max(sheet.height * sheet.width for sheet in sheets)
    return next(sheet for sheet in sheets if sheet.height * sheet.width >= largest / 4)


def _check_archive(data: bytes) -> None:
    """Apply the limits before unpacking: the reader allocates a sheet's whole rectangle, however empty."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(size=sum(entry.file_size for entry in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as part:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
                if corner:
                    width = reduce(lambda total, letter: 26 * total + letter - 64, corner[1], 0)
                    if width * int(corner[2]) > MAX_CELLS:
                        check_size(int(corner[2]), width)
