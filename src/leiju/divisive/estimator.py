"""`DivisiveClustering`."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.utils._param_validation import StrOptions

from leiju.backends import room
from leiju.backends.pairs import Pairs, distance_matrix
from leiju.backends.spanning_tree import Edges
from leiju.divisive.division import Division
from leiju.hierarchy.base import TREE_PARAMETERS, Floats, Numbers, TreeModel
from leiju.inputs import all_or_nothing
from leiju.kernels.distances import Euclidean, SquaredEuclidean
from leiju.kernels.given_distances import Precomputed
from leiju.kernels.memory import read_only
from leiju.metrics.spaces import Metric


def _with_dense_rows(pairs: Pairs) -> Pairs:
    """DIANA reads each distance several times, so those that are dear are stored."""
    if pairs.owner is None and not sparse.issparse(pairs.references):
        return pairs
    size = pairs.references.shape[0]
    if not room.fits(8 * size * size):
        raise MemoryError(
            f"With sparse rows or a Python metric, DIANA needs {8e-9 * size * size:,.1f} GB for the distances between "
            f"{size:,} rows, which is more than is available. On dense rows, it and 'bisecting' take linear memory."
        )
    numbers = np.arange(size, dtype=np.float64)[:, None]
    return Pairs(Precomputed(read_only(distance_matrix(pairs))), numbers, numbers)


class DivisiveClustering(TreeModel):
    """Splits the widest cluster in two, again and again, and keeps the tree.

    Parameters
    ----------
    n_clusters : int or None, default=2
        None if `distance_threshold` is given.
    method : {"diana", "bisecting"}, default="diana"
        DIANA takes any metric and quadratic time; a split's height is the cluster's diameter. "bisecting" splits dense
        rows by 2-means in nearly linear time, under a Euclidean or cosine metric; the height is the distance that two
        rows with the cluster's sum of squares would lie apart.
    metric : str or callable, default="euclidean"
        As for `leiju.metrics.pairwise_distances`, or "precomputed" for a square matrix.
    distance_threshold : float, optional
        The height at or above which clusters are split.
    compute_full_tree : bool, default=True
        Go on down to single rows. If False, stop at the cut: in the merge table, the rows of each cluster then all join
        at its own height, and `cut` gives only coarser clusterings.
    metric_params : dict, optional

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
    n_clusters_ : int
    linkage_matrix_ : ndarray of shape (n_samples - 1, 4)
        The merge table, as `leiju.linkage` returns it: the first split is its last row.
    children_, distances_, n_leaves_, n_features_in_, feature_names_in_
        As in `AgglomerativeClustering`.

    Examples
    --------
    >>> from leiju import DivisiveClustering
    >>> model = DivisiveClustering(2).fit([[0], [1], [10], [12], [15]])
    >>> model.labels_, model.distances_
    (array([1, 1, 0, 0, 0]), array([ 1.,  2.,  5., 15.]))
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **TREE_PARAMETERS,
        "method": [StrOptions({"diana", "bisecting"})],
        "compute_full_tree": ["boolean"],
    }

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        method: Literal["diana", "bisecting"] = "diana",
        metric: Metric = "euclidean",
        distance_threshold: float | None = None,
        compute_full_tree: bool = True,
        metric_params: dict[str, Any] | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.compute_full_tree = compute_full_tree
        self.metric_params = metric_params

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Build the tree and cut it. A row of weight w counts as w equal rows; one of weight 0 joins its nearest."""
        self._validate_params()
        self._grow(self._read_rows(X, reset=True), sample_weight, self._merges)
        return self

    def cut(self, n_clusters: int | None = None, *, height: float | None = None) -> Numbers:
        """The training rows' labels in another cut of the same tree, by the number of clusters or by height."""
        labels = super().cut(n_clusters, height=height)
        if self._finest is not None and labels.max() >= self._finest:
            raise ValueError(f"The tree stops at {self._finest} clusters. For more, fit with compute_full_tree=True.")
        return labels

    def _merges(self, pairs: Pairs, weights: Floats | None, _: Numbers | None) -> Edges:
        if self.method == "diana":
            pairs, power, unit = _with_dense_rows(pairs), 1, 1.0
        elif isinstance(pairs.distance, Euclidean | SquaredEuclidean) and not sparse.issparse(pairs.references):
            power, unit = 2 if isinstance(pairs.distance, Euclidean) else 1, pairs.distance[0]
        else:
            raise ValueError(
                "method='bisecting' needs dense rows, not sparse ones, and a Euclidean or cosine metric. "
                "method='diana' takes any, and BisectingKMeans takes sparse rows."
            )
        division = Division(pairs.distance if self.method == "diana" else None, pairs.references, weights)

        def shown(heights: Any) -> Any:
            return heights if self.method == "diana" else (2 * heights) ** (1 / power) * unit

        self._finest: int | None = None
        if self.compute_full_tree:
            division.split_fully()
        else:
            least = self.distance_threshold or 0
            self._finest = division.split_until(lambda count, height: count == self.n_clusters or shown(height) < least)
        ends, heights = division.merges()
        return Edges(ends, shown(heights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse &= self.method == "diana"
        return tags
