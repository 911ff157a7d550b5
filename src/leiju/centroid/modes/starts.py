"""Where k-modes and k-prototypes start."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from leiju.backends.interface import Floats
from leiju.backends.mixed_rows import MixedTable
from leiju.backends.mixed_searches import DenseAndFar, NearestFree
from leiju.backends.partitioned import draws as partitioned
from leiju.backends.partitioned.mixed import PartitionedTable
from leiju.centroid.draws import Random, draw, draw_distinct
from leiju.partitions.parts import Part


def huang(table: MixedTable, k: int, random: Random) -> Floats:
    """Draw each column's categories by frequency, then move each centre to the nearest free row (Huang 1998)."""
    drawn = [draw(frequencies, k, random) for frequencies in table.frequencies()]
    centres = np.column_stack([np.zeros((k, table.numbers.shape[1])), *drawn])
    best = table.search(NearestFree)
    for number, centre in enumerate(centres):
        centre[:] = table.take(np.array([best(centres[:number], centre)[1]]))[0]
    return centres


def cao(table: MixedTable, k: int) -> Floats:
    """The densest row, then each time that with the greatest density times distance to those taken."""
    best = table.search(partial(DenseAndFar, table.level_weights))
    centres = np.empty((k, table.numbers.shape[1] + len(table.levels)))
    for number in range(k):
        score, row = best(centres[:number])
        centres[number] = table.take(np.array([row]))[0] if score else centres[0]
    return centres


def _distinct(table: MixedTable, k: int, random: Random) -> Floats:
    if isinstance(table, PartitionedTable):
        return table.take(partitioned.draw_distinct(table.parts, Part.all_weights, k, random.random))
    return table.take(draw_distinct(table.weights, k, random))


def _with_drawn_numbers(table: MixedTable, centres: Floats, random: Random) -> Floats:
    """Give each centre the numbers of a row drawn from those nearest to its categories, or from all if none is."""
    if columns := table.numbers.shape[1]:
        rows, centres = table.members_at(centres, random.random(len(centres))), centres.copy()
        centres[:, :columns] = table.take(rows)[:, :columns]
    return centres


def starts(table: MixedTable, k: int, method: str, count: int, random: Random) -> Iterator[Floats]:
    """`count` starts; but only one by the method of Cao et al. (2009) if there are no numbers to draw."""
    if method == "random" or not len(table.levels):
        yield from (_distinct(table, k, random) for _ in range(count))
    elif method == "huang":
        yield from (_with_drawn_numbers(table, huang(table, k, random), random) for _ in range(count))
    else:
        centres = cao(table, k)
        yield from (_with_drawn_numbers(table, centres, random) for _ in range(count if table.numbers.shape[1] else 1))
