"""Numbers as people type them: 1,234.5, 1.234,5, (12), ¥3万, 35%, 70 kg.

A column is judged by the *shapes* of its cells, the text with every digit turned into 9. A million cells have only a
few shapes, so every cell has a say and the slow pattern runs only a few times.
"""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.notes import InputError, listing

Mark = Literal["point", "comma"]

_GAP = re.compile(
    r"[-–—?.*/#_\s]*|n\.?[/.]?a\.?|nan|[+-]?(?:inf|infinity|∞)|nat|<na>|null|none|nil|\\n|missing|unknown|\(blank\)|#[a-z/0]+[!?]?"
    r"|无|無|空|暂无|暫無|缺失|缺考|未知|不详|不詳",
    re.IGNORECASE,
)
_CURRENCY = r"(?:US|HK|NT|[ACRS])?\$|[€£¥₩₹₽฿]|USD|EUR|GBP|CNY|RMB|JPY|CHF|HKD|TWD|Rs\.?"
_SAME_UNIT = {"元": "¥", "块": "¥", "cny": "¥", "rmb": "¥", "usd": "$", "us$": "$", "eur": "€", "gbp": "£"}
UNIT = re.compile(
    rf"{_CURRENCY}|[%‰]|°[CF]?|[kmc]?[mgl]|m²|lb|oz|ft|in|mi|km/h|mph|kwh?|[kmg]b|m?s|sec|min|h|hr|hour|day|week|month"
    r"|year|yr|pc|[万亿]?[美欧港日]?元|块|岁|歲|次|件|个|個|人|天|年|分钟|分|秒|小时|公里|千米|厘米|米|公斤|千克|克|斤|吨|平米",
    re.IGNORECASE,
)
_MULTIPLES = {"千": 1e3, "万": 1e4, "萬": 1e4, "百万": 1e6, "亿": 1e8, "億": 1e8, "k": 1e3, "K": 1e3, "M": 1e6}
_NUMBER = re.compile(
    rf"""\s*'?(?:[<>≤≥~≈]=?|约)?\s*(?P<open>\()?(?P<sign>[+-])?\s*(?P<currency>{_CURRENCY})?\s*(?P<inner>[-+(])?
    (?P<body>9(?:[9.,'’ ]*9)?\.?|[.,]9+)(?P<exponent>[eE][+-]?9+)?(?P<after>[+-])?\s*
    (?P<multiple>(?:百万|[千万萬亿億])(?![米克])|[kKM](?![^\W\d]))?\s*
    (?P<unit>{_CURRENCY}|[%‰]|°[CF]?|[^\W\d_]{{1,8}}(?:/[^\W\d_]+)?)?\s*(?P<close>\))?\s*""",
    re.VERBOSE,
)
_BODY = r"(?:9*|9{{1,3}}(?:[{group}'’ ]999)+|9{{1,2}}(?:{group}99)+{group}999)(?:{mark}9*)?"
_BODIES: dict[Mark, re.Pattern[str]] = {
    "point": re.compile(_BODY.format(group=",", mark=r"\.")),
    "comma": re.compile(_BODY.format(group=r"\.", mark=",")),
}
_NINES = str.maketrans("012345678", "9" * 9)
_PLAIN = str.maketrans("", "", "0123456789.+-eE\0")


class Shape(NamedTuple):
    """How to read every cell of one shape. `marks` holds the decimal marks under which it is a number."""

    digits: slice
    marks: tuple[Mark, ...]
    ambiguous: bool
    sign: int
    multiple: str
    unit: str


def is_gap(cell: str) -> bool:
    """Tell whether a cell in a column of numbers or dates says that there is no value."""
    return _GAP.fullmatch(cell.strip()) is not None


def shape_of(cell: str) -> Shape | None:
    """Return how a single cell reads as a number, if it does."""
    return _parse(_join([cell]).translate(_NINES))


def split_unit(unit: str) -> tuple[float, str]:
    """Return the size and the name of a column's unit: 万¥ is 10,000 of ¥, and % a hundredth of nothing."""
    if unit in ("%", "‰"):
        return 0.01 if unit == "%" else 0.001, ""
    for multiple, size in _MULTIPLES.items():
        name = unit.removeprefix(multiple)
        if name != unit and not name[:1].islower() and name[:1] not in ("米", "克"):  # Not kg, nor 千米.
            return size, name
    return 1, unit


