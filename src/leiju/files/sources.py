"""Open a path, standard input or a table in memory. The content decides the format, not the file's name."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

from leiju.files.delimited import open_text, read_delimited
from leiju.files.options import FileOptions
from leiju.files.records import read_arff, read_json, read_memory, read_npy, read_parquet
from leiju.files.table import MAX_BYTES, Table, check_size
from leiju.files.workbook import read_workbook
from leiju.notes import InputError, Note

_OTHER_FORMATS = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"SQLite format", b"Rar!", b"7z\xbc", b"\xfd7zXZ")


def read_table(source: Any, options: FileOptions) -> Table:
    """Read the cells of a table from a path, from "-" for standard input, or from an object in memory."""
    return open_table(source)(options, ())


def open_table(source: Any) -> Callable[[FileOptions, Sequence[str]], Table]:
    """Load a source once, and return a function that reads it, given the options and any names expected in it."""
    data = load_bytes(source) if isinstance(source, str | os.PathLike) else None

    def read(options: FileOptions, expected: Sequence[str]) -> Table:
        table = read_memory(source) if data is None else read_bytes(data, options, expected)
        if not len(table.lines) or not table.names:
            raise InputError("The table has no data rows.", "表格中没有数据行。")
        return table

    return read


def load_bytes(source: str | os.PathLike[str]) -> bytes:
    try:
        if source == "-":
            data = _read_within_limit(sys.stdin.buffer)
        else:
            with Path(source).expanduser().open("rb") as file:
                check_size(size=os.fstat(file.fileno()).st_size)
                data = _read_within_limit(file)
        if data.startswith(b"\x1f\x8b"):
            data = _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except FileNotFoundError:
        raise InputError(f'There is no file "{source}".', f'找不到文件 "{source}"。') from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f'Cannot read "{source}": {cause}.', f'无法读取 "{source}"：{cause}。') from None
    if not data or data.isspace():
        raise InputError("The file is empty.", "文件是空的。")
    return data


def _read_within_limit(file: IO[bytes] | gzip.GzipFile) -> bytes:
    data = io.BytesIO()
    while data.tell() <= MAX_BYTES and (block := file.read(2**24)):
        data.write(block)
    check_size(size=data.tell())
    return data.getvalue()


def read_bytes(data: bytes, options: FileOptions, expected: Sequence[str] = ()) -> Table:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, options, expected)
    if data.startswith(b"PAR1") and not data[4:5].isalnum() and data[4:5] not in b",;\t":
        return read_parquet(data)
    if data.startswith(b"\x93NUMPY"):
        return read_npy(data)
    if data.startswith(_OTHER_FORMATS) or re.match(rb"(?i)\W*<(!doctype|html|\?xml|table)", data[:100]):
        raise InputError(
            "The file is a document, picture, archive or web page, not a table. Save it as CSV or xlsx.",
            "该文件是文档、图片、压缩包或网页，不是表格。请另存为 CSV 或 xlsx。",
        )
    text, encoding = open_text(data, options.encoding)
    try:
        start = text.read(2**16)
        text.seek(0)
        if re.match(r'\s*((```|#|//).*\s*)?(\[\s*)?\{\s*"', start):
            table = read_json(text)
        elif re.search(r"(?im)^@relation\s", start):
            table = read_arff(text)
        else:
            table = read_delimited(text, options, expected)
    except UnicodeError:
        raise InputError(
            f"The file is not {encoding} text. Give its encoding with --encoding.",
            f"文件不是 {encoding} 编码的文本，请用 --encoding 指定正确的编码。",
        ) from None
    note = Note(f"The text is {encoding} (--encoding).", f"文本编码为 {encoding}（--encoding）。")
    if not options.encoding and not encoding.startswith("utf"):
        note = Note(
            f"The text was taken for {encoding}. If it looks garbled, give --encoding: cp949 for Korean, cp932 for "
            "Japanese, cp1251 for Cyrillic.",
            f"文本按 {encoding} 编码读取。如有乱码，请用 --encoding 指定：韩文 cp949，日文 cp932，西里尔文 cp1251。",
        )
    table.notes.insert(0, note)
    return table
