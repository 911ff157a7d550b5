"""Linkages from dense vectors, with no matrix of the rows' distances.

Ward's merges in rounds while they pay, and then one pair at a time, as centroid and median linkage must from the
start. Complete, average and weighted linkage merge in rounds until the matrix of the clusters left is small.
"""

import numpy as np
from numpy.typing import NDArray

from leiju.backends import room
from leiju.backends.pairs import Pairs
from leiju.backends.spanning_tree import Edges
from leiju.hierarchy.matrix import all_distances, all_linkages, merge_matrix, triangle_bytes
from leiju.kernels.copies import first_copies
from leiju.kernels.distances import Distance, Euclidean, Haversine, Minkowski, SquaredEuclidean
from leiju.kernels.kdtree import LEAF, Tree, build_tree
from leiju.kernels.memory import aligned, read_only
from leiju.kernels.merging.centres import Field, merge_centres
from leiju.kernels.merging.members import Members
from leiju.kernels.merging.rounds import Clusters, Gauge, find_partners, pair_off
from leiju.kernels.merging.rules import WARD, lightness
from leiju.kernels.merging.tournament import play
from leiju.kernels.merging.walk import least_by_node
from leiju.kernels.points import padded
from leiju.kernels.search.walks import sort_by_home
from leiju.kernels.threads import spans
from leiju.kernels.tiles import WIDTH, new_panel

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

_FEWEST_FOR_ROUNDS = 500
_SMALL_MATRIX = 1500  # Clusters.
_MATRIX_OVER_ROWS = 4  # A matrix that takes no more than so many times the rows' memory is worth having.
_USELESS_TREE = 0.6  # The share of the centres that a search meets.
_ROUND_OVERHEAD = 25  # For each cluster, in centres met.
_ENTRY_PRICE = 100  # The cycles that it is worth spending to keep one entry out of the matrix.
_LEAST_PROGRESS = 0.002
_VALUES_A_CALL = 200_000_000  # Between calls, Python can act on Ctrl-C.


