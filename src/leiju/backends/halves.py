"""Two-means over any list of the rows in memory."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats, NotFiniteError, Rows, Tally
from leiju.backends.local.dense import DenseRows
from leiju.backends.partitioned.rows import PartitionedRows
from leiju.backends.subsets import open_subset, widen
from leiju.kernels.halving.planes import Plane
from leiju.kernels.halving.steps import (
    SCATTER,
    SQUARES,
    STATE,
    WEIGHT,
    Course,
    aim,
    find_sides,
    gather_rows,
    part_rows,
    sweep,
    take_stock,
    whole_step,
)
from leiju.kernels.memory import aligned, read_only
from leiju.kernels.points import CHUNK, padded
from leiju.kernels.threads import parallel_map, run_spans, spans

Numbers = NDArray[np.intp]

_PART_CYCLES, _COLUMN_CYCLES, _MOST_PARTS = 600_000, 12, 32
_CACHED_BYTES = 12_000_000
_CANCELLED = 1e-4  # A scatter that is a smaller share of the squares it came from is measured directly.
_SLIGHT = 1e-7  # So are the sums, if a side has a smaller share of the weight: heavy rows may have left their rounding.


class Fork(NamedTuple):
    """The plane that parts two centres."""

    plane: Plane
    columns: Numbers | None
    """Where its values stand, if it leaves out columns of zeros."""


class Side(NamedTuple):
    """Some rows, with their weight, their SSE about their mean, and that mean in the columns of their fork."""

    numbers: Numbers
    weight: float
    scatter: float
    mean: Floats


class Halver:
    """Implements `leiju.backends.interface.Assigner` for two centres and the dense rows in focus."""

    def __init__(self, rows: Any, row_cycles: float) -> None:
        self.rows, self.points, self.row_cycles = rows, rows.points, row_cycles
        self.columns: Numbers | None = None
        self.sides, self.bounds = np.empty(rows.shape[0], np.bool_), np.zeros((2, rows.shape[0] + CHUNK))
        self.vectors, self.sums = aligned((3, padded(rows.shape[1], CHUNK)), np.float64), np.empty(0)
        self.copies = np.empty((0, 0))
        self.state, self.totals = np.zeros(STATE), np.zeros((2, CHUNK))

    def focus(self, numbers: Numbers) -> None:
        """Work on these rows from now on."""
        self.numbers, count = numbers, len(numbers)
        listed, width = self._prepare(numbers)
        cycles, width = int(count * self.row_cycles), padded(width, CHUNK)
        parts = min(cycles // max(_PART_CYCLES, _COLUMN_CYCLES * width), _MOST_PARTS)
        parts = max(parts - parts % 2, 1)
        self.parts = [(count * part // parts, count * (part + 1) // parts, part) for part in range(parts)]
        if len(self.sums) < (size := parts * 2 * (width + CHUNK)):
            self.sums = aligned((size,), np.float64)
        origin, anchor, normal = self.vectors[0, :width], self.vectors[1, :width], self.vectors[2, :width]
        self.plane, sums = Plane(anchor, normal.reshape(-1, 1), np.empty(4)), self.sums[:size].reshape(parts, 2, -1)
        self.course = Course(listed, self.sides, self.bounds[0], self.bounds[1], origin, self.state, sums, self.totals)

    def place(self, centres: NDArray[Any]) -> Floats:
        """Also begins a new run."""
        self.fresh, centres = True, np.array(centres, np.float64, order="C")
        self.state.fill(0)
        self._set_origin(centres[0])
        return centres

    def fetch(self, centres: Floats) -> Floats:
        return centres.copy()

    def assign(self, centres: Floats) -> Tally:
        means, fresh, self.fresh = np.empty(centres.shape), self.fresh, False
        self.centres, self.means = centres, means
        moved, (shift, cost, empty, share) = self._step(centres, fresh, means)
        if not (fresh or empty or share > _SLIGHT):
            shift, cost, empty, _ = self._step(centres, True, means)[1]
        if not cost < 1e300:
            raise NotFiniteError
        return Tally(means, shift, moved, cost, empty)

    def refill(self) -> Floats | None:
        rows = self.subset()
        rows.assign(rows.place(widen(self.centres, self.columns, rows.shape[1])))
        if rows.census().weights.all() or (centres := rows.refill()) is None:
            return None
        return self.place(self.narrowed(rows.fetch(centres)))

    def variance(self) -> float:
        """The mean squared distance of the rows in focus from their mean: the sum of the columns' variances."""
        lower, upper = self.totals.tolist()
        weight, apart = lower[WEIGHT] + upper[WEIGHT], self.means[1] - self.means[0]
        between = np.square(apart, out=apart).sum() * lower[WEIGHT] * (upper[WEIGHT] / weight)
        if (scatter := lower[SCATTER] + upper[SCATTER] + between) < _CANCELLED * (lower[SQUARES] + upper[SQUARES]):
            scatter = self.measure(self.numbers).scatter
        return scatter / weight

    def labels(self) -> tuple[Fork, Side, Side]:
        """The latest plane and the rows on each side of it."""
        sides = []
        for numbers, totals, mean in zip(self._parted(self.numbers), self.totals.tolist(), self.means, strict=True):
            if len(numbers) == 1:
                sides.append(Side(numbers, totals[WEIGHT], 0.0, self.narrowed(self.rows.take(numbers))[0]))
            elif totals[WEIGHT] and totals[SCATTER] <= _CANCELLED * totals[SQUARES]:
                sides.append(self.measure(numbers))
            else:
                sides.append(Side(numbers, totals[WEIGHT], totals[SCATTER], mean))
        plane = Plane(self.plane.anchor.copy(), self.plane.normal.copy(), self.plane.figures.copy())
        return Fork(plane, self.columns), sides[0], sides[1]

    def measure(self, numbers: Numbers) -> Side:
        """The figures of some rows, found directly."""
        subset = open_subset(self.rows, numbers)
        subset.rows.assign(subset.rows.place(subset.rows.take(np.zeros(1, np.intp))))
        weights, means, scatters = subset.rows.census()
        mean = self.narrowed(subset.widened(means, self.rows.shape[1]))[0]
        return Side(numbers, float(weights[0]), float(scatters[0]), mean)

    def centres_of(self, sides: list[Side], labels: NDArray[np.int32]) -> Floats:
        """The means, in all columns, of sides that are labelled by their places."""
        return np.array([side.mean for side in sides])

    def everything(self) -> Numbers:
        """All rows."""
        return np.arange(self.rows.shape[0])

    def joined(self, lower: Numbers, upper: Numbers) -> Numbers:
        """The rows on both sides of a plane."""
        return np.concatenate([lower, upper])

    def route(self, numbers: Numbers, fork: Fork) -> tuple[Numbers, Numbers]:
        """The rows on each side of a plane, by the same arithmetic as in a run."""
        plane = fork.plane
        if fork.columns is not None:
            self.vectors[1:].fill(0)
            plane = Plane(self.vectors[1], self.vectors[2].reshape(-1, 1), plane.figures)
            count = len(fork.columns)
            plane.anchor[fork.columns], plane.normal[fork.columns] = (
                fork.plane.anchor[:count],
                fork.plane.normal[:count],
            )
        else:
            plane = Plane(*(np.array(part) for part in plane))  # A model that was mapped from disk is read-only.
        tasks = spans(len(numbers), self.row_cycles)
        if not all(run_spans(find_sides, tasks, self.rows.points, plane, numbers, self.sides)):
            raise NotFiniteError
        return self._parted(numbers)

    def subset(self) -> Rows:
        """A copy of the rows in focus, with all columns."""
        return open_subset(self.rows, self.numbers, narrow=False).rows

    def take(self, places: Numbers) -> Floats:
        """Some of the rows in focus."""
        return self.narrowed(self.rows.take(self.numbers[places]))

    def narrowed(self, centres: Floats) -> Floats:
        return centres if self.columns is None else centres.take(self.columns, axis=1)

    def _prepare(self, numbers: Numbers) -> tuple[Numbers, int]:
        """Set `points` and `columns`, and return the rows' numbers in those and the count of columns.

        Rows scattered over more memory than the cache holds are slow to visit again and again, so they are copied.
        """
        self.points, (rows, width), count = self.rows.points, self.rows.shape, len(numbers)
        values, weights = self.points.values, self.points.weights
        if values.nbytes < _CACHED_BYTES or 2 * count > rows:
            return numbers, width
        if len(self.copies) < count:
            self.copies, self.places = np.empty((rows // 2, width), values.dtype), np.arange(rows // 2)
        run_spans(gather_rows, spans(count, 30 + width), values, numbers, self.copies)
        weights = read_only(weights[numbers]) if len(weights) else weights
        self.points = self.points._replace(values=read_only(self.copies), weights=weights)
        return self.places[:count], width

    def _set_origin(self, centre: Floats) -> None:
        self.course.origin[: len(centre)] = centre

    def _step(self, centres: Floats, fresh: bool, means: Floats) -> tuple[int, tuple[float, float, int, float]]:
        if len(self.parts) == 1:
            return whole_step(centres, self.points, self.plane, self.course, fresh, means)
        aim(centres, self.plane, self.course)
        moves = parallel_map(lambda part: sweep(*part, self.points, self.plane, self.course, fresh), self.parts)
        return sum(moves), take_stock(centres, self.course, means)

    def _parted(self, numbers: Numbers) -> tuple[Numbers, Numbers]:
        count = np.count_nonzero(self.sides[: len(numbers)])
        lower, upper = np.empty(len(numbers) - count + 1, np.intp), np.empty(count + 1, np.intp)
        part_rows(numbers, self.sides, lower, upper)
        return lower[:-1], upper[:-1]


def open_halver(rows: Any) -> Any:
    """Two-means over a back end on the CPU that is not spherical."""
    if isinstance(rows, DenseRows):
        return Halver(rows, 15 + rows.shape[1] / 3)
    if isinstance(rows, PartitionedRows):
        from leiju.backends.partitioned.halves import PartitionedHalver

        return PartitionedHalver(rows.parts)
    from leiju.backends.local.sparse_halves import SparseHalver

    return SparseHalver(rows)
