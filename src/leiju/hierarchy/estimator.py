"""`AgglomerativeClustering`."""

from numbers import Real
from typing import Any, ClassVar, Self

from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

from leiju.backends.pairs import Pairs
from leiju.backends.spanning_tree import Edges
from leiju.hierarchy.agglomeration import GINI_THRESHOLD, METHODS, agglomerate, check_metric
from leiju.hierarchy.base import TREE_PARAMETERS, Floats, Numbers, TreeModel
from leiju.hierarchy.connectivity import agglomerate_along, graph_edges, read_graph
from leiju.inputs import all_or_nothing
from leiju.metrics.spaces import Metric


class AgglomerativeClustering(TreeModel):
    """Merges the two closest clusters, again and again, and keeps the whole tree.

    Parameters
    ----------
    n_clusters : int or None, default=2
        None if `distance_threshold` is given.
    metric : str or callable, default="euclidean"
        As for `leiju.metrics.pairwise_distances`, or "precomputed" for a square matrix, whose upper triangle is read.
        Centroid, median and Ward linkage need Euclidean distances.
    memory : str or joblib.Memory, optional
        Accepted for scikit-learn's sake. `cut` gives other labels without a new fit.
    connectivity : array, sparse matrix or callable, optional
        Which rows are neighbours, or a function of X that says so. Only neighbouring clusters merge.
    compute_full_tree : "auto" or bool, default="auto"
        Accepted for scikit-learn's sake. The tree is always whole.
    linkage : {"ward", "single", "complete", "average", "weighted", "centroid", "median", "genie"}, default="ward"
        Genie is single linkage, except that while the clusters' sizes are too unequal, a smallest one must merge.
    distance_threshold : float, optional
        The height at or above which clusters are not merged.
    compute_distances : bool, default=False
        Accepted for scikit-learn's sake. `distances_` is always set.
    gini_threshold : float, default=0.3
        For Genie, the Gini index of the sizes above which they are too unequal. 1 gives single linkage.
    metric_params : dict, optional

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
    n_clusters_ : int
    linkage_matrix_ : ndarray of shape (n_samples - 1, 4)
        The merge table, as `leiju.linkage` returns it.
    children_, distances_, n_leaves_, n_connected_components_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from leiju import AgglomerativeClustering
    >>> model = AgglomerativeClustering(2).fit([[0], [1], [10], [12], [15]])
    >>> model.labels_, model.cut(n_clusters=3), model.predict([[2]])
    (array([1, 1, 0, 0, 0]), array([1, 1, 0, 0, 2]), array([1]))
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **TREE_PARAMETERS,
        "memory": [str, HasMethods("cache"), None],
        "connectivity": ["array-like", "sparse matrix", callable, None],
        "compute_full_tree": [StrOptions({"auto"}), "boolean"],
        "linkage": [StrOptions(set(METHODS))],
        "compute_distances": ["boolean"],
        "gini_threshold": [Interval(Real, 0, 1, closed="both")],
    }

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: Metric = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: str | bool = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        gini_threshold: float = GINI_THRESHOLD,
        metric_params: dict[str, Any] | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.gini_threshold = gini_threshold
        self.metric_params = metric_params

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Build the tree and cut it. A row of weight w counts as w equal rows; one of weight 0 joins its nearest."""
        self._validate_params()
        if self.linkage != "genie" and self.gini_threshold != GINI_THRESHOLD:
            raise ValueError(f"gini_threshold is for linkage='genie', not {self.linkage!r}.")
        X = self._read_rows(X, reset=True)

        def merges(pairs: Pairs, weights: Floats | None, kept: Numbers | None) -> Edges:
            check_metric(self.linkage, pairs, self.metric)
            if self.connectivity is None:
                self.n_connected_components_ = 1
                return agglomerate(pairs, self.linkage, weights, self.gini_threshold)
            graph = read_graph(self.connectivity(X) if callable(self.connectivity) else self.connectivity, X.shape[0])
            ends, self.n_connected_components_ = graph_edges(pairs, graph if kept is None else graph[kept][:, kept])
            return agglomerate_along(ends, pairs, self.linkage, weights, self.gini_threshold)

        self._grow(X, sample_weight, merges)
        return self
