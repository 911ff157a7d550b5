"""Rows of categories, with or without numbers, for k-modes and k-prototypes.

The distance from a row to a centre is the squared distance between their numbers, gaps left out, plus gamma for each
category that differs. A centre is a row of float64: its numbers, then the codes of its categories.
"""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.backends.interface import Floats, Tally
from leiju.backends.local.centres import refilled, rows_at
from leiju.kernels.categories.cells import TILE, Cells, write_codes
from leiju.kernels.categories.frequencies import count_levels
from leiju.kernels.categories.sweeps import Books, add_losses, measure, move_centres, sweep
from leiju.kernels.memory import aligned, read_only
from leiju.kernels.packed_rows import in_panels
from leiju.kernels.points import CHUNK, padded
from leiju.kernels.threads import run_spans, spans, thread_count

_PART_TILES = 256
_MOST_PARTS = 64
_SMALL_TABLE = 2**16


class Column(NamedTuple):
    """Row i has the category `recoded[given[i]]`: below `levels`, or equal to it for one that no centre has."""

    given: NDArray[np.unsignedinteger]
    recoded: list[int]
    levels: int


class Nearest(NamedTuple):
    """For each row, its nearest centre and the distance to it."""

    labels: NDArray[np.int32]
    distances: Floats


class Totals(NamedTuple):
    """What an assignment came to, in sums that add up over rows. The first two are as in `Books`."""

    counts: Floats
    sums: Floats
    rare_counts: list[Any]
    """The `column_counts` of the columns that have too many categories for `counts`."""
    cost: float
    moved: int


