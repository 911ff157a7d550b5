"""Partitions of a sample from several families of methods. Most are too fine on purpose, to be merged afterwards."""

import warnings
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from leiju.centroid.kmeans import KMeans
from leiju.hierarchy.agglomeration import GINI_THRESHOLD, agglomerate, genie
from leiju.hierarchy.table import cut, merge_table
from leiju.kernels.merging.triangle import Triangle
from leiju.metrics.silhouette import mean_silhouettes
from leiju.metrics.spaces import Space
from leiju.mixture.gaussian import GaussianMixture
from leiju.selection.borders import MOST_AXES
from leiju.selection.likelihood import labelling_fit
from leiju.selection.sample import principal_axes
from leiju.selection.terrain import Terrain

Numbers = NDArray[np.intp]
Method = Literal["kmeans", "gmm", "ward", "genie", "density"]
METHODS: tuple[Method, ...] = ("kmeans", "gmm", "ward", "genie", "density")

_ROWS_A_PIECE = 20
_MOST_PIECES = 120


class Proposal(NamedTuple):
    """A partition, and where it came from."""

    method: Method
    labels: Numbers
    model: Any = None
    """The fitted estimator that gives these labels, if there is one."""
    axes: NDArray[np.float64] | None = None
    """What the points are multiplied by for the model."""
    favoured: bool = False
    """Whether it has the best silhouette of all k-means partitions."""


def silhouettes(rows: NDArray[Any], labellings: list[Numbers]) -> list[float]:
    """The mean silhouette of each labelling, or -1 if it has none."""
    scores = mean_silhouettes(Space(rows, "euclidean").pairs(), np.array(labellings), np.ones(len(rows)))
    return np.nan_to_num(scores, nan=-1).tolist()


