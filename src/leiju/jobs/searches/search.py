"""What every search is given, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.features.globe import arc, chord
from leiju.features.preparation import Points, Preparation
from leiju.features.sequences import Sequences
from leiju.jobs.assigning.rules import Labels, Rule
from leiju.jobs.options import Options
from leiju.notes import Progress
from leiju.selection.evidence import Evidence


@dataclass(frozen=True)
class Task:
    """The prepared rows, and what is wanted of them. `lines` are their numbers in the source."""

    points: Points
    preparation: Preparation
    sequences: Sequences | None
    lines: Labels
    options: Options
    progress: Progress

    @property
    def categories(self) -> list[list[int]] | None:
        """The features of each category, unless principal components have mixed them."""
        if self.preparation.components is not None:
            return None
        blocks = zip(self.preparation.blocks, self.preparation.categorical, strict=True)
        return [list(range(block.start, block.stop)) for block, categorical in blocks if categorical]

    def sample(self, most: int) -> Labels:
        """Return the numbers of all the rows, or of so many drawn at random."""
        rows = len(self.points)
        return np.sort(np.random.default_rng(self.options.seed).choice(rows, min(rows, most), replace=False))

    def inward(self, length: float) -> float:
        """Convert a length as the user gives it to one between points."""
        return chord(length) if self.preparation.on_globe else length

    def outward(self, length: Any) -> Any:
        return arc(length) if self.preparation.on_globe else length


@dataclass(frozen=True)
class Search:
    """A rule that labels the rows, and how it was arrived at.

    `refit` clusters the rows with the given numbers afresh, in the same way. `choice` says how the open settings were
    chosen, as plain data. `figures` gives further plain data for the report, once it is told the rule's own number for
    each segment. `columns` go into the labels file. With `thinning`, a small sample has the segments of the
    whole, as it need not under a density method. A search that has weighed the `evidence` already passes it on.
    """

    method: str
    rule: Rule
    refit: Callable[[Labels], Labels]
    choice: dict[str, Any]
    compact: bool = True
    figures: Callable[[Labels], dict[str, Any]] = lambda former: {}
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    thinning: bool = True
    evidence: Evidence | None = None
