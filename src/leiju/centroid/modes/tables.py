"""From the caller's table to codes and numbers, and from centres back to the table's own values."""

from collections.abc import Callable
from decimal import Decimal
from numbers import Integral
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from leiju.backends.interface import Floats
from leiju.backends.mixed_rows import Column, MixedTable, column_moments
from leiju.inputs import as_weights
from leiju.metrics.categories import Levels, Numbered, number_array, number_frame
from leiju.metrics.mixed_tables import is_gap, read_columns

_LARGEST = 1e145

GammaRule = Callable[[float, Callable[[], Floats]], float]
"""Gives gamma, from the greatest number and a function for the standard deviations of the number columns."""


class Table:
    """A data frame, or anything else as a two-dimensional array. Nested lists keep each cell's own type."""

    cells: Any

    def __init__(self, X: Any) -> None:
        if sparse.issparse(X):
            raise TypeError("Sparse input is not supported for categories. Convert it with X.toarray().")
        if np.ma.isMaskedArray(X):
            X = np.where(np.ma.getmaskarray(X), np.array(None), X.data)
        frame = None if type(X) is np.ndarray else nw.from_native(X, eager_only=True, pass_through=True)
        self.is_frame = isinstance(frame, nw.DataFrame)
        self.cells = frame if self.is_frame else np.asarray(X, object if isinstance(X, list | tuple) else None)
        if len(self.cells.shape) != 2 or 0 in self.cells.shape or (not self.is_frame and self.cells.dtype.kind == "c"):
            check_array(np.asarray(self.cells), dtype=None, ensure_all_finite=False)  # It words the error.
        self.names = self.cells.columns if self.is_frame else list(range(self.cells.shape[1]))
        self.size = self.cells.shape[0]

    def encoded(
        self, categorical: list[int], weights: Any, rule: GammaRule, most: int
    ) -> tuple["Codebook", MixedTable]:
        """The categories that the columns hold, and the rows laid out for up to `most` centres."""
        weights, columns = as_weights(weights, self.size), self.categories(categorical)
        codebook = Codebook(len(self.names), categorical, columns)
        numbers = self.numbers(codebook.numerical)

        def spreads() -> Floats:
            return column_moments(numbers, np.ones(len(numbers)) if weights is None else weights)[1]

        return codebook, MixedTable(codebook.encode(columns), numbers, weights, rule(greatest(numbers), spreads), most)

    def _part(self, columns: list[int]) -> Any:
        return self.cells if columns == list(range(len(self.names))) else self.cells[:, columns]

    def category_columns(self) -> list[int]:
        """All but those of numbers or times. A column of objects is one of numbers if all its cells are, or gaps."""
        return [j for j in range(len(self.names)) if not self._holds_numbers(j)]

    def _holds_numbers(self, j: int) -> bool:
        column = self.cells[:, j]
        if self.is_frame and column.dtype != nw.Object:
            return column.dtype.is_numeric() or column.dtype in (nw.Date, nw.Datetime, nw.Duration)
        if not self.is_frame and column.dtype != object:
            return column.dtype.kind in "iuf"
        cells = column.to_list() if self.is_frame else column.tolist()
        one_of_each_type = (dict(zip(map(type, cells), cells, strict=True)) | {Decimal: 0.0}).values()
        return read_columns(np.fromiter(one_of_each_type, object)[:, None])[0].dtype != object

    def positions(self, wanted: Any) -> list[int]:
        """Columns given by position, by name or as a mask. A whole number is always a position."""
        wanted, size = [wanted] if isinstance(wanted, str | Integral) else list(wanted), len(self.names)
        if len(wanted) == size and all(isinstance(item, bool | np.bool_) for item in wanted):
            return np.flatnonzero(wanted).tolist()
        known = {name: j for j, name in enumerate(self.names)} | {j: j % size for j in range(-size, size)}
        if unknown := [item for item in wanted if isinstance(item, bool | np.bool_) or item not in known]:
            raise ValueError(f"categorical takes names or positions of columns: {unknown[0]!r} is not in {self.names}.")
        return list(dict.fromkeys(known[item] for item in wanted))

    def categories(self, columns: list[int]) -> list[Numbered]:
        """Some columns, with each distinct cell numbered."""
        return (number_frame if self.is_frame else number_array)(self._part(columns)) if columns else []

    def numbers(self, columns: list[int]) -> Floats:
        """Some columns as float64, with NaN for a gap. Times become seconds."""
        numbers = np.empty((self.cells.shape[0], len(columns)))
        if not columns:
            return numbers
        part = self._part(columns)
        if not self.is_frame and part.dtype.kind in "biuf":
            numbers[:] = part
        else:
            for j, cells in enumerate(read_columns(part).values() if self.is_frame else part.T):
                numbers[:, j] = _as_numbers(cells, self.names[columns[j]])
        if np.fmax.reduce(numbers, None) >= _LARGEST or np.fmin.reduce(numbers, None) <= -_LARGEST:
            row, j = np.argwhere(np.abs(numbers) >= _LARGEST)[0]
            raise ValueError(
                f"Column {self.names[columns[j]]!r} contains infinity or a value too large to square, at row {row}."
            )
        return numbers


