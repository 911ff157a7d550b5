"""Write the labels file of a large table, a few blocks at a time."""

import glob
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import duckdb
import numpy as np

from leiju.files.large import LargeTable
from leiju.files.output import defuse, labelled_names, write_csv
from leiju.files.table import TEXT, Cells, Table
from leiju.notes import InputError
from leiju.partitions.blocks import in_waves
from leiju.partitions.parquet import quoted, reading

Added = Callable[[slice], Mapping[str, Cells]]
"""Gives a job's columns for a run of rows."""

_OPTIONS = {"csv": "FORMAT csv, HEADER false, NEW_LINE '\\r\\n'", "parquet": "FORMAT parquet, COMPRESSION uncompressed"}
_SUSPECT = r"^([\t\r]|[\s\p{Z}\v\x1c-\x1f\x85]*[=@+\-＝＠＋－])"


def _literal(path: Path) -> str:
    return "'" + str(path.absolute()).replace("'", "''") + "'"


def _for_spreadsheets(db: duckdb.DuckDBPyConnection, column: str) -> None:
    """Change the cells of the table `block` that a spreadsheet would run. Few are even suspect."""
    found = db.execute(f"SELECT DISTINCT {column} FROM block WHERE regexp_matches({column}, $1)", [_SUSPECT]).fetchall()
    if cells := [cell for (cell,) in found]:
        db.register("changes", {"old": np.array(cells, object), "new": np.array(defuse(cells), object)})
        db.execute(
            f"UPDATE block SET {column} = changes.new::VARCHAR FROM changes WHERE {column} = changes.old::VARCHAR"
        )


def _write_block(table: LargeTable, added: Added, format: str, folder: Path, span: slice) -> list[Path]:
    paths = []
    for db, query, parameters, rows in table.selections(span, alike=format == "parquet"):
        columns = {f"a{j}": c.astype(object) if c.dtype == TEXT else c for j, c in enumerate(added(rows).values())}
        picks = [f"nullif({name}::VARCHAR, '') AS {name}" if c.dtype == object else name for name, c in columns.items()]
        db.register("added", columns)
        joined = f"SELECT given.*, {', '.join(picks)} FROM ({query}) AS given POSITIONAL JOIN added"
        db.execute(f"CREATE TABLE block AS {joined}", parameters)
        for name, kind, *_ in db.execute("DESCRIBE block").fetchall():
            if kind.startswith("ENUM"):  # DuckDB's guess at a column of NumPy objects.
                db.execute(f"ALTER TABLE block ALTER {name} TYPE VARCHAR")
            if format == "csv" and kind.startswith(("VARCHAR", "ENUM")):
                _for_spreadsheets(db, name)
        paths.append(folder / f"{rows.start:020}")
        db.execute(f"COPY block TO {_literal(paths[-1])} ({_OPTIONS[format]})")
    return paths


def check_streamable(format: str) -> None:
    if format not in _OPTIONS:
        raise InputError(
            "The labels of a large table are written as csv or parquet (--format).",
            "大型表格的标签只能写成 csv 或 parquet（--format）。",
        )


def write_labels(table: LargeTable, added: Added, spans: Sequence[slice], format: str, path: Path) -> None:
    """Write every row of the table with the added columns. Parquet keeps each column's type."""
    check_streamable(format)
    names = labelled_names(table.names, more := list(added(slice(0, 1))))
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        waves = in_waves(partial(_write_block, table, added, format, Path(folder)), spans)
        parts = (part for wave in waves for written in wave for part in written)
        try:
            if format == "csv":
                write_csv(Table(names, [], np.empty(0, np.intp)), path)
                with path.open("ab") as file:
                    for part in parts:
                        with part.open("rb") as block:
                            shutil.copyfileobj(block, file)
                        part.unlink()
            else:
                own = [*(f"c{j}" for j in range(len(table.names))), *(f"a{j}" for j in range(len(more)))]
                _join_parquet(
                    list(parts), [f"{old} AS {quoted(new)}" for old, new in zip(own, names, strict=True)], path
                )
        except InputError:
            raise
        except ValueError as error:  # DuckDB's errors, of which a full disk is the likeliest.
            raise OSError(str(error)) from None


def _join_parquet(parts: list[Path], picks: list[str], path: Path) -> None:
    with reading(path) as (db, _):
        files = "[" + ", ".join(_literal(Path(glob.escape(str(part.absolute())))) for part in parts) + "]"
        query = f"SELECT {', '.join(picks)} FROM read_parquet({files}, hive_partitioning = false)"
        db.execute(f"COPY ({query}) TO {_literal(path)} (FORMAT parquet)")
