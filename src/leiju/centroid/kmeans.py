"""The k-means estimator."""

from numbers import Integral, Real
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from leiju.backends.interface import Resident, Rows
from leiju.centroid.base import MeansModel
from leiju.centroid.lloyd import Fit, Step, StopRule, lloyd
from leiju.centroid.refine import QUICK, THOROUGH, refine
from leiju.centroid.seeding import STARTS
from leiju.inputs import as_random


class _Run(NamedTuple):
    fit: Fit
    labels: Resident
    history: list[Step] | None


class KMeans(MeansModel):
    """K-means clustering: a drop-in for scikit-learn's that is faster and, by default, finds a lower SSE.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random", "farthest"}, array of shape (n_clusters, n_features) or callable
        How to start. "farthest" takes the row farthest from the mean, then each time the row farthest from those
        taken, passing over outliers. A callable is called as `init(X, n_clusters, random_state=generator)`.
    n_init : "auto" or int, default="auto"
        How many starts to try; the best is kept. "auto" is 10 for "random" and callables, and otherwise 1.
    max_iter : int, default=300
        The most steps in one run of Lloyd's algorithm.
    tol : float, default=1e-4
        Stop when the centres' summed squared shift is at most `tol` times the columns' mean variance.
    verbose : int, default=0
        Print each step's inertia.
    random_state : int, RandomState or None, default=None
    copy_x, algorithm
        Accepted as in scikit-learn. Neither can change the answer, and X is never written to.
    metric : {"euclidean", "cosine"}, default="euclidean"
        With "cosine", rows count by direction alone, centres have unit length, and `inertia_` sums cosine distances.
    refine : bool or "thorough", default=True
        Once Lloyd's algorithm has converged, split loose clusters and merge close ones while the SSE falls. False, or
        an array as `init`, means plain Lloyd. "thorough" spends far longer, from any start.
    sse_tol : float, default=0
        If positive, stop when a step lowers the SSE by no more than this share.
    history : bool, default=False
        Keep `history_`.
    device : None, "cpu", "cuda" or "cuda:N", default=None
        Where to work; None means where X is. From a GPU, results come back in the array type that went in.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
    inertia_ : float
        The weighted sum of squared distances from the rows to their centres (the SSE).
    n_iter_ : int
        The steps in the last run of Lloyd's algorithm.
    stop_reason_ : {"labels", "tol", "sse", "max_iter"}
        Why that run ended: no row changed cluster, or the limit of that name was met.
    history_ : list of (centres, sse)
        Each step and each kept refinement, from the start to the result.

    Examples
    --------
    >>> from leiju import KMeans
    >>> model = KMeans(2, random_state=0).fit([[0, 0], [0, 1], [9, 0], [9, 1]])
    >>> model.labels_.tolist(), model.inertia_
    ([1, 1, 0, 0], 1.0)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "init": [StrOptions(set(STARTS)), callable, "array-like"],
        "n_init": [StrOptions({"auto"}), Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
        "copy_x": ["boolean"],
        "algorithm": [StrOptions({"lloyd", "elkan"})],
        "metric": [StrOptions({"euclidean", "cosine"})],
        "refine": ["boolean", StrOptions({"thorough"})],
        "sse_tol": [Interval(Real, 0, 1, closed="left")],
        "history": ["boolean"],
        "device": "no_validation",
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        metric: str = "euclidean",
        refine: bool | Literal["thorough"] = True,
        sse_tol: float = 0.0,
        history: bool = False,
        device: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.metric = metric
        self.refine = refine
        self.sse_tol = sse_tol
        self.history = history
        self.device = device

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the centres. A whole-number weight counts as that many copies of the row; `y` is ignored."""
        self._validate_params()
        X = self._matrix(X, reset=True)
        self._check_size(X)
        with self._rows(X, sample_weight) as rows:
            fit, labels, history = self._best_run(X, rows)
            self._keep_result(X, rows, fit.centres, labels)
        self.inertia_, self.n_iter_, self.stop_reason_ = self._inertia(fit.tally.cost), fit.steps, fit.reason
        vars(self).pop("history_", None)
        if self.history and history:
            self.history_ = [Step(centres, self._inertia(cost)) for centres, cost in history]
        self._warn_if_empty(fit.tally.empty)
        return self

    def _best_run(self, X: Any, rows: Rows) -> _Run:
        """Only a start that beats all before it is refined, so more starts never give a higher SSE."""
        random, stop = as_random(self.random_state), StopRule(self.max_iter, self.tol, self.sse_tol)
        runs: list[_Run] = []
        record = np.inf
        for _ in range(self._start_count()):
            history: list[Step] | None = [] if self.history or self.verbose else None
            fit = lloyd(rows, self._start(X, rows, random), stop, history)
            if fit.tally.cost < record * (1 - 1e-12):
                record = fit.tally.cost
                if self.refine == "thorough":
                    fit = refine(rows, fit, stop, THOROUGH, history)
                elif self.refine and not self._given_centres() and fit.reason != "max_iter":
                    fit = refine(rows, fit, stop, QUICK, history)
                if not runs or fit.tally.cost < runs[0].fit.tally.cost * (1 - 1e-12):
                    runs = [_Run(fit, rows.labels(), history)]
            if self.verbose and history:
                self._print(history, fit)
        return runs[0]

    def _print(self, history: list[Step], fit: Fit) -> None:
        print("Initialization complete")
        for number, step in enumerate(history):
            print(f"Iteration {number}, inertia {self._inertia(step.sse)}.")
        endings = {
            "labels": "strict convergence",
            "tol": "center shift within tolerance",
            "sse": "inertia stopped falling",
        }
        if fit.reason in endings:
            print(f"Converged at iteration {len(history) - 1}: {endings[fit.reason]}.")
