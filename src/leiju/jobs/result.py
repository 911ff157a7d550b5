"""What `leiju.cluster` returns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from leiju.features.preparation import Preparation
from leiju.files.output import Writer, labels_file
from leiju.files.table import TEXT, Cells, Table
from leiju.jobs.assigning.model import TableModel
from leiju.jobs.model import MODEL_FILE
from leiju.jobs.outcome import Outcome
from leiju.jobs.settings import Format
from leiju.report.segments import cluster_page

ADDED_COLUMNS = ("cluster", "cluster_name", "confidence", "outlier")


def is_added(name: str) -> bool:
    """Tell whether a column has a name that the labels file uses for its own."""
    return name in ADDED_COLUMNS or re.fullmatch(r"membership_\d+|point_kind", name) is not None


def added_columns(
    names: list[str], labels: Cells, confidence: Cells, outliers: Cells, memberships: Cells | None
) -> dict[str, Cells]:
    """Return the columns that the labels file adds to some rows."""
    columns = [labels, np.array([*names, ""], TEXT)[labels], confidence.round(3), outliers.astype(np.intp)]
    parts = [] if memberships is None else list(memberships.T.round(4))
    return dict(zip(ADDED_COLUMNS, columns, strict=True)) | {f"membership_{i}": p for i, p in enumerate(parts)}


@dataclass(frozen=True, repr=False, eq=False)
class Labelled(Outcome):
    """A table whose rows have been given segments."""

    labels: NDArray[np.intp]
    confidence: NDArray[np.float64]
    outliers: NDArray[np.bool_]
    memberships: NDArray[np.float64] | None
    _table: Table
    _more: Mapping[str, Cells] = field(default_factory=dict, kw_only=True)

    @property
    def k(self) -> int:
        """The number of segments."""
        return self.summary["k"]

    @property
    def names(self) -> list[str]:
        """A generated name for each segment."""
        return [cluster["name"] for cluster in self.summary["clusters"]]

    def _files(self, format: Format) -> Mapping[str, Writer]:
        added = added_columns(self.names, self.labels, self.confidence, self.outliers, self.memberships)
        return labels_file(self._table, added | dict(self._more), format)


@dataclass(frozen=True, repr=False, eq=False)
class Result(Labelled):
    """The segments of a table. In Jupyter it shows itself as the report.

    Attributes
    ----------
    labels : ndarray of shape (n,)
        Each data row's segment, from 0 for the largest; -1 for noise, and for a row that could not be placed.
    confidence : ndarray of shape (n,)
        0 on the border with another segment, and 1 far from any. Not a probability.
    outliers : ndarray of bool, of shape (n,)
        Whether each row lies far from the rest of its segment.
    memberships : ndarray of shape (n, k), or None
        For a soft method, the part of each row that belongs to each segment.
    summary : dict
        All that the report shows, as in `summary.json`.
    model : TableModel
        What labels new rows, as saved in `model.leiju`.
    """

    model: TableModel

    @property
    def preparation(self) -> Preparation:
        """How the columns were turned into features."""
        return self.model.preparation

    @property
    def verdict(self) -> Literal["clear", "weak", "none"]:
        """How far the segments stand apart; "none" if one structureless cloud would do as well."""
        return self.summary["verdict"]

    def page(self) -> str:
        return cluster_page(self.summary)

    def _files(self, format: Format) -> Mapping[str, Writer]:
        return {**super()._files(format), MODEL_FILE: self.model.write}
