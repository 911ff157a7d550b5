"""A partition whose borders can be tested, and whose groups can be merged where they fail."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from leiju.selection.borders import Border, border_between
from leiju.selection.terrain import Terrain

Numbers = NDArray[np.intp]
Pair = tuple[int, int]

_CLOSEST = 4
"""In many columns every group touches every other, so each is tested only against so many."""


class Groups:
    """The groups of a terrain's points. A border is tested when it is first asked about.

    `by_density` merges across the densest crossings first, and not the most closely linked groups.
    """

    def __init__(self, terrain: Terrain, labels: NDArray[np.integer], *, by_density: bool = False) -> None:
        self._terrain, self._labels = terrain, np.unique(labels, return_inverse=True)[1]
        self._links, self._nearest = terrain.links(self._labels), terrain.nearest(self._labels)
        self._sizes = np.bincount(self._labels)
        self._members = np.split(self._labels.argsort(kind="stable"), self._sizes.cumsum()[:-1])
        self._saddles = terrain.saddles(self._labels) if by_density else None
        self._borders: dict[Pair, Border] = {}
        self.count = len(self._sizes)

    def labels(self) -> Numbers:
        """Each point's group, from 0."""
        return np.unique(self._labels, return_inverse=True)[1]

    def merge_while(self, fails: Callable[[Border], bool], fewest: int = 1) -> None:
        """Merge across failing borders. The most closely linked go first, so that a scrap joins its own kind."""
        while self.count > fewest:
            pair = next((pair for pair in self._neighbours()[0] if fails(self._border(pair))), None)
            if pair is None:
                return
            self._merge(*pair)

    def merge_down_to(self, count: int) -> None:
        """Merge across the weakest borders."""
        while self.count > count:
            self._merge(*min(self._neighbours()[0], key=self._border))

    def merge_strays(self, fewest: int) -> None:
        """Join each group of fewer rows than this to the one that it is most linked with."""
        for group in np.flatnonzero(self._sizes < fewest).tolist():
            if self._sizes[group] < fewest and self._links[group].any():
                self._merge(int(self._links[group].argmax()), group)

    def weakest_borders(self) -> list[Border]:
        """The borders, one fewer than the groups, that are the easiest way to join them all up. Weakest first."""
        sets, borders, (close, others) = np.arange(len(self._sizes)), [], self._neighbours()
        for a, b in chain(sorted(close, key=self._border), others):
            if sets[a] != sets[b]:
                sets[sets == sets[b]] = sets[a]
                borders.append(self._border((a, b)))
        return sorted(borders)

    def cut(self) -> float:
        """As for `Terrain`."""
        return self._terrain.cut(self._labels)

    def _neighbours(self) -> tuple[list[Pair], Iterator[Pair]]:
        """The pairs in which one is among the other's closest, and the rest; the most closely linked first."""
        alive = np.flatnonzero(self._links.any(axis=1))
        links, sizes = self._links[alive][:, alive], self._sizes[alive]
        a, b = np.nonzero(np.triu(links))
        loose = (
            -links[a, b] / np.minimum(sizes[a], sizes[b])
            if self._saddles is None
            else self._saddles[alive[a], alive[b]]
        )
        order = loose.argsort(kind="stable")
        a, b = a[order], b[order]
        least = np.sort(links, axis=1)[:, -_CLOSEST:][:, :1].ravel()
        close = links[a, b] >= np.minimum(least[a], least[b])
        pairs = [zip(alive[a[some]].tolist(), alive[b[some]].tolist(), strict=True) for some in (close, ~close)]
        return list(pairs[0]), pairs[1]

    def _border(self, pair: Pair) -> Border:
        if pair not in self._borders:
            left, right = self._members[pair[0]], self._members[pair[1]]
            across = np.concatenate([self._nearest[pair[1], left], self._nearest[pair[0], right]])
            self._borders[pair] = border_between(self._terrain, self._labels, left, right, across)
        return self._borders[pair]

    def _merge(self, a: int, b: int) -> None:
        self._labels[self._members[b]] = a
        self._members[a] = np.concatenate([self._members[a], self._members[b]])
        self._sizes[a] += self._sizes[b]
        np.minimum(self._nearest[a], self._nearest[b], out=self._nearest[a])
        if self._saddles is not None:
            self._saddles[a] = self._saddles[:, a] = np.minimum(self._saddles[a], self._saddles[b])
        self._links[a] += self._links[b]
        self._links[a, a] = self._links[a, b] = self._links[b] = 0
        self._links[:, a], self._links[:, b] = self._links[a], 0
        self._borders = {pair: found for pair, found in self._borders.items() if a not in pair and b not in pair}
        self.count -= 1
