"""Sparse (CSR) rows in memory.

Rows are scored against each cluster's running sum, times a factor, and the sums follow the rows that move. So a step
costs nothing a column, however many there are. The sums only screen: a close call is measured against the centres'
own values, and a step whose figures the sums cannot give to ten digits is counted directly.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Census, Floats, Tally
from leiju.backends.local.centres import refilled, unit_rows
from leiju.backends.local.sparse_centres import Centres, Layout, find_means, scaled_sums
from leiju.backends.local.sparse_labels import NO_LABELS, label_rows, no_standing, own_distances, screen_of
from leiju.backends.local.sparse_points import copy_points, narrow_points, read_points
from leiju.backends.local.sparse_seeder import SparseSeeder
from leiju.kernels.memory import aligned
from leiju.kernels.points import CHUNK, padded
from leiju.kernels.sparse.rows import SparsePoints, spread_rows
from leiju.kernels.sparse.stock import Extent, take_stock
from leiju.kernels.sparse.sums import Totals, post_moves
from leiju.kernels.sparse.sweep import Screen, Standing
from leiju.kernels.sparse.tables import square_of_total

_NOTHING = np.empty(0)


def _directions(points: SparsePoints, labels: NDArray[np.uint32], shape: tuple[int, int]) -> Floats:
    means = find_means(points, labels, shape)
    return unit_rows(means, means)


class SparseRows:
    """Implements `leiju.backends.interface.Rows` for a SciPy matrix in CSR form."""

    screen: Screen
    totals: Totals
    seen: Floats
    scatters: Floats

    def __init__(self, X: Any, weights: Floats | None = None, spherical: bool = False) -> None:
        self._open(read_points(X, weights, spherical), X.shape[1], spherical)

    def _open(self, points: SparsePoints, width: int, spherical: bool) -> None:
        self.points, self.shape, self.spherical = points, (len(points.squares), width), spherical
        self.extent = Extent(int(np.diff(points.starts).max()), float(np.sqrt(points.squares.max())))
        self.counting = int(np.count_nonzero(points.weights)) if len(points.weights) else self.shape[0]
        self.latest, self.layout = Centres(0, lambda: _NOTHING), Layout(width)
        self.standing = Standing(NO_LABELS, _NOTHING, _NOTHING)
        self.counted: Census | None = None
        self.following: Centres | None = None
        """The centres that the running sums stand for, if they can be trusted."""

    def subset(self, numbers: NDArray[np.intp], narrow: bool) -> tuple["SparseRows", NDArray[np.intp] | None]:
        """Some rows and, if `narrow`, the columns that they keep: those in which they have entries."""
        points, columns, rows = copy_points(self.points, numbers, weighted=True), None, SparseRows.__new__(SparseRows)
        if narrow:
            points, columns = narrow_points(points, self.shape[1])
        rows._open(points, self.shape[1] if columns is None else len(columns), self.spherical)
        return rows, columns

    def weights(self) -> Floats | None:
        return self.points.weights if len(self.points.weights) else None

    def take(self, numbers: NDArray[np.intp]) -> Floats:
        rows = np.zeros((len(numbers), self.shape[1]))
        spread_rows(self.points, np.array(numbers, np.intp), rows)
        return rows

    def seeder(self, first: Floats) -> SparseSeeder:
        return SparseSeeder(self.points, first)

    def place(self, centres: NDArray[Any]) -> Centres:
        values = np.ascontiguousarray(centres, np.float64)
        values = unit_rows(values, values) if self.spherical else values
        return Centres(len(values), lambda: values)

    def fetch(self, centres: Centres) -> Floats:
        return centres.values.copy()

    def assign(self, centres: Centres) -> Tally:
        former, renumbered = self.standing.labels, centres.k != self.latest.k
        following, self.latest, self.following, self.counted = self.following, centres, None, None
        if centres is following:
            self.standing = self.standing._replace(labels=former.copy())
            label_rows(self.points, self.screen, self.standing, centres, self.layout)
            moved = post_moves(self.points, former, self.standing, self.totals)
        else:
            self.screen, self.standing = self._screen_of(centres), self._no_standing()
            label_rows(self.points, self.screen, self.standing, centres, self.layout)
            moved = self._restart_sums(former, following is not None)
        moved = self.counting if renumbered else moved
        stock = take_stock(self.totals, self.screen, self.extent, self.spherical, self.seen, self.scatters)
        if not stock.sound:
            return self._count_directly(moved)
        self.screen = self.screen._replace(values=self.totals.sums, reach=stock.reach, error=stock.error)
        shape = centres.k, self.shape[1]
        find = partial(_directions if self.spherical else find_means, self.points, self.standing.labels, shape)
        self.following = Centres(centres.k, find)
        return Tally(self.following, stock.shift, moved, stock.cost, 0)

    def refill(self) -> Centres | None:
        empty, distances = np.flatnonzero(self.census().weights == 0), self.distances()
        if len(self.points.weights):
            distances[self.points.weights == 0] = 0
        values = refilled(self.latest.values, empty, distances, np.arange(len(distances)), self.take)
        return None if values is None else Centres(len(values), lambda: values)

    def distances(self) -> Floats:
        return self._distances_to(self.latest)

    def census(self) -> Census:
        if self.counted is not None:
            return Census(*(part.copy() for part in self.counted))
        weights = self.totals.weights[: self.latest.k].copy()
        return Census(weights, scaled_sums(self.totals.sums, 1 / weights), self.scatters.copy())

    def variance(self) -> float:
        if self.counted is not None:
            return self.counted.variance()
        weight = self.totals.weights.sum()
        return float(self.totals.squares.sum() - square_of_total(self.totals.sums) / weight) / weight / self.shape[1]

    def labels(self) -> NDArray[np.int32]:
        return self.standing.labels.astype(np.int32)

    def nearest(self, centres: Centres) -> NDArray[np.int32]:
        label_rows(self.points, self._screen_of(centres), standing := self._no_standing(), centres, self.layout)
        return standing.labels.view(np.int32)

    def _restart_sums(self, former: NDArray[np.uint32], sound: bool) -> int:
        """Bring the sums up to date for centres that did not come from them, and return how many rows moved."""
        k, labels, weights = self.latest.k, self.standing.labels, self.weights()
        changed = labels != former if len(former) else np.ones(len(labels), bool)
        moved = int(np.count_nonzero(changed if weights is None else changed & (weights > 0)))
        if not (sound and k <= len(self.totals.norms) and 2 * moved < len(labels)):
            self.__dict__.pop("totals", None)  # Free the old sums before making the new.
            sums = aligned((self.shape[1], padded(k, CHUNK)), np.float64)
            self.totals, former = Totals(sums, *np.zeros((len(Totals._fields) - 1, sums.shape[1]))), NO_LABELS
        post_moves(self.points, former, self.standing, self.totals)
        products = self.standing.products[:, 1]
        self.totals.products[:k] = np.bincount(labels, products if weights is None else products * weights, k)
        self.seen, self.scatters = np.full(k, -1.0), np.empty(k)
        return moved

    def _screen_of(self, centres: Centres) -> Screen:
        return screen_of(self.layout.of(centres), centres.k, self.extent)

    def _no_standing(self) -> Standing:
        """Nothing is known, except that a row with no direction keeps label 0 for ever."""
        standing = no_standing(self.shape[0])
        if self.spherical:
            standing.margins[self.points.squares == 0] = np.inf
        return standing

    def _distances_to(self, centres: Centres) -> Floats:
        return own_distances(self.points, self.layout.of(centres), self.standing.labels)

    def _count_directly(self, moved: int) -> Tally:
        given, labels, k = self.latest.values, self.standing.labels, self.latest.k
        weights = self.points.weights if len(self.points.weights) else np.ones(self.shape[0])
        totals, means = np.bincount(labels, weights, k), find_means(self.points, labels, given.shape)
        means[totals == 0] = given[totals == 0]
        following = Centres(k, lambda: means)
        scatters = np.bincount(labels, weights * self._distances_to(following), k)
        self.counted = Census(totals.astype(float), means, scatters.astype(float))
        if self.spherical:
            directions = unit_rows(means, given)
            following = Centres(k, lambda: directions)
        steps, cost = following.values - given, float((weights * self.distances()).sum())
        return Tally(following, float(np.einsum("kd,kd->", steps, steps)), moved, cost, int(np.sum(totals == 0)))
