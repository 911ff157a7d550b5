"""The criteria's curves over a sweep, which may grow longer."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.inputs import as_matrix
from leiju.metrics.scatter import Scatter, scatter_of
from leiju.metrics.silhouette import mean_silhouettes
from leiju.metrics.spaces import Space
from leiju.selection.criteria import CRITERIA, LOWER_IS_BETTER, GapStatistic, best_of, gap_vote, knee_of, spherical_bic
from leiju.selection.sweep import Sweep

Floats = NDArray[np.float64]

_PENALTY = 0.01
"""By default a further cluster must remove this share of the SSE of one."""
_FROM_ONE = ("elbow", "penalty", "gap", "bic")
"""These can rate a single cluster, and so vote for it."""


class Ratings:
    """`names` are the criteria that were asked for, or None for all that apply."""

    def __init__(
        self,
        sweep: Sweep,
        space: Space,
        weights: Floats,
        names: list[str] | None,
        penalty: float | None,
        generator: np.random.RandomState,
    ) -> None:
        self._sweep, self._space, self._weights, self._generator = sweep, space, weights, generator
        self._names, self._penalty = names, penalty
        self._euclidean = space.metric in ("euclidean", "sqeuclidean")
        self._scatters: dict[int, Scatter] = {}
        self.ks: list[int] = []
        self.silhouettes = self.sses = np.empty(0)

    def extend_to(self, ks: list[int]) -> None:
        """Rate those of `ks` that follow the ones so far. Their silhouettes share one pass over the pairs."""
        new, self.ks = ks[len(self.ks) :], ks
        labellings = np.array([self._sweep.labels(k) for k in new])
        self.silhouettes = np.r_[self.silhouettes, mean_silhouettes(self._space.pairs(), labellings, self._weights)]
        self.sses = np.r_[self.sses, [self._sse(k) for k in new]]

    def scores_and_votes(self) -> tuple[dict[str, Floats], dict[str, int | None]]:
        """Each criterion's curve over `ks`, and its vote."""
        scores, votes = {}, {}
        for name in self._applicable():
            ks = sorted({1, *self.ks}) if name in _FROM_ONE else self.ks
            if name == "gap":
                curve, errors = self._gap.curve(ks)
                votes[name] = gap_vote(np.array(ks), curve, errors)
            else:
                curve = self._curve(name, ks)
                ranked = np.array(ks), curve
                votes[name] = knee_of(*ranked) if name == "elbow" else best_of(*ranked, name in LOWER_IS_BETTER)
            scores[name] = curve[-len(self.ks) :]
        return scores, votes

    def _applicable(self) -> list[str]:
        has_sse, has_bic = not np.isnan(self.sses).all(), hasattr(self._sweep.template, "bic")
        needs = {
            "silhouette": True,
            "elbow": has_sse,
            "penalty": has_sse,
            "gap": self._euclidean and not sparse.issparse(self._sweep.X),
            "bic": self._euclidean or has_bic,
        }
        possible = [name for name in CRITERIA if needs.get(name, self._euclidean)]
        wanted = (self._names or []) + ["penalty"] * (self._penalty is not None)
        if refused := [name for name in wanted if name not in possible]:
            raise ValueError(
                f"The criterion {refused[0]!r} does not suit these rows under the metric {self._space.metric!r}. "
                f"These do: {', '.join(possible)}."
            )
        return [name for name in possible if self._names is None or name in self._names]

    def _curve(self, name: str, ks: list[int]) -> Floats:
        if name == "silhouette":
            return self.silhouettes
        if name in ("elbow", "penalty"):
            sses = np.r_[[self._sse(1)] * (len(ks) - len(self.ks)), self.sses]
            return sses if name == "elbow" else sses + (self._penalty or _PENALTY * np.nanmax(sses)) * np.array(ks)
        if name == "bic":
            return np.array([self._bic(k) for k in ks])
        rate = Scatter.calinski_harabasz if name == "calinski_harabasz" else Scatter.davies_bouldin
        scored = ~np.isnan(self.silhouettes)
        return np.array([rate(self._scatter(k)) if valid else np.nan for k, valid in zip(ks, scored, strict=True)])

    def _bic(self, k: int) -> float:
        sweep = self._sweep
        if not hasattr(sweep.template, "bic"):
            return spherical_bic(self._scatter(k))
        return float(sweep.fit(k).bic(sweep.X, **({} if sweep.weights is None else {"sample_weight": sweep.weights})))

    def _sse(self, k: int) -> float:
        if hasattr(self._sweep.fits[self.ks[0]], "inertia_"):
            return float(self._sweep.fit(k).inertia_)
        if self._space.metric in ("precomputed", "gower") or (k > 1 and self._sweep.labels(k).max() < 0):
            return np.nan
        return float(self._scatter(k).squares.sum())

    def _scatter(self, k: int) -> Scatter:
        if k not in self._scatters:
            labels = self._sweep.labels(k) if k > 1 else np.zeros(len(self._weights), np.intp)
            self._scatters[k] = scatter_of(self._rows, labels, self._weights)
        return self._scatters[k]

    @cached_property
    def _rows(self) -> Any:
        return as_matrix(self._sweep.X, accept_sparse=True)

    @cached_property
    def _gap(self) -> GapStatistic:
        return GapStatistic(self._sweep, self._rows, self._weights, self._generator)
