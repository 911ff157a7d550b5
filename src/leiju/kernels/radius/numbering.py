"""From sets to cluster numbers."""

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.memory import load_one


@kernel
def number_by_first_row(sets: NDArray[np.intp], seen: NDArray[np.intp]) -> None:
    """Renumber sets from 0 in order of their first rows, leaving -1 alone. `seen` has a zero for each possible set."""
    count = 0
    for row in range(len(sets)):
        name = load_one(sets, row)
        if name >= 0:
            if not load_one(seen, name):
                count = seen[name] = count + 1
            sets[row] = load_one(seen, name) - 1