class Numbers:
    """The cells of one column, examined as numbers."""

    def __init__(self, cells: list[str]) -> None:
        self._text = _join(cells)
        shapes = self._text.translate(_NINES).split("\0")
        self._counts = Counter(shapes)
        self._shapes = {text: shape for text in self._counts if (shape := _parse(text))}
        self._drop_codes()

    @property
    def size(self) -> int:
        """How many cells are numbers."""
        return sum(self._counts[text] for text in self._shapes)

    @property
    def mark(self) -> Mark | None:
        """The decimal mark that most cells insist on, if any does."""
        votes: Counter[Mark] = Counter()
        for text, shape in self._shapes.items():
            if len(shape.marks) == 1:
                votes[shape.marks[0]] += self._counts[text]
        if not votes and self.example and (zero := re.search(r"(?<![\d.,])0([.,])\d", self._text)):
            return "point" if zero[1] == "." else "comma"  # No number of thousands begins with a zero.
        return max(votes, key=votes.__getitem__, default=None)

    @property
    def example(self) -> str | None:
        """A cell such as 1,234, whose value depends on the decimal mark."""
        for text, shape in self._shapes.items():
            if shape.ambiguous:
                start = f"\0{self._text}\0".translate(_NINES).index(f"\0{text}\0")
                return self._text[start : start + len(text)]
        return None

    def read(self, name: str, mark: Mark, typed: bool = False) -> tuple[NDArray[np.float64], str]:
        """Return the values, NaN for other cells, and their unit. Where `typed`, 1.234 was written by software."""
        units = sorted({shape.unit for shape in self._shapes.values()} - {""})
        if len(units) > 1:
            raise InputError(
                f'The column "{name}" mixes the units {listing(units)}. Convert it to one unit, or use --ignore.',
                f'"{name}" 列混用了 {listing(units)} 等单位。请统一单位，或用 --ignore 排除该列。',
            )
        # A multiple on every cell, such as 万, is simply part of the unit.
        multiples = {shape.multiple for shape in self._shapes.values()}
        shared = multiples.pop() if len(multiples) == 1 else ""
        recipes = {}
        for text, shape in self._shapes.items():
            own = "point" if typed and text.strip("-9") == "." else mark if mark in shape.marks else shape.marks[0]
            table = str.maketrans(",", ".", ".'’ ") if own == "comma" else str.maketrans("", "", ",'’ ")
            recipes[text] = shape.digits, table, shape.sign * (1 if shared else _MULTIPLES.get(shape.multiple, 1))
        cells, shapes = self._text.split("\0"), self._text.translate(_NINES).split("\0")
        values = np.array(
            [
                float(cell[recipe[0]].translate(recipe[1])) * recipe[2] if recipe else np.nan
                for cell, recipe in zip(cells, map(recipes.get, shapes), strict=True)
            ]
        )
        if units == ["%"]:  # Beside 35%, a bare 0.4 is 40%.
            bare = np.array([text in recipes and not self._shapes[text].unit for text in shapes])
            if (np.abs(values[bare]) <= 1).all():
                values[bare] *= 100
        return values, shared + "".join(units)

    def _drop_codes(self) -> None:
        """Disown cells such as 92Y and 11B: a suffix is a unit only if it is a known one or nearly every cell's."""
        suffixes: Counter[str] = Counter()
        for text, shape in self._shapes.items():
            suffixes[shape.unit] += self._counts[text]
        units = {unit for unit, n in suffixes.items() if not unit or UNIT.fullmatch(unit) or n > 0.8 * self.size}
        if sum(suffixes[unit] for unit in units) < 0.8 * self.size:
            units = {""}
        self._shapes = {text: shape for text, shape in self._shapes.items() if shape.unit in units}


def read_plain(cells: list[str]) -> NDArray[np.float64] | None:
    """Read a column that holds only blanks and numbers as software writes them; None for any other."""
    if "\0".join(cells).translate(_PLAIN):
        return None
    try:
        return np.fromiter(map(float, [cell or "nan" for cell in cells] if "" in cells else cells), float, len(cells))
    except ValueError:
        return None


def _join(cells: list[str]) -> str:
    """Join cells with NULs, in ordinary digits, signs and spaces."""
    text = "\0".join(cells)
    if text.count("\0") >= len(cells):
        text = "\0".join(cell.replace("\0", "") for cell in cells)
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text).replace("m2", "m²")
    return re.sub("[\u200b-\u200f\u202a-\u202e\ufeff]", "", re.sub("[−–‐]", "-", text))


@lru_cache(4096)
def _parse(text: str) -> Shape | None:
    match = _NUMBER.fullmatch(text) if len(text) < 80 and "  " * 4 not in text.strip() else None
    if not match or bool(match["close"]) != bool(match["open"] or match["inner"] == "("):
        return None
    marks = tuple(mark for mark, body in _BODIES.items() if body.fullmatch(match["body"]))
    if match["exponent"] and len(marks) == 2:
        marks = ("comma",) if "," in match["body"] else ("point",) if "." in match["body"] else marks
    if not marks:
        return None
    if match["unit"] and "9" * 8 in match["body"] and not UNIT.fullmatch(match["unit"]):
        return None  # An identifier with a check letter.
    unit = match["currency"] or match["unit"] or ""
    if unit.isascii() and unit.isalpha() and not re.fullmatch(_CURRENCY, unit):
        unit = unit.lower().removesuffix("s") if len(unit) > 2 else unit.lower()
    negative = match["close"] or "-" in (match["sign"], match["inner"], match["after"])
    return Shape(
        digits=slice(match.start("body"), max(match.end("body"), match.end("exponent"))),
        marks=marks,
        ambiguous=len(marks) == 2 and bool(re.search("[.,]", match["body"])),
        sign=-1 if negative else 1,
        multiple=match["multiple"] or "",
        unit=_SAME_UNIT.get(unit.lower(), unit),
    )
