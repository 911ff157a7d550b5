"""A mixture of multinomials, fitted so that no document votes for itself.

Plain EM freezes at its start on text, since a document's rare terms pull it back to wherever it is. Here each is
judged by the topics as they would be without it, as in collapsed variational inference (Asuncion et al. 2009), so
the likelihood is a held-out one, and fits with different numbers of topics can be compared.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.documents import Tallies, reassign
from leiju.mixture.topics.corpus import BLOCK, Corpus, Labels, one_hot, padded

_FLAT, _BACKGROUND = 0.5, 0.2  # Smoothing: of one mean entry for every term, and of the corpus's own distribution.
_SETTLED = 1e-3


class Mixture(NamedTuple):
    """Each document's share in each topic, and the mean log-likelihood of a document that is left out."""

    shares: NDArray[np.float32]
    likelihood: float
    evidence: float

    @property
    def labels(self) -> Labels:
        return self.shares.argmax(axis=1)


def evidence_for(count: int) -> float:
    """The terms of a text overlap and go together, so it counts as only this many independent draws."""
    return max(7.0, 2.5 * float(np.log(count)))


def likelihood_of(corpus: Corpus, labels: Labels) -> float:
    """Rate a partition, however it was found, by one pass from it."""
    return fit_mixture(corpus, one_hot(labels, labels.max() + 1), 1, evidence_for(1)).likelihood


def fit_mixture(corpus: Corpus, shares: NDArray[np.float32], passes: int, evidence: float) -> Mixture:
    """Improve a start until the likelihood settles. A row of zeros in `shares` is a document not yet placed."""
    count, matrix, weights = shares.shape[1], corpus.matrix, corpus.weights
    held = padded(shares * weights[:, None])
    smoothing = (_FLAT * matrix.data.mean() + _BACKGROUND / count * (weights @ matrix)).astype(np.float32)
    tallies = Tallies(held, padded(matrix.T @ held), corpus.lengths @ held[:, :count], smoothing)
    shared = corpus.documents, corpus.lengths, tallies, smoothing.sum(dtype=float), evidence, np.empty(held.shape[1])
    tasks = [(start, min(start + BLOCK, corpus.count)) for start in range(0, corpus.count, BLOCK)]
    likelihood = -np.inf
    for _ in range(passes):
        before, likelihood = likelihood, sum(reassign(*task, *shared) for task in tasks) / weights.sum()
        if abs(likelihood - before) < _SETTLED:
            break
    return Mixture((held[:, :count] / weights[:, None]).astype(np.float32), likelihood, evidence)
