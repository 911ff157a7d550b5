"""Columns of categories as whole numbers, from arrays of any type and from data frames.

Cells are one category if Python finds them equal, so "1" and 1 are two. All gaps (None, NaN, NaT, NA) are one more.
"""

import ctypes
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from numbers import Real
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from leiju.kernels.categories.numbering import MOST, Numbering, empty_numbering, number_cells
from leiju.kernels.memory import read_only
from leiju.kernels.threads import parallel_map, run_spans, spans, thread_count
from leiju.metrics.mixed_tables import is_gap


class Numbered(NamedTuple):
    """A column whose cell in row i is `cells[codes[i]]`. Equal cells may be listed more than once."""

    codes: NDArray[np.unsignedinteger]
    cells: list[Any]


def _as_words(X: NDArray[Any]) -> NDArray[Any]:
    """Each cell's bytes along a third axis. An object's bytes are its address."""
    if X.dtype == object:
        X = X if X.flags.forc else X.copy()
        memory: Any = (ctypes.c_size_t * X.size).from_address(X.ctypes.data)
        memory.owner = X
        X = np.ndarray(X.shape, np.uintp, memory, strides=X.strides)
    size = next(size for size in (8, 4, 2, 1) if X.itemsize % size == 0)
    return read_only(X[:, :, None].view(f"u{size}"))


def _listed(cells: NDArray[Any]) -> list[Any]:
    """Python's own values, except for times, which would turn into integers."""
    return list(cells) if cells.dtype.kind in "mM" else cells.tolist()


def _by_equality(X: NDArray[np.object_]) -> NDArray[np.uint32]:
    """A number for each distinct object. They are read in the order of memory, which is the order they were made in."""
    if X.flags.f_contiguous and not X.flags.c_contiguous:
        return _by_equality(X.T).T
    known: dict[Any, int] = defaultdict(count().__next__)
    return np.fromiter(map(known.__getitem__, X.flat), np.uint32, X.size).reshape(X.shape)


def _number_few(keys: NDArray[Any]) -> Numbering:
    (rows, columns), found = keys.shape, empty_numbering(*keys.shape)
    run_spans(number_cells, spans(columns, 4 * rows, -(-columns // thread_count())), _as_words(keys), found)
    return found


def _number_many(keys: NDArray[Any], cells: NDArray[Any]) -> Numbered:
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    return Numbered(codes.astype(np.uint32), _listed(cells[firsts]))


def number_array(X: NDArray[Any]) -> list[Numbered]:
    """The columns of a two-dimensional array."""
    keys = X = X.astype(object) if X.dtype.kind == "T" else X
    found = _number_few(X)
    if X.dtype == object and found.counts.max() > MOST:  # Equal cells may be many objects.
        found = _number_few(keys := _by_equality(X))
    return [
        Numbered(found.codes[j], _listed(X[found.firsts[j, :size], j]))
        if size <= MOST
        else _number_many(keys[:, j], X[:, j])
        for j, size in enumerate(found.counts.tolist())
    ]


def _by_hashes(series: Any) -> Numbered | None:
    """A Polars series with few categories: hashing it and checking the result beats any of its own look-ups."""
    found = _number_few(series.hash().to_numpy()[:, None])
    if found.counts[0] > MOST:
        return None
    cells = series.gather(found.firsts[0, : found.counts[0]])
    return (
        Numbered(found.codes[0], cells.to_list())
        if cells.gather(found.codes[0].astype(np.uint32)).equals(series)
        else None
    )


def _number_series(series: Any) -> Numbered:
    native = series.to_native()
    if isinstance(native.dtype if series.implementation.is_pandas() else None, np.dtype):
        return number_array(native.to_numpy()[:, None])[0]
    if series.implementation.is_pandas():
        codes, cells = native.array.factorize(use_na_sentinel=False)
        return Numbered(codes.view(np.uintp), cells.tolist())
    if series.dtype == nw.Object:
        return number_array(np.fromiter(series.to_list(), object, len(series))[:, None])[0]
    if series.implementation.is_polars() and (numbered := _by_hashes(native)):
        return numbered
    cells = series.drop_nulls().unique()
    codes = series.replace_strict(cells.to_list(), range(len(cells)), default=len(cells), return_dtype=nw.UInt32)
    return Numbered(codes.to_numpy(), [*cells.to_list(), *[None] * bool(series.null_count())])


def number_frame(frame: Any) -> list[Numbered]:
    """The columns of a narwhals data frame."""
    columns = list(frame.iter_columns())
    cuts = parallel_map(
        lambda span: [*map(_number_series, columns[slice(*span)])], spans(len(columns), 30 * len(frame))
    )
    return [column for cut in cuts for column in cut]


def _rank(cell: Any) -> tuple[str, Any]:
    return "" if isinstance(cell, Real) else type(cell).__name__, cell


class Levels:
    """The categories of one column in order: numbers, then each other type by its name, then the gap as None."""

    def __init__(self, cells: Sequence[Any]) -> None:
        present = [cell for cell in dict.fromkeys(cells) if not is_gap(cell)]
        try:
            self.values = sorted(present, key=None if len(set(map(type, present))) == 1 else _rank)
        except TypeError:
            self.values = sorted(present, key=repr)
        self.values += [None] * (len(present) < len(set(cells)))
        self._codes = dict(zip(self.values, count()))

    def __len__(self) -> int:
        return len(self.values)

    def codes(self, cells: Sequence[Any]) -> list[int]:
        """Each cell's position. A category that was never seen gets the position after the last."""
        known, unseen = self._codes, len(self.values)
        gap = known.get(None, unseen)
        return [known[cell] if cell in known else gap if is_gap(cell) else unseen for cell in cells]
