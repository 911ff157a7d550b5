"""Rows packed into panels once and for all, for work that meets them again and again with only a few others."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import kernel
from leiju.kernels.distances import Distance, add, begin, finish, settle
from leiju.kernels.memory import aligned, load, load_one, read_only, store, store_first
from leiju.kernels.threads import run_spans, spans
from leiju.kernels.tile_shape import WIDTH
from leiju.kernels.vectors import convert, splat


@kernel
def _pack_panels(start: int, stop: int, rows: NDArray[Any], panels: NDArray[Any]) -> None:
    width = panels.shape[2]
    for panel in range(start, stop):
        for column in range(rows.shape[1]):
            for place in range(width):
                store(
                    panels, (panel, column, place), load(rows, (min(panel * width + place, len(rows) - 1), column), 1)
                )


def in_panels(rows: NDArray[Any], width: int = WIDTH) -> NDArray[Any]:
    """C-ordered rows by (panel, column, row in the panel). The last row is repeated to fill the last panel."""
    panels = aligned((-(-len(rows) // width), rows.shape[1], width), rows.dtype)
    run_spans(_pack_panels, spans(len(panels), 3 * panels[0].size), read_only(rows), panels)
    return panels


@kernel
def write_packed_distances(start: int, stop: int, distance: Distance, panels: Any, others: Any, out: Any) -> None:
    """Set `out[i, j]` to the distance from packed row j to `others[i]`. It has the same bits as in the tile walk."""
    for panel in range(start, stop):
        for i in range(len(others)):
            total = begin(distance, splat(0.0, WIDTH))
            for column in range(others.shape[1]):
                values = convert(load(panels, (panel, column, 0), WIDTH), np.float64)
                total = add(distance, total, values, splat(np.float64(load_one(others, (i, column))), WIDTH), column)
            store_first(
                out, (i, panel * WIDTH), out.shape[1] - panel * WIDTH, finish(distance, settle(distance, total))
            )
