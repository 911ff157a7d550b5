"""Partitioned rows for fuzzy c-means."""

from functools import partial
from typing import Any

import numpy as np

from leiju.backends.fuzzy import DenseFuzzyRows, Memberships, Pull
from leiju.backends.interface import Floats
from leiju.inputs import as_matrix
from leiju.partitions.parts import Part, Parts, Rowwise, added

_CELLS_AT_ONCE = 2**20


def _pull(part: Part, centres: Floats, m: float) -> Pull:
    return part.keep("fuzzy", len(centres), lambda: DenseFuzzyRows(part.X, part.weights, len(centres))).pull(centres, m)


def _squares(part: Part, centres: Floats, m: float) -> float:
    size, weights = _CELLS_AT_ONCE // len(centres) + 1, part.all_weights()
    runs = (slice(first, first + size) for first in range(0, len(weights), size))
    return sum(DenseFuzzyRows(part.X[run], weights[run], len(centres)).memberships(centres, m).squares for run in runs)


def _memberships(centres: Floats, m: float, block: Any) -> Floats:
    return DenseFuzzyRows(as_matrix(block), None, len(centres)).memberships(centres, m).values


class PartitionedFuzzyRows:
    """Implements `leiju.backends.fuzzy.FuzzyRows`."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts

    def pull(self, centres: Floats, m: float) -> Pull:
        return self.parts.total(added, _pull, centres, m)

    def memberships(self, centres: Floats, m: float) -> Memberships:
        values = Rowwise(self.parts.source, partial(_memberships, centres, m), np.zeros((1, len(centres))))
        return Memberships(values.result(), self.parts.total(added, _squares, centres, m))
