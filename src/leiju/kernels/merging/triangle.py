"""The upper triangle of a matrix of distances."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.memory import gather
from leiju.kernels.vectors import convert, maximum, minimum, where


class Triangle(NamedTuple):
    """For i < j, the distance is `values[offsets[i] + j]`. So one type serves condensed and square matrices.

    It is also a distance type, for rows that hold their own numbers.
    """

    values: NDArray[np.float64]
    offsets: NDArray[np.intp]

    def add(self, total: Any, a: Any, b: Any, column: int) -> Any:
        i, j = convert(minimum(a, b), np.int64), convert(maximum(a, b), np.int64)
        return where(i == j, 0.0, gather(self.values, maximum(gather(self.offsets, i) + j, 0)))

    @classmethod
    def condensed(cls, values: NDArray[Any], size: int) -> "Triangle":
        """Distances between `size` rows, in the order of SciPy's `pdist`."""
        return cls(values, np.arange(size - 1, -1, -1).cumsum() - size)

    @classmethod
    def square(cls, matrix: NDArray[Any]) -> "Triangle":
        """The part of a C-ordered matrix above its diagonal."""
        return cls(matrix.reshape(-1), np.arange(len(matrix)) * len(matrix))
