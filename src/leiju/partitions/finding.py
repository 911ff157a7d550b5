"""Which files a folder or a pattern names."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SUFFIXES = (".parquet", ".parq", ".pq")


def kind_of(path: Path) -> str | None:
    """ "npy", "parquet" or None, by the first bytes. A header such as PAR1,PAR2 is not Parquet's."""
    if not path.is_file():  # Reading from a pipe would use up what was read.
        return None
    with path.open("rb") as file:
        start = file.read(6)
    parquet = start.startswith(b"PAR1") and not start[4:5].isalnum() and start[4:5] not in b",;\t"
    return "npy" if start == b"\x93NUMPY" else "parquet" if parquet else None


def root_of(source: str | os.PathLike[str]) -> Path:
    """The longest start of a path that exists. It is a name, whatever characters it has; the rest is a pattern."""
    path = Path(source).expanduser().absolute()
    return next((each for each in (path, *path.parents) if os.path.exists(each)), path)


def _holds_rows(file: Path) -> bool:
    """Writers leave marks and checksums beside their files, and _metadata is Parquet without rows of its own."""
    if file.suffix.lower() in SUFFIXES:
        return not file.is_dir()
    return file.name[0] != "_" and kind_of(file) == "parquet"


def files_in(folder: Path) -> Iterator[Path]:
    """The Parquet files at any depth, through links too, but for those under a name that starts with . or _."""
    for name in glob.iglob("**", root_dir=folder, recursive=True):
        if not any(part[0] == "_" for part in Path(name).parts) and _holds_rows(folder / name):
            yield folder / name


def _matches(root: Path, pattern: Path) -> Iterator[Path]:
    """A folder that matches stands for its files, as Spark's NAME.parquet does. No wildcard enters _temporary."""
    for name in glob.iglob(str(pattern), root_dir=root, recursive=True):
        folders = Path(name).parts if (is_folder := (root / name).is_dir()) else Path(name).parts[:-1]
        if not any(part[0] == "_" and part not in pattern.parts for part in folders):
            yield from files_in(root / name) if is_folder else filter(_holds_rows, [root / name])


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
    path, root = Path(source).expanduser().absolute(), root_of(source)
    if path.is_file():
        return [path]
    found = set(files_in(path) if path == root else _matches(root, path.relative_to(root)))
    if not found:
        raise FileNotFoundError(f'There is no Parquet file at "{source}".')
    once: dict[Path, Path] = {}  # A link such as "latest" does not repeat its rows.
    for file in sorted(found, key=lambda file: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)), file)):
        once.setdefault(file.resolve(), file)
    return list(once.values())
