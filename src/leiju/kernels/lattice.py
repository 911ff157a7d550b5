"""Rows rounded to 16-bit integers, for screening distances at twice float32's speed in half its memory.

A frame maps the bulk of the data into a ball of radius RADIUS. A point in the ball is rounded to whole coordinates
and stored as 32-bit words: half its squared length, then its coordinates in pairs. Half the squared distance between
two such points is then `half_x + half_y - x.y`, exact in 32-bit integers, so rounding the points is the only error:
by the triangle inequality, a distance is off by no more than the two points were moved.

A row outside the ball is stored as zeros with the first word BEYOND, which shows in every score it takes part in.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.memory import load, store, store_first
from leiju.kernels.points import CHUNK, Points, chunk, padded, scale_of, squared_distance
from leiju.kernels.vectors import convert, multiply_add, reinterpret, splat, sum_lanes

RADIUS = 29_000
BEYOND = 1_700_000_000  # Above any half squared distance in the ball, 2 * RADIUS**2.
ROUNDER = 1.5 * 2.0**52  # Adding this leaves a float64's nearest integer in its low bits.

_SAMPLE = 512
_HALF_CHUNK = CHUNK // 2


class Frame(NamedTuple):
    """A point x lies at `(x - origin) * scale`. The origin is one row, padded with zeros to whole chunks."""

    origin: NDArray[np.float64]
    scale: float


def word_count(columns: int) -> int:
    """The words that hold one point."""
    return 1 + (columns + 1) // 2


def frame_for(points: Points) -> Frame:
    """A frame around a sample of the rows. It decides how well the screen works, never the answer."""
    origin = np.zeros((2, padded(points.values.shape[1], CHUNK)))
    reach = _find_bulk(points, origin, np.empty(_SAMPLE))
    return Frame(origin[:1], RADIUS / reach if 1e-150 < reach < 1e150 else 1.0)


@kernel
def _find_bulk(points: Points, origin: NDArray[np.float64], lengths: NDArray[np.float64]) -> float:
    """Put the sample's mean in `origin[0]` and return a radius that holds it with room to spare.

    Rows many times farther out than the average are dropped, round after round, lest they coarsen the lattice.
    """
    rows, columns = points.values.shape
    size, limit, longest = min(rows, _SAMPLE), np.inf, 0.0
    for i in range(size):
        lengths[i] = 0.0
    for _ in range(8):
        kept = 0
        for i in range(size):
            if lengths[i] <= limit:
                row, kept = _sampled(i, rows), kept + 1
                for column in range(0, columns, CHUNK):
                    mean = load(origin, column, CHUNK)
                    step = (chunk(points.values, row, column) * scale_of(points, row) - mean) * (1 / kept)
                    store(origin, column, mean + step)
        total = longest = 0.0
        for i in range(size):
            if lengths[i] <= limit:
                lengths[i] = np.sqrt(squared_distance(points, _sampled(i, rows), origin, 0))
                total, longest = total + lengths[i], max(longest, lengths[i])
            else:
                lengths[i] = np.inf
        limit = 16 * total / kept
        if not longest > limit:
            break
    return 1.4 * longest


@inline
def _sampled(number: int, rows: int) -> int:
    """Rows spread by the golden ratio, which no period in the data falls in with."""
    if rows <= _SAMPLE:
        return number
    turns = number * 0.6180339887498949
    return int((turns - int(turns)) * rows)


@inline
def position(frame: Frame, values: Any, column: int) -> Any:
    return (values - load(frame.origin, column, CHUNK)) * frame.scale


@inline
def write_rounded(words: NDArray[np.uint32], point: int, column: int, coordinates: Any) -> Any:
    """Round a chunk of coordinates, store it, and return the rounded values."""
    shifted = coordinates + ROUNDER
    pairs = reinterpret(convert(reinterpret(shifted, np.int64), np.int16), np.uint32)
    at = 1 + column // 2
    if at + _HALF_CHUNK <= words.shape[1]:
        store(words, (point, at), pairs)
    else:
        store_first(words, (point, at), words.shape[1] - at, pairs)
    return shifted - ROUNDER


@inline
def row_error(columns: int) -> float:
    """How far rounding can move a row, with a little to spare for float32 arithmetic on the bounds."""
    return 0.5 * np.sqrt(columns) + 0.05


@kernel
def encode_rows(start: int, stop: int, points: Points, frame: Frame, words: NDArray[np.uint32], base: int) -> bool:
    """Store each row as `words[row - base]`. Return False if one is not finite, or too large to square."""
    columns = points.values.shape[1]
    inside, finite = (RADIUS - 2 * row_error(columns)) ** 2, True
    for row in range(start, stop):
        scale, total = scale_of(points, row), splat(0.0, CHUNK)
        for column in range(0, columns, CHUNK):
            coordinates = position(frame, chunk(points.values, row, column) * scale, column)
            rounded = write_rounded(words, row - base, column, coordinates)
            total = multiply_add(rounded, rounded, total)
        square = sum_lanes(total)
        if square <= inside:
            words[row - base, 0] = (int(square) + 1) >> 1
        else:
            finite &= squared_distance(points, row, frame.origin, 0) < 1e290
            for word in range(words.shape[1]):
                words[row - base, word] = 0 if word else BEYOND
    return finite
