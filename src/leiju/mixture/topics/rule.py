"""From a mixture to a linear rule, which is what labels both the texts that were fitted and new ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leiju.mixture.topics.corpus import Corpus, Labels, one_hot
from leiju.mixture.topics.multinomial import Mixture
from leiju.mixture.topics.ridge import cross_predict, fit_ridge

_PENALTY, _PASSES = 0.5, 5
_TRUST = 0.03  # The weight of the mixture's log-probabilities beside the regression's estimates.
_STRAY, _MOST_STRAYS = 0.25, 0.05
_ENOUGH = 0.125  # However clear the other texts are, this much lift places one.
_ROUNDING = 1e-4
_FEWEST_TO_CHECK = 10  # With fewer texts a topic, to leave some out is to leave the topic out.


class Rule(NamedTuple):
    """A row's estimated share in each topic is `priors` plus its lift. Without a lift above `floor` it fits nowhere."""

    coefficients: NDArray[np.float32]
    priors: NDArray[np.float64]
    floor: float

    def scores(self, matrix: sparse.csr_array) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Return the estimated shares, and whether each row fits anywhere."""
        lifts = matrix @ self.coefficients
        return lifts + self.priors, lifts.max(axis=1) > self.floor


def fit_rule(corpus: Corpus, mixture: Mixture, rounds: int) -> Rule:
    """Let a regression that has not seen a text correct its topic, a few times over, and fit the rule to the result.

    The mixture takes terms as independent, so a long text on a side issue counts that issue many times over. A
    regression discounts terms that go together.
    """
    labels, count = mixture.labels, mixture.shares.shape[1]
    fits, floor = np.ones(corpus.count, bool), _ROUNDING
    for _ in range(rounds if corpus.count >= _FEWEST_TO_CHECK * count else 0):
        targets, priors = _centred(labels, count, corpus.weights)
        lifts = cross_predict(corpus, targets, _PENALTY, _PASSES)
        corrected = (lifts + priors + _TRUST * np.log(mixture.shares + 1e-6)).argmax(axis=1)
        if len(np.unique(corrected)) < len(np.unique(labels)):
            break
        labels, best = corrected, lifts.max(axis=1)
        floor = min(floor_under(best, _STRAY), _ENOUGH)
        fits = best > floor
    targets, priors = _centred(labels, count, corpus.weights)
    return Rule(fit_ridge(corpus, targets * fits[:, None], _PENALTY, 2 * _PASSES), priors, floor)


def floor_under(fits: NDArray[np.floating], share: float) -> float:
    """Return how well a text must fit a topic to be in it: a share of the usual, but at most 1 in 20 fall short."""
    return max(_ROUNDING, float(min(share * np.median(fits), np.quantile(fits, _MOST_STRAYS))))


def _centred(
    labels: Labels, count: int, weights: NDArray[np.float64]
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    priors = np.bincount(labels, weights, count) / weights.sum()
    return (one_hot(labels, count) - priors).astype(np.float32), priors
