"""The top-down driver: split the highest cluster, again and again."""

import heapq
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.spanning_tree import NO_DISTANCE, Edges
from leiju.kernels.distances import Distance
from leiju.kernels.memory import aligned
from leiju.kernels.splitting.diana import find_diameter
from leiju.kernels.splitting.sheet import FARTHEST, NUMBER, SIDE, TO_SPLINTER, WEIGHT, Floats, Sheet
from leiju.kernels.splitting.subtrees import Gaps, Workbench, split, split_all
from leiju.kernels.splitting.two_means import WORK_WIDTH, find_scatter
from leiju.kernels.threads import parallel_map, run_spans

_VALUES_A_CALL = 100_000_000  # Between calls, Python can act on Ctrl-C.
_VALUES_A_TASK = 2_000_000


class _Part(NamedTuple):
    """A cluster. They compare as their splits will lie in the merge table."""

    height: float
    size: int
    start: int


class Division:
    """Dense rows of positive weight, to be split by DIANA under a distance, or by 2-means if that is None."""

    def __init__(self, distance: Distance, rows: NDArray[np.floating], weights: Floats | None) -> None:
        size = len(rows)
        notes = np.zeros((1 + (SIDE if distance is None else TO_SPLINTER), size))
        notes[NUMBER], notes[WEIGHT], notes[FARTHEST : FARTHEST + 1] = (
            np.arange(size),
            1 if weights is None else weights,
            np.inf,
        )
        self.distance, self.sheet = distance, Sheet(np.array(rows.T, np.float64, order="C"), notes)
        self.gaps, self.width = Gaps(np.zeros(size), np.zeros(size, np.intp)), rows.shape[1] + 10

    def _bench(self) -> Workbench:
        return Workbench(np.empty(3), aligned((len(self.sheet.values), WORK_WIDTH), np.float64))

    def _is_small(self, size: int) -> bool:
        """Whether one task can split a cluster all the way."""
        return size * (40 if self.distance is None else size) * self.width <= 10 * _VALUES_A_TASK

    def _measure(self, start: int, stop: int, ceiling: float) -> _Part:
        if self.distance is None:
            height = find_scatter(self.sheet, start, stop, *self._bench())
        elif self._is_small(stop - start):
            height = find_diameter(start, stop, self.distance, self.sheet, start, stop, 0.0)
        else:  # The tasks are the same at any thread count, since they decide which totals are summed afresh.
            shared, rows = (self.distance, self.sheet, start, stop), 1 + _VALUES_A_TASK // ((stop - start) * self.width)
            likely = start + int(self.sheet.notes[FARTHEST, start:stop].argmax())
            tasks = [(first, min(first + rows, stop)) for first in range(start, stop, rows)]
            height = max(run_spans(find_diameter, tasks, *shared, find_diameter(likely, likely + 1, *shared, 0.0)))
        if height == np.inf:
            raise ValueError(NO_DISTANCE)
        return _Part(min(height, ceiling), stop - start, start)

    def _split(self, part: _Part) -> list[_Part]:
        start, stop, bench = part.start, part.start + part.size, self._bench()
        if self.distance is None:
            find_scatter(self.sheet, start, stop, *bench)
        steps = 1 + _VALUES_A_CALL // (part.size * self.width)
        middles = (
            split(first, first + steps, self.distance, self.sheet, start, stop, bench) for first in count(0, steps)
        )
        middle = start + 1 if part.size == 2 else next(middle for middle in middles if middle >= 0)
        self.gaps.heights[middle], self.gaps.sizes[middle] = part.height, part.size
        return [self._measure(start, middle, part.height), self._measure(middle, stop, part.height)]

    def _advance(self, part: _Part) -> list[_Part]:
        if not self._is_small(part.size):
            return [child for child in self._split(part) if child.height]
        split_all(part.start, part.start + part.size, part.height, self.distance, self.sheet, self._bench(), self.gaps)
        return []

    def split_fully(self) -> None:
        """Split down to equal rows."""
        level = [part for part in [self._measure(0, len(self.gaps.sizes), np.inf)] if part.height]
        while level:
            level = [child for children in parallel_map(self._advance, level) for child in children]

    def split_until(self, enough: Callable[[int, float], bool]) -> int | None:
        """Split until `enough(clusters, greatest height)`. Returns the clusters, or None if no more can be made."""

        def entry(part: _Part) -> tuple[float, int, int, _Part]:
            return -part.height, -part.size, -part.start, part

        heap = [entry(self._measure(0, len(self.gaps.sizes), np.inf))]
        while heap[0][-1].height and not enough(len(heap), heap[0][-1].height):
            for child in self._split(heapq.heappop(heap)[-1]):
                heapq.heappush(heap, entry(child))
        for *_, part in heap:
            self.gaps.heights[part.start + 1 : part.start + part.size] = part.height
        return len(heap) if heap[0][-1].height else None

    def merges(self) -> Edges:
        """The splits, last first. Within a cluster that was left whole, all rows join at its own height."""
        numbers, order = self.sheet.notes[NUMBER].astype(np.intp), self.gaps.sizes[1:].argsort(kind="stable")
        return Edges(np.column_stack([numbers[order], numbers[order + 1]]), self.gaps.heights[order + 1]).sorted()
