"""The mutual-reachability tree of precomputed distances, some of which may be missing."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from leiju.backends.distinct import Points, distinct_points
from leiju.backends.neighbourhoods import ROUNDING
from leiju.backends.neighbours import NeighbourIndex
from leiju.backends.pairs import Pairs, extent
from leiju.backends.spanning_tree import Edges
from leiju.density.reachability import Attachments, Ranks, Reachability, attach, check_mass, reachability
from leiju.hierarchy.table import merge_table
from leiju.kernels.given_distances import Precomputed
from leiju.kernels.memory import read_only
from leiju.metrics.spaces import Space, checked_distances

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

_ASYMMETRY = 1e-6


class _Links(NamedTuple):
    """Known distances from rows to points, by row and then nearest first."""

    rows: Numbers
    points: Numbers
    lengths: Floats

    @classmethod
    def of(cls, rows: Numbers, points: Numbers, lengths: Floats) -> "_Links":
        known = np.flatnonzero((rows >= 0) & (points >= 0) & (lengths < np.inf))
        order = known[np.lexsort((lengths[known], rows[known]))]
        return cls(rows[order], points[order], lengths[order])

    def cores(self, count: int, weights: Floats, mass: float, missing: float) -> Floats:
        totals = np.concatenate([[0], weights[self.points].cumsum(dtype=np.longdouble)])
        enough = totals[1:] - totals[self.rows.searchsorted(self.rows)] >= mass * (1 - ROUNDING)
        cores = np.full(count, missing)
        np.minimum.at(cores, self.rows[enough], self.lengths[enough])
        return cores


def missing_distance(params: dict[str, Any] | None) -> float | None:
    """The one parameter that "precomputed" takes."""
    others = dict(params or {})
    missing = others.pop("max_distance", None)
    if others:
        raise TypeError(f"The metric 'precomputed' has no parameter {next(iter(others))!r}. It takes: max_distance.")
    if missing is not None and not (isinstance(missing, Real) and float(missing) >= 0):
        raise ValueError(f"max_distance must be a number that is not negative, not {missing!r}.")
    return float(missing) if missing else None


def _entries(matrix: Any) -> tuple[Numbers, Numbers, Floats]:
    if sparse.issparse(matrix):
        listed = matrix.tocoo()
        return listed.row.astype(np.intp), listed.col.astype(np.intp), listed.data.astype(np.float64)
    rows, columns = np.nonzero(matrix < np.inf)
    return rows, columns, matrix[rows, columns].astype(np.float64)


def _is_whole(matrix: Any) -> bool:
    """Whether every distance is known. Raises a ValueError for NaN and negative values."""
    largest, negative = extent(matrix)
    if np.isnan(largest):
        raise ValueError(
            f"np.nan values found in precomputed-{'sparse' if sparse.issparse(matrix) else 'dense'} distances. Give a "
            "missing distance as infinity, not as NaN."
        )
    if negative:
        checked_distances(np.array([-1.0]))
    return largest < np.inf and not sparse.issparse(matrix)


def _symmetric(matrix: NDArray[Any]) -> NDArray[Any]:
    """Rounding may have set the two halves apart, and ties with them. The lesser value then holds."""
    if linalg.issymmetric(matrix):
        return matrix
    least = np.minimum(matrix, matrix.T, order="C")
    if not np.allclose(matrix, least, rtol=_ASYMMETRY, atol=_ASYMMETRY * least.max(where=least < np.inf, initial=0)):
        raise ValueError(
            "The precomputed distance matrix must be symmetric, but its values differ across the diagonal."
        )
    return least


def _refuse_gaps(table: Floats, cores: Floats, min_samples: float) -> None:
    remedy = "Store more distances, or say what a missing one counts as, with metric_params={'max_distance': ...}."
    if cores.max() == np.inf:
        raise ValueError(f"There exists points with fewer than {min_samples} neighbors, themselves included. {remedy}")
    if pieces := np.count_nonzero(table[:, 2] == np.inf):
        raise ValueError(f"HDBSCAN cannot be performed on a disconnected graph: it has {pieces + 1} parts. {remedy}")


def _of_graph(matrix: Any, min_samples: float, points: Points, alpha: float, missing: float) -> Reachability:
    """Every point is linked to itself at 0, and to the next at the `missing` distance."""
    (rows, columns, lengths), size = _entries(matrix), len(points.rows)
    numbers, apart = np.arange(size), rows != columns
    links = _Links.of(
        np.concatenate([numbers, points.places[rows[apart]]]),
        np.concatenate([numbers, points.places[columns[apart]]]),
        np.concatenate([np.zeros(size), lengths[apart]]),
    )
    cores = links.cores(size, points.weights, min_samples, missing)
    borders, by_core = cores.copy(), cores.argsort()
    np.minimum.at(borders, links.rows, np.maximum(links.lengths, cores[links.points]))
    ends = np.column_stack([np.append(links.rows, by_core[:-1]), np.append(links.points, by_core[1:])])
    heights = np.maximum(np.append(links.lengths, np.full(size - 1, missing)) / alpha, cores[ends].max(axis=1))
    return Reachability(merge_table(Edges(ends, heights).sorted(), size), cores, points, borders)


def given_reachability(
    matrix: Any,
    min_samples: float,
    weights: Floats | None = None,
    alpha: float = 1.0,
    missing: float | None = None,
    *,
    borders: bool = False,
) -> Reachability:
    """Like `reachability`. What is infinite or not stored counts as `missing`; a sparse matrix may then have gaps."""
    if matrix.shape[0] != matrix.shape[1] and not np.isnan(extent(matrix)[0]):
        raise ValueError(f"The precomputed distance matrix must be square, but it has shape {matrix.shape}.")
    if _is_whole(matrix):
        pairs = Space(matrix, "precomputed").pairs()._replace(distance=Precomputed(read_only(_symmetric(matrix))))
        return reachability(pairs, min_samples, weights, alpha, borders=borders)
    points = distinct_points(_pairs(matrix, np.arange(matrix.shape[0])), weights)
    check_mass(points.weights, min_samples)
    matrix = matrix if sparse.issparse(matrix) else _symmetric(matrix)
    tree = _of_graph(matrix, min_samples, points, alpha, np.inf if missing is None else float(missing))
    if missing is None and sparse.issparse(matrix):
        _refuse_gaps(tree.table, tree.cores, min_samples)
    return tree


def _pairs(matrix: Any, columns: Numbers) -> Pairs:
    numbers = np.arange(matrix.shape[0], dtype=np.float64), columns.astype(np.float64)
    return Pairs(Precomputed(matrix), numbers[0][:, None], numbers[1][:, None])


def attach_given(
    tree: Reachability, matrix: Any, min_samples: float, alpha: float, missing: float | None, ranks: Ranks
) -> Attachments:
    """Like `attach`, given the distances from some new rows to all the rows of the tree."""
    if _is_whole(matrix):
        pairs = _pairs(read_only(matrix), tree.points.rows)
        return attach(tree, NeighbourIndex(pairs), pairs, min_samples, alpha, ranks)
    (rows, columns, lengths), count = _entries(matrix), matrix.shape[0]
    links = _Links.of(rows, tree.points.places[columns], lengths)
    cores = links.cores(count, tree.points.weights, min_samples, np.inf if missing is None else float(missing))
    reach = np.maximum(np.maximum(links.lengths / alpha, tree.cores[links.points]), cores[links.rows])
    reach[links.lengths > cores[links.rows]] = np.inf
    order = np.lexsort((*ranks(links.points), links.lengths, reach, links.rows))
    best = order[np.flatnonzero(np.diff(links.rows, prepend=-1))]
    hosts, heights = np.zeros(count, np.intp), np.full(count, np.inf)
    hosts[links.rows[best]], heights[links.rows[best]] = links.points[best], reach[best]
    return Attachments(hosts, heights)
