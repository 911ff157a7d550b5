"""The bisecting k-means estimator."""

from collections.abc import Iterator
from functools import partial
from numbers import Integral
from operator import attrgetter
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils._param_validation import Interval, StrOptions

from leiju.backends.halves import Fork, Halver, Numbers, open_halver
from leiju.backends.interface import Floats
from leiju.backends.local.dense import DenseRows
from leiju.centroid.base import MeansModel
from leiju.centroid.bisection import Grower, Split, descend
from leiju.centroid.draws import distinct_rows
from leiju.centroid.kmeans import KMeans
from leiju.centroid.lloyd import StopRule
from leiju.centroid.runs import best_run
from leiju.centroid.seeding import STARTS
from leiju.inputs import all_or_nothing, as_matrix, as_random, check_finite
from leiju.partitions.parts import Parts

_AS_IN_KMEANS = "n_clusters", "max_iter", "tol", "verbose", "random_state", "copy_x", "algorithm"
_SIZES = {"biggest_inertia": attrgetter("scatter"), "largest_cluster": attrgetter("weight")}


class BisectingKMeans(MeansModel):
    """K-means by splitting one cluster in two at a time: a drop-in for scikit-learn's.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"random", "k-means++", "farthest"} or callable, default="random"
        How each split starts, as in `KMeans`. A callable is called as `init(rows, 2, random_state=generator)`.
    n_init : int, default=1
        How many starts to try for each split.
    random_state : int, RandomState or None, default=None
    max_iter : int, default=300
        The most steps in one split.
    verbose : int, default=0
        Print each step's inertia.
    tol : float, default=1e-4
        A split stops when its centres' summed squared shift is at most `tol` times the mean squared distance of its
        rows from their mean.
    copy_x, algorithm
        Accepted as in scikit-learn. Neither can change the answer, and X is never written to.
    bisecting_strategy : {"biggest_inertia", "largest_cluster"}, default="biggest_inertia"
        Split the cluster of greatest SSE, or of greatest weight.
    refine : bool, default=True
        With "biggest_inertia", end by trading the splits that gained least for others that gain more.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The clusters' means, in the order of the tree's leaves.
    labels_ : ndarray of shape (n_samples,)
    inertia_ : float
        The weighted sum of squared distances from the rows to the means of their clusters.

    Examples
    --------
    >>> from leiju import BisectingKMeans
    >>> model = BisectingKMeans(3, random_state=0).fit([[0], [1], [8], [9], [30]])
    >>> sorted(model.cluster_centers_.ravel().tolist())
    [0.5, 8.5, 30.0]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **{name: KMeans._parameter_constraints[name] for name in _AS_IN_KMEANS},
        "init": [StrOptions(set(STARTS)), callable],
        "n_init": [Interval(Integral, 1, None, closed="left")],
        "bisecting_strategy": [StrOptions(set(_SIZES))],
        "refine": ["boolean"],
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "random",
        n_init: int = 1,
        random_state: int | np.random.RandomState | None = None,
        max_iter: int = 300,
        verbose: int = 0,
        tol: float = 1e-4,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        bisecting_strategy: Literal["biggest_inertia", "largest_cluster"] = "biggest_inertia",
        refine: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter
        self.verbose = verbose
        self.tol = tol
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.bisecting_strategy = bisecting_strategy
        self.refine = refine

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Grow the tree. A whole-number weight counts as that many copies of the row; `y` is ignored."""
        self._validate_params()
        X = self._matrix(X, reset=True)
        self._check_size(X)
        random, stop = as_random(self.random_state), StopRule(self.max_iter, self.tol)
        with self._rows(X, sample_weight) as rows:
            halver = open_halver(rows)
            grower = Grower(halver, lambda numbers: self._split(X, halver, numbers, stop, random))
            grower.grow(self.n_clusters, _SIZES[self.bisecting_strategy])
            if self.refine and self.bisecting_strategy == "biggest_inertia":
                grower.exchange()
            sides = [leaf.side for leaf in grower.leaves] if grower.root.open else [halver.measure(halver.everything())]
        self.inertia_ = float(sum(side.scatter for side in sides))
        self._check_resolution(X, self.inertia_)
        self._forks = grower.forks()
        if isinstance(X, Parts):
            self.labels_ = X.source.rowwise(partial(_leaves_of, self._forks), np.zeros(1, np.int32))
        else:
            self.labels_ = _labels(X, [side.numbers for side in sides])
        means = halver.centres_of(sides, self.labels_)
        if empty := self.n_clusters - len(sides):
            means = np.resize(means, (self.n_clusters, X.shape[1]))
        self._keep_centres(means, X.dtype)
        self._warn_if_empty(empty)
        return self

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The leaf that each row reaches by taking the nearer branch at each split; not always the nearest centre."""
        X = self._matrix(X, reset=False)
        if len(self._forks) == 1:  # No pass would read the rows.
            check_finite(X)
        with self._rows(X) as rows:
            return _labels(X, list(descend(open_halver(rows), X.shape[0], self._forks)))

    def _split(self, X: Any, halver: Halver, numbers: Numbers, stop: StopRule, random: np.random.RandomState) -> Split:
        """The best of `n_init` runs of two-means."""
        halver.focus(numbers)
        assigner: Any = halver
        starts = map(halver.place, self._starts(X, halver, numbers, random))
        splits = (best_run(assigner, [start], stop, None, False, bool(self.verbose)).labels for start in starts)
        best = next(splits)
        for split in splits:  # One that is better by rounding alone does not displace an earlier one.
            if split[1].scatter + split[2].scatter < (best[1].scatter + best[2].scatter) * (1 - 1e-9):
                best = split
        return best

    def _starts(self, X: Any, halver: Halver, numbers: Numbers, random: np.random.RandomState) -> Iterator[Floats]:
        if self.init == "random" and not isinstance(X, Parts):  # This needs no copy of the rows.
            weights = halver.rows.weights()
            for _ in range(self.n_init):
                yield halver.take(distinct_rows(len(numbers), None if weights is None else weights[numbers], 2, random))
        else:
            rows, part = halver.subset(), X[numbers] if callable(self.init) and not isinstance(X, Parts) else X
            for _ in range(self._start_count()):
                yield halver.narrowed(rows.fetch(self._start(part, rows, random, 2)))


def _leaves_of(forks: list[Fork | None], block: Any) -> NDArray[np.int32]:
    X = as_matrix(block)
    return _labels(X, list(descend(open_halver(DenseRows(X)), len(X), forks)))


def _labels(X: Any, leaves: list[Numbers]) -> NDArray[np.int32]:
    labels = np.empty(X.shape[0], np.int32)
    for label, numbers in enumerate(leaves):
        labels[numbers] = label
    return labels
