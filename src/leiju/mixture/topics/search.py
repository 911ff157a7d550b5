"""Find a good mixture: start from k-means in several subspaces, then from what those runs agree on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from leiju.centroid.kmeans import KMeans
from leiju.kernels.threads import parallel_map
from leiju.mixture.topics.corpus import Corpus, Labels, one_hot
from leiju.mixture.topics.count import Trial
from leiju.mixture.topics.multinomial import Mixture, evidence_for, fit_mixture, likelihood_of

_COMPONENTS = 100
_TRIAL_STARTS, _TRIAL_PASSES = 5, 10
_STARTS, _PASSES = 8, 20
_HARDENINGS, _SURE = 5, 0.7


def by_direction(points: NDArray[Any], weights: NDArray[np.float64], count: int, seed: int, starts: int = 1) -> KMeans:
    """Fit k-means to rows of unit length."""
    model = KMeans(count, n_init=starts, random_state=seed % 2**32)
    return model.fit(normalize(points.astype(np.float64)), sample_weight=weights)


def agreement(labels: Labels, others: Sequence[Labels]) -> float:
    """Return the mean normalised mutual information of a partition with some others, less the one most unlike it."""
    width, entropy = labels.max() + 1, lambda codes: entr(np.bincount(codes) / len(codes)).sum()
    pairs = [(entropy(labels) + entropy(other), entropy(labels + width * other)) for other in others]
    return float(np.mean(sorted(2 * (apart - joint) / max(apart, 1e-12) for apart, joint in pairs)[1:]))


class Search:
    """The mixtures of one corpus. Its leading singular vectors are found once, and serve every number of topics."""

    def __init__(self, corpus: Corpus, seed: int) -> None:
        self.corpus, self.seed = corpus, seed
        rank = min(_COMPONENTS, *corpus.matrix.shape)
        left, singular, _ = randomized_svd(corpus.matrix, rank, n_iter=3, random_state=seed)
        self.points = left * singular
        self.baseline = likelihood_of(corpus, np.zeros(corpus.count, np.intp))
        self.tried: dict[int, Labels] = {}

    def trial(self, count: int) -> Trial:
        best, *others = self._runs(count, _TRIAL_STARTS, _TRIAL_PASSES, evidence_for(1))
        self.tried[count] = best.labels
        gain = best.likelihood - self.baseline
        return Trial(count, gain, agreement(best.labels, [other.labels for other in others[1:]]))

    def best(self, count: int) -> Mixture:
        """Return the likeliest mixture found. Topics too faint to stay apart are given more evidence a text."""
        evidence = evidence_for(count)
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
