"""Parquet data sets and .npy files as tables that are read a run of rows at a time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.files.table import MAX_BYTES, MAX_CELLS, TEXT, Cells, check_size, distinct_names
from leiju.notes import InputError

_FLOATS = ("DOUBLE", "FLOAT")
_WHOLE = re.compile(r"U?(TINY|SMALL|BIG)INT|U?INTEGER|DECIMAL.*")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, OSError, EOFError) as error:
        raise InputError(str(error), f"无法读取文件：{error}") from None


def _kind_of(path: Path) -> str | None:
    if not path.is_file():  # Reading from a pipe would use up what was read.
        return None
    with path.open("rb") as file:
        start = file.read(6)
    parquet = start.startswith(b"PAR1") and not start[4:5].isalnum() and start[4:5] not in b",;\t"
    return "npy" if start == b"\x93NUMPY" else "parquet" if parquet else None


def outgrows_memory(path: Path) -> bool:
    """Tell whether a path is a folder of Parquet files, or a Parquet or .npy file past the limits of a table."""
    try:
        if path.is_dir():
            return next(path.rglob("*.parquet"), None) is not None
        if not _kind_of(path):
            return False
        return path.stat().st_size > MAX_BYTES or (table := open_large(path)).rows * len(table.names) > MAX_CELLS
    except (InputError, OSError):  # The usual reader will say what is wrong.
        return False


class ArrayFile:
    """A .npy file. It is mapped anew for each run of rows, so that none of its pages stays."""

    def __init__(self, path: Path) -> None:
        self.files, array = [path.absolute()], np.load(path, mmap_mode="r", allow_pickle=False)
        if array.ndim not in (1, 2) or (array.dtype.names and array.ndim == 2):
            raise ValueError(f"Expected a table of rows and columns, not an array of shape {array.shape}.")
        self.rows, width = len(array), array.shape[1] if array.ndim == 2 else 1
        self.names, self.notes = distinct_names(array.dtype.names or [""] * width)

    def read(self, span: slice, names: Sequence[str], numeric: Sequence[str] = (), picks: Any = None) -> list[Cells]:
        """Return some columns of a run of rows, or only of those of its rows that are picked."""
        with _explained():
            block = np.load(self.files[0], mmap_mode="r")[span]
        block = np.asarray(block if picks is None else block[picks - span.start])
        columns = [block[name] for name in block.dtype.names] if block.dtype.names else block.reshape(len(block), -1).T
        chosen = (columns[self.names.index(name)] for name in names)
        return [
            np.array(cells, cells.dtype.newbyteorder("=") if cells.dtype.kind in "iuf" else TEXT) for cells in chosen
        ]

    def selections(self, span: slice) -> Iterator[tuple[Any, str, list[str], slice]]:
        """Yield a connection, a query with the columns c0, c1 and so on, its parameters, and the rows that it gives."""
        from leiju.partitions.parquet import reading

        columns = (cells.astype(object) if cells.dtype == TEXT else cells for cells in self.read(span, self.names))
        with reading(self.files[0]) as (db, _):
            yield db.register("own", {f"c{j}": cells for j, cells in enumerate(columns)}), "FROM own", [], span


class ParquetFiles:
    """One table in several files, which all have the columns of the first."""

    def __init__(self, source: Any) -> None:
        from leiju.partitions.parquet import ParquetSet

        self.table = ParquetSet(source)
        self.files, self.rows = self.table.files, len(self.table)
        self.stored = [
            name for name in self.table.types if not re.fullmatch(r"__(index_level_\d|null_dask_index)__", name)
        ]
        self.names, self.notes = distinct_names(self.stored)

    def _expression(self, name: str, numeric: Sequence[str]) -> str:
        """Whole numbers go as text, as a float would round a long identifier, unless they are known to be amounts."""
        from leiju.partitions.parquet import quoted

        stored = self.stored[self.names.index(name)]
        if (kind := self.table.types[stored]) in _FLOATS or (name in numeric and _WHOLE.fullmatch(kind)):
            kind = kind if kind in _FLOATS else "DOUBLE"
            return f"coalesce({quoted(stored)}::{kind}, 'nan'::{kind})"
        return f"coalesce({quoted(stored)}::VARCHAR, '')"

    def read(self, span: slice, names: Sequence[str], numeric: Sequence[str] = (), picks: Any = None) -> list[Cells]:
        """As for `ArrayFile`."""
        from leiju.partitions.parquet import reading, rows_query

        expressions, pieces = [f"{self._expression(name, numeric)} AS c{j}" for j, name in enumerate(names)], []
        for file, start, stop, first in self.table.pieces(span):
            with _explained(), reading(file) as (db, parameters):
                query = rows_query(expressions, start, stop)
                if picks is not None:
                    db.register("picks", {"row": picks - first})
                    query += " AND file_row_number IN (FROM picks) ORDER BY file_row_number"
                pieces.append(db.execute(query, parameters).fetchnumpy().values())
        return [_as_cells(np.concatenate(column)) for column in zip(*pieces, strict=True)]

    def selections(self, span: slice) -> Iterator[tuple[Any, str, list[str], slice]]:
        """As for `ArrayFile`, with each column in its own type."""
        from leiju.partitions.parquet import quoted, reading, rows_query

        types = self.table.types
        expressions = [f"{quoted(name)}::{types[name]} AS c{j}" for j, name in enumerate(self.stored)]
        for file, start, stop, first in self.table.pieces(span):
            with reading(file) as (db, parameters):
                yield db, rows_query(expressions, start, stop), parameters, slice(first + start, first + stop)


def _as_cells(values: NDArray[Any]) -> Cells:
    return values.astype(TEXT) if values.dtype == object else values


LargeTable = ArrayFile | ParquetFiles


def open_large(source: Any) -> LargeTable:
    """Open a .npy file; or Parquet files, by a file's name, a folder or a pattern."""
    path = Path(source).expanduser() if isinstance(source, str | Path) and source != "-" else None
    with _explained():
        if path is None or (path.is_file() and not _kind_of(path)):
            raise InputError(
                "--memory and --scheduler are for Parquet and .npy files, which can be read in blocks.",
                "--memory 和 --scheduler 只适用于可以分块读取的 Parquet 和 .npy 文件。",
            )
        table = ArrayFile(path) if _kind_of(path) == "npy" else ParquetFiles(path)
    check_size(columns=len(table.names))
    if not table.rows or not table.names:
        raise InputError("The table has no data rows.", "表格中没有数据行。")
    return table
