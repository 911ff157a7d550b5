"""The fuzzy c-means estimator."""

import math
import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval, StrOptions

from leiju.backends.dispatch import weigh
from leiju.backends.fuzzy import FuzzyRows, open_fuzzy_rows
from leiju.backends.interface import Floats, Rows
from leiju.centroid.base import MeansModel, _explaining_bad_values
from leiju.centroid.fuzzy_steps import FuzzyFit, coincident, fuzzy_lloyd
from leiju.centroid.kmeans import KMeans
from leiju.centroid.lloyd import StopRule, assign_all
from leiju.centroid.runs import default_run
from leiju.centroid.seeding import STARTS
from leiju.inputs import all_or_nothing, as_random
from leiju.partitions.parts import Parts

_AUTO = (2.0, 1.5, 1.25, 1.125, 1.0625, 1.03125, 1.015625)
_MOST_BITS = 900  # A row shared equally weighs n_clusters^-m, which must stay well inside float64's range.


class FuzzyCMeans(MeansModel):
    """Fuzzy c-means: each row belongs to every cluster, by a share that falls with its distance from the centre.

    Parameters
    ----------
    n_clusters : int, default=8
    m : float or "auto", default="auto"
        The fuzzifier, above 1. Near 1 this is k-means; the larger, the more evenly rows are shared. "auto" is 2,
        unless centres then run together, as they do in many columns: `m - 1` is halved until they stay apart. With an
        array as `init`, "auto" is always 2.
    init : {"k-means", "k-means++", "random", "farthest"}, array of shape (n_clusters, n_features) or callable
        How to start. "k-means" takes the centres of a default `KMeans`. The other names pick rows as `KMeans` does and
        start from the means of the rows nearest to each, since a centre that lies on a row can stick to it.
    n_init : int, default=1
        How many starts to try; the one with the least objective is kept.
    max_iter : int, default=300
    tol : float, default=1e-8
        Stop when the centres' summed squared shift is at most `tol` times the columns' mean variance.
    random_state : int, RandomState or None, default=None
    device : None, "cpu", "cuda" or "cuda:N", default=None
        As for `KMeans`.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    membership_ : ndarray of shape (n_samples, n_clusters)
        Each row sums to 1. A row that lies on a centre belongs to it wholly.
    labels_ : ndarray of shape (n_samples,)
        The cluster of greatest membership, which is the nearest.
    objective_ : float
        The weighted sum of membership^m times squared distance, over rows and clusters.
    partition_coefficient_ : float
        The weighted mean of each row's summed squared memberships: 1 if crisp, 1 / n_clusters if all are equal.
    inertia_ : float
        The weighted sum of squared distances from the rows to their nearest centres.
    m_ : float
        The fuzzifier that was used.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> from leiju import FuzzyCMeans
    >>> model = FuzzyCMeans(2, init=[[0], [9]]).fit([[0], [1], [8], [9]])
    >>> model.predict_proba([[0.5], [3], [4.5]]).round(2).tolist()
    [[1.0, 0.0], [0.83, 0.17], [0.5, 0.5]]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **{name: KMeans._parameter_constraints[name] for name in ("n_clusters", "max_iter", "tol", "random_state")},
        "m": [StrOptions({"auto"}), Interval(Real, 1, None, closed="neither")],
        "init": [StrOptions({"k-means", *STARTS}), callable, "array-like"],
        "n_init": [Interval(Integral, 1, None, closed="left")],
        "device": "no_validation",
    }
    _accept_sparse = False

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        m: float | Literal["auto"] = "auto",
        init: Any = "k-means",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 1e-8,
        random_state: int | np.random.RandomState | None = None,
        device: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.device = device

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the centres. A whole-number weight counts as that many copies of the row; `y` is ignored."""
        self._validate_params()
        X = self._matrix(X, reset=True)
        self._check_size(X)
        X, weights = weigh(X, sample_weight)
        with self._rows(X, weights) as hard:
            random, count = as_random(self.random_state), self._start_count()
            rows = open_fuzzy_rows(X, weights, self.n_clusters)
            run, merged = self._best_run(rows, hard, [self._first_centres(X, hard, random) for _ in range(count)])
            self._check_resolution(X, run.hard.cost)
            self._keep_result(X, hard, hard.place(run.fit.centres), run.labels)
            self.membership_, squares = rows.memberships(run.fit.centres, run.m)
        total = X.mass.total if isinstance(X, Parts) else X.shape[0] if weights is None else float(weights.sum())
        self.partition_coefficient_ = squares / total
        self.m_, self.objective_, self.inertia_ = run.m, run.fit.tally.cost, run.hard.cost
        self.n_iter_, self.converged_ = run.fit.steps, run.fit.reason != "max_iter"
        if merged:
            message = f"{merged} of the centres coincide with others at m={run.m}. Try a smaller m or fewer clusters."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        elif self.converged_:
            self._warn_if_empty(run.hard.empty)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's memberships. On the training rows they equal `membership_`."""
        X, centres = self._matrix(X, reset=False), self._centres()
        with _explaining_bad_values(X):
            return open_fuzzy_rows(X, None, len(centres)).memberships(centres, self.m_).values

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the objective of X about the centres."""
        X, centres = self._matrix(X, reset=False), self._centres()
        with _explaining_bad_values(X):
            rows = open_fuzzy_rows(*weigh(X, sample_weight), len(centres))
            return -float(rows.pull(centres, self.m_).scatters.sum())

    def _first_centres(self, X: Any, hard: Rows, random: np.random.RandomState) -> Floats:
        if not isinstance(self.init, str):
            hard.assign(centres := self._start(X, hard, random))
        elif self.init == "k-means":
            centres = default_run(hard, self.n_clusters, random).fit.centres
        else:
            centres = assign_all(hard, self._start(X, hard, random))[1].centres
        return hard.fetch(centres)

    def _best_run(self, rows: FuzzyRows, hard: Rows, starts: list[Floats]) -> tuple[FuzzyFit, int]:
        """The best run at the largest m that keeps the centres apart, and how many coincide if none does."""
        choices = _AUTO[: 1 if self._given_centres() else None] if self.m == "auto" else (float(self.m),)
        if choices[0] * math.log2(self.n_clusters) > _MOST_BITS:
            raise ValueError(f"m={self.m} is too large: memberships to that power vanish in float64. Try 1.1 to 5.")
        for m in choices:
            runs = (fuzzy_lloyd(rows, hard, m, start, StopRule(self.max_iter, self.tol)) for start in starts)
            best = min(runs, key=lambda run: run.fit.tally.cost)
            if not (merged := coincident(best)):
                break
        return best, merged
