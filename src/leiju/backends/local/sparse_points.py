"""CSR matrices in the form that the kernels take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats, NotFiniteError
from leiju.kernels.memory import read_only
from leiju.kernels.sparse.rows import SparsePoints, count_repeats, scale_rows, square_rows
from leiju.kernels.sparse.subsets import copy_rows, renumber_columns
from leiju.kernels.threads import parallel_map, run_spans, spans

_NOTHING = read_only(np.empty(0))


def read_points(X: Any, weights: Floats | None, spherical: bool) -> SparsePoints:
    """The rows of a CSR matrix, for the kernels. Repeated entries are added up, as SciPy reads them."""
    starts, values = np.ascontiguousarray(X.indptr, np.int64), np.ascontiguousarray(X.data[: X.nnz], np.float64)
    columns = np.ascontiguousarray(X.indices, np.int32).view(np.uint32)
    points = SparsePoints(read_only(starts), read_only(columns), read_only(values), _NOTHING, _NOTHING)
    tasks, squares = spans(X.shape[0], 20 + X.nnz / X.shape[0]), np.empty(X.shape[0])
    repeats = parallel_map(lambda span: count_repeats(*span, points, np.zeros(X.shape[1], np.uint32)), tasks)
    if min(repeats) < 0:
        raise ValueError(f"The sparse matrix has a column index outside its {X.shape[1]} columns.")
    if any(repeats):
        return read_points(X.tocoo().tocsr(), weights, spherical)
    if spherical:
        run_spans(scale_rows, tasks, points, scaled := np.empty(len(values)))
        points = points._replace(values=read_only(scaled))
    run_spans(square_rows, tasks, points, squares)
    if not squares.max() < 1e290:
        raise NotFiniteError
    if spherical and not squares.all():
        weights = (squares != 0) * (1.0 if weights is None else weights)
    return points._replace(squares=read_only(squares), weights=_NOTHING if weights is None else read_only(weights))


def copy_points(points: SparsePoints, numbers: NDArray[np.intp], weighted: bool) -> SparsePoints:
    """Some rows, with their weights or without."""
    starts = np.zeros(len(numbers) + 1, np.int64)
    np.cumsum(points.starts[numbers + 1] - points.starts[numbers], out=starts[1:])
    columns, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1])
    copy_rows(points, numbers, starts, columns, values)
    weights = points.weights[numbers] if weighted and len(points.weights) else _NOTHING
    return SparsePoints(*map(read_only, (starts, columns, values, points.squares[numbers], weights)))


def narrow_points(points: SparsePoints, width: int) -> tuple[SparsePoints, NDArray[np.intp]]:
    """The rows without the columns that have no entry, and the columns that are left: always one at least."""
    columns, used = np.empty_like(points.columns), np.zeros(width + 1, np.intp)
    count = renumber_columns(points, np.arange(len(points.squares)), columns, np.zeros(width, np.uint32), used)
    return points._replace(columns=read_only(columns)), used[: max(count, 1)].copy()
