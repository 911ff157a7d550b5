"""Parquet files as one table, of which any run of rows can be read."""

import glob
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np
from numpy.typing import NDArray

from leiju.partitions.finding import find_files

_NO_TYPE = '"NULL"'  # Of a column in which its writer saw only nulls.
_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)|BOOLEAN")
_UNNAMED_INDEX = re.compile(r"__(index_level_\d+|null_dask_index)__")
_OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_READ = "read_parquet($1, hive_partitioning = false)"


def quoted(name: str) -> str:
    """A column's name in SQL."""
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def reading(file: Path, threads: int = 1) -> Iterator[tuple[duckdb.DuckDBPyConnection, list[str]]]:
    """A connection, and the parameters that name the file in a query: DuckDB would take the name as a pattern."""
    with _naming(file) as name, duckdb.connect(config=_OFFLINE | {"threads": threads}) as db:
        db.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
        db.execute("SET disable_parquet_prefetching = true")  # Or every read would load a whole row group.
        yield db, name


@contextmanager
def _naming(file: Path) -> Iterator[list[str]]:
    try:
        yield [glob.escape(str(file))]
    except duckdb.Error as error:
        raise ValueError(f'Cannot read "{file.name}" as Parquet: {str(error).splitlines()[0]}') from None


class Piece(NamedTuple):
    """A run of one file's rows. `first` is the number of the file's first row among all."""

    file: Path
    types: dict[str, str]
    start: int
    stop: int
    first: int

    def column(self, name: str) -> str:
        """A column in `query`. None goes by its own name, which could hide DuckDB's file_row_number."""
        return f"s{list(self.types).index(name)}"

    def query(self, expressions: Sequence[str]) -> str:
        """SQL for these rows, as the columns c0, c1 and so on. DuckDB skips the row groups outside them."""
        picks = ", ".join(f"{expression} AS c{j}" for j, expression in enumerate(expressions))
        stored = ", ".join(f"s{j}" for j in range(len(self.types)))
        within = f"file_row_number >= {self.start} AND file_row_number < {self.stop}"
        return f"SELECT {picks} FROM {_READ} AS stored({stored}) WHERE {within}"


class ParquetSet:
    """`types` has, for each file, DuckDB's type of each column. Files may differ in these, and in the columns' order.

    `names` are the columns of any file that has rows, and `index` those of them that pandas wrote for its index.
    """

    def __init__(self, source: Any) -> None:
        self.files, sizes = find_files(source), []
        self.types: list[dict[str, str]] = []
        seen: dict[Any, dict[str, str]] = {}  # Files alike share one, so that the set is small to send.
        with reading(self.files[0]) as (db, _):  # Connecting takes longer than looking at a file.
            for file in self.files:
                with _naming(file) as name:
                    types = tuple(row[:2] for row in db.execute(f"DESCRIBE FROM {_READ}", name).fetchall())
                    sizes.append(db.execute("SELECT num_rows FROM parquet_file_metadata($1)", name).fetchall()[0][0])
                self.types.append(seen.setdefault(types, dict(types)))
        self.starts = np.append(0, np.cumsum(sizes))
        self.filled: list[int] = np.flatnonzero(sizes).tolist() or [0]
        names = dict.fromkeys(name for number in self.filled for name in self.types[number])
        self.names = [name for name in names if not _UNNAMED_INDEX.fullmatch(name)]
        with reading(self.files[self.filled[0]]) as (db, name):
            query = "SELECT decode(value) FROM parquet_kv_metadata($1) WHERE key = 'pandas'"
            notes = db.execute(query, name).fetchall()
        self.index = [column for (note,) in notes for column in json.loads(note).get("index_columns", [])]

    def __len__(self) -> int:
        return int(self.starts[-1])

    def kinds(self, name: str) -> list[str]:
        """The types that a column has in the files, which all must have it. Nulls alone have none."""
        if lacking := [number for number in self.filled if name not in self.types[number]]:
            having = next(number for number in self.filled if name in self.types[number])
            one, other = (os.path.relpath(self.files[n], os.path.commonpath(self.files)) for n in (having, lacking[0]))
            raise ValueError(f'The files are not one table: "{one}" has the column "{name}", and "{other}" does not.')
        return sorted({self.types[number][name] for number in self.filled} - {_NO_TYPE})

    def pieces(self, span: slice) -> Iterator[Piece]:
        """The parts of the files that hold a run of rows."""
        for number in range(self.starts.searchsorted(span.start, "right") - 1, self.starts.searchsorted(span.stop)):
            first, last = self.starts[number : number + 2].tolist()
            if first < last:
                start, stop = max(span.start, first) - first, min(span.stop, last) - first
                yield Piece(self.files[number], self.types[number], start, stop, first)


class ParquetRows:
    """Columns of numbers as a matrix that can be sliced. A null is NaN."""

    def __init__(self, table: ParquetSet, columns: Sequence[str] | None) -> None:
        wanted = [columns] if isinstance(columns, str) else columns
        self.table = table
        self.names = [name for name in table.names if name not in table.index] if wanted is None else list(wanted)
        if not self.names:
            raise ValueError("There are no columns to read.")
        kinds: set[str] = set()
        for name in self.names:
            if name not in table.names:
                raise ValueError(f"There is no column {name!r}. The files have: {', '.join(table.names)}.")
            kinds.update(table.kinds(name))
            if other := sorted(kind for kind in kinds if not _NUMERIC.fullmatch(kind)):
                raise ValueError(
                    f"Column {name!r} holds {other[0]}, not numbers. Choose the columns with "
                    "leiju.stream(..., columns=[...])."
                )
        self.shape, self.dtype = (len(table), len(self.names)), np.dtype("f4" if kinds == {"FLOAT"} else "f8")

    def __getitem__(self, span: slice) -> NDArray[Any]:
        kind = "FLOAT" if self.dtype == np.float32 else "DOUBLE"
        block, first = np.empty((span.stop - span.start, len(self.names)), self.dtype), 0
        for piece in self.table.pieces(span):
            picks = [f"coalesce({piece.column(name)}::{kind}, 'nan'::{kind})" for name in self.names]
            with reading(piece.file) as (db, name):
                columns = db.execute(piece.query(picks), name).fetchnumpy()
            np.stack(list(columns.values()), axis=1, out=block[first : (first := first + piece.stop - piece.start)])
        return block
