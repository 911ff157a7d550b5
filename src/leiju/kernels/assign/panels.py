"""Centres on the lattice, laid out in panels that a few rows are scored against at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.lattice import RADIUS, Frame, position, row_error, word_count, write_rounded
from leiju.kernels.memory import aligned, store
from leiju.kernels.points import CHUNK, chunk, padded
from leiju.kernels.target import LANES32
from leiju.kernels.vectors import multiply_add, splat, sum_lanes

PANEL = 2 * LANES32
VACANT = 2_130_000_000  # The first word of an unused slot: above every real score, and safe to add BEYOND to.


class Panels(NamedTuple):
    """Lengths here are in lattice units."""

    exact: NDArray[np.float64]
    """The centres, padded with zeros to whole chunks."""
    words: NDArray[np.uint32]
    """Each centre, negated, on the lattice."""
    slots: NDArray[np.uint32]
    """The same words by (panel, word, place in the panel)."""
    owners: NDArray[np.uint32]
    """The centre in each slot."""
    drifts: NDArray[np.float32]
    """No less than how far each centre moved since the previous layout."""
    excesses: NDArray[np.float32]
    """How far each lies outside the ball. Such a centre is stored as its projection onto the ball, which is no
    farther from any row inside: lower bounds stand as they are, and upper bounds add the excess."""


def empty_panels(order: NDArray[np.integer], columns: int) -> Panels:
    """Panels for centres that fill the slots in `order`."""
    k, words = len(order), word_count(columns)
    slots = aligned((padded(k, PANEL) // PANEL, words, PANEL), np.uint32)
    slots[-1, 0] = VACANT
    owners = np.zeros(padded(k, PANEL), np.uint32)
    owners[:k] = order
    exact = aligned((k, padded(columns, CHUNK)), np.float64)
    return Panels(
        exact, np.zeros((k, words), np.uint32), slots, owners, np.zeros(k, np.float32), np.zeros(k, np.float32)
    )


@kernel
def lay_out(centres: NDArray[np.float64], frame: Frame, panels: Panels) -> float:
    """Put new centres in the panels. Return the most that a screened distance can be off by, excess aside."""
    k, columns = centres.shape
    ball, worst = RADIUS - row_error(columns), 0.0
    for slot in range(k):
        centre = panels.owners[slot]
        drifts = squares = splat(0.0, CHUNK)
        for column in range(0, columns, CHUNK):
            values = chunk(centres, centre, column)
            step, coordinates = values - chunk(panels.exact, centre, column), position(frame, values, column)
            drifts, squares = multiply_add(step, step, drifts), multiply_add(coordinates, coordinates, squares)
            store(panels.exact, (centre, column), values)
        length = np.sqrt(sum_lanes(squares))
        shrink = ball / length if length > ball else 1.0
        errors = squares = splat(0.0, CHUNK)
        for column in range(0, columns, CHUNK):
            coordinates = position(frame, chunk(panels.exact, centre, column), column) * -shrink
            rounded = write_rounded(panels.words, centre, column, coordinates)
            error = rounded - coordinates
            errors, squares = multiply_add(error, error, errors), multiply_add(rounded, rounded, squares)
        panels.words[centre, 0] = (int(sum_lanes(squares)) + 1) >> 1
        for word in range(panels.words.shape[1]):
            panels.slots[slot // PANEL, word, slot % PANEL] = panels.words[centre, word]
        panels.drifts[centre] = np.sqrt(sum_lanes(drifts)) * frame.scale * (1 + 1e-6)
        panels.excesses[centre] = max(length * (1 + 1e-6) - ball, 0.0)
        worst = max(worst, sum_lanes(errors))
    return np.sqrt(worst) + row_error(columns)
