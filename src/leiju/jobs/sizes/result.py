"""What `leiju.size_chart` returns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leiju.files.output import WRITERS, Writer, labels_file
from leiju.files.table import TEXT, Table, distinct_names
from leiju.jobs.outcome import Outcome
from leiju.jobs.settings import Format
from leiju.plot.sizes import coverage, people
from leiju.report.page import render


@dataclass(frozen=True, repr=False, eq=False)
class SizeChart(Outcome):
    """Sizes, and who wears which. In Jupyter it shows itself as the report.

    Attributes
    ----------
    labels : ndarray of shape (n,)
        Each person's size, from 0 for the smallest; -1 if none fits, or if a measurement is missing.
    nearest : ndarray of shape (n,)
        The size that comes nearest on the measurements that are known; -1 if none is.
    centres : ndarray of shape (k, measurements)
    summary : dict
        All that the report shows, as in `summary.json`.
    """

    labels: NDArray[np.intp]
    nearest: NDArray[np.intp]
    centres: NDArray[np.float64]
    _notes: NDArray[np.str_]
    _table: Table

    @property
    def k(self) -> int:
        """The number of sizes."""
        return len(self.centres)

    @property
    def names(self) -> list[str]:
        """S, M, L and so on."""
        return [size["label"] for size in self.summary["clusters"]]

    @property
    def fitted(self) -> float:
        """The share of the fully measured people whom a size fits."""
        return self.summary["fitted"]

    @property
    def held_out(self) -> float:
        """The share to expect among people who had no part in making the chart."""
        return self.summary["held_out"]

    def page(self) -> str:
        views = {f"view{i}": people(self.summary, i) for i in range(max(1, min(self.centres.shape[1] - 1, 4)))}
        return render("sizes.html", self.summary, {"coverage": coverage(self.summary), **views}, views=list(views))

    def _files(self, format: Format) -> Mapping[str, Writer]:
        names, sizes = np.array([*self.names, ""], TEXT), self.summary["clusters"]
        added = {"cluster": self.labels, "size": names[self.labels], "nearest_size": names[self.nearest]}
        columns = [
            ("cluster", np.arange(self.k)),
            ("size", names[:-1]),
            ("people", np.array([size["size"] for size in sizes])),
            ("share", np.round([size["share"] for size in sizes], 4)),
        ]
        for j, name in enumerate(self.summary["columns_used"]):
            for key, suffix in (("centre", ""), ("low", "_from"), ("high", "_to")):
                columns.append((name + suffix, np.array([size[key][j] for size in sizes])))
        chart = Table(
            distinct_names([name for name, _ in columns])[0], [cells for _, cells in columns], np.arange(self.k)
        )
        labels = labels_file(self._table, added | {"misfit": self._notes}, format)
        return labels | {f"sizes.{format}": lambda path: WRITERS[format](chart, path)}
