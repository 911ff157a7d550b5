"""Two sets of prepared rows and the distance between them: what every walk over tiles starts from."""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from leiju.kernels.distance_matrix import mirror, survey, write_distances
from leiju.kernels.distances import Distance, Minkowski, SteepMinkowski
from leiju.kernels.given_distances import Callback
from leiju.kernels.memory import read_only
from leiju.kernels.sparse_tiles import SparseRows
from leiju.kernels.threads import parallel_map, run_spans, spans, thread_count
from leiju.kernels.tiles import DEPTH, WIDTH, new_panel

Result = TypeVar("Result")

_CYCLES_A_COLUMN = {Callback: 5000.0, SteepMinkowski: 100.0, Minkowski: 10.0}


class Pairs(NamedTuple):
    """Queries and references are both C-ordered float arrays or both CSR. Index them to choose or reorder rows."""

    distance: Distance
    queries: Any
    references: Any
    owner: object = None
    """The Python function that `distance` points to, if any, which must stay alive."""

    def cycles(self) -> float:
        """The rough cost of one pair in a tile."""
        rows = self.references
        columns = 2 * rows.nnz / rows.shape[0] if sparse.issparse(rows) else rows.shape[1]
        return 1 + columns * _CYCLES_A_COLUMN.get(type(getattr(self.distance, "inner", self.distance)), 2 / WIDTH)

    def swapped(self) -> "Pairs":
        """The queries as references and the references as queries, for any distance but those the caller supplies."""
        return self._replace(queries=self.references, references=self.queries)

    def run(self, task: Callable[[Any, Any], Result], tasks: list[tuple[Any, Any]]) -> list[Result]:
        """`task(start, stop)` for each span. A Python distance is called from this thread only."""
        if self.owner is not None:
            return [task(*span) for span in tasks]
        return parallel_map(lambda span: task(*span), tasks)


def for_kernels(rows: Any) -> Any:
    """Queries or references as kernels take them."""
    return read_only(rows) if isinstance(rows, np.ndarray) else SparseRows.of(rows)


def extent(rows: Any) -> tuple[float, bool]:
    """The greatest absolute value in C-ordered or sparse rows, NaN if they hold one; and whether any is negative."""
    values = read_only(rows.reshape(-1) if isinstance(rows, np.ndarray) else np.ascontiguousarray(rows.data))
    largest, least = zip(*run_spans(survey, spans(len(values), 0.4), values), strict=True)
    return largest[0] if len(largest) == 1 else float(np.max(largest)), min(least) < 0


def distance_matrix(pairs: Pairs, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """All distances, with a row for each reference and a column for each query."""
    if sparse.issparse(pairs.queries) and not sparse.issparse(pairs.references):
        return distance_matrix(pairs.swapped(), dtype).T.copy()
    symmetric = pairs.queries is pairs.references
    across, down = for_kernels(pairs.queries), for_kernels(pairs.references)
    height, width = down.shape[0], across.shape[0]
    out = np.empty((height, width), dtype)
    # A block of dense references stays in the cache while the panels pass. Sparse ones are too light to repay a repack.
    block = 16 * DEPTH if isinstance(down, np.ndarray) else height

    def write(rows: tuple[int, int], columns: tuple[int, int]) -> None:
        panel = new_panel(across, down)
        write_distances(rows, columns, pairs.distance, panel, across, down, block, symmetric, out)

    # Every task packs its panels afresh, so it gets enough references to outweigh that.
    packing = pairs.queries.size / width
    bands = spans(height, max(width, WIDTH) * pairs.cycles(), DEPTH * (1 + int(4 * packing / pairs.cycles() / DEPTH)))
    whole = symmetric or (len(bands) > 1 and len(bands) >= 2 * thread_count())
    stripes = [(0, width)] if whole else spans(width, bands[0][1] * pairs.cycles() + packing, WIDTH)
    pairs.run(write, list(product(bands, stripes))[::-1])  # In a triangle, the last bands are the longest.
    if symmetric:
        run_spans(mirror, spans(height, height), out)
    return out
