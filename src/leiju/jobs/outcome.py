"""What every job returns: a summary and a report, which can be saved and which show themselves in Jupyter."""

import html
import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from leiju.files.output import WRITERS, Writer, write_folder
from leiju.jobs.settings import Format
from leiju.notes import InputError


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Outcome(ABC):
    """A job's result. `summary` holds all that the report shows, and `sources` the files that were read."""

    summary: dict[str, Any]
    sources: Sequence[Path] = field(default=())

    @abstractmethod
    def page(self) -> str:
        """Return the report as HTML."""

    @abstractmethod
    def _files(self, format: Format) -> Mapping[str, Writer]:
        """Return a writer for each file of the job's own, by its name."""

    def save(self, folder: str | os.PathLike[str], format: Format = "csv") -> list[Path]:
        """Write the job's files, `summary.json` and `report.html` last, and return their paths.

        The files are written whole or not at all. They replace those of an earlier run, but never the input.
        """
        if format not in WRITERS:
            raise InputError("The format must be csv, xlsx or parquet.", "格式只能是 csv、xlsx 或 parquet。")
        writers = {
            **self._files(format),
            "summary.json": lambda path: path.write_bytes(self._json().encode(errors="replace")),
            "report.html": lambda path: path.write_bytes(self.page().encode(errors="replace")),
        }
        folder = Path(folder).expanduser()
        write_folder(folder, writers, self.sources)
        return [folder / name for name in writers]

    def _json(self) -> str:
        """Indent everything but the thousands of points of a map. The first key marks the folder as a job's."""
        parts = [
            f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False, indent=None if key == 'map' else 2)}"
            for key, value in ({"leiju": version("leiju")} | self.summary).items()
        ]
        return "{\n  " + ",\n".join(parts).replace("\n", "\n  ") + "\n}\n"

    def __repr__(self) -> str:
        lines = [f"{c['cluster']:>3} {c['size']:>9,}  {c['name']}" for c in self.summary.get("clusters", ())]
        return "\n".join([self.summary["headline"][0], *lines])

    def _repr_html_(self) -> str:
        page = html.escape(self.page())
        return (
            f'<iframe sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0" srcdoc="{page}"></iframe>'
        )


def paths_among(*inputs: object) -> list[Path]:
    """Return the inputs that are files, as opposed to tables in memory or standard input."""
    return [Path(x).expanduser().absolute() for x in inputs if isinstance(x, str | os.PathLike) and x != "-"]


def as_plain(value: Any) -> Any:
    """Turn NumPy's types into JSON's, with None for NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: as_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
