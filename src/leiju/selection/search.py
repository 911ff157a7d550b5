"""The search on one view of a sample: merge each proposal until its borders hold, and prefer the finest left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leiju.selection.borders import Border
from leiju.selection.evidence import NEARLY_ALL, SIGNIFICANT, Evidence, weigh
from leiju.selection.groups import Groups
from leiju.selection.likelihood import labelling_fit
from leiju.selection.proposals import Method, Proposal, Proposer
from leiju.selection.terrain import Terrain

Numbers = NDArray[np.intp]

_MARGINS = (-1.0, 0.0, 1.0)
"""A proposal is merged up to each in turn, since one border near the bar should not decide the rest."""
_AMPLE = 5.0
"""A border with so many sigmas to spare earns half of what any can."""
_SAME, _RELATED = 0.99, 0.85
"""The shares of the rows on which two partitions agree if they are one, and if they are drafts of one."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A proposal after some merging, and its borders."""

    proposal: Proposal
    labels: Numbers
    borders: list[Border]
    cut: float
    """As for `Terrain`."""

    @property
    def count(self) -> int:
        """The number of groups."""
        return len(self.borders) + 1

    @property
    def pieces(self) -> int:
        """How many there were before merging."""
        return len(np.unique(self.proposal.labels))

    @property
    def score(self) -> float:
        """Each border that holds adds up to 1, and each that fails takes some away. So finer wins, if it is real."""
        return sum(border.margin / (max(border.margin, 0) + _AMPLE) for border in self.borders)

    @property
    def hills(self) -> float:
        """The share of the borders that lie between hills."""
        return sum(border.hills for border in self.borders) / max(len(self.borders), 1)

    @property
    def evidence(self) -> Evidence:
        """The verdict on these groups."""
        return weigh(self.borders, len(self.labels))


def agreement(labels: Numbers, others: Numbers) -> float:
    """The share of the rows on which two partitions agree, once their groups are matched by majority both ways."""
    width = others.max() + 1
    shared = np.bincount(labels * width + others, minlength=(labels.max() + 1) * width).reshape(-1, width)
    return float(min(shared.max(axis=0).sum(), shared.max(axis=1).sum()) / len(labels))


