"""Picks the way to the neighbourhoods. It never changes the answer."""

from typing import Any

import numpy as np

from leiju.backends.pairs import Pairs
from leiju.backends.radius.few import FewNeighbourhoods
from leiju.backends.radius.grid import GridNeighbourhoods
from leiju.backends.radius.interface import Neighbourhoods
from leiju.backends.radius.tiles import DistinctIndex, TiledNeighbourhoods
from leiju.kernels.distances import SQUARES
from leiju.kernels.given_distances import Precomputed
from leiju.kernels.radius.bits import MOST_ROWS
from leiju.kernels.radius.cells import build_grid
from leiju.kernels.search.keys import key_limit


def open_neighbourhoods(pairs: Pairs, radius: float, gpu: str | None = None) -> Neighbourhoods:
    """The neighbourhoods of rows that are paired with themselves, on that GPU or the CPU."""
    rows, limit = pairs.references, key_limit(pairs.distance, float(radius))
    if gpu:
        from leiju.backends.gpu.radius import GpuNeighbourhoods

        return GpuNeighbourhoods(pairs, limit, gpu)
    plain = isinstance(rows, np.ndarray) and not isinstance(pairs.distance, Precomputed)
    if plain and len(rows) <= MOST_ROWS:
        return FewNeighbourhoods(pairs, limit)
    if plain and isinstance(pairs.distance, SQUARES) and rows.shape[1] <= 3 and (grid := build_grid(rows, limit)):
        return GridNeighbourhoods(pairs, limit, grid)
    return TiledNeighbourhoods(pairs, limit)


def open_core_index(pairs: Pairs, radius: float, gpu: str | None = None) -> Any:
    """An index of the references whose `nearest(pairs, marks)` is that of `RadiusIndex`, on that GPU or the CPU."""
    limit = key_limit(pairs.distance, float(radius))
    if gpu:
        from leiju.backends.gpu.radius import GpuRadiusIndex

        return GpuRadiusIndex(pairs, limit, gpu)
    return DistinctIndex(pairs, limit)
