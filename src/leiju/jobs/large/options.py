"""When a table is read block by block, and how. Nothing heavy is imported here."""

import glob
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leiju.partitions.finding import SUFFIXES


@dataclass(frozen=True, kw_only=True)
class LargeOptions:
    """Settings for Parquet and .npy files that are too large to load.

    Parameters
    ----------
    memory : str
        Read a Parquet or .npy file in blocks that take about this much memory, such as 4GB. Large files get 1GiB.
    scheduler : str
        The address of a running Dask scheduler, whose workers are to read the files. They must see the same paths.
    """

    memory: str | None = None
    scheduler: str | None = None


def is_pattern(source: str | os.PathLike[str]) -> bool:
    """Tell whether a path has wildcards, and is not the name of a file as it stands."""
    return glob.escape(name := os.fspath(source)) != name and not Path(name).expanduser().exists()


def is_large(source: Any, options: LargeOptions) -> bool:
    """Tell whether to read in blocks: when asked to, for several files, and for a file past the limits of a table."""
    if options.memory is not None or options.scheduler is not None:
        return True
    if not isinstance(source, str | os.PathLike) or source == "-":
        return False
    if is_pattern(source):
        name = Path(source).name.lower()
        return name.endswith("*") or any(suffix in name for suffix in SUFFIXES)
    from leiju.files.large import outgrows_memory

    return outgrows_memory(Path(source).expanduser())


def check_format(source: Any, options: LargeOptions, format: str) -> None:
    """Refuse, before any work is done, a format of labels that cannot be written in blocks."""
    if format == "xlsx" and is_large(source, options):
        from leiju.files.large_output import check_streamable

        check_streamable(format)
