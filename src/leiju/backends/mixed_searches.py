"""The searches for rows that the starts of k-modes make. Each catches up with a list of seeds that only grows."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.backends.mixed_rows import MixedTable
from leiju.kernels.categories.cells import TILE
from leiju.kernels.categories.frequencies import add_densities, dense_and_far
from leiju.kernels.threads import run_spans, spans


class DenseAndFar:
    """The densest row; or, given seeds, that with the greatest density times distance to them (Cao et al. 2009).

    A row's density is the summed frequency of its categories, and the numbers play no part.
    """

    def __init__(self, frequencies: tuple[NDArray[np.intp], Floats], table: MixedTable) -> None:
        self.table, self.cells, self.seen = table, table.cells._replace(numbers=None), 0
        codes, weights = self.cells.codes, self.cells.weights
        self.densities, self.tasks = np.zeros(len(weights)), spans(len(codes), 4 * table.cycles(1))
        run_spans(add_densities, self.tasks, self.cells, *frequencies, self.densities)
        self.densities[weights == 0] = 0
        self.nearest = np.full((len(codes), TILE), len(table.levels), codes.dtype)
        self.found = float(self.densities.max()), int(self.densities.argmax())

    def best(self, seeds: Floats) -> tuple[float, int]:
        """The score and the first row that has it."""
        for seed in self.table.modes(seeds[self.seen :])[:, None]:
            each = run_spans(dense_and_far, self.tasks, self.cells, seed.copy(), self.densities, self.nearest)
            self.found = max(each, key=lambda found: found[0])
        self.seen = len(seeds)
        return self.found


class NearestFree:
    """The row whose categories are nearest to a centre's, among those unlike every seed if there are any."""

    def __init__(self, table: MixedTable) -> None:
        self.table, self.free, self.seen = table, table.weights > 0, 0

    def best(self, seeds: Floats, centre: Floats) -> tuple[tuple[bool, float], int]:
        """A score that is the greater the better, and the first row that has it."""
        if len(seeds) > self.seen:
            self.free &= self.table.nearest(seeds[self.seen :], categories_only=True).distances > 0
        self.seen, any_free = len(seeds), bool(self.free.any())
        distances = self.table.nearest(centre[None], categories_only=True).distances
        distances[~self.free if any_free else self.table.weights == 0] = np.inf
        row = int(distances.argmin())
        return (any_free, -float(distances[row])), row
