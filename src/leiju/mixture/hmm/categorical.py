"""The hidden Markov model with categorical emissions."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from leiju.backends.interface import Floats
from leiju.kernels.chains.draws import draw_symbols
from leiju.kernels.chains.emissions import Numbers
from leiju.mixture.hmm.base import HiddenMarkovModel
from leiju.mixture.hmm.checks import as_prior, as_probabilities, with_gaps
from leiju.mixture.hmm.steps import Observations
from leiju.mixture.hmm.symbol_emitter import SymbolEmitter

_MOST_SYMBOLS = 1_000_000  # Unless n_features is given. Beyond this, they are IDs that nobody has numbered.


class CategoricalHMM(HiddenMarkovModel):
    """Hidden states in sequences of symbols: a drop-in for hmmlearn's that is faster, and finds its own start.

    X is one column of symbols, numbered from 0. NaN is a missing step: the chain moves on, and nothing is observed.

    Parameters
    ----------
    n_components : int, default=1
        The number of states.
    startprob_prior, transmat_prior, emissionprob_prior : float or array, default=1
        Dirichlet priors: each is one more than the count that it adds.
    n_features : int, optional
        The number of symbols. If None, each `fit` takes it from `emissionprob_` or the largest symbol. The attribute
        then reads as that number, while `get_params` still gives None.
    params, init_params : str, default="ste"
        What `fit` learns, and what it first guesses: start, transitions, emissions.
    algorithm, random_state, n_iter, tol, verbose, implementation
        As for `GaussianHMM`.

    Attributes
    ----------
    startprob_ : ndarray of shape (n_components,)
    transmat_ : ndarray of shape (n_components, n_components)
    emissionprob_ : ndarray of shape (n_components, n_features)
    monitor_ : named tuple
        With `history`, `iter` and `converged`.

    Examples
    --------
    >>> from leiju import CategoricalHMM
    >>> model = CategoricalHMM(2)
    >>> model.startprob_, model.transmat_ = [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]]
    >>> model.emissionprob_ = [[0.8, 0.2], [0.2, 0.8]]
    >>> model.predict([[0], [0], [1], [0], [0], [1], [1], [1]]).tolist()
    [0, 0, 0, 0, 0, 1, 1, 1]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **HiddenMarkovModel._parameter_constraints,
        "emissionprob_prior": [Real, "array-like"],
        "n_features": [None, Interval(Integral, 1, None, closed="left")],
    }
    _parts: ClassVar[dict[str, str]] = {"s": "startprob_", "t": "transmat_", "e": "emissionprob_"}
    emissionprob_: Floats

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        *,
        emissionprob_prior: Any = 1.0,
        n_features: int | None = None,
        algorithm: str = "viterbi",
        random_state: int | np.random.RandomState | None = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: str = "log",
    ) -> None:
        self.n_components = n_components
        self.startprob_prior = startprob_prior
        self.transmat_prior = transmat_prior
        self.emissionprob_prior = emissionprob_prior
        self.n_features = n_features
        self.algorithm = algorithm
        self.random_state = random_state
        self.n_iter = n_iter
        self.tol = tol
        self.verbose = verbose
        self.params = params
        self.init_params = init_params
        self.implementation = implementation

    @property
    def n_features(self) -> Any:
        """The parameter, or the number of symbols that the model has if it is None."""
        given = vars(self)["n_features"]
        return vars(self).get("_symbols") if given is None else given

    @n_features.setter
    def n_features(self, count: int | None) -> None:
        self.__dict__["n_features"] = count

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters as they were set, so that a clone or another fit counts its own symbols."""
        return super().get_params(deep) | {"n_features": vars(self)["n_features"]}

    def _observations(self, X: Any, lengths: Any, codes: str | None) -> Observations:
        values = _one_column(X)
        data = with_gaps(values, lengths, np.isnan(values) if values.dtype.kind == "f" else None, codes is not None)
        least, most = data.values.min(), data.values.max()
        if least < 0:
            raise ValueError(f"Symbols should be nonnegative, but X holds {least}. Mark a missing step with NaN.")
        if values.dtype.kind == "f" and not (most < np.inf and (data.values == np.floor(data.values)).all()):
            raise ValueError(
                "Symbols should be integers, but X holds fractions or infinity. For numbers, use GaussianHMM."
            )
        open_ended = vars(self)["n_features"] is None
        if open_ended and codes is not None and "e" in codes:
            if float(most) >= _MOST_SYMBOLS:
                raise ValueError(f"X holds the symbol {most}. Number the symbols from 0, or else give n_features.")
            self._symbols = int(most) + 1
        elif open_ended and (codes is not None or self.n_features is None):
            self._emissions()
        if most >= self.n_features:
            raise ValueError(
                f"X holds the symbol {int(most)}, which the model never saw: it only emits symbols up to "
                f"{self.n_features - 1}, as n_features is {self.n_features}."
            )
        return data._replace(values=np.ascontiguousarray(data.values, np.int64))

    def _emissions(self, codes: str = "") -> Floats:
        if "e" in codes:
            return np.empty(0)
        given = np.atleast_2d(self.emissionprob_)
        shape = self.n_components, vars(self)["n_features"] or given.shape[1]
        emissions, self._symbols = as_probabilities(given, shape, "emissionprob_"), shape[1]
        return emissions

    def _emitter(self, data: Observations, whole: Any = None, *, learning: bool = False) -> SymbolEmitter:
        shape = self.n_components, self.n_features
        extra = as_prior(self.emissionprob_prior, shape, "emissionprob") - 1 if learning else None
        return SymbolEmitter(data, self.n_components, extra)

    def _keep_emissions(self, emissions: Floats) -> None:
        self.emissionprob_ = emissions

    def _free_emissions(self) -> dict[str, int]:
        return {"e": self.n_components * (self.n_features - 1)}

    def _draw(self, emissions: Floats, states: Numbers, fractions: Floats, random: np.random.RandomState) -> Numbers:
        symbols = np.empty(len(states), np.int64)
        draw_symbols(emissions.cumsum(1), states, fractions, symbols)
        return symbols[:, None]


def _one_column(X: Any) -> Any:
    """The symbols as a flat array of numbers. As in hmmlearn, a single row serves as well as a column."""
    values = np.ma.filled(X.astype(np.float64), np.nan) if np.ma.isMaskedArray(X) else np.asarray(X)
    if values.dtype.kind not in "iuf":
        try:
            values = values.astype(np.float64, casting="safe" if values.dtype.kind == "c" else "unsafe")
        except (TypeError, ValueError):
            raise ValueError("Symbols should be integers, or NaN where missing. Number them from 0 first.") from None
    if not values.size:
        raise ValueError("X has no rows. It must be one column with a symbol for each step.")
    if values.size != max(values.shape, default=0):
        raise ValueError(f"X must be one column with a symbol for each step, but has the shape {values.shape}.")
    return values.ravel()
