"""Two-means over one branch of a tree, on partitioned rows. A branch is named by its planes, not by its rows."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.halves import Fork, Numbers, Side, open_halver
from leiju.backends.interface import Floats
from leiju.backends.local.dense import DenseRows
from leiju.backends.partitioned.rows import PartitionedRows
from leiju.partitions.parts import Part, Parts, View


class Branch(NamedTuple):
    """The rows on the given side of each plane. It stands where row numbers do in `leiju.backends.halves`."""

    turns: tuple[tuple[Fork, int], ...] = ()


def _rows_in(branch: Branch, part: Part) -> tuple[NDArray[Any], Floats | None]:
    halver, numbers = open_halver(DenseRows(part.X)), np.arange(len(part.X))
    for fork, side in branch.turns:
        numbers = halver.route(numbers, fork)[side] if len(numbers) else numbers
    return part.X.take(numbers, axis=0), None if part.weights is None else part.weights[numbers]


def _fork_between(centres: Floats) -> Fork:
    halver = open_halver(DenseRows(centres))
    halver.focus(np.arange(2))
    halver.assign(halver.place(centres))
    return halver.labels()[0]


class PartitionedHalver:
    """Does what `leiju.backends.halves.Halver` does in a fit."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts

    def focus(self, branch: Branch) -> None:
        parts = View(self.parts, "branch", partial(_rows_in, branch), selects=True) if branch.turns else self.parts
        self.branch, self.rows = branch, PartitionedRows(parts)
        self.place, self.fetch, self.assign, self.refill = (
            self.rows.place,
            self.rows.fetch,
            self.rows.assign,
            self.rows.refill,
        )

    def variance(self) -> float:
        return self.rows.variance() * self.rows.shape[1]

    def labels(self) -> tuple[Fork, Side, Side]:
        fork = _fork_between(self.rows.journal.entries[-1])
        return fork, *(self._side(Branch((*self.branch.turns, (fork, side))), side) for side in range(2))  # type: ignore[return-value]

    def _side(self, branch: Any, cluster: int) -> Side:
        weights, means, scatters = self.rows.census()
        return Side(branch, float(weights[cluster]), float(scatters[cluster]), means[cluster])

    def measure(self, branch: Branch) -> Side:
        self.focus(branch)
        self.assign(self.rows.take(np.zeros(1, np.intp)))
        return self._side(branch, 0)

    def subset(self) -> PartitionedRows:
        return self.rows

    def narrowed(self, centres: Floats) -> Floats:
        return centres

    def centres_of(self, sides: list[Side], labels: Any) -> Floats:
        return np.array([side.mean for side in sides])

    def everything(self) -> Branch:
        return Branch()

    def joined(self, lower: Branch, _: Numbers) -> Branch:
        return Branch(lower.turns[:-1])
