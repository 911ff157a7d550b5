"""Baum and Welch's two steps (Baum et al. 1970), for any kind of emission."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.backends.sequences import Sequences, Source, Visits
from leiju.kernels.chains.emissions import Numbers
from leiju.kernels.chains.upkeep import normalise_counts


class Observations(NamedTuple):
    """Sequences, end to end."""

    values: NDArray[Any]
    """Rows of float64, or int64 symbols. A missing step holds the value of some other."""
    lengths: Numbers
    missing: NDArray[np.bool_] | None

    def observed(self, values: NDArray[Any]) -> NDArray[Any]:
        """Of something for each step, that of the steps which are not missing."""
        return values if self.missing is None else values[~self.missing]


class Model(NamedTuple):
    """A hidden Markov model."""

    chain: Floats
    """By (state, next state), with the start probabilities as one more row."""
    emissions: Any


class Emitter(Protocol):
    """A kind of emission with its priors, and the observations that it is to explain."""

    data: Observations
    sequences: Sequences

    def source(self, emissions: Any) -> Source:
        """The observations and the emissions, as the back end takes them."""

    def expect(self, model: Model) -> tuple[Visits, Any]:
        """One pass, and the emissions' sufficient statistics."""

    def maximise(self, emissions: Any, statistics: Any, params: str) -> Any:
        """The next emissions. Only those named in `params` change."""

    def features(self, random: np.random.RandomState) -> Floats:
        """A row of numbers for each observed step, such that steps of one state tend to lie together."""

    def labellings(self, features: Floats, random: np.random.RandomState) -> Iterator[NDArray[Any]]:
        """Guesses at the state of each observed step, the most promising first."""

    def guess(self, labels: NDArray[Any] | None, given: Any, codes: str, random: np.random.RandomState) -> Any:
        """The given emissions, with the parts named in `codes` guessed from labels, or from all steps alike."""

    def opened(self, emissions: Any, slack: float) -> Any:
        """Much the same emissions, under which every observation can happen."""

    def explain(self, emissions: Any) -> None:
        """Raise a ValueError if some step has no likelihood under any state."""


def check_possible(log_likelihood: float, emitter: Emitter, emissions: Any) -> None:
    """Raise a ValueError that says why a log likelihood is not finite."""
    if not math.isfinite(log_likelihood):
        emitter.explain(emissions)
        raise ValueError(
            "X cannot happen under this model: every path that could emit it needs a move of probability 0."
        )


def probabilities(counts: Floats, previous: Floats) -> Floats:
    """Rows that sum to 1. A row with no counts, such as that of a state which was never left, stays as it was."""
    normalise_counts(shares := np.array(counts, order="C"), previous)
    return shares


class BaumWelch:
    """Implements `leiju.mixture.em.Steps`. `extra` is laid out as a chain, and holds the Dirichlet priors less 1."""

    def __init__(self, emitter: Emitter, extra: Floats, params: str) -> None:
        self.emitter, self.extra, self.params = emitter, extra, params

    def expect(self, parameters: Model) -> tuple[float, Any]:
        visits, statistics = self.emitter.expect(parameters)
        check_possible(visits.log_likelihood, self.emitter, parameters.emissions)
        return visits.log_likelihood, (visits.moves, statistics)

    def maximise(self, parameters: Model, statistics: tuple[Floats, Any]) -> Model:
        chain = probabilities((statistics[0] + self.extra) * (parameters.chain > 0), parameters.chain)
        emissions = self.emitter.maximise(parameters.emissions, statistics[1], self.params)
        return Model(merged(chain, parameters.chain, self.params), emissions)


def merged(chain: Floats, other: Floats, codes: str) -> Floats:
    """The chain, overwritten by another but for the start ("s") and the transitions ("t") if `codes` names them."""
    if "s" not in codes:
        chain[-1] = other[-1]
    if "t" not in codes:
        chain[:-1] = other[:-1]
    return chain