class Proposer:
    """Makes proposals on one terrain, and keeps the fits that several of them share."""

    def __init__(self, terrain: Terrain, seed: int) -> None:
        self._terrain, self._seed, self._size = terrain, seed, len(terrain.points)
        self._kmeans: dict[int, Proposal] = {}
        self.distinct = len(np.unique(terrain.rows, axis=0))
        self._pieces = min(max(self._size // _ROWS_A_PIECE, 8), 2 * _MOST_PIECES // 3, self._size // 2, self.distinct)

    def open_ended(self, method: Method) -> Iterator[Proposal]:
        """Proposals for any number of clusters."""
        if method == "kmeans":
            yield self.kmeans(self._best_by_silhouette)._replace(favoured=True)
            yield self.kmeans(self._best_by_likelihood)
            yield self.kmeans(min(self._tried, key=lambda k: abs(k - self._pieces)))
        elif method == "gmm":
            yield self.best_mixture
            yield self.mixture(self.kmeans(self._best_by_likelihood).labels)
        else:
            yield self.exactly(method, self._pieces)

    def finer_than(self, method: Method, k: int) -> Iterator[Proposal]:
        """The method's own partition into k, then one with pieces to spare."""
        yield self.exactly(method, k)
        if method not in ("gmm", "density"):
            yield self.exactly(method, min(max(self._pieces, 2 * k), self.distinct))

    def exactly(self, method: Method, k: int) -> Proposal:
        """The method's own partition into k. The hills of the density are as many as they are."""
        if method == "kmeans":
            return self.kmeans(k)
        if method == "gmm":
            return self.mixture(self.kmeans(k).labels)
        if method == "density":
            return Proposal(method, self._climb())
        return Proposal(method, cut(self._ward if method == "ward" else self._genie, k))

    def kmeans(self, k: int) -> Proposal:
        """What `KMeans(k)` finds."""
        if k not in self._kmeans:
            self._kmeans[k] = self._fitted("kmeans", KMeans(k, random_state=self._seed))
        return self._kmeans[k]

    def kmeans_from(self, labels: Numbers) -> Proposal:
        """Where Lloyd's algorithm goes from some groups."""
        means = np.array([self._terrain.points[labels == group].mean(axis=0) for group in np.unique(labels)])
        return self._fitted("kmeans", KMeans(len(means), init=means))

    def mixture(self, labels: Numbers) -> Proposal:
        """Where EM goes from some groups, on the leading principal axes."""
        points, sizes = self.reduced.astype(np.float64), np.bincount(labels)
        means = np.array([points[labels == group].mean(axis=0) for group in np.flatnonzero(sizes)])
        offsets = points - means[(sizes > 0).cumsum()[labels] - 1]
        pooled, count = offsets.T @ offsets / len(points), len(means)
        floor = 1e-3 * pooled.trace() / len(pooled) + 1e-9 * points.var() + 1e-30
        precision = np.linalg.inv(pooled + floor * np.eye(len(pooled)))
        own_shapes = len(points) >= 5 * count * len(pooled)
        model = GaussianMixture(
            count,
            covariance_type="full" if own_shapes else "tied",
            reg_covar=floor,
            weights_init=sizes[sizes > 0] / len(points),
            means_init=means,
            precisions_init=np.array([precision] * count) if own_shapes else precision,
        )
        return self._fitted("gmm", model, self._axes)

    @cached_property
    def best_mixture(self) -> Proposal:
        """The mixture of a few Gaussians with the best BIC. The search stops after two steps that gain nothing."""
        best, least, misses = self.mixture(np.zeros(self._size, np.intp)), np.inf, 0
        for k in range(1, min(8, self._pieces) + 1):
            found = best if k == 1 else self.exactly("gmm", k)
            bic = found.model.bic(self.reduced)
            best, least, misses = (found, bic, 0) if bic < least else (best, least, misses + 1)
            if misses == 2:
                break
        return best

    def _fitted(self, method: Method, model: Any, axes: NDArray[np.float64] | None = None) -> Proposal:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(self._terrain.rows if axes is None else self.reduced)
        return Proposal(method, model.labels_.astype(np.intp), model, axes)

    @cached_property
    def _axes(self) -> NDArray[np.float64]:
        columns = self._terrain.points.shape[1]
        return np.eye(columns) if columns <= MOST_AXES else principal_axes(self._terrain.points, MOST_AXES)

    @cached_property
    def reduced(self) -> NDArray[Any]:
        """The points that mixtures are fitted to."""
        return (self._terrain.points @ self._axes).astype(self._terrain.rows.dtype)

    @cached_property
    def _tried(self) -> list[int]:
        """Every k up to 8, then longer and longer steps."""
        most = min(max(2 * self._size // _ROWS_A_PIECE, 8), _MOST_PIECES, max(self._size // 3, 2), self.distinct)
        ks = {
            *range(2, 9),
            *np.geomspace(8, max(most, 8), 2 + int(4 * np.log(max(most, 8) / 8))).round().astype(int).tolist(),
        }
        return sorted(k for k in ks if k <= most) or [1]

    def _peak(self, rate: Callable[[list[Numbers]], list[float]]) -> int:
        """The best k of those tried, and of all that lie between its neighbours."""
        ks = self._tried
        scores = dict(zip(ks, rate([self.kmeans(k).labels for k in ks]), strict=True))
        while True:
            ks, best = sorted(scores), max(scores, key=scores.__getitem__)
            place = ks.index(best)
            beside = {(best + k) // 2 for k in ks[max(place - 1, 0) : place + 2]} - set(ks)
            if not beside:
                return best
            scores.update(zip(sorted(beside), rate([self.kmeans(k).labels for k in sorted(beside)]), strict=True))

    @cached_property
    def _best_by_silhouette(self) -> int:
        return self._peak(partial(silhouettes, self._terrain.rows))

    @cached_property
    def _best_by_likelihood(self) -> int:
        return self._peak(lambda labellings: [labelling_fit(self._terrain.points, labels) for labels in labellings])

    @cached_property
    def _ward(self) -> NDArray[np.float64]:
        return merge_table(agglomerate(Triangle.square(self._terrain.distances), "ward"))

    @cached_property
    def _genie(self) -> NDArray[np.float64]:
        return merge_table(genie(self._terrain.tree, GINI_THRESHOLD, None))

    def _climb(self) -> Numbers:
        """Each point follows its densest neighbour up to a peak (Koontz, Narendra and Fukunaga 1976)."""
        neighbours, ranks = self._terrain.neighbours, self._terrain.radii.sum(axis=1).argsort(kind="stable").argsort()
        above = neighbours[np.arange(self._size), ranks[neighbours].argmin(axis=1)]
        for _ in range(self._size.bit_length()):
            above = above[above]
        return np.unique(above, return_inverse=True)[1]
