"""Running means of batches of sparse rows. Each is kept as a sum and a count, so a batch costs nothing a column."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.backends.local.sparse import SparseRows
from leiju.backends.local.sparse_centres import Centres, Layout, scaled_sums
from leiju.backends.local.sparse_labels import NO_LABELS, label_rows, no_standing, own_distances, screen_of
from leiju.backends.local.sparse_points import copy_points
from leiju.kernels.sparse.rows import SparsePoints
from leiju.kernels.sparse.stock import Extent, take_stock
from leiju.kernels.sparse.sums import Totals, post_moves
from leiju.kernels.sparse.sweep import Standing
from leiju.kernels.sparse.tables import rescale_centres

_CANCELLED = 1e-4  # An SSE that is a smaller share of the rows' squared lengths is measured directly.


class SparseStream:
    """Implements `leiju.backends.streams.Stream`. A centre with no rows yet is held as one row of weight 1."""

    def __init__(self, rows: SparseRows, centres: Floats, counts: Floats) -> None:
        self.rows, self.counts, k = rows, counts.copy(), len(centres)
        table = Layout(rows.shape[1]).of(Centres(k, lambda: centres))
        self.screen = screen_of(table, k, rows.extent)
        self.extent = rows.extent._replace(length=max(rows.extent.length, self.screen.reach))
        self.totals = Totals(table.values, *np.zeros((len(Totals._fields) - 1, table.values.shape[1])))
        self._hold(np.arange(k), np.where(counts, counts, 1.0), table.squares.sum(axis=0)[:k])
        rescale_centres(self.totals.sums, np.where(self.totals.weights, self.totals.weights, 1.0))
        self._take_stock()

    def turn_to(self, rows: SparseRows) -> None:
        """Go on with other rows."""
        entries, length = max(self.extent.entries, rows.extent.entries), max(self.extent.length, rows.extent.length)
        self.rows, self.extent = rows, Extent(entries, length)
        self._take_stock()

    def take_in(self, numbers: NDArray[np.intp] | None) -> float:
        points = self.rows.points if numbers is None else copy_points(self.rows.points, numbers, weighted=False)
        weights = points.weights if len(points.weights) else np.ones(len(points.squares))
        standing, cost = self._label(points)
        arrivals = np.bincount(standing.labels, weights, len(self.counts))
        if len(first := np.flatnonzero((self.counts == 0) & (arrivals > 0))):
            self._clear(first)
        post_moves(points, NO_LABELS, standing, self.totals)
        self.counts += arrivals
        self._take_stock()
        return cost

    def move(self, clusters: NDArray[np.intp], numbers: NDArray[np.intp], count: float) -> None:
        points = self.rows.points
        self._clear(clusters)
        for cluster, row in zip(clusters, numbers, strict=True):
            entries = slice(points.starts[row], points.starts[row + 1])
            self.totals.sums[points.columns[entries], cluster] = points.values[entries] * (count or 1.0)
        self._hold(clusters, count or 1.0, points.squares[numbers])
        self.counts[clusters] = count
        self._take_stock()

    def centres(self) -> Floats:
        return scaled_sums(self.totals.sums, 1 / self.totals.weights[: len(self.counts)])

    def label_all(self) -> tuple[NDArray[np.int32], float]:
        standing, cost = self._label(self.rows.points)
        return standing.labels.view(np.int32), cost

    def _label(self, points: SparsePoints) -> tuple[Standing, float]:
        centres, standing = Centres(len(self.counts), self.centres), no_standing(len(points.squares))
        label_rows(points, self.screen, standing, centres, self.rows.layout)
        weights = points.weights if len(points.weights) else 1.0
        distances = points.squares + 2 * (self.screen.halves[standing.labels] - standing.products[:, 1])
        if not (weights * distances).sum() > _CANCELLED * (weights * points.squares).sum():
            distances = own_distances(points, self.rows.layout.of(centres), standing.labels)
        return standing, float((weights * distances).sum())

    def _clear(self, clusters: NDArray[np.intp]) -> None:
        factors = np.ones(self.totals.sums.shape[1])
        factors[clusters] = 0
        rescale_centres(self.totals.sums, factors)
        self._hold(clusters, 0.0, 0.0)

    def _hold(self, clusters: NDArray[np.intp], weights: Floats | float, squares: Floats | float) -> None:
        """Set the figures of clusters that hold one row each, of this weight and squared length."""
        totals = self.totals
        totals.weights[clusters] = totals.weights_in[clusters] = weights
        totals.squares[clusters] = totals.squares_in[clusters] = weights * squares
        with np.errstate(over="ignore"):
            totals.norms[clusters] = totals.peaks[clusters] = weights * weights * squares
        totals.counts[clusters] = totals.posts[clusters] = 1

    def _take_stock(self) -> None:
        """Only the screen is wanted. Every batch is new, so no margin is carried over for it to erode."""
        k = len(self.counts)
        stock = take_stock(self.totals, self.screen, self.extent, False, self.totals.posts.copy(), np.empty(k))
        self.screen.erosions.fill(0)
        self.screen = self.screen._replace(reach=stock.reach, error=stock.error)
        if stock.error == np.inf:  # The sums overflowed, so every row is to be measured directly.
            self.screen.halves[:k] = np.nan
