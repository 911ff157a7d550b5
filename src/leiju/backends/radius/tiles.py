"""Neighbourhoods under any distance, by tiles: behind a kd-tree if boxes bound it, and a screen if it is Euclidean."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.pairs import Pairs, for_kernels
from leiju.backends.radius.interface import Flags, Floats, Numbers, attach_by_search, enough_for, most_met, take_rows
from leiju.backends.rounding import Lattice
from leiju.kernels.copies import first_copies
from leiju.kernels.distances import BOXED, SQUARES
from leiju.kernels.given_distances import Precomputed
from leiju.kernels.kdtree import LEAF, build_tree
from leiju.kernels.memory import read_only
from leiju.kernels.radius.bits import MOST_ROWS
from leiju.kernels.radius.questions import HEAVY, UNDECIDED, Join, Lanes, Nearest, Weigh
from leiju.kernels.radius.screen import Rounded, Screen
from leiju.kernels.radius.walk import walk
from leiju.kernels.search.walks import find_homes, sort_by_home
from leiju.kernels.threads import run_spans, spans
from leiju.kernels.tiles import WIDTH, new_panel
from leiju.kernels.union_find import number_sets

_LATTICE_COLUMNS = range(9, 100_000)
_MOST_NARROW = 24
_FEWEST_WIDE_FOR_TREE = 8192
"""Placing a wide row in the tree costs as much as screening it against a few thousand others."""
_NO_END = 2**62


class RadiusIndex:
    """The references of some pairs, arranged for questions about the keys up to `limit`.

    `indexed` says whether a tree and a screen are worth their making. They never change an answer.
    """

    def __init__(self, pairs: Pairs, limit: float, indexed: bool) -> None:
        rows, (self.count, columns) = pairs.references, pairs.references.shape
        boxed = indexed and isinstance(rows, np.ndarray) and isinstance(pairs.distance, BOXED)
        screened = boxed and isinstance(pairs.distance, SQUARES) and columns in _LATTICE_COLUMNS
        boxed &= not screened or columns <= _MOST_NARROW or self.count >= _FEWEST_WIDE_FOR_TREE
        self.limit, self.tree = limit, build_tree(rows).frozen() if boxed else None
        self.crowd = 0.0
        self.rows = rows if self.tree is None else self.tree.rows
        self.order = np.arange(self.count) if self.tree is None else self.tree.order
        self.lattice = Lattice(self.rows) if screened else None
        # A box costs as much as a screened leaf, and rules out the less the more columns there are.
        self.stretch = LEAF * (1 if columns < _LATTICE_COLUMNS.start else 4 if columns <= _MOST_NARROW else 16)
        if self.lattice is not None:
            words = np.pad(self.lattice.words, ((0, -self.count % LEAF), (0, 0)), "edge")
            self.rounded = Rounded(words, self.lattice.loose)

    def _ask(self, question: Any, pairs: Pairs, rows: Any, chosen: Numbers, budget: int = _NO_END) -> None:
        references, lattice = for_kernels(self.rows), self.lattice
        queries = references if rows is self.rows else for_kernels(rows)
        if lattice is not None:
            rounded = self.rounded if rows is self.rows else Rounded(*lattice.draw_in(rows))
            margin = lattice.error * (4.5 if lattice.loose.any() or rounded.loose.any() else 2)
            known = rounded, self.rounded, lattice.varying, lattice.frame.scale, margin, isinstance(question, Nearest)

        def ask(start: int, stop: int) -> None:
            screen = None if lattice is None else Screen(*known, *Screen.room(rounded.words.shape[1]))
            sources, room = (queries, references, self.tree, screen), (new_panel(queries), Lanes.empty())
            course = rows is self.rows, self.stretch, budget
            walk(chosen[start:stop], question, pairs.distance, self.limit, *sources, *room, *course)

        boxed = (30 + self.crowd) * 2 ** min(self.rows.shape[1], 20)
        met = min(budget, self.count, _NO_END if self.tree is None else boxed)
        pairs.run(ask, spans(len(chosen), met * pairs.cycles() / (1 if lattice is None else 4), WIDTH))

    def weigh(self, pairs: Pairs, weights: Floats | None, needed: float) -> Flags:
        """Whether the references within the limit of each reference weigh what is needed.

        A panel walks on until its last lane is sure. So short walks come first, and only the rows left open go on.
        """
        verdicts, left, enough = np.empty(self.count, np.uint8), np.arange(self.count), enough_for(weights, needed)
        question = Weigh(np.empty(0) if weights is None else weights[self.order], needed, enough, verdicts)
        self.crowd = most_met(weights, needed, self.count)
        budgets = [budget for budget in (256, 1024, 4096, 32768) if 4 * self.crowd < budget < self.count / 4]
        for budget in (*budgets, _NO_END):
            self._ask(question, pairs, self.rows, left, budget)
            if not len(left := np.flatnonzero(verdicts == UNDECIDED)):
                break
        heavy = np.empty(self.count, bool)
        heavy[self.order] = verdicts == HEAVY
        return heavy

    def connect(self, pairs: Pairs) -> Numbers:
        """A number for each reference, the same for those that steps within the limit connect."""
        parents, sets = np.arange(self.count), np.empty(self.count, np.intp)
        question = Join(parents, np.arange(-(-self.count // LEAF)), not isinstance(pairs.distance, Precomputed))
        self._ask(question, pairs, self.rows, np.arange(self.count))
        number_sets(parents)
        sets[self.order] = parents
        return sets

    def nearest(self, pairs: Pairs, marks: Any = None) -> Numbers:
        """For each query, the nearest reference within the limit, or -1. Ties go as in `Neighbourhoods.attach`."""
        queries, count = pairs.queries, pairs.queries.shape[0]
        chosen, found = np.arange(count), np.empty(count, np.intp)
        if self.tree is not None:
            queries, homes = read_only(queries.astype(np.float64, copy=False)), np.empty(count, np.intp)
            run_spans(find_homes, spans(count, 100), self.tree, queries, 1, homes)
            sort_by_home(homes, np.zeros(len(self.tree.starts), np.intp), chosen)
        self._ask(Nearest(for_kernels(self.rows if marks is None else marks), found), pairs, queries, chosen)
        return np.where(found < 0, -1, self.order[found])


class DistinctIndex:
    """A `RadiusIndex` for queries that may lie among many copies of one reference, each of which would tie."""

    def __init__(self, pairs: Pairs, limit: float) -> None:
        rows, self.kept = pairs.references, np.arange(pairs.references.shape[0])
        indexed = len(self.kept) > MOST_ROWS
        if indexed and isinstance(rows, np.ndarray) and isinstance(pairs.distance, BOXED):
            self.kept = np.flatnonzero(first_copies(read_only(rows)) == self.kept)
            pairs = pairs._replace(references=take_rows(rows, self.kept))
        self.index = RadiusIndex(pairs, limit, indexed)

    def nearest(self, pairs: Pairs, marks: Any = None) -> Numbers:
        """As for `RadiusIndex`."""
        found = self.index.nearest(pairs, marks)
        return np.where(found < 0, -1, self.kept[found])


class TiledNeighbourhoods:
    """`Neighbourhoods` of the rows of some pairs, for keys up to `limit`."""

    def __init__(self, pairs: Pairs, limit: float) -> None:
        self.pairs, self.limit = pairs, limit
        self._last: tuple[NDArray[Any], RadiusIndex] | None = None

    def _index(self, chosen: Flags) -> RadiusIndex:
        """The index of some rows. The next question is likely to want the same."""
        if self._last is None or not np.array_equal(self._last[0], chosen):
            rows, self._last = self.pairs.references, None
            pairs = (
                self.pairs if chosen.all() else self.pairs._replace(references=take_rows(rows, np.flatnonzero(chosen)))
            )
            self._last = chosen.copy(), RadiusIndex(pairs, self.limit, len(chosen) > MOST_ROWS)
        return self._last[1]

    def find_cores(self, weights: Floats | None, needed: float) -> Flags:
        return self._index(np.ones(self.pairs.references.shape[0], bool)).weigh(self.pairs, weights, needed)

    def join_cores(self, core: Flags) -> Numbers:
        if core.all():
            return self._index(core).connect(self.pairs)
        sets = np.full(len(core), -1, np.intp)
        if core.any():
            sets[core] = self._index(core).connect(self.pairs)
        return sets

    def attach(self, core: Flags, labels: Numbers, marks: Any = None) -> None:
        attach_by_search(self.pairs, core, labels, lambda pairs: self._index(core).nearest(pairs, marks))
