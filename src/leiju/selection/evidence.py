"""Are the clusters real? The verdict on a partition, from the valleys between its groups."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from leiju.inputs import as_matrix, as_random, as_weights, check_finite
from leiju.kernels.blas import one_blas_thread
from leiju.metrics.silhouette import encode_labels
from leiju.selection.borders import FEWEST, Border
from leiju.selection.groups import Groups
from leiju.selection.sample import SAMPLE_SIZE, checked_categories, draw_sample
from leiju.selection.terrain import Terrain
from leiju.selection.views import views_of

Verdict = Literal["clear", "weak", "none"]

SIGNIFICANT = 3.0
_SURE = 3.5
_DEEP = 0.6
_BY_CHANCE = 0.25
"""What each further border adds to the squared excess in one cloud."""
NEARLY_ALL = 0.85


class Evidence(NamedTuple):
    """A verdict, and the figures behind it. Between k clusters, the k - 1 weakest borders that join them all count."""

    verdict: Verdict
    rows: int
    """How many rows were tested."""
    depth: float
    """How much emptier the borders are than the clusters beside them, from 0 to 1; the surer borders count for more."""
    sigmas: float
    """The significance of all the valleys together. One cloud seldom reaches 3."""
    supported: int
    """How many borders hold: they run through a significant valley, or part two hills."""
    borders: int


def weigh(borders: Sequence[Border], rows: int) -> Evidence:
    """The verdict is "none" if chance explains the valleys, and "clear" if nearly every border has a deep one."""
    if not borders:
        return Evidence("none", rows, 0.0, 0.0, 0, 0)
    sigmas, depths = np.array([border[:2] for border in borders]).T
    # Up to one sigma is what any border may show, so only the excess adds up, unless the likelihood vouches for all.
    excess = math.sqrt(max(((sigmas - 1).clip(0) ** 2).sum() - _BY_CHANCE * (len(borders) - 1), 0))
    together = max(1 + excess if excess else 0, float(sigmas.max()), 0)
    if np.mean([border.hills for border in borders]) >= NEARLY_ALL:
        together = max(together, math.hypot(*sigmas.clip(0)))
    trust = sigmas.clip(1e-9, SIGNIFICANT)
    depth = float(trust @ depths.clip(0) / trust.sum())
    if together < SIGNIFICANT:
        return Evidence("none", rows, depth, together, 0, len(borders))
    supported = sum(border.hills or border.margin > 0 for border in borders)
    clear = together >= _SURE and depth >= _DEEP and supported >= NEARLY_ALL * len(borders)
    return Evidence("clear" if clear else "weak", rows, depth, together, supported, len(borders))


def weigh_groups(groups: Groups) -> Evidence:
    """The evidence for a partition, once strays too few to test have joined a neighbour. `groups` is changed."""
    groups.merge_strays(FEWEST)
    return weigh(groups.weakest_borders(), len(groups.labels()))


@one_blas_thread()
def judge(
    X: Any,
    labels: Any,
    *,
    categories: Sequence[Sequence[int]] | None = None,
    sample_weight: Any = None,
    sample_size: int = SAMPLE_SIZE,
    random_state: Any = 0,
) -> Evidence:
    """Say whether the clusters of any partition are parted by valleys, or are slices of one cloud.

    Parameters
    ----------
    X : array or data frame of shape (n, d)
    labels : array of shape (n,)
        Rows labelled -1 count with the nearest cluster: a border is not empty because its rows were called noise.
    categories, sample_size, random_state
        As for `AutoCluster`.
    sample_weight : array of shape (n,), optional

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from leiju.selection.evidence import judge
    >>> X, labels = make_moons(300, noise=0.05, random_state=0)
    >>> judge(X, labels).verdict, judge(X, X[:, 0] > 0.5).verdict
    ('clear', 'none')
    """
    X = as_matrix(X)
    check_finite(X)
    codes, weights = encode_labels(labels, len(X), noise=-1), as_weights(sample_weight, len(X))
    if not isinstance(sample_size, int | np.integer) or sample_size < 20:
        raise ValueError(f"sample_size must be a whole number of at least 20, not {sample_size!r}.")
    generator = np.random.default_rng(as_random(random_state).randint(2**31 - 1))
    sample = draw_sample(X, weights, sample_size, checked_categories(categories, X.shape[1]), generator)
    codes = codes[sample.numbers]
    placed, found = np.flatnonzero(codes >= 0), []
    if len(np.unique(codes[placed])) < 2:
        return weigh([], len(codes))
    for _, points in views_of(sample):
        terrain, filled = Terrain(points, X.dtype), codes.copy()
        for row in np.flatnonzero(codes < 0):
            filled[row] = codes[placed[terrain.distances[row, placed].argmin()]]
        found.append(weigh_groups(Groups(terrain, filled)))
    return max(found, key=lambda evidence: evidence.sigmas)
