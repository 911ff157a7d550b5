"""Where there are no groups, or none of use, k-means still cuts the rows into compact slices."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from leiju.centroid.kmeans import KMeans
from leiju.selection.candidates import Decision, about_valleys, ranked
from leiju.selection.evidence import Evidence, weigh_groups
from leiju.selection.groups import Groups
from leiju.selection.proposals import Method, Proposal, silhouettes
from leiju.selection.reasons import Reason, because
from leiju.selection.sample import View
from leiju.selection.search import Search

_SLIVER = 0.15
"""A slice with less than this share of an even slice's rows is of little use."""


class Slices(NamedTuple):
    """A fit of k-means."""

    model: KMeans
    silhouette: float


class Slicer(NamedTuple):
    """`points` are the sample's rows in the plain `view`: not spread, and with their categories."""

    points: NDArray[Any]
    view: View
    search: Search
    methods: Sequence[Method]
    seed: int

    def best(self, counts: list[int]) -> Slices:
        """The slices with the best silhouette, passing over those with slivers if there are others."""
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            models = [KMeans(count, random_state=self.seed).fit(self.points) for count in counts]
        fits = map(Slices, models, silhouettes(self.points, [model.labels_.astype(np.intp) for model in models]))

        def use(slices: Slices) -> tuple[bool, float]:
            sizes = np.bincount(slices.model.labels_)
            return bool(sizes.min() >= _SLIVER * sizes.mean()), slices.silhouette

        return max(fits, key=use)

    def decision(self, slices: Slices, passed_over: Evidence | None, reasons: list[Reason]) -> Decision:
        """`passed_over` is the evidence for groups that were found, but were of no use."""
        labels = slices.model.labels_.astype(np.intp)
        trial = self.search.as_it_is(Proposal("kmeans", labels))
        evidence = weigh_groups(Groups(self.search.terrain, labels))
        if passed_over is None:
            reasons = [*reasons, about_valleys(trial.count, evidence)]
        else:
            evidence = (passed_over if evidence.verdict == "none" else evidence)._replace(verdict="weak")
        sliced = evidence.verdict == "none" or passed_over is not None
        reasons = reasons + [because("sliced", k=trial.count)] * sliced
        candidates = ranked(self.search, trial, evidence, self.methods, passed_over is not None)
        return Decision(self.view, labels, slices.model, sliced, reasons, candidates)
