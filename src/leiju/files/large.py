"""Parquet data sets and .npy files as tables that are read a run of rows at a time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import numpy as np

from leiju.files.table import MAX_BYTES, MAX_CELLS, TEXT, Cells, check_size, distinct_names
from leiju.notes import InputError
from leiju.partitions.finding import files_in, kind_of, root_of

if TYPE_CHECKING:  # DuckDB is loaded only for a table that needs it.
    from leiju.partitions.parquet import Piece

_FLOATS = {"DOUBLE", "FLOAT"}
_NUMBER = re.compile(r"U?(TINY|SMALL|BIG)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)")
_LONG_WHOLE = {"BIGINT", "UBIGINT"}
_MOMENTS = ("DATE", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP", "TIMESTAMP_NS")
_NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"


@contextmanager
def _explained() -> Iterator[None]:
    """Turn what goes wrong in reading into a message."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, OSError, EOFError) as error:
        raise InputError(str(error), f"无法读取文件：{error}") from None


def outgrows_memory(path: Path) -> bool:
    """Tell whether a path is a folder of Parquet files, or a Parquet or .npy file past the limits of a table."""
    try:
        if path.is_dir():
            return next(files_in(path), None) is not None
        if not kind_of(path):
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

    def selections(self, span: slice, alike: bool) -> Iterator[tuple[Any, str, list[str], slice]]:
        """Yield a connection, a query with the columns c0, c1 and so on, its parameters, and the rows that it gives.

        With `alike`, each column has one type in all of them.
        """
        from leiju.partitions.parquet import reading

        columns = (cells.astype(object) if cells.dtype == TEXT else cells for cells in self.read(span, self.names))
        with reading(self.files[0]) as (db, _):
            yield db.register("own", {f"c{j}": cells for j, cells in enumerate(columns)}), "FROM own", [], span


def _folder_cells(file: Path, root: Path) -> dict[str, str | None]:
    """The cells that folders such as year=2020 give to all rows of a file."""
    found = (re.fullmatch(r"([^=]+)=(.*)", folder) for folder in file.relative_to(root).parts[:-1])
    return {unquote(pair[1]): None if pair[2] == _NULL_FOLDER else unquote(pair[2]) for pair in found if pair}


def _literal(cell: str | None) -> str:
    return "NULL::VARCHAR" if cell is None else f"decode(unhex('{cell.encode(errors='replace').hex()}'))"


class ParquetFiles:
    """Every file has every column. `types` has, for each, one that holds its cells in all files."""

    def __init__(self, source: Path) -> None:
        from leiju.partitions.parquet import ParquetSet

        self.table, self.root = ParquetSet(source), root_of(source)
        self.files, self.rows = self.table.files, len(self.table)
        self.types = {name: self._common_type(name) for name in self.table.names}
        in_folders = (name for file in self.files for name in _folder_cells(file, self.root))
        self.types |= {name: "VARCHAR" for name in in_folders if name not in self.table.names}
        self.stored = list(self.types)
        self.names, self.notes = distinct_names(self.stored)

    def _common_type(self, name: str) -> str:
        """Writers choose types file by file: pandas makes floats of whole numbers wherever it meets a gap."""
        from leiju.partitions.parquet import reading

        if len(kinds := self.table.kinds(name)) == 1:
            return kinds[0]
        if kinds and set(kinds) <= set(_MOMENTS):
            return max(kinds, key=_MOMENTS.index)
        if not kinds or not all(map(_NUMBER.fullmatch, kinds)):
            return "VARCHAR"
        if _FLOATS & set(kinds):
            return "DOUBLE" if self._fits_a_float(name) else "VARCHAR"
        with reading(self.files[0]) as (db, _):
            union = " UNION ALL ".join(f"SELECT NULL::{kind}" for kind in kinds)
            return db.execute(f"DESCRIBE {union}").fetchall()[0][1].replace("HUGEINT", "DECIMAL(38,0)")

    def _fits_a_float(self, name: str) -> bool:
        from leiju.partitions.parquet import reading

        for piece in self.table.pieces(slice(0, self.rows)):
            if (kind := piece.types[name]) in _LONG_WHOLE or kind.startswith("DECIMAL"):
                query = f"FROM ({piece.query([piece.column(name)])}) WHERE abs(c0::DOUBLE) >= {2**53} LIMIT 1"
                with reading(piece.file) as (db, parameters):
                    if db.execute(query, parameters).fetchall():
                        return False
        return True

    def _column(self, piece: "Piece", stored: str) -> str:
        if stored in piece.types:
            return piece.column(stored)
        return _literal(_folder_cells(piece.file, self.root).get(stored))

    def _cells(self, piece: "Piece", name: str, numeric: Sequence[str]) -> str:
        """Whole numbers go as text, as a float would round a long identifier, unless they are known to be amounts."""
        stored = self.stored[self.names.index(name)]
        if (kind := self.types[stored]) in _FLOATS or (name in numeric and _NUMBER.fullmatch(kind)):
            kind = kind if kind in _FLOATS else "DOUBLE"
            return f"coalesce({self._column(piece, stored)}::{kind}, 'nan'::{kind})"
        return f"coalesce({self._column(piece, stored)}::VARCHAR, '')"

    def read(self, span: slice, names: Sequence[str], numeric: Sequence[str] = (), picks: Any = None) -> list[Cells]:
        """As for `ArrayFile`."""
        from leiju.partitions.parquet import reading

        pieces = []
        for piece in self.table.pieces(span):
            query = piece.query([self._cells(piece, name, numeric) for name in names])
            with _explained(), reading(piece.file) as (db, parameters):
                if picks is not None:
                    db.register("picks", {"row": picks - piece.first})
                    query += " AND file_row_number IN (FROM picks) ORDER BY file_row_number"
                pieces.append(db.execute(query, parameters).fetchnumpy().values())
        columns = (np.concatenate(column) for column in zip(*pieces, strict=True))
        return [values.astype(TEXT) if values.dtype == object else values for values in columns]

    def selections(self, span: slice, alike: bool) -> Iterator[tuple[Any, str, list[str], slice]]:
        """As for `ArrayFile`. Otherwise each cell keeps the type that it has in its file."""
        from leiju.partitions.parquet import reading

        for piece in self.table.pieces(span):
            picks = [self._column(piece, name) + f"::{kind}" * alike for name, kind in self.types.items()]
            with reading(piece.file) as (db, parameters):
                yield db, piece.query(picks), parameters, slice(piece.first + piece.start, piece.first + piece.stop)


LargeTable = ArrayFile | ParquetFiles


def open_large(source: Any) -> LargeTable:
    """Open a .npy file; or Parquet files, by a file's name, a folder or a pattern."""
    path = Path(source).expanduser() if isinstance(source, str | Path) and source != "-" else None
    with _explained():
        if path is None or (path.is_file() and not kind_of(path)):
            raise InputError(
                "--memory and --scheduler are for Parquet and .npy files, which can be read in blocks.",
                "--memory 和 --scheduler 只适用于可以分块读取的 Parquet 和 .npy 文件。",
            )
        table = ArrayFile(path) if kind_of(path) == "npy" else ParquetFiles(path)
    check_size(columns=len(table.names))
    if not table.rows or not table.names:
        raise InputError("The table has no data rows.", "表格中没有数据行。")
    return table
