"""References sorted by cluster, and the walks that visit every one of them."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.pairs import Pairs, for_kernels
from leiju.kernels.cluster_sums import Nearest, Runs, sum_both_ways
from leiju.kernels.memory import aligned
from leiju.kernels.threads import spans
from leiju.kernels.tiles import WIDTH, new_panel

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]

_STRIP_CYCLES = 2e7
_STRIPS_AT_ONCE = 32


def widened(rows: Any) -> Any:
    """Rows as float64, so that the walks compile once and convert nothing."""
    return rows.astype(np.float64, copy=False)


def blank(shape: tuple[int, ...]) -> Nearest:
    """Nothing found yet."""
    return Nearest(np.zeros(shape), np.full(shape, np.inf), np.zeros(shape, np.intp))


def sorted_runs(pairs: Pairs, labellings: Labels, weights: Floats) -> tuple[Pairs, Runs, Labels]:
    """Sort the references that count by their labels; the last result holds their old numbers.

    Each labelling gains a last cluster, for its label -1.
    """
    counted = np.flatnonzero((weights > 0) & (labellings.max(axis=0) >= 0))
    order = counted[np.lexsort(labellings[::-1, counted])]
    firsts = np.append(0, np.cumsum(labellings.max(axis=1) + 2))
    labels, weights = labellings[:, order], weights[order]
    stops = np.append(np.flatnonzero((labels[:, 1:] != labels[:, :-1]).any(axis=0)) + 1, len(order))
    clusters = np.ascontiguousarray(labels[:, stops - 1].T % np.diff(firsts) + firsts[:-1])
    run_weights = np.add.reduceat(weights, np.append(0, stops[:-1]))
    masses = np.bincount(clusters.ravel(), np.repeat(run_weights, len(labels)), firsts[-1]).astype(np.float64)
    masses[firsts[1:] - 1] = 0
    masses[masses == 0] = np.nan
    runs = Runs(weights, stops, clusters, masses, firsts)
    return pairs._replace(references=widened(pairs.references[order])), runs, order


def as_clusters(runs: Runs) -> tuple[Runs, Labels]:
    """The runs of one labelling, renumbered so that each is a cluster, and the clusters' old numbers."""
    present = runs.clusters[:, 0]
    return runs._replace(masses=runs.masses[present]), present


def walk_all(function: Any, pairs: Pairs, runs: Runs, before: tuple[Any, ...], out: Any) -> None:
    """Run a kernel of `cluster_sums` that takes every query to every reference."""
    queries, references = for_kernels(widened(pairs.queries)), for_kernels(pairs.references)

    def walk(start: int, stop: int) -> None:
        sums = aligned((len(runs.masses), WIDTH), np.float64)
        function(start, stop, pairs.distance, new_panel(queries), queries, references, runs, *before, sums, out)

    pairs.run(walk, spans(queries.shape[0], references.shape[0] * pairs.cycles(), WIDTH))


def walk_half(pairs: Pairs, runs: Runs) -> Nearest:
    """The answer for the references themselves under a symmetric distance, measuring each pair once.

    The strips do not depend on the thread count and their sums are added in order, so neither do the bits.
    """
    rows, count = for_kernels(pairs.references), len(runs.weights)
    later, earlier = blank((1, count)), blank((1, count))
    step = int(np.clip(_STRIP_CYCLES // (count * pairs.cycles() * WIDTH), 1, 64)) * WIDTH
    edges = zip(np.append(0, runs.stops[:-1]).tolist(), runs.stops.tolist(), strict=True)
    strips = [(first, min(first + step, stop)) for start, stop in edges for first in range(start, stop, step)]
    home_of = partial(np.searchsorted, runs.stops, side="right")

    def walk(start: int, stop: int) -> Floats:
        onward = np.zeros(count - start)
        sum_both_ways(start, stop, home_of(start), pairs.distance, new_panel(rows), rows, runs, onward, later)
        return onward

    sums = earlier.own[0]  # To the cluster in hand, for its own rows and all later ones.
    for first in range(0, len(strips), _STRIPS_AT_ONCE):
        batch = strips[first : first + _STRIPS_AT_ONCE]
        for (start, stop), onward in zip(batch, pairs.run(walk, batch), strict=True):
            sums[start:] += onward
            home = home_of(start)
            if stop == runs.stops[home]:
                means = sums[stop:] / runs.masses[home]
                nearer = means < earlier.other[0, stop:]
                earlier.other[0, stop:][nearer], earlier.cluster[0, stop:][nearer] = means[nearer], home
                sums[stop:] = 0
    clusters = np.where(later.other < earlier.other, later.cluster, earlier.cluster)
    return Nearest(earlier.own, np.minimum(earlier.other, later.other), clusters)
