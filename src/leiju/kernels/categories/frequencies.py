"""How common each category is, and the densities that Cao's start rests on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.categories.cells import TILE, Cells, distances_to
from leiju.kernels.compiler import kernel
from leiju.kernels.memory import load, load_one, store
from leiju.kernels.vectors import bits, convert, lowest_bit, max_lanes, minimum


@kernel
def count_levels(first: int, last: int, cells: Cells, starts: NDArray[np.intp], frequencies: Any) -> None:
    """Add each row's weight to `frequencies[starts[column] + code]`, for some of the columns."""
    for tile in range(len(cells.codes)):
        for place in range(TILE):
            weight = load_one(cells.weights, tile * TILE + place)
            for column in range(first, last):
                frequencies[np.uintp(load_one(starts, column) + load_one(cells.codes, (tile, column, place)))] += weight


@kernel
def add_densities(start: int, stop: int, cells: Cells, starts: Any, frequencies: Any, densities: Any) -> None:
    """Add to each row's density the frequencies of its categories."""
    for tile in range(start, stop):
        for column in range(cells.codes.shape[1]):
            known, target = frequencies[starts[column] :], densities[tile * TILE :]
            for place in range(TILE):
                target[place] += load_one(known, load_one(cells.codes, (tile, column, place)))


@kernel
def dense_and_far(start: int, stop: int, cells: Cells, seed: Any, densities: Any, nearest: Any) -> tuple[float, int]:
    """Take one more seed into `nearest`, and return the greatest density times distance, and its first row."""
    best, row = -1.0, 0
    for tile in range(start, stop):
        distances = minimum(distances_to(cells, tile, seed, seed, 0), load(nearest, (tile, 0), TILE))
        store(nearest, (tile, 0), distances)
        scores = convert(distances, np.float64) * load(densities, tile * TILE, TILE)
        if bits(scores > best):
            best = max_lanes(scores)
            row = tile * TILE + lowest_bit(bits(scores == best))
    return best, row
