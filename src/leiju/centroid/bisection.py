"""A tree of clusters, grown by splitting one leaf in two at a time (Steinbach, Karypis and Kumar 2000)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from leiju.backends.halves import Fork, Halver, Numbers, Side

Split = tuple[Fork, Side, Side]


@dataclass(eq=False)
class Cluster:
    """A node of the tree. Its split is sought at most once, and counts only while it is `open`."""

    side: Side
    parent: "Cluster | None" = None
    fork: Fork | None = None
    halves: tuple["Cluster", ...] = ()
    gain: float = 0.0
    """The fall in the SSE that the split brings."""
    tried: bool = False
    open: bool = False


class Grower:
    """Grows the tree over a halver's rows. `two_means` splits the rows with the given numbers."""

    def __init__(self, halver: Halver, two_means: Callable[[Numbers], Split]) -> None:
        self.halver, self.two_means = halver, two_means
        self.root = Cluster(Side(halver.everything(), np.inf, np.inf, np.empty(0)))
        self.leaves = [self.root]
        """From left to right."""

    def grow(self, k: int, size: Callable[[Side], float]) -> None:
        """Split the leaf of greatest `size` until there are k, or the rows of each are all alike."""
        sizes = [np.inf]
        while len(sizes) < k and (greatest := max(sizes)) >= 0:
            leaf = self.leaves[at := sizes.index(greatest)]
            if self._try(leaf):
                sizes[at : at + 1] = (size(half.side) for half in leaf.halves)
                self._open(leaf)
            else:
                sizes[at] = -1

    def exchange(self) -> None:
        """While splitting one leaf gains more than joining two others loses, do both."""
        while self.root.open:
            twigs = (a.parent for a, b in pairwise(self.leaves) if a.parent and a.parent is b.parent)
            worst = min(twigs, key=lambda twig: twig.gain)
            best, gain = None, worst.gain * (1 + 1e-9)
            for leaf in sorted(self.leaves, key=lambda leaf: -leaf.side.scatter):
                if leaf.side.scatter <= gain:  # No split gains more than the whole scatter.
                    break
                if leaf.parent is not worst and self._try(leaf) and leaf.gain > gain:
                    best, gain = leaf, leaf.gain
            if best is None:
                return
            at, numbers = self.leaves.index(worst.halves[0]), [half.side.numbers for half in worst.halves]
            self.leaves[at : at + 2], worst.open = [worst], False
            worst.side = worst.side._replace(numbers=self.halver.joined(*numbers))
            self._open(best)

    def forks(self) -> list[Fork | None]:
        """The tree with each node before its branches, left first, and None for a leaf."""
        forks, waiting = [], [self.root]
        while waiting:
            node = waiting.pop()
            forks.append(node.fork if node.open else None)
            waiting.extend(node.halves[::-1] if node.open else ())
        return forks

    def _try(self, leaf: Cluster) -> bool:
        """Whether the leaf can be split."""
        if not leaf.tried and leaf.side.scatter:
            leaf.tried, (leaf.fork, lower, upper) = True, self.two_means(leaf.side.numbers)
            if lower.weight and upper.weight:
                leaf.halves = Cluster(lower, leaf), Cluster(upper, leaf)
                leaf.gain = leaf.side.scatter - lower.scatter - upper.scatter
        return bool(leaf.halves)

    def _open(self, leaf: Cluster) -> None:
        """Only leaves keep their rows, so a deep tree takes no more memory than a shallow one."""
        at, leaf.side = self.leaves.index(leaf), leaf.side._replace(numbers=np.empty(0, np.intp))
        self.leaves[at : at + 1], leaf.open = leaf.halves, True


def descend(halver: Halver, rows: int, forks: list[Fork | None]) -> Iterator[Numbers]:
    """The rows that reach each leaf, from left to right."""
    waiting = [np.arange(rows)]
    for fork in forks:
        numbers = waiting.pop()
        if fork is None:
            yield numbers
        else:
            waiting += halver.route(numbers, fork)[::-1] if len(numbers) else (numbers, numbers)
