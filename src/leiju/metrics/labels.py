"""Labels of any kind, as numbers from 0."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def distinct_labels(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct labels in order, and the place of each label among them. Small whole numbers need no sorting."""
    if labels.dtype.kind == "i" and int(labels.max()) - (least := int(labels.min())) < len(labels):
        offsets = labels.astype(np.intp) - least
        present = np.bincount(offsets) > 0
        return (np.flatnonzero(present) + least).astype(labels.dtype), (present.cumsum() - 1)[offsets]
    return np.unique(labels, return_inverse=True)
