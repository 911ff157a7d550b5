"""Dense rows on the lattice, made when first needed and shared by seeding and Lloyd's steps."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import NotFiniteError
from leiju.kernels.lattice import Frame, encode_rows, frame_for, word_count
from leiju.kernels.points import Points
from leiju.kernels.threads import run_spans, spans


class Lattice:
    """Not `cached_property`, whose one lock before Python 3.12 would hold up other fits and a forked child."""

    def __init__(self, points: Points) -> None:
        self._points = points
        self._frame: Frame | None = None
        self._words: NDArray[np.uint32] | None = None

    @property
    def frame(self) -> Frame:
        self._frame = self._frame or frame_for(self._points)
        return self._frame

    @property
    def words(self) -> NDArray[np.uint32]:
        if self._words is None:
            rows, columns = self._points.values.shape
            words = np.empty((rows, word_count(columns)), np.uint32)
            if not all(run_spans(encode_rows, spans(rows, 8 + columns), self._points, self.frame, words, 0)):
                raise NotFiniteError
            self._words = words
        return self._words
