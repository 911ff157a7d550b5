"""The silhouette's and the neighbour search's questions, for metrics that are Euclidean on their prepared rows."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.gpu.card import find_card
from leiju.backends.gpu.mean_distances import own_and_other
from leiju.backends.gpu.neighbours import GpuNeighbours
from leiju.backends.interface import Floats
from leiju.backends.pairs import Pairs
from leiju.kernels.distances import Euclidean, SquaredEuclidean
from leiju.kernels.search.shortlist import Neighbours


def form_of(pairs: Pairs) -> tuple[bool, float]:
    """Whether the metric is a squared distance, and the factor on it."""
    if not isinstance(pairs.queries, np.ndarray) or not isinstance(pairs.references, np.ndarray):
        raise TypeError('The GPU takes dense rows only. For sparse rows, use device="cpu".')
    if isinstance(pairs.distance, Euclidean):
        return False, pairs.distance.unit
    if isinstance(pairs.distance, SquaredEuclidean):
        return True, pairs.distance.factor
    raise ValueError(
        "The GPU has the metrics euclidean, sqeuclidean, seuclidean, mahalanobis, cosine and correlation. "
        'For this one, use device="cpu".'
    )


def cluster_distances(pairs: Pairs, labellings: NDArray[np.intp], weights: Floats, gpu: str) -> tuple[Floats, Floats]:
    """The `own` and `other` of `leiju.backends.mean_distances.nearest_cluster`, for rows against themselves."""
    (squared, factor), card = form_of(pairs), find_card(gpu)
    found = factor * np.array([own_and_other(pairs.references, each, weights, squared, card) for each in labellings])
    return found[:, 0], found[:, 1]


class GpuIndex:
    """Stands in for `leiju.backends.neighbours.NeighbourIndex`. A pickle leaves out what is on the card."""

    def __init__(self, pairs: Pairs, gpu: str) -> None:
        form_of(pairs)
        find_card(gpu)
        self.references, self.gpu = pairs.references, gpu

    @cached_property
    def _search(self) -> GpuNeighbours:
        return GpuNeighbours(self.references, find_card(self.gpu))

    def __getstate__(self) -> dict[str, Any]:
        return {"references": self.references, "gpu": self.gpu}

    def nearest(self, pairs: Pairs, k: int) -> Neighbours:
        """The k nearest references of each query; of those equally near, the earliest."""
        squared, factor = form_of(pairs)
        squares, numbers = self._search.nearest(pairs.queries, k)
        return Neighbours(factor * (squares if squared else np.sqrt(squares)), numbers)
