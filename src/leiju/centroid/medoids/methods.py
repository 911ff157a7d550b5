"""The ways to medoids within a pool of rows: where they start, FasterPAM, and the alternating method."""

import math
from typing import Literal, NamedTuple

import numpy as np

from leiju.backends.medoids.pool import Numbers, Pool
from leiju.backends.medoids.rows import MedoidRows
from leiju.backends.medoids.swaps import open_swaps
from leiju.centroid.draws import Random, draw, draw_distinct
from leiju.centroid.lloyd import StopRule, lloyd

_RUN = 32


class Medoids(NamedTuple):
    """Rows, the cost about them, and how the run that found them went."""

    rows: Numbers
    cost: float
    steps: int
    reason: Literal["converged", "max_iter"]


def plusplus(pool: Pool, k: int, random: Random) -> Numbers:
    """As greedy k-means++, with plain distances: draw a few rows by their distance, and keep the most useful."""
    medoids = draw(pool.weights, 1, random).repeat(k)
    nearest = pool.distances(medoids[:1])[0]
    for number in range(1, k):
        if not (shares := nearest * pool.weights).any():
            break
        drawn = draw(shares, 2 + int(math.log(k)), random)
        trials = np.minimum(pool.distances(drawn), nearest)
        best = np.einsum("tn,n->t", trials, pool.weights).argmin()
        medoids[number], nearest = drawn[best], trials[best]
    return medoids


def at_random(pool: Pool, k: int, random: Random) -> Numbers:
    """Different rows, drawn by weight."""
    return draw_distinct(pool.weights, k, random)


def _turns(pool: Pool, random: Random | None) -> Numbers:
    """The candidates in the order of the given rows, or shuffled: sorted rows would lead each medoid on by tiny steps.

    Runs of neighbours in a tree stay together, since few of its boxes matter to such a run.
    """
    rows = np.flatnonzero(pool.weights)
    if random is None:
        return rows[pool.rows[rows].argsort()]
    if pool.tree is None:
        return random.permutation(rows)
    turns = (random.permutation(-(-len(rows) // _RUN))[:, None] * _RUN + np.arange(_RUN)).ravel()
    return turns[turns < len(rows)]


def fasterpam(pool: Pool, start: Numbers, max_iter: int, random: Random | None) -> Medoids:
    """Let each row in turn replace a medoid if that gains, until none can (Schubert and Rousseeuw 2021)."""
    order = _turns(pool, random)
    swaps, turn, end = open_swaps(pool, start, order), 0, len(order)
    while turn < (stop := min(end, max_iter * len(order))):
        turn, swapped = swaps.advance(turn, stop)
        if swapped >= 0:
            end = swapped + len(order)
    return Medoids(swaps.ranking.medoids, swaps.cost, -(-turn // len(order)), "max_iter" if turn < end else "converged")


def alternate(pool: Pool, start: Numbers, max_iter: int, _: Random | None) -> Medoids:
    """Assign the rows, and give each cluster its most central member, until no row moves (Maranzana 1963)."""
    fit = lloyd(MedoidRows(pool), start, StopRule(max_iter))
    return Medoids(fit.centres, fit.tally.cost, fit.steps, "max_iter" if fit.reason == "max_iter" else "converged")


STARTS = {"k-medoids++": plusplus, "random": at_random}
METHODS = {"fasterpam": fasterpam, "alternate": alternate}
