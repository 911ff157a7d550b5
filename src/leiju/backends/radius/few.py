"""Neighbourhoods of so few rows that arranging them would cost more than measuring every pair."""

from typing import Any

import numpy as np

from leiju.backends.pairs import Pairs, for_kernels
from leiju.backends.radius.interface import Flags, Floats, Numbers
from leiju.kernels.memory import read_only
from leiju.kernels.radius.bits import attach_bits, mark_pairs, spread_sets, weigh_bits
from leiju.kernels.tiles import new_panel

_ONES = read_only(np.empty(0))


class FewNeighbourhoods:
    """`Neighbourhoods` of at most `bits.MOST_ROWS` dense rows under a symmetric distance, for keys up to `limit`."""

    def __init__(self, pairs: Pairs, limit: float) -> None:
        self.distance, self.rows = pairs.distance, read_only(pairs.references)
        self.owner = pairs.owner
        self.near = np.zeros((len(self.rows), -(-len(self.rows) // 64)), np.int64)
        mark_pairs(self.distance, limit, new_panel(self.rows), self.rows, self.near, pairs.owner is not None)

    def find_cores(self, weights: Floats | None, needed: float) -> Flags:
        core = np.empty(len(self.rows), bool)
        weigh_bits(self.near, _ONES if weights is None else read_only(np.ascontiguousarray(weights)), needed, core)
        return core

    def join_cores(self, core: Flags) -> Numbers:
        spread_sets(self.near, core, sets := np.empty(len(core), np.intp))
        return sets

    def attach(self, core: Flags, labels: Numbers, marks: Any = None) -> None:
        # The marks of any core row will do for the rows that are not core.
        ties = self.rows if marks is None or not core.any() else for_kernels(marks[core.cumsum() - 1])
        attach_bits(self.distance, self.rows, ties, self.near, core, labels)
