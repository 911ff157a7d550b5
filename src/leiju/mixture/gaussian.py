"""The Gaussian mixture estimator."""

import math
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from leiju.backends.dispatch import read_matrix, weigh
from leiju.backends.interface import Floats
from leiju.backends.mixture import DenseMixtureRows, MixtureRows, Rating
from leiju.backends.partitioned.mixture import PartitionedMixtureRows, with_weights_divided
from leiju.centroid.base import _explaining_bad_values
from leiju.inputs import QuickChecksMixin, all_or_nothing, as_random
from leiju.mixture.attributes import Given, current_mixture, fitted_attributes, read_given
from leiju.mixture.covariances import LIFT, TYPES, SingularError, draw_rows, free_values
from leiju.mixture.em import Climb, climb
from leiju.mixture.spreads import squared_spreads
from leiju.mixture.starts import METHODS, Starts
from leiju.mixture.steps import Mixture, MixtureSteps
from leiju.partitions.parts import Parts

_FLOOR = 1e-6  # Of a column's squared spread.
_LIGHTEST = 1e-20  # The lightest row is made to weigh 1, unless it has less than this share of the heaviest.

# Programs filter and match these two, so they begin with scikit-learn's words.
_NOT_CONVERGED = (
    "Best performing initialization did not converge. Try different init parameters, or increase max_iter, tol, or "
    "check for degenerate data."
)
_SINGULAR = (
    "Fitting the mixture model failed because some components have ill-defined empirical covariance (for instance "
    "caused by singleton or collapsed samples). Try to decrease the number of components, increase reg_covar, or scale "
    'the input data. With reg_covar="auto" this cannot happen.'
)