class Search:
    """All the trials on one terrain, and the best of them. `count` fixes the number of groups, and `most` limits it."""

    def __init__(
        self, terrain: Terrain, methods: Sequence[Method], count: int | None, most: int | None, seed: int
    ) -> None:
        self.terrain, self.proposer = terrain, Proposer(terrain, seed)
        self.trials: list[Trial] = []
        for method in methods:
            proposals = self.proposer.open_ended(method) if count is None else self.proposer.finer_than(method, count)
            for proposal in {id(proposal.labels): proposal for proposal in reversed(list(proposals))}.values():
                self.trials += self._merged(proposal, most) if count is None else self._merged_to(proposal, count)
        self.best = self._choose(methods, count is not None) if self.trials else None

    @property
    def score(self) -> float:
        """The best trial's, if that is positive."""
        return max(self.best.score, 0) if self.best else 0

    @property
    def has_groups(self) -> bool:
        """Whether the best trial's valleys are more than chance."""
        return self.best is not None and self.best.evidence.verdict != "none"

    def as_it_is(self, proposal: Proposal) -> Trial:
        """A proposal's trial with nothing merged."""
        return _trial(proposal, Groups(self.terrain, proposal.labels))

    def merged_down(self, trial: Trial, count: int) -> Trial:
        """A trial with its weakest borders given up."""
        groups = Groups(self.terrain, trial.labels)
        groups.merge_down_to(count)
        return _trial(trial.proposal, groups)

    def _merged(self, proposal: Proposal, most: int | None) -> Iterator[Trial]:
        groups, before = Groups(self.terrain, proposal.labels, by_density=proposal.method == "density"), 0
        if proposal.favoured and groups.count <= (most or groups.count):
            before = groups.count
            yield _trial(proposal, groups)
        for margin in _MARGINS:
            groups.merge_while(lambda border, margin=margin: border.margin < margin)  # type: ignore[misc]
            groups.merge_down_to(most or groups.count)
            if groups.count != before:
                before = groups.count
                yield _trial(proposal, groups)

    def _merged_to(self, proposal: Proposal, count: int) -> Iterator[Trial]:
        groups = Groups(self.terrain, proposal.labels, by_density=proposal.method == "density")
        for margin in _MARGINS:
            groups.merge_while(lambda border, margin=margin: border.margin < margin, count)  # type: ignore[misc]
        groups.merge_down_to(count)
        if groups.count == count:
            yield _trial(proposal, groups)

    def _choose(self, methods: Sequence[Method], fixed: bool) -> Trial:
        best = max(self.trials, key=lambda trial: (trial.score, trial.count))
        if best.score <= 0 and not fixed:
            real = [trial for trial in self.trials if trial.borders and trial.borders[0].sigmas > SIGNIFICANT]
            best = max(real, key=lambda trial: trial.score) if real else min(self.trials, key=lambda trial: trial.count)
        favoured = next((t for t in self.trials if t.proposal.favoured and t.count == t.pieces), None)
        if favoured is not None and self._is_confirmed(favoured, best):
            return favoured
        if best.score <= 0:
            return best
        polishers = {"kmeans": self.proposer.kmeans_from, "gmm": self.proposer.mixture}
        self.trials += [self.as_it_is(polishers[method](best.labels)) for method in methods if method in polishers]
        return self._best_drawn([t for t in self.trials if t.count == best.count and t.score >= best.score / 2], best)

    def _is_confirmed(self, favoured: Trial, best: Trial) -> bool:
        """Whether the silhouette's favourite should stand, although some of its valleys are too slight to prove alone.

        It was not searched for by its valleys, so any dip between two hills will do, provided that the likelihood
        prefers it too. Pieces of curves can pass these tests, so it never displaces groups that are not hills.
        """
        shapes = bool(best.borders) and best.hills < NEARLY_ALL and (best.score > 0 or best.cut < 1)
        if (
            favoured.count <= best.count
            or favoured.hills < NEARLY_ALL
            or shapes
            or favoured.score < 0.9 * best.score - 1
        ):
            return False
        coarser = [trial.labels for trial in self.trials if trial.count <= best.count]
        forms = [favoured.labels]
        if any(trial.proposal.method == "gmm" for trial in self.trials):  # Its rivals have had their borders bent too.
            forms.append(self.proposer.mixture(favoured.labels).labels)
        fit = max(labelling_fit(self.terrain.points, labels) for labels in forms)
        return all(labelling_fit(self.terrain.points, labels) < fit for labels in coarser)

    def _best_drawn(self, rivals: list[Trial], best: Trial) -> Trial:
        """Of partitions into as many groups: the likeliest for hills, unless another cuts far fewer neighbours apart.

        If the silhouette's favourite is quite another set of hills, that one, which was not searched for its valleys.
        Of those that all but agree with the result, the one whose method describes it most simply.
        """
        drawn = min(rivals, key=lambda trial: trial.cut)
        if best.hills > 0.5:
            likeliest = max(rivals, key=lambda trial: labelling_fit(self.terrain.points, trial.labels))
            drawn = likeliest if likeliest.cut <= 2 * drawn.cut + best.count / 3 else drawn
            favoured = next((t for t in rivals if t.proposal.favoured and t.count == t.pieces and t.hills == 1), drawn)
            drawn = favoured if agreement(favoured.labels, drawn.labels) < _RELATED else drawn

        def simplicity(trial: Trial) -> tuple[bool, int]:
            whole = trial.proposal.model is not None and trial.count == trial.pieces
            order = ("kmeans", "gmm") if whole else ("density", "genie", "ward", "gmm", "kmeans")
            return not whole, order.index(trial.proposal.method)

        alike = [t for t in rivals if agreement(t.labels, drawn.labels) >= _SAME and t.cut <= 1.2 * drawn.cut + 1]
        return min(alike, key=simplicity)


def _trial(proposal: Proposal, groups: Groups) -> Trial:
    return Trial(proposal, groups.labels(), groups.weakest_borders(), groups.cut())
