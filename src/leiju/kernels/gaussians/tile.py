"""Working space in which each row has a place, and neighbouring places share a vector."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.memory import aligned
from leiju.kernels.points import CHUNK, padded
from leiju.kernels.target import LANES64, REGISTERS

Floats = NDArray[np.float64]

STRIP = max(LANES64 * REGISTERS // 8, CHUNK)
"""Places whose densities are found at once."""

TILE = 256
"""Places whose moments are summed at once."""

BLOCK = 4
"""Columns that are multiplied at once."""

NEGLIGIBLE = 2.0**-80
"""A row's share in a component counts as zero below this. All such shares together are under 2^-80 of the rows."""


class Tile(NamedTuple):
    """Rows, their shares in the components, and room for what is made from them."""

    columns: Floats
    """By (column, place), with columns of zeros up to a whole chunk."""
    shares: Floats
    """By (component, place): first log densities, then weights."""
    spare: Floats
    """For each block of columns, and one more, BLOCK * TILE values."""
    members: NDArray[np.int64]
    """The places that have a share in one component."""


def empty_tile(k: int, columns: int, places: int = TILE) -> Tile:
    """Room for k components."""
    width, blocks = padded(columns, CHUNK), -(-columns // BLOCK)
    both = aligned((width + k, padded(places, 2 * STRIP) + CHUNK), np.float64)  # An odd count of cache lines a row.
    spare = aligned((blocks + 1, BLOCK * TILE + CHUNK), np.float64, np.empty)
    return Tile(both[:width], both[width:], spare, np.empty(TILE + CHUNK, np.int64))
