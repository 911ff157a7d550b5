"""Do new rows look like those that a model was fitted on?

A change counts only if it is large enough to matter and too large to be chance. The chance allowed is split among all
the tests, so that rows from the same source raise an alarm in well under one file in a hundred.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

from leiju.columns import Column
from leiju.notes import Note, listing, shorten

Counts = NDArray[np.intp]

FEWEST_ROWS = 30
"""With fewer rows than this only a gross change can show."""

_CHANCE = 0.01
_MOVED, _MORE = 0.1, 0.05  # The share of the rows that must have moved; or have become gaps, or outliers.
_BINS = 20


class Histogram(NamedTuple):
    """How many values lie at each level of a category; or up to the first of `edges`, the next, and beyond the last."""

    edges: list[float]
    counts: list[int]
    median: float | None

    @classmethod
    def of(cls, column: Column, edges: list[float] | None = None) -> Self:
        if column.kind == "text":
            return cls([], np.bincount(column.present.astype(np.intp), minlength=len(column.levels)).tolist(), None)
        values = np.sort(column.present)
        if edges is None:
            edges = np.unique(values[np.arange(1, _BINS) * len(values) // _BINS]).tolist()
        # A value that was rounded on its way through another format stays on its side of an edge.
        bounds = np.add(edges, 1e-7 * np.diff(edges).min() if len(edges) > 1 else 0)
        counts = np.diff([0, *np.searchsorted(values, bounds, "right"), len(values)])
        return cls(edges, counts.tolist(), float(np.median(values)) if len(values) else None)


class Change(NamedTuple):
    """One way in which the rows differ: `what` changed, in which column, and the share of the rows that it touches."""

    what: str
    column: str | None
    share: float
    note: Note


class Comparison:
    """Tests of `rows` new rows against `before` earlier ones, of which a share `worth` count as independent."""

    def __init__(self, before: int, rows: int, columns: int, worth: float = 1) -> None:
        self.before, self.rows, self.worth, self.chance = before, rows, worth, _CHANCE / (3 * columns + 3)

    def column(self, usual: Histogram, column: Column, novel: Counter[str]) -> Iterator[Change]:
        """`novel` counts the cells of each category that the model has not seen."""
        unseen = novel.total()
        name, now = shorten(column.name), Histogram.of(column, usual.edges)
        old, new = np.array(usual.counts), np.array(now.counts)
        # A level that is new now and then was new now and then before: as often as levels were seen just once.
        if self._rose(usual.counts.count(1), unseen):
            share = unseen / self.rows
            words = listing((word for word, _ in novel.most_common()), 3)
            en = f"{name}: {share:.0%} of the rows have a category that the model has not seen: {words}."
            zh = f"{name}：{share:.0%} 的行属于模型未见过的类别：{words}。"
            yield Change("unseen", column.name, share, Note(en, zh))
        gaps = self.before - old.sum(), self.rows - new.sum() - unseen
        if self._rose(*gaps):
            yield self._more("gaps", column.name, *gaps, Note(f"{name}: {{}} is missing", f"{name}：{{}} 缺失"))
        if not new.any() or not old.any():
            return
        if column.kind == "text":
            if found := self._moved(old, new):
                level, was, share, moved = found
                word = shorten(column.levels[level])
                en = f"{name}: “{word}” is now {share:.0%}, against {was:.0%} before."
                yield Change(
                    "mix", column.name, moved, Note(en, f"{name}：“{word}”现在占 {share:.0%}，此前为 {was:.0%}。")
                )
        elif change := self._shifted(usual, now, column):
            yield change

    def segments(self, old: Counts, new: Counts, names: Sequence[str]) -> Iterator[Change]:
        if new.any() and (found := self._moved(old, new)):
            segment, was, share, moved = found
            en = f"Segment {segment}, “{names[segment]}”, now has {share:.0%} of the rows, against {was:.0%} before."
            zh = f"第 {segment} 组“{names[segment]}”现在占 {share:.0%}，此前为 {was:.0%}。"
            yield Change("segments", None, moved, Note(en, zh))

    def outliers(self, old: int, new: int) -> Iterator[Change]:
        # A model sits a little closer to its own rows than to any others, so the share must also double.
        if new / self.rows >= min(2 * old / self.before, old / self.before + 0.2) and self._rose(old, new):
            yield self._more(
                "outliers", None, old, new, Note("{} of the rows fit no segment well", "{} 的行与各组都不相符")
            )

    def _more(self, what: str, column: str | None, old: int, new: int, words: Note) -> Change:
        was, share = old / self.before, new / self.rows
        en, zh = (f"{share:.0%}".join(text.rsplit("{}", 1)) for text in (words.en, words.zh))
        return Change(what, column, share - was, Note(f"{en}, against {was:.0%} before.", f"{zh}，此前为 {was:.0%}。"))

    def _rose(self, old: int, new: int) -> bool:
        rise = new / self.rows - old / self.before
        return rise >= _MORE and self._tail(old, self.before, new, self.rows) < self.chance

    def _tail(self, old: int, before: int, new: int, rows: int) -> float:
        """The chance of at least `new` among `rows`, if they and the earlier rows were dealt from one pack (Fisher)."""
        old, before, new, rows = (int(np.ceil(n * self.worth)) for n in (old, before, new, rows))
        return float(hypergeom.sf(new - 1, before + rows, old + new, rows))

    def _moved(self, old: Counts, new: Counts) -> tuple[int, float, float, float] | None:
        """Return the level that changed most, its two shares, and the share of the rows that changed level."""
        before, rows = old.sum(), new.sum()
        change = new / rows - old / before
        level, moved = int(np.abs(change).round(9).argmax()), float(np.abs(change).sum() / 2)
        a, b = (old[level], new[level]) if change[level] > 0 else (before - old[level], rows - new[level])
        if moved < _MOVED or self._tail(a, before, b, rows) > self.chance / (2 * len(old)):
            return None
        return level, old[level] / before, new[level] / rows, moved

    def _shifted(self, usual: Histogram, now: Histogram, column: Column) -> Change | None:
        """Find the range of values whose share changed most (Kuiper 1960): it shows a shift and a change of spread."""
        old, new = (np.append(0, np.cumsum(h.counts)) for h in (usual, now))
        ahead = new / new[-1] - old / old[-1]
        moved, (low, high) = float(np.ptp(ahead)), sorted([int(ahead.argmin()), int(ahead.argmax())])
        square = moved**2 * self.worth / (1 / old[-1] + 1 / new[-1])
        if moved < _MOVED or square < 1 or 8 * square * np.exp(-2 * square) > self.chance:
            return None
        if ahead[high] < ahead[low] and (low == 0 or high == len(ahead) - 1):  # Name the end that gained.
            low, high = (high, len(ahead) - 1) if low == 0 else (0, low)
        was, share = ((counts[high] - counts[low]) / counts[-1] for counts in (old, new))
        ends = ["", *map(column.show, usual.edges), ""]
        a, b, name = ends[low], ends[high], shorten(column.name)
        where = Note(f"between {a} and {b}", f"介于 {a} 与 {b} 之间") if a and b else Note(f"above {a}", f"高于 {a}")
        where = where if a else Note(f"at or below {b}", f"不高于 {b}")
        en = f"{name}: {share:.0%} of the values are {where.en}, against {was:.0%} before"
        zh = f"{name}：{share:.0%} 的取值{where.zh}，此前为 {was:.0%}"
        first, last = (column.show(h.median or 0) for h in (usual, now))
        if first != last:
            en, zh = f"{en}; the median went from {first} to {last}", f"{zh}；中位数由 {first} 变为 {last}"
        return Change("values", column.name, moved, Note(f"{en}.", f"{zh}。"))
