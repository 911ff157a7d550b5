"""What every estimator that takes any metric does with its input."""

from typing import Any

from sklearn.utils.validation import validate_data

from leiju.inputs import QuickChecksMixin, as_matrix
from leiju.metrics.spaces import checked_codes, takes_gaps, takes_sparse
from leiju.partitions.kinds import refuse_partitioned


class MetricMixin(QuickChecksMixin):
    """The estimator's `metric` decides what X may hold. List this class before `BaseEstimator`."""

    metric: Any

    def _read_rows(self, X: Any, *, reset: bool) -> Any:
        refuse_partitioned(f"This use of {type(self).__name__}", X)
        if self.metric != "gower":
            return as_matrix(checked_codes(X, self.metric), self, reset=reset, accept_sparse=True)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.sparse, tags.input_tags.allow_nan = takes_sparse(self.metric), takes_gaps(self.metric)
        return tags