def greatest(numbers: Floats) -> float:
    """The greatest absolute value, gaps left out."""
    return max(np.fmax.reduce(numbers, None, initial=0), -np.fmin.reduce(numbers, None, initial=0))


def _as_numbers(cells: NDArray[Any], name: Any) -> Floats:
    try:
        return cells.astype(np.float64)
    except (TypeError, ValueError):
        pass
    try:
        return np.array([np.nan if is_gap(cell) else float(cell) for cell in cells.tolist()])
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {name!r} should hold numbers, or be listed in `categorical`: {error}.") from None


class Codebook:
    """Which columns hold categories and which numbers, and the categories that each had in the fit."""

    def __init__(self, width: int, categorical: list[int], columns: list[Numbered]) -> None:
        self.categorical, self.numerical = categorical, sorted(set(range(width)).difference(categorical))
        self.levels = [Levels(column.cells) for column in columns]

    def encode(self, columns: list[Numbered]) -> list[Column]:
        """The category columns of the fit or of another table."""
        pairs = zip(columns, self.levels, strict=True)
        return [Column(column.codes, levels.codes(column.cells), len(levels)) for column, levels in pairs]

    def table(self, given: Table, weights: Floats | None, gamma: float, most: int) -> MixedTable:
        """Any table's rows in these codes."""
        columns = self.encode(given.categories(self.categorical))
        return MixedTable(columns, given.numbers(self.numerical), weights, gamma, most)

    def blank_table(self, gamma: float, most: int) -> MixedTable:
        """One row of zeros."""
        columns = [Column(np.zeros(1, np.uint8), [0], len(levels)) for levels in self.levels]
        return MixedTable(columns, np.zeros((1, len(self.numerical))), None, gamma, most)

    def read_centres(self, numbers: Any, categories: Any, k: int) -> Floats:
        """Given centres. Categories are values of their columns or else, as in the kmodes package, their positions."""
        numbers = _shaped(np.asarray(numbers, np.float64), (k, len(self.numerical)), "numbers")
        cells = _shaped(np.asarray(categories, object), (k, len(self.categorical)), "categories")
        if not (np.abs(numbers) < _LARGEST).all():
            raise ValueError("The numbers in init hold NaN, infinity or values too large to square.")
        sizes = np.array([len(levels) for levels in self.levels])
        codes = np.array([levels.codes(column) for levels, column in zip(self.levels, cells.T, strict=True)])
        codes = codes.reshape(-1, k).T
        if (unseen := codes == sizes).any():
            if not all(cell in range(sizes[j]) for (_, j), cell in np.ndenumerate(cells)):
                row, j = np.argwhere(unseen)[0]
                raise ValueError(f"init holds {cells[row, j]!r}, which column {self.categorical[j]} of X never does.")
            codes = cells.astype(np.float64)
        return np.concatenate([numbers, codes], axis=1)

    def decode(self, centres: Floats) -> NDArray[Any]:
        """Centres with the table's own categories: as text or numbers if all cells are, and otherwise as objects."""
        first, cells = len(self.numerical), centres.astype(object)
        for j, (levels, codes) in enumerate(zip(self.levels, centres[:, first:].T.astype(int).tolist(), strict=True)):
            cells[:, first + j] = np.fromiter(map(levels.values.__getitem__, codes), object, len(codes))
        kinds = set(map(type, cells.flat))
        if (
            kinds in ({str}, {int}, {bool}, {float}, {int, float})
            and ((plain := np.array(cells.tolist())) == cells).all()
        ):
            return plain
        return cells


def _shaped(given: NDArray[Any], shape: tuple[int, int], what: str) -> NDArray[Any]:
    given = given[:, None] if given.ndim == 1 else given
    if given.shape != shape:
        raise ValueError(f"The {what} in init have the shape {given.shape}, but n_clusters and X call for {shape}.")
    return given
