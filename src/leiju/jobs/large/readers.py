"""Who reads the blocks of a large table: this process's threads, or the workers of a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.files.expected import Expected
from leiju.files.large import LargeTable
from leiju.files.table import Cells
from leiju.jobs.large.options import LargeOptions
from leiju.notes import InputError
from leiju.partitions.blocks import WAVE, collect, in_waves
from leiju.partitions.files import as_bytes, stream
from leiju.partitions.parts import DEFAULT_MEMORY

_BYTES_A_CELL = 48  # As a number or as text, with the copies that reading, preparing and writing make.
_SECONDS_TO_CONNECT = 30

Task = Callable[[slice], Any]


class _InBlock(Expected):
    def _check(self, values: NDArray[Any], cells: Cells) -> None:
        """The sample has shown what the column holds. A block may well lie within a run of unreadable cells."""


def for_blocks(columns: Iterable[Expected]) -> list[Expected]:
    """Return columns that read a cell the same wherever the blocks are cut."""
    return [_InBlock(**vars(column)) for column in columns]


class Readers:
    """The threads of this process."""

    def __init__(self, table: LargeTable, memory: int) -> None:
        self.table, self.memory = table, memory

    def spans(self, more_cells: int = 0) -> list[slice]:
        """Cut the rows into blocks, given how many values a row gains beside its own."""
        size, rows = (
            max(self.memory // (WAVE * _BYTES_A_CELL * (len(self.table.names) + more_cells)), 1),
            self.table.rows,
        )
        return [slice(first, min(first + size, rows)) for first in range(0, rows, size)]

    def each(self, task: Task, spans: list[slice]) -> Iterator[Any]:
        """Yield each block's result in order. Only a few are in memory at once."""
        return chain.from_iterable(in_waves(task, spans))

    def matrix(self, task: Task, spans: list[slice], example: NDArray[Any]) -> Any:
        """Return the blocks' results, at most one row for each of theirs, as the input of an estimator."""
        shape = self.table.rows, example.shape[1]
        return stream(collect(self.each(task, spans), shape, example.dtype, self.memory // 8, None), memory=self.memory)


def _run(task: Task, span: slice) -> Any:
    return task(span)


class Workers(Readers):
    """The workers behind a client."""

    def __init__(self, table: LargeTable, memory: int, client: Any) -> None:
        super().__init__(table, memory)
        self.client = client

    def _delayed(self, task: Task, spans: list[slice]) -> list[Any]:
        from dask import delayed

        from leiju.partitions.graphs import opaque

        shared = opaque(task)
        return [delayed(_run)(shared, span) for span in spans]

    def each(self, task: Task, spans: list[slice]) -> Iterator[Any]:
        """The next batch is worked on while the last is taken in."""
        size, running = 4 * sum(self.client.nthreads().values()) or WAVE, list[Any]()
        for first in range(0, len(spans) + size, size):
            done, running = running, self.client.compute(self._delayed(task, spans[first : first + size]))
            yield from (future.result() for future in done)

    def matrix(self, task: Task, spans: list[slice], example: NDArray[Any]) -> Any:
        from leiju.partitions.graphs import as_array

        return as_array(self._delayed(task, spans), [np.nan] * len(spans), example)


@contextmanager
def open_readers(table: LargeTable, options: LargeOptions) -> Iterator[Readers]:
    try:
        memory = DEFAULT_MEMORY if options.memory is None else as_bytes(options.memory)
    except ValueError:
        raise InputError("--memory must be a size such as 2GB.", "--memory 必须是 2GB 这样的大小。") from None
    if options.scheduler is None:
        yield Readers(table, memory)
        return
    with _connect(options.scheduler) as client, client.as_current():
        yield Workers(table, memory, client)


def _connect(address: str) -> Any:
    if not find_spec("distributed"):
        raise InputError(
            "--scheduler needs Dask: in leiju's checkout, pip install '.[dask]'",
            "--scheduler 需要 Dask：请在 leiju 的源码目录中运行 pip install '.[dask]'",
        )
    from distributed import Client

    try:
        if not address.strip():  # Given no address, Dask would start a cluster of its own.
            raise ValueError("the address is empty")
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f'Cannot reach a Dask scheduler at "{address}": {error}.', f'无法连接 Dask 调度器 "{address}"：{error}。'
        ) from None
    if not client.nthreads():
        client.close()
        raise InputError(
            f'The scheduler has no workers. Start some with: dask worker "{address}"',
            f'该调度器没有工作进程。请先运行：dask worker "{address}"',
        )
    return client
