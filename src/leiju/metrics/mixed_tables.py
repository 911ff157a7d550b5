"""Tables of numbers, categories and gaps, as rows for Gower's distance."""

from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.kernels.distances import Gower
from leiju.metrics.encodings import Encoding, column_weights

Column = NDArray[Any]
"""Integers, which keep long codes apart; floats with NaN for a gap; or, for categories, objects with None for a gap."""


def is_gap(cell: Any) -> bool:
    """Whether a cell is None, NaN, NaT or NA."""
    try:
        return cell is None or bool(cell != cell)
    except TypeError:  # pandas' NA is neither equal nor unequal to itself.
        return True


def _from_cells(cells: NDArray[Any]) -> Column:
    if cells.dtype.kind in "iuf":
        return cells.astype(np.float64) if cells.dtype.kind == "f" else cells
    column = np.fromiter((None if is_gap(cell) else cell for cell in cells.tolist()), object, len(cells))
    numeric = all(cell is None or (isinstance(cell, Real) and not isinstance(cell, bool)) for cell in column)
    return column.astype(np.float64) if numeric else column


def _from_series(series: Any) -> Column:
    if series.dtype in (nw.Date, nw.Datetime, nw.Duration):
        times = series.to_numpy()
        return np.where(np.isnat(times), np.nan, (times - np.zeros(1, times.dtype)) / np.timedelta64(1, "s"))
    if series.dtype.is_integer() and not series.null_count():
        return np.array(series.to_list())
    if series.dtype.is_numeric():
        return series.cast(nw.Float64).to_numpy().astype(np.float64)
    cells = np.fromiter((None if is_gap(cell) else cell for cell in series.to_list()), object, len(series))
    return _from_cells(cells) if series.dtype == nw.Object else cells


def read_columns(X: Any) -> dict[Any, Column]:
    """The columns of a data frame by name, or of anything else by position."""
    if sparse.issparse(X):
        raise TypeError("The metric 'gower' needs dense rows.")
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    is_frame = isinstance(frame, nw.DataFrame)
    table = frame if is_frame else X if isinstance(X, np.ndarray) else np.array(X, object)
    if len(table.shape) != 2 or 0 in table.shape:
        raise ValueError(f"Expected a table with at least one row and one column, but its shape is {table.shape}.")
    if is_frame:
        return {series.name: _from_series(series) for series in frame.iter_columns()}
    return dict(enumerate(map(_from_cells, np.asarray(table).T)))


class _Numbers:
    def __init__(self, name: Any, values: Column) -> None:
        known = values[np.isfinite(values)].astype(np.float64)
        self.name, self.least = name, known.min() if len(known) else 0.0
        self.range = known.max() - self.least if len(known) else 0.0

    def __call__(self, values: Column) -> Column:
        try:
            values = values.astype(np.float64) - self.least
        except (TypeError, ValueError):
            raise ValueError(f"Column {self.name!r} held numbers before, and now holds something else.") from None
        if np.isinf(values).any():
            raise ValueError(f"Column {self.name!r} contains infinity, first at row {np.isinf(values).argmax()}.")
        return values / self.range if self.range else np.sign(values)


class _Categories:
    def __init__(self, values: Column) -> None:
        self.codes = {cell: code for code, cell in enumerate(dict.fromkeys(values.tolist())) if not is_gap(cell)}

    def __call__(self, values: Column) -> Column:
        """A category that was never seen differs from all that were."""
        return np.array([np.nan if is_gap(cell) else self.codes.get(cell, -1) for cell in values.tolist()], float)


class _Encoder:
    def __init__(self, columns: dict[Any, Column], categorical: set[Any], weights: NDArray[np.float64]) -> None:
        self.names, self.counted = list(columns), weights > 0
        self.coders = [
            _Categories(values) if values.dtype == object or name in categorical else _Numbers(name, values)
            for name, values in columns.items()
        ]

    def __call__(self, X: Any) -> NDArray[np.float64]:
        """One more column is known only in rows that are all gaps, which makes them equal to each other."""
        columns = _matching(self.names, read_columns(X))
        rows = np.column_stack([code(values) for code, values in zip(self.coders, columns, strict=True)])
        empty = np.isnan(rows[:, self.counted]).all(axis=1)
        return np.ascontiguousarray(np.column_stack([rows, np.where(empty, 0, np.nan)]))


def _matching(names: list[Any], columns: dict[Any, Column]) -> list[Column]:
    both_named = isinstance(names[0], str) and isinstance(next(iter(columns)), str)
    if len(columns) != len(names) or (both_named and list(columns) != names):
        raise ValueError(f"Expected the columns {names}, but got {list(columns)}.")
    return list(columns.values())


def gower(tables: list[Any], categorical: Any = (), w: Any = None) -> Encoding:
    """Learn the ranges and categories of some tables with the same columns.

    `categorical` names further columns, or gives their positions, whose numbers are only codes. `w` weighs the columns.
    """
    first, *others = map(read_columns, tables)
    names = list(first)
    parts = zip(first.values(), *(_matching(names, other) for other in others), strict=True)
    columns = dict(zip(names, map(np.concatenate, parts), strict=True))
    by_position = dict(enumerate(names)) | {name: name for name in names}
    if unknown := [name for name in categorical if isinstance(name, bool | np.bool_) or name not in by_position]:
        raise ValueError(f"categorical takes names or positions of columns, and {unknown[0]!r} is not one of {names}.")
    weights = np.ones(len(names)) if w is None else column_weights("w", w, len(names))
    encoder = _Encoder(columns, {by_position[name] for name in categorical}, weights)
    return Encoding(Gower(np.append(weights, 1.0)), encoder)
