"""Each dense row's nearest centre, in one pass that keeps nothing."""

import numpy as np
from numpy.typing import NDArray

from leiju.backends.interface import Floats, NotFiniteError
from leiju.backends.local.bounds import sweep_cycles
from leiju.backends.local.lattice import STRETCH_WORDS
from leiju.kernels.assign.bytes import BATCH, centre_bytes, label_by_bytes, word_space
from leiju.kernels.assign.direct import MOST_COLUMNS, label_directly
from leiju.kernels.assign.margins import sweep_margins
from leiju.kernels.assign.moves import empty_moves
from leiju.kernels.assign.panels import empty_panels, lay_out
from leiju.kernels.lattice import Frame, encode_rows, frame_for, word_count
from leiju.kernels.memory import aligned
from leiju.kernels.points import Points, padded
from leiju.kernels.target import VNNI
from leiju.kernels.threads import parallel_map, run_spans, spans

_SCREEN_SETUP = 50_000  # In cycles.
_RUN = 4 * BATCH


def find_nearest(points: Points, centres: Floats) -> NDArray[np.int32]:
    """By whichever way is quickest. All give the same labels."""
    (rows, columns), k = points.values.shape, len(centres)
    labels = np.empty(padded(rows, _RUN), np.uint32)
    direct, screened = 3 + columns / 2 + k * (columns + 2) / 14, columns + sweep_cycles(k, word_count(columns))
    if columns <= MOST_COLUMNS and (direct - screened) * rows < _SCREEN_SETUP:
        if not all(run_spans(label_directly, spans(rows, direct, _RUN), points, centres, labels)):
            raise NotFiniteError
        return labels[:rows].view(np.int32)
    frame, tasks = frame_for(points), spans(rows, screened, _RUN)
    if VNNI and 128 <= columns <= 60_000 and k >= max(128, 2**16 / columns) and rows >= 256:
        tasks = _label_by_bytes(points, frame, centres, tasks, labels)
    if tasks:
        _label_on_lattice(points, frame, centres, tasks, labels)
    return labels[:rows].view(np.int32)


def _label_by_bytes(
    points: Points, frame: Frame, centres: Floats, tasks: list[tuple[int, int]], labels: NDArray[np.uint32]
) -> list[tuple[int, int]]:
    """Return the spans that are left to do."""
    if (rounded := centre_bytes(centres, frame)) is None:
        return tasks

    def label(span: tuple[int, int]) -> tuple[int, int]:
        room = word_space(BATCH, centres.shape[1]), aligned((BATCH, len(rounded.starts)), np.float32)
        return label_by_bytes(*span, points, frame, rounded, *room, labels), span[1]

    return [(start // BATCH * BATCH, stop) for start, stop in parallel_map(label, tasks) if start < stop]


def _label_on_lattice(
    points: Points, frame: Frame, centres: Floats, tasks: list[tuple[int, int]], labels: NDArray[np.uint32]
) -> None:
    (k, columns), width = centres.shape, word_count(centres.shape[1])
    panels = empty_panels(np.arange(k), columns)
    error = lay_out(centres, frame, panels)

    def label(span: tuple[int, int]) -> None:
        size = padded(min(span[1] - span[0], STRETCH_WORDS // width + 1), _RUN)
        words, moves = np.empty((size, width), np.uint32), empty_moves(size)
        bounds = np.empty(size, np.float32), np.empty(k, np.float32)
        for start in range(*span, size):
            stop = min(start + size, span[1])
            if not encode_rows(start, stop, points, frame, words, start):
                raise NotFiniteError
            shared = words, panels, frame.scale, error, moves._replace(labels=labels[start:])
            sweep_margins(0, stop - start, points, start, *shared, *bounds, True)

    parallel_map(label, tasks)
