"""Where k-modes and k-prototypes start."""

from collections.abc import Iterator

import numpy as np

from leiju.backends.interface import Floats
from leiju.backends.mixed_rows import MixedTable
from leiju.centroid.draws import Random, draw, draw_distinct


def huang(table: MixedTable, k: int, random: Random) -> Floats:
    """Draw each column's categories by frequency, then move each centre to the nearest free row (Huang 1998)."""
    drawn = [draw(frequencies, k, random) for frequencies in table.frequencies()]
    centres = np.column_stack([np.zeros((k, table.numbers.shape[1])), *drawn])
    free = table.weights > 0
    for centre in centres[:, None]:
        distances = table.nearest(centre, categories_only=True).distances
        distances[~free if free.any() else table.weights == 0] = np.inf
        centre[:] = table.take(distances.argmin(0, keepdims=True))
        free &= table.nearest(centre, categories_only=True).distances > 0
    return centres


def _with_drawn_numbers(table: MixedTable, centres: Floats, random: Random) -> Floats:
    """Give each centre the numbers of a row drawn from those nearest to its categories, or from all if none is."""
    if columns := table.numbers.shape[1]:
        labels, centres = table.nearest(centres, categories_only=True).labels, centres.copy()
        for cluster, centre in enumerate(centres):
            members = np.flatnonzero(labels == cluster)
            members = members if table.weights[members].any() else np.arange(table.size)
            centre[:columns] = table.take(members[draw(table.weights[members], 1, random)])[0, :columns]
    return centres


def starts(table: MixedTable, k: int, method: str, count: int, random: Random) -> Iterator[Floats]:
    """`count` starts; but only one by the method of Cao et al. (2009) if there are no numbers to draw."""
    if method == "random" or not len(table.levels):
        yield from (table.take(draw_distinct(table.weights, k, random)) for _ in range(count))
    elif method == "huang":
        yield from (_with_drawn_numbers(table, huang(table, k, random), random) for _ in range(count))
    else:
        centres = table.take(table.dense_and_far(k))
        yield from (_with_drawn_numbers(table, centres, random) for _ in range(count if table.numbers.size else 1))
