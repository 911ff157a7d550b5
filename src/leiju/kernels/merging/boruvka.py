"""A round of Boruvka's algorithm (1926): each component finds its shortest edge to another, and all are added.

An edge's key is the greatest of the pair's own key and the two rows' cores. A row is *foreign* to the rows of other
components. Components only grow, so what a row learns of its nearest foreign row stays true, or a lower bound.

Threads share `limits` without a lock. Every value there is the key of a real edge, and only what lies strictly beyond
it is passed over, so a component's choice never depends on the race: it takes the lowest key, then the lowest ends.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance
from leiju.kernels.kdtree import LEAF, MOST_LEVELS, Tree, box_keys
from leiju.kernels.memory import gather, load, load_first, load_one, scratch, store
from leiju.kernels.merging.walk import descend, is_home, new_home
from leiju.kernels.search.shortlist import NOBODY, Neighbours, precedes
from leiju.kernels.tiles import DEPTH, WIDTH, fill_keys, pack
from leiju.kernels.union_find import join
from leiju.kernels.vectors import bits, maximum, minimum, splat, where

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

_MIXED = -1


class Forest(NamedTuple):
    """What is known of each row, and then of each component."""

    components: Numbers
    cores: Floats
    keys: Floats
    """The key to the nearest foreign row, or a lower bound on it if the partner is -1."""
    partners: Numbers
    limits: Floats
    """An upper bound on the component's shortest edge; negative if it sits this round out."""


class Nodes(NamedTuple):
    """What is known of each node of a kd-tree."""

    components: Numbers
    """The one component of all its rows, if they have one."""
    cores: Floats
    """The least among them."""


@inline
def lower_limit(forest: Forest, component: int, key: float) -> None:
    """Tell a component of an edge that leaves it."""
    if key < load_one(forest.limits, component):
        forest.limits[component] = key


@inline
def _consult(forest: Forest, known: Neighbours, row: int) -> None:
    """No row that is missing from a list of neighbours is nearer than the last on it."""
    component, core = forest.components[row], forest.cores[row]
    floor, best, partner = max(known.distances[row, -1], core), np.inf, -1
    for place in range(known.numbers.shape[1] if forest.keys[row] <= floor else 0):
        other = load_one(known.numbers, (row, place))
        if load_one(forest.components, other) != component:
            key = max(load_one(known.distances, (row, place)), core, load_one(forest.cores, other))
            if key < best:
                best, partner = key, other
    lower_limit(forest, component, best)
    if best <= floor:
        forest.keys[row], forest.partners[row] = best, partner
    else:
        forest.keys[row] = max(forest.keys[row], floor)


@kernel
def review(start: int, stop: int, forest: Forest, known: Neighbours) -> None:
    """Drop the partners that are foreign no more, look for new ones among the known neighbours, and set the limits."""
    for row in range(start, stop):
        component, partner = load_one(forest.components, row), load_one(forest.partners, row)
        if partner >= 0 and load_one(forest.components, partner) != component:
            lower_limit(forest, component, load_one(forest.keys, row))
        else:
            store(forest.partners, row, splat(-1, 1))
            if known.numbers.size:
                _consult(forest, known, row)


@kernel
def mark_nodes(tree: Tree, components: Numbers, marks: Numbers) -> None:
    """Fill in `Nodes.components`."""
    for node in range(len(marks) - 1, -1, -1):
        start, count, right = tree.starts[node], tree.stops[node] - tree.starts[node], tree.rights[node]
        if right:
            marks[node] = marks[right] if marks[right] == marks[node + 1] else _MIXED
        else:
            others = bits(load_first(components, start, count, LEAF) != components[start]) & ((1 << count) - 1)
            marks[node] = _MIXED if others else components[start]


@inline
def is_needy(forest: Forest, row: int) -> bool:
    """Whether a row has no partner, and might hold its component's shortest edge."""
    limit = load_one(forest.limits, load_one(forest.components, row))
    return (load_one(forest.partners, row) < 0) & (load_one(forest.keys, row) <= limit)


@inline
def _take_needy(forest: Forest, panel: Any, row: int, stop: int) -> tuple[int, int]:
    """Name the next needy rows. Returns how many, and where to go on."""
    count = 0
    while row < stop and count < WIDTH:
        store(panel.numbers, count, splat(row, 1))
        count += is_needy(forest, row)
        row += 1
    return count, row


@inline
def _meet(distance: Distance, panel: Any, rows: Any, first: int, stop: int, forest: Forest, own: Any, best: Any) -> Any:
    """Each lane's best key and partner after one more tile. `own` holds the lanes' components and cores."""
    keys, partners = splat(np.inf, WIDTH), splat(NOBODY, WIDTH)
    for j in range(fill_keys(distance, panel, rows, first, stop)):
        key = maximum(maximum(own[1], load_one(forest.cores, first + j)), load(panel.tile, (j, 0), WIDTH))
        better = (own[0] != load_one(forest.components, first + j)) & (key < keys)
        keys, partners = where(better, key, keys), where(better, first + j, partners)
    better = precedes(keys, partners, best[0], best[1])
    return where(better, keys, best[0]), where(better, partners, best[1])


