"""Rows on disk: mapped arrays, .npy files and Parquet data sets."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.partitions.blocks import WAVE, BlockParts, collect, in_waves, row_bytes, visiting, working_bytes
from leiju.partitions.parquet import ParquetRows, ParquetSet
from leiju.partitions.parts import DEFAULT_MEMORY, Parts, Source

_LEAST_MEMORY = 2**16
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


def as_bytes(memory: Any) -> int:
    """A number of bytes, or a size such as "500MB" or "2 GiB"."""
    if isinstance(memory, str) and (match := re.fullmatch(r"(?i) *(\d+\.?\d*) *([kmgt]?)(i?)b? *", memory)):
        memory = float(match[1]) * (1024 if match[3] else 1000) ** _UNITS[match[2].lower()]
    if not isinstance(memory, Real) or not _LEAST_MEMORY <= float(memory) < np.inf:
        raise ValueError(f'memory must be a size such as "2GB", and at least 64 KiB, not {memory!r}.')
    return int(float(memory))


class Stream(Source):
    """Anything that gives its rows by the slice, cut into blocks of which a wave takes under half of the budget."""

    def __init__(self, rows: Any, memory: int, scratch: Any = None, names: list[str] | None = None) -> None:
        self.rows, self.memory, self.scratch, self.names = rows, memory, scratch, names
        self.shape, self.example = rows.shape, np.ones((1, rows.shape[1]), rows.dtype)

    def open(self, prepare: Callable[[Any], Any]) -> Parts:
        spans = self._spans(row_bytes(self.example))
        rows, sizes = self._decoded, [span.stop - span.start for span in spans]
        return BlockParts(self, sizes, lambda number: rows[spans[number]], prepare, self.memory)

    def rowwise(self, function: Callable[[Any], NDArray[Any]], example: NDArray[Any]) -> NDArray[Any]:
        results, shape = self._each(function, example.nbytes // len(example)), (self.shape[0], *example.shape[1:])
        return collect(results, shape, example.dtype, self.memory // 8, self.scratch)

    @cached_property
    def _decoded(self) -> NDArray[Any]:
        """Decoding Parquet takes many times as long as a step, so for a fit it is done once."""
        if isinstance(self.rows, np.ndarray):
            return self.rows
        return collect(self._each(np.asarray, 0), self.shape, self.rows.dtype, self.memory // 8, self.scratch)

    def _spans(self, each: int) -> list[slice]:
        size = max(int(0.4 * self.memory / WAVE // working_bytes(1, each)), 1)
        return [slice(first, min(first + size, self.shape[0])) for first in range(0, self.shape[0], size)]

    def _each(self, function: Callable[[Any], Any], result_bytes: int) -> Iterator[Any]:
        spans = self._spans(row_bytes(self.example) + result_bytes)
        return chain.from_iterable(in_waves(partial(_apply, function, vars(self).get("_decoded", self.rows)), spans))

    def __repr__(self) -> str:
        return f"<stream of {self.shape[0]:,} x {self.shape[1]} {self.example.dtype} in {self.memory / 1e6:,.0f} MB>"


def _apply(function: Callable[[Any], Any], rows: Any, span: slice) -> Any:
    block = rows[span]
    with visiting(block):
        try:
            return function(np.asarray(block))
        except ValueError as error:
            error.add_note(f"Rows are counted here from row {span.start}, where the block starts.")
            raise


def stream(
    source: Any,
    *,
    columns: Sequence[str] | None = None,
    memory: int | str = DEFAULT_MEMORY,
    scratch: str | os.PathLike[str] | None = None,
) -> Stream:
    """Rows that estimators read block by block. Pass the result in place of X.

    Parameters
    ----------
    source : array, path, list of paths or PyArrow data set
        A two-dimensional array, usually mapped; a .npy file; or Parquet files, as a file, a folder or a pattern.
    columns : list of str, optional
        The Parquet columns to read. By default all, but for an index that pandas wrote.
    memory : int or str, default="1GiB"
        The most that blocks, the work on them and results may take, in bytes or as "500MB".
    scratch : path, optional
        The folder for large results and for decoded Parquet. By default the system's temporary folder.

    Examples
    --------
    >>> import leiju, numpy as np
    >>> rows = leiju.stream(np.arange(100_000.0)[:, None] % 2, memory="1MB")
    >>> sorted(leiju.KMeans(2).fit(rows).cluster_centers_.ravel().tolist())
    [0.0, 1.0]
    """
    budget = as_bytes(memory)
    if scratch is not None and not (scratch := Path(scratch).expanduser()).is_dir():
        raise NotADirectoryError(f'scratch must be a folder that exists, not "{scratch}".')
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".npy":
        source = np.load(Path(source).expanduser(), mmap_mode="r")
    if not isinstance(source, np.ndarray):
        rows = ParquetRows(ParquetSet(source), columns)
        return Stream(rows, budget, scratch, rows.names)
    if columns is not None:
        raise ValueError("columns names the columns of Parquet files. Slice an array instead: X[:, :3].")
    if source.ndim != 2 or not source.shape[1]:
        raise ValueError(f"Expected a 2D array with at least one column, but its shape is {source.shape}.")
    if isinstance(source, np.ma.MaskedArray):
        raise TypeError("A masked array cannot be streamed. Fill in or drop the masked cells.")
    return Stream(source, budget, scratch)
