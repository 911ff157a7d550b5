"""DBSCAN's three steps, and the core rows that it leaves for labelling new ones (Ester et al. 1996)."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from leiju.backends.neighbourhoods import ROUNDING
from leiju.backends.pairs import Pairs
from leiju.backends.radius.dispatch import open_core_index
from leiju.backends.radius.graph import nearest_in_graph
from leiju.backends.radius.interface import Flags, Floats, Neighbourhoods, Numbers
from leiju.kernels.given_distances import Precomputed
from leiju.kernels.memory import read_only
from leiju.kernels.radius.numbering import number_by_first_row
from leiju.metrics.spaces import Space, checked_distances


class Clusters(NamedTuple):
    """What DBSCAN finds."""

    labels: Numbers
    core: Flags
    hubs: Flags
    """The core rows that have weight. Only they connect other rows, or lend them a label."""
    marks: Any
    """What settles ties between hubs, if their coordinates do not."""


def find_clusters(rows: Neighbourhoods, min_samples: int, weights: Floats | None, tie_breaker: Any = None) -> Clusters:
    """Find the core rows, join them and attach the border. `tie_breaker(hubs, labels)` gives the hubs' marks."""
    core = rows.find_cores(weights, min_samples * (1 - ROUNDING))
    hubs = core if weights is None else core & (weights != 0)
    labels = rows.join_cores(hubs)
    number_by_first_row(labels, np.zeros(len(labels), np.intp))
    marks = None if tie_breaker is None else tie_breaker(hubs, labels)
    rows.attach(hubs, labels, marks)
    return Clusters(labels, core if weights is None else core & (labels >= 0), hubs, marks)


def heavier_cluster_first(weights: Floats | None, hubs: Flags, labels: Numbers) -> Floats:
    """Marks for rows that have no coordinates."""
    return -np.bincount(labels[hubs], None if weights is None else weights[hubs])[labels[hubs], None].astype(float)


def radius_for(distances: Any, eps: float) -> float:
    """Eps in the precision of a precomputed matrix, so that an entry written as eps is within it."""
    with np.errstate(over="ignore"):
        return float(distances.dtype.type(eps))


class Hubs(NamedTuple):
    """All that labelling new rows takes."""

    numbers: Numbers
    """Where the hubs are among the training rows."""
    space: Space | None
    """The hubs under the metric; None if distances are precomputed."""
    marks: Any
    eps: float
    gpu: str | None


class HubSearch:
    """Finds the nearest hub. Its index is built when first needed, and is left out of a pickle."""

    def __init__(self, hubs: Hubs) -> None:
        self.hubs = hubs

    def __getstate__(self) -> dict[str, Any]:
        return {"hubs": self.hubs}

    @cached_property
    def _index(self) -> Any:
        assert self.hubs.space is not None
        return open_core_index(self.hubs.space.pairs(), self.hubs.eps, self.hubs.gpu)

    def _by_distances(self, X: Any) -> Numbers:
        numbers, marks, radius = self.hubs.numbers, self.hubs.marks, radius_for(X, self.hubs.eps)
        if not isinstance(X, np.ndarray):
            return nearest_in_graph(X, radius, numbers, marks)
        pairs = Pairs(
            Precomputed(read_only(X)), np.arange(len(X), dtype=float)[:, None], numbers[:, None].astype(float)
        )
        return open_core_index(pairs, radius).nearest(pairs, marks)

    def labels(self, X: Any, known: Numbers) -> Numbers:
        """For each row, what is `known` of its nearest hub within eps, by that hub's training row; or -1."""
        hubs = self.hubs
        pairs = None if hubs.space is None else hubs.space.against(X)
        count = (checked_distances(X) if pairs is None else pairs.queries).shape[0]
        if not len(hubs.numbers):
            return np.full(count, -1, np.intp)
        if pairs is None:
            nearest = self._by_distances(X)
        elif hubs.space is not None and pairs.references is hubs.space.rows:
            nearest = self._index.nearest(pairs, hubs.marks)
        else:  # Dense hubs have been made sparse, to meet sparse rows.
            nearest = open_core_index(pairs, hubs.eps, hubs.gpu).nearest(pairs, hubs.marks)
        return np.where(nearest < 0, -1, known[hubs.numbers[nearest]])