class MixedTable:
    """The rows, laid out for up to `most` centres. `numbers` may have no columns."""

    def __init__(self, columns: list[Column], numbers: Floats, weights: Floats | None, gamma: float, most: int) -> None:
        self.size, self.numbers, self.most = len(numbers), read_only(numbers), most
        self.levels = np.array([column.levels for column in columns], np.intp)
        tiles, dtype = -(-self.size // TILE), np.min_scalar_type(max(most, len(columns), self.levels.max(initial=0)))
        codes, padded_weights = aligned((tiles, len(columns), TILE), dtype), np.zeros(tiles * TILE)

        def write(first: int, last: int) -> None:
            for j in range(first, last):
                write_codes(read_only(columns[j].given), np.array(columns[j].recoded, dtype), codes, j)

        run_spans(write, spans(len(columns), self.size))
        self.weights = padded_weights[: self.size]
        self.weights[:] = 1 if weights is None else weights
        self.whole = weights is None or bool(weights.sum() < 2**53 and (weights == np.rint(weights)).all())
        gaps = bool(numbers.size and np.isnan(numbers.min()))
        self.cells = Cells(
            codes, in_panels(numbers, TILE) if numbers.size else None, padded_weights, float(gamma), gaps
        )

    def cycles(self, k: int) -> float:
        """The rough cost of comparing one tile with k centres."""
        return 50 + k * (5 + len(self.levels) * self.cells.codes.itemsize + 6 * self.numbers.shape[1])

    def modes(self, centres: Floats) -> NDArray[Any]:
        """The centres' categories, in the type of the codes."""
        return centres[:, self.numbers.shape[1] :].astype(self.cells.codes.dtype)

    def take(self, rows: NDArray[np.intp]) -> Floats:
        """Some rows as centres. A gap among the numbers takes the column's mean."""
        numbers = self.numbers[rows]
        if self.cells.gaps:
            numbers = np.where(np.isnan(numbers), self.means, numbers)
        return np.concatenate([numbers, self.cells.codes[rows // TILE, :, rows % TILE]], axis=1)

    @cached_property
    def means(self) -> Floats:
        """What stands in for gaps. A part of a larger table is given that table's."""
        return column_moments(self.numbers, self.weights)[0]

    def nearest(self, centres: Floats, *, categories_only: bool = False) -> Nearest:
        """Compare every row with the centres."""
        cells = self.cells._replace(numbers=None) if categories_only else self.cells
        labels, distances = np.empty(len(cells.weights), np.int32), np.empty(len(cells.weights))
        tasks = spans(len(cells.codes), self.cycles(len(centres)))
        run_spans(measure, tasks, cells, centres, self.modes(centres), labels, distances)
        return Nearest(labels[: self.size], distances[: self.size])

    def neighbour(self, centres: Floats, centre: int) -> int:
        """The other centre that is nearest to one."""
        means, modes = np.hsplit(centres - centres[centre], [self.numbers.shape[1]])
        distances = (means * means).sum(axis=1) + self.cells.gamma * np.count_nonzero(modes, axis=1)
        distances[centre] = np.inf
        return int(distances.argmin())

    def level_starts(self) -> NDArray[np.intp]:
        """A spare cache line after each column keeps threads from writing to the same one."""
        return np.append(0, np.cumsum(self.levels + 8))

    @cached_property
    def level_weights(self) -> tuple[NDArray[np.intp], Floats]:
        """Where each column starts in the second array, which has the weight of each category."""
        starts, columns = self.level_starts(), len(self.levels)
        frequencies, tasks = np.zeros(starts[-1]), spans(columns, self.size, -(-columns // thread_count()))
        run_spans(count_levels, tasks, self.cells._replace(numbers=None), starts, frequencies)
        return starts, frequencies

    def frequencies(self) -> list[Floats]:
        """For each column, the weight of each of its categories."""
        starts, frequencies = self.level_weights
        return [frequencies[start:stop] for start, stop in pairwise(starts)]

    def search(self, kind: Callable[["MixedTable"], Any]) -> Callable[..., tuple[Any, int]]:
        """The `best` of one of the classes in `leiju.backends.mixed_searches`."""
        return kind(self).best

    def far_rows(self, centres: Floats) -> Callable[[Floats], NDArray[np.intp]]:
        """A function from fractions to the rows at which the running cost passes those shares of a positive total."""
        return partial(rows_at, (self.nearest(centres).distances * self.weights).cumsum())

    def members_at(self, centres: Floats, fractions: Floats) -> NDArray[np.intp]:
        """For each centre, a row by the running weight of those nearest to its categories, or of all if none is."""
        labels, rows = self.nearest(centres, categories_only=True).labels, np.empty(len(centres), np.intp)
        for cluster, fraction in enumerate(fractions):
            members = np.flatnonzero(labels == cluster)
            members = members if self.weights[members].any() else np.arange(self.size)
            rows[cluster] = members[rows_at(self.weights[members].cumsum(), fraction)]
        return rows

    def column(self, j: int) -> NDArray[Any]:
        """The codes of one column."""
        return self.cells.codes[:, j].reshape(-1)[: self.size]

    def column_counts(self, j: int, labels: NDArray[Any], k: int) -> Any:
        """The weight of each of a column's categories in each cluster, as a sparse matrix."""
        return sparse.csr_array((self.weights, (labels, self.column(j))), shape=(k, self.levels[j]))

    def column_modes(self, j: int, labels: NDArray[Any], k: int) -> NDArray[np.intp]:
        """Each cluster's first commonest category in one column."""
        return self.column_counts(j, labels, k).argmax(axis=1).ravel()


def column_moments(numbers: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each column's weighted mean and standard deviation, gaps left out; zero if it has nothing else."""
    known = ~np.isnan(numbers)
    # About a value of its own, a constant column has no spread at all, rather than that of its mean's rounding.
    origin = np.nan_to_num(numbers[(known & (weights > 0)[:, None]).argmax(axis=0), np.arange(numbers.shape[1])])
    numbers, masses = np.where(known, numbers - origin, 0), np.einsum("n,nd->d", weights, known)
    origin[masses == 0], masses[masses == 0] = 0, 1
    means = np.einsum("n,nd->d", weights, numbers) / masses
    numbers -= means
    numbers *= known
    return origin + means, np.sqrt(np.einsum("n,nd,nd->d", weights, numbers, numbers) / masses)


class MixedRows:
    """Implements `leiju.backends.interface.Assigner`. A mode that is tied goes to the first of its categories.

    With whole-number weights the counts are exact, so only rows that moved are posted to them.
    """

    def __init__(self, table: MixedTable, counted: NDArray[np.bool_] | None = None) -> None:
        self.table, self.centres, self.moved = table, np.empty((0, 0)), 0
        counted = self.countable(table, table.size // 4) if counted is None else counted
        stops, tiles = 1 + np.cumsum(table.levels[counted]), len(table.cells.codes)
        places = np.column_stack([np.flatnonzero(counted), stops - table.levels[counted], stops])
        width, self.uncounted = padded(int(stops.max(initial=1)), CHUNK), np.flatnonzero(~counted).tolist()
        parts = max(1, min(tiles // _PART_TILES, _MOST_PARTS, table.cells.codes.size // (32 * table.most * width)))
        self.parts: list[Any] = [(tiles * part // parts, tiles * (part + 1) // parts, part) for part in range(parts)]
        self.books = Books(
            np.zeros((tiles, TILE), table.cells.codes.dtype),
            aligned((parts, table.most, width), np.float64),
            places,
            table.numbers,
            aligned((parts, table.most, 2, padded(table.numbers.shape[1], CHUNK)), np.float64),
        )

    @staticmethod
    def countable(table: MixedTable, room: int) -> NDArray[np.bool_]:
        """The columns whose counts by cluster take little room, or no more numbers than `room`."""
        return table.levels * table.most <= max(_SMALL_TABLE, room)

    def place(self, centres: Floats) -> Floats:
        return np.array(centres, np.float64, order="C")

    def fetch(self, centres: Floats) -> Floats:
        return centres.copy()

    def tally(self, centres: Floats) -> Totals:
        """Assign the rows."""
        table, books, afresh = self.table, self.books, not (len(self.centres) and self.table.whole)
        if afresh:
            books.counts.fill(0)
        books.sums.fill(0)
        shared, self.centres = (table.cells, centres, table.modes(centres), books, afresh), centres
        costs, moves = zip(*run_spans(sweep, self.parts, *shared), strict=True)
        counts, sums = (book[0] if len(book) == 1 else book.sum(axis=0) for book in (books.counts, books.sums))
        rare = [table.column_counts(j, self.labels(), len(centres)) for j in self.uncounted]
        return Totals(counts, sums, rare, sum(costs), sum(moves))

    def assign(self, centres: Floats) -> Tally:
        columns, resized, following = self.table.numbers.shape[1], len(centres) != len(self.centres), centres.copy()
        self.counts, sums, rare, cost, moved = self.tally(centres)
        empty = move_centres(self.counts, self.books.places, sums, columns, following)
        for j, counts in zip(self.uncounted, rare, strict=True):
            modes = counts.argmax(axis=1).ravel()
            following[:, columns + j] = np.where(self.occupied(), modes, centres[:, columns + j])
        moved, settled = self.table.size if resized else moved, not self.moved
        self.moved = moved
        if columns and not moved and not settled:
            # Means are found as offsets from the centres. After a very long way their rounding shows: ask for a step.
            steps = (following - centres)[:, :columns]
            moved = int(np.einsum("k,kd,kd->", self.counts[: len(steps), 0], steps, steps) > 1e-12 * cost)
        return Tally(following, float(np.count_nonzero(following != centres)), moved, cost, empty)

    def occupied(self) -> NDArray[np.bool_]:
        """Which clusters of the latest assignment have any weight."""
        return self.counts[: len(self.centres), 0] > 0

    def nearest(self, centres: Floats) -> Nearest:
        """Labels and distances, with nothing kept for later."""
        return self.table.nearest(centres)

    def losses(self, centres: Floats) -> Floats:
        """How much the cost would rise without each of the centres."""
        losses = np.zeros((len(self.parts), len(centres) + CHUNK))
        shared = self.table.cells, centres, self.table.modes(centres), losses
        run_spans(add_losses, self.parts, *shared)
        return np.add.reduce(losses)[: len(centres)]

    def refill(self) -> Floats | None:
        empty = np.flatnonzero(~self.occupied())
        return refilled(self.centres, empty, *self.farthest(len(empty)), self.take)

    def farthest(self, count: int) -> tuple[Floats, NDArray[np.intp]]:
        """The distances and numbers of the rows at the `count` greatest distances from their centres."""
        distances = self.nearest(self.centres).distances
        distances[self.table.weights == 0] = 0
        rows = np.flatnonzero(distances >= np.unique(distances)[-count:][0])
        return distances[rows], rows

    def take(self, rows: NDArray[np.intp]) -> Floats:
        return self.table.take(rows)

    def variance(self) -> float:
        """`Tally.shift` counts the cells of the centres that change."""
        return 1.0

    def labels(self) -> NDArray[np.int32]:
        return self.books.labels.reshape(-1)[: self.table.size].astype(np.int32)
