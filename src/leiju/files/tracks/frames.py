"""The times of a data frame as text, without making a Python object of each."""

from typing import Any

import narwhals as nw
import numpy as np

from leiju.files.table import TEXT, Cells


def with_times_as_text(source: Any) -> Any:
    """Return a frame with columns of moments as a mapping of columns, and anything else as it is."""
    if nw.dependencies.is_pandas_like_dataframe(source):
        if source.index.dtype.kind == "M" or any(name is not None for name in source.index.names):
            source = source.reset_index(allow_duplicates=True)
        if source.columns.has_duplicates:
            return source
    frame = nw.from_native(source, pass_through=True)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if not isinstance(frame, nw.DataFrame) or nw.Datetime not in frame.schema.dtypes():
        return source
    return {series.name: _column(series) for series in frame.iter_columns()}


def _column(series: Any) -> Any:
    if series.dtype != nw.Datetime:
        plain = series.dtype.is_float() or (series.dtype.is_integer() and not series.null_count())
        return series.to_numpy() if plain else np.where(series.is_null(), None, series.to_numpy())
    if series.dtype.time_zone is None:
        return _moments(series).astype(TEXT)
    local = _moments(series.dt.replace_time_zone(None))
    ahead = (local - _moments(series.dt.convert_time_zone("UTC").dt.replace_time_zone(None))) / np.timedelta64(1, "m")
    minutes, positions = np.unique(np.nan_to_num(ahead).astype(int), return_inverse=True)
    zones: Cells = np.array([f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in minutes], TEXT)
    return np.strings.add(local.astype(TEXT), zones[positions])


def _moments(series: Any) -> Cells:
    return series.to_numpy().astype("datetime64[ms]")
