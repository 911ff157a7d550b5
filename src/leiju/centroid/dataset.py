"""The rows of one fit, from which a back end can be opened for all of them or for some."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.backends.devices import on_host
from leiju.backends.dispatch import for_gpu, open_rows, read_matrix
from leiju.backends.interface import Floats, Rows
from leiju.backends.partitioned.matrix import take_rows, take_weights
from leiju.partitions.parts import Parts

NO_ROW = np.zeros(1, np.bool_)
"""A mask that marks none of any number of rows."""


class Dataset(NamedTuple):
    """`X` is what `leiju.backends.dispatch.read_matrix` returned, and `copied` says that it had to copy its input."""

    X: Any
    weights: Floats | None
    spherical: bool
    copied: bool = False

    def rows(self) -> Rows:
        return open_rows(self.X, self.weights, spherical=self.spherical, copied=self.copied)

    def on_host(self) -> Any:
        return on_host(self.X.values) if for_gpu(self.X) else self.X

    def all_weights(self) -> Floats:
        return np.ones(self.X.shape[0]) if self.weights is None else self.weights

    def without(self, left_out: NDArray[np.bool_]) -> "Dataset":
        """The same rows, some with their weight set to zero."""
        return self._replace(weights=self.all_weights() * ~left_out) if left_out.any() else self

    def subset(self, numbers: NDArray[np.intp]) -> "Dataset":
        """A copy of some rows."""
        if isinstance(self.X, Parts):
            return Dataset(take_rows(self.X, numbers), take_weights(self.X, numbers), self.spherical)
        X = read_matrix(self.X.values[numbers], self.X.gpu, None, reset=True) if for_gpu(self.X) else self.X[numbers]
        return Dataset(X, None if self.weights is None else self.weights[numbers], self.spherical)
