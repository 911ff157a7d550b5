"""Labels kept up to date as the centres move, with whichever kind of bound suits their number."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.kernels.assign.groups import Groups, sweep_groups
from leiju.kernels.assign.margins import sweep_margins
from leiju.kernels.assign.moves import Moves
from leiju.kernels.assign.panels import PANEL, empty_panels, lay_out
from leiju.kernels.lattice import Frame
from leiju.kernels.memory import aligned
from leiju.kernels.points import BLOCK, Points
from leiju.kernels.target import LANES32
from leiju.kernels.threads import run_spans, spans

_GROUP_WORDS = 32  # A group must take this many steps of the tile to score, or its bound costs more than it saves.
_FEWEST_GROUPS = 3


def sweep_cycles(k: int, words: int) -> float:
    """The rough cost of scoring one row against all centres."""
    return 5 + (k // PANEL + 1) * (words + 4)


class Bounds:
    """What is known of each row's distances to k centres that move."""

    def __init__(self, points: Points, frame: Frame, words: NDArray[np.uint32], moves: Moves, centres: Floats) -> None:
        (k, columns), size = centres.shape, len(moves.labels)
        self.points, self.frame, self.words, self.moves, self.fresh = points, frame, words, moves, True
        self.tasks = spans(len(words), sweep_cycles(k, words.shape[1]), BLOCK)
        # The bounds may take three quarters of the input's size, and ten bytes a row.
        panels, most = -(-k // PANEL), (3 * columns * points.values.itemsize // 4 + 10) // 4
        span = max(-(-_GROUP_WORDS // (words.shape[1] + 4)), -(-panels // most))
        count = -(-panels // span)
        if count < _FEWEST_GROUPS or size < 4 * BLOCK:
            self.groups, self.panels = None, empty_panels(np.arange(k), columns)
            self.margins, self.erosions = np.empty(size, np.float32), np.empty(k, np.float32)
            return
        order, homes = _order_nearby(centres, np.arange(k), span * PANEL), np.empty(k, np.uint32)
        homes[order] = np.arange(k) // (span * PANEL)
        lowers = aligned((size // LANES32, count, LANES32), np.float32)
        self.groups = Groups(span, homes, np.zeros(count, np.float32), np.empty(size, np.float32), lowers)
        self.panels = empty_panels(order, columns)

    def sweep(self, centres: Floats) -> int:
        """Label the rows. From the second sweep on, record the moves and return their number."""
        fresh, self.fresh = self.fresh, False
        shared = self.words, self.panels, self.frame.scale, lay_out(centres, self.frame, self.panels), self.moves
        if self.groups is None:
            return sum(
                run_spans(sweep_margins, self.tasks, self.points, 0, *shared, self.margins, self.erosions, fresh)
            )
        self.groups.drifts.fill(0)
        np.maximum.at(self.groups.drifts, self.groups.homes, self.panels.drifts)
        return sum(run_spans(sweep_groups, self.tasks, self.points, *shared, self.groups, fresh))


def _order_nearby(centres: Floats, numbers: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    """Order some centres so that each run of `size` lies close together, by halving along the widest direction."""
    if len(numbers) <= size:
        return numbers
    offsets = (centres[numbers] - centres[numbers].mean(axis=0)).astype(np.float32)
    along = offsets[:, 0] + 1e-30
    with np.errstate(all="ignore"):  # Any order is right, so overflow costs time at most.
        for _ in range(4):
            along = np.einsum("kd,d->k", offsets, np.einsum("kd,k->d", offsets, along / np.abs(along).max()))
    numbers, cut = numbers[np.argsort(along)], (-(-len(numbers) // size) // 2) * size
    return np.concatenate([_order_nearby(centres, part, size) for part in (numbers[:cut], numbers[cut:])])
