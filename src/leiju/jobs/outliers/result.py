"""What `leiju.find_outliers` returns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leiju.files.output import Writer, labels_file
from leiju.files.table import Cells, Table
from leiju.jobs.outcome import Outcome
from leiju.jobs.settings import Format
from leiju.plot.outliers import ranking, spots
from leiju.report.page import render

ADDED_COLUMNS = ("cluster", "outlier", "outlier_score", "outlier_rank", "outlier_reasons")


@dataclass(frozen=True, repr=False, eq=False)
class Outliers(Outcome):
    """How unusual each row of a table is. In Jupyter it shows itself as the report.

    Attributes
    ----------
    scores : ndarray of shape (n,)
        The higher, the more unusual; above 1 a row stands out from the rest. 0 for a row with no values.
    ranks : ndarray of shape (n,)
        From 1 for the most unusual row.
    outliers : ndarray of bool, of shape (n,)
        Whether each row is flagged.
    reasons : ndarray of str, of shape (n,)
        The columns that make a row odd, with its values and the usual ones. Given for the flagged rows and the top 100.
    summary : dict
        All that the report shows, as in `summary.json`.
    """

    scores: NDArray[np.float64]
    ranks: NDArray[np.intp]
    outliers: NDArray[np.bool_]
    reasons: Cells
    _table: Table

    def page(self) -> str:
        return render("outliers.html", self.summary, {"ranking": ranking(self.summary), "spots": spots(self.summary)})

    def _files(self, format: Format) -> Mapping[str, Writer]:
        flags, table = self.outliers.astype(np.intp), self._table
        added = dict(zip(ADDED_COLUMNS, [-flags, flags, self.scores.round(6), self.ranks, self.reasons], strict=True))
        rows = np.flatnonzero(flags)[self.ranks[self.outliers].argsort()]
        flagged = Table(table.names, [cells[rows] for cells in table.cells], table.lines[rows])
        more = {"row": flagged.lines} | {name: added[name][rows] for name in ADDED_COLUMNS[2:]}
        (write,) = labels_file(flagged, more, format).values()
        return labels_file(table, added, format) | {f"outliers.{format}": write}
