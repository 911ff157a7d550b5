"""From the searches on a sample to one answer: groups if there are any, and otherwise slices."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from leiju.centroid.kmeans import KMeans
from leiju.selection.evidence import Evidence, weigh, weigh_groups
from leiju.selection.groups import Groups
from leiju.selection.overlap import mixture_gain
from leiju.selection.proposals import Method, Proposal, silhouettes
from leiju.selection.reasons import Reason, because
from leiju.selection.sample import Sample, View
from leiju.selection.search import Search, Trial, agreement
from leiju.selection.terrain import Terrain
from leiju.selection.views import views_of

Numbers = NDArray[np.intp]

_SLICES = (2, 8)
_LOPSIDED = 0.9
"""A partition whose largest group holds this share of the rows does no more than set a few apart."""
_SLIVER = 0.1
"""A slice with less than this share of an even slice's rows is of no use."""


class Wishes(NamedTuple):
    """The settings of `AutoCluster`, checked."""

    count: int | None
    most: int | None
    preferred: tuple[int, int] | None
    methods: Sequence[Method]
    seed: int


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
    if not wishes.count and distinct <= min(high, len(rows) // 2):
        return _slices(plain, sample, search, [distinct], wishes, None, [because("few_distinct", k=distinct)])
    if found is None:
        high = max(min(high, distinct, len(rows) // 2), 2)
        counts = [wishes.count] if wishes.count else list(range(min(low, high), high + 1))
        return _slices(plain, sample, search, counts, wishes, None, [])
    if wishes.preferred and not wishes.count:
        largest = float(np.bincount(found.labels).max() / len(rows))
        if largest > _LOPSIDED or (evidence.verdict != "clear" and found.count < low):
            high = max(min(high, distinct, len(rows) // 2), 2)
            why = [because("too_coarse", groups=found.count, share=largest)]
            return _slices(plain, sample, search, list(range(min(low, high), high + 1)), wishes, evidence, why)
        if evidence.verdict != "clear" and found.count > high:
            groups = Groups(search.terrain, found.labels)
            groups.merge_down_to(high)
            found = Trial(found.proposal, groups.labels(), groups.weakest_borders(), groups.cut())
            why = [because("limited", k=high)]
            evidence = found.evidence._replace(verdict="weak")
            why.append(_valleys(found.count, evidence))
    proposal, whole = found.proposal, found.count == found.pieces and found.proposal.model is not None
    if found.count < found.pieces:
        why.append(because("merged", method=proposal.method, pieces=found.pieces, k=found.count))
    if whole and proposal.axes is not None:
        view = view.then(proposal.axes)
    candidates = _candidates(search, found, evidence, wishes.methods)
    return Decision(view, found.labels, proposal.model if whole else None, False, reasons + why, candidates)


def _best_search(sample: Sample, wishes: Wishes, dtype: Any) -> tuple[View, Search, list[Reason]]:
    searches = [
        (view, Search(Terrain(points, dtype), wishes.methods, wishes.count, wishes.most, wishes.seed))
        for view, points in views_of(sample)
    ]
    view, search = max(searches, key=lambda pair: max(pair[1].best.score, 0) if pair[1].best else 0)
    reasons = [] if sample.measured.all() else [because("categories", columns=int((~sample.measured).sum()))]
    if view is not searches[0][0]:
        dropped = searches[0][0].matrix.any(axis=1) & ~view.matrix.any(axis=1)
        reasons.append(because("noise_columns", columns=max(int(dropped.sum()), 1)))
    return view, search, reasons


def _groups_in(search: Search, wishes: Wishes) -> tuple[Trial | None, Evidence, list[Reason]]:
    """Groups that valleys part, or failing that, groups that overlap."""
    best, proposer = search.best, search.proposer
    if best and best.evidence.verdict != "none" and (best.score > 0 or not wishes.count):
        return best, best.evidence, [_valleys(best.count, best.evidence)]
    if "gmm" in wishes.methods:
        mixture = proposer.exactly("gmm", wishes.count) if wishes.count else proposer.best_mixture
        trial = search.as_it_is(mixture)
        allowed = trial.count == mixture.model.n_components <= (wishes.most or trial.count)
        if allowed and (gain := mixture_gain(proposer, mixture, search.terrain.points, wishes.seed)):
            return trial, trial.evidence._replace(verdict="weak"), [because("overlap", k=trial.count, gain=gain)]
    if best and wishes.count and "kmeans" not in wishes.methods:
        return best, best.evidence, [_valleys(best.count, best.evidence)]
    return None, weigh([], len(search.terrain.points)), []


def _valleys(count: int, evidence: Evidence) -> Reason:
    if evidence.verdict == "none":
        return because("one_cloud")
    figures = {name: getattr(evidence, name) for name in ("supported", "borders", "depth", "sigmas")}
    return because("valleys", k=count, **figures)


def _slices(
    plain: NDArray[Any],
    sample: Sample,
    search: Search,
    counts: list[int],
    wishes: Wishes,
    coarse: Evidence | None,
    reasons: list[Reason],
) -> Decision:
    """The k-means partition of the rows as they are that has the best silhouette, passing over those with slivers.

    `coarse` is the evidence for groups that were found, but were too few to be of use.
    """
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        models = [KMeans(count, random_state=wishes.seed).fit(plain) for count in counts]
    labellings = [model.labels_.astype(np.intp) for model in models]
    even = [np.bincount(labels).min() * (labels.max() + 1) >= _SLIVER * len(plain) for labels in labellings]
    best = max(zip(even, silhouettes(plain, labellings), range(0, -len(counts), -1), strict=True))[2]
    model, labels = models[-best], labellings[-best]
    trial, evidence = search.as_it_is(Proposal("kmeans", labels)), weigh_groups(Groups(search.terrain, labels))
    if coarse is not None:
        evidence = (evidence if evidence.verdict != "none" else coarse)._replace(verdict="weak")
    else:
        reasons = [*reasons, _valleys(trial.count, evidence)]
    sliced = evidence.verdict == "none" or coarse is not None
    reasons += [because("sliced", k=trial.count)] * sliced
    candidates = _candidates(search, trial, evidence, wishes.methods)
    return Decision(sample.plain, labels, model, sliced, reasons, candidates)


def _candidates(search: Search, winner: Trial, evidence: Evidence, methods: Sequence[Method]) -> list[Candidate]:
    """The winner, then each other method's best by falling score."""
    others = []
    for method in methods:
        if method != winner.proposal.method and (own := [t for t in search.trials if t.proposal.method == method]):
            others.append(max(own, key=lambda trial: (trial.score, -trial.count)))
    trials = [winner, *sorted(others, key=lambda trial: -trial.score)]
    widths = silhouettes(search.terrain.rows, [trial.labels for trial in trials])
    verdicts = [(evidence, because("chosen"))] + [(t.evidence, _shortfall(t, winner)) for t in trials[1:]]
    return [
        Candidate(t.proposal.method, t.count, t.pieces, t.score, width if t.count > 1 else np.nan, *verdict, t.labels)
        for t, width, verdict in zip(trials, widths, verdicts, strict=True)
    ]


def _shortfall(trial: Trial, winner: Trial) -> Reason:
    evidence = trial.evidence
    if trial.count == winner.count and agreement(trial.labels, winner.labels) > 0.95:
        return because("same")
    if evidence.verdict == "none":
        return because("no_valley")
    if winner.score < 0 < trial.score and winner.hills < 1:
        return because("outside_range", k=trial.count)
    if evidence.supported < evidence.borders:
        return because("unsupported", supported=evidence.supported, borders=evidence.borders)
    return because("coarser", k=trial.count) if trial.count < winner.count else because("weaker")
