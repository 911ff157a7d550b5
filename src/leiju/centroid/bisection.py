"""A tree of clusters, grown by splitting one leaf in two at a time (Steinbach, Karypis and Kumar 2000)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats, Rows
from leiju.backends.subsets import Subset, open_subset, widen
from leiju.centroid.runs import Run

Numbers = NDArray[np.intp]


class Fork(NamedTuple):
    """A row goes to the branch of the nearer centre."""

    centres: Floats
    columns: Numbers | None
    """Where the centres' values stand, if they leave out columns of zeros."""


@dataclass(eq=False)
class Cluster:
    """Some rows. The split is found at most once, and counts only while the cluster is `open`."""

    numbers: Numbers
    weight: float
    scatter: float
    mean: Floats
    columns: Numbers | None
    parent: "Cluster | None" = None
    fork: Fork | None = None
    halves: tuple["Cluster", ...] = ()
    open: bool = False

    def gain(self) -> float:
        """The fall in the SSE that its split brings."""
        return self.scatter - sum(half.scatter for half in self.halves) if self.halves else 0.0


class Grower:
    """Grows the tree over some rows. `two_means` fits two centres to a subset, given its row numbers."""

    def __init__(self, rows: Rows, two_means: Callable[[Rows, Numbers], Run], narrow: bool) -> None:
        self.rows, self.two_means, self.narrow = rows, two_means, narrow
        self.root = Cluster(np.arange(rows.shape[0]), np.inf, np.inf, np.empty(0), None)
        self.leaves = [self.root]
        """From left to right."""

    def grow(self, k: int, size: Callable[[Cluster], float]) -> None:
        """Split the leaf of greatest `size` until there are k, or the rows of each are all alike."""
        while len(self.leaves) < k and (loose := [leaf for leaf in self.leaves if leaf.scatter]):
            if self._find_split(leaf := max(loose, key=size)):
                self._open(leaf)
        if not self.root.open:
            self.rows.assign(self.rows.place(self.rows.take(np.zeros(1, np.intp))))
            census = self.rows.census()
            self.root.mean, self.root.scatter = census.means[0], float(census.scatters[0])

    def exchange(self) -> None:
        """While splitting some leaf gains more than undoing a split of two other leaves loses, do both."""
        while self.root.open:
            twigs = [leaf.parent for leaf in self.leaves if leaf.parent and not any(h.open for h in leaf.parent.halves)]
            worst = min(twigs, key=Cluster.gain)
            best, gain = None, worst.gain() * (1 + 1e-9)
            for leaf in sorted(self.leaves, key=lambda leaf: -leaf.scatter):
                if leaf.scatter <= gain:  # No split gains more than the whole scatter.
                    break
                if leaf.parent is not worst and self._find_split(leaf) and leaf.gain() > gain:
                    best, gain = leaf, leaf.gain()
            if best is None:
                return
            at = self.leaves.index(worst.halves[0])
            self.leaves[at : at + 2], worst.open = [worst], False
            worst.numbers = np.sort(np.concatenate([half.numbers for half in worst.halves]))
            self._open(best)

    def _open(self, leaf: Cluster) -> None:
        at = self.leaves.index(leaf)
        self.leaves[at : at + 1], leaf.open, leaf.numbers = leaf.halves, True, leaf.numbers[:0].copy()

    def _find_split(self, leaf: Cluster) -> bool:
        if leaf.halves:
            return True
        subset: Subset = open_subset(self.rows, None if leaf is self.root else leaf.numbers, self.narrow)
        run = self.two_means(subset.rows, leaf.numbers)
        if run.fit.tally.empty:
            leaf.scatter = 0.0
            return False
        census, right = subset.rows.census(), run.labels.astype(bool)
        sides = zip((~right, right), census.weights, census.scatters, census.means, strict=True)
        leaf.halves = tuple(
            Cluster(leaf.numbers.compress(side), *figures, subset.columns, leaf) for side, *figures in sides
        )
        leaf.fork = Fork(run.host_centres(), subset.columns)
        return True

    def forks(self) -> list[Fork | None]:
        """The tree with each node before its branches, left first, and None for a leaf."""
        forks, waiting = [], [self.root]
        while waiting:
            node = waiting.pop()
            forks.append(node.fork if node.open else None)
            waiting.extend(node.halves[::-1] if node.open else ())
        return forks


def descend(rows: Rows, forks: list[Fork | None]) -> Iterator[Numbers]:
    """The rows that reach each leaf, from left to right."""
    waiting = [np.arange(rows.shape[0])]
    for fork in forks:
        numbers = waiting.pop()
        if fork is None:
            yield numbers
        elif not len(numbers):
            waiting += [numbers, numbers]
        else:
            subset = open_subset(rows, None if len(numbers) == rows.shape[0] else numbers, narrow=False).rows
            right = subset.nearest(subset.place(widen(*fork, rows.shape[1]))).astype(bool)
            waiting += [numbers.compress(right), numbers.compress(~right)]
