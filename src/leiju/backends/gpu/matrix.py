"""A caller's matrix on its way to a GPU, and the results on their way back."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from leiju.backends.devices import GpuInput, home_of, library_of, like
from leiju.backends.fuzzy import FuzzyRows
from leiju.backends.gpu.card import find_card, upload, working_on
from leiju.backends.gpu.exact import distance_matrix
from leiju.backends.gpu.fuzzy import GpuFuzzyRows
from leiju.backends.gpu.rows import GpuRows
from leiju.backends.gpu.table import Table, as_table
from leiju.backends.interface import Floats, NotFiniteError
from leiju.inputs import as_matrix

_MOST_VALUES = 1 << 27


def as_tensor(array: Any) -> Tensor:
    """A tensor or CuPy array as a float32 or float64 tensor, which may share its memory."""
    if library_of(array) == "cupy":
        array = torch.from_dlpack(array if array.flags.c_contiguous else array.copy(order="C"))
    if array.layout != torch.strided:
        raise TypeError("The GPU takes dense rows only, and this tensor is sparse.")
    if array.is_complex():
        raise ValueError("Complex data not supported.")
    return array.detach().to(torch.float32 if array.is_floating_point() and array.itemsize <= 4 else torch.float64)


class GpuMatrix(GpuInput):
    """What `leiju.inputs.as_matrix` is to the CPU: rows checked for all but their values, which the kernels check."""

    def __init__(self, given: Any, device: str, estimator: Any = None, *, reset: bool = True) -> None:
        self.given, self.gpu, self.card = given, device, find_card(device)
        if sparse.issparse(given):
            raise TypeError('The GPU takes dense rows only. For sparse rows, use device="cpu".')
        if library_of(given) is None:
            self.values = as_matrix(given, estimator, reset=reset)
        else:
            self.values = as_tensor(given)
            if self.values.ndim != 2 or not self.values.numel():
                raise ValueError(f"Expected a 2D array with rows and columns, but the shape is {tuple(given.shape)}.")
            as_matrix(np.zeros((1, given.shape[1])), estimator, reset=reset)  # Record or check the number of columns.
            if home_of(given) is None:
                self.values = self.values.numpy()
        self.shape = tuple(self.values.shape)
        self.dtype = np.dtype(f"float{8 * self.values.itemsize}")

    @cached_property
    def table(self) -> Table:
        return as_table(self.values, self.card)

    def rows(self, weights: Floats | None, spherical: bool) -> GpuRows:
        """The back end for k-means."""
        return GpuRows(self.table, weights, spherical)

    def fuzzy_rows(self, weights: Floats | None) -> FuzzyRows:
        """The back end for fuzzy c-means."""
        return GpuFuzzyRows(self.table, weights, self.given)

    def shown(self, result: Tensor) -> Any:
        """A copy of a result in the caller's float type and array type."""
        return like(self.given, result.to(getattr(torch, self.dtype.name), copy=True))

    @staticmethod
    def current_centres(shown: Any, exact: Any) -> Tensor:
        """The float64 centres that those on show were rounded from, unless the caller has changed those."""
        shown = as_tensor(shown)
        if library_of(exact) and torch.equal((exact := as_tensor(exact).to(shown.device)).to(shown.dtype), shown):
            return exact
        if not shown.isfinite().all():
            raise ValueError("Input cluster_centers_ contains NaN or infinity.")
        return shown.double()

    def distances(self, centres: Any, cosine: bool) -> Any:
        """The Euclidean or cosine distance from each row to each centre. Rows on the host cross a batch at a time."""
        points = upload(centres, self.card, torch.float64)
        if isinstance(self.values, Tensor):
            return like(self.given, self._distances(self.values, points, cosine))
        distances = np.empty((self.shape[0], len(points)), self.dtype)
        batch = max(_MOST_VALUES // max(points.shape), 1)
        for rows in (slice(start, start + batch) for start in range(0, len(distances), batch)):
            torch.from_numpy(distances[rows]).copy_(self._distances(self.values[rows], points, cosine))
        return like(self.given, distances)

    def _distances(self, values: Any, points: Tensor, cosine: bool) -> Tensor:
        with working_on(self.card):
            table = Table(upload(values, self.card), None, self.card)
            if cosine:
                (table, zero_rows), (units, zero_points) = (
                    table.directions(),
                    table._replace(values=points).directions(),
                )
                points = units.take(torch.arange(len(points), device=self.card))
            distances = distance_matrix(table, points, cosine)
        if not distances[:, 0].isfinite().all():
            raise NotFiniteError
        if cosine and (zero_rows.any() or zero_points.any()):  # Zeros are at right angles to all but zeros.
            distances.masked_fill_(zero_rows[:, None] != zero_points, 1.0)
        return distances
