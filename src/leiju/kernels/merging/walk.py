"""Steps of a walk in which a panel of a kd-tree's own rows looks for partners among the others."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.kdtree import LEAF, Tree
from leiju.kernels.memory import load, load_one
from leiju.kernels.tile_shape import WIDTH
from leiju.kernels.vectors import bits, lowest_bit


def likely_met(size: int, columns: int) -> int:
    """Roughly how many of a tree's rows a panel will meet, for sizing tasks."""
    return min(size, 30 << min(columns, 20))


@inline
def new_home(panel: Any, lane: int) -> int:
    """The first row of a lane's own leaf, or -1 if the lane before has the same. Homes give fair bounds to start on."""
    home = load_one(panel.numbers, lane) & -LEAF
    return -1 if lane and home == load_one(panel.numbers, lane - 1) & -LEAF else home


@inline
def is_home(panel: Any, start: int) -> bool:
    """Whether the leaf that begins at `start` holds one of the panel's rows."""
    return bits((load(panel.numbers, 0, WIDTH) & -LEAF) == start) != 0


@inline
def descend(tree: Tree, node: int, panel: Any, needy: int, stack: NDArray[np.intp], depth: int) -> int:
    """Stack a node's children, with the one nearer to the first needy lane on top, and return the new depth."""
    right = load_one(tree.rights, node)
    value = load_one(panel.values, (load_one(tree.columns, node), lowest_bit(needy)))
    near = right if value > load_one(tree.cuts, node) else node + 1
    stack[depth], stack[depth + 1] = node + 1 + right - near, near
    return depth + 2


@kernel
def least_by_node(tree: Tree, values: NDArray[np.float64], least: NDArray[np.float64]) -> None:
    """The least of some values, one a row, in each node."""
    for node in range(len(least) - 1, -1, -1):
        if tree.rights[node]:
            least[node] = min(least[node + 1], least[tree.rights[node]])
        else:
            low = np.inf
            for row in range(tree.starts[node], tree.stops[node]):
                low = min(low, load_one(values, row))
            least[node] = low
