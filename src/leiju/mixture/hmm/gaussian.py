"""The hidden Markov model with Gaussian emissions."""

from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from leiju.backends.interface import Floats
from leiju.centroid.base import _explaining_bad_values
from leiju.inputs import as_matrix, check_finite
from leiju.kernels.chains.emissions import Numbers
from leiju.mixture.covariances import (
    TYPES,
    draw_rows,
    factors_of,
    free_values,
    is_positive_definite,
    shape_of,
    stacked,
    unstacked,
    variances_of,
)
from leiju.mixture.hmm.base import HiddenMarkovModel
from leiju.mixture.hmm.checks import as_prior, with_gaps
from leiju.mixture.hmm.normal_emitter import NormalEmitter, NormalPriors, Normals
from leiju.mixture.hmm.steps import Observations
from leiju.mixture.spreads import squared_spreads

_MIN_COVAR, _COVARS_PRIOR = 1e-3, 1e-2  # Of a column's squared spread.


class GaussianHMM(HiddenMarkovModel):
    """Hidden states in sequences of numbers: a drop-in for hmmlearn's that is faster, and finds its own start.

    A row that is all NaN is a missing step: the chain moves on, and nothing is observed.

    Parameters
    ----------
    n_components : int, default=1
        The number of states.
    covariance_type : {"diag", "full", "tied", "spherical"}, default="diag"
    min_covar : float or "auto", default="auto"
        Added to the variances of the start. "auto" is a thousandth of each column's squared spread.
    startprob_prior, transmat_prior : float or array, default=1
        Dirichlet priors: each is one more than the count that it adds.
    means_prior, means_weight : float or array, default=0
        Where the means are believed to lie, and for how many steps that belief counts.
    covars_prior : float, array or "auto", default="auto"
        Added to each state's sums of squares. "auto" adds a hundredth of each column's squared spread, so that the
        units of the data do not matter. A number is in the data's squared units, as in hmmlearn.
    covars_weight : float or array, default=1
        The degrees of freedom of that prior.
    algorithm : {"viterbi", "map"}, default="viterbi"
        Whether `predict` gives the likeliest path, or the likeliest state at each step.
    random_state : int, RandomState or None, default=None
    n_iter : int, default=10
        The most steps of Baum-Welch.
    tol : float, default=1e-2
        Stop when a step gains less log likelihood than this.
    verbose : bool, default=False
        Print each step's log likelihood to standard error.
    params, init_params : str, default="stmc"
        What `fit` learns, and what it first guesses: start, transitions, means, covariances.
    implementation : {"log", "scaling"}, default="log"
        Accepted as in hmmlearn. It cannot change the answer: logarithms are used wherever scaling would lose a path.

    Attributes
    ----------
    startprob_ : ndarray of shape (n_components,)
    transmat_ : ndarray of shape (n_components, n_components)
    means_ : ndarray of shape (n_components, n_features)
    covars_ : ndarray of shape (n_components, n_features, n_features)
        It may also be set in the shape that `GaussianMixture.covariances_` has for the covariance type.
    n_features : int
    monitor_ : named tuple
        With `history`, `iter` and `converged`.

    Examples
    --------
    >>> from leiju import GaussianHMM
    >>> speeds = [[0.1], [0.0], [0.2], [5.1], [4.8], [5.0], [5.3], [0.1], [0.3]]
    >>> model = GaussianHMM(2, random_state=0).fit(speeds)
    >>> model.means_[model.predict(speeds), 0].round().tolist()
    [0.0, 0.0, 0.0, 5.0, 5.0, 5.0, 5.0, 0.0, 0.0]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **HiddenMarkovModel._parameter_constraints,
        **{name: [Real, "array-like"] for name in ("means_prior", "means_weight", "covars_weight")},
        "covariance_type": [StrOptions(set(TYPES))],
        "min_covar": [StrOptions({"auto"}), Interval(Real, 0, None, closed="left")],
        "covars_prior": [StrOptions({"auto"}), Interval(Real, 0, None, closed="left"), "array-like"],
    }
    _parts: ClassVar[dict[str, str]] = {"s": "startprob_", "t": "transmat_", "m": "means_", "c": "covars_"}
    means_: Floats
    n_features: int

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: str = "diag",
        min_covar: Any = "auto",
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        means_prior: Any = 0,
        means_weight: Any = 0,
        covars_prior: Any = "auto",
        covars_weight: Any = 1,
        algorithm: str = "viterbi",
        random_state: int | np.random.RandomState | None = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stmc",
        init_params: str = "stmc",
        implementation: str = "log",
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.min_covar = min_covar
        self.startprob_prior = startprob_prior
        self.transmat_prior = transmat_prior
        self.means_prior = means_prior
        self.means_weight = means_weight
        self.covars_prior = covars_prior
        self.covars_weight = covars_weight
        self.algorithm = algorithm
        self.random_state = random_state
        self.n_iter = n_iter
        self.tol = tol
        self.verbose = verbose
        self.params = params
        self.init_params = init_params
        self.implementation = implementation

    @property
    def covars_(self) -> Floats:
        """A whole matrix for each state, in a new array."""
        given = self._covars_
        columns = np.shape(self.means_)[-1] if hasattr(self, "means_") else getattr(self, "n_features", 1)
        stack = self._stack(given, columns if given.ndim == 1 else given.shape[-1])
        stack = stack if self.covariance_type in ("full", "tied") else stack * np.eye(stack.shape[1])
        return stack.repeat(self.n_components // len(stack), 0)

    @covars_.setter
    def covars_(self, covars: Any) -> None:
        kind, k, given = self.covariance_type, self.n_components, np.array(covars, np.float64, ndmin=1)
        if kind not in TYPES:
            raise ValueError(f"covariance_type must be one of {TYPES}, but is {kind!r}.")
        if kind == "spherical" and given.size == k:
            given = given.ravel()
        elif kind == "tied" and given.ndim == 3 and (given == given[0]).all():
            given = given[0]
        elif kind != "full" and given.ndim == 3 and np.array_equal(given, given * np.eye(given.shape[2])):
            given = np.einsum("kii->ki", given).copy()
        if not is_positive_definite(self._stack(given, given.shape[-1])):
            demand = "symmetric, positive-definite" if kind in ("full", "tied") else "positive"
            raise ValueError(f"'{kind}' covars must be {demand}.")
        self._covars_ = given

    def _stack(self, given: Floats, columns: int) -> Floats:
        """Spherical variances may come once for each column, as hmmlearn keeps them."""
        kind = "diag" if self.covariance_type == "spherical" and given.ndim == 2 else self.covariance_type
        if given.shape != (shape := shape_of(kind, self.n_components, columns)):
            raise ValueError(f"'{self.covariance_type}' covars must have the shape {shape}, but have {given.shape}.")
        return stacked(given, kind, columns)

    def _observations(self, X: Any, lengths: Any, codes: str | None) -> Observations:
        X, missing = as_matrix(X, self, reset=codes is not None).astype(np.float64, copy=False), None
        if (codes is None or "m" not in codes) and np.shape(self.means_)[1:] != X.shape[1:]:
            raise ValueError(f"X has {X.shape[1]} features, but means_ has the shape {np.shape(self.means_)}.")
        if codes is not None:
            self.n_features = X.shape[1]
        if not np.isfinite(X).all():
            gaps = np.isnan(X)
            check_finite(np.where(gaps, 0, X))
            if (partly := gaps.any(1) & ~(missing := gaps.all(1))).any():
                raise ValueError(
                    f"Row {partly.argmax()} of X is NaN in some columns only. Fill those in, or make the whole row "
                    "NaN to mark a missing step."
                )
        return with_gaps(X, lengths, missing, codes is not None)

    def _emissions(self, codes: str = "") -> Normals:
        k, means, covariances = self.n_components, np.empty((0, 0)), np.empty(0)
        if "m" not in codes:
            means = np.array(self.means_, np.float64, order="C")
            if means.ndim != 2 or len(means) != k or not np.isfinite(means).all():
                raise ValueError(f"means_ must be finite and have the shape ({k}, n_features), but is {means}.")
            self.n_features = means.shape[1]
        if "c" in codes:
            return Normals(means, covariances, covariances)
        covariances = self._stack(self._covars_, self.n_features)
        return Normals(means, covariances, factors_of(covariances))

    def _emitter(self, data: Observations, whole: Any = None, *, learning: bool = False) -> NormalEmitter:
        priors = whole.priors if whole else self._priors(data.observed(data.values)) if learning else None
        return NormalEmitter(data, self.n_components, self.covariance_type, priors)

    def _priors(self, X: Floats) -> NormalPriors:
        kind, k, columns, given = self.covariance_type, self.n_components, X.shape[1], self.covars_prior
        with _explaining_bad_values(X):
            spreads = squared_spreads(X)
        crossed, count = kind in ("full", "tied"), 1 if kind == "tied" else k
        if isinstance(given, str):
            scatters = np.zeros((count, columns, columns if crossed else 1))
            variances_of(scatters)[:] = _COVARS_PRIOR * spreads
        else:
            layout = "diag" if kind == "spherical" and np.shape(given) != (k,) else kind
            prior = as_prior(given, shape_of(layout, k, columns), "covars", least=-np.inf if crossed else 0)
            scatters = stacked(prior, layout, columns)
        freedom = as_prior(np.ravel(self.covars_weight), (count,), "covars", "_weight") - (columns if crossed else 1)
        return NormalPriors(
            as_prior(self.means_prior, (k, columns), "means", least=-np.inf),
            as_prior(np.ravel(self.means_weight), (k,), "means", "_weight")[:, None],
            scatters,
            np.maximum(freedom, 0)[:, None, None],
            _MIN_COVAR * spreads if self.min_covar == "auto" else np.full(columns, float(self.min_covar)),
        )

    def _keep_emissions(self, emissions: Normals) -> None:
        kind = "diag" if self.covariance_type == "spherical" else self.covariance_type
        self.means_, self._covars_ = emissions.means, unstacked(emissions.covariances, kind)

    def _free_emissions(self) -> dict[str, int]:
        k = self.n_components
        return {"m": k * self.n_features, "c": free_values(self.covariance_type, k, self.n_features)}

    def _draw(self, emissions: Normals, states: Numbers, fractions: Floats, random: np.random.RandomState) -> Floats:
        return draw_rows(emissions.means, emissions.factors, states, random)
