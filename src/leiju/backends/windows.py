"""Cutting sequences into windows that can be worked on side by side, and proving that the cuts changed nothing.

A chain forgets: forward values that start from any guess soon equal the true ones, and so do backward values. So a
window reads a margin on either side of the stretch that it counts. The first window's forward values are true. If the
next window enters with the values that it leaves with, those are true as well, and so on; likewise backwards.
"""

from typing import NamedTuple

import numpy as np

from leiju.kernels.chains.emissions import Numbers
from leiju.kernels.chains.scaled import LANES
from leiju.kernels.points import padded

_SHORTEST_STRETCH, _MARGINS_A_STRETCH = 512, 6


class Windows(NamedTuple):
    """A plan, in the layout of `leiju.kernels.chains.scaled.Pass`."""

    rows: Numbers
    bounds: Numbers
    steps: int
    """The most rows that a window reads."""
    guessed: Numbers
    """The windows that begin inside a sequence, unless they and the one before read all of it."""


def cut_windows(starts: Numbers, margin: int, parts: int) -> Windows:
    """Stretches of equal length. `starts` holds each sequence's first row, and then the number of rows."""
    count = int(starts[-1])
    groups = -(-count // (LANES * max(_SHORTEST_STRETCH, _MARGINS_A_STRETCH * margin)))
    groups = padded(groups, min(parts, 1 << (groups - 1).bit_length()))
    cuts = np.minimum(np.arange(groups * LANES + 1) * -(-count // (groups * LANES)), count)
    heads, tails = starts[starts.searchsorted(cuts, side="right") - 1], starts[starts.searchsorted(cuts)]
    firsts, stops = np.maximum(cuts - margin, heads), np.minimum(cuts + margin, tails)
    rows = np.array([firsts[:-1], cuts[:-1], cuts[1:], stops[1:]]).reshape(4, groups, LANES).transpose(1, 0, 2)
    guessed = np.flatnonzero((firsts > heads) | (stops < tails))
    return Windows(rows.copy(), np.arange(parts + 1) * groups // parts, int((stops[1:] - firsts[:-1]).max()), guessed)
