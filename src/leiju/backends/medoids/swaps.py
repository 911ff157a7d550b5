"""Finding and making the next swap of FasterPAM. The way to it is chosen here, and never changes the answer."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from leiju.backends.medoids.pool import Numbers, Pool
from leiju.backends.pairs import Pairs, for_kernels
from leiju.kernels.distances import Euclidean, SquaredEuclidean
from leiju.kernels.lattice import BEYOND, encode_rows, frame_for, row_error, word_count
from leiju.kernels.medoids.screen import Boxes, LatticeBound, screen_swaps
from leiju.kernels.medoids.swaps import COST, STEP, Ranking, best_swap, find_swap, rank_rows, swap_eagerly
from leiju.kernels.memory import aligned, read_only
from leiju.kernels.points import CHUNK, Points, padded
from leiju.kernels.threads import run_spans, spans, thread_count
from leiju.kernels.tiles import WIDTH, new_panel

_BOX_ROWS = 96
_LATTICE_COLUMNS = 6
_SERIAL_CELLS = 2**19  # While swaps come this close together, waking threads to look for the next would not pay.
_LONGEST_SEARCH = 4e8  # In cycles, so that Ctrl-C is heard.


class Progress(NamedTuple):
    """The turn to go on from, and that of the latest swap on the way, or -1."""

    turn: int
    swapped: int


def _on_lattice(pairs: Pairs) -> Pairs | None:
    """The rows rounded to 16 bits, under a lower bound on their distance; or None if that would not serve."""
    squared, dense = isinstance(pairs.distance, SquaredEuclidean), isinstance(pairs.references, np.ndarray)
    if (
        not (squared or isinstance(pairs.distance, Euclidean))
        or not dense
        or pairs.references.shape[1] < _LATTICE_COLUMNS
    ):
        return None
    (count, columns), nothing = pairs.references.shape, read_only(np.empty(0))
    points = Points(read_only(pairs.references), nothing, nothing)
    frame, words = frame_for(points), np.empty((count, word_count(columns)), np.uint32)
    run_spans(encode_rows, spans(count, 20 + columns), points, frame, words, 0)
    if (words[:, 0] == BEYOND).any():
        return None
    rows = np.zeros((count, padded(words.shape[1] + 1, 2)), np.uint32)
    rows[:, 0], rows[:, 2 : words.shape[1] + 1] = words[:, 0], words[:, 1:]
    unit = pairs.distance.factor**0.5 if squared else pairs.distance.unit
    bound = LatticeBound(2 * row_error.py_func(columns), unit / frame.scale, squared)
    return Pairs(bound, rows.view(np.float64), rows.view(np.float64))


class Swaps:
    """Medoids, and the rows of a pool taking turns as the candidate, in a cyclic `order`."""

    def __init__(self, pool: Pool, medoids: Numbers, order: Numbers) -> None:
        (count, size), k = (len(pool.weights), padded(len(pool.weights), STEP)), len(medoids)
        table, figures = aligned((k + 5, size), np.float64), np.zeros(2 * k + 2)
        weights, labels, nearest, seconds, reaches = table[k:]
        table[:k, :count], weights[:count], seconds[:] = pool.distances(medoids), pool.weights, np.inf
        self.pool, self.order, self.changes = pool, order, figures[:k]
        self.ranking = Ranking(
            medoids.copy(),
            table[:k],
            weights,
            labels.view(np.int64),
            nearest,
            seconds,
            reaches,
            figures[k:-2],
            figures[-2:],
        )
        rank_rows(self.ranking, 0, read_only(table), 0)

    @property
    def cost(self) -> float:
        """The weighted sum of the distances to the nearest medoids."""
        return float(self.ranking.figures[COST])

    def advance(self, turn: int, stop: int) -> Progress:
        """Take at least one of the turns before `stop`, making every swap that gains."""
        raise NotImplementedError

    def _search(self, find: Callable[[int, int, Any], int], turn: int, stop: int, width: int) -> int:
        """The first turn that any thread finds, or `stop`. They take `width` turns each in rotation."""
        threads, limit = min(thread_count(), -(-(stop - turn) // width)), np.array([stop])
        tasks = [(turn + thread * width, threads * width) for thread in range(threads)]
        return min(stop, *self.pool.pairs.run(lambda start, step: find(start, step, limit), tasks))


class MatrixSwaps(Swaps):
    """For a pool with a matrix."""

    def advance(self, turn: int, stop: int) -> Progress:
        shared, size = (self.ranking, self.pool.matrix, self.order), len(self.pool.weights)
        following = min(turn + 1 + _SERIAL_CELLS // size, stop)
        if (swapped := swap_eagerly(turn, following, *shared, self.changes)) >= 0 or following == stop:
            return Progress(following, swapped)

        def find(start: int, step: int, limit: Any) -> int:
            return find_swap(start, step, limit, *shared, aligned((len(self.changes) + CHUNK,), np.float64)[:-CHUNK])

        return Progress(self._search(find, following, min(following + 1 + int(_LONGEST_SEARCH / size), stop), 1), -1)


class TileSwaps(Swaps):
    """For a pool with none: panels of candidates are screened, and each find is then weighed exactly."""

    def __init__(self, pool: Pool, medoids: Numbers, order: Numbers) -> None:
        super().__init__(pool, medoids, order)
        self.screened, self.boxes, self.misses = _on_lattice(pool.pairs) or pool.pairs, None, 0
        if tree := pool.tree:
            small = np.flatnonzero(tree.stops - tree.starts <= _BOX_ROWS)
            nodes = small[np.unique(tree.starts[small], return_index=True)[1]]
            nodes = nodes[tree.stops[nodes] > np.maximum.accumulate(np.append(0, tree.stops[nodes[:-1]]))]
            self.boxes = Boxes(tree, nodes, np.empty(len(nodes)), pool.pairs.distance, None)

    def advance(self, turn: int, stop: int) -> Progress:
        ranking, pairs, size = self.ranking, self.screened, len(self.pool.weights)
        stop = min(turn + WIDTH * thread_count() * (1 + int(_LONGEST_SEARCH / (WIDTH * size * pairs.cycles()))), stop)
        rows = for_kernels(pairs.references)
        if self.boxes:
            np.maximum.reduceat(ranking.reaches, self.boxes.tree.starts[self.boxes.nodes], out=self.boxes.reaches)

        def find(start: int, step: int, limit: Any) -> int:
            panel, changes = new_panel(rows), aligned((len(self.changes), WIDTH), np.float64)
            boxes = self.boxes and self.boxes._replace(panel=new_panel(self.boxes.tree.rows))
            return screen_swaps(start, step, limit, ranking, pairs.distance, panel, rows, boxes, self.order, changes)

        if (turn := self._search(find, turn, stop, WIDTH)) == stop:
            return Progress(stop, -1)
        candidate = self.order[[turn % len(self.order)]]
        distances = read_only(self.pool.distances(candidate))
        if (medoid := best_swap(ranking, distances, 0, self.changes)) < 0:
            self.misses += 1
            if self.misses > 32 + turn // (4 * WIDTH):  # The lattice is too coarse for these clusters.
                self.screened = self.pool.pairs
            return Progress(turn + 1, -1)
        ranking.medoids[medoid] = candidate[0]
        rank_rows(ranking, medoid, distances, 0)
        return Progress(turn + 1, turn)


def open_swaps(pool: Pool, medoids: Numbers, order: Numbers) -> Swaps:
    """The search that suits a pool."""
    return (TileSwaps if pool.matrix is None else MatrixSwaps)(pool, medoids, order)
