"""Weighted rows, and what mean shift asks about the balls among them. Distances are keys: sums of squares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.copies import first_copies
from leiju.kernels.kdtree import LEAF, build_tree
from leiju.kernels.memory import read_only
from leiju.kernels.shifting.peaks import thin_out
from leiju.kernels.shifting.reaches import Room, as_table, find_reaches
from leiju.kernels.shifting.sums import Descent, Sample, sum_windows
from leiju.kernels.threads import run_spans, spans

Floats = NDArray[np.float64]

_THINNED_AT_ONCE = 4096


@contextmanager
def _borrowed(idle: list[Any], make: Callable[[], Any]) -> Iterator[Any]:
    """Working space that an earlier task has left, if there is any: fresh pages are dear."""
    try:
        room = idle.pop()
    except IndexError:
        room = make()
    yield room
    idle.append(room)


def distinct(rows: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The numbers of the rows that equal no earlier one; and for every row, the first that it equals."""
    firsts = first_copies(read_only(rows))
    return np.flatnonzero(firsts == np.arange(len(rows))), firsts


def far_apart(points: Floats, limit: float) -> NDArray[np.bool_]:
    """Which points are left if each in turn, unless it has gone itself, removes the later ones within the limit."""
    tree, kept = build_tree(points).frozen(), np.ones(len(points), bool)
    for start in range(0, len(points), _THINNED_AT_ONCE):
        thin_out(start, min(start + _THINNED_AT_ONCE, len(points)), read_only(points), tree, limit, kept)
    return kept


class Windows:
    """The distinct rows that have weight, in the order of a kd-tree, each with the weight of all its copies."""

    def __init__(self, rows: Floats, weights: Floats | None) -> None:
        numbers, firsts = distinct(rows)
        totals = np.bincount(firsts, weights, len(rows)).astype(np.float64)
        numbers = numbers[totals[numbers] > 0]
        tree = build_tree(rows[numbers])
        self.rows, self.numbers = read_only(tree.rows), numbers[tree.order]
        self.weights = read_only(totals[self.numbers])
        self._idle: list[Descent] = []
        self._stamp = 0

    def sums(self, centres: Floats, limit: float, values: Floats | None = None) -> tuple[Floats, Floats]:
        """The weighted sum of the rows within the limit of each centre, and their weight.

        `values` are other coordinates of all the given rows, to be summed in their place.
        """
        tree, summed = build_tree(centres).frozen(), self.rows if values is None else read_only(values[self.numbers])
        sample, out = Sample(self.rows, summed, self.weights), np.empty((len(centres), summed.shape[1] + 1))
        idle = self._idle if values is None else []

        def work(start: int, stop: int) -> None:
            with _borrowed(idle, lambda: Descent.empty(sample)) as descent:
                sum_windows(start, stop, tree, self._stamp, sample, limit, descent, out)

        run_spans(work, spans(len(centres), self.rows.size / 8, LEAF))
        self._stamp += len(tree.starts)
        return out[:, :-1], out[:, -1]

    def reaches(self, weight: float) -> Floats:
        """For each of `rows`, the least key within which the rows have this weight."""
        table, total, out = as_table(self.rows, self.weights), self.weights.sum(), np.empty(len(self.rows))
        idle: list[Room] = []

        def work(start: int, stop: int) -> None:
            with _borrowed(idle, lambda: Room.empty(table)) as room:
                find_reaches(start, stop, self.rows, table, total, weight, room, out)

        run_spans(work, spans(len(out), 1000 + len(out) + self.rows.size / 16, 4 * LEAF))
        return out
