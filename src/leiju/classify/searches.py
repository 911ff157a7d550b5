"""Where a classifier's neighbours come from. `kept` numbers the training rows that may be neighbours, or is None."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.backends.dispatch import open_index
from leiju.kernels.search.shortlist import Neighbours
from leiju.metrics.spaces import Space, checked_distances


def _without_self(found: Neighbours) -> Neighbours:
    """Drop each training row from its own list, or, where it is not there, the last."""
    itself = found.numbers == np.arange(len(found.numbers))[:, None]
    itself[:, -1] = ~itself[:, :-1].any(axis=1)
    return Neighbours._make(part[~itself].reshape(len(part), -1) for part in found)


class SpaceSearch:
    """Neighbours among rows under a metric."""

    def __init__(self, space: Space, kept: NDArray[np.intp] | None, gpu: str | None = None) -> None:
        self.rows, self.kept, self.space = space.rows, kept, space if kept is None else space.take(kept)
        self.count, self.index = self.space.rows.shape[0], open_index(self.space.pairs(), gpu)

    def nearest(self, X: Any, k: int) -> Neighbours:
        """The k nearest to each row of X, or, if X is None, to each training row other than itself."""
        if self.space.metric == "precomputed" and sparse.issparse(X):
            return _nearest_in_graph(X, k, self.kept)
        pairs = self.space.pairs()._replace(queries=self.rows) if X is None else self.space.against(X)
        found = self.index.nearest(pairs, k + (X is None))
        found = found if self.kept is None else found._replace(numbers=self.kept[found.numbers])
        return _without_self(found) if X is None else found


def _nearest_in_graph(graph: Any, k: int, kept: NDArray[np.intp] | None, *, skip_diagonal: bool = False) -> Neighbours:
    """The k least entries that each row of a sparse graph of distances stores. A stored zero is a distance."""
    entries = checked_distances(graph).tocoo()
    usable = (entries.row != entries.col) | (not skip_diagonal)
    usable &= kept is None or np.isin(entries.col, kept)
    rows, numbers, distances = entries.row[usable], entries.col[usable], entries.data[usable]
    counts = np.bincount(rows, minlength=graph.shape[0])
    if counts.min() < k:
        raise ValueError(f"{k} neighbors per sample are required, but row {counts.argmin()} has only {counts.min()}.")
    chosen = np.lexsort((distances, rows))[(counts.cumsum() - counts)[:, None] + np.arange(k)]
    return Neighbours(distances[chosen].astype(np.float64), numbers[chosen].astype(np.intp))


class GraphSearch:
    """Neighbours by precomputed distances, when those among the training rows come as a sparse graph."""

    def __init__(self, graph: Any, kept: NDArray[np.intp] | None) -> None:
        if graph.shape[0] != graph.shape[1]:
            raise ValueError(f"A precomputed graph must be square, but its shape is {graph.shape}.")
        self.graph, self.kept, self.count = (
            checked_distances(graph),
            kept,
            graph.shape[0] if kept is None else len(kept),
        )

    def nearest(self, X: Any, k: int) -> Neighbours:
        """As for `SpaceSearch`."""
        if X is None:
            return _nearest_in_graph(self.graph, k, self.kept, skip_diagonal=True)
        if not sparse.issparse(X):
            X = sparse.coo_array((X.ravel(), np.indices(X.shape).reshape(2, -1)), X.shape).tocsr()
        return _nearest_in_graph(X, k, self.kept)
