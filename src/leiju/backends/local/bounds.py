"""Labels kept up to date as the centres move, with whichever kind of bound suits their number."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats
from leiju.backends.local.lattice import Lattice, Words, points_from
from leiju.kernels.assign.groups import Groups, sweep_groups
from leiju.kernels.assign.margins import sweep_margins
from leiju.kernels.assign.moves import Moves, empty_moves
from leiju.kernels.assign.panels import PANEL, empty_panels, lay_out
from leiju.kernels.assign.sums import Sums, count_rows, post_moves
from leiju.kernels.memory import aligned
from leiju.kernels.points import BLOCK, Points
from leiju.kernels.target import LANES32
from leiju.kernels.threads import SHORTEST_TASK, parallel_map, spans, thread_count

_GROUP_WORDS = 32  # A group must take this many steps of the tile to score, or its bound costs more than it saves.
_FEWEST_GROUPS = 3
_CENTRE_COPIES = 12  # The sums, the panels, and what the Lloyd driver and refinement hold at once.


def sweep_cycles(k: int, words: int) -> float:
    """The rough cost of scoring one row against all centres."""
    return 5 + (k // PANEL + 1) * (words + 4)


class Bounds:
    """A `Sweeper`: the rows on the lattice, and what is known of their distances to centres that move."""

    def __init__(self, points: Points, lattice: Lattice) -> None:
        self.points, self.lattice, self.size = points, lattice, len(points.values)
        self.moves, self.k = empty_moves(self.size), 0

    def sweep(self, centres: Floats, sums: Sums, fresh: bool) -> int:
        resized = len(centres) != self.k
        if resized:
            self._arrange(centres)
        frame, groups = self.lattice.frame, self.groups
        screen = self.panels, frame.scale, lay_out(centres, frame, self.panels)

        def given(first: int, words: Words) -> tuple[Any, ...]:
            points, moves = points_from(self.points, first), _moves_from(self.moves, first)
            if groups is None:
                return points, 0, words, *screen, moves, self.margins[0][first:], self.margins[1], fresh
            rest = groups._replace(uppers=groups.uppers[first:], lowers=groups.lowers[first // LANES32 :])
            return points, words, *screen, moves, rest, resized

        if groups is not None:
            groups.drifts.fill(0)
            np.maximum.at(groups.drifts, groups.homes, self.panels.drifts)
        moves = sum(self.lattice.run(sweep_margins if groups is None else sweep_groups, self.tasks, given))
        return self._post(post_moves, sums, moves) if moves and not fresh else 0

    def count(self, sums: Sums) -> int:
        return self._post(count_rows, sums, self.size)

    def _post(self, post: Callable[..., int], sums: Sums, posts: int) -> int:
        """Threads share out the parts, and also the clusters if parts are too few. Neither changes a sum."""
        rows, shared, cycles = self.size, (self.points, self.moves, sums), posts * (40 + sums.anchors.shape[1])
        if cycles < 2 * SHORTEST_TASK:
            return post(0, rows, 0, self.k, *shared)
        runs = spans(rows, cycles / rows, sums.part_rows)
        cuts = min(self.k, -(-thread_count() // len(runs)))
        tasks = [(*run, self.k * cut // cuts, self.k * (cut + 1) // cuts) for run in runs for cut in range(cuts)]
        return sum(parallel_map(lambda task: post(*task, *shared), tasks))

    def labels(self) -> NDArray[np.int32]:
        return self.moves.labels[: self.size].astype(np.int32)

    def _arrange(self, centres: Floats) -> None:
        """Start again with bounds that say nothing."""
        (k, columns), size, width = centres.shape, len(self.moves.labels), self.lattice.width
        self.groups: Groups | None = None
        self.margins: tuple[NDArray[np.float32], ...] = ()
        self.tasks = spans(self.size, sweep_cycles(k, width), BLOCK)
        # The bounds may take three quarters of the input's size, and ten bytes a row.
        panels, most = -(-k // PANEL), (3 * columns * self.points.values.itemsize // 4 + 10) // 4
        span = max(-(-_GROUP_WORDS // (width + 4)), -(-panels // most))
        count, order = -(-panels // span), np.arange(k)
        grouped = count >= _FEWEST_GROUPS and size >= 4 * BLOCK
        # A row also has its label, move, upper bound, two copies of the result and a share of the sums' parts.
        self.lattice.make_room(size * (24 + 4 * count * grouped) + _CENTRE_COPIES * centres.nbytes + 2**21)
        if not grouped:
            self.margins = np.zeros(size, np.float32), np.zeros(max(k, self.k), np.float32)
        else:
            order, homes = _order_nearby(centres, order, span * PANEL), np.empty(k, np.uint32)
            homes[order] = np.arange(k) // (span * PANEL)
            lowers = aligned((size // LANES32, count, LANES32), np.float32, np.empty)
            self.groups = Groups(span, homes, np.zeros(count, np.float32), np.empty(size, np.float32), lowers)
        self.k, self.panels = k, empty_panels(order, columns)


def _moves_from(moves: Moves, first: int) -> Moves:
    if not first:
        return moves
    return Moves(moves.labels[first:], moves.counts[first // BLOCK :], moves.places[first:], moves.sources[first:])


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
