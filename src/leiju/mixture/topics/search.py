"""Find a good mixture: start from k-means in several subspaces, then from what those runs agree on."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from leiju.centroid.kmeans import KMeans
from leiju.kernels.threads import parallel_map
from leiju.mixture.topics.corpus import Corpus, Labels, one_hot
from leiju.mixture.topics.count import Choice, Trial, choose_count
from leiju.mixture.topics.multinomial import Mixture, evidence_for, fit_mixture, likelihood_of

_COMPONENTS = 100
_TRIAL_STARTS, _TRIAL_PASSES = 6, 10
_STARTS, _PASSES = 8, 20
_FEWEST_TO_PART, _ALIKE, _UNRELATED = 100, 0.95, 0.12
_HARDENINGS, _SURE = 5, 0.7


def by_direction(points: NDArray[Any], weights: NDArray[np.float64], count: int, seed: int, starts: int = 1) -> KMeans:
    """Fit k-means to rows of unit length."""
    model = KMeans(count, n_init=starts, random_state=seed % 2**32)
    return model.fit(normalize(points.astype(np.float64)), sample_weight=weights)


def agreement(partitions: Sequence[Labels]) -> float:
    """Return the mean normalised mutual information between every two partitions."""

    def entropy(labels: Labels) -> float:
        return entr(np.bincount(labels) / len(labels)).sum()

    pairs = [(entropy(a) + entropy(b), entropy(a + (a.max() + 1) * b)) for a, b in combinations(partitions, 2)]
    return float(np.mean([2 * (apart - joint) / max(apart, 1e-12) for apart, joint in pairs]))


class Search:
    """The mixtures of one corpus. Its leading singular vectors are found once, and serve every number of topics."""

    def __init__(self, corpus: Corpus, seed: int) -> None:
        self.corpus, self.seed = corpus, seed
        rank = min(_COMPONENTS, *corpus.matrix.shape)
        left, singular, _ = randomized_svd(corpus.matrix, rank, n_iter=3, random_state=seed)
        self.points = left * singular
        self.baseline = likelihood_of(corpus, np.zeros(corpus.count, np.intp))
        self.tried: dict[int, Labels] = {}
        self.parted: dict[int, Labels] = {}

    def trial(self, count: int) -> Trial:
        runs = self._runs(count, _TRIAL_STARTS, _TRIAL_PASSES, evidence_for(1))
        self.tried[count] = runs[0].labels
        return Trial(count, runs[0].likelihood - self.baseline, agreement([run.labels for run in runs]))

    def choose(self, families: Labels, most: int) -> tuple[int, list[Choice]]:
        """Choose the number of topics, for each family of documents apart, and keep the division as a start.

        Families, such as languages, share no terms. Together, the line between them would outweigh every topic.
        """
        labels, count, choices = np.zeros_like(families), 0, []
        for family in range(families.max() + 1):
            rows = np.flatnonzero(families == family)
            search = Search(self.corpus.take(rows), self.seed) if families.any() else self
            choices.append(choose_count(search.trial, len(rows), most))
            labels[rows] = count + search._part_strangers(choices[-1].best.topics)
            count = int(labels.max()) + 1
        if count > choices[0].best.topics:
            self.parted[count] = labels
        return max(count, choices[0].best.topics), choices

    def _part_strangers(self, count: int) -> Labels:
        """Return the labels of a trial, with each topic split that is two unrelated ones.

        The mixture favours topics of equal size, so it will join two small subjects that have nothing in common. All
        starts then part them alike, and the halves lie in nearly perpendicular directions from the corpus's mean.
        """
        labels, parts, middle = self.tried[count].copy(), count, self.corpus.matrix.mean(axis=0)
        for rows in [np.flatnonzero(labels == topic) for topic in range(count)]:
            if (
                len(rows) < _FEWEST_TO_PART
                or (inner := Search(self.corpus.take(rows), self.seed)).trial(2).agreement < _ALIKE
            ):
                continue
            halves = [rows[inner.tried[2] == half] for half in (0, 1)]
            first, second = normalize([self.corpus.matrix[half].mean(axis=0) - middle for half in halves])
            if first @ second < _UNRELATED:
                labels[halves[1]], parts = parts, parts + 1
        return labels

    def best(self, count: int) -> Mixture:
        """Return the likeliest mixture found. Topics too faint to stay apart are given more evidence a text."""
        evidence = evidence_for(count)
        if count in self.parted:
            return fit_mixture(self.corpus, one_hot(self.parted[count], count), _PASSES, evidence)
        for _ in range(_HARDENINGS):
            best = self._runs(count, _STARTS, _PASSES, evidence)[0]
            if best.shares.max(axis=1).mean() >= _SURE and len(np.unique(best.labels)) == count:
                return best
            evidence *= 1.6
        labels = self._labels(self.points, count, 0)  # Texts too few to vouch for each other are simply kept together.
        return Mixture(one_hot(labels, count), best.likelihood, evidence)

    def _runs(self, count: int, starts: int, passes: int, evidence: float) -> list[Mixture]:
        """Return a run from each start and one from their consensus, likeliest first."""

        def improve(labels: Labels) -> Mixture:
            return fit_mixture(self.corpus, one_hot(labels, count), passes, evidence)

        # Few components show the broad divisions, and many the small, tight groups.
        widths = np.geomspace(count + 1, max(_COMPONENTS, count + 1), starts).round().astype(int)
        runs = parallel_map(lambda i: improve(self._labels(self.points[:, : widths[i]], count, i)), range(starts))
        votes = np.sqrt(np.hstack([run.shares for run in runs]))
        further = [self._labels(votes, count, 0), *([self.tried[count]] if count in self.tried else [])]
        return sorted([*runs, *parallel_map(improve, further)], key=lambda run: -run.likelihood)

    def _labels(self, points: NDArray[Any], count: int, attempt: int) -> Labels:
        return by_direction(points, self.corpus.weights, count, self.seed + attempt).labels_.astype(np.intp)
