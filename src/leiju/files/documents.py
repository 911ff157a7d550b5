"""Texts to cluster: a column of a table, a file of lines, or a folder of documents."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from leiju.columns import find_columns, fold
from leiju.files.delimited import open_text
from leiju.files.options import FileOptions
from leiju.files.output import holds_results
from leiju.files.sources import load_bytes, read_bytes, read_table
from leiju.files.table import TEXT, Cells, Table, check_size, text_of
from leiju.notes import InputError, Note, count, listing

MAX_CHARACTERS = 50_000_000

_DOCUMENTS = (".txt", ".text", ".md", ".rst", ".html", ".htm", "")
_WORKBOOK = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")
_NOT_PROSE = re.compile(_WORKBOOK.pattern + rb"|PAR1\W|\x93NUMPY|%PDF|\x89PNG|\xff\xd8\xff|GIF8|Rar!|7z\xbc")
_STRUCTURED = re.compile(r"""(?i)\s*(\[\s*)?\{\s*"|\W*<(!doctype|html|\?xml)|"?sep=|(%.*\s+)*@relation\s""")
_HEADING = re.compile(
    r"x|0|(text|review|comment|content|title|headline|message|answer|response|sentence|body)s?|feedback"
    r"|(用[户戶]|商品)?([评評][论論价價]|留言|反[馈饋]|意[见見])(内容|內容)?|文本|正文|内容|內容|[标標][题題]"
)
_LINKS = re.compile(r"(?:https?://|www\.)\S+")


class Texts(NamedTuple):
    """A text for each row of a table, from the `columns` named. A folder's table lists its files instead."""

    cells: list[str]
    table: Table
    columns: list[str]


def read_texts(source: Any, options: FileOptions, column: str | None, lines: bool, usual: Sequence[str] = ()) -> Texts:
    """Read the texts in `column`, else in the `usual` columns if they are there, else in the wordiest."""
    is_path = isinstance(source, str | os.PathLike)
    if is_path and os.path.isdir(os.path.expanduser(source)):
        if column or lines:
            raise InputError("--column and --lines do not apply to a folder.", "--column 和 --lines 不适用于文件夹。")
        return _read_folder(Path(source).expanduser(), options)
    expected = [column, *usual] if column else usual
    table = _read_file(source, options, lines, expected) if is_path else read_table(source, options)
    chosen = find_columns(column, table.names)
    if not chosen:
        chosen = list(usual) if usual and set(usual) <= set(table.names) else [_wordiest(table)]
    if len(table.names) > 1:
        names = listing(chosen)
        table.notes.append(Note(f"The texts are in {names} (--column).", f"文本取自 {names} 列（--column）。"))
    parts = [text_of(table.cells[table.names.index(name)]) for name in chosen]
    _check_length(sum(sum(map(len, part)) for part in parts))
    return Texts(parts[0] if len(parts) == 1 else ["\n".join(row) for row in zip(*parts, strict=True)], table, chosen)


def _check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(
            f"The texts have more than {MAX_CHARACTERS:,} characters, which is the limit. "
            "Group a sample, and file the rest in parts with leiju assign.",
            f"文本总长超过 {MAX_CHARACTERS:,} 个字符的上限。请先对样本分组，再用 leiju assign 分批归类其余文本。",
        )


def _wordiest(table: Table) -> str:
    def letters(cells: Cells) -> int:
        """Count the letters in a sample's distinct cells, but not those of links or codes."""
        prose = _LINKS.sub("", "\n".join(set(text_of(cells[:: len(cells) // 500 + 1]))))
        return len(re.sub(r"(?a)\b[\w-]{0,40}\d[\w-]*|[\d\s_]", "", re.sub(r"[^\w\s-]", " ", prose)).encode())

    return table.names[int(np.argmax([letters(cells) for cells in table.cells]))]


def _decode(data: bytes, encoding: str | None, name: str) -> tuple[str, str]:
    try:
        stream, found = open_text(data, encoding)
        text = stream.read()
    except (UnicodeError, InputError):
        if encoding:
            open_text(b"", encoding)  # Is it the name that is wrong?
        text = "\0"
    if text[:1000].count("\0") > len(text[:1000]) / 20:
        raise InputError(
            f'"{name}" is not readable as {encoding + " " if encoding else ""}text. Give its encoding with --encoding.',
            f'无法按{f" {encoding} 编码的" if encoding else ""}文本读取 "{name}"，请用 --encoding 指定正确的编码。',
        )
    return text, found


def _read_file(path: str | os.PathLike[str], options: FileOptions, lines: bool, names: Sequence[str]) -> Table:
    """A first line that is one of `names` is a heading."""
    data, name = load_bytes(path), Path(path).name
    if not _NOT_PROSE.match(data) and (lines or not options.separator):
        text, encoding = _decode(data, options.encoding, name)
        delimited = name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
        if lines or not _is_table(text[: 2**18], delimited):
            _check_length(len(text))
            delimited &= not lines
            table = _under_heading(_split_lines(text, delimited), options.header, names, delimited)
            table.notes[:0] = [
                Note(f"The text is {encoding} (--encoding).", f"文本编码为 {encoding}（--encoding）。"),
                Note("Each line is one text (--separator).", "每行是一条文本（--separator）。"),
            ]
            return table
    table = read_bytes(data, options, ())
    if len(table.names) > 1 or not _WORKBOOK.match(data):
        return table
    # A sheet of one column is a list of lines, with no totals, and perhaps no heading.
    sheet = read_bytes(data, replace(options, header="none", keep_totals=True), ())
    if len(sheet.names) > 1:
        return table
    rows = np.full(sheet.lines[-1], "", TEXT)
    rows[sheet.lines - 1] = text_of(sheet.cells[0])
    table = _under_heading(rows.tolist(), options.header, names, True)
    table.notes[:0] = [note for note in sheet.notes if "--sheet" in note.en]
    return table


def _is_table(sample: str, delimited: bool) -> bool:
    """Tell columns from prose, whose commas come unevenly and have a space after them."""
    if _STRUCTURED.match(sample[:2000]):
        return True
    for separator in "\t;|,":
        reader = csv.reader(io.StringIO(sample[: csv.field_size_limit()], newline=""), delimiter=separator)
        rows = [row for row in islice(reader, 200) if "".join(row).strip()]
        widths = Counter(map(len, rows))
        width, even = widths.most_common(1)[0] if rows else (1, 0)
        first = next((row for row in rows[:10] if len(row) == width), [])
        named = len(first) > 1 and all(len(cell.encode()) <= 30 and not re.search("[，。！.!]", cell) for cell in first)
        if separator == "\t" or delimited:
            if width > 1 and (even >= 0.8 * len(rows) or (named and len(rows[0]) > 1)):
                return True
        elif named and even >= 0.95 * len(rows) and not any(cell.startswith(" ") for cell in first):
            return True
    return False


def _split_lines(text: str, delimited: bool) -> list[str]:
    rows = re.split("\r\n|\r|\n", text.rstrip("\r\n\x1a"))
    filled = [row for row in rows[:200] if row.strip()]
    if delimited or sum(row.startswith('"') for row in filled) > 0.8 * len(filled):
        try:  # A column as a spreadsheet or R writes it. Commas outside quotation marks are the text's own.
            rows = [",".join(row) for row in csv.reader(io.StringIO(text.rstrip("\r\n\x1a"), newline=""), strict=True)]
        except csv.Error:
            rows = [row[1:-1] if len(row) > 1 and row[0] == row[-1] == '"' else row for row in rows]
    return rows


def _under_heading(rows: list[str], header: str | None, names: Sequence[str], delimited: bool) -> Table:
    """Make a table of one column. An empty line stays a row, so that the labels line up with the file."""
    start = next((i for i, row in enumerate(rows) if row.strip()), 0)
    first = fold(rows[start]) if rows else ""
    if header is None:
        short = delimited and re.fullmatch(r"[A-Za-z_][\w.]{0,30}", first, re.ASCII)
        is_name = short or _HEADING.fullmatch(first) or first in map(fold, names)
        skipped = start + 1 if is_name else 0
    elif header == "none" or header.isdecimal():
        skipped = int(header.replace("none", "0"))
    else:
        raise InputError("--header takes a line number, or 0 for none.", "--header 需要行号，或表示没有表头的 0。")
    if len(rows) <= skipped:
        raise InputError("The file has no texts.", "文件中没有文本。")
    name = (" ".join(rows[skipped - 1].split()) if skipped else "") or "text"
    notes = (
        [Note(f"Line {skipped} is a heading (--header).", f"第 {skipped} 行是表头（--header）。")] if skipped else []
    )
    return Table([name], [np.array(rows[skipped:], TEXT)], np.arange(skipped, len(rows)) + 1, notes)


def _read_folder(folder: Path, options: FileOptions) -> Texts:
    """Read each document below a folder, but for hidden files and the results of earlier runs."""
    paths = []
    for place, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        if holds_results(Path(place)):
            names = [name for name in names if not re.fullmatch(r"(summary|report|labels|model)\.\w+", name)]
        paths += [Path(place, name) for name in names if not name.startswith(".") and Path(place, name).is_file()]
    documents = sorted(path for path in paths if path.suffix.lower() in _DOCUMENTS)
    if not documents:
        raise InputError(
            f'"{folder}" holds no text documents (.txt, .md, .rst or .html).',
            f'"{folder}" 中没有文本文档（.txt、.md、.rst 或 .html）。',
        )
    check_size(size=sum(path.stat().st_size for path in documents))
    files = [path.relative_to(folder).as_posix().encode(errors="replace").decode() for path in documents]
    cells, unread = _read_documents(documents, files, options.encoding)
    _check_length(sum(map(len, cells)))
    notes = [Note(f"Read {count(len(files), 'document')}.", f"读取了 {len(files):,} 个文档。"), *unread]
    if others := sorted({path.suffix.lower() for path in paths} - set(_DOCUMENTS)):
        left, kinds = len(paths) - len(files), listing(others)
        notes.append(
            Note(f"Skipped {count(left, 'other file')} ({kinds}).", f"跳过了 {left:,} 个其他文件（{kinds}）。")
        )
    columns = {"file": files, "folder": [name.rpartition("/")[0] for name in files]}
    kept = {name: np.array(values, TEXT) for name, values in columns.items() if any(values)}
    return Texts(cells, Table(list(kept), list(kept.values()), np.arange(len(files)) + 1, notes), [])


def _read_documents(paths: list[Path], names: list[str], encoding: str | None) -> tuple[list[str], list[Note]]:
    """A stray file that is no text stays a row without words. If most are unreadable, so is the folder."""
    cells, errors = [], []
    for path, name in zip(paths, names, strict=True):
        try:
            cells.append(_read_document(path, name, encoding))
        except InputError as error:
            cells.append("")
            errors.append(error)
    if 2 * len(errors) > len(paths):
        raise errors[0]
    return cells, [
        Note(
            f"Left {count(len(errors), 'file')} unassigned. {first.note.en}",
            f"{len(errors):,} 个文件未分组。{first.note.zh}",
        )
        for first in errors[:1]
    ]


def _read_document(path: Path, name: str, encoding: str | None) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f'Cannot read "{name}": {error.strerror}.', f'无法读取 "{name}"：{error.strerror}。') from None
    if _NOT_PROSE.match(data):
        raise InputError(f'"{name}" is not a text file.', f'"{name}" 不是文本文件。')
    return _decode(data, encoding, name)[0] if data else ""
