"""The labels, and the record of which rows the latest sweep moved."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline
from leiju.kernels.points import BLOCK, padded


class Moves(NamedTuple):
    """Each block lists its moves from its own first row on, so threads never share a list."""

    labels: NDArray[np.uint32]
    counts: NDArray[np.uint32]
    places: NDArray[np.uint16]
    sources: NDArray[np.uint32]


def empty_moves(rows: int) -> Moves:
    """Labels of zero for whole blocks of rows."""
    size = padded(rows, BLOCK)
    counts = np.zeros(size // BLOCK, np.uint32)
    return Moves(np.zeros(size, np.uint32), counts, np.empty(size, np.uint16), np.empty(size, np.uint32))


@inline
def relabel(moves: Moves, block: int, count: int, row: int, label: int) -> int:
    """Give a row its label, note the move if it is one, and return the block's new count of moves."""
    source = moves.labels[row]
    moves.labels[row] = label
    moves.places[np.uintp(block + count)] = row - block
    moves.sources[np.uintp(block + count)] = source
    return count + (source != label)
