"""Dense rows on the lattice, made when first needed and shared by seeding and Lloyd's steps.

A fit may take 1.5 times its input's size and 32 bytes a row. Where a copy of the input or many centres leave too little
of that, only the first rows are held on the lattice, and the others are encoded anew in every pass.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import NotFiniteError
from leiju.kernels.lattice import Frame, encode_rows, frame_for, word_count
from leiju.kernels.points import BLOCK, Points
from leiju.kernels.threads import parallel_map, run_spans, spans, thread_count

Words = NDArray[np.uint32]
Result = TypeVar("Result")

_ALWAYS_HELD = 2**23  # Bytes. A lattice this small is not worth giving up.
STRETCH_WORDS = 100_000  # What is encoded at a time stays in the cache until it is scored.


def points_from(points: Points, first: int) -> Points:
    """The rows from `first` on."""
    return Points._make(part[first:] for part in points) if first else points


class Lattice:
    """Not `cached_property`, whose one lock before Python 3.12 would hold up other fits and a forked child.

    `copied` says that the rows are a copy of the input, and so count against the fit's memory.
    """

    def __init__(self, points: Points, copied: bool = False) -> None:
        self._points, (self._held, columns) = points, points.values.shape
        self._allowance = (0.5 if copied else 1.5) * points.values.nbytes + 32 * self._held
        self._frame: Frame | None = None
        self._words: Words | None = None
        self.width = word_count(columns)
        self._stretch = max(STRETCH_WORDS // self.width // BLOCK, 1) * BLOCK

    @property
    def frame(self) -> Frame:
        self._frame = self._frame or frame_for(self._points)
        return self._frame

    def make_room(self, needed: float) -> None:
        """Hold few enough rows to leave so many bytes for the rest of the fit."""
        room, each = self._allowance - needed, 4 * self.width
        if self._held * each <= room or len(self._points.values) * each <= _ALWAYS_HELD:
            return
        self._held = int(max(room / each - thread_count() * self._stretch, 0)) // BLOCK * BLOCK
        if self._words is not None:
            self._words.resize((self._held, self.width), refcheck=False)  # No view of it outlives a pass.

    def run(
        self,
        kernel: Callable[..., Result],
        tasks: list[tuple[int, int]],
        given: Callable[[int, Words], tuple[Any, ...]],
    ) -> list[Result]:
        """Run a kernel on spans of whole blocks. `given(first, words)` is its arguments for rows `first` onward."""
        if self._words is None:
            words = np.empty((self._held, self.width), np.uint32)
            self._encode(spans(self._held, 8 + 2 * self.width), words, 0)
            self._words = words
        held, shared = self._held, given(0, self._words)
        if held >= tasks[-1][1]:
            return run_spans(kernel, tasks, *shared)

        def run_span(span: tuple[int, int]) -> list[Result]:
            start, stop = span
            results = [kernel(start, min(stop, held), *shared)] if start < held else []
            words = np.empty((self._stretch if stop > held else 0, self.width), np.uint32)
            for first in range(max(start, held), stop, self._stretch):
                count = min(self._stretch, stop - first)
                self._encode([(first, first + count)], words, first)
                results.append(kernel(0, count, *given(first, words)))
            return results

        return [result for results in parallel_map(run_span, tasks[::-1]) for result in results]  # The dearest first.

    def _encode(self, tasks: list[tuple[int, int]], words: Words, first: int) -> None:
        if not all(run_spans(encode_rows, tasks, self._points, self.frame, words, first)):
            raise NotFiniteError
