"""Dask arrays and data frames as partitions of whole rows."""

import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any
from uuid import uuid4

import cloudpickle
import dask
import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from leiju.partitions.blocks import BlockParts
from leiju.partitions.kinds import as_column
from leiju.partitions.parts import DEFAULT_MEMORY, Parts, Source


def current_client() -> Any:
    """The client that `compute` would use, or None if that would work in this process."""
    owner = getattr(dask.base.get_scheduler(), "__self__", None)
    return owner if "distributed" in sys.modules and isinstance(owner, sys.modules["distributed"].Client) else None


def count_rows(block: Any) -> int:
    return block.shape[0]


def as_array(blocks: Sequence[Any], sizes: Sequence[Any], example: NDArray[Any]) -> Any:
    """Delayed blocks of rows like those of `example` as one lazy array. A size may be NaN."""
    name, trailing = f"leiju-{uuid4().hex}", example.shape[1:]
    layer: dict[Any, Any] = {(name, number, *[0] * len(trailing)): block.key for number, block in enumerate(blocks)}
    graph = HighLevelGraph.from_collections(name, layer, dependencies=blocks)
    return da.Array(graph, name, (tuple(sizes), *((size,) for size in trailing)), meta=example[:0])


def opaque(value: Any) -> Any:
    """A value that many tasks share. It travels once, and Dask does not look into it."""
    return dask.delayed(cloudpickle.loads)(cloudpickle.dumps(value))


def cut_like(values: Any, sizes: Sequence[int]) -> list[Any]:
    """One value a row, from any kind of array or series, as delayed blocks of the given sizes."""
    values = as_column(np.broadcast_to(values, sum(sizes)) if np.isscalar(values) else values)
    if values.shape != (sum(sizes),):
        raise ValueError(f"X has {sum(sizes)} rows, but the values that go with them have the shape {values.shape}.")
    chunks = (tuple(sizes),)
    return list(
        (values.rechunk(chunks) if isinstance(values, da.Array) else da.from_array(values, chunks)).to_delayed()
    )


def _apply(number: int, block: Any, function: Callable[[Any], NDArray[Any]], example: NDArray[Any]) -> NDArray[Any]:
    try:
        return np.asarray(function(block), example.dtype) if block.shape[0] else example[:0]
    except ValueError as error:
        error.add_note(f"Rows are counted here from the start of partition {number}.")
        raise


class Graph(Source):
    """A Dask collection. Chunks that hold only some of the columns are joined."""

    def __init__(self, X: Any) -> None:
        if getattr(X, "ndim", None) != 2:
            raise ValueError(f"Expected a 2D Dask array or a Dask data frame, but got {X!r}.")
        if isinstance(X, da.Array):
            if np.isnan(X.shape[1]):
                raise ValueError("The number of columns of this Dask array is unknown. Call X.compute_chunk_sizes().")
            self.X, self.example = X.rechunk({1: -1}), np.ones((1, X.shape[1]), X.dtype)
            self.sizes = list(X.chunks[0])
        else:
            self.X, self.example = X, X._meta_nonempty.iloc[:1]
            self.sizes = [np.nan] * len(self.blocks)

    @cached_property
    def blocks(self) -> list[Any]:
        blocks = self.X.to_delayed()
        return list(blocks.ravel()) if isinstance(self.X, da.Array) else blocks

    def counted(self) -> list[int]:
        """The partitions' sizes, which takes a pass if they are not known."""
        if np.isnan(self.sizes).any():
            self.sizes = list(dask.compute(*map(dask.delayed(count_rows), self.blocks)))
        return self.sizes

    def open(self, prepare: Callable[[Any], Any]) -> Parts:
        if client := current_client():
            from leiju.partitions.workers import deal_out

            return deal_out(self, prepare, client)
        return BlockParts(self, self.counted(), lambda number: self.blocks[number].compute(), prepare, DEFAULT_MEMORY)

    def mapped(self, function: Callable[[Any], NDArray[Any]], example: NDArray[Any]) -> list[Any]:
        """Each block's delayed result. An empty block gives no rows, without a call."""
        shared, apply = opaque(function), dask.delayed(_apply)
        return [apply(number, block, shared, example) for number, block in enumerate(self.blocks)]

    def rowwise(self, function: Callable[[Any], NDArray[Any]], example: NDArray[Any]) -> Any:
        return as_array(self.mapped(function, example), self.sizes, example)
