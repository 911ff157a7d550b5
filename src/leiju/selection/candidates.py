"""The outcome on a sample: the winner, the runners-up, and why each lost."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.selection.evidence import Evidence
from leiju.selection.proposals import Method, silhouettes
from leiju.selection.reasons import Reason, because
from leiju.selection.sample import View
from leiju.selection.search import Search, Trial, agreement

Numbers = NDArray[np.intp]


class Candidate(NamedTuple):
    """The best that one method had to offer."""

    method: Method
    n_clusters: int
    pieces: int
    """How many the method proposed, before those with no valley between them were merged."""
    score: float
    """Up to 1 for each border that runs through a valley, less something for each that does not."""
    silhouette: float
    """NaN for one cluster."""
    evidence: Evidence
    reason: Reason
    labels: Numbers
    """The cluster of each row of the sample."""


class Decision(NamedTuple):
    """The chosen partition of the sample."""

    view: View
    labels: Numbers
    model: Any
    """The KMeans or GaussianMixture that gives the labels in that view, if one does."""
    sliced: bool
    reasons: list[Reason]
    candidates: list[Candidate]
    """The winner first."""


def about_valleys(count: int, evidence: Evidence) -> Reason:
    """What the evidence says of so many clusters."""
    if evidence.verdict == "none":
        return because("one_cloud")
    figures = {name: getattr(evidence, name) for name in ("supported", "borders", "depth", "sigmas")}
    return because("valleys", k=count, **figures)


def ranked(
    search: Search, winner: Trial, evidence: Evidence, methods: Sequence[Method], sliced: bool = False
) -> list[Candidate]:
    """The winner, then each other method's best by falling score."""
    others = []
    for method in methods:
        if method != winner.proposal.method and (own := [t for t in search.trials if t.proposal.method == method]):
            others.append(max(own, key=lambda trial: (trial.score, -trial.count)))
    trials = [winner, *sorted(others, key=lambda trial: -trial.score)]
    widths = silhouettes(search.terrain.rows, [trial.labels for trial in trials])
    verdicts = [(evidence, because("chosen"))] + [(t.evidence, _shortfall(t, winner, sliced)) for t in trials[1:]]
    return [
        Candidate(t.proposal.method, t.count, t.pieces, t.score, width if t.count > 1 else np.nan, *verdict, t.labels)
        for t, width, verdict in zip(trials, widths, verdicts, strict=True)
    ]


def _shortfall(trial: Trial, winner: Trial, sliced: bool) -> Reason:
    evidence = trial.evidence
    if trial.count == winner.count and agreement(trial.labels, winner.labels) > 0.95:
        return because("same")
    if evidence.verdict == "none":
        return because("no_valley")
    if sliced and trial.score > winner.score:
        return because("outside_range", k=trial.count)
    if evidence.supported < evidence.borders:
        return because("unsupported", supported=evidence.supported, borders=evidence.borders)
    return because("coarser", k=trial.count) if trial.count < winner.count else because("weaker")
