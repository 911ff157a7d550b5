"""The k-modes and k-prototypes estimators."""

import warnings
from collections.abc import Callable
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils._param_validation import Interval

from leiju.backends.interface import Floats
from leiju.centroid.modes.base import ModesModel
from leiju.centroid.modes.tables import Codebook
from leiju.inputs import all_or_nothing


class KModes(ModesModel):
    """K-modes clustering of categories (Huang 1998): a drop-in for the kmodes package's.

    X may be an array of any type, nested lists or a data frame. Every column is taken for categories, and a gap (None,
    NaN, NaT, NA) is a category of its own. The distance between two rows is the number of columns where they differ.

    Parameters
    ----------
    n_clusters : int, default=8
    max_iter : int, default=100
        The most steps in one run.
    cat_dissim : callable, optional
        Another distance, called as `cat_dissim(centres, row, X=codes, membship=members)` for each row. It is slow.
    init : {"Cao", "Huang", "random"} or array of shape (n_clusters, n_features), default="Cao"
        How to start. "Cao" takes common rows that lie far apart and draws nothing. An array holds values of X.
    n_init : int, default=10
        How many starts to try for "Huang" and "random"; the best is kept.
    verbose : int, default=0
        Print each step's cost.
    random_state : int, RandomState or None, default=None
    n_jobs : int, default=1
        It cannot change the answer, and has no effect: all the cores allowed are used.
    refine : bool, default=True
        After the best start, exchange centres while the cost falls. False, an array as `init` or a `cat_dissim` means
        the plain algorithm.

    Attributes
    ----------
    cluster_centroids_, cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Each cluster's commonest category in each column; of several, the first in sorted order.
    labels_ : ndarray of shape (n_samples,)
    cost_, inertia_ : float
        The weighted sum of the distances from the rows to their centres.
    n_iter_ : int
        How often the centres moved in the run that gave the result.
    epoch_costs_ : list of float
        The cost at the start of that run and after each move.
    stop_reason_ : {"labels", "max_iter", "sse"}
        Why it ended: no row changed cluster, the limit was met, or the cost under a `cat_dissim` stopped falling.

    Examples
    --------
    >>> from leiju import KModes
    >>> X = [["red", "round"], ["red", "round"], ["red", None], ["green", "long"], ["green", "long"]]
    >>> model = KModes(2).fit(X)
    >>> model.labels_.tolist(), model.cluster_centroids_.tolist(), model.cost_
    ([0, 0, 0, 1, 1], [['red', 'round'], ['green', 'long']], 1.0)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        max_iter: int = 100,
        cat_dissim: Callable[..., Any] | None = None,
        init: Any = "Cao",
        n_init: int = 10,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = 1,
        *,
        refine: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.cat_dissim = cat_dissim
        self.init = init
        self.n_init = n_init
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.refine = refine

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the modes. A whole-number weight counts as that many copies of the row; `y` is ignored."""
        table = self._table(X, reset=True)
        return self._fit(table, list(range(len(table.names))), sample_weight)

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The nearest centre of each row. A category that the fit never saw differs from every centre's."""
        return self._predict(self._table(X, reset=False))

    def _given_centres(self, codebook: Codebook) -> Floats:
        return codebook.read_centres(np.empty((self.n_clusters, 0)), self.init, self.n_clusters)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags


