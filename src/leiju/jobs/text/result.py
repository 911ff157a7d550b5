"""What `leiju.cluster_text` returns, and what a saved model returns for new texts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from leiju.files.output import Writer, labels_file
from leiju.files.table import TEXT, Table
from leiju.jobs.model import MODEL_FILE
from leiju.jobs.outcome import Outcome
from leiju.jobs.settings import Format
from leiju.jobs.text.model import TextModel
from leiju.report.topics import MISCELLANEOUS, topics_page


@dataclass(frozen=True, repr=False, eq=False)
class TextResult(Outcome):
    """Texts in named topics. In Jupyter it shows itself as the report.

    Attributes
    ----------
    labels : ndarray of shape (n,)
        Each row's topic, from 0 for the largest; -1 if it is miscellaneous or empty.
    empty : ndarray of bool, of shape (n,)
        Whether a row has no words.
    topics : ndarray of shape (n,)
        The number of the deepest topic that each row reaches. Sub-topics are numbered on from the topics.
    confidence : ndarray of shape (n,)
        How far a text's best topic leads its second, from 0 to 1. Not a probability.
    memberships : ndarray of shape (n, k), or None
        With LDA, each topic's share of each text.
    model : TextModel
        Its `assign` files new texts.
    summary : dict
        All that the report shows, as in `summary.json`.
    """

    labels: NDArray[np.intp]
    empty: NDArray[np.bool_]
    topics: NDArray[np.intp]
    confidence: NDArray[np.float64]
    memberships: NDArray[np.float64] | None
    model: TextModel
    _table: Table

    @property
    def k(self) -> int:
        """The number of topics at the first level."""
        return self.summary["k"]

    @property
    def verdict(self) -> Literal["clear", "weak", "none"] | None:
        """How well different starts agree on the topics; None for texts that a saved model has filed."""
        return self.summary["verdict"]

    @property
    def names(self) -> list[str]:
        """The name of each topic."""
        return [cluster["name"] for cluster in self.summary["clusters"]]

    @property
    def keywords(self) -> list[list[str]]:
        """The words that set each topic apart, best first."""
        return [cluster["keywords"] for cluster in self.summary["clusters"]]

    @property
    def paths(self) -> list[tuple[str, ...]]:
        """For each row, the names from its topic down to its deepest sub-topic."""
        paths: dict[int, tuple[str, ...]] = {-1: ()}
        for topic in self.model.root.walk():
            paths |= {child.number: (*paths[topic.number], child.name) for child in topic.children}
        return [paths[number] for number in self.topics.tolist()]

    def page(self) -> str:
        return topics_page(self.summary)

    def _files(self, format: Format) -> Mapping[str, Writer]:
        names = np.array([*self.names, MISCELLANEOUS.say(self.summary["lang"])], TEXT)[self.labels]
        names[self.empty] = ""
        added: dict[str, Any] = {"cluster": self.labels, "cluster_name": names, "confidence": self.confidence.round(3)}
        if self.model.tree:
            paths = np.array([" > ".join(path) for path in self.paths], TEXT)
            added |= {"topic": self.topics, "path": np.where(self.labels < 0, names, paths)}
        if self.memberships is not None:
            added |= {f"membership_{i}": shares for i, shares in enumerate(self.memberships.T.round(4))}
        fitted = self.summary["model_rows"] is None
        return labels_file(self._table, added, format) | ({MODEL_FILE: self.model.write} if fitted else {})
