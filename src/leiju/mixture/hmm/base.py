"""What the hidden Markov models have in common."""

import logging
import math
import sys
from abc import ABC, abstractmethod
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from leiju.backends.interface import Floats
from leiju.inputs import QuickChecksMixin, all_or_nothing, as_random
from leiju.kernels.chains.draws import draw_walk
from leiju.kernels.chains.emissions import Numbers
from leiju.mixture.em import climb
from leiju.mixture.hmm.checks import as_prior, as_probabilities
from leiju.mixture.hmm.starts import find_start
from leiju.mixture.hmm.steps import BaumWelch, Emitter, Model, Observations, check_possible

_log = logging.getLogger(__name__)
_DECODERS = ("viterbi", "map")


class Monitor(NamedTuple):
    """How a fit went."""

    tol: float
    n_iter: int
    verbose: bool
    history: list[float]
    """The log likelihood before each update."""
    iter: int
    converged: bool
    """Whether the last gain was under `tol`. Running out of steps does not count."""


class HiddenMarkovModel(QuickChecksMixin, BaseEstimator, ABC):
    """Subclasses say what a state emits. X holds the sequences end to end, and `lengths` how long each is."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_components": [Interval(Integral, 1, None, closed="left")],
        "startprob_prior": [Real, "array-like"],
        "transmat_prior": [Real, "array-like"],
        "algorithm": [StrOptions(set(_DECODERS))],
        "random_state": ["random_state"],
        "n_iter": [Interval(Integral, 0, None, closed="left")],
        "tol": [Interval(Real, -math.inf, math.inf, closed="both")],
        "verbose": ["verbose"],
        "params": [str],
        "init_params": [str],
        "implementation": [StrOptions({"log", "scaling"})],
    }
    _by_rows = False
    _parts: ClassVar[dict[str, str]]
    """The attribute that each letter of `params` stands for."""

    n_components: int
    startprob_prior: Any
    transmat_prior: Any
    algorithm: str
    random_state: Any
    n_iter: int
    tol: float
    verbose: bool
    params: str
    init_params: str

    @property
    def monitor_(self) -> Any:
        """How the last fit went. As in hmmlearn it is there before a fit, when a monitor of one's own may be set."""
        return vars(self).get("_monitor") or Monitor(self.tol, self.n_iter, self.verbose, [], 0, False)

    @monitor_.setter
    def monitor_(self, monitor: Any) -> None:
        self._monitor = monitor

    @abstractmethod
    def _observations(self, X: Any, lengths: Any, codes: str | None) -> Observations:
        """Check the input. `codes` names the parts that a fit is about to guess, and is None outside a fit."""

    @abstractmethod
    def _emissions(self, codes: str = "") -> Any:
        """Check the attributes. The parts named in `codes` need not be set, and may come out as anything."""

    @abstractmethod
    def _emitter(self, data: Observations, whole: Emitter | None = None, *, learning: bool = False) -> Emitter:
        """An emitter for the data. It has priors if `learning`: those of `whole`, if the data are a sample of its."""

    @abstractmethod
    def _keep_emissions(self, emissions: Any) -> None:
        """Set the attributes."""

    @abstractmethod
    def _free_emissions(self) -> dict[str, int]:
        """How many numbers can be chosen freely, by the letters of `params`."""

    @abstractmethod
    def _draw(self, emissions: Any, states: Numbers, fractions: Floats, random: np.random.RandomState) -> NDArray[Any]:
        """What some states emit, given a uniform number for each."""

    @all_or_nothing
    def fit(self, X: Any, lengths: Any = None) -> Self:
        """Guess the parts named in `init_params` or not set, then learn those named in `params`."""
        self._validate_params()
        codes, k = self._parts_to_guess(), self.n_components
        data = self._observations(X, lengths, codes)
        if (observed := data.observed(data.values).size) < (free := self._free_values(self.params)):
            _log.warning("%d values cannot settle %d free parameters: expect a degenerate solution.", observed, free)
        priors = as_prior(self.transmat_prior, (k, k), "transmat"), as_prior(self.startprob_prior, (1, k), "startprob")
        emitter = self._emitter(data, learning=True)
        learner, model = BaumWelch(emitter, np.concatenate(priors) - 1, self.params), self._model(codes)
        if codes:
            reopen = partial(self._emitter, whole=emitter, learning=True)
            model = find_start(reopen, learner, model, codes, as_random(self.random_state), self.n_iter > 0)
        model = self._learn(learner, model)
        self.transmat_, self.startprob_ = model.chain[:k].copy(), model.chain[k].copy()
        self._keep_emissions(model.emissions)
        return self

    def score(self, X: Any, lengths: Any = None) -> float:
        """The log likelihood of the sequences."""
        model, emitter = self._open(X, lengths)
        log_likelihood = emitter.sequences.log_likelihood(model.chain, emitter.source(model.emissions))
        if math.isfinite(log_likelihood):
            return log_likelihood
        emitter.explain(model.emissions)
        return -math.inf

    def score_samples(self, X: Any, lengths: Any = None) -> tuple[float, Floats]:
        """The log likelihood, and the probability of each state at each step."""
        model, emitter = self._open(X, lengths)
        result = emitter.sequences.posteriors(model.chain, emitter.source(model.emissions))
        check_possible(result[0], emitter, model.emissions)
        return result

    def decode(self, X: Any, lengths: Any = None, algorithm: str | None = None) -> tuple[float, Numbers]:
        """A figure and the states. "viterbi" gives the likeliest path and its log probability; "map" gives the
        likeliest state at each step, and how many of those are expected to be right."""
        if (algorithm := algorithm or self.algorithm) not in _DECODERS:
            raise ValueError(f"Unknown decoder {algorithm!r}: use one of {_DECODERS}.")
        if algorithm == "map":
            posteriors = self.predict_proba(X, lengths)
            states = posteriors.argmax(1)
            return float(np.take_along_axis(posteriors, states[:, None], 1).sum()), states
        model, emitter = self._open(X, lengths)
        result = emitter.sequences.likeliest_states(model.chain, emitter.source(model.emissions))
        check_possible(result[0], emitter, model.emissions)
        return result

    def predict(self, X: Any, lengths: Any = None) -> Numbers:
        """The state at each step, as `algorithm` decodes it."""
        return self.decode(X, lengths)[1]

    def predict_proba(self, X: Any, lengths: Any = None) -> Floats:
        """The probability of each state at each step."""
        return self.score_samples(X, lengths)[1]

    def sample(
        self, n_samples: int = 1, random_state: Any = None, currstate: int | None = None
    ) -> tuple[NDArray[Any], Numbers]:
        """A random sequence and its states. It begins in `currstate`, if that is given."""
        self._validate_params()
        model, k = self._model(), self.n_components
        if not isinstance(n_samples, Integral) or n_samples < 1:
            raise ValueError(f"n_samples must be 1 at least, and a whole number, but is {n_samples}.")
        if currstate is not None and currstate not in range(k):
            raise ValueError(f"currstate must be a state from 0 to {k - 1}, but is {currstate}.")
        random, given = as_random(self.random_state if random_state is None else random_state), currstate is not None
        fractions = np.append(np.zeros(int(given)), random.random_sample(2 * n_samples - given)).reshape(-1, 2).T.copy()
        states = np.full(n_samples, k if currstate is None else currstate, np.int64)
        draw_walk(model.chain.cumsum(1), int(states[0]), fractions[0, given:], states[given:])
        return self._draw(model.emissions, states, fractions[1], random), states

    def get_stationary_distribution(self) -> Floats:
        """The share of time in each state in the long run. If that depends on the start, it is for `startprob_`."""
        check_is_fitted(self, "transmat_")
        k = self.n_components
        # A chain that idles half of the time has the same shares, and no period.
        power = (self._chain("" if hasattr(self, "startprob_") else "s") + np.eye(k + 1, k)) / 2
        for _ in range(100):
            power = np.einsum("ij,jk->ik", power, power[:k])
            power /= power.sum(1, keepdims=True)
        return power[k]

    def aic(self, X: Any, lengths: Any = None) -> float:
        """Akaike's information criterion: the lower, the better."""
        return -2 * self.score(X, lengths) + 2 * self._free_values("".join(self._parts))

    def bic(self, X: Any, lengths: Any = None) -> float:
        """The Bayesian information criterion: the lower, the better. Missing steps do not count as observations."""
        score, data = self.score(X, lengths), self._observations(X, lengths, None)
        if not (observed := len(data.observed(data.values))):
            raise ValueError("Every step of X is missing (NaN), so it has no BIC.")
        return -2 * score + self._free_values("".join(self._parts)) * math.log(observed)

    def _parts_to_guess(self) -> str:
        for name in ("params", "init_params"):
            if unknown := set(getattr(self, name)) - set(self._parts):
                raise ValueError(f"{name} takes the letters {''.join(self._parts)!r}, but has {min(unknown)!r}.")
        for code in self.init_params:
            if self._is_set(code) and not self.monitor_.iter:
                _log.warning("%s is set, but will be overwritten since init_params has %r.", self._parts[code], code)
        return "".join(code for code in self._parts if code in self.init_params or not self._is_set(code))

    def _is_set(self, code: str) -> bool:
        """`covars_` is a property, which cannot be read once `n_components` or `covariance_type` has changed."""
        return self._parts[code] in vars(self) or f"_{self._parts[code]}" in vars(self)

    def _learn(self, learner: BaumWelch, model: Model) -> Model:
        watcher = self.monitor_
        if hasattr(watcher, "report"):  # The caller's own, in hmmlearn's form.
            watcher._reset()
            run = climb(learner, model, self.n_iter, lambda _: watcher.converged, lambda _, at, __: watcher.report(at))
            return run.parameters
        run = climb(learner, model, self.n_iter, lambda gain: gain < self.tol, _print_step if self.verbose else None)
        self.monitor_ = Monitor(self.tol, self.n_iter, self.verbose, run.bounds, len(run.bounds), run.converged)
        return run.parameters

    def _chain(self, codes: str) -> Floats:
        k = self.n_components
        chain = np.full((k + 1, k), 1 / k)
        if "s" not in codes:
            chain[k] = as_probabilities(self.startprob_, (k,), "startprob_")
        if "t" not in codes:
            chain[:k] = as_probabilities(self.transmat_, (k, k), "transmat_")
        return chain

    def _model(self, codes: str = "") -> Model:
        if absent := [name for code, name in self._parts.items() if code not in codes and not self._is_set(code)]:
            check_is_fitted(self, absent, msg=f"This %(name)s is not fitted: call fit, or set {' and '.join(absent)}.")
        return Model(self._chain(codes), self._emissions(codes))

    def _open(self, X: Any, lengths: Any) -> tuple[Model, Emitter]:
        model = self._model()
        return model, self._emitter(self._observations(X, lengths, None))

    def _free_values(self, codes: str) -> int:
        k = self.n_components
        return sum(n for code, n in ({"s": k - 1, "t": k * (k - 1)} | self._free_emissions()).items() if code in codes)


def _print_step(step: int, bound: float, gain: float) -> None:
    print(f"{step:>10d} {bound:>16.8f} {gain if step > 1 else math.nan:>+16.8f}", file=sys.stderr)
