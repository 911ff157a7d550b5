"""Rows rounded to the 16-bit lattice, for the screens that search among them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.lattice import BEYOND, RADIUS, encode_rows, frame_for, row_error, word_count
from leiju.kernels.memory import read_only
from leiju.kernels.points import Points
from leiju.kernels.threads import run_spans, spans


def _points(rows: NDArray[Any]) -> Points:
    ones = read_only(np.empty(0))
    return Points(read_only(rows), ones, ones)


class Lattice:
    """A frame around some references, and their words in it."""

    def __init__(self, rows: NDArray[Any]) -> None:
        self.frame, self.error = frame_for(_points(rows)), row_error.py_func(rows.shape[1])
        self.words, self.loose = self.draw_in(rows)
        self.varying = np.flatnonzero(np.bitwise_or.reduce(self.words, axis=0)[1:]) + 1

    def encode(self, rows: NDArray[Any], *, placed: bool = False) -> NDArray[np.int32]:
        """The words of some rows; or, if they are `placed`, of positions that are already in the frame."""
        frame = self.frame._replace(origin=0 * self.frame.origin, scale=1.0) if placed else self.frame
        words = np.empty((len(rows), word_count(rows.shape[1])), np.uint32)
        run_spans(encode_rows, spans(len(rows), 20 + rows.shape[1]), _points(rows), frame, words, 0)
        return words.view(np.int32)

    def draw_in(self, rows: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """The words of some rows, and which are *loose*: they lay outside the ball and were moved to its surface."""
        words = self.encode(rows)
        loose = words[:, 0] == BEYOND
        if loose.any():
            offsets = rows[loose] - self.frame.origin[0, : rows.shape[1]]
            offsets /= np.abs(offsets).max(axis=1, keepdims=True)
            offsets *= (RADIUS - 3.5 * self.error) / np.linalg.norm(offsets, axis=1, keepdims=True)
            words[loose] = self.encode(offsets, placed=True)
        return words, loose
