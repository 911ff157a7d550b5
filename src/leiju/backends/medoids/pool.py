"""The rows that may become medoids, arranged for the search."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.backends.interface import Floats
from leiju.backends.neighbours import NeighbourIndex
from leiju.backends.pairs import Pairs, distance_matrix
from leiju.kernels.distances import BOXED
from leiju.kernels.given_distances import Precomputed
from leiju.kernels.kdtree import Tree, build_tree
from leiju.kernels.medoids.members import SQUARE, is_symmetric
from leiju.kernels.memory import read_only
from leiju.kernels.packed_rows import in_panels, write_packed_distances
from leiju.kernels.threads import run_spans, spans
from leiju.kernels.tiles import WIDTH

Numbers = NDArray[np.intp]

_FEW = 400  # The distances between this many rows take 1.3 MB, and are always kept.
_FEW_IF_DEAR = 2500  # Those between this many take 50 MB, and are kept if they come from Python or from sparse rows.
_TREE_COLUMNS = 24


def nearest_medoids(pairs: Pairs) -> tuple[NDArray[np.int32], Floats]:
    """For each query, the first of its nearest references, and the distance to it."""
    if isinstance(pairs.distance, Precomputed):
        rows, medoids = (side[:, 0].astype(np.intp) for side in (pairs.queries, pairs.references))
        table = pairs.distance.matrix[rows, medoids[:, None]].astype(np.float64, copy=False)
        return table.argmin(axis=0).astype(np.int32), table.min(axis=0)
    distances, labels = NeighbourIndex(pairs).nearest(pairs, 1)
    return labels[:, 0].astype(np.int32), distances[:, 0]


def checked(distances: Floats) -> Floats:
    """Distances, once they are known to be finite and not negative."""
    if not (distances.min() >= 0 and distances.max() < np.inf):
        raise ValueError(
            "The distance between some rows is negative, infinite or undefined. "
            "If they have gaps and share no column, use metric='gower'."
        )
    return distances


def _first_copies(rows: NDArray[Any]) -> Numbers:
    """For each row, the first with the same bytes; or itself, in the rare case that two rows share a hash."""
    words = rows.view(np.uint32)
    hashes = np.einsum("nd,d->n", words, np.random.PCG64(0).random_raw(words.shape[1]))
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    firsts = firsts[groups]
    copies = np.flatnonzero(firsts != np.arange(len(rows)))
    unlike = copies[(words[copies] != words[firsts[copies]]).any(axis=1)]
    firsts[unlike] = unlike
    return firsts


def _by_medoid(matrix: NDArray[Any]) -> NDArray[Any]:
    """`matrix[row, medoid]` transposed, which needs no copy if it is symmetric but for rounding."""
    tolerance = 1e-6 * float(np.partition(matrix[0], len(matrix) // 2)[len(matrix) // 2])
    symmetric = all(run_spans(is_symmetric, spans(len(matrix), len(matrix), SQUARE)[::-1], matrix, tolerance))
    return matrix if symmetric else matrix.T.copy()


class Pool:
    """Some rows of a space, with their weights, which must be positive unless all the rows of a matrix are taken.

    Copies of a row are merged into the first, and rows in few columns are put in the order of a kd-tree. The pool
    numbers its rows in its own order: row i is the space's `rows[i]`, and `places` tells where each given one went.
    """

    def __init__(self, pairs: Pairs, rows: Numbers, weights: Floats) -> None:
        given, many = isinstance(pairs.distance, Precomputed), len(rows) > _FEW
        whole = len(rows) == pairs.references.shape[0]
        values, places = pairs.references if whole else pairs.references[rows], np.arange(len(rows))
        self.tree: Tree | None = None
        self.matrix: NDArray[Any] | None = None
        if many and not (given or pairs.owner or sparse.issparse(values)):
            firsts = _first_copies(values)
            kept = np.flatnonzero(firsts == places)
            if isinstance(pairs.distance, BOXED) and values.shape[1] <= _TREE_COLUMNS and len(kept) > _FEW:
                self.tree = build_tree(values[kept]).frozen()
                kept = kept[self.tree.order]
            places[kept] = np.arange(len(kept))
            places, rows = places[firsts], rows[kept]
            values = self.tree.rows if self.tree else values[kept] if len(kept) < len(values) else values
            weights = np.bincount(places, weights).astype(np.float64, copy=False)
        self.pairs, self.rows, self.weights = pairs._replace(queries=values, references=values), rows, weights
        self.places = places
        if given and whole:
            self.matrix = read_only(_by_medoid(pairs.distance.matrix))
        elif given:
            self.matrix = read_only(distance_matrix(self.pairs._replace(queries=values.copy())))
        elif len(rows) <= (_FEW_IF_DEAR if pairs.owner or sparse.issparse(values) else _FEW):
            self.matrix = read_only(checked(distance_matrix(self.pairs)))
        if self.matrix is not None:
            numbers = np.arange(len(rows), dtype=np.float64)[:, None]
            self.pairs = Pairs(Precomputed(self.matrix), numbers, numbers)

    def distances(self, medoids: Numbers) -> Floats:
        """A row of distances for each medoid."""
        if self.matrix is not None:
            return self.matrix[medoids].astype(np.float64, copy=False)
        others = self.pairs.references[medoids]
        if self.pairs.owner or sparse.issparse(others):
            return checked(distance_matrix(self.pairs._replace(references=others)))
        out, cycles = np.empty((len(medoids), len(self.rows))), WIDTH * (2 + len(medoids)) * self.pairs.cycles()
        run_spans(
            write_packed_distances, spans(len(self._panels), cycles), self.pairs.distance, self._panels, others, out
        )
        return checked(out)

    @cached_property
    def _panels(self) -> NDArray[Any]:
        return in_panels(self.pairs.references)
