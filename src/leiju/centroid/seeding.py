"""Where k-means starts."""

import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.backends.interface import Floats, Resident, Rows, Seeder
from leiju.backends.partitioned.draws import draw_distinct
from leiju.backends.partitioned.rows import PartitionedRows
from leiju.centroid.draws import distinct_rows, present_rows, row_drawer
from leiju.hierarchy.agglomeration import agglomerate
from leiju.hierarchy.table import cut, merge_table
from leiju.metrics.spaces import Space

RowNumbers = NDArray[np.intp]

LEAST_SUPPORT = 0.05  # Of an average cluster's weight: a far row that attracts less is taken for an outlier.
_ROUNDS, _FEWEST_A_ROUND = 5, 32
_WARD_ROWS, _WARD_VALUES = 5000, 10_000_000  # Limits on the sample for a hierarchical start.


def plusplus(rows: Rows, k: int, random: np.random.RandomState, trials: int | None = None) -> RowNumbers:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007): draw a few rows by squared distance, keep the most useful.

    It uses `random` as scikit-learn does, so one seed picks the same rows in both.
    """
    first = int(row_drawer(rows, random)(1)[0])
    seeder = rows.seeder(rows.take(np.array([first]))[0])
    for fractions in random.random_sample((k - 1, trials or 2 + int(math.log(k)))):
        seeder.keep(_first_best(seeder.try_out(seeder.draw(fractions), best_only=True).gains))
    return np.concatenate([[first], seeder.kept()])


def oversample(rows: PartitionedRows, k: int, random: np.random.RandomState) -> tuple[Floats, Floats]:
    """The rounds of k-means|| (Bahmani et al. 2012): some 10 k distinct rows, and the weight that each stands for.

    A round draws 2 k rows at once by squared distance, in one pass. Rounds go on while copies leave fewer than k.
    """
    seeder = rows.seeder(rows.take(row_drawer(rows, random)(1))[0])
    for done in itertools.count():
        if done >= _ROUNDS and len(seeder.seeds.points) >= k:
            break
        if not len(drawn := seeder.draw_apart(max(2 * k, _FEWEST_A_ROUND), random.randint(2**31))):
            break
        seeder.add(np.unique(rows.take(drawn), axis=0))
    return seeder.seeds.points, seeder.shares()


def _first_best(gains: Resident) -> Resident:
    """Gains that differ only by rounding count as equal, so that every back end picks the same."""
    return ((gains >= gains.max() * (1 - 1e-11)) * 1).argmax()


def at_random(rows: Rows, k: int, random: np.random.RandomState) -> RowNumbers:
    """Different rows, drawn by weight. If fewer than k have any weight, some are repeated."""
    if isinstance(rows, PartitionedRows) and (rows.parts.has_weights or rows.spherical):
        return draw_distinct(rows.parts, rows.masses, k, random.random_sample)
    return distinct_rows(rows.shape[0], rows.weights(), k, random)


def farthest(rows: Rows, k: int, _: np.random.RandomState) -> RowNumbers:
    """The row farthest from the mean, then each time the row farthest from those chosen (Gonzalez 1985)."""
    rows.assign(rows.place(rows.take(np.array([0]))))
    census = rows.census()
    support = LEAST_SUPPORT * census.weights[0] / k
    seeder = rows.seeder(census.means[0])
    _keep_farthest(seeder, rows.shape[0], support)
    first = seeder.kept()
    seeder = rows.seeder(rows.take(first)[0])
    for _round in range(k - 1):
        _keep_farthest(seeder, rows.shape[0], support)
    return np.concatenate([first, seeder.kept()])


def _keep_farthest(seeder: Seeder, count: int, support: float) -> None:
    """Keep the farthest row that would attract enough weight, looking at the ranks 0, 1, 2, 4, 8 and so on."""
    if not seeder.try_out(seeder.ranked(np.array([0]))).weights[0] >= support:
        ranks = np.array([0, *(1 << power for power in range((count - 1).bit_length()))])
        seeder.keep(((seeder.try_out(seeder.ranked(ranks)).weights >= support) * 1).argmax())
    else:
        seeder.keep(0)


def hierarchical(rows: Rows, k: int, random: np.random.RandomState) -> RowNumbers:
    """Cut the Ward tree of a sample into k clusters, and take from each the row that is nearest to its mean."""
    sample, weights = _sample(rows, max(4 * k, min(_WARD_ROWS, _WARD_VALUES // rows.shape[1])), random)
    if len(sample) <= k:
        return at_random(rows, k, random)
    points = np.asarray(rows.take(sample), np.float64)
    labels = cut(merge_table(agglomerate(Space(points, "euclidean").pairs(), "ward", weights)), k)
    shares = sparse.csr_array((weights / np.bincount(labels, weights)[labels], (labels, np.arange(len(sample)))))
    order = np.lexsort((np.square(points - (shares @ points)[labels]).sum(axis=1), labels))
    return sample[order[labels[order].searchsorted(np.arange(k))]]


def _sample(rows: Rows, size: int, random: np.random.RandomState) -> tuple[RowNumbers, Floats]:
    """Rows with weights: `size` drawn by weight, or all that have any if those are no more."""
    weights = None if isinstance(rows, PartitionedRows) else rows.weights()
    present = present_rows(getattr(rows, "parts", rows), weights)
    if len(present) > size:
        sample, counts = np.unique(row_drawer(rows, random)(size), return_counts=True)
        return sample, counts.astype(np.float64)
    sample = present[np.arange(len(present))]
    if isinstance(rows, PartitionedRows):
        weights = rows.subset(sample)[0].weights()
        return (sample, np.ones(len(sample))) if weights is None else (sample[weights > 0], weights[weights > 0])
    return sample, np.ones(len(sample)) if weights is None else weights[sample]


STARTS: dict[str, Callable[[Rows, int, np.random.RandomState], RowNumbers]] = {
    "k-means++": plusplus,
    "random": at_random,
    "farthest": farthest,
    "hierarchical": hierarchical,
}
