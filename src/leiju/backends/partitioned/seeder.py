"""Seeding on partitioned rows."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats, Trial
from leiju.backends.local.dense import DenseRows
from leiju.backends.partitioned.draws import Numbers, Wheel, draw_apart
from leiju.kernels.assign.seeds import measure_own
from leiju.kernels.threads import run_spans, spans
from leiju.partitions.parts import Part, added

_PROBES = 255  # Values tried at once in the search for the distance of a given rank.


def _local_rows(part: Part, spherical: bool) -> DenseRows:
    return part.keep("rows", spherical, lambda: DenseRows(part.X, part.weights, spherical))


def weights_of(spherical: bool, part: Part) -> Floats:
    """A part's weights; among spherical rows, one of zeros has none."""
    weights = _local_rows(part, spherical).weights()
    return part.all_weights() if weights is None else weights


class Seeds(NamedTuple):
    """A set of points that only grows while its token stays."""

    token: str
    points: Floats
    spherical: bool


@dataclass
class _Closest:
    """Each row's nearest among the first `count` seeds. It does not depend on the steps in which they came."""

    distances: Floats
    owners: NDArray[np.int32]
    count: int = 0


def _measure(rows: DenseRows, labels: NDArray[np.int32], centres: Floats) -> Floats:
    distances = np.empty(rows.shape[0])
    run_spans(measure_own, spans(*rows.shape), rows.points, labels.view(np.uint32), centres, distances)
    return distances


def _closest(part: Part, seeds: Seeds) -> _Closest:
    size, rows = len(part.X), _local_rows(part, seeds.spherical)
    closest = part.keep("seeds", seeds.token, lambda: _Closest(np.full(size, np.inf), np.zeros(size, np.int32)))
    if len(new := seeds.points[closest.count :].copy()):
        distances = _measure(rows, labels := rows.nearest(new), new)
        if (weights := rows.weights()) is not None:
            distances[weights == 0] = 0
        np.copyto(closest.owners, labels + closest.count, where=distances < closest.distances)
        np.minimum(closest.distances, distances, out=closest.distances)
        closest.count = len(seeds.points)
    return closest


def _masses(seeds: Seeds, part: Part) -> Floats:
    distances = _closest(part, seeds).distances
    return distances if part.weights is None else distances * part.weights


def _shares(part: Part, seeds: Seeds) -> Floats:
    weights = _local_rows(part, seeds.spherical).weights()
    return np.bincount(_closest(part, seeds).owners, weights, len(seeds.points)).astype(np.float64)


def _try_out(part: Part, seeds: Seeds, candidates: Floats) -> Trial:
    rows, distances = _local_rows(part, seeds.spherical), _closest(part, seeds).distances
    weights, labels, trial = weights_of(seeds.spherical, part), np.zeros(len(part.X), np.int32), []
    for candidate in candidates:
        falls = distances - _measure(rows, labels, candidate[None].copy())
        nearer = np.flatnonzero(falls > 0)
        trial.append(((falls[nearer] * weights[nearer]).sum(), weights[nearer].sum()))
    return Trial(*np.array(trial).T)


def _farthest(part: Part, seeds: Seeds) -> tuple[float, int]:
    distances = _closest(part, seeds).distances
    return float(distances.max()), part.first + int(distances.argmax())


def _count_beyond(part: Part, seeds: Seeds, limits: Floats) -> Numbers:
    distances = np.sort(_closest(part, seeds).distances)
    return len(distances) - distances.searchsorted(limits, side="right")


def _is_at(seeds: Seeds, distance: float, part: Part) -> Floats:
    return (_closest(part, seeds).distances == distance) * 1.0


class PartitionedSeeder:
    """Implements `leiju.backends.interface.Seeder`, and what k-means|| needs besides."""

    def __init__(self, rows: Any, first: Floats) -> None:
        self.rows, self.parts, self.numbers = rows, rows.parts, list[int]()
        self.seeds = Seeds(uuid4().hex, np.array(first, np.float64)[None], rows.spherical)

    def add(self, points: Floats) -> None:
        """Add any points to the seeds."""
        self.seeds = self.seeds._replace(points=np.concatenate([self.seeds.points, points]))

    def draw_apart(self, count: int, seed: int) -> Numbers:
        """Up to `count` different rows that lie on no seed, drawn by weight times distance."""
        return draw_apart(self.parts, partial(_masses, self.seeds), count, seed)

    def shares(self) -> Floats:
        """The weight of the rows that are nearest to each seed."""
        return self.parts.total(added, _shares, self.seeds)

    def draw(self, fractions: Floats) -> Numbers:
        wheel = Wheel(self.parts, partial(_masses, self.seeds))
        return wheel.at(fractions) if wheel.total else self.rows.wheel(0 * fractions)

    def ranked(self, ranks: Numbers) -> Numbers:
        greatest, first = max(self.parts.ask(_farthest, self.seeds), key=lambda found: found[0])
        if not ranks.any():
            return np.full(len(ranks), first)
        distances, numbers = self._distances_at(ranks, greatest), []
        ahead = self.parts.total(added, _count_beyond, self.seeds, distances)
        for distance, place in zip(distances.tolist(), (ranks - ahead).tolist(), strict=True):
            ties = Wheel(self.parts, partial(_is_at, self.seeds, distance))
            numbers.append(ties.at(np.array([(place + 0.5) / ties.total])))
        return np.concatenate(numbers)

    def _distances_at(self, ranks: Numbers, greatest: float) -> Floats:
        """The least values with at most `ranks` rows beyond them. Floats above zero are in the order of their bits."""
        low, high = np.full(len(ranks), -1), np.full(len(ranks), greatest).view(np.int64)
        while (high - low > 1).any():
            strides, each = (high - low - 1) // _PROBES + 1, np.arange(len(ranks))
            offsets = np.minimum(strides[:, None] * np.arange(1, _PROBES + 1), (high - low)[:, None])
            probes = low[:, None] + offsets
            beyond = self.parts.total(added, _count_beyond, self.seeds, probes.view(np.float64))
            place = (beyond <= ranks[:, None]).argmax(axis=1)
            low, high = np.where(place, probes[each, place - 1], low), probes[each, place]
        return high.view(np.float64)

    def try_out(self, candidates: Numbers, best_only: bool = False) -> Trial:
        self.candidates, self.points = candidates, self.rows.take(candidates)
        return self.parts.total(added, _try_out, self.seeds, self.points)

    def keep(self, number: int) -> None:
        self.numbers.append(int(self.candidates[number]))
        self.add(self.points[None, number])

    def kept(self) -> Numbers:
        return np.array(self.numbers, np.intp)
