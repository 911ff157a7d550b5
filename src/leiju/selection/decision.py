"""From the searches on a sample to one answer: groups if there are any, and otherwise slices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.centroid.kmeans import KMeans
from leiju.selection.candidates import Candidate, Decision, about_valleys, ranked
from leiju.selection.evidence import Evidence, weigh
from leiju.selection.overlap import mixture_gain
from leiju.selection.proposals import Method, silhouettes
from leiju.selection.reasons import Reason, because
from leiju.selection.sample import Sample, View
from leiju.selection.search import Search, Trial
from leiju.selection.slicing import Slicer
from leiju.selection.terrain import Terrain
from leiju.selection.views import hidden_view, views_of

Numbers = NDArray[np.intp]

_SLICES = (2, 8)
_LOPSIDED = 0.9
"""A partition whose largest group holds this share of the rows does no more than set a few apart."""
_TOGETHER = 4.0
"""Valleys that fail one by one, but reach so many sigmas together, still rule out one cloud."""
_RUN_TOGETHER = 0.7
"""Hills whose valleys are shallower than this may be better drawn by a mixture."""


@dataclass(frozen=True)
class Wishes:
    """The settings of `AutoCluster`, checked."""

    count: int | None
    most: int | None
    preferred: tuple[int, int] | None
    methods: Sequence[Method]
    seed: int


def decide(rows: NDArray[Any], sample: Sample, wishes: Wishes) -> Decision:
    """`rows` are the sample's, as they were given."""
    plain = sample.plain.of(rows)
    distinct = len(np.unique(plain, axis=0))
    if wishes.count and wishes.count > distinct:
        raise ValueError(
            f"n_clusters={wishes.count} is more than the {distinct} different rows (n_samples={len(rows)})."
        )
    if 1 in (distinct, wishes.count, wishes.most):
        labels = np.zeros(len(rows), np.intp)
        only = Candidate("kmeans", 1, 1, 0.0, np.nan, weigh([], len(rows)), because("chosen"), labels)
        reason = because("few_distinct" if distinct == 1 else "given" if wishes.count else "limited", k=1)
        return Decision(sample.plain, labels, KMeans(1, random_state=0).fit(plain), True, [reason], [only])

    view, search, reasons = _best_search(sample, wishes, rows.dtype)
    found, evidence, why = _groups_in(search, wishes)
    low, high = wishes.preferred or _SLICES
    high = min(high, wishes.most or high)
    slicer = Slicer(plain, sample.plain, search, wishes.methods, wishes.seed)
    if not wishes.count and distinct <= min(high, len(rows) // 2):
        return slicer.decision(slicer.best([distinct]), None, [because("few_distinct", k=distinct)])
    high = max(min(high, distinct, len(rows) // 2), 2)
    counts = [wishes.count] if wishes.count else list(range(min(low, high), high + 1))
    if found is None:
        hint = max(search.trials, key=lambda trial: trial.evidence.sigmas, default=None)
        if hint is not None and hint.evidence.sigmas >= _TOGETHER:
            return slicer.decision(slicer.best(counts), hint.evidence, [because("blurred", groups=hint.count)])
        return slicer.decision(slicer.best(counts), None, [])

    if wishes.preferred:
        largest, doubtful = float(np.bincount(found.labels).max() / len(rows)), evidence.verdict != "clear"
        if largest > _LOPSIDED or (doubtful and found.count < low):
            why = [because("too_coarse", groups=found.count, share=largest)]
            return slicer.decision(slicer.best(counts), evidence, why)
        if doubtful and found.hills > 0.5 and why[0].code != "overlap":
            slices = slicer.best(counts)
            if found.count > high or silhouettes(plain, [found.labels])[0] < slices.silhouette:
                return slicer.decision(slices, evidence, [because("blurred", groups=found.count)])
        if doubtful and found.count > high:
            found = search.merged_down(found, high)
            evidence = found.evidence._replace(verdict="weak")
            why = [because("limited", k=high), about_valleys(high, evidence)]
    proposal, whole = found.proposal, found.count == found.pieces and found.proposal.model is not None
    if found.count < found.pieces:
        why.append(because("merged", method=proposal.method, pieces=found.pieces, k=found.count))
    if whole and proposal.axes is not None:
        view = view.then(proposal.axes)
    candidates = ranked(search, found, evidence, wishes.methods)
    return Decision(view, found.labels, proposal.model if whole else None, False, reasons + why, candidates)


def _best_search(sample: Sample, wishes: Wishes, dtype: Any) -> tuple[View, Search, list[Reason]]:
    """The view with the best score. Hidden directions are a last resort, since real tables have many idle ones."""

    def searched(points: NDArray[np.float64]) -> Search:
        return Search(Terrain(points, dtype), wishes.methods, wishes.count, wishes.most, wishes.seed)

    searches = [(view, searched(points)) for view, points in views_of(sample)]
    view, search = max(searches, key=lambda pair: pair[1].score)
    reasons = [] if sample.measured.all() else [because("categories", columns=int((~sample.measured).sum()))]
    if not search.has_groups and (hidden := hidden_view(sample, wishes.seed)):
        last = searched(hidden[1])
        if last.best and last.score > 0 and last.best.evidence.verdict == "clear":
            return hidden[0], last, [*reasons, because("hidden", directions=hidden[1].shape[1])]
    if view is not searches[0][0]:
        dropped = searches[0][0].matrix.any(axis=1) & ~view.matrix.any(axis=1)
        reasons.append(because("noise_columns", columns=max(int(dropped.sum()), 1)))
    return view, search, reasons


def _groups_in(search: Search, wishes: Wishes) -> tuple[Trial | None, Evidence, list[Reason]]:
    """The groups that valleys part, unless they are at best hills that run together, and a mixture fits."""
    parted = search.best if search.has_groups and (search.score > 0 or not wishes.count) else None
    if "gmm" in wishes.methods and (parted is None or (parted.hills == 1 and parted.evidence.depth < _RUN_TOGETHER)):
        proposer = search.proposer
        mixture = proposer.exactly("gmm", wishes.count) if wishes.count else proposer.best_mixture
        trial = search.as_it_is(mixture)
        allowed = (
            (parted.count if parted else 2) <= trial.count == mixture.model.n_components <= (wishes.most or trial.count)
        )
        if allowed and (gain := mixture_gain(proposer, mixture, search.terrain.points, wishes.seed)):
            if trial.evidence.supported == trial.evidence.borders:
                return trial, trial.evidence, [about_valleys(trial.count, trial.evidence)]
            return trial, trial.evidence._replace(verdict="weak"), [because("overlap", k=trial.count, gain=gain)]
    if wishes.count and "kmeans" not in wishes.methods:
        parted = search.best
    if parted is None:
        return None, weigh([], len(search.terrain.points)), []
    return parted, parted.evidence, [about_valleys(parted.count, parted.evidence)]
