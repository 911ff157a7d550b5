"""What `leiju.cluster` returns."""

import html
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from leiju.columns import fold
from leiju.features.preparation import Preparation
from leiju.files.output import WRITERS, file_names, write_folder
from leiju.files.table import TEXT, Table, distinct_names
from leiju.notes import InputError
from leiju.report.page import render

ADDED_COLUMNS = ("cluster", "cluster_name", "confidence", "outlier")


def is_added(name: str) -> bool:
    """Tell whether a column has a name that the labels file uses for its own."""
    return name in ADDED_COLUMNS or re.fullmatch(r"membership_\d+", name) is not None


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """The segments of a table. In Jupyter it shows itself as the report.

    Attributes
    ----------
    labels : ndarray of shape (n,)
        Each data row's segment, from 0 for the largest; -1 for a row that could not be placed.
    confidence : ndarray of shape (n,)
        0 on the border with another segment, and 1 as far from it as the segment's centre. Not a probability.
    outliers : ndarray of bool, of shape (n,)
        Whether each row lies far from the rest of its segment.
    memberships : ndarray of shape (n, k), or None
        For a soft method, the part of each row that belongs to each segment.
    summary : dict
        All that the report shows, as in `summary.json`.
    preparation : Preparation
        How the columns were turned into features.
    """

    labels: NDArray[np.intp]
    confidence: NDArray[np.float64]
    outliers: NDArray[np.bool_]
    memberships: NDArray[np.float64] | None
    summary: dict[str, Any]
    preparation: Preparation
    _table: Table
    _source: Path | None

    @property
    def k(self) -> int:
        """The number of segments."""
        return self.summary["k"]

    @property
    def verdict(self) -> Literal["clear", "weak", "none"]:
        """How far the segments stand apart; "none" if one structureless cloud would do as well."""
        return self.summary["verdict"]

    @property
    def names(self) -> list[str]:
        """A generated name for each segment."""
        return [cluster["name"] for cluster in self.summary["clusters"]]

    def save(self, folder: str | os.PathLike[str], format: Literal["csv", "xlsx", "parquet"] = "csv") -> list[Path]:
        """Write the labels, `summary.json` and `report.html`, and return their paths.

        The files are written whole or not at all. They replace those of an earlier run, but never the input.
        """
        if format not in WRITERS:
            raise InputError("The format must be csv, xlsx or parquet.", "格式只能是 csv、xlsx 或 parquet。")
        writers = (
            lambda path: WRITERS[format](self._labelled(), path),
            lambda path: path.write_bytes(self._json().encode(errors="replace")),
            lambda path: path.write_bytes(render(self.summary).encode(errors="replace")),
        )
        folder = Path(folder).expanduser()
        write_folder(folder, dict(zip(file_names(format), writers, strict=True)), self._source)
        return [folder / name for name in file_names(format)]

    def _labelled(self) -> Table:
        """Return the table with our columns added. Columns of the input with the same names give way."""
        own = [f"{name}_input" if is_added(fold(name)) else name for name in self._table.names]
        names = np.array([*self.names, ""], TEXT)[self.labels]
        added = [self.labels, names, self.confidence.round(3), self.outliers.astype(np.intp)]
        parts = [] if self.memberships is None else list(self.memberships.T.round(4))
        header = distinct_names([*own, *ADDED_COLUMNS, *(f"membership_{i}" for i in range(len(parts)))])[0]
        return Table(header, [*self._table.cells, *added, *parts], self._table.lines)

    def _json(self) -> str:
        """Indent everything but the map's thousands of points."""
        text = json.dumps(self.summary | {"map": None}, ensure_ascii=False, indent=2)
        return (
            text.replace('\n  "map": null', f'\n  "map": {json.dumps(self.summary["map"], ensure_ascii=False)}') + "\n"
        )

    def __repr__(self) -> str:
        lines = [f"{c['cluster']:>3} {c['size']:>9,}  {c['name']}" for c in self.summary["clusters"]]
        return "\n".join([self.summary["headline"][0], *lines])

    def _repr_html_(self) -> str:
        page = html.escape(render(self.summary))
        return (
            f'<iframe sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0" srcdoc="{page}"></iframe>'
        )
