"""Copying some rows of a CSR matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.memory import load_first, load_one, store_first
from leiju.kernels.points import CHUNK
from leiju.kernels.sparse.rows import Floats, SparsePoints, entries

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
def renumber_columns(
    points: SparsePoints, numbers: NDArray[np.intp], renumbered: Columns, places: Columns, used: NDArray[np.intp]
) -> int:
    """Number the columns of some rows from 0, list them in `used`, and return how many there are.

    They are numbered as they are met, which puts the common ones side by side in the cache. `places` holds a zero for
    each column, before and after.
    """
    count: Any = np.uintp(0)
    for i in range(len(numbers)):
        for entry in entries(points, load_one(numbers, i)):
            column = load_one(points.columns, entry)
            place: Any = np.uintp(places[column])
            used[count], count = column, count + np.uintp(place == 0)
            place = count if place == 0 else place
            places[column], renumbered[np.uintp(entry)] = place, place - np.uintp(1)
    for i in range(count):
        places[used[i]] = 0
    return count
