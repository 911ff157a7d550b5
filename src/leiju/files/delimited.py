"""CSV and its relatives, from bytes to a grid of text."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from charset_normalizer import from_bytes

from leiju.files.layout import tidy
from leiju.files.numbers import is_gap, shape_of
from leiju.files.options import FileOptions
from leiju.files.table import Table, pack
from leiju.notes import InputError, Note

NAMED_ENCODINGS = {
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "gbk", "gb2312", "gb18030", "big5", "big5hkscs"),
    *("shift_jis", "euc_jp", "euc_kr", "koi8-r", "koi8-u", "mac-roman"),
    *(f"cp{page}" for page in (437, 850, 866, 874, 932, 949, 950, *range(1250, 1259))),
    *(f"iso8859-{part}" for part in (*range(1, 12), *range(13, 17))),
}
"""Those that a model file may name. Python finds a codec by importing the module of that name."""

# Korean and Cyrillic pages are left out: with them, short Chinese and Western tables are taken for those.
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "big5", "cp950", "cp1252", "shift_jis"]
# In order of preference: a comma also turns up inside numbers and sentences.
_SEPARATORS = {
    "\t": Note("tabs", "制表符"),
    ";": Note("semicolons", "分号"),
    "|": Note("bars", "竖线"),
    ",": Note("commas", "逗号"),
    "，": Note("full-width commas", "全角逗号"),
    " ": Note("spaces", "空格"),
}
_SAMPLE = 2**17


def open_text(data: bytes, encoding: str | None) -> tuple[io.TextIOWrapper, str]:
    """Return the bytes as a stream of text, and the name of their encoding."""
    if encoding is None:
        # Tables are not prose, so no reading is too "messy", and one that is valid UTF-8 is UTF-8.
        matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
        possible = [name for match in matches for name in (match.encoding, *match.could_be_from_charset)]
        if not possible:
            raise InputError(
                "The file is not a table in a known format or encoding. If it is text, give --encoding.",
                "无法识别文件的格式或编码。如果是文本文件，请用 --encoding 指定编码。",
            )
        encoding = "utf_8" if "utf_8" in possible else possible[0]
    try:
        name = codecs.lookup(encoding).name
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig" if name == "utf-8" else name, newline=""), name
    except LookupError:
        raise InputError(f'"{encoding}" is not a text encoding.', f'"{encoding}" 不是文本编码的名称。') from None


def read_delimited(text: io.TextIOWrapper, options: FileOptions, expected: Sequence[str] = ()) -> Table:
    sample = text.read(_SAMPLE)
    if sample[:1000].count("\0") > len(sample[:1000]) / 4:
        raise InputError(
            "The file is not readable text. If it is UTF-16 without a byte-order mark, give --encoding utf-16-le.",
            "文件不是可读的文本。如果是不带字节序标记的 UTF-16，请加 --encoding utf-16-le。",
        )
    separator = _separator(sample, options.separator)
    padded = separator == " " or sample.count(f"{separator} ") > 0.8 * sample.count(separator)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": padded}
    try:
        grid = pack(_rows(text, strict=True, **dialect))
    except InputError:
        # Many exports never quote, and then a cell may begin with a quotation mark. Even rows prove it.
        if len({len(row) for row in _rows(text, quoting=csv.QUOTE_NONE, **dialect) if row}) > 1:
            raise
        grid = pack(_rows(text, quoting=csv.QUOTE_NONE, **dialect))

    widths = [len(row) for row in csv.reader(io.StringIO(sample, newline=""), **dialect) if row][:-1]
    one_short = len(widths) > 2 and widths[0] > 1 and set(widths[1:]) == {widths[0] + 1} and all(grid[1:20, widths[0]])
    if one_short and len(set(grid[1:, 0].tolist())) == len(grid) - 1:
        grid[0] = ["", *grid[0, :-1]]  # R writes no name over its column of row names.
    table = tidy(grid, options, expected)
    table.marks = "either" if separator == ";" else "point"
    if len(table.names) > 1:
        word = _SEPARATORS.get(separator, Note(f'"{separator}"', f'"{separator}"'))
        table.notes.insert(
            0, Note(f"Cells are separated by {word.en} (--separator).", f"分隔符为{word.zh}（--separator）。")
        )
    return table


def _rows(text: io.TextIOWrapper, **dialect: Any) -> Iterator[list[str]]:
    text.seek(0)
    reader, line = csv.reader(text, **dialect), 0
    try:
        for row in reader:
            yield row
            line = reader.line_num
    except csv.Error:
        raise InputError(
            f"Line {line + 1} has a quotation mark that is not closed at the end of its cell, "
            f"or a cell of more than {csv.field_size_limit():,} characters.",
            f"第 {line + 1} 行有未在单元格末尾闭合的引号，或单元格超过 {csv.field_size_limit():,} 个字符。",
        ) from None


def _separator(sample: str, given: str | None) -> str:
    """Choose the separator that cuts the most lines, into the cleanest cells."""
    if given is not None:
        given = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)
        if len(given) != 1 or given in '"\r\n':
            raise InputError(
                '--separator takes one character, "tab" or "space".', "--separator 只接受一个字符、tab 或 space。"
            )
        return given
    if declared := re.match(r'"?sep=(.)"?[\r\n]', sample):
        return declared[1]

    lines = sample.splitlines()[:200]
    numbers = len(lines) > 2 and all(shape_of(line) or is_gap(line) for line in lines[1:])
    if numbers and not re.search("[\t;|,]", lines[0]) and any("," in line for line in lines):
        return "\t"  # One name over one column of numbers, whose commas are their own.

    def score(separator: str) -> float:
        lines = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
        rows = [row for row in islice(lines, 200) if "".join(row).strip()]
        cut = sum(len(row) > 1 for row in rows) / max(len(rows), 1)
        cells = [cell for row in rows for cell in row if cell]
        if cut < 0.5:
            return 0
        if separator == " ":  # Spaces part even columns of numbers, not the words of a sentence or "70 kg".
            even = len({sum(map(bool, row)) for row in rows[:-1]}) == 1
            if not even or sum(shape_of(cell) is not None for cell in cells) < len(cells) / 3:
                return 0
        # Commas cut "1,5;2,5" as well as semicolons do, but leave the other separator inside a cell.
        return cut + sum(not re.search("[\t;|,]", cell) or shape_of(cell) is not None for cell in cells) / len(cells)

    scores = {separator: score(separator) for separator in _SEPARATORS}
    if scores[","] or scores[";"] or scores["\t"]:
        del scores[" "], scores["，"]
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else ","
