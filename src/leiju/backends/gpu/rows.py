"""Dense rows on a GPU, for k-means."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from leiju.backends.gpu.card import download, on_own_card, upload, working_on
from leiju.backends.gpu.halves import Rounded
from leiju.backends.gpu.labeller import Labeller
from leiju.backends.gpu.seeder import GpuSeeder
from leiju.backends.gpu.sums import Sums
from leiju.backends.gpu.table import Table
from leiju.backends.interface import Census, Floats, Tally


class GpuRows:
    """Implements `leiju.backends.interface.Rows`."""

    def __init__(self, table: Table, weights: Floats | None, spherical: bool) -> None:
        (n, d), card = table.values.shape, table.card
        self.shape, self.spherical, self.card, self.table, self.zero_rows = (n, d), spherical, card, table, None
        if spherical:
            with working_on(card):
                self.table, zero = self.table.directions()
            if zero.any():
                self.zero_rows, weights = zero, download(~zero) * (1.0 if weights is None else weights)
        self._host_weights = weights
        self._weights = None if weights is None else upload(weights, card, torch.float64)
        self.centres = self.table.empty((0, d), torch.float64)

    @cached_property
    def rounded(self) -> Rounded:
        return Rounded(self.table)

    @cached_property
    def labeller(self) -> Labeller:
        return Labeller(self.rounded)

    def weights(self) -> Floats | None:
        return self._host_weights

    @on_own_card
    def take(self, numbers: NDArray[np.intp]) -> Floats:
        return download(self.table.take(upload(np.asarray(numbers, np.int64), self.card)))

    @on_own_card
    def seeder(self, first: Floats) -> GpuSeeder:
        return GpuSeeder(self.rounded, self._weights, first)

    @on_own_card
    def place(self, centres: NDArray[Any] | Tensor) -> Tensor:
        centres = upload(centres, self.card).to(torch.float64, copy=True)
        if not self.spherical:
            return centres
        lengths = Table(centres, None, self.card).directions()[0].lengths
        assert lengths is not None
        # Scaling twice must change no bit, or `predict` could break a tie anew.
        return centres / lengths.masked_fill_((lengths - 1).abs() < 1e-14, 1.0)[:, None]

    def fetch(self, centres: Tensor) -> Floats:
        return download(centres)

    @on_own_card
    def assign(self, centres: Tensor) -> Tally:
        self.labeller.relabel(centres)
        if len(centres) != len(self.centres):
            self.sums = Sums(self.table, self._weights, len(centres), self.spherical)
        self.centres = centres
        return self.sums.update(self.labeller.labels, centres, meanwhile=self.labeller.prepare)

    @on_own_card
    def refill(self) -> Tensor | None:
        empty = (self.sums.weights_and_scatters()[0] == 0).nonzero()[:, 0]
        distances = self.table.distances_to(self.centres, self.labeller.labels)
        if self._weights is not None:
            distances *= self._weights > 0
        distances, rows = distances.sort(descending=True, stable=True)
        first_of_its_distance = distances.diff(prepend=distances.new_zeros(1)) != 0
        rows = rows[first_of_its_distance & (distances > 0)][: len(empty)]
        return self.centres.index_copy(0, empty[: len(rows)], self.table.take(rows)) if len(rows) else None

    def census(self) -> Census:
        weights, scatters = map(download, self.sums.weights_and_scatters())
        return Census(weights, download(self.sums.means), scatters)

    def variance(self) -> float:
        weights, scatters = self.sums.weights_and_scatters()
        offsets = self.sums.means - self.sums.means[weights.argmax(dim=0, keepdim=True)]
        offsets -= (weights[:, None] * offsets).sum(dim=0) / weights.sum()
        between = (weights[:, None] * offsets * offsets).sum()
        return float((scatters.sum() + between) / (weights.sum() * self.shape[1]))

    def labels(self) -> Tensor:
        return self._finish(self.labeller.labels.clone())

    @on_own_card
    def nearest(self, centres: Tensor) -> Tensor:
        labeller = Labeller(self.rounded, once=True)
        labeller.relabel(centres)
        return self._finish(labeller.labels)

    @on_own_card
    def distances(self) -> Floats:
        return download(self.table.distances_to(self.centres, self.labeller.labels))

    def _finish(self, labels: Tensor) -> Tensor:
        return labels if self.zero_rows is None else labels.masked_fill_(self.zero_rows, 0)
