"""Linkages from dense vectors, with no matrix of the rows' distances.

Ward's merges in rounds while they pay, and then one pair at a time, as centroid and median linkage must from the
start. Complete, average and weighted linkage merge in rounds until the matrix of the clusters left is small.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from leiju.backends import room
from leiju.backends.pairs import Pairs, extent
from leiju.backends.spanning_tree import Edges
from leiju.hierarchy.matrix import all_distances, all_linkages, merge_matrix, too_large, triangle_bytes
from leiju.kernels.copies import first_copies
from leiju.kernels.distances import Distance, Euclidean, Haversine, Minkowski, SquaredEuclidean
from leiju.kernels.kdtree import LEAF, Tree, build_tree
from leiju.kernels.memory import aligned, read_only
from leiju.kernels.merging.centres import Field, merge_centres
from leiju.kernels.merging.members import Members
from leiju.kernels.merging.rounds import Clusters, Gauge, close_ranks, find_partners, pair_off
from leiju.kernels.merging.rules import WARD, lightness
from leiju.kernels.merging.tables import lift_merges
from leiju.kernels.merging.tournament import keys_of, new_tournament
from leiju.kernels.merging.walk import least_by_node, likely_met
from leiju.kernels.points import padded
from leiju.kernels.search.walks import sort_by_home
from leiju.kernels.threads import spans
from leiju.kernels.tiles import WIDTH, new_panel

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

_FEWEST_FOR_ROUNDS = 500
_SMALL_MATRIX = 1500  # Clusters.
_MATRIX_OVER_ROWS = 4  # A matrix that takes no more than so many times the rows' memory is worth having.
_USELESS_TREE = 0.6  # The share of the centres that a panel meets.
_WORN_TREE = 0.45  # The share of its rows that are left.
_ROUND_OVERHEAD = 25  # For each cluster, in centres met.
_ENTRY_PRICE = 100  # The cycles that it is worth spending to keep one entry out of the matrix.
_LEAST_PROGRESS = 0.002
_TRIAL_ROWS, _MOST_PASSES = 2000, 100
_VALUES_A_CALL = 200_000_000  # Between calls, Python can act on Ctrl-C.


def near_zero(rows: NDArray[np.floating], *, copy: bool = True) -> Floats:
    """Rows in float64, without any offset that would cost the centres precision. The shift is exact (Sterbenz 1974)."""
    rows = rows.astype(np.float64, copy=copy)
    first = rows[0].copy()
    sizes = np.abs(first)
    for column in np.flatnonzero((np.abs(rows[:: 1 + len(rows) // 64] - first) <= sizes / 2).all(axis=0)):
        if np.abs(rows[:, column] - first[column]).max() <= sizes[column] / 2:
            rows[:, column] -= first[column]
    return rows


def _gauge(distance: Distance) -> Gauge:
    if isinstance(distance, SquaredEuclidean):
        return Gauge(distance.factor, 1.0)
    if isinstance(distance, Euclidean | Haversine):  # A chord is shorter than its arc.
        return Gauge(getattr(distance, "unit", 1.0), 2.0)
    return Gauge(distance.unit, distance.p) if isinstance(distance, Minkowski) else Gauge(1.0, 1.0)


def _one_node(centres: Floats) -> Tree:
    """A tree that is all one leaf."""
    zero, corner = np.zeros(1, np.intp), np.full((1, centres.shape[1]), np.inf)
    order, stops = np.arange(len(centres)), zero + len(centres)
    return Tree(centres, order, zero, stops, zero, zero, np.zeros(1), -corner, corner, zero)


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

    def arrange(self, living: Numbers | None = None) -> Numbers:
        """Put all the clusters, or only these, in a new tree. Returns the new slot of each old one."""
        centres, weights, names, keys, partners = self.clusters
        build, slots = _one_node if self.flat else build_tree, np.full(len(centres) + 1, -1)
        self.tree = build(centres if living is None else centres.take(living, axis=0))
        order = self.tree.order if living is None else living.take(self.tree.order)
        slots[order] = np.arange(len(order))
        partners = slots.take(partners.take(order))
        self.clusters = Clusters(self.tree.rows, weights.take(order), names.take(order), keys.take(order), partners)
        return slots

    def least_weights(self) -> Floats:
        least = np.empty(len(self.tree.starts))
        least_by_node(self.tree.frozen(), self.clusters.weights, least)
        return least

    def search(self, members: Members | None = None) -> tuple[float, float]:
        """Find the partners that are missing. Returns the centres that a panel met on average, and all the cycles."""
        stale, tree, distance = np.flatnonzero(self.clusters.partners < 0), self.tree.frozen(), self.pairs.distance
        shared = tree, self.least_weights(), self.clusters, members, _gauge(distance)
        columns, cycles = tree.rows.shape[1], self.pairs.cycles()
        breadth = 1 if members is None else 8 * len(members.rows) / self.count
        reach = likely_met(self.count, columns) * breadth
        counts = self.pairs.run(
            lambda start, stop: find_partners(stale[start:stop], self.rule, distance, new_panel(tree.rows), *shared),
            spans(len(stale), reach * cycles, WIDTH),
        )
        met, measured = map(sum, zip(*counts, strict=True))
        return met / -(-len(stale) // WIDTH), (met * WIDTH + 300 * self.count) * cycles + measured * (10 + 2 * columns)

    def merge_round(self, met: float, shares: Floats) -> Numbers:
        """Merge the clusters that are nearest to each other. Returns their new slots; `pair_off` fills `shares`."""
        heirs, useless = np.full(self.count, -1), not self.flat and met > _USELESS_TREE * self.count
        self.done += pair_off(self.rule, self.clusters, heirs, shares, *(part[self.done :] for part in self.edges))
        close_ranks(self.tree, self.clusters, heirs)
        self.clusters = Clusters._make(values[: self.count] for values in self.clusters)
        self.tree, self.flat = self.tree._replace(rows=self.clusters.centres), self.flat or useless
        worn = not self.flat and self.count < _WORN_TREE * len(self.tree.order)
        return self.arrange().take(heirs) if useless or worn else heirs

    def _field(self) -> Field:
        centres, weights, _, keys, _ = self.clusters
        (size, columns), places = centres.shape, padded(len(centres), LEAF)
        leaves, whole = aligned((places // LEAF, columns, LEAF), np.float32), size // LEAF
        scale = math.ldexp(1.0, min(-math.frexp(extent(centres)[0])[1], 1000))
        centres = centres * scale
        leaves[:whole] = centres[: whole * LEAF].reshape(whole, LEAF, columns).swapaxes(1, 2)
        leaves[whole:, :, : size % LEAF] = centres[whole * LEAF :].T
        births, lights, tournament = np.full(places, np.inf), np.ones(places), new_tournament(size, keys)
        births[:size], lights[:size] = 0, lightness.py_func(self.rule, weights)
        return Field(self.tree, self.least_weights(), leaves, scale, births, lights, tournament)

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
            self.clusters.keys[:] = keys_of(field.tournament, size)
            self.flat = self.flat or met > _USELESS_TREE * size
            if self.count > 1:
                self.arrange(np.flatnonzero(births < np.inf))


def _by_centres(work: _Agglomeration) -> None:
    work.arrange()
    met = work.search()[0]
    while work.rule == WARD and work.count > _FEWEST_FOR_ROUNDS:
        before = work.count
        work.merge_round(met, np.empty(0))
        met = work.search()[0]
        if (before - work.count) * met < _ROUND_OVERHEAD * before:
            break
    if work.done:
        work.arrange()
    work.merge_singly()


def _members(rows: Floats, labels: Numbers, shares: Floats, count: int) -> Members:
    starts, order = np.zeros(count + 1, np.intp), np.empty(len(labels), np.intp)
    sort_by_home(labels, starts[1:], order)
    return Members(read_only(rows.take(order, axis=0)), labels.take(order), shares.take(order), starts)


def _rounds(work: _Agglomeration) -> Iterator[tuple[Members, float, bool]]:
    """Merge until the rounds stall. After each: the members, its cost in passes over all pairs, and if it was dear."""
    rows, size = work.pairs.references, work.count
    members = _members(rows, work.arrange()[:-1], np.ones(size), size)
    whole_pass, progress = size * size / 2 * work.pairs.cycles(), 1.0
    yield members, 0.0, False
    while progress >= _LEAST_PROGRESS and work.count > 1:
        before, (met, cycles) = work.count, work.search(members)
        shares = np.ones(before)
        slots = work.merge_round(met, shares)
        members = _members(members.rows, slots[members.labels], members.shares * shares[members.labels], work.count)
        progress = 1 - work.count / before
        yield members, cycles / whole_pass, cycles > progress * (_ENTRY_PRICE * before * before + whole_pass)


def _refuse_if_hopeless(work: _Agglomeration) -> None:
    """Try the rounds on a sample, and refuse now if the share of clusters that they leave would not fit."""
    if room.fits(triangle_bytes(work.count)):
        return
    size, passes = min(_TRIAL_ROWS, work.count), 0.0
    drawn = np.random.default_rng(0).choice(work.count, size, replace=False)
    trial = _Agglomeration(work.rule, work.pairs.distance, work.clusters.centres[drawn], work.clusters.weights[drawn])
    for _, cost, _ in _rounds(trial):
        left, passes = (trial.count - 1) * work.count // size + 1, passes + cost
        if room.fits(triangle_bytes(left)):
            return
        if passes > _MOST_PASSES:
            break
    raise too_large(left, "about ")


def _by_members(work: _Agglomeration) -> None:
    _refuse_if_hopeless(work)
    passes = 0.0
    for members, cost, dear in _rounds(work):  # noqa: B007
        passes += cost
        spare = 1 if passes > _MOST_PASSES / 4 else 2  # Leave others half the memory, unless that takes too long.
        if work.count <= _SMALL_MATRIX or (dear and room.fits(spare * triangle_bytes(work.count))):
            break
    ends, lengths = merge_matrix(work.rule, all_linkages(work.rule, work.pairs, members), work.clusters.weights)
    work.edges.ends[work.done :], work.edges.lengths[work.done :] = work.clusters.names[ends], lengths


def _merge_distinct(rule: int, distance: Distance, rows: NDArray[np.floating], weights: Floats) -> Edges:
    """The rows and weights are used up."""
    if len(rows) < _FEWEST_FOR_ROUNDS or triangle_bytes(len(rows)) <= _MATRIX_OVER_ROWS * 8 * rows.size:
        return merge_matrix(rule, all_distances(Pairs(distance, rows, rows), squared=rule >= WARD), weights)
    work = _Agglomeration(rule, distance, near_zero(rows, copy=False), weights)
    (_by_centres if rule >= WARD else _by_members)(work)
    if rule > WARD:
        return work.edges
    lift_merges(*work.edges, np.zeros(len(rows)))
    return work.edges.sorted()


def merge_vectors(rule: int, pairs: Pairs, weights: Floats | None) -> Edges:
    """The merges in order, for a distance that is convex. Equal rows merge first."""
    firsts = first_copies(read_only(pairs.references))
    fresh = firsts == np.arange(len(firsts))
    if fresh.all():
        weights = np.ones(len(firsts)) if weights is None else weights.copy()
        return _merge_distinct(rule, pairs.distance, pairs.references.copy(), weights)
    distinct, copies = np.flatnonzero(fresh), np.flatnonzero(~fresh)
    rows, weights = pairs.references.take(distinct, axis=0), np.bincount(firsts, weights)[distinct].astype(float)
    ends, keys = _merge_distinct(rule, pairs.distance, rows, weights)
    doubles = np.column_stack([copies, firsts[copies]])
    return Edges(np.concatenate([doubles, distinct.take(ends)]), np.concatenate([np.zeros(len(copies)), keys]))
