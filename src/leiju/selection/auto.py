"""`AutoCluster`: the method, the number of clusters, and whether there are any."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from leiju.inputs import QuickChecksMixin, all_or_nothing, as_matrix, as_random, as_weights, check_finite
from leiju.kernels.blas import one_blas_thread
from leiju.selection.decision import Wishes, decide
from leiju.selection.extension import extend
from leiju.selection.proposals import METHODS, Method
from leiju.selection.reasons import because
from leiju.selection.sample import SAMPLE_SIZE, checked_categories, draw_sample


class AutoCluster(QuickChecksMixin, ClusterMixin, BaseEstimator):
    """Finds the clusters with nothing given, and says how far they can be trusted.

    Several methods propose partitions. Groups that no significant valley in the density parts are merged, and the
    finest partition whose borders hold is chosen. If there is none, the rows are sliced by k-means, and the verdict
    says so. No row is called noise.

    Parameters
    ----------
    n_clusters : int, optional
        If it is given, only the method is chosen.
    max_clusters : int, optional
        Give up the weakest borders until there are no more clusters than this.
    preferred_range : (int, int), optional
        How many clusters are of use, such as (3, 8) for customer segments. Fewer are sliced further and more are
        merged, unless they are clear; one group with nine tenths of the rows is always sliced. By default any number
        of groups stands, and slices number from 2 to 8.
    methods : list of {"kmeans", "gmm", "ward", "genie", "density"}, optional
        Which may propose groups; by default all. Slices are made by k-means in any case.
    categories : list of lists of int, optional
        The columns of each one-hot category. By default, columns with two values are found and grouped. A split on a
        category counts only as far as the other columns bear it out. `[]` takes all columns for measurements.
    sample_size : int, default=4000
        With more rows than this, choose on so many, and then fit all. Memory grows with its square.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters are numbered from the largest down.
    n_clusters_ : int
    method_ : str
        The method that proposed the clusters, or the pieces that they were merged from.
    verdict_ : {"clear", "weak", "none"}
        "none" means that one cloud explains the rows as well.
    sliced_ : bool
        Whether the clusters are slices, and not natural groups.
    evidence_ : Evidence
        The figures behind the verdict.
    reasons_ : list of Reason
        Each has a `code` and `figures`, and prints as a sentence.
    candidates_ : list of Candidate
        The winner, then each other method's best, with the reason that it lost. Their labels cover the sample.
    sample_indices_ : ndarray
        The rows that the choice rests on.
    view_, estimator_, numbering_
        `predict(X)` is `numbering_[estimator_.predict((X - view_.centre) @ view_.matrix)]`. The estimator is a
        `KMeans`, a `GaussianMixture`, or a `KNeighborsClassifier` of the sample.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from leiju import AutoCluster
    >>> model = AutoCluster(random_state=0).fit(make_moons(300, noise=0.05, random_state=0)[0])
    >>> model.n_clusters_, model.verdict_
    (2, 'clear')
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left"), None],
        "max_clusters": [Interval(Integral, 1, None, closed="left"), None],
        "preferred_range": [tuple, list, None],
        "methods": [tuple, list, None],
        "categories": ["array-like", None],
        "sample_size": [Interval(Integral, 20, 20_000, closed="both")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        max_clusters: int | None = None,
        preferred_range: tuple[int, int] | None = None,
        methods: Sequence[Method] | None = None,
        categories: Sequence[Sequence[int]] | None = None,
        sample_size: int = SAMPLE_SIZE,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.preferred_range = preferred_range
        self.methods = methods
        self.categories = categories
        self.sample_size = sample_size
        self.random_state = random_state

    @all_or_nothing
    @one_blas_thread()
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Choose and fit. X is used as it is, so scale the columns first if their units differ; `y` is ignored.

        A whole-number weight counts as that many copies of the row.
        """
        wishes = self._wishes()
        X = as_matrix(X, self)
        check_finite(X)
        weights, categories = as_weights(sample_weight, len(X)), checked_categories(self.categories, X.shape[1])
        sample = draw_sample(
            X, weights, self.sample_size, categories, np.random.default_rng(wishes.seed), wishes.count or 1
        )
        decision = decide(X[sample.numbers], sample, wishes)
        self.view_, self.estimator_, labels = extend(X, weights, sample, decision)

        # Clusters of one size go by their first row in the sample, which does not depend on the order of X.
        masses = np.bincount(labels, weights, decision.labels.max() + 1)
        firsts = np.full(len(masses), len(X))
        np.minimum.at(firsts, labels[sample.numbers], np.arange(len(sample.numbers)))
        self.numbering_ = np.lexsort((firsts, -masses)).argsort()
        self.labels_, self.n_clusters_ = self.numbering_[labels], int(np.count_nonzero(masses))

        winner = decision.candidates[0]._replace(n_clusters=self.n_clusters_, labels=self.labels_[sample.numbers])
        self.candidates_, self.sample_indices_ = [winner, *decision.candidates[1:]], sample.numbers
        self.method_, self.evidence_, self.verdict_ = winner.method, winner.evidence, winner.evidence.verdict
        self.sliced_, self.reasons_ = decision.sliced, decision.reasons
        if self.n_clusters and self.n_clusters > 1:
            self.reasons_.insert(0, because("given", k=self.n_clusters))
        if (rows := len(X) if weights is None else int(np.count_nonzero(weights))) > self.sample_size:
            self.reasons_.append(because("sampled", sample=len(sample.numbers), rows=rows))
        return self

    @one_blas_thread()
    def predict(self, X: Any) -> NDArray[np.intp]:
        """The cluster of each row. On the training rows it equals `labels_`."""
        check_is_fitted(self, "estimator_")
        X = as_matrix(X, self, reset=False)
        check_finite(X)
        return self.numbering_[self.estimator_.predict(self.view_.of(X))]

    def _wishes(self) -> Wishes:
        self._validate_params()
        methods = METHODS if self.methods is None else tuple(name for name in METHODS if name in self.methods)
        if self.methods is not None and (not methods or any(name not in METHODS for name in self.methods)):
            raise ValueError(f"methods must list some of {', '.join(METHODS)}, but is {self.methods!r}.")
        wanted = self.preferred_range
        if wanted is not None and not (
            len(wanted) == 2 and all(isinstance(end, Integral) for end in wanted) and 2 <= wanted[0] <= wanted[1]
        ):
            raise ValueError(f"preferred_range must be two whole numbers, 2 <= low <= high, but is {wanted!r}.")
        if self.n_clusters is not None and (self.max_clusters is not None or wanted is not None):
            raise ValueError("n_clusters fixes the number of clusters, so leave out max_clusters and preferred_range.")
        if self.n_clusters is not None and self.n_clusters > self.sample_size // 4:
            raise ValueError(f"n_clusters={self.n_clusters} needs a sample_size of at least {4 * self.n_clusters}.")
        seed = as_random(self.random_state).randint(2**31 - 1)
        return Wishes(self.n_clusters, self.max_clusters, wanted, methods, seed)
