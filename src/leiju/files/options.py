"""The settings that override each decision made in reading."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """How to read a file. Whatever is left unset is worked out from the file.

    Parameters
    ----------
    sheet : str
        The workbook sheet to read, by name or by position from 1.
    encoding : str
        The text encoding, such as gbk, big5 or shift_jis.
    separator : str
        The character between cells, or "tab" or "space".
    header : str
        The row of column names, such as 3; a span of header rows, such as 3-4; or 0 for none.
    keep_totals : bool
        Keep rows that look like totals or footnotes.
    decimal : {"point", "comma"}
        The decimal mark.
    dates : {"dmy", "mdy", "ymd"}
        The order of day, month and year in dates such as 01/02/2024.
    missing : str
        Further cell values that mean a gap, between commas.
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: str | None = None
    keep_totals: bool = False
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    missing: str | None = None


@dataclass(frozen=True, kw_only=True)
class ReadOptions(FileOptions):
    """How to read a table whose columns are not known beforehand.

    Parameters
    ----------
    number : str
        Columns to read as numbers, between commas.
    category : str
        Columns to read as categories, between commas.
    """

    number: str | None = None
    category: str | None = None
