"""From a table in partitions to codes and numbers. Only the columns' distinct categories leave the partitions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from leiju.backends.interface import Floats
from leiju.backends.mixed_rows import MixedTable
from leiju.backends.partitioned.matrix import check_not_empty, with_weights
from leiju.backends.partitioned.mixed import PartitionedTable, moments_of
from leiju.backends.partitioned.rows import Count, pooled
from leiju.centroid.modes.tables import Codebook, GammaRule, Table, greatest
from leiju.metrics.categories import Levels, Numbered
from leiju.partitions.parts import Part, Source, View


def _as_it_is(block: Any) -> Any:
    return block


def _category_columns(part: Part) -> list[int]:
    return Table(part.X).category_columns()


def _distinct(found: list[list[list[Any]]]) -> list[list[Any]]:
    return [Levels([cell for cells in column for cell in cells]).values for column in zip(*found, strict=True)]


def _categories(part: Part, categorical: list[int]) -> list[list[Any]]:
    return [column.cells for column in Table(part.X).categories(categorical)]


def _numbers(part: Part, numerical: list[int]) -> tuple[float, Count]:
    numbers = Table(part.X).numbers(numerical)
    return greatest(numbers), moments_of(numbers, part.all_weights())


def _encoded(codebook: Codebook, gamma: float, most: int, means: Floats, part: Part) -> tuple[MixedTable, Any]:
    table = codebook.table(Table(part.X), part.weights, gamma, most)
    table.means = means
    return table, table.weights


class TableInParts(Table):
    """As a `Table`, this is a made-up row with the same columns."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.example)
        self.source, self.parts, self.names = source, source.open(_as_it_is), source.names or self.names
        check_not_empty(self.parts)
        self.size = len(self.parts)

    def category_columns(self) -> list[int]:
        return sorted({column for found in self.parts.ask(_category_columns) for column in found})

    def encoded(self, categorical: list[int], weights: Any, rule: GammaRule, most: int) -> tuple[Codebook, MixedTable]:
        parts, nothing = with_weights(self.parts, weights), np.empty(0, np.uint8)
        cells = parts.total(_distinct, _categories, categorical)
        codebook = Codebook(len(self.names), categorical, [Numbered(nothing, column) for column in cells])
        largest, counts = zip(*parts.ask(_numbers, codebook.numerical), strict=True)
        masses, means, scatters, *_ = pooled(list(counts))
        spreads: Callable[[], Floats] = partial(np.sqrt, scatters / np.where(masses, masses, 1))
        gamma = rule(max(largest), spreads)
        change = partial(_encoded, codebook, gamma, most, means[:, 0])
        return codebook, PartitionedTable(View(parts, "codes", change), codebook.blank_table(gamma, most))
