"""Which rows empty clusters move onto."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats


def farthest_rows(distances: Floats, weights: Floats, count: int) -> NDArray[np.intp]:
    """Up to `count` rows as `Assigner.refill` chooses them, given each row's distance to its own centre."""
    distances = np.where(weights > 0, distances, 0)
    largest = np.unique(distances)[::-1][:count]
    return np.array([(distances == value).argmax() for value in largest if value > 0], np.intp)