class KPrototypes(ModesModel):
    """K-prototypes clustering of numbers and categories together (Huang 1997): a drop-in for the kmodes package's.

    The distance from a row to a centre is the squared distance between their numbers, plus `gamma` for each category
    that differs. A gap among the numbers is left out of distances and means; among categories it is one of its own.

    Parameters
    ----------
    n_clusters, max_iter, cat_dissim, verbose, random_state, n_jobs, refine
        As for `KModes`.
    num_dissim : callable, optional
        Another distance between numbers, called as `num_dissim(centres, row)` for each row. It is slow.
    init : {"Cao", "Huang", "random"} or [numbers, categories], default="Cao"
        "Cao" and "Huang" choose each centre's categories, and draw its numbers from the rows nearest to those.
    n_init : int, default=10
        How many starts to try, unless centres are given; the best is kept.
    gamma : float, optional
        By default, half the square of the number columns' mean standard deviation, which suits any unit. After a fit,
        the attribute reads as the value that was used, while `get_params` still gives None.

    Attributes
    ----------
    cluster_centroids_ : ndarray of shape (n_clusters, n_features)
        The means of the number columns, then the modes of the category columns.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The same, with the columns in the order of X.
    categorical_ : list of int
        The positions of the category columns.
    gamma_ : float
    labels_, cost_, inertia_, n_iter_, epoch_costs_, stop_reason_
        As for `KModes`.

    Examples
    --------
    >>> from leiju import KPrototypes
    >>> X = [[1.0, "tea"], [2.0, "tea"], [None, "tea"], [8.0, "coffee"], [9.0, "coffee"]]
    >>> KPrototypes(2, random_state=0).fit(X).cluster_centroids_.tolist()
    [[1.5, 'tea'], [8.5, 'coffee']]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **ModesModel._parameter_constraints,
        "num_dissim": [callable, None],
        "gamma": [Interval(Real, 0, 1e290, closed="left"), None],
    }

    def __init__(
        self,
        n_clusters: int = 8,
        max_iter: int = 100,
        num_dissim: Callable[..., Any] | None = None,
        cat_dissim: Callable[..., Any] | None = None,
        init: Any = "Cao",
        n_init: int = 10,
        gamma: float | None = None,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = 1,
        *,
        refine: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.num_dissim = num_dissim
        self.cat_dissim = cat_dissim
        self.init = init
        self.n_init = n_init
        self.gamma = gamma
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.refine = refine

    @property
    def gamma(self) -> float | None:
        """The parameter, or the value that the fit chose if it is None."""
        return vars(self).get("gamma_") if vars(self)["gamma"] is None else vars(self)["gamma"]

    @gamma.setter
    def gamma(self, value: float | None) -> None:
        self.__dict__["gamma"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters as they were set, so that a clone or another fit chooses its own gamma."""
        return super().get_params(deep) | {"gamma": vars(self)["gamma"]}

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, categorical: Any = None, sample_weight: Any = None) -> Self:
        """Find the centres. A whole-number weight counts as that many copies of the row; `y` is ignored.

        `categorical` gives the category columns by position, by name or as a mask. By default they are all those that
        hold neither numbers nor times.
        """
        table = self._table(X, reset=True)
        self.categorical_ = table.category_columns() if categorical is None else table.positions(categorical)
        if categorical is None and not self.categorical_:
            warnings.warn(
                "Every column of X holds numbers, so this is k-means. List any that are codes in `categorical`.",
                stacklevel=2,
            )
        return self._fit(table, self.categorical_, sample_weight)

    def predict(self, X: Any, categorical: Any = None) -> NDArray[np.int32]:
        """The nearest centre of each row. `categorical` need not be repeated, and must be that of the fit if it is."""
        table = self._table(X, reset=False)
        if categorical is not None and set(table.positions(categorical)) != set(self.categorical_):
            raise ValueError(f"categorical is {categorical!r}, but the fit had the columns {self.categorical_}.")
        return self._predict(table)

    def _given_centres(self, codebook: Codebook) -> Floats:
        if not isinstance(self.init, list | tuple) or len(self.init) != 2:
            raise ValueError("Give the centres in init as a list of two arrays: their numbers and their categories.")
        return codebook.read_centres(self.init[0], self.init[1], self.n_clusters)

    def _choose_gamma(self, greatest: float, spreads: Callable[[], Floats]) -> float:
        if 0 < greatest < 1e-145:
            raise ValueError("The numbers in X are too small to square in float64. Multiply them by a constant.")
        gamma = vars(self)["gamma"]
        if gamma is None:
            found = spreads()
            gamma = 0.5 * found.mean() ** 2 if found.any() else 1.0
        self.gamma_ = float(gamma)
        return self.gamma_
