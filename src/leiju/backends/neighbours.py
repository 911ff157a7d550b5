"""Exact nearest neighbours on the CPU. The way to them is chosen here, and never changes the answer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.pairs import Pairs, for_kernels
from leiju.backends.rounding import Lattice
from leiju.kernels.distances import BOXED, SQUARES, Distance
from leiju.kernels.kdtree import Tree, build_tree
from leiju.kernels.lattice import RADIUS
from leiju.kernels.memory import read_only
from leiju.kernels.search.keys import find_keys
from leiju.kernels.search.screen import LANES, Encoded, Sieve, search_screened
from leiju.kernels.search.shortlist import NOBODY, Neighbours, Shortlist, finish_keys
from leiju.kernels.search.walks import find_homes, search_all, search_tree, sort_by_home
from leiju.kernels.threads import run_spans, spans
from leiju.kernels.tiles import WIDTH, new_panel

Numbers = NDArray[np.intp]

_FEWEST_FOR_TREE = 256
_FEWEST_FOR_LATTICE = 1024
_MOST_NARROW, _MOST_WIDE = 24, 256
_FEWEST_QUERIES_WIDE = 2000
"""Wide rows get a tree only for many queries. It costs little beside them, and pays if the rows lie near a surface."""
_LATTICE_COLUMNS = range(9, 100_000)
_TRIAL_PANELS = 4


class _Lattice(Lattice):
    """References rounded for the screen."""

    def search(self, pairs: Pairs, chosen: Numbers, starts: Numbers, found: Neighbours) -> Numbers:
        """Answer what queries it can, and return the others."""
        queries = Encoded(read_only(pairs.queries), read_only(self.encode(pairs.queries)))
        references, loose = Encoded(read_only(pairs.references), read_only(self.words)), read_only(self.loose)
        inside = chosen[queries.words[chosen, 0] < (RADIUS - 5 * self.error) ** 2 / 2]
        answered, k = np.zeros(len(pairs.queries), bool), found.numbers.shape[1]

        def search(start: int, stop: int) -> None:
            sieve = Sieve.empty(self.words.shape[1], k)
            search_screened(
                inside[start:stop], starts, queries, references, read_only(self.varying), loose, sieve, found, answered
            )

        pairs.run(search, spans(len(inside), len(self.words) * pairs.cycles() / 4, LANES))
        return chosen[~answered[chosen]]

    def first_copies(self, rows: NDArray[Any], k: int) -> Numbers:
        """The references, less those that follow k equal ones and so are nobody's neighbour. A few such may remain."""
        signatures = self.words[:, :2].copy().view(np.int64).ravel()
        order = signatures.argsort(kind="stable")
        repeats = np.flatnonzero(signatures[order[1:]] == signatures[order[:-1]]) + 1
        fresh = np.ones(len(order), bool)
        for part in np.array_split(repeats, 1 + len(repeats) * rows.shape[1] // 2**16):
            fresh[part] = (rows[order[part]] != rows[order[part - 1]]).any(axis=1)
        places = np.arange(len(order))
        return np.sort(order[places - np.maximum.accumulate(places * fresh) < k])


def _search_tree(pairs: Pairs, tree: Tree, worst_share: float, homes: Numbers, found: Neighbours) -> Numbers:
    """Answer the queries, unless a trial meets more than `worst_share` of the references. Return those left."""
    queries, k = read_only(pairs.queries), found.numbers.shape[1]
    order = np.empty(len(queries), np.intp)
    run_spans(find_homes, spans(len(queries), 100), tree, queries, k, homes)
    if len(queries) > WIDTH:
        sort_by_home(homes, np.zeros(len(tree.starts), np.intp), order)
    else:
        order = homes.argsort()

    def search(chosen: Numbers) -> int:
        return search_tree(chosen, pairs.distance, new_panel(queries), queries, tree, homes, Shortlist.empty(k), found)

    if len(order) <= _TRIAL_PANELS * WIDTH:
        search(order)
        return order[:0]
    firsts = np.arange(1, 2 * _TRIAL_PANELS, 2) * (len(order) // WIDTH) // (2 * _TRIAL_PANELS) * WIDTH
    met = search(order[(firsts[:, None] + np.arange(WIDTH)).ravel()]) / _TRIAL_PANELS
    if met > worst_share * len(tree.rows):
        return order
    pairs.run(lambda start, stop: search(order[start:stop]), spans(len(order), 2 * met * pairs.cycles(), WIDTH))
    return order[:0]


def _search_all(pairs: Pairs, chosen: Numbers, found: Neighbours) -> None:
    queries, references = for_kernels(pairs.queries), for_kernels(pairs.references)
    numbers, k = read_only(np.arange(references.shape[0])), found.numbers.shape[1]

    def search(start: int, stop: int) -> None:
        panel, best = new_panel(queries), Shortlist.empty(k)
        search_all(chosen[start:stop], pairs.distance, panel, queries, references, numbers, best, found)

    pairs.run(search, spans(len(chosen), len(numbers) * pairs.cycles() + 100 * k, WIDTH))


def tree_for(pairs: Pairs, queries: int = 0) -> Tree | None:
    """The kd-tree of the references, if one can help; more can, if many queries are known to come."""
    rows, (count, columns) = pairs.references, pairs.references.shape
    boxed = isinstance(rows, np.ndarray) and isinstance(pairs.distance, BOXED)
    most = _MOST_WIDE if min(queries, count) >= _FEWEST_QUERIES_WIDE else _MOST_NARROW
    return build_tree(rows) if boxed and count >= _FEWEST_FOR_TREE and 0 < columns <= most else None


def lattice_for(pairs: Pairs) -> _Lattice | None:
    """The references rounded for a screen, if one can help."""
    rows, (count, columns) = pairs.references, pairs.references.shape
    squares = isinstance(rows, np.ndarray) and isinstance(pairs.distance, SQUARES)
    return _Lattice(rows) if squares and count >= _FEWEST_FOR_LATTICE and columns in _LATTICE_COLUMNS else None


def distances_of(distance: Distance, keys: NDArray[np.float64]) -> NDArray[np.float64]:
    """The distances of some keys."""
    values = np.array(keys, order="C")
    run_spans(finish_keys, spans(values.size, 2, WIDTH), distance, values.reshape(-1, 1))
    return values


def keys_of(distance: Distance, values: NDArray[np.float64], divisor: float = 1.0) -> NDArray[np.float64]:
    """The keys that compare with those of pairs as some values do with the pairs' distances over `divisor`."""
    keys = np.array(values)
    run_spans(find_keys, spans(len(keys), 200, WIDTH), distance, divisor, keys)
    return keys


class NeighbourIndex:
    """What speeds up searches among some references: a kd-tree, a screen for many columns, both or neither."""

    def __init__(self, pairs: Pairs, tree: Tree | None = None) -> None:
        self.tree, self.lattice = tree or tree_for(pairs), lattice_for(pairs)
        self.tree_fails = False
        """Whether a search has found the screen or plain tiles quicker than the tree."""

    @classmethod
    def in_own_order(cls, pairs: Pairs) -> tuple["NeighbourIndex", Pairs, Numbers | None]:
        """An index, and the references against themselves in the order that suits it, with their former numbers.

        Near rows then lie near in memory, and so does all that is found about them. None means the given order.
        """
        tree = tree_for(pairs, pairs.references.shape[0])
        if tree is None:
            return cls(pairs), pairs, None
        pairs = pairs._replace(queries=tree.rows, references=tree.rows)
        return cls(pairs, tree._replace(order=np.arange(len(tree.order)), earliest=tree.starts)), pairs, tree.order

    def by_keys(self, pairs: Pairs, k: int) -> Neighbours:
        """Like `nearest`, with keys in place of distances."""
        count, dense = pairs.queries.shape[0], isinstance(pairs.queries, np.ndarray)
        found, left = Neighbours(np.empty((count, k)), np.empty((count, k), np.intp)), np.arange(count)
        lattice = self.lattice if dense and 32 * k < pairs.references.shape[0] else None
        homes, narrow = np.zeros(count, np.intp), pairs.references.shape[1] <= _MOST_NARROW
        if dense and self.tree is None and not narrow:
            self.tree = tree_for(pairs, count)
        if dense and self.tree is not None and (narrow or count > 4 * _TRIAL_PANELS * WIDTH):
            left = _search_tree(pairs, self.tree.frozen(), 0.7 if lattice is None else 0.2, homes, found)
            self.tree_fails |= len(left) > 0 and not narrow
        if len(left) and lattice is not None:
            self.tree_fails = True
            starts = self.tree.starts[homes] if self.tree and self.tree.rows is pairs.references else 0 * homes
            left = lattice.search(pairs, left, starts, found)
        if len(left) > 2 * LANES and lattice is not None:  # Perhaps copies of one row crowded the screen.
            kept = lattice.first_copies(pairs.references, k)
            if len(kept) + _FEWEST_FOR_TREE < len(pairs.references):
                fewer = pairs._replace(queries=pairs.queries[left], references=pairs.references[kept])
                keys, numbers = NeighbourIndex(fewer).by_keys(fewer, k)
                found.distances[left], found.numbers[left] = keys, kept[numbers]
                return found
        if len(left):
            _search_all(pairs, left, found)
        return found

    def nearest(self, pairs: Pairs, k: int) -> Neighbours:
        """The k nearest references of each query; of those equally near, the earliest.

        `pairs` has the references that the index was built on, and at least k of them.
        """
        found = self.by_keys(pairs, k)
        if found.numbers[:, -1].max() == NOBODY:
            query = found.numbers[:, -1].argmax()
            raise ValueError(f"Row {query} has a defined distance to fewer than {k} rows: it has too many gaps.")
        run_spans(finish_keys, spans(found.distances.size, 2, WIDTH), pairs.distance, found.distances)
        return found


class LazyIndex:
    """A place in a fitted model for an index, which is built when first needed and is never saved."""

    _index: NeighbourIndex | None = None

    def over(self, pairs: Pairs) -> NeighbourIndex:
        """The index of `pairs.references`, which are the same at every call."""
        self._index = self._index or NeighbourIndex(pairs)
        return self._index

    def __getstate__(self) -> dict[str, Any]:
        return {}
