"""Partitioned rows for k-modes and k-prototypes. Each part's X is a `MixedTable`."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.backends.mixed_rows import MixedRows, MixedTable, Totals, column_moments
from leiju.backends.partitioned.draws import Numbers, Wheel, passing
from leiju.backends.partitioned.rows import Count, refill_from_parts
from leiju.partitions.journal import Journal
from leiju.partitions.parts import Jobs, Part, Parts, added


def moments_of(numbers: Floats, weights: Floats) -> Count:
    """Each column as a cluster of single values, gaps left out."""
    (means, spreads), masses = column_moments(numbers, weights), np.einsum("n,nd->d", weights, ~np.isnan(numbers))
    return Count(masses, means[:, None], masses * spreads**2, 0, 0.0)


def _take(part: Part, rows: Numbers) -> Floats:
    return part.X.take(rows)


def _frequencies(part: Part) -> Floats:
    return part.X.level_weights[1]


def _best(part: Part, token: str, kind: Callable[[MixedTable], Any], *args: Any) -> tuple[Any, int]:
    score, row = part.keep("search", token, lambda: kind(part.X)).best(*args)
    return score, part.first + row


def _costs(centres: Floats, part: Part) -> Floats:
    return part.keep("costs", centres.tobytes(), lambda: part.X.nearest(centres).distances * part.X.weights)


def _member_weights(part: Part, centres: Floats) -> NDArray[Any]:
    return np.bincount(part.X.nearest(centres, categories_only=True).labels, part.X.weights, len(centres))


def _members_at(part: Part, centres: Floats, clusters: Numbers, targets: Floats) -> list[tuple[int, int]]:
    labels, weights = part.X.nearest(centres, categories_only=True).labels, part.X.weights
    pairs = zip(clusters.tolist(), targets, strict=True)
    return [(cluster, part.first + int(passing(weights * (labels == cluster), target))) for cluster, target in pairs]


class PartitionedTable(MixedTable):
    """Answers what the drivers ask of a `MixedTable`. Its own cells are those of a made-up row, for their layout."""

    def __init__(self, parts: Parts, blank: MixedTable) -> None:
        vars(self).update(vars(blank))
        self.parts, self.size = parts, len(parts)

    def take(self, rows: Numbers) -> Floats:
        return self.parts.pick(_take, rows)

    @cached_property
    def level_weights(self) -> tuple[NDArray[np.intp], Floats]:
        return self.level_starts(), self.parts.total(added, _frequencies)

    def search(self, kind: Callable[[MixedTable], Any]) -> Callable[..., tuple[Any, int]]:
        token = uuid4().hex
        return lambda *args: max(self.parts.ask(_best, token, kind, *args), key=lambda found: found[0])

    def far_rows(self, centres: Floats) -> Callable[[Floats], Numbers]:
        return Wheel(self.parts, partial(_costs, centres)).at

    def members_at(self, centres: Floats, fractions: Floats) -> Numbers:
        totals, rows = np.array(self.parts.ask(_member_weights, centres)).T, np.empty(len(centres), np.intp)
        targets, empty = fractions * totals.sum(axis=1), ~totals.any(axis=1)
        owners = np.array([passing(*pair) for pair in zip(totals, targets, strict=True)])
        targets -= (totals.cumsum(axis=1) - totals)[np.arange(len(centres)), owners]
        jobs: Jobs = {}
        for owner in np.unique(owners[~empty]).tolist():
            clusters = np.flatnonzero((owners == owner) & ~empty)
            jobs[self.parts.numbers[owner]] = centres, clusters, np.maximum(targets[clusters], 0)
        for cluster, row in (pair for found in self.parts.run(_members_at, jobs) for pair in found):
            rows[cluster] = row
        if empty.any():
            rows[empty] = Wheel(self.parts).at(fractions[empty])
        return rows


def _begin(counted: NDArray[np.bool_], part: Part) -> MixedRows:
    return MixedRows(part.X, counted)


def _losses(centres: Floats, _: Part, rows: MixedRows) -> Floats:
    return rows.losses(centres)


class PartitionedMixedRows(MixedRows):
    """Only the passes over the rows differ: the totals become centres as they do in memory."""

    def __init__(self, table: PartitionedTable) -> None:
        counted = self.countable(table, 0)
        super().__init__(table, counted)
        self.journal = Journal(table.parts, partial(_begin, counted), MixedRows.tally)

    def tally(self, centres: Floats) -> Totals:
        self.centres = centres
        return self.journal.advance(added, centres)

    def losses(self, centres: Floats) -> Floats:
        return self.journal.total(added, partial(_losses, centres))

    def refill(self) -> Floats | None:
        return refill_from_parts(self.journal, np.flatnonzero(~self.occupied()))
