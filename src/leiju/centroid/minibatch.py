"""The mini-batch k-means estimator."""

import math
import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils._param_validation import Interval

from leiju.backends.dispatch import read_matrix, weigh
from leiju.backends.interface import Floats, Rows
from leiju.backends.partitioned.matrix import take_rows
from leiju.backends.streams import Stream, open_stream
from leiju.backends.subsets import open_subset
from leiju.centroid.base import MeansModel, check_values, worked_out
from leiju.centroid.batches import Batches, Feeder, Limits, run_batches
from leiju.centroid.draws import Numbers, present_rows
from leiju.centroid.kmeans import KMeans
from leiju.centroid.lloyd import StopRule, assign_all
from leiju.centroid.refine import QUICK
from leiju.centroid.runs import best_run
from leiju.inputs import all_or_nothing, as_random
from leiju.partitions.kinds import refuse_partitioned
from leiju.partitions.parts import Parts

_AS_IN_KMEANS = "n_clusters", "init", "n_init", "max_iter", "tol", "verbose", "random_state"
_WIDE = 4096
_BRIEF = StopRule(300, sse_tol=1e-3)


class MiniBatchKMeans(MeansModel):
    """K-means from small random batches, or from batches as they come: a drop-in for scikit-learn's.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random", "farthest"}, array of shape (n_clusters, n_features) or callable
        How to start, as in `KMeans`, on a sample of `init_size` rows.
    max_iter : int, default=100
        The most rows to draw, as a multiple of the number in X.
    batch_size : int, default=1024
    verbose : int, default=0
        Print each batch's inertia.
    compute_labels : bool, default=True
        Label all rows at the end. Without it there is no `labels_`, and `inertia_` is an estimate from the batches.
    random_state : int, RandomState or None, default=None
    tol : float, default=0
        If positive, stop when a batch shifts the centres, squared and summed, by at most `tol` times the columns' mean
        variance.
    max_no_improvement : int or None, default=10
        Stop when this many batches in a row have not lowered the smoothed inertia.
    init_size : int or None, default=None
        By default three batches, or three rows a cluster if three batches hold fewer rows than there are clusters.
    n_init : "auto" or int, default="auto"
        How many starts to try; only the best is run. "auto" is 3 for "random" and callables, and otherwise 1.
    reassignment_ratio : float, default=0.01
        A centre that has taken in less than this share of the fullest one's rows moves to a random row.
    refine : bool, default=True
        Cluster the starting sample as `KMeans` would before the first batch, for a lower SSE. With False, or an array
        as `init`, one seed gives scikit-learn's steps.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
    inertia_ : float
        The weighted sum of squared distances from the rows to their centres. After `partial_fit`, this and `labels_`
        are those of the latest batch.
    n_iter_ : int
        The rows drawn, as a multiple of the number in X, rounded up.
    n_steps_ : int
        The batches taken in.

    Examples
    --------
    >>> from leiju import MiniBatchKMeans
    >>> model = MiniBatchKMeans(2, init=[[0], [9]])
    >>> model.partial_fit([[0], [8]]).partial_fit([[1], [9]]).cluster_centers_.tolist()
    [[0.5], [8.5]]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **{name: KMeans._parameter_constraints[name] for name in _AS_IN_KMEANS},
        "batch_size": [Interval(Integral, 1, None, closed="left")],
        "compute_labels": ["boolean"],
        "max_no_improvement": [Interval(Integral, 0, None, closed="left"), None],
        "init_size": [Interval(Integral, 1, None, closed="left"), None],
        "reassignment_ratio": [Interval(Real, 0, None, closed="left")],
        "refine": ["boolean"],
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: int | np.random.RandomState | None = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | Literal["auto"] = "auto",
        reassignment_ratio: float = 0.01,
        refine: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.refine = refine

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the centres from batches that are drawn by weight; `y` is ignored."""
        self._validate_params()
        X = self._matrix(X, reset=True)
        self._check_size(X)
        if not self.compute_labels:  # No pass would read every row.
            check_values(X)
        random, (X, weights) = as_random(self.random_state), weigh(X, sample_weight)
        present = present_rows(X, weights)
        total = X.mass.total if isinstance(X, Parts) else float(len(present) if weights is None else weights.sum())
        with self._rows(X, weights) as rows:
            size = min(self.batch_size, len(present))
            whole = size == len(present) and self._refines()
            centres, counts = self._first_centres(X, rows, present, random, fitting=True)
            batches = Batches(rows, present, size, whole, random)
            stream = open_stream(batches.rows, centres, counts * (total / len(present) if whole else 1))
            feeder = Feeder(self.reassignment_ratio, random, bool(self.verbose))

            def step() -> float:
                return feeder.feed(stream, batches.next(), whole) / (total if whole else size)

            progress = run_batches(stream, step, self._limits(rows, len(present), size), bool(self.verbose))
            centres, self.inertia_ = rows.place(stream.centres()), progress.cost * total
            self.__dict__.pop("labels_", None)
            if self.compute_labels:
                centres, tally = assign_all(rows, centres)
                self.labels_, self.inertia_ = worked_out(rows.labels()), tally.cost
                self._warn_if_empty(tally.empty)
            self._check_resolution(X, self.inertia_)
            self._keep_centres(rows.fetch(centres), X.dtype)
        self._feeder, self._counts = feeder, stream.counts
        self.n_steps_, self.n_iter_ = progress.steps, math.ceil(progress.steps * size / len(present))
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Take in X as one batch. The first also gives the start, so it needs as many rows as there are clusters."""
        if first := "_feeder" not in vars(self):
            self._validate_params()
        refuse_partitioned("partial_fit, unlike fit,", X)
        X = np.asarray(X) if isinstance(X, np.memmap) else X  # It is one batch, however large.
        X = read_matrix(X, self.device, self, reset=first, accept_sparse="raw")
        with self._rows(X, sample_weight) as rows:
            if first:
                self._check_size(X)
                feeder = Feeder(self.reassignment_ratio, as_random(self.random_state), bool(self.verbose))
                centres = self._first_centres(X, rows, _present(rows), feeder.random, fitting=False)[0]
                stream, steps, self._dtype = open_stream(rows, centres, np.zeros(self.n_clusters)), 0, X.dtype
            else:
                feeder, stream, steps = self._feeder, self._resumed(X, rows), self.n_steps_
                feeder.ratio, feeder.verbose = self.reassignment_ratio, bool(self.verbose)
            self._check_resolution(X, feeder.feed(stream, _present(rows), whole=True))
            if self.compute_labels:
                self.labels_, self.inertia_ = stream.label_all()
        self._feeder, self._counts, self.n_steps_ = feeder, stream.counts, steps + 1
        if issparse(X):  # Writing out wide centres takes longer than a batch does, so it waits until they are read.
            self._stream = stream
            self.__dict__.pop("cluster_centers_", None)
        else:
            self._keep_centres(stream.centres(), self._dtype)
        return self

    def __getattr__(self, name: str) -> Any:
        if name == "cluster_centers_" and (stream := vars(self).get("_stream")):
            self._keep_centres(stream.centres(), self._dtype)
            return self.cluster_centers_
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __getstate__(self) -> Any:
        getattr(self, "cluster_centers_", None)
        return {name: value for name, value in super().__getstate__().items() if name != "_stream"}

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None, **options: Any) -> Any:
        """Fit, and return the rows' labels."""
        self.fit(X, sample_weight=sample_weight, **options)
        return self.labels_ if self.compute_labels else self.predict(X)

    def _resumed(self, X: Any, rows: Rows) -> Stream:
        """The stream of the last batch, unless the centres have been read since, and so perhaps changed."""
        kept = issparse(X) and "cluster_centers_" not in vars(self)
        shape = (len(self._counts), self.n_features_in_)
        if self.n_clusters != shape[0] or not (kept or (centres := self._centres()).shape == shape):
            raise ValueError("The number of clusters or columns has changed since the last batch. Fit a new model.")
        if not kept:
            return open_stream(rows, centres, self._counts)
        stream: Any = self._stream
        stream.turn_to(rows)
        return stream

    def _keep_centres(self, centres: Floats, dtype: Any) -> None:
        super()._keep_centres(centres, dtype)
        self._dtype = dtype
        self.__dict__.pop("_stream", None)

    def _refines(self) -> bool:
        return self.refine and not self._given_centres()

    def _sample_size(self, rows: int) -> int:
        size = self.init_size or 3 * min(self.batch_size, rows)
        if self.init_size and size < self.n_clusters:
            message = f"init_size={size} should be larger than n_clusters={self.n_clusters}, so it is 3 * n_clusters."
            warnings.warn(message, RuntimeWarning, stacklevel=4)
        return min(size if size >= self.n_clusters else 3 * self.n_clusters, rows)

    def _first_centres(
        self, X: Any, rows: Rows, present: Any, random: np.random.RandomState, fitting: bool
    ) -> tuple[Floats, Floats]:
        """The best start, by its SSE on a sample of its own, and how many rows each centre is the mean of."""
        size, count = self._sample_size(len(present)), self._start_count(3)
        judges = present[random.randint(0, len(present), size)] if fitting or count > 1 else present
        starts = []
        for _ in range(count):
            numbers = present[random.randint(0, len(present), size) if size < len(present) else np.arange(size)]
            as_given = len(numbers) == X.shape[0] and not isinstance(X, Parts)
            starts.append(self._start_on(X, rows, None if as_given else numbers, random, fitting))
        if count == 1:
            return starts[0]
        judge = open_subset(rows, judges, narrow=False).rows
        return min(starts, key=lambda start: judge.assign(judge.place(start[0])).cost)

    def _start_on(
        self, X: Any, rows: Rows, numbers: Numbers | None, random: np.random.RandomState, fitting: bool
    ) -> tuple[Floats, Floats]:
        if self._given_centres():
            return rows.fetch(self._start(X, rows, random)), np.zeros(self.n_clusters)
        subset = open_subset(rows, numbers, narrow=not callable(self.init))
        sample = X
        if callable(self.init) and numbers is not None:
            sample = take_rows(X, numbers) if isinstance(X, Parts) else X[numbers]
        start = self._start(sample, subset.rows, random)
        wide = subset.rows.shape[1] >= max(subset.rows.shape[0], _WIDE)
        if not self.refine or (wide and not fitting):  # Centres fitted to one wide batch learn its noise.
            return subset.widened(subset.rows.fetch(start), X.shape[1]), np.zeros(self.n_clusters)
        # Splits and merges visit every column of the centres, which for a wide sample costs more than all the batches.
        best_run(subset.rows, [start], _BRIEF, None if wide else QUICK, history=False)
        census = subset.rows.census()
        return subset.widened(census.means, X.shape[1]), census.weights * (subset.rows.shape[0] / census.weights.sum())

    def _limits(self, rows: Rows, count: int, size: int) -> Limits:
        if self.tol:
            rows.assign(rows.place(rows.take(np.zeros(1, np.intp))))
        shift, smoothing = self.tol and self.tol * rows.variance(), min(2 * size / (count + 1), 1.0)
        return Limits(self.max_iter * count // size, shift, self.max_no_improvement, smoothing)


def _present(rows: Rows) -> Numbers:
    """The rows that have any weight."""
    return present_rows(rows, rows.weights())
