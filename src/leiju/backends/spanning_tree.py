"""The exact minimum spanning tree, in linear memory: of distances, or of mutual reachability given each row's core."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.distinct import among
from leiju.backends.neighbours import NeighbourIndex, distances_of, lattice_for, tree_for
from leiju.backends.pairs import Pairs, for_kernels
from leiju.kernels.given_distances import Precomputed
from leiju.kernels.kdtree import Tree
from leiju.kernels.memory import aligned, read_only
from leiju.kernels.merging import boruvka
from leiju.kernels.merging.boruvka import Forest, Nodes
from leiju.kernels.merging.few_points import span_few
from leiju.kernels.merging.foreign_screen import Lanes, search_foreign
from leiju.kernels.merging.prim import grow_tree
from leiju.kernels.merging.triangle import STEP, Roster, Triangle
from leiju.kernels.merging.walk import least_by_node, likely_met
from leiju.kernels.search.screen import LANES, Encoded
from leiju.kernels.search.shortlist import NOBODY, Neighbours, finish_keys
from leiju.kernels.threads import run_spans, spans
from leiju.kernels.tiles import DEPTH, WIDTH, new_panel
from leiju.kernels.union_find import number_sets

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]
Search = Callable[[Forest], object]

NO_DISTANCE = "Some rows have no finite distance between them: they have too many gaps, or values that overflow."
ENTRIES_A_CALL = 10_000_000

_MOST_COLUMNS_UNLISTED = 4  # Up to here, a search of the kd-tree costs less than keeping lists of neighbours.
_LISTED = 8
_FEWEST_COLUMNS_SCREENED = 14
_FEWEST_SORTED = 256
_NO_LISTS = Neighbours(np.empty((0, 0)), np.empty((0, 0), np.intp))


class Edges(NamedTuple):
    """Pairs of row numbers, and a length for each pair."""

    ends: NDArray[np.intp]
    lengths: Floats

    def sorted(self) -> "Edges":
        """Shortest first; equals stay in order. No length may be negative."""
        if len(self.lengths) < 2000:
            order = self.lengths.argsort(kind="stable")
            return Edges(self.ends.take(order, axis=0), self.lengths[order])
        # Sorting integers is several times as fast. Each holds a length's leading bits, and its place in the rest.
        low = (1 << len(self.lengths).bit_length()) - 1
        order = self.lengths.view(np.int64) & (np.iinfo(np.int64).max - low)
        order |= np.arange(len(order))
        order.sort()
        order &= low
        lengths = self.lengths.take(order)
        exact = lengths.argsort(kind="stable")
        return Edges(self.ends.take(order.take(exact), axis=0), lengths.take(exact))


def _grow(cores: Floats, known: Neighbours, search: Search) -> Edges:
    """Boruvka's rounds. `search` gives a partner to every row that might hold its component's shortest edge."""
    size = count = len(cores)
    forest = Forest(np.arange(size), cores, cores.copy(), np.full(size, -1), np.empty(size))
    edges, tasks = Edges(np.empty((size - 1, 2), np.intp), np.empty(size - 1)), spans(size, 5 + known.numbers.shape[1])
    while count > 1:
        forest.limits[:count] = np.inf
        if count < size // 16:  # The others will find their way to the largest component, which is the dearest to ask.
            forest.limits[np.bincount(forest.components[:: 1 + size // 1000]).argmax()] = -1
        run_spans(boruvka.review, tasks, forest, known)
        search(forest)
        parents, done = np.arange(count), size - count
        if not boruvka.add_edges(forest, parents, np.full(count, -1), edges.ends[done:], edges.lengths[done:]):
            raise ValueError(NO_DISTANCE)
        count = number_sets(parents)
        run_spans(boruvka.renumber, tasks, forest.components, parents)
    return edges


def _tree_search(pairs: Pairs, tree: Tree, cores: Floats) -> Search:
    """Rows go by their places in the tree, so that near rows are near in memory."""
    nodes = Nodes(np.empty(len(tree.starts), np.intp), np.zeros(len(tree.starts)))
    if cores.any():
        least_by_node(tree, cores, nodes.cores)
    tasks = spans(len(cores), likely_met(*tree.rows.shape) * pairs.cycles(), WIDTH)

    def search(forest: Forest) -> None:
        boruvka.mark_nodes(tree, forest.components, nodes.components)
        pairs.run(
            lambda *span: boruvka.search_nodes(*span, pairs.distance, new_panel(tree.rows), tree, nodes, forest), tasks
        )

    return search


def _tile_search(pairs: Pairs, cores: Floats) -> Search:
    """Among all the rows. Where a screen suits them, it goes first, and leaves the tiles what it cannot resolve."""
    rows, tasks = for_kernels(pairs.references), spans(len(cores), len(cores) * pairs.cycles(), LANES)
    tiles, lattice = np.minimum.accumulate(cores[::-1])[::-1][::DEPTH].copy(), lattice_for(pairs)

    def search_span(start: int, stop: int, forest: Forest) -> None:
        if lattice is not None:
            own, lanes = Encoded(rows, read_only(lattice.words)), Lanes.empty(lattice.words.shape[1])
            search_foreign(start, stop, lanes, own, read_only(lattice.varying), lattice.frame.scale, tiles, forest)
        boruvka.search_rows(start, stop, pairs.distance, new_panel(rows), rows, tiles, forest)

    return lambda forest: pairs.run(lambda start, stop: search_span(start, stop, forest), tasks)


def _renumbered(known: Neighbours, order: Numbers) -> Neighbours:
    if not known.numbers.size:
        return known
    places = np.empty(len(order), np.intp)
    places[order] = np.arange(len(order))
    known = Neighbours(known.distances.take(order, axis=0), known.numbers.take(order, axis=0))
    run_spans(boruvka.renumber, spans(known.numbers.size, 4), known.numbers.reshape(-1), places)
    return known


def _in_tree(pairs: Pairs, tree: Tree, cores: Floats, known: Neighbours) -> Edges:
    if tree.rows is pairs.references:
        return _grow(cores, known, _tree_search(pairs, tree.frozen(), cores))
    cores = cores.take(tree.order) if cores.any() else cores
    edges = _grow(cores, _renumbered(known, tree.order), _tree_search(pairs, tree.frozen(), cores))
    run_spans(boruvka.renumber, spans(edges.ends.size, 2), edges.ends.reshape(-1), tree.order)
    return edges


def _in_tiles(pairs: Pairs, cores: Floats, known: Neighbours) -> Edges:
    """With the rows in order of their cores, a search can stop early."""
    if not cores.any() or len(cores) < _FEWEST_SORTED or isinstance(pairs.distance, Precomputed):
        return _grow(cores, known, _tile_search(pairs, cores))
    order = cores.argsort(kind="stable")
    ends, keys = _grow(cores[order], _renumbered(known, order), _tile_search(among(pairs, order), cores[order]))
    return Edges(order.take(ends), keys)


def spanning_tree(
    pairs: Pairs, cores: Floats | None = None, known: Neighbours | None = None, index: NeighbourIndex | None = None
) -> Edges:
    """The tree over `pairs.references`, shortest edge first. It is the same at any thread count.

    With `cores`, no edge is shorter than the core of either end. `known` lists each row's nearest rows, and `index` is
    the one that found them; both only save work. Cores and lists hold keys, but the lengths are distances.
    """
    size, columns = pairs.references.shape
    index = index or NeighbourIndex(pairs)
    if known is None and size > 4 * WIDTH and (index.tree is None or columns > _MOST_COLUMNS_UNLISTED):
        known = index.by_keys(pairs, _LISTED)
    if known is None or known.numbers[:, -1].max() == NOBODY:
        known = _NO_LISTS
    cores = np.zeros(size) if cores is None else np.array(cores, np.float64)
    tree = None if index.tree_fails and columns >= _FEWEST_COLUMNS_SCREENED else index.tree
    edges = _in_tiles(pairs, cores, known) if tree is None else _in_tree(pairs, tree, cores, known)
    run_spans(finish_keys, spans(size - 1, 2, WIDTH), pairs.distance, edges.lengths.reshape(-1, 1))
    return edges.sorted()


def spanning_tree_by_rank(pairs: Pairs, cores: Floats) -> Edges:
    """The one tree in which ties go to the edge of the lowest ends, unsorted. Cores are keys, and best rising."""
    ends, keys = _grow(cores, _NO_LISTS, _tile_search(pairs, cores))
    return Edges(ends, distances_of(pairs.distance, keys))


def spanning_tree_of_few(pairs: Pairs, k: int) -> tuple[Edges, Floats]:
    """The tree whose cores are the distances to the k-th nearest rows, and those cores. `span_few` limits the sizes."""
    rows, size = for_kernels(pairs.references), pairs.references.shape[0]
    width, ends = size + -size % WIDTH, np.empty((size - 1, 2), np.intp)
    heights = np.empty((2, width))
    span_few(pairs.distance, new_panel(rows), rows, k, aligned((size, width), np.float64, np.empty), heights, ends)
    if heights.max() == np.inf:
        raise ValueError(NO_DISTANCE)
    return Edges(ends, heights[1, : size - 1]).sorted(), heights[0, :size]


def shortest_exits(pairs: Pairs, cores: Floats, groups: Numbers) -> Floats:
    """For each group of rows, numbered from 0, the length of its shortest edge to another. Cores are keys."""
    tree, size = tree_for(pairs), len(cores)
    order = cores.argsort() if tree is None else tree.order
    cores, limits = cores.take(order), np.full(groups.max() + 1, np.inf)
    forest = Forest(groups.take(order), cores, cores.copy(), np.full(size, -1), limits.copy())
    (_tile_search(among(pairs, order), cores) if tree is None else _tree_search(pairs, tree.frozen(), cores))(forest)
    np.minimum.at(limits, forest.components, np.where(forest.partners >= 0, forest.keys, np.inf))
    if limits.max() == np.inf:
        raise ValueError(NO_DISTANCE)
    return distances_of(pairs.distance, limits)


def in_batches(size: int, batch: int, make: Callable[..., int], *state: Any) -> Edges:
    """The edges among `size` rows from a kernel `make(start, stop, *state, ends, lengths)` that says how far it got.

    Between batches, Python can act on Ctrl-C.
    """
    edges = Edges(np.empty((size - 1, 2), np.intp), np.empty(size - 1))
    for start in range(0, size - 1, batch):
        stop = min(start + batch, size - 1)
        if make(start, stop, *state, *edges) < stop:
            raise ValueError(NO_DISTANCE)
    return edges


def spanning_tree_of(triangle: Triangle, cores: Floats | None = None) -> Edges:
    """The same from given distances. Here the cores are distances too."""
    size, triangle = len(triangle.offsets), Triangle(read_only(triangle.values), triangle.offsets)
    cores = np.empty(0) if cores is None else np.array(cores, np.float64)
    state = triangle, Roster.of(size), cores, np.full(size + STEP, np.inf), np.empty(size + STEP, np.intp)
    return in_batches(size, 1 + ENTRIES_A_CALL // size, grow_tree, *state).sorted()
