"""The k-means estimator."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils._param_validation import HasMethods, Interval, InvalidParameterError, RealNotInt, StrOptions

from leiju.backends.devices import like, on_host
from leiju.backends.dispatch import weigh
from leiju.centroid.base import MeansModel, _explaining_bad_values
from leiju.centroid.cleanup import clean_centres
from leiju.centroid.dataset import NO_ROW, Dataset
from leiju.centroid.lloyd import Step, StopRule
from leiju.centroid.outliers import DEFAULT_THRESHOLD, Yardstick
from leiju.centroid.recipe import Recipe
from leiju.centroid.refine import QUICK, THOROUGH
from leiju.centroid.runs import PARALLEL
from leiju.centroid.seeded import as_seed_labels
from leiju.centroid.seeding import STARTS
from leiju.inputs import all_or_nothing, as_random
from leiju.partitions.kinds import is_partitioned, refusal

_METRICS = ("euclidean", "sqeuclidean", "cosine")
_MOST_CLEANINGS = 10
_ELSEWHERE = {"hamming": "KModes or KMedoids", "gower": "KPrototypes or KMedoids"}


class KMeans(MeansModel):
    """K-means clustering: a drop-in for scikit-learn's that is faster and, by default, finds a lower SSE.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "k-means||", "random", "farthest", "hierarchical"}, array or callable
        How to start. An array has the shape (n_clusters, n_features). "k-means||" draws some ten rows a cluster in five
        passes and clusters those; on Dask and streamed rows it stands in for "k-means++".
        "farthest" takes the row farthest from the mean, then each time the row farthest from those
        taken, passing over outliers. "hierarchical" takes a central row from each cluster of a sample's Ward tree.
        A callable is called as `init(X, n_clusters, random_state=generator)`.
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
    metric : {"euclidean", "sqeuclidean", "cosine"}, default="euclidean"
        With "cosine", rows count by direction alone, centres have unit length, and `inertia_` sums cosine distances.
        "sqeuclidean" changes only `transform`.
    refine : bool or "thorough", default=True
        Once Lloyd's algorithm has converged, split loose clusters and merge close ones while the SSE falls. False, or
        an array as `init`, means plain Lloyd. "thorough" spends far longer, from any start.
    sse_tol : float, default=0
        If positive, stop when a step lowers the SSE by no more than this share.
    history : bool, default=False
        Keep `history_`.
    outliers : bool or float, default=False
        Leave the rows whose `outlier_score` stays above this out of the means, and label them -1. True means 6.
    sample_size : int, float or None, default=None
        Fit on this many rows, or this share of them, drawn at random.
    assign : {"nearest", "continue"} or classifier, default="nearest"
        How a fit on a sample reaches all rows: by nearest centre, by going on from the sample's centres, or by a
        classifier trained on the sample's clusters, which `predict` then uses too.
    seed_mode : {"start", "fixed"}, default="start"
        Whether the rows named by `seed_labels` in `fit` only start their clusters, or also stay in them.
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
    outlier_scores_ : ndarray of shape (n_samples,)
        With `outliers`, each row's `outlier_score`.
    sample_indices_ : ndarray
        With `sample_size`, the rows that were drawn.
    classifier_ : classifier
        The trained copy of `assign`.

    Examples
    --------
    >>> from leiju import KMeans
    >>> model = KMeans(2, random_state=0).fit([[0, 0], [0, 1], [9, 0], [9, 1]])
    >>> model.labels_.tolist(), model.inertia_
    ([1, 1, 0, 0], 1.0)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "init": [StrOptions({*STARTS, PARALLEL}), callable, "array-like"],
        "n_init": [StrOptions({"auto"}), Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
        "copy_x": ["boolean"],
        "algorithm": [StrOptions({"lloyd", "elkan"})],
        "metric": [StrOptions(set(_METRICS))],
        "refine": ["boolean", StrOptions({"thorough"})],
        "sse_tol": [Interval(Real, 0, 1, closed="left")],
        "history": ["boolean"],
        "outliers": ["boolean", Interval(Real, 0, None, closed="neither")],
        "sample_size": [None, Interval(Integral, 1, None, closed="left"), Interval(RealNotInt, 0, 1, closed="right")],
        "assign": [StrOptions({"nearest", "continue"}), HasMethods(["fit", "predict"])],
        "seed_mode": [StrOptions({"start", "fixed"})],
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
        outliers: bool | float = False,
        sample_size: float | None = None,
        assign: Any = "nearest",
        seed_mode: Literal["start", "fixed"] = "start",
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
        self.outliers = outliers
        self.sample_size = sample_size
        self.assign = assign
        self.seed_mode = seed_mode
        self.device = device

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, *, seed_labels: Any = None) -> Self:
        """Find the centres. A whole-number weight counts as that many copies of the row; `y` is ignored.

        `seed_labels` gives some rows' cluster numbers, and -1 for the others. Those clusters start at the means of
        their labelled rows and keep their numbers, so nothing is refined.
        """
        self._check_settings(seed_labels)
        if is_partitioned(X):
            self._check_partitioned(seed_labels)
        data = self._dataset(X, sample_weight, reset=True)
        self._check_size(data.X)
        seeds = None if seed_labels is None else as_seed_labels(seed_labels, data.X.shape[0], self.n_clusters)
        with _explaining_bad_values(data.X):
            run, yardstick, scores, sample, classifier = self._recipe().follow(data, seeds)
        self._check_resolution(data.X, run.fit.tally.cost)
        self._threshold, self._yardstick, fit = self._outlier_threshold(), yardstick, run.fit
        self._keep_result(data.X, run.rows, fit.centres, run.labels)
        self.inertia_, self.n_iter_, self.stop_reason_ = self._inertia(fit.tally.cost), fit.steps, fit.reason
        history = run.history and [Step(centres, self._inertia(cost)) for centres, cost in run.history]
        optional = {
            "history_": history,
            "outlier_scores_": scores,
            "sample_indices_": sample,
            "classifier_": classifier,
        }
        for name, value in optional.items():
            if value is not None:
                setattr(self, name, value)
            elif hasattr(self, name):
                delattr(self, name)
        self._warn_if_empty(fit.tally.empty)
        return self

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The nearest centre to each row, or -1 for an outlier. It differs from `labels_` for fixed rows only."""
        if not hasattr(self, "classifier_") and not vars(self).get("_yardstick"):
            return super().predict(X)
        data, labels = self._dataset(X), super().predict(X)  # That also refuses what a classifier might let pass.
        if hasattr(self, "classifier_"):
            labels = self.classifier_.predict(data.on_host())
        return like(X, np.where(self._far(data), -1, on_host(labels)).astype(np.int32))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of X about the nearest centres, with any outliers left out."""
        data = self._dataset(X, sample_weight)
        with _explaining_bad_values(data.X):
            rows = data.without(self._far(data)).rows()
            return -self._inertia(rows.assign(rows.place(self._centres(data.X))).cost)

    def outlier_score(self, X: Any) -> NDArray[np.float64]:
        """How much farther each row is from its centre than the median row is, in robust standard deviations."""
        data = self._dataset(X)
        if self._yardstick is None:
            raise ValueError("This model was fitted without outliers=True, so it has no outlier scores.")
        return self._scores(self._yardstick, data)

    def clean_up(
        self,
        X: Any,
        sample_weight: Any = None,
        *,
        drop: Sequence[int] = (),
        split: Sequence[int] = (),
        merge: Sequence[Sequence[int]] = (),
        max_spread: float | None = None,
        min_distance: float | None = None,
        min_size: float | None = None,
    ) -> Self:
        """A new model of X with some clusters dropped, split or merged, and Lloyd's algorithm run on from there.

        Parameters
        ----------
        drop, split : cluster numbers
        merge : groups of cluster numbers
        max_spread : float, optional
            Then split clusters until none has a larger root mean square distance from its centre.
        min_distance : float, optional
            Then merge clusters until no two centres are closer.
        min_size : float, optional
            And drop clusters until none has fewer rows, counted by weight. Below 1, it is a share of all.

        Examples
        --------
        >>> X = [[0], [1], [2], [3], [20], [21]]
        >>> KMeans(3, random_state=0).fit(X).clean_up(X, min_distance=5).n_clusters
        2
        """
        data, model = self._dataset(X, sample_weight), self
        plain = {"n_init": "auto", "refine": False, "sample_size": None, "assign": "nearest", "seed_mode": "start"}
        far = self._far(data)
        for _ in range(_MOST_CLEANINGS):
            with _explaining_bad_values(data.X):
                limits = max_spread, min_distance, min_size, self.max_iter
                centres = clean_centres(data.without(far).rows(), model._centres(), drop, split, merge, *limits)
            model = clone(self).set_params(n_clusters=len(centres), init=centres, **plain).fit(X, None, sample_weight)
            before, far, drop, split, merge = far, model._far(data), (), (), ()
            if (before == far).all():  # Other outliers give other centres, which may break the limits again.
                break
        return model

    def _check_settings(self, seed_labels: Any) -> None:
        if callable(self.metric) or (isinstance(self.metric, str) and self.metric not in _METRICS):
            raise InvalidParameterError(
                f"The 'metric' parameter of KMeans must be one of {_METRICS}, under which a mean is a centre. "
                f"For {self.metric!r}, use {_ELSEWHERE.get(self.metric, 'KMedoids')}."
            )
        self._validate_params()
        if self.sample_size is None and self.assign != "nearest":
            raise ValueError("assign says how a fit on a sample reaches all rows, so it needs a sample_size.")
        if seed_labels is None and self.seed_mode == "fixed":
            raise ValueError('seed_mode="fixed" needs labelled rows: pass seed_labels to fit.')
        if seed_labels is not None and self.refine == "thorough":
            raise ValueError('refine="thorough" renumbers the clusters, so it cannot be used with seed_labels.')

    def _check_partitioned(self, seed_labels: Any) -> None:
        """Refuse, before a row is read, the options that keep a value for every row in one memory."""
        options = {
            "outliers": self.outliers,
            "seed_labels": seed_labels is not None,
            "a classifier as assign": not isinstance(self.assign, str),
            "a callable init": callable(self.init) and self.sample_size is None,
        }
        for name in filter(options.get, options):
            raise refusal(f"KMeans with {name}")

    def _dataset(self, X: Any, sample_weight: Any = None, *, reset: bool = False) -> Dataset:
        given, X = X, self._matrix(X, reset=reset)
        copied = X is not given and type(X) is np.ndarray and X.flags.owndata
        return Dataset(*weigh(X, sample_weight), self.metric == "cosine", copied)

    def _recipe(self) -> Recipe:
        effort = THOROUGH if self.refine == "thorough" else QUICK if self.refine and not self._given_centres() else None
        random = as_random(self.random_state)
        return Recipe(
            k=self.n_clusters,
            start=lambda X, rows: self._start(X, rows, random),
            start_count=self._start_count(),
            stop=StopRule(self.max_iter, self.tol, self.sse_tol),
            effort=effort,
            random=random,
            history=self.history,
            verbose=bool(self.verbose),
            threshold=self._outlier_threshold(),
            sample_size=self.sample_size,
            assign=self.assign,
            pin=self.seed_mode == "fixed",
        )

    def _outlier_threshold(self) -> float:
        return DEFAULT_THRESHOLD * self.outliers if isinstance(self.outliers, bool | np.bool_) else self.outliers

    def _scores(self, yardstick: Yardstick, data: Dataset) -> NDArray[np.float64]:
        with _explaining_bad_values(data.X):
            return yardstick.scores(data.rows(), self._centres())

    def _far(self, data: Dataset) -> NDArray[np.bool_]:
        yardstick = vars(self).get("_yardstick")
        return self._scores(yardstick, data) > self._threshold if yardstick else NO_ROW
