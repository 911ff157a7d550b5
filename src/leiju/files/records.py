"""Sources that name their own columns: data frames, arrays, Parquet, JSON and ARFF."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from leiju.files.table import TEXT, Cells, Table, as_text, check_size, distinct_names, pack
from leiju.notes import InputError
from leiju.partitions.kinds import refuse_partitioned


def read_memory(data: Any) -> Table:
    """Read a data frame, a mapping of columns, a list of records or an array."""
    if isinstance(data, Table):
        return data
    refuse_partitioned("A job, unless it is given the files' paths,", data)
    import narwhals as nw

    if nw.dependencies.is_pandas_like_dataframe(data):
        if any(name is not None for name in data.index.names):  # A named index is data, as after a group-by.
            data = data.reset_index(allow_duplicates=True)
        # Only pandas allows repeated names and names that are not text.
        names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in data.columns]
        frame = nw.from_native(data.set_axis([str(j) for j in range(len(names))], axis=1))
        return _table(names, [_series(series) for series in frame.iter_columns()])
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.DataFrame):
        check_size(*frame.shape)
        return _table(frame.columns, [_series(series) for series in frame.iter_columns()])
    if isinstance(data, Mapping):
        return _table([str(name) for name in data], list(data.values()))
    if isinstance(data, Sequence) and data and all(isinstance(row, Mapping) for row in data):
        return _from_records(data)
    array = np.array(data, dtype=object) if isinstance(data, Sequence) else np.asanyarray(data)
    if array.dtype.names:
        return _table(array.dtype.names, [array[name] for name in array.dtype.names])
    if array.ndim not in (1, 2):
        raise InputError(
            f"Expected a path or a table of rows and columns, not {array.ndim}-dimensional {type(data).__name__}.",
            f"需要文件路径或由行和列组成的表格，而不是 {array.ndim} 维的 {type(data).__name__}。",
        )
    columns = [array] if array.ndim == 1 else list(array.T)
    return _table([""] * len(columns), columns)


def read_npy(data: bytes) -> Table:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError) as error:
        raise InputError(f"The .npy file cannot be read: {error}", f"无法读取 .npy 文件：{error}") from None
    return read_memory(array)


def read_parquet(data: bytes) -> Table:
    import duckdb

    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as db:
        path = Path(folder, "table.parquet")  # DuckDB would take the user's own file name as a pattern.
        path.write_bytes(data)
        try:
            source = db.read_parquet(str(path))
            check_size(len(source), len(source.columns))
            # Whole numbers go as text, since a float would round a long identifier in a column with gaps.
            picks = [
                f"#{j + 1}{'' if str(kind) in ('DOUBLE', 'FLOAT') else '::VARCHAR'} AS c{j}"
                for j, kind in enumerate(source.types)
            ]
            return _table(source.columns, list(source.project(", ".join(picks)).fetchnumpy().values()))
        except duckdb.Error as error:
            cause = str(error).replace(str(path), "file").splitlines()[0]
            raise InputError(f"The Parquet file is damaged: {cause}", f"Parquet 文件已损坏：{cause}") from None


def read_json(text: io.TextIOWrapper) -> Table:
    """Read one object a line, or one array of objects. Numbers stay as they were written."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    content, position, records = text.read(), 0, []
    start = re.compile(r"\S")
    try:
        while found := start.search(content, position):
            value, position = decoder.raw_decode(content, found.start())
            records += value if isinstance(value, list) else [value]
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"The JSON cannot be read: {error}", f"无法读取 JSON：{error}") from None
    if not all(isinstance(record, dict) for record in records):
        raise InputError("Each row of a JSON file must be an object.", "JSON 文件的每一行都必须是一个对象。")
    return _from_records(records)


def read_arff(text: io.TextIOWrapper) -> Table:
    """Read Weka's format, in its dense form."""
    lines = (line.strip() for line in text if line.strip() and not line.lstrip().startswith("%"))
    names = []
    for line in lines:
        if line.lower().startswith("@data"):
            break
        if match := re.match(r"""@attribute\s+(?:(['"])(.*?)\1|(\S+))""", line, re.IGNORECASE):
            names.append(match[2] or match[3])
    grid = pack(csv.reader(lines, quotechar="'", escapechar="\\", skipinitialspace=True))
    if grid.shape[1] != len(names) or grid[0, 0].startswith("{"):
        raise InputError(
            "The rows of the ARFF file do not match its attributes; sparse ARFF is not read.",
            "ARFF 文件的数据行与属性不符；不支持稀疏格式的 ARFF。",
        )
    return _table(names, list(grid.T))


def _series(series: Any) -> Any:
    gaps = series.is_null().to_numpy()
    if series.dtype.is_float() or (series.dtype.is_integer() and not gaps.any()):
        return series.to_numpy()
    return [None if gap else value for value, gap in zip(series.to_list(), gaps, strict=True)]


def _from_records(records: Sequence[Mapping[Any, Any]]) -> Table:
    rows = [dict(_flatten(record)) for record in records]
    names = list(dict.fromkeys(name for row in rows for name in row))
    check_size(len(rows), len(names))
    return _table(names, [[row.get(name) for row in rows] for name in names])


def _flatten(record: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", json.dumps(value, default=str) if isinstance(value, bool | list) else value


def _table(names: Sequence[str], columns: Sequence[Any]) -> Table:
    heights = {len(column) for column in columns}
    if len(heights) > 1:
        raise InputError("The columns have different lengths.", "各列的长度不一致。")
    height = max(heights, default=0)
    check_size(height, len(columns))
    distinct, notes = distinct_names(names)
    return Table(distinct, [_cells(column) for column in columns], np.arange(1, height + 1), notes)


def _cells(column: Any) -> Cells:
    if isinstance(column, np.ma.MaskedArray):
        column = column.filled(np.nan) if column.dtype.kind == "f" else column.tolist()
    if isinstance(column, np.ndarray) and (column.dtype.kind in "iuf" or column.dtype == TEXT):
        return np.array(column).ravel()
    # JSON and Python allow half a surrogate pair, which no file can hold.
    return np.array([as_text(value).encode(errors="replace").decode() for value in column], TEXT)
