"""Classification by the vote of the nearest rows."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from leiju.backends.devices import choose_gpu, like, on_host
from leiju.classify.searches import GraphSearch, SpaceSearch
from leiju.classify.training import MetricClassifier
from leiju.inputs import all_or_nothing, as_weights
from leiju.kernels.memory import read_only
from leiju.kernels.search.shortlist import Neighbours
from leiju.kernels.threads import parallel_map, run_spans, spans
from leiju.kernels.votes import count_votes, elect
from leiju.metrics.labels import distinct_labels
from leiju.metrics.spaces import METRICS, Metric, Space, canonical

_NORMS = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


def _inverse(distances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Votes in proportion to 1 / distance. If some neighbours are at distance zero, only they vote."""
    with np.errstate(invalid="ignore"):
        return np.where(distances == distances[:, :1], 1, distances[:, :1] / distances)


def _rows_of(X: Any) -> Any:
    """X, or the rows that it holds if it is one of scikit-learn's search trees or fitted neighbour searches."""
    if not type(X).__module__.startswith("sklearn.neighbors"):
        return X
    return X._fit_X if hasattr(X, "_fit_X") else np.asarray(X.data)


class KNeighborsClassifier(MetricClassifier):
    """Gives each row the class that most of its nearest training rows have. A drop-in for scikit-learn's.

    The search is exact, in float64. Of training rows equally near, the earlier is the nearer.

    Parameters
    ----------
    n_neighbors : int, default=5
    weights : "uniform", "distance" or callable, default="uniform"
        Whether votes count alike, by the inverse of their distance, or by a function of the array of distances.
    algorithm, leaf_size, n_jobs
        They cannot change the answer, and have no effect: the fastest way is chosen, on all the cores allowed.
    p : float, default=2
        The power of the metric "minkowski".
    metric : str or callable, default="minkowski"
        As for `leiju.metrics.pairwise_distances`. With "precomputed", X may also be a sparse graph of neighbours.
    metric_params : dict, optional
    device : None, "cpu", "cuda" or "cuda:N", default=None
        Where to search; None means where the training rows are. From a GPU, numbers come back in X's array type.

    Attributes
    ----------
    classes_ : ndarray, or a list of them if y has several columns
    effective_metric_, effective_metric_params_
        The metric in use, such as "euclidean" for "minkowski" with p=2, and its parameters.
    n_features_in_, feature_names_in_, n_samples_fit_, outputs_2d_
        As in scikit-learn.

    Examples
    --------
    >>> from leiju import KNeighborsClassifier
    >>> model = KNeighborsClassifier(3).fit([[0], [1], [2], [3]], ["low", "low", "high", "high"])
    >>> model.predict([[0.9], [2.2]]).tolist()
    ['low', 'high']
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_neighbors": [Interval(Integral, 1, None, closed="left"), None],
        "weights": [StrOptions({"uniform", "distance"}), callable, None],
        "algorithm": [StrOptions({"auto", "ball_tree", "kd_tree", "brute"})],
        "leaf_size": [Interval(Integral, 1, None, closed="left")],
        "p": [Interval(Real, 0, None, closed="right"), None],
        "metric": [StrOptions(set(METRICS)), callable],
        "metric_params": [dict, None],
        "n_jobs": [Integral, None],
        "device": "no_validation",
    }

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Any = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: Metric = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        device: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.device = device

    def _effective_metric(self) -> tuple[Metric, dict[str, Any]]:
        params = dict(self.metric_params or {})
        if canonical(self.metric) != "minkowski":
            return self.metric, params
        if "p" in params and self.p is not None:
            warnings.warn("metric_params has a p too, which is the one used.", SyntaxWarning, stacklevel=3)
        params = {"p": self.p} | params
        return (_NORMS[params["p"]], {}) if len(params) == 1 and params["p"] in _NORMS else ("minkowski", params)

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep the training rows, ready for searching.

        A row votes with its `sample_weight`, and fills as many of the `n_neighbors` places, but at least one. So whole
        weights act as repeated rows. A row of weight zero is nobody's neighbour.
        """
        self._validate_params()
        self._gpu, X = choose_gpu(self.device, X), self._read_rows(on_host(_rows_of(X)), reset=True)
        self.effective_metric_, self.effective_metric_params_ = self._effective_metric()
        is_graph = self.metric == "precomputed" and sparse.issparse(X) and not self._gpu
        metric, params, sample_weight = self.effective_metric_, self.effective_metric_params_, on_host(sample_weight)
        space = None if is_graph else Space(X, metric, params, weights=sample_weight).detached()
        self.n_samples_fit_ = (X if space is None else space.rows).shape[0]
        y = self._read_targets(on_host(y), self.n_samples_fit_, several=True)
        self.outputs_2d_ = y.ndim == 2
        classes, self._codes = zip(*map(distinct_labels, y.T if self.outputs_2d_ else [y]), strict=True)
        self.classes_ = list(classes) if self.outputs_2d_ else classes[0]
        weights = as_weights(sample_weight, len(y))
        self._weights = None if weights is None else weights.copy()
        kept = None if weights is None or weights.all() else np.flatnonzero(weights)
        self._search = GraphSearch(X, kept) if space is None else SpaceSearch(space, kept, self._gpu)
        return self

    def _nearest(self, X: Any, k: Any, *, by_weight: bool = False) -> Neighbours:
        if not hasattr(self, "_search"):
            check_is_fitted(self, "_search")
        if not isinstance(k, int | np.integer):
            raise TypeError(f"n_neighbors must be a whole number, not {k!r}.")
        places = rows = self._search.count - (X is None)
        if by_weight and self._weights is not None and X is not None:
            places = int(np.maximum(self._weights, self._weights > 0).sum())
        if not 0 < k <= places:
            raise ValueError(
                f"Expected 0 < n_neighbors <= n_samples_fit, but n_neighbors = {k} and n_samples_fit = {places}"
                f"{', not counting the row itself' if X is None else ''}."
            )
        return self._search.nearest(None if X is None else self._read_rows(on_host(X), reset=False), min(int(k), rows))

    def _as_given(self, X: Any, result: NDArray[Any]) -> Any:
        return like(X, result) if self._gpu and result.dtype.kind in "biuf" else result

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """The distances to each row's nearest training rows, and their numbers, nearest first.

        Without X, those of each training row, other than itself. With `return_distance=False`, only the numbers.
        """
        found = self._nearest(X, self.n_neighbors if n_neighbors is None else n_neighbors)
        distances, numbers = (self._as_given(X, part) for part in found)
        return (distances, numbers) if return_distance else numbers

    def kneighbors_graph(self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity") -> Any:
        """`kneighbors` as a sparse matrix of ones or, with `mode="distance"`, of distances."""
        if mode not in ("connectivity", "distance"):
            raise ValueError(f'mode must be "connectivity" or "distance", not {mode!r}.')
        distances, numbers = self.kneighbors(on_host(X), n_neighbors)
        values = distances.ravel() if mode == "distance" else np.ones(numbers.size)
        starts = np.arange(0, numbers.size + 1, numbers.shape[1])
        return sparse.csr_matrix((values, numbers.ravel(), starts), (len(numbers), self.n_samples_fit_))

    def _ballots(self, X: Any) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Each row's neighbours, and their votes as the kernels take them."""
        distances, numbers = self._nearest(X, self.n_neighbors, by_weight=True)
        votes = None
        if self.weights not in ("uniform", None):
            votes = _inverse(distances) if self.weights == "distance" else np.asarray(self.weights(distances), float)
            if votes.shape != numbers.shape or not np.isfinite(votes).all() or votes.min() < 0:
                raise ValueError("The weights function must return a finite vote, not negative, for each distance.")
        if self._weights is not None:
            weights = self._weights[numbers]
            wanted = np.maximum(weights, 1)
            granted = (self.n_neighbors - (wanted.cumsum(axis=1) - wanted)).clip(0, wanted)
            votes = np.minimum(weights, 1) * granted * (1 if votes is None else votes)
        if votes is not None and not votes.any(axis=1).all():
            raise ValueError(f"All the neighbours of row {votes.any(axis=1).argmin()} got a vote of zero.")
        return numbers, read_only(np.empty((0, 0)) if votes is None else np.ascontiguousarray(votes))

    def _outputs(self) -> list[tuple[NDArray[Any], NDArray[np.intp]]]:
        classes: Any = self.classes_ if self.outputs_2d_ else [self.classes_]
        return list(zip(classes, map(read_only, self._codes), strict=True))

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class; of classes with equal votes, the first. Without X, each training row's, by the others."""
        numbers, votes = self._ballots(X)
        tasks = spans(len(numbers), 20 * numbers.shape[1])

        def winners(classes: NDArray[Any], codes: NDArray[np.intp]) -> NDArray[Any]:
            out = np.empty(len(numbers), np.intp)
            parallel_map(lambda span: elect(*span, numbers, codes, votes, np.zeros(len(classes)), out), tasks)
            return classes[out]

        columns = [winners(*output) for output in self._outputs()]
        return self._as_given(X, np.column_stack(columns) if self.outputs_2d_ else columns[0])

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of each row's votes; a list of such arrays if y had several columns."""
        numbers, votes = self._ballots(X)
        shares = []
        for classes, codes in self._outputs():
            out = np.zeros((len(numbers), len(classes)))
            run_spans(count_votes, spans(len(numbers), 10 * numbers.shape[1]), numbers, codes, votes, out)
            shares.append(self._as_given(X, np.divide(out, out.sum(axis=1, keepdims=True), out=out)))
        return shares if self.outputs_2d_ else shares[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        tags.input_tags.sparse |= self.metric == "precomputed"
        tags.input_tags.sparse &= not str(self.device).startswith("cuda")
        return tags
