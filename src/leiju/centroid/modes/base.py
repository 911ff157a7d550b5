"""What k-modes and k-prototypes have in common."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted, validate_data

from leiju.backends.interface import Floats
from leiju.backends.measured_rows import MeasuredRows, Measures
from leiju.backends.mixed_rows import MixedRows, MixedTable
from leiju.centroid.draws import generator
from leiju.centroid.lloyd import StopRule
from leiju.centroid.modes.search import Run, refine, run, spare_centres
from leiju.centroid.modes.starts import starts
from leiju.centroid.modes.tables import Codebook, Table
from leiju.centroid.shortfall import check_enough_rows, warn_if_empty
from leiju.inputs import QuickChecksMixin, as_weights

_STARTS = ("cao", "huang", "random")


def _unless_usual(function: Any, usual: str) -> Any:
    """None for the kmodes package's own default, which is what the kernels compute."""
    name = getattr(function, "__module__", None), getattr(function, "__name__", None)
    return None if name == ("kmodes.util.dissim", usual) else function


class ModesModel(QuickChecksMixin, ClusterMixin, BaseEstimator):
    """Subclasses say which columns are categories, and how the two kinds are weighed."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "cat_dissim": [callable, None],
        "init": [str, "array-like"],
        "n_init": [Interval(Integral, 1, None, closed="left")],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
        "refine": ["boolean"],
    }

    n_clusters: int
    max_iter: int
    cat_dissim: Any
    num_dissim: Any = None
    init: Any
    n_init: int
    verbose: int
    random_state: Any
    refine: bool

    def _given_centres(self, codebook: Codebook) -> Floats:
        raise NotImplementedError

    def _choose_gamma(self, numbers: Floats, weights: Floats | None) -> float:
        return 1.0

    def _table(self, X: Any, *, reset: bool) -> Table:
        if reset:
            self._validate_params()
            if isinstance(self.init, str) and self.init.lower() not in _STARTS:
                raise ValueError(
                    f"The 'init' parameter must be 'Cao', 'Huang', 'random' or centres, not {self.init!r}."
                )
        else:
            check_is_fitted(self, "labels_")
        table = Table(X)
        if reset and not table.is_frame and not hasattr(self, "feature_names_in_"):
            self.n_features_in_ = len(table.names)
        else:
            validate_data(self, X if table.is_frame else table.cells, reset=reset, skip_check_array=True)
        return table

    def _fit(self, given: Table, categorical: list[int], sample_weight: Any) -> Self:
        (size, width), k = given.cells.shape, self.n_clusters
        check_enough_rows(size, k)
        weights, columns = as_weights(sample_weight, size), given.categories(categorical)
        codebook = Codebook(width, categorical, columns)
        numbers = given.numbers(codebook.numerical)
        gamma = self._choose_gamma(numbers, weights)
        table = MixedTable(codebook.encode(columns), numbers, weights, gamma, k + spare_centres(k))
        del columns
        if isinstance(self.init, str):
            beginnings: Iterable[Floats] = starts(
                table, k, self.init.lower(), self.n_init, generator(self.random_state)
            )
        else:
            beginnings = [self._given_centres(codebook)]
        (fit, self.epoch_costs_), rows = self._best_run(table, beginnings)
        kept, self._measures = np.arange(k)[rows.occupied()], getattr(rows, "measures", None)
        self._codebook, self._centres, self._gamma, self.labels_ = codebook, fit.centres[kept], gamma, rows.labels()
        self.cost_, self.n_iter_, self.stop_reason_ = fit.tally.cost, len(self.epoch_costs_) - 1, fit.reason
        if len(kept) < k:
            if self._measures is not None:
                self._measures = self._measures._replace(labels=kept.searchsorted(self.labels_))
            self.labels_ = self._labels(table)
            warn_if_empty(k, k - len(kept), 3)
        return self

    def _best_run(self, table: MixedTable, beginnings: Iterable[Floats]) -> tuple[Run, MixedRows]:
        """The best run, and rows that are assigned to its centres."""
        measures = Measures(
            _unless_usual(self.cat_dissim, "matching_dissim"), _unless_usual(self.num_dissim, "euclidean_dissim")
        )
        if any(measures):  # Modes and means need not lower such a cost, so a run also ends when it stops falling.
            stop = StopRule(self.max_iter, sse_tol=1e-15)
            each = ((MeasuredRows(table, measures), centres) for centres in beginnings)
            return min(
                ((self._run(own, centres, stop), own) for own, centres in each), key=lambda pair: pair[0].costs[-1]
            )
        rows, stop = MixedRows(table), StopRule(self.max_iter)
        best = min((self._run(rows, centres, stop) for centres in beginnings), key=lambda found: found.costs[-1])
        if self.refine and isinstance(self.init, str):
            best = refine(rows, best, stop)
            if self.verbose:
                print(f"Refined, cost: {best.costs[-1]}")
        if rows.centres is not best.fit.centres:
            rows.assign(best.fit.centres)
        return best, rows

    def _run(self, rows: MixedRows, centres: Floats, stop: StopRule) -> Run:
        found = run(rows, rows.place(centres), stop)
        if self.verbose:
            print(
                *(f"Iteration {step}/{self.max_iter}, cost: {cost}" for step, cost in enumerate(found.costs)), sep="\n"
            )
        return found

    def _labels(self, table: MixedTable) -> NDArray[np.int32]:
        found = table.nearest(self._centres) if self._measures is None else self._measures.nearest(table, self._centres)
        return found.labels

    def _predict(self, given: Table) -> NDArray[np.int32]:
        codebook = self._codebook
        columns, numbers = codebook.encode(given.categories(codebook.categorical)), given.numbers(codebook.numerical)
        return self._labels(MixedTable(columns, numbers, None, self._gamma, len(self._centres)))

    @property
    def cluster_centroids_(self) -> NDArray[Any]:
        """The centres in the table's own values: the columns of numbers first, then those of categories."""
        check_is_fitted(self, "labels_")
        return self._codebook.decode(self._centres)

    @property
    def cluster_centers_(self) -> NDArray[Any]:
        """The centres with their columns in the order of the table's."""
        return self.cluster_centroids_[:, np.argsort(self._codebook.numerical + self._codebook.categorical)]

    @property
    def inertia_(self) -> float:
        """`cost_`, by the name that the other estimators give it."""
        return self.cost_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