@inline
def _report(forest: Forest, panel: Any, count: int, best: Any, sure: Any, floors: Any) -> None:
    keys, partners = scratch(WIDTH, np.float64), scratch(WIDTH, np.intp)
    store(keys, 0, where(sure, best[0], floors))
    store(partners, 0, where(sure & (best[0] < np.inf), best[1], -1))
    for lane in range(count):
        row, key, partner = load_one(panel.numbers, lane), load_one(keys, lane), load_one(partners, lane)
        store(forest.keys, row, splat(key, 1))
        store(forest.partners, row, splat(partner, 1))
        lower_limit(forest, load_one(forest.components, row), key if partner >= 0 else np.inf)


@kernel
def search_rows(
    start: int, stop: int, distance: Distance, panel: Any, rows: Any, tiles: Floats, forest: Forest
) -> None:
    """Find the nearest foreign row of the needy rows of a span, among all the rows.

    `tiles` holds the least core from each tile on.
    A lane is done once no later row could beat its best, or come within its limit: their cores are too great.
    """
    while start < stop:
        count, start = _take_needy(forest, panel, start, stop)
        if count:
            pack(distance, panel, rows, count)
            numbers, best = load(panel.numbers, 0, WIDTH), (splat(np.inf, WIDTH), splat(NOBODY, WIDTH))
            own = gather(forest.components, numbers), gather(forest.cores, numbers)
            limits, passed = gather(forest.limits, own[0]), splat(np.inf, WIDTH)
            for tile in range(len(tiles)):
                floors = maximum(own[1], load_one(tiles, tile))
                if not bits((floors < best[0]) & (floors <= limits)):
                    passed = floors
                    break
                best = _meet(distance, panel, rows, tile * DEPTH, len(forest.keys), forest, own, best)
            _report(forest, panel, count, best, best[0] <= passed, maximum(passed, gather(forest.keys, numbers)))


@kernel
def search_nodes(
    start: int, stop: int, distance: Distance, panel: Any, tree: Tree, nodes: Nodes, forest: Forest
) -> None:
    """Like `search_rows`, in a kd-tree. A lane passes over a node that is all its own, or beyond its best or its limit.

    `passed` is the least bound of the foreign nodes passed over. It keeps inner rows out of the rounds to come.
    """
    stack, size = scratch(MOST_LEVELS, np.intp), len(tree.rows)
    while start < stop:
        count, start = _take_needy(forest, panel, start, stop)
        if count == 0:
            continue
        pack(distance, panel, tree.rows, count)
        numbers, best = load(panel.numbers, 0, WIDTH), (splat(np.inf, WIDTH), splat(NOBODY, WIDTH))
        own = gather(forest.components, numbers), gather(forest.cores, numbers)
        limits, passed = gather(forest.limits, own[0]), splat(np.inf, WIDTH)
        early = bits(limits == np.inf) != 0
        for lane in range(count if early else 0):
            home = new_home(panel, lane)
            if home >= 0:
                best = _meet(distance, panel, tree.rows, home, min(home + LEAF, size), forest, own, best)
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = load_one(stack, depth)
            first, foreign = load_one(tree.starts, node), own[0] != load_one(nodes.components, node)
            keys = maximum(maximum(own[1], load_one(nodes.cores, node)), box_keys(distance, tree, node, panel.values))
            needy = bits(foreign & (keys <= limits) & precedes(keys, first, best[0], best[1]))
            if not needy:
                passed = where(foreign, minimum(passed, keys), passed)
            elif load_one(tree.rights, node):
                depth = descend(tree, node, panel, needy, stack, depth)
            elif not (early and is_home(panel, first)):
                best = _meet(distance, panel, tree.rows, first, load_one(tree.stops, node), forest, own, best)
        _report(forest, panel, count, best, (best[0] <= limits) | (best[0] < passed), minimum(best[0], passed))


@inline
def _is_before(forest: Forest, row: int, other: int) -> bool:
    key, other_key = load_one(forest.keys, row), load_one(forest.keys, other)
    if key != other_key:
        return key < other_key
    a, b = load_one(forest.partners, row), load_one(forest.partners, other)
    return precedes(min(row, a), max(row, a), min(other, b), max(other, b))


@kernel
def add_edges(forest: Forest, parents: Numbers, chosen: Numbers, ends: NDArray[np.intp], keys: Floats) -> int:
    """Write each component's shortest edge, and return how many. An edge that would close a ring of ties is left out.

    `chosen` starts as -1 for each component.
    """
    for row in range(len(forest.keys)):
        component, key = load_one(forest.components, row), load_one(forest.keys, row)
        if (load_one(forest.partners, row) >= 0) & (key <= load_one(forest.limits, component)):
            held = load_one(chosen, component)
            if held < 0 or _is_before(forest, row, held):
                chosen[component] = row
    count = 0
    for component, row in enumerate(chosen):
        if row >= 0 and join(parents, component, forest.components[forest.partners[row]]):
            ends[count, 0], ends[count, 1], keys[count] = row, forest.partners[row], forest.keys[row]
            count += 1
    return count


@kernel
def renumber(start: int, stop: int, values: Numbers, numbers: Numbers) -> None:
    """`values[:] = numbers[values]` in a span of the flattened values."""
    for at in range(start, stop):
        store(values, at, load(numbers, load_one(values, at), 1))
