"""The curves by which a number of clusters is judged, and the k that each votes for."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leiju.metrics.scatter import Scatter, scatter_of
from leiju.selection.sweep import Sweep

Floats = NDArray[np.float64]
Counts = NDArray[np.intp]

CRITERIA = ("silhouette", "elbow", "penalty", "calinski_harabasz", "davies_bouldin", "gap", "bic")
LOWER_IS_BETTER = ("elbow", "penalty", "davies_bouldin", "bic")

_KNEE = 2.0
_AFTER_KNEE = 3
_LUCK = 0.05
"""A step that lowers the SSE by a smaller share may be the luck of the fit."""
_REFERENCES = 5
_GAP_ROWS = 2000


def best_of(ks: Counts, scores: Floats, lowest: bool = False) -> int | None:
    """The k with the best score; of equals, the least. None if no k has one."""
    return None if np.isnan(scores).all() else int(ks[np.nanargmin(scores if lowest else -scores)])


def knee_of(ks: Counts, sses: Floats) -> int | None:
    """The k at which the SSE stops falling steeply, or None if there is no such bend.

    In one cloud the SSE is a power of k, which is a straight line on logarithmic scales, however much it looks like an
    elbow on plain ones. A knee is where that line's slope falls most, and at least to a half or by 1.
    """
    ks, sses = ks[~np.isnan(sses)], sses[~np.isnan(sses)]
    if len(ks) < 2 or not sses[0] > 0:
        return None
    if (spent := sses <= 1e-12 * sses[0]).any():
        return int(ks[spent.argmax()])
    x, y, inner = np.log(ks), np.log(sses), np.arange(1, len(ks) - 1)
    before = (y[inner - 1] - y[inner]) / (x[inner] - x[inner - 1])
    ahead = np.minimum(inner + np.arange(1, _AFTER_KNEE + 1)[:, None], len(ks) - 1)
    after = ((y[inner] - y[ahead]) / (x[ahead] - x[inner])).max(axis=0).clip(0)
    sharp = (before > np.minimum(_KNEE * after, after + 1)) & (y[inner - 1] - y[inner] > _LUCK)
    return int(ks[inner[np.where(sharp, before - after, -np.inf).argmax()]]) if sharp.any() else None


def spherical_bic(scatter: Scatter) -> float:
    """The BIC of round Gaussians of one spread, with each row in its own cluster's (Pelleg and Moore 2000)."""
    (k, columns), total, within = scatter.means.shape, scatter.masses.sum(), scatter.squares.sum()
    if total <= k:
        return np.nan
    if not within:
        return -np.inf
    spread = columns * (total * math.log(2 * math.pi * within / (columns * (total - k))) + total - k)
    return float(spread - 2 * scatter.masses @ np.log(scatter.masses / total) + k * (columns + 1) * math.log(total))


class GapStatistic:
    """How much lower the log of the SSE is than in rows without clusters (Tibshirani, Walther and Hastie 2001).

    The references are uniform in the box of the rows' principal axes. All are clustered alike, on 2,000 rows at most.
    """

    def __init__(self, sweep: Sweep, rows: Floats, weights: Floats, generator: np.random.RandomState) -> None:
        present = np.flatnonzero(weights)
        if len(present) > _GAP_ROWS:
            some = np.sort(generator.choice(present, _GAP_ROWS, replace=False))
            rows, weights = rows[some], weights[some]
            sweep, present = sweep.on(rows, None if sweep.weights is None else weights), np.arange(_GAP_ROWS)
        centred = rows[present] - rows[present].mean(axis=0, dtype=np.float64)
        turned = centred @ np.linalg.svd(centred, full_matrices=False)[2].T
        boxes = generator.uniform(turned.min(axis=0), turned.max(axis=0), (_REFERENCES, *turned.shape))
        self._cases = [(sweep, rows, weights)]
        self._cases += [(sweep.on(box, None), box, np.ones(len(box))) for box in boxes.astype(rows.dtype)]
        self._logs: dict[int, list[float]] = {}

    def curve(self, ks: Sequence[int]) -> tuple[Floats, Floats]:
        """The gap at each k, and its standard error."""
        for k in ks:
            if k not in self._logs:
                self._logs[k] = [self._log_variance(k, *case) for case in self._cases]
        logs = np.array([self._logs[k] for k in ks])
        with np.errstate(invalid="ignore"):
            return logs[:, 1:].mean(axis=1) - logs[:, 0], logs[:, 1:].std(axis=1) * math.sqrt(1 + 1 / _REFERENCES)

    def _log_variance(self, k: int, sweep: Sweep, rows: Floats, weights: Floats) -> float:
        if k >= len(self._cases[1][1]):
            return np.nan
        scatter = scatter_of(rows, sweep.labels(k) if k > 1 else np.zeros(len(rows), np.intp), weights)
        return math.log(within / scatter.masses.sum()) if (within := scatter.squares.sum()) else -np.inf


def gap_vote(ks: Counts, gaps: Floats, errors: Floats) -> int | None:
    """The least k whose gap is within a standard error of the greatest (Dudoit and Fridlyand 2002)."""
    if np.isnan(gaps).all():
        return None
    top = np.nanargmax(gaps)
    return int(ks[(gaps >= gaps[top] - errors[top]).argmax()])
