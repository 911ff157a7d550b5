"""Parquet files as one table, of which any run of rows can be read."""

import glob
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)|BOOLEAN")
_OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_READ = "read_parquet($1, hive_partitioning = false)"


def find_files(source: Any) -> list[Path]:
    """The files that a path, a folder, a pattern or a list of them names. Numbers in names sort by their value."""
    if hasattr(source, "files"):  # A PyArrow data set.
        local = type(source.filesystem).__name__ == "LocalFileSystem"
        if not local or getattr(source, "_scan_options", {}).get("filter") is not None:
            raise ValueError("A PyArrow data set can be streamed only if it is of local files and has no filter.")
        source = source.files
    if not isinstance(source, str | os.PathLike):
        if not isinstance(source, list | tuple) or not source or not isinstance(source[0], str | os.PathLike):
            raise TypeError(f"Expected an array, a path or a list of paths, not {type(source).__name__}.")
        return [file for each in source for file in find_files(each)]
    path = Path(source).expanduser().absolute()
    if path.is_dir():
        found = [f for f in path.rglob("*") if not any(p[0] in "._" for p in f.relative_to(path).parts)]
        found = [file for file in found if file.suffix.lower() in (".parquet", ".parq", ".pq", "")]
    else:
        found = [path] if path.exists() else [Path(name) for name in glob.glob(str(path), recursive=True)]
    if not (found := [file for file in found if file.is_file()]):
        raise FileNotFoundError(f'There is no Parquet file at "{source}".')
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


def quoted(name: str) -> str:
    """A column's name in SQL."""
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def reading(file: Path, threads: int = 1) -> Iterator[tuple[duckdb.DuckDBPyConnection, list[str]]]:
    """A connection, and the parameters that name the file in a query: DuckDB would take the name as a pattern."""
    try:
        with duckdb.connect(config=_OFFLINE | {"threads": threads}) as db:
            db.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
            db.execute("SET disable_parquet_prefetching = true")  # Or every read would load a whole row group.
            yield db, [glob.escape(str(file))]
    except duckdb.Error as error:
        raise ValueError(f'Cannot read "{file.name}" as Parquet: {str(error).splitlines()[0]}') from None


class ParquetSet:
    """`types` has DuckDB's type for each column of the first file. The others must have those that are read."""

    def __init__(self, source: Any) -> None:
        self.files, sizes = find_files(source), []
        with reading(self.files[0]) as (db, name):
            self.types: dict[str, str] = {r[0]: r[1] for r in db.execute(f"DESCRIBE FROM {_READ}", name).fetchall()}
            notes = db.execute(
                "SELECT decode(value) FROM parquet_kv_metadata($1) WHERE key = 'pandas'", name
            ).fetchall()
        self.index = [column for (note,) in notes for column in json.loads(note).get("index_columns", [])]
        for file in self.files:
            with reading(file) as (db, name):
                sizes.append(db.execute("SELECT num_rows FROM parquet_file_metadata($1)", name).fetchall()[0][0])
        self.starts = np.append(0, np.cumsum(sizes))

    def __len__(self) -> int:
        return int(self.starts[-1])

    def pieces(self, span: slice) -> Iterator[tuple[Path, int, int, int]]:
        """The files that hold a run of rows, each with where the run starts and stops in it, and its own first row."""
        for number in range(self.starts.searchsorted(span.start, "right") - 1, self.starts.searchsorted(span.stop)):
            first, last = self.starts[number : number + 2].tolist()
            if first < last:
                yield self.files[number], max(span.start, first) - first, min(span.stop, last) - first, first


def rows_query(expressions: Sequence[str], start: int, stop: int) -> str:
    """SQL for a run of one file's rows. DuckDB skips the row groups outside it."""
    return f"SELECT {', '.join(expressions)} FROM {_READ} WHERE file_row_number >= {start} AND file_row_number < {stop}"


class ParquetRows:
    """Columns of numbers as a matrix that can be sliced. A null is NaN."""

    def __init__(self, table: ParquetSet, columns: Sequence[str] | None) -> None:
        wanted = [columns] if isinstance(columns, str) else columns
        self.table = table
        self.names = [name for name in table.types if name not in table.index] if wanted is None else list(wanted)
        if not self.names:
            raise ValueError("There are no columns to read.")
        for name in self.names:
            if name not in table.types:
                raise ValueError(f"There is no column {name!r}. The files have: {', '.join(table.types)}.")
            if not _NUMERIC.fullmatch(table.types[name]):
                raise ValueError(
                    f"Column {name!r} holds {table.types[name]}, not numbers. Choose the columns with "
                    "leiju.stream(..., columns=[...])."
                )
        single = all(table.types[name] == "FLOAT" for name in self.names)
        self.shape, self.dtype = (len(table), len(self.names)), np.dtype(np.float32 if single else np.float64)

    def __getitem__(self, span: slice) -> NDArray[Any]:
        kind = "FLOAT" if self.dtype == np.float32 else "DOUBLE"
        picks = [f"coalesce({quoted(name)}::{kind}, 'nan'::{kind}) AS c{j}" for j, name in enumerate(self.names)]
        block, first = np.empty((span.stop - span.start, len(picks)), self.dtype), 0
        for file, start, stop, _ in self.table.pieces(span):
            with reading(file) as (db, name):
                columns = db.execute(rows_query(picks, start, stop), name).fetchnumpy()
            np.stack(list(columns.values()), axis=1, out=block[first : (first := first + stop - start)])
        return block
