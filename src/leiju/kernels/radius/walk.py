"""The walk that puts a question to all references within a limit of some queries, and stores no neighbourhood."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.distances import INLINED, Distance
from leiju.kernels.kdtree import LEAF, MOST_LEVELS, Tree, box_keys
from leiju.kernels.memory import load, load_one, scratch, store
from leiju.kernels.radius.questions import Lanes, close_lanes, meet, open_lanes, wanted
from leiju.kernels.radius.screen import Screen, fill_screened, pack_screen, set_floors
from leiju.kernels.tiles import WIDTH, fill_keys, key_between, pack
from leiju.kernels.vectors import absolute, bits, lowest_bit, splat


def _mend_sparse(distance: Distance, panel: Any, references: Any, first: int, count: int, lanes: Lanes) -> None:
    """A tile of sparse rows has rounding of its own, so keys close to a limit are summed again as for dense rows."""
    limits = load(lanes.limits, 0, WIDTH)
    for j in range(count):
        close = bits(absolute(load(panel.tile, (j, 0), WIDTH) - limits) < limits * 1e-10)
        while close:
            place, close = lowest_bit(close), close & (close - 1)
            panel.tile[j, place] = key_between(distance, panel.queries, panel.numbers[place], references, first + j)


def _mend_close_calls(
    distance: Distance, panel: Any, references: Any, first: int, count: int, lanes: Lanes
) -> None: ...


@overload(_mend_close_calls, jit_options=INLINED, strict=False)
def _choose_mend(distance: Any, panel: Any, references: Any, first: Any, count: Any, lanes: Any) -> Any:
    return _mend_close_calls if isinstance(references, types.Array) else _mend_sparse


@kernel
def walk(
    chosen: NDArray[np.intp],
    question: Any,
    distance: Distance,
    limit: float,
    queries: Any,
    references: Any,
    tree: Tree | None,
    screen: Screen | None,
    panel: Any,
    lanes: Lanes,
    own: bool,
    stretch: int,
    budget: int,
) -> None:
    """Answer the chosen queries, a panel at a time. A panel gives up once it has met more than `budget` references.

    With a tree, whose rows the references must be, nearer nodes come first, and a node is passed over if its box is
    beyond the limit of every lane that wants it. Nodes of at most `stretch` rows are not opened but scanned. `own`
    says that the queries are the references; without a tree, the scan then starts at the panel and goes round.
    """
    stack = scratch(MOST_LEVELS, np.intp)
    for head in range(0, len(chosen), WIDTH):
        count = min(WIDTH, len(chosen) - head)
        for place in range(count):
            panel.numbers[place] = chosen[head + place]
        pack(distance, panel, queries, count)
        store(lanes.limits, 0, splat(limit, WIDTH))
        open_lanes(question, lanes, panel.numbers)
        if screen is not None:
            pack_screen(screen, panel.numbers)
            set_floors(screen, load(lanes.limits, 0, WIDTH))
        stack[0], depth, met = 0, 2 if tree is None else 1, 0
        while depth and met <= budget:
            depth -= 1
            split, needy = panel.numbers[0] // LEAF * LEAF * own, -1
            start, stop = (split, references.shape[0]) if depth else (0, split)
            if tree is not None:
                node = load_one(stack, depth)
                start, stop = load_one(tree.starts, node), load_one(tree.stops, node)
                needy = wanted(question, lanes, panel.numbers, start, stop)
                # A box that holds the panel itself rules out nothing.
                home = own and start <= panel.numbers[0] and panel.numbers[WIDTH - 1] < stop
                if needy and not home:
                    needy &= bits(box_keys(distance, tree, node, panel.values) <= load(lanes.limits, 0, WIDTH))
                if not needy:
                    continue
                if stop - start > stretch:
                    right = load_one(tree.rights, node)
                    value = load_one(panel.values, (load_one(tree.columns, node), lowest_bit(needy)))
                    near = right if value > load_one(tree.cuts, node) else node + 1
                    stack[depth], stack[depth + 1] = node + 1 + right - near, near
                    depth += 2
                    continue
            for first in range(start, stop, LEAF):
                last = min(first + LEAF, stop)
                eager = needy if last - first == stop - start else wanted(question, lanes, panel.numbers, first, last)
                if not eager & needy:
                    continue
                if screen is None:
                    count = fill_keys(distance, panel, references, first, last)
                    _mend_close_calls(distance, panel, references, first, count, lanes)
                else:
                    count = fill_screened(screen, distance, panel, queries, references, first, last, eager & needy)
                if count:
                    meet(question, lanes, panel.tile, first, count)
                    if screen is not None:
                        set_floors(screen, load(lanes.limits, 0, WIDTH))
                met += LEAF
                if met > budget:
                    break
        close_lanes(question, lanes, panel.numbers, met <= budget)
