"""Typed columns: what reading hands to the preparation and to the descriptions."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from leiju.notes import InputError, Note, listing

Kind = Literal["number", "date", "time", "text"]

_INVISIBLE = re.compile("[\x00\u200b\u2060\ufeff]")


@dataclass(frozen=True)
class Column:
    """One column of a table, with NaN for each gap.

    `values` holds numbers as they are, dates as days since 1970, times as hours since midnight, and text as
    positions in `levels`, commonest first. `doubt` is set when the cells can be read in more than one way: it is
    raised only if the column is needed. `order` is that of day, month and year, if the dates needed one.
    """

    name: str
    kind: Kind
    values: NDArray[np.float64]
    levels: Sequence[str] = ()
    unit: str = ""
    notes: list[Note] = field(default_factory=list)
    doubt: InputError | None = None
    order: str | None = None

    @property
    def present(self) -> NDArray[np.float64]:
        """The values without the gaps."""
        return self.values[~np.isnan(self.values)]

    def take(self, rows: NDArray[np.intp] | NDArray[np.bool_] | slice) -> "Column":
        return replace(self, values=self.values[rows])

    def as_category(self) -> "Column":
        """Treat each distinct number as a label."""
        if self.kind == "text":
            return self
        distinct, counts = np.unique(self.present, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        codes = np.append(np.argsort(order), np.nan)[np.searchsorted(distinct, self.values)]
        levels = [f"{value:.15g}" if self.kind == "number" else self.show(value) for value in distinct[order]]
        return replace(self, kind="text", values=codes, levels=levels, unit="")

    def show(self, value: float) -> str:
        """Write a value as a person would read it, in the column's own unit."""
        if np.isnan(value):
            return "–"
        if self.kind == "text":
            return self.levels[int(value)]
        if self.kind == "date":
            return str(np.datetime64(int(np.floor(value)), "D"))
        if self.kind == "time":
            return "{:02}:{:02}".format(*divmod(round(value * 60), 60))
        size = np.floor(np.log10(abs(value) or 1))
        return self.show_exactly(round(float(value), int(max(self._decimals, 1 - size))))

    def show_exactly(self, value: float) -> str:
        """Write a number with its unit. Thousands are marked from 10,000, which spares years."""
        text = format(value + 0.0, ",.15g" if abs(value) >= 1e4 else ".15g")
        return text + (self.unit if self.unit in ("", "%") else f" {self.unit}")

    @cached_property
    def _decimals(self) -> int:
        """Enough decimal places to give three digits of the column's spread."""
        sample = self.present[:: len(self.values) // 1000 + 1]
        spread = np.ptp(np.quantile(sample, [0.05, 0.95])) if len(sample) else 0
        return max(0, 2 - int(np.floor(np.log10(spread or 1))))


def fold(text: str) -> str:
    """Reduce text to what matters in comparing it: not case, width, spacing or a closing full stop.

    Nor the apostrophe that keeps a spreadsheet from running a cell of a labels file.
    """
    plain = " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).casefold().split())
    if plain.startswith(("'=", "'+", "'-", "'@", "' ")):
        plain = plain[1:].lstrip()
    return plain.rstrip(".。") or plain


def find_columns(wanted: str | None, names: Sequence[str]) -> list[str]:
    """Return the table's own spelling of each name in a list between commas."""
    known = {fold(name): name for name in reversed(names)} | {name: name for name in names}
    found = []
    for name in _split(wanted or "", known):
        if (match := known.get(name, known.get(fold(name)))) is None:
            near = listing(known[key] for key in difflib.get_close_matches(fold(name), known, 1))
            raise InputError(
                f'There is no column "{name}". {near and f"Did you mean {near}? "}There are {listing(names, 30)}.',
                f'没有名为 "{name}" 的列。{near and f"是不是 {near}？"}现有的列：{listing(names, 30)}。',
            )
        found.append(match)
    return list(dict.fromkeys(found))


def _split(text: str, known: dict[str, str]) -> list[str]:
    """Split at commas, except those that are part of a column's name."""
    parts, names = re.split("([,，、])", text), []
    while parts:
        length = next((n for n in range(len(parts), 1, -2) if fold("".join(parts[:n])) in known), 1)
        names.append("".join(parts[:length]).strip())
        del parts[: length + 1]
    return [name for name in names if name]
