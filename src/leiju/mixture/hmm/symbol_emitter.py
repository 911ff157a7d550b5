"""States that emit symbols, each with probabilities of its own."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from leiju.backends.interface import Floats
from leiju.backends.sequences import Sequences, Visits
from leiju.kernels.chains.emissions import Counts, Symbols
from leiju.kernels.memory import read_only
from leiju.kernels.points import CHUNK, padded
from leiju.mixture.hmm.guesses import WIDTH, Labels, clusters, rough_clusters, smoothed, softened, stages
from leiju.mixture.hmm.steps import Model, Observations, probabilities

_GUESSES, _STEPS_A_GUESS = 10, 250  # In few steps, a race would only find the guess that fits their noise best.
_LASTING = 1.1  # How much more the mix over some steps varies than it would if they were independent.
_DIRECTIONS = 24  # More symbols than this are told apart by random directions.


class SymbolEmitter:
    """Implements `leiju.mixture.hmm.steps.Emitter`. `extra`, by (state, symbol), holds the Dirichlet prior less 1."""

    def __init__(self, data: Observations, k: int, extra: Floats | None) -> None:
        self.data, self.k, self.symbols = data, k, read_only(data.values)
        self.sequences = Sequences(data.lengths, data.missing, k, 0, 2 + 3 * k, 1 if extra is None else extra.shape[1])
        if extra is not None:
            self.extra, self.sums = extra, np.empty((self.sequences.parts, extra.shape[1], padded(k, CHUNK)))

    def source(self, emissions: Floats) -> Symbols:
        with np.errstate(divide="ignore"):
            return Symbols(self.symbols, np.log(emissions))

    def expect(self, model: Model) -> tuple[Visits, Floats]:
        visits = self.sequences.expect(model.chain, self.source(model.emissions), self._cleared)
        return visits, np.add.reduce(self.sums)[:, : self.k].T

    def maximise(self, emissions: Floats, statistics: Floats, params: str) -> Floats:
        return probabilities(statistics + self.extra, emissions) if "e" in params else emissions

    def features(self, random: np.random.RandomState) -> Floats:
        count = self.extra.shape[1]
        marks = np.eye(count) if count <= _DIRECTIONS else random.standard_normal((count, _DIRECTIONS))
        return marks[self.data.observed(self.data.values)]

    def labellings(self, features: Floats, random: np.random.RandomState) -> Iterator[Labels]:
        return islice(self._labellings(features, random), min(max(len(features) // _STEPS_A_GUESS, 1), _GUESSES))

    def guess(self, labels: Labels | None, given: Floats, codes: str, random: np.random.RandomState) -> Floats:
        if "e" not in codes:
            return given
        symbols, (k, count) = self.data.observed(self.data.values), self.extra.shape
        pairs = symbols if labels is None else labels.astype(np.int64) * count + symbols
        counts = np.bincount(pairs, minlength=k * count).reshape(k, count)
        return softened(counts * random.uniform(0.9, 1.1, counts.shape))  # Equal states would never part.

    def opened(self, emissions: Floats, slack: float) -> Floats:
        return emissions if emissions.all() else (1 - slack) * emissions + slack / emissions.shape[1]

    def explain(self, emissions: Floats) -> None:
        symbols = self.data.observed(self.data.values)
        if (unseen := emissions.sum(0)[symbols] == 0).any():
            raise ValueError(
                f"X holds the symbol {symbols[unseen.argmax()]}, which the model never saw: no state emits it. "
                "Mark such steps as missing with NaN, or fit with emissionprob_prior above 1."
            )

    def _cleared(self) -> Counts:
        self.sums.fill(0)
        return Counts(self.symbols, self.sums)

    def _labellings(self, features: Floats, random: np.random.RandomState) -> Iterator[Labels]:
        """Lasting states show in the mix of symbols over some steps; fleeting ones, in the company a symbol keeps."""
        k, symbols, mixes = self.k, self.data.observed(self.data.values), smoothed(features)
        lasting = WIDTH * mixes.var(0).sum() > _LASTING * features.var(0).sum()
        if lasting:
            yield rough_clusters(mixes, k, random)
        company, uses = np.hstack([np.roll(features, 1, 0), np.roll(features, -1, 0)]), np.bincount(symbols)
        usual = np.array([np.bincount(symbols, column) for column in company.T]).T / np.maximum(uses, 1)[:, None]
        yield clusters(usual, k, random, uses.astype(np.float64))[symbols]
        if not lasting:
            yield rough_clusters(mixes, k, random)
        yield rough_clusters(smoothed(features, 4 * WIDTH), k, random)
        yield rough_clusters(smoothed(features, WIDTH // 3), k, random)
        yield stages(self.data, k)
        while True:  # Each symbol leans to a state of its own.
            leanings = random.randint(k, size=self.extra.shape[1:])[symbols]
            yield np.where(random.random_sample(len(symbols)) < 0.7, leanings, random.randint(k, size=len(symbols)))
