"""Questions answered in this process, a few blocks at a time, within a budget of memory."""

import math
import mmap
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from leiju.kernels.threads import parallel_map
from leiju.partitions.parts import Combine, Floats, Jobs, Part, Parts, Source

WAVE = 4
"""Blocks in memory at once. It is the same on any threads, and so is the order of every sum."""

_FOLIO = 2**21  # Reading one page may map its neighbours too, up to this far.


def working_bytes(rows: Any, row_bytes: int) -> Any:
    """The memory that some rows take while they are worked on: themselves, copies, bounds and labels."""
    return rows * (3 * row_bytes + 64)


@contextmanager
def visiting(block: Any) -> Iterator[None]:
    """Afterwards, give back the pages of a mapped block: they count as the process's memory until then."""
    try:
        yield
    finally:
        mapping, shared = block, False  # A copy-on-write mapping would lose its changes.
        while isinstance(mapping, np.ndarray):
            mapping, shared = mapping.base, shared or getattr(mapping, "mode", "c") != "c"
        if shared and isinstance(mapping, mmap.mmap) and hasattr(mapping, "madvise"):
            origin = np.frombuffer(mapping, np.uint8).ctypes.data
            low, high = (address - origin for address in byte_bounds(block))
            start = max(low // _FOLIO - 1, 0) * _FOLIO
            mapping.madvise(mmap.MADV_DONTNEED, start, high + _FOLIO - start)


def in_waves(task: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[list[Any]]:
    """The results of a few tasks at a time, in order."""
    for first in range(0, len(items), WAVE):
        yield parallel_map(task, items[first : first + WAVE])


def collect(blocks: Iterable[NDArray[Any]], shape: tuple[int, ...], dtype: Any, room: int, folder: Any) -> NDArray[Any]:
    """Blocks of rows as one array. If it takes more than `room`, it is mapped from a file that goes when it does.

    There may be fewer rows than `shape` says.
    """
    size, first = math.prod(shape) * np.dtype(dtype).itemsize, 0
    if size <= room or np.dtype(dtype).hasobject:
        whole = np.empty(shape, dtype)
        for block in blocks:
            whole[first : (first := first + len(block))] = block
        return whole[:first]
    folder = folder or tempfile.gettempdir()
    if size > (free := shutil.disk_usage(folder).free):
        raise OSError(
            f"This needs a scratch file of {size / 1e9:.1f} GB, but {folder} has {free / 1e9:.1f} GB free. Name "
            "another folder in leiju.stream(..., scratch=) or TMPDIR."
        )
    with tempfile.TemporaryFile(dir=folder) as file:
        for block in blocks:
            file.write(np.ascontiguousarray(block, dtype).data)
            first += len(block)
        file.flush()
        return np.memmap(file, dtype, "r+", shape=(first, *shape[1:]))


class BlockParts(Parts):
    """`load(number)` gives a block. As many of the first as half of `memory` holds are read once, and stay."""

    def __init__(self, source: Source, sizes: Any, load: Callable[[int], Any], prepare: Any, memory: float) -> None:
        super().__init__(source, sizes)
        self.load, self.prepare, self.memory = load, prepare, memory
        self.lasting = working_bytes(self.starts[1:], row_bytes(source.example)) <= memory / 2
        self.fleeting = not self.lasting.all()
        self.held: dict[int, Part] = {}
        self.weights: Any = None
        self.check: Callable[[Any], Floats] = np.asarray

    def weighted(self, weights: Any, check: Callable[[Any], Floats]) -> "BlockParts":
        parts = BlockParts(self.source, self.sizes, self.load, self.prepare, self.memory)
        parts.dtype, parts.has_weights, parts.weights, parts.check = self.dtype, True, weights, check
        return parts

    def run(self, question: Callable[..., Any], jobs: Jobs, combine: Combine | None = None) -> list[Any]:
        answers: list[Any] = []
        for wave in in_waves(lambda number: self._answer(number, question, jobs[number]), list(jobs)):
            answers += wave
            if combine and len(answers) > WAVE:
                answers = [combine(answers)]
        return answers

    def _answer(self, number: int, question: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        if number in self.held:
            return question(self.held[number], *args)
        first, block = int(self.starts[number]), self.load(number)
        weights = self.weights[first : self.starts[number + 1]] if self.has_weights else None
        with visiting(block), visiting(weights):
            checked = None if weights is None else self.check(np.asarray(weights))
            part = Part(number, first, self.prepare(block), checked, bool(self.lasting[number]))
            if part.lasting:
                self.held[number] = part
            return question(part, *args)


def row_bytes(example: Any) -> int:
    """The size of a row once it is converted."""
    return example.shape[1] * (4 if getattr(example, "dtype", None) == np.float32 else 8)
