"""Any linkage from a triangle of distances, in quadratic memory."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from leiju.backends import room
from leiju.backends.pairs import Pairs, for_kernels
from leiju.backends.spanning_tree import ENTRIES_A_CALL, Edges, in_batches
from leiju.kernels.memory import read_only
from leiju.kernels.merging.matrix import Slots, copy_triangle, merge_in_matrix, weigh_for_ward
from leiju.kernels.merging.members import Members, write_linkages, write_pairs
from leiju.kernels.merging.rules import WARD
from leiju.kernels.merging.tournament import new_tournament
from leiju.kernels.merging.triangle import Roster, Triangle
from leiju.kernels.threads import run_spans, spans
from leiju.kernels.tiles import new_panel

Floats = NDArray[np.float64]

_BAND = 256  # Rows that stay in the cache while the panels pass.


def triangle_bytes(size: int) -> int:
    """The memory for the distances between so many clusters."""
    return 4 * size * (size - 1)


def too_large(size: int, about: str = "") -> MemoryError:
    """The refusal of a matrix for so many clusters."""
    return MemoryError(
        f"This linkage needs {about}{triangle_bytes(size) / 1e9:,.1f} GB for the distances between {about}{size:,} "
        "clusters, which is more than is available. 'single' and 'genie' take linear memory from any input, as do "
        "'ward', 'centroid' and 'median' from dense vectors."
    )


def _new_triangle(size: int, make: Callable[[int], Floats] = np.empty) -> Triangle:
    needed = triangle_bytes(size)
    try:
        if not room.fits(needed):
            raise MemoryError
        return Triangle.condensed(make(needed // 8), size)
    except MemoryError:
        raise too_large(size) from None


def all_distances(pairs: Pairs, *, squared: bool = False) -> Triangle:
    """The condensed distances between some rows; if `squared`, their Euclidean keys."""
    rows, size = for_kernels(pairs.references), pairs.references.shape[0]
    triangle = _new_triangle(size)

    def write(start: int, stop: int) -> None:
        write_pairs(start, stop, pairs.distance, new_panel(rows), rows, squared, triangle)

    pairs.run(write, [(start, min(start + _BAND, size)) for start in range(0, size, _BAND)])
    return triangle


def all_linkages(rule: int, pairs: Pairs, members: Members) -> Triangle:
    """The condensed linkages between clusters, from one pass over all pairs of their rows."""
    triangle = _new_triangle(len(members.starts) - 1, np.zeros)
    cuts = [*np.unique(members.labels[::_BAND]).tolist(), len(triangle.offsets)]
    pairs.run(
        lambda *span: write_linkages(*span, rule, pairs.distance, new_panel(members.rows), members, triangle),
        list(pairwise(cuts)),
    )
    return triangle


def copy_of(given: Triangle, scale: float = 1.0, *, squared: bool = False) -> Triangle:
    """Given distances times `scale`, or the squares of that, in a condensed triangle that may be written to."""
    size = len(given.offsets)
    triangle, source = _new_triangle(size), given._replace(values=read_only(given.values))
    run_spans(copy_triangle, spans(size, size), source, scale, squared, triangle)
    return triangle


def merge_matrix(rule: int, triangle: Triangle, weights: Floats | None) -> Edges:
    """The merges in order, which use the triangle up. For Ward's, it holds the plain squares."""
    size = len(triangle.offsets)
    if rule == WARD and weights is not None:
        weigh_for_ward(triangle, weights)
    weights = np.ones(size) if weights is None else weights.copy()
    slots = Slots(weights, new_tournament(size), np.zeros(size, np.intp), Roster.of(size))
    return in_batches(size, 1 + ENTRIES_A_CALL // size, merge_in_matrix, rule, triangle, slots)
