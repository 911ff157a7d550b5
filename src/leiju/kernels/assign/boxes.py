"""Rows of a few columns, sorted along a space-filling curve into leaves of LEAF rows and blocks of FAN leaves."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.lattice import RADIUS, Frame
from leiju.kernels.memory import gather, load, load_one, prefetch, store
from leiju.kernels.points import BLOCK
from leiju.kernels.vectors import absolute, bits, convert, lane_numbers, max_lanes, maximum, min_lanes, minimum

MOST_COLUMNS = 4
LEAF = 32
FAN = BLOCK // LEAF
ROW_BITS = 19
"""The low bits of a sort key, which number the row within its segment."""

_RUN = 8

Numbers = NDArray[np.uint32]


class Tree(NamedTuple):
    """Boxes are stored FAN side by side, by (number // FAN, lowest or highest, column, number % FAN)."""

    tiles: NDArray[Any]
    """The rows by (leaf, column, row in the leaf). The last row is repeated to fill the last block."""
    weights: NDArray[np.float64]
    """In the same order, or empty if all are 1."""
    rows: int
    leaves: NDArray[Any]
    blocks: NDArray[Any]


@kernel
def find_keys(X: NDArray[Any], frame: Frame, spread: NDArray[np.uint64], keys: NDArray[np.uint64]) -> bool:
    """Morton codes for a segment, given each grid coordinate's spread bits. False if a value is not finite."""
    (rows, columns), middle, bad = X.shape, len(spread) / 2, 0
    for at in range(0, len(keys), _RUN):
        numbers = minimum(lane_numbers(_RUN) + at, rows - 1)
        key = convert(numbers, np.uint64)
        for column in range(columns):
            offsets = convert(gather(X, numbers * columns + column), np.float64) - load_one(frame.origin, column)
            bad |= bits(~(absolute(offsets) < 1e144))
            cells = minimum(maximum(offsets * (frame.scale * middle / RADIUS) + middle, 0), len(spread) - 1)
            key |= gather(spread, convert(cells, np.int32)) << column
        store(keys, at, key)
    return not bad


@kernel
def plant(start: int, X: NDArray[Any], keys: NDArray[np.uint64], order: Numbers, tree: Tree) -> None:
    """Copy the segment that begins at row `start` into the tree in the order of its keys, and find the boxes."""
    columns = X.shape[1]
    for at in range(0, len(keys), _RUN):
        store(order, start + at, convert(load(keys, at, _RUN), np.uint32) & ((1 << ROW_BITS) - 1))
    for block in range(start // BLOCK, (start + len(keys)) // BLOCK):
        for leaf in range(block * FAN, (block + 1) * FAN):
            for at in range(0, LEAF, _RUN):
                numbers = load(order, leaf * LEAF + at, _RUN)
                store(order, leaf * LEAF + at, numbers + start)
                for column in range(columns):
                    store(tree.tiles, (leaf, column, at), gather(X, numbers * columns + column))
            if (leaf + 4) * LEAF <= start + len(keys):
                for at in range((leaf + 3) * LEAF, (leaf + 4) * LEAF):
                    prefetch(X, (load_one(order, at), 0))
        for column in range(columns):
            for leaf in range(FAN):
                values = load(tree.tiles, (block * FAN + leaf, column, 0), LEAF)
                tree.leaves[block, 0, column, leaf] = min_lanes(values)
                tree.leaves[block, 1, column, leaf] = max_lanes(values)
            tree.blocks[block // FAN, 0, column, block % FAN] = min_lanes(load(tree.leaves, (block, 0, column, 0), FAN))
            tree.blocks[block // FAN, 1, column, block % FAN] = max_lanes(load(tree.leaves, (block, 1, column, 0), FAN))


@kernel
def restore_order(start: int, stop: int, order: Numbers, labels: Numbers, restored: NDArray[np.int32]) -> None:
    """Put sorted rows' labels back in the caller's order."""
    for i in range(start, stop):
        restored[load_one(order, i)] = load_one(labels, i)
