"""Which columns make a row odd, and what would have been usual there, in the table's own units."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.columns import Column
from leiju.features.steps import Vector
from leiju.jobs.outliers.crowds import DAMPING
from leiju.jobs.outliers.neighbours import Rows, mismatch
from leiju.jobs.outliers.scales import Matrix
from leiju.jobs.outliers.views import Survey, oddness
from leiju.notes import Note, shorten

_MOST, _LEAST_SHARE = 3, 0.25
_PEERS = 20
_BLOCK = 1024


class Reason(NamedTuple):
    """`usual` is a range or a level: of all ordinary rows or, if `among_similar`, of those like this one otherwise."""

    column: str
    value: str
    usual: list[str]
    among_similar: bool
    note: Note


def explain(survey: Survey, columns: Sequence[Column], rows: Rows, ordinary: Rows) -> list[list[Reason]]:
    """Return up to three reasons for each of some rows, the weightiest first, by comparison with `ordinary` ones."""
    points = survey.points
    widths, references = [step.width for step in points.preparation.steps], points.values[ordinary]
    peers, judges = min(_PEERS, max(3, len(ordinary) // 5)), [_Judge(column, ordinary) for column in columns]

    def similar(part: Rows, hidden: NDArray[np.bool_]) -> Rows:
        distances = mismatch(points.values[part], hidden.repeat(widths, axis=1) | points.gaps[part], references)
        distances[part[:, None] == ordinary] = np.inf
        return ordinary[distances.argpartition(peers - 1, axis=1)[:, :peers]]

    blame, reasons = _blame(survey, columns, rows), []
    for start in range(0, len(rows), _BLOCK):
        part, shares = rows[start : start + _BLOCK], blame[start : start + _BLOCK]
        order = np.argsort(-shares, axis=1, kind="stable")[:, :_MOST]
        blamed = shares >= _LEAST_SHARE * shares.max(axis=1, keepdims=True)
        hidden = blamed.copy()
        if len(columns) > 1:  # Something must be left by which to find similar rows.
            hidden[np.arange(len(part)), shares.argmin(axis=1)] = False
        for row, own, guilty, like in zip(part, order, blamed, similar(part, hidden), strict=True):
            suspects = own[guilty[own]]
            found = [judges[j].judge(row, like) for j in suspects]
            if len(suspects) > 1 and not any(telling for _, telling in found):
                # Values that only contradict each other show when each is hidden alone.
                alone = similar(np.full(len(suspects), row), suspects[:, None] == np.arange(len(columns)))
                found = [judges[j].judge(row, others) for j, others in zip(suspects, alone, strict=True)]
            telling = [reason for reason, telling in found if telling]
            reasons.append(telling or [_in_combination(one) if len(columns) > 1 else one for one, _ in found])
    return reasons


def _in_combination(reason: Reason) -> Reason:
    """A range that holds the value would explain nothing."""
    return reason._replace(
        note=_worded(reason.column, reason.value, Note("rare only in combination", "仅在组合中少见"))
    )


def _worded(name: str, shown: str, remark: Note) -> Note:
    return Note(f"{shorten(name)} is {shown} ({remark.en})", f"{shorten(name)} 为 {shown}（{remark.zh}）")


def _blame(survey: Survey, columns: Sequence[Column], rows: Rows) -> Matrix:
    """Share out each row's squared distance from its crowd, and add how odd each cell is by itself."""
    points, starts = survey.points, [block.start for block in survey.points.preparation.blocks]
    blame = np.empty((len(rows), len(columns)))
    for home, crowd in enumerate(survey.crowds):
        own = survey.homes[rows] == home
        offsets = points.values[rows[own]] - crowd.centre
        blame[own] = np.add.reduceat(offsets @ crowd.precision * offsets, starts, axis=1).clip(0)
    blame[:, points.preparation.categorical] **= DAMPING
    for j in range(len(columns)):
        blame[:, j] += 4 * oddness(points, columns, j, survey.ordinary, rows) ** 2
    return np.where(points.gaps[rows][:, starts], -1, blame)


class _Judge:
    """Words the reasons of one column."""

    def __init__(self, column: Column, ordinary: Rows) -> None:
        self.column = column
        usual = column.take(ordinary).present
        self.usual = np.sort(usual if len(usual) else column.present)
        self.counts = np.bincount(column.present.astype(np.intp)) if column.kind == "text" else None

    def judge(self, row: int, similar: Rows) -> tuple[Reason, bool]:
        """Return the reason, and whether the value really is outside what is usual."""
        value, peers = self.column.values[row], self.column.take(similar).present
        peers = np.sort(peers) if len(peers) > 2 else self.usual
        return self._number(value, peers) if self.counts is None else self._level(value, peers, self.counts)

    def _number(self, value: float, peers: Vector) -> tuple[Reason, bool]:
        column, (low, high) = self.column, _middle(self.usual, 0.005)
        if among_similar := bool(low <= value <= high):
            low, high = _middle(peers, 0.05)
        shown = (
            column.show_exactly(float(f"{value:.7g}") if value % 1 else value)
            if column.kind == "number"
            else column.show(value)
        )
        ends = list(dict.fromkeys([column.show(low), column.show(high)]))
        en, zh = " to ".join(ends), " 至 ".join(ends)
        usual = (
            Note(f"similar rows: {en}", f"相似的行为 {zh}") if among_similar else Note(f"usually {en}", f"通常为 {zh}")
        )
        return self._reason(shown, ends, among_similar, usual), not low <= value <= high

    def _level(self, value: float, peers: Vector, counts: NDArray[Any]) -> tuple[Reason, bool]:
        shown, own, total = shorten(self.column.show(value)), counts[int(value)], counts.sum()
        if own <= max(1, total / 100):
            rare = Note(f"only {own:,} of {total:,} rows", f"{total:,} 行中仅有 {own:,} 行")
            return self._reason(shown, [self.column.levels[0]], False, rare), True
        tally = np.bincount(peers.astype(np.intp), minlength=len(counts))
        commonest, same = shorten(self.column.levels[int(tally.argmax())]), tally[int(value)]
        usual = Note(f"as in {same} of {len(peers):,} similar rows", f"{len(peers):,} 个相似的行中有 {same} 行如此")
        if tally.argmax() != value:
            most = f"{tally.max():,} of {len(peers):,}", f"{len(peers):,} 行中有 {tally.max():,} 行"
            usual = Note(f"similar rows: {commonest} in {most[0]}", f"相似的 {most[1]}为 {commonest}")
        return self._reason(shown, [commonest], True, usual), same <= len(peers) / 8

    def _reason(self, shown: str, usual: list[str], among_similar: bool, remark: Note) -> Reason:
        return Reason(self.column.name, shown, usual, among_similar, _worded(self.column.name, shown, remark))


def _middle(values: Vector, outer: float) -> tuple[float, float]:
    """Return the range of sorted values without a share at each end."""
    trim = int(len(values) * outer)
    return values[trim], values[-1 - trim]
