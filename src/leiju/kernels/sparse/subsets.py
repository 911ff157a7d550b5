"""Copying some rows of a CSR matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.memory import load_first, load_one, store_first
from leiju.kernels.points import CHUNK
from leiju.kernels.sparse.rows import Floats, SparsePoints

Columns = NDArray[np.uint32]


@kernel
def copy_rows(
    points: SparsePoints, numbers: NDArray[np.intp], starts: NDArray[Any], columns: Columns, values: Floats
) -> None:
    """Copy the entries of row `numbers[i]` to `starts[i]` on."""
    for place in range(len(numbers)):
        source, target, count = points.starts[numbers[place]], starts[place], starts[place + 1] - starts[place]
        for at in range(0, count, CHUNK):
            store_first(columns, target + at, count - at, load_first(points.columns, source + at, count - at, CHUNK))
            store_first(values, target + at, count - at, load_first(points.values, source + at, count - at, CHUNK))


@kernel
def renumber_columns(columns: Columns, places: Columns, used: NDArray[np.intp]) -> int:
    """Number the columns that occur from 0, in their order, list them in `used`, and return how many there are.

    `places` is working space, a zero for each column.
    """
    for entry in range(len(columns)):
        places[load_one(columns, entry)] = 1
    count = np.uintp(0)
    for column in range(len(places)):
        occurs, places[column], used[count] = places[column], count, column
        count += occurs
    for entry in range(len(columns)):
        columns[entry] = load_one(places, load_one(columns, entry))
    return np.intp(count)
