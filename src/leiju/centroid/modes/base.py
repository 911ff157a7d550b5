"""What k-modes and k-prototypes have in common."""

from collections.abc import Callable, Iterable
from functools import partial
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
from leiju.backends.partitioned.mixed import PartitionedMixedRows, PartitionedTable
from leiju.centroid.draws import generator
from leiju.centroid.lloyd import StopRule
from leiju.centroid.modes.partitioned import TableInParts
from leiju.centroid.modes.search import Run, refine, run, spare_centres
from leiju.centroid.modes.starts import starts
from leiju.centroid.modes.tables import Codebook, Table
from leiju.centroid.shortfall import check_enough_rows, warn_if_empty
from leiju.inputs import QuickChecksMixin
from leiju.partitions.estimators import check_columns
from leiju.partitions.kinds import is_partitioned, refusal, source_of

_STARTS = ("cao", "huang", "random")


def _unless_usual(function: Any, usual: str) -> Any:
    """None for the kmodes package's own default, which is what the kernels compute."""
    name = getattr(function, "__module__", None), getattr(function, "__name__", None)
    return None if name == ("kmodes.util.dissim", usual) else function


def _label_block(codebook: Codebook, centres: Floats, gamma: float, block: Any) -> NDArray[np.int32]:
    return codebook.table(Table(block), None, gamma, len(centres)).nearest(centres).labels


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
    _fits_partitions = True

    def _given_centres(self, codebook: Codebook) -> Floats:
        raise NotImplementedError

    def _choose_gamma(self, greatest: float, spreads: Callable[[], Floats]) -> float:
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
        if is_partitioned(X):
            if any(self._given_measures()):
                raise refusal(f"{type(self).__name__} with cat_dissim or num_dissim")
            check_columns(self, source := source_of(X), reset=reset)
            return TableInParts(source)
        table = Table(X)
        if reset and not table.is_frame and not hasattr(self, "feature_names_in_"):
            self.n_features_in_ = len(table.names)
        else:
            validate_data(self, X if table.is_frame else table.cells, reset=reset, skip_check_array=True)
        return table

    def _fit(self, given: Table, categorical: list[int], sample_weight: Any) -> Self:
        check_enough_rows(given.size, k := self.n_clusters)
        codebook, table = given.encoded(categorical, sample_weight, self._choose_gamma, k + spare_centres(k))
        if isinstance(self.init, str):
            beginnings: Iterable[Floats] = starts(
                table, k, self.init.lower(), self.n_init, generator(self.random_state)
            )
        else:
            beginnings = [self._given_centres(codebook)]
        (fit, self.epoch_costs_), rows = self._best_run(table, beginnings)
        kept, self._measures = np.arange(k)[rows.occupied()], getattr(rows, "measures", None)
        self._codebook, self._centres, self._gamma = codebook, fit.centres[kept], table.cells.gamma
        self.cost_, self.n_iter_, self.stop_reason_ = fit.tally.cost, len(self.epoch_costs_) - 1, fit.reason
        if isinstance(given, TableInParts):
            labeller = partial(_label_block, codebook, self._centres, self._gamma)
            self.labels_ = given.source.rowwise(labeller, np.zeros(1, np.int32))
        elif len(kept) < k:
            if self._measures is not None:
                self._measures = self._measures._replace(labels=kept.searchsorted(rows.labels()))
            self.labels_ = self._labels(table)
        else:
            self.labels_ = rows.labels()
        warn_if_empty(k, k - len(kept), 3)
        return self

    def _given_measures(self) -> Measures:
        return Measures(
            _unless_usual(self.cat_dissim, "matching_dissim"), _unless_usual(self.num_dissim, "euclidean_dissim")
        )

    def _best_run(self, table: MixedTable, beginnings: Iterable[Floats]) -> tuple[Run, MixedRows]:
        """The best run, and rows that are assigned to its centres."""
        measures = self._given_measures()
        if any(measures):  # Modes and means need not lower such a cost, so a run also ends when it stops falling.
            stop = StopRule(self.max_iter, sse_tol=1e-15)
            each = ((MeasuredRows(table, measures), centres) for centres in beginnings)
            return min(
                ((self._run(own, centres, stop), own) for own, centres in each), key=lambda pair: pair[0].costs[-1]
            )
        rows = PartitionedMixedRows(table) if isinstance(table, PartitionedTable) else MixedRows(table)
        stop = StopRule(self.max_iter)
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
        return self._labels(self._codebook.table(given, None, self._gamma, len(self._centres)))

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
