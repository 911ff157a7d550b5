"""Labelling wide rows in one go from 8-bit products, which processors with VNNI make twice as fast as 16-bit ones.

Each point is rounded to bytes at a scale of its own, and its true rounding error is measured. By the triangle
inequality a screened distance is off by at most the two errors; every centre that this leaves in the running is
measured exactly. The errors are too large for bounds that last, so this serves `predict` and not Lloyd's steps.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.lattice import ROUNDER, Frame, position
from leiju.kernels.memory import aligned, load, load_one, scratch, store
from leiju.kernels.points import CHUNK, Points, chunk, padded, scale_of, squared_distance
from leiju.kernels.target import LANES32, REGISTERS
from leiju.kernels.vectors import (
    absolute,
    bits,
    convert,
    lane_numbers,
    lowest_bit,
    max_lanes,
    maximum,
    min_lanes,
    minimum,
    multiply_add,
    multiply_add_bytes,
    reinterpret,
    splat,
    sum_lanes,
    where,
)

BATCH = 32
"""Rows that are scored at a time."""

_WIDTH = LANES32 * REGISTERS // 16
_FIGURES = 3 * BATCH
_STEP, _SQUARE, _ERROR = range(3)


class Bytes(NamedTuple):
    """Centres, padded to whole panels with some that are infinitely far."""

    exact: NDArray[np.float64]
    slots: NDArray[np.int32]
    """Four signed bytes a word, by (panel, word, place in the panel)."""
    starts: NDArray[np.int32]
    """What undoes, in each centre's products, the 128 that is added to the rows' bytes."""
    figures: NDArray[np.float32]
    """By (figure, centre), in the frame's units: the step, the rounded point's squared length, and the error."""


def word_space(points: int, columns: int) -> NDArray[np.int32]:
    """Room for some points' bytes."""
    return aligned((points, padded(columns, CHUNK) // 4), np.int32)


def centre_bytes(centres: NDArray[np.float64], frame: Frame) -> Bytes | None:
    """The centres as bytes, unless one is too far out for float32."""
    size, words = padded(len(centres), _WIDTH), word_space(padded(len(centres), _WIDTH), centres.shape[1])
    figures = aligned((3, size), np.float32)
    figures[_SQUARE] = np.inf
    if not _round_centres(centres, frame, words, figures):
        return None
    slots = aligned((size // _WIDTH, words.shape[1], _WIDTH), np.int32)
    slots[:] = words.reshape(-1, _WIDTH, words.shape[1]).transpose(0, 2, 1)
    return Bytes(centres, slots, -128 * words.view(np.int8).sum(axis=1, dtype=np.int32), figures)


@inline
def _round(
    matrix: NDArray[Any],
    row: int,
    scale: float,
    frame: Frame,
    bias: int,
    words: NDArray[np.int32],
    figures: NDArray[np.float32],
    at: int,
) -> bool:
    """Write a point's bytes and figures as number `at`. False if it is too far out, or not finite."""
    largest = squares = errors = splat(0.0, CHUNK)
    for column in range(0, matrix.shape[1], CHUNK):
        largest = maximum(largest, absolute(position(frame, chunk(matrix, row, column) * scale, column)))
    step, stride = max(max_lanes(largest), 1e-10) / 127, figures.size // 3
    for column in range(0, matrix.shape[1], CHUNK):
        coordinates = position(frame, chunk(matrix, row, column) * scale, column) * (1 / step)
        shifted = coordinates + (ROUNDER + bias)
        store(words, (at, column // 4), reinterpret(convert(reinterpret(shifted, np.int64), np.int8), np.int32))
        rounded = shifted - (ROUNDER + bias)
        error = rounded - coordinates
        squares, errors = multiply_add(rounded, rounded, squares), multiply_add(error, error, errors)
    length = np.sqrt(sum_lanes(squares)) * step
    # Float32 errs by under 1e-6 of the squared lengths, and so a distance by under 1e-3 of the lengths.
    error = np.sqrt(sum_lanes(errors)) * step + 1e-3 * length + 1e-10
    for number, figure in enumerate((step, length * length, error)):
        store(figures, number * stride + at, splat(np.float32(figure), 1))
    return error < 1e14


@kernel
def _round_centres(
    centres: NDArray[np.float64], frame: Frame, words: NDArray[np.int32], figures: NDArray[np.float32]
) -> bool:
    usable = True
    for centre in range(len(centres)):
        usable &= _round(centres, centre, 1.0, frame, 0, words, figures, centre)
    return usable


@inline
def _add_four(totals: tuple[Any, ...], words: NDArray[np.int32], row: int, word: int, centres: Any) -> tuple[Any, ...]:
    return (
        multiply_add_bytes(load_one(words, (row, word)), centres, totals[0]),
        multiply_add_bytes(load_one(words, (row + 1, word)), centres, totals[1]),
        multiply_add_bytes(load_one(words, (row + 2, word)), centres, totals[2]),
        multiply_add_bytes(load_one(words, (row + 3, word)), centres, totals[3]),
    )


@inline
def _score_batch(
    words: NDArray[np.int32], figures: NDArray[np.float32], centres: Bytes, squares: NDArray[np.float32]
) -> None:
    """The squared distances between the rounded rows and the rounded centres."""
    for panel in range(len(centres.slots)):
        at = panel * _WIDTH
        start, steps = load(centres.starts, at, _WIDTH), load(centres.figures, (_STEP, at), _WIDTH) * -2
        for first in range(0, BATCH, 8):
            upper = lower = start, start, start, start
            for word in range(words.shape[1]):
                slots = load(centres.slots, (panel, word, 0), _WIDTH)
                upper, lower = (
                    _add_four(upper, words, first, word, slots),
                    _add_four(lower, words, first + 4, word, slots),
                )
            for i, products in enumerate(upper + lower):
                lengths = load(centres.figures, (_SQUARE, at), _WIDTH) + figures[_SQUARE * BATCH + first + i]
                scales = steps * figures[_STEP * BATCH + first + i]
                store(squares, (first + i, at), multiply_add(convert(products, np.float32), scales, lengths))


@inline
def _rivals(squares: NDArray[np.float32], row: int, at: int, reach: float, centres: Bytes) -> int:
    limits = load(centres.figures, (_ERROR, at), _WIDTH) + reach
    return bits(load(squares, (row, at), _WIDTH) <= limits * limits)


@kernel
def label_by_bytes(
    start: int,
    stop: int,
    points: Points,
    frame: Frame,
    centres: Bytes,
    words: NDArray[np.int32],
    squares: NDArray[np.float32],
    labels: NDArray[np.uint32],
) -> int:
    """Label rows while the screen pays, and return the first that is left. `words` and `squares` hold a batch."""
    figures, size = scratch(_FIGURES, np.float32), squares.shape[1]
    credit = 8.0 * size  # In exact distances, each of which costs as much as screening some 128.
    for first in range(start, stop, BATCH):
        for i in range(BATCH):
            row = min(first + i, stop - 1)
            if not _round(points.values, row, scale_of(points, row), frame, 128, words, figures, i):
                return first
        _score_batch(words, figures, centres, squares)
        for i in range(min(BATCH, stop - first)):
            least, places = splat(np.float32(np.inf), _WIDTH), lane_numbers(_WIDTH)
            for at in range(0, size, _WIDTH):
                values = load(squares, (i, at), _WIDTH)
                least, places = minimum(values, least), where(values < least, lane_numbers(_WIDTH) + at, places)
            square, error = min_lanes(least), figures[_ERROR * BATCH + i]
            leader = winner = np.intp(min_lanes(where(least == square, places, size)))
            reach, nearest = np.sqrt(max(square, 0)) + centres.figures[_ERROR, leader] + 2 * error, np.inf
            squares[i, leader] = np.inf
            for at in range(0, size, _WIDTH):
                while True:
                    rivals = _rivals(squares, i, at, reach, centres)
                    if not rivals:
                        break
                    centre = leader if nearest == np.inf else at + lowest_bit(rivals)
                    distance = squared_distance(points, first + i, centres.exact, centre)
                    if distance < nearest or (distance == nearest and centre < winner):
                        nearest, winner, reach = distance, centre, np.sqrt(distance) * frame.scale + error
                    squares[i, centre], credit = np.inf, credit - 1
            labels[first + i], credit = winner, credit + size / 128
            if credit < 0:
                return first + i + 1
    return stop