def near_zero(rows: NDArray[np.floating]) -> Floats:
    """A float64 copy without any offset that would cost the centres precision. The shift is exact (Sterbenz 1974)."""
    rows = rows.astype(np.float64)
    first = rows[0].copy()
    sizes = np.abs(first)
    for column in np.flatnonzero((np.abs(rows[:: 1 + len(rows) // 64] - first) <= sizes / 2).all(axis=0)):
        if np.abs(rows[:, column] - first[column]).max() <= sizes[column] / 2:
            rows[:, column] -= first[column]
    return rows


def _gauge(distance: Distance) -> Gauge:
    if isinstance(distance, SquaredEuclidean):
        return Gauge(distance.factor, 1.0)
    power = (
        distance.p if isinstance(distance, Minkowski) else 2.0 if isinstance(distance, Euclidean | Haversine) else 1.0
    )
    return Gauge(getattr(distance, "unit", 1.0), power)


def _one_node(centres: Floats) -> Tree:
    """A tree that is all one leaf."""
    zero, corner = np.zeros(1, np.intp), np.full((1, centres.shape[1]), np.inf)
    return Tree(
        centres, np.arange(len(centres)), zero, zero + len(centres), zero, zero, np.zeros(1), -corner, corner, zero
    )


class _Agglomeration:
    """Clusters in the order of a kd-tree over their centres, and the merges so far."""

    def __init__(self, rule: int, distance: Distance, rows: Floats, weights: Floats) -> None:
        size = len(rows)
        self.rule, self.pairs, self.flat = rule, Pairs(distance, rows, rows), False
        self.edges, self.done = Edges(np.empty((size - 1, 2), np.intp), np.empty(size - 1)), 0
        self.clusters = Clusters(rows, weights, np.arange(size), np.zeros(size), np.full(size, -1))

    @property
    def count(self) -> int:
        return len(self.edges.lengths) + 1 - self.done

    def arrange(self, living: Numbers) -> Numbers:
        """Keep these clusters, in a new tree. Returns the new slot of each old one."""
        centres, *others = self.clusters
        self.tree = (_one_node if self.flat else build_tree)(centres.take(living, axis=0))
        order, slots = living.take(self.tree.order), np.full(len(centres) + 1, -1)
        slots[order] = np.arange(len(order))
        weights, names, keys, partners = (values.take(order) for values in others)
        self.clusters = Clusters(self.tree.rows, weights, names, keys, slots.take(partners))
        self.least_weights = np.empty(len(self.tree.starts))
        least_by_node(self.tree.frozen(), weights, self.least_weights)
        return slots

    def search(self, members: Members | None = None) -> tuple[float, float]:
        """Find the partners that are missing. Returns the centres that a panel met on average, and all the cycles."""
        stale, tree, distance = np.flatnonzero(self.clusters.partners < 0), self.tree.frozen(), self.pairs.distance
        shared = tree, self.least_weights, self.clusters, members, _gauge(distance)
        columns, cycles = tree.rows.shape[1], self.pairs.cycles()
        reach = min(self.count, 30 * 2 ** min(columns, 20)) * (
            1 if members is None else 8 * len(members.rows) / self.count
        )
        counts = self.pairs.run(
            lambda start, stop: find_partners(stale[start:stop], self.rule, distance, new_panel(tree.rows), *shared),
            spans(len(stale), reach * cycles, WIDTH),
        )
        met, measured = map(sum, zip(*counts, strict=True))
        return met / -(-len(stale) // WIDTH), (met * WIDTH + 300 * self.count) * cycles + measured * (10 + 2 * columns)

    def merge_round(self, met: float) -> tuple[Numbers, Floats]:
        """Merge the clusters that are nearest to each other. Returns each one's new slot, and its share of that."""
        count, self.flat = self.count, self.flat or met > _USELESS_TREE * self.count
        heirs, shares, own = np.full(count, -1), np.ones(count), np.arange(count)
        self.done += pair_off(self.rule, self.clusters, heirs, shares, *(part[self.done :] for part in self.edges))
        heirs = np.where(heirs < 0, own, heirs)
        return self.arrange(np.flatnonzero(heirs == own)).take(heirs), shares

    def _field(self) -> Field:
        centres, weights, _, keys, _ = self.clusters
        (size, columns), room = centres.shape, padded(len(centres), LEAF)
        leaves, whole = aligned((room // LEAF, columns, LEAF), np.float64), size // LEAF
        leaves[:whole] = centres[: whole * LEAF].reshape(whole, LEAF, columns).swapaxes(1, 2)
        leaves[whole:, :, : size % LEAF] = centres[whole * LEAF :].T
        births, lights, tournament = np.full(room, np.inf), np.ones(room), np.concatenate([keys, keys])
        births[:size], lights[:size] = 0, lightness.py_func(self.rule, weights)
        play(tournament)
        return Field(self.tree, self.least_weights, leaves, births, lights, tournament)

    def merge_singly(self) -> None:
        """Make all the merges that are left, the closest pair first."""
        budget = _VALUES_A_CALL // (self.tree.rows.shape[1] + 50)
        while self.count > 1:
            field, size = self._field(), self.count
            stop = self.done + (size - 1 if size < _FEWEST_FOR_ROUNDS else size // (6 if self.flat else 2))
            while self.done < stop:
                self.done, met = merge_centres(self.done, stop, budget, self.rule, field, self.clusters, *self.edges)
            births, partners = field.births[:size], self.clusters.partners
            partners[births.take(partners) > births] = -1
            self.clusters.keys[:] = field.tournament[size:]
            self.flat = self.flat or met > _USELESS_TREE * size
            if self.count > 1:
                self.arrange(np.flatnonzero(births < np.inf))


def _by_centres(work: _Agglomeration) -> None:
    work.arrange(np.arange(work.count))
    met = work.search()[0]
    while work.rule == WARD and work.count > _FEWEST_FOR_ROUNDS:
        before = work.count
        work.merge_round(met)
        met = work.search()[0]
        if (before - work.count) * met < _ROUND_OVERHEAD * before:
            break
    work.merge_singly()


def _members(rows: Floats, labels: Numbers, shares: Floats, count: int) -> Members:
    starts, order = np.zeros(count + 1, np.intp), np.empty(len(labels), np.intp)
    sort_by_home(labels, starts[1:], order)
    return Members(read_only(rows.take(order, axis=0)), labels.take(order), shares.take(order), starts)


def _by_members(work: _Agglomeration) -> None:
    rows, size = work.pairs.references, work.count
    members = _members(rows, work.arrange(np.arange(size))[:-1], np.ones(size), size)
    whole_pass = size * size / 2 * work.pairs.cycles()
    while work.count > _SMALL_MATRIX:
        before, (met, cycles) = work.count, work.search(members)
        slots, shares = work.merge_round(met)
        members = _members(members.rows, slots[members.labels], members.shares * shares[members.labels], work.count)
        progress = 1 - work.count / before
        dear = cycles > progress * (_ENTRY_PRICE * before * before + whole_pass)
        if progress < _LEAST_PROGRESS or (dear and room.fits(2 * triangle_bytes(work.count))):
            break
    ends, lengths = merge_matrix(work.rule, all_linkages(work.rule, work.pairs, members), work.clusters.weights)
    work.edges.ends[work.done :], work.edges.lengths[work.done :] = work.clusters.names[ends], lengths


def merge_vectors(rule: int, pairs: Pairs, weights: Floats) -> Edges:
    """The merges, each after those of its parts, for a distance that is convex. Equal rows merge first."""
    firsts = first_copies(read_only(pairs.references))
    fresh = firsts == np.arange(len(firsts))
    distinct, copies = np.flatnonzero(fresh), np.flatnonzero(~fresh)
    rows, weights = pairs.references.take(distinct, axis=0), np.bincount(firsts, weights)[distinct]
    if len(rows) < _FEWEST_FOR_ROUNDS or triangle_bytes(len(rows)) <= _MATRIX_OVER_ROWS * 8 * rows.size:
        ends, lengths = merge_matrix(
            rule, all_distances(Pairs(pairs.distance, rows, rows), squared=rule >= WARD), weights
        )
    else:
        work = _Agglomeration(rule, pairs.distance, near_zero(rows), weights)
        (_by_centres if rule >= WARD else _by_members)(work)
        ends, lengths = work.edges
    doubles = np.column_stack([copies, firsts[copies]])
    return Edges(np.concatenate([doubles, distinct.take(ends)]), np.concatenate([np.zeros(len(copies)), lengths]))
