"""The upper triangle of a matrix of distances."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Triangle(NamedTuple):
    """For i < j, the distance is `values[offsets[i] + j]`. So one type serves condensed and square matrices."""

    values: NDArray[np.float64]
    offsets: NDArray[np.intp]

    @classmethod
    def condensed(cls, values: NDArray[Any], size: int) -> "Triangle":
        """Distances between `size` rows, in the order of SciPy's `pdist`."""
        return cls(values, np.arange(size - 1, -1, -1).cumsum() - size)

    @classmethod
    def square(cls, matrix: NDArray[Any]) -> "Triangle":
        """The part of a C-ordered matrix above its diagonal."""
        return cls(matrix.reshape(-1), np.arange(len(matrix)) * len(matrix))
