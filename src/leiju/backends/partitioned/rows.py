"""Partitioned rows for k-means."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Census, Floats, Tally
from leiju.backends.local.centres import HostCentres, refilled, unit_rows
from leiju.backends.local.dense import DenseRows
from leiju.backends.partitioned.draws import Masses, Numbers, Wheel
from leiju.backends.partitioned.matrix import take_rows, take_weights, with_weights
from leiju.backends.partitioned.seeder import PartitionedSeeder, weights_of
from leiju.inputs import as_matrix
from leiju.partitions.blocks import BlockParts
from leiju.partitions.journal import Journal
from leiju.partitions.kinds import refusal
from leiju.partitions.parts import Part, Parts, Rowwise, Source

LABELS = np.zeros(1, np.int32)


class Count(NamedTuple):
    """A `Census`, with what a `Tally` needs besides."""

    weights: Floats
    means: Floats
    scatters: Floats
    moved: int
    cost: float


def _begin(spherical: bool, part: Part) -> DenseRows:
    return DenseRows(part.X, part.weights, spherical, lasting=part.lasting)


def _assign(rows: DenseRows, centres: Floats) -> Count:
    tally = rows.assign(centres)
    return Count(*rows.census(), tally.moved, tally.cost)


def pooled(counts: list[Count]) -> Count:
    """Means are pooled about that of the heaviest part, so that parts which agree give that very mean."""
    weights, means, scatters, moved, costs = map(np.array, zip(*counts, strict=True))
    total, anchors = weights.sum(axis=0), means[weights.argmax(axis=0), np.arange(weights.shape[1])]
    means -= anchors
    offsets = np.einsum("pk,pkd->kd", weights / np.where(total, total, 1), means)
    means -= offsets
    between = np.einsum("pk,pkd,pkd->k", weights, means, means)
    return Count(total, anchors + offsets, scatters.sum(axis=0) + between, int(moved.sum()), float(costs.sum()))


class Farthest(NamedTuple):
    """Rows at distinct positive distances from their centres, the farthest last."""

    distances: Floats
    numbers: Numbers
    points: Floats


def _farthest_of(count: int, found: list[Farthest]) -> Farthest:
    distances, numbers, points = map(np.concatenate, zip(*found, strict=True))
    order = numbers.argsort(kind="stable")
    kept = order[np.unique(distances[order], return_index=True)[1]]
    kept = kept[distances[kept] > 0][-count:]
    return Farthest(distances[kept], numbers[kept], points[kept])


def _farthest(count: int, part: Part, rows: Any) -> Farthest:
    distances, numbers = rows.farthest(count)
    return _farthest_of(count, [Farthest(distances, part.first + numbers, rows.take(numbers))])


def refill_from_parts(journal: Journal, empty: Numbers) -> Floats | None:
    """The answer to `Assigner.refill`, for local rows that have `farthest` and `take`."""
    far = journal.total(partial(_farthest_of, len(empty)), partial(_farthest, len(empty)))
    return refilled(journal.entries[-1], empty, far.distances, np.arange(len(far.points)), far.points.__getitem__)


def _nearest(centres: Floats, spherical: bool, block: Any) -> NDArray[np.int32]:
    return DenseRows(as_matrix(block), None, spherical).nearest(centres)


def _take(part: Part, numbers: Numbers, spherical: bool) -> Floats:
    return DenseRows(part.X[numbers], None, spherical).take(np.arange(len(numbers)))


class PartitionedRows(HostCentres):
    """Implements `leiju.backends.interface.Rows`. Labels are `Rowwise`, and nothing with a value a row is gathered."""

    def __init__(self, parts: Parts, spherical: bool = False) -> None:
        self.parts, self.spherical, self.shape = parts, spherical, parts.shape
        self.journal = Journal(parts, partial(_begin, spherical), _assign)
        self.masses: Masses = partial(weights_of, spherical)

    @cached_property
    def wheel(self) -> Callable[[Floats], Numbers]:
        """The rows at which the running weight passes some shares of the total."""
        if self.parts.has_weights or self.spherical:
            return Wheel(self.parts, self.masses).at
        count = self.shape[0]
        return lambda fractions: (fractions * count).astype(np.intp)

    def weights(self) -> None:
        if self.parts.has_weights:
            raise refusal("This option, with sample_weight,")

    def distances(self) -> Floats:
        raise refusal("Measuring outliers")

    def take(self, numbers: Numbers) -> Floats:
        return self.parts.pick(_take, numbers, self.spherical)

    def subset(self, numbers: Numbers, narrow: bool = False) -> tuple[DenseRows, None]:
        """Some rows in this process's memory, for `leiju.backends.subsets.open_subset`."""
        return DenseRows(take_rows(self.parts, numbers), take_weights(self.parts, numbers), self.spherical), None

    def seeder(self, first: Floats) -> PartitionedSeeder:
        return PartitionedSeeder(self, first)

    def assign(self, centres: Floats) -> Tally:
        self.count = count = self.journal.advance(pooled, centres)
        following = unit_rows(count.means, centres) if self.spherical else count.means
        shift, empty = float(((following - centres) ** 2).sum()), int(np.count_nonzero(count.weights == 0))
        return Tally(following, shift, count.moved, count.cost, empty)

    def refill(self) -> Floats | None:
        return refill_from_parts(self.journal, np.flatnonzero(self.count.weights == 0))

    def census(self) -> Census:
        return Census(*self.count[:3])

    def variance(self) -> float:
        return self.census().variance()

    def labels(self) -> Rowwise:
        return self.nearest(self.journal.entries[-1])

    def nearest(self, centres: Floats) -> Rowwise:
        return Rowwise(self.parts.source, partial(_nearest, centres, self.spherical), LABELS)


def as_one_part(rows: Any) -> PartitionedRows:
    """Dense rows in memory, for a method that is written for partitions."""
    if not isinstance(rows, DenseRows):
        raise ValueError('init="k-means||" needs dense rows on the CPU. Use "k-means++".')
    source, X = Source(), rows.points.values
    source.example = X[:1]
    parts: Parts = BlockParts(source, [len(X)], lambda _: X, np.asarray, np.inf)
    return PartitionedRows(with_weights(parts, rows.weights()), rows.spherical)
