"""Dates and times of day in their usual spellings."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from math import isnan, nan

import numpy as np
from numpy.typing import NDArray

from leiju.notes import InputError

ORDERS = ("ymd", "dmy", "mdy")

_MONTHS = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
]  # fmt: skip
_CLOCK = re.compile(
    r"(?:^|(?<=[\st日,]))(上午|下午)?\s*(\d{1,2})[:时時点](\d\d)(?:[:分](?:(\d\d(?:\.\d+)?)秒?)?)?\s*([ap]m)?"
    r"\s*(?:z|utc|gmt|([+-])(\d\d):?(\d\d)?)?$"
)
_THREE_PARTS = re.compile(r"(\d{1,4})\s*([-/.年])\s*(\d{1,2})\s*(?:\2|月)\s*(\d{1,4})\s*[日号號.]?")
_YEAR_MONTH = re.compile(r"([12]\d{3})(?:[-/]|年)(\d{1,2})月?|(\d{1,2})/([12]\d{3})")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s*|\s*(星期|周|週).$")
_EPOCH = date(1970, 1, 1).toordinal()


def is_moment(cell: str) -> bool:
    """Tell whether a cell could be a date or a time."""
    day, hours = _split(cell)
    return not isnan(read_time(cell)) or (not isnan(hours) and not all(map(isnan, _days(day))))


def read_time(cell: str) -> float:
    """Return a time of day, or a duration such as 31:20:00, in hours."""
    day, hours = _split(re.sub(r"^(\d\d)\.([0-5]\d)\.([0-5]\d)$", r"\1:\2:\3", cell.strip()))
    return hours if cell.strip() and not day else nan


def read_dates(
    name: str, cells: list[str], order: str | None, likely: str | None = None
) -> tuple[NDArray[np.float64], str | None]:
    """Return days since 1970 (NaN for other cells), and the order of day, month and year if one had to be chosen.

    Without a given `order`, the `likely` one is taken unless another makes sense of more cells.
    """
    parts = [_split(cell) for cell in cells]
    readings = np.array([_days(day) for day, _ in parts]) + np.array([[hours / 24] for _, hours in parts])
    if all(np.array_equal(readings[:, 0], other, equal_nan=True) for other in readings.T):
        return readings[:, 0], None
    valid = np.count_nonzero(~np.isnan(readings), axis=0)
    order = order or (likely if likely and valid[ORDERS.index(likely)] == valid.max() else None)
    order = order or _choose_order(name, cells, dict(zip(ORDERS, readings.T, strict=True)))
    return readings[:, ORDERS.index(order)], order


def _choose_order(name: str, cells: list[str], readings: dict[str, NDArray[np.float64]]) -> str:
    """Return the one order under which all the dates exist."""
    valid = {order: ~np.isnan(days) for order, days in readings.items()}
    most = max(mask.sum() for mask in valid.values())
    fits = [order for order in ORDERS if valid[order].sum() == most]
    if "ymd" in fits and len(fits) > 1:
        # 15/03/24: days taken for years would scatter the dates over three decades.
        spans = {order: np.ptp(readings[order][valid[order]]) for order in fits}
        fits = [order for order in fits if spans[order] <= 2 * min(spans.values())]
    if fits == ["dmy", "mdy"] and not any(re.search("[-/]", cell) for cell in cells):
        fits = ["dmy"]  # Those who write 01.02.2024 put the day first.
    best = fits[0]
    if len(fits) == 1:  # 13/01/2024 beside 01/13/2024 leaves 01/02/2024 unknown.
        other = {"dmy": "mdy", "mdy": "dmy"}.get(best, best)
        unclear = valid[other] & ~valid[best]
    else:
        unclear = valid[best] & (readings[best] != readings[fits[1]])
    if unclear.any():
        cell = cells[int(unclear.argmax())]
        raise InputError(
            f'The order of day, month and year in the column "{name}" is unclear, as in "{cell}". '
            "Give --dates dmy, mdy or ymd, or leave the column out with --ignore.",
            f'无法确定 "{name}" 列中年、月、日的顺序，例如 "{cell}"。'
            "请用 --dates 指定 dmy（日月年）、mdy（月日年）或 ymd（年月日），或用 --ignore 排除该列。",
        )
    return best


def _split(cell: str) -> tuple[str, float]:
    """Part a cell into the text of its date and its time in hours, UTC where a zone is given."""
    text = unicodedata.normalize("NFKC", cell).strip().lower()
    if len(text) > 50 or not (clock := _CLOCK.search(text)):
        return text, 0.0
    before, hour, minute, second, after, sign, zone_hour, zone_minute = clock.groups()
    hours = int(hour) + int(minute) / 60 + float(second or 0) / 3600
    if half := before or after:
        hours = hours % 12 + (12 if half in ("pm", "下午") else 0)
    if sign:
        hours -= int(f"{sign}1") * (int(zone_hour) + int(zone_minute or 0) / 60)
    return text[: clock.start()].rstrip(" ,").removesuffix("t"), hours if int(minute) < 60 else nan


@lru_cache(2**16)
def _days(text: str) -> tuple[float, ...]:
    """Return the date under each of `ORDERS`; a spelling that leaves no doubt gives the same under all."""
    text = _WEEKDAY.sub("", text) if len(text) < 50 else ""
    if match := _THREE_PARTS.fullmatch(text):
        a, mark, b, c = match.groups()
        if len(a) < 4 and mark != "年":
            return _day(a, b, c), _day(c, b, a), _day(c, a, b)
        day = _day(a, b, c)
    elif match := _YEAR_MONTH.fullmatch(text):
        day = _day(match[1] or match[4], match[2] or match[3], "1")
    elif match := re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)", text):
        day = _day(*match.groups())
    else:
        day = _spelled_out(text)
    return (day,) * len(ORDERS)


def _spelled_out(text: str) -> float:
    """Read 5-Oct-10, October 5th, 2010 or Oct 2010."""
    tokens = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    words, numbers = [t for t in tokens if not t.isdecimal()], [t for t in tokens if t.isdecimal()]
    if len(words) != 1 or len(words[0]) < 3 or len(numbers) not in (1, 2):
        return nan
    month = next((str(i + 1) for i, name in enumerate(_MONTHS) if name.startswith(words[0])), "0")
    if len(numbers) == 1:
        return _day(numbers[0], month, "1") if len(numbers[0]) == 4 else nan
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return _day(year, month, day)


def _day(year: str, month: str, day: str) -> float:
    if len(year) not in (2, 4) or len(day) > 2:
        return nan
    century = 0 if len(year) == 4 else 2000 if int(year) < 40 else 1900
    try:
        return date(century + int(year), int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return nan