class GaussianMixture(QuickChecksMixin, DensityMixin, BaseEstimator):
    """A mixture of Gaussians, fitted by EM: a drop-in for scikit-learn's that is faster and takes weights.

    Parameters
    ----------
    n_components : int, default=1
    covariance_type : {"full", "tied", "diag", "spherical"}, default="full"
        A matrix for each component, one matrix for all, a variance for each column of each, or one variance for each.
    tol : float, default=1e-3
        Stop when a step changes the mean log density by less than this.
    reg_covar : float or "auto", default="auto"
        What is added to every variance. "auto" is a millionth of the column's squared spread, so that the units of
        the data do not matter. A number is in the data's squared units, as in scikit-learn.
    max_iter : int, default=100
    n_init : int, default=1
        How many starts to try; the likeliest result is kept.
    init_params : {"kmeans", "k-means++", "random", "random_from_data"}, default="kmeans"
        Start from the clusters of `KMeans`, from rows that lie apart, from random shares, or from random rows.
    weights_init, means_init, precisions_init : array, optional
        Parts of the start, in the shapes of the attributes.
    random_state : int, RandomState or None, default=None
    warm_start : bool, default=False
        Let each `fit` go on from the last.
    verbose : int, default=0
        1 prints the starts and steps, and 2 also their times and gains.
    verbose_interval : int, default=10

    Attributes
    ----------
    weights_ : ndarray of shape (n_components,)
    means_ : ndarray of shape (n_components, n_features)
    covariances_, precisions_, precisions_cholesky_ : ndarray
        Of shape (n_components, n_features, n_features), (n_features, n_features), (n_components, n_features) or
        (n_components,), in the order of the covariance types.
    labels_ : ndarray of shape (n_samples,)
        Each row's likeliest component.
    reg_covar_ : ndarray of shape (n_features,)
        What was added to each column's variance.
    lower_bound_ : float
        The weighted mean log density before the last update.
    lower_bounds_ : list of float
        The same for every step.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> from leiju import GaussianMixture
    >>> model = GaussianMixture(2, means_init=[[0], [9]]).fit([[0], [1], [8], [9]])
    >>> model.means_.round(2).tolist(), model.predict([[2], [7]]).tolist()
    ([[0.5], [8.5]], [0, 1])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **{name: [Interval(Integral, 1, None, closed="left")] for name in ("n_components", "n_init")},
        **{name: ["array-like", None] for name in ("weights_init", "means_init", "precisions_init")},
        "covariance_type": [StrOptions(set(TYPES))],
        "tol": [Interval(Real, 0, None, closed="left")],
        "reg_covar": [StrOptions({"auto"}), Interval(Real, 0, None, closed="left")],
        "max_iter": [Interval(Integral, 0, None, closed="left")],
        "init_params": [StrOptions(set(METHODS))],
        "random_state": ["random_state"],
        "warm_start": ["boolean"],
        "verbose": ["verbose"],
        "verbose_interval": [Interval(Integral, 1, None, closed="left")],
    }
    _fits_partitions = True
    weights_: NDArray[np.floating]
    means_: NDArray[np.floating]
    covariances_: NDArray[np.floating]
    lower_bound_: float

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float | Literal["auto"] = "auto",
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        random_state: int | np.random.RandomState | None = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.random_state = random_state
        self.warm_start = warm_start
        self.verbose = verbose
        self.verbose_interval = verbose_interval

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the components. A whole-number weight counts as that many copies of the row; `y` is ignored."""
        self._validate_params()
        warm, k = self.warm_start and hasattr(self, "converged_"), self.n_components
        X = read_matrix(X, "cpu", self, reset=not warm)
        if len(X) < max(k, 2):
            raise ValueError(
                f"Expected n_samples >= n_components, and two at least, but got n_components = {k}, "
                f"n_samples = {len(X)}."
            )
        X, weights = weigh(X, sample_weight)
        if isinstance(X, Parts):
            X = with_weights_divided(X, max(X.mass.least, _LIGHTEST * X.mass.greatest))
            rows: MixtureRows = PartitionedMixtureRows(X, k)
            total = X.mass.total
        else:
            if weights is not None:
                weights = weights / max(weights[weights > 0].min(), _LIGHTEST * weights.max())
            rows, total = DenseMixtureRows(X, weights, k), len(X) if weights is None else float(weights.sum())
        given = read_given(self, X.shape[1])
        with _explaining_failures(X):
            if self.reg_covar == "auto":
                floor, lift = _FLOOR * squared_spreads(X, weights), LIFT
            else:
                floor, lift = np.full(X.shape[1], float(self.reg_covar)), 1.0
            steps = MixtureSteps(rows, total, self.covariance_type, floor, lift)
            starts = [current_mixture(self, X.shape[1], k)] if warm else self._starts(X, weights, given, steps)
            previous = self.lower_bound_ if warm else -math.inf
            runs = (self._run(number, steps, start, previous) for number, start in enumerate(starts))
            best = max(runs, key=lambda run: run.bounds[-1:])
            self.labels_ = rows.rate(best.parameters.gaussians(), "labels")
        self.__dict__.update(fitted_attributes(best.parameters, self.covariance_type, X.dtype))
        self.reg_covar_, self.n_iter_, self.converged_ = floor, len(best.bounds), best.converged
        self.lower_bound_, self.lower_bounds_ = best.bounds[-1] if best.bounds else -math.inf, best.bounds
        if self.max_iter and not best.converged:
            warnings.warn(_NOT_CONVERGED, ConvergenceWarning, stacklevel=3)
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> NDArray[np.int64]:
        """Fit, and return `labels_`."""
        return self.fit(X, y, sample_weight).labels_

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Each row's likeliest component. On the training rows it equals `labels_`."""
        return self._rate(self._matrix(X), "labels")

    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        """The probability of each component, for each row."""
        return self._rate(self._matrix(X), "shares")

    def score_samples(self, X: Any) -> NDArray[np.floating]:
        """Each row's log density."""
        X = self._matrix(X)
        with np.errstate(over="ignore"):  # Beyond float32, a density is minus infinity.
            return self._rate(X, "densities").astype(X.dtype, copy=False)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The weighted mean log density."""
        log_likelihood, count = self._log_likelihood(X, sample_weight)
        return log_likelihood / count

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        """The Bayesian information criterion: the lower, the better. The weights count as numbers of rows."""
        log_likelihood, count = self._log_likelihood(X, sample_weight)
        return -2 * log_likelihood + self._n_parameters() * math.log(count)

    def aic(self, X: Any, sample_weight: Any = None) -> float:
        """Akaike's information criterion: the lower, the better. The weights count as numbers of rows."""
        return -2 * self._log_likelihood(X, sample_weight)[0] + 2 * self._n_parameters()

    def sample(self, n_samples: int = 1) -> tuple[Floats, NDArray[np.int64]]:
        """Random rows, in the order of their components, and the component of each."""
        check_is_fitted(self, "means_")
        if n_samples < 1:
            raise ValueError(f"Invalid value for 'n_samples': {n_samples}. The sampling requires at least one sample.")
        model, random = current_mixture(self, np.shape(self.means_)[1]), as_random(self.random_state)
        counts = random.multinomial(n_samples, model.weights / model.weights.sum())
        labels = np.arange(len(counts)).repeat(counts)
        return draw_rows(model.means, model.factors, labels, random), labels

    def _starts(self, X: Any, weights: Floats | None, given: Given, steps: MixtureSteps) -> Iterator[Mixture]:
        if (whole := given.whole()) is not None:
            yield whole
            return
        starts = Starts(X, weights, self.n_components, as_random(self.random_state))
        for _ in range(self.n_init):
            yield given.laid_over(steps, starts.draw(self.init_params, steps))

    def _run(self, number: int, steps: MixtureSteps, start: Mixture, previous: float) -> Climb:
        times = [time.perf_counter()]

        def report(step: int, _: float, gain: float) -> None:
            if not step % self.verbose_interval:
                times.append(time.perf_counter())
                detail = f"\t time lapse {times[-1] - times[-2]:.5f}s\t ll change {gain:.5f}"
                print(f"  Iteration {step}{detail * (self.verbose > 1)}")

        if self.verbose:
            print(f"Initialization {number}")
        run = climb(steps, start, self.max_iter, self._settled, report if self.verbose else None, previous)
        if self.verbose and run.bounds:
            detail = f" time lapse {time.perf_counter() - times[0]:.5f}s\t lower bound {run.bounds[-1]:.5f}."
            print(
                f"Initialization {'converged' if run.converged else 'did not converge'}.{detail * (self.verbose > 1)}"
            )
        return run

    def _settled(self, gain: float) -> bool:
        return abs(gain) < self.tol

    def _matrix(self, X: Any) -> Any:
        if "means_" not in vars(self):
            check_is_fitted(self, "means_")
        return read_matrix(X, "cpu", self, reset=False)

    def _rate(self, X: NDArray[Any], what: Rating) -> NDArray[Any]:
        model = current_mixture(self, X.shape[1])
        with _explaining_bad_values(X):
            return DenseMixtureRows(X, None, len(model.means)).rate(model.gaussians(), what)

    def _log_likelihood(self, X: Any, sample_weight: Any) -> tuple[float, float]:
        """The weighted sum of the log densities, and the sum of the weights."""
        X, weights = weigh(self._matrix(X), sample_weight)
        if isinstance(X, Parts):
            model = current_mixture(self, X.shape[1])
            with _explaining_bad_values(X):
                return PartitionedMixtureRows(X, len(model.means)).log_likelihood(model.gaussians()), X.mass.total
        densities = self._rate(X, "densities")
        if weights is None:
            return float(densities.sum()), len(densities)
        return float((densities * weights).sum()), float(weights.sum())

    def _n_parameters(self) -> int:
        k, columns = np.shape(self.means_)
        return free_values(self.covariance_type, k, columns) + k * columns + k - 1


@contextmanager
def _explaining_failures(X: Any) -> Iterator[None]:
    try:
        with _explaining_bad_values(X):
            yield
    except SingularError:
        raise ValueError(_SINGULAR) from None
