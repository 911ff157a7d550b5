"""From running sums to the next screen and the figures of a step, without visiting a column."""

from typing import NamedTuple

import numpy as np

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.sparse.rows import Floats
from leiju.kernels.sparse.sums import Totals
from leiju.kernels.sparse.sweep import Screen

ROUNDING = 2.0**-50
"""Eight roundings: more than one entry of a product, or one arrival in a sum, can add to the error."""

_LEAST_SCATTER, _LEAST_WEIGHT = 1e-3, 1e-4  # As shares of all that has arrived.


class Extent(NamedTuple):
    """The most entries in a row, and the greatest length of one."""

    entries: int
    length: float


class Stock(NamedTuple):
    """Unless it is `sound`, the figures cannot be trusted: a cluster is empty, or the sums cancel."""

    sound: bool
    shift: float
    cost: float
    reach: float
    error: float


@inline
def _find_erosions(drifts: Floats, rises: Floats, k: int) -> None:
    """A score moves by at most `|x| * drift + rise`; a margin loses its own centre's move and the worst other's."""
    largest = second = fall = 0.0
    for cluster in range(k):
        largest, second = max(largest, drifts[cluster]), max(second, min(largest, drifts[cluster]))
        fall = max(fall, -rises[cluster])
    for cluster in range(k):
        drifts[cluster] += second if drifts[cluster] == largest else largest
        rises[cluster] += fall


@kernel
def take_stock(
    totals: Totals, screen: Screen, extent: Extent, spherical: bool, seen: Floats, scatters: Floats
) -> Stock:
    """Turn the screen of the given centres into that of the next, in place, and write each cluster's scatter.

    `seen` holds each cluster's posts when stock was last taken. With no new post, its centre stays where it is.
    """
    k, shift, cost, scatter, bulk, reach, error = len(scatters), 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for cluster in range(k):
        weight, norm, peak = totals.weights[cluster], totals.norms[cluster], totals.peaks[cluster]
        arrived, given = totals.weights_in[cluster], 2 * screen.halves[cluster]
        directed = norm > _LEAST_WEIGHT**2 * arrived**2 or not spherical
        in_range = peak < 1e300 and arrived * extent.length > 1e-130
        if not (totals.counts[cluster] and weight > _LEAST_WEIGHT * arrived and directed and in_range):
            return Stock(False, 0.0, 0.0, 0.0, np.inf)
        factor = 1 / np.sqrt(norm) if spherical else 1 / weight
        square, longest = factor * norm * factor, factor * np.sqrt(peak)
        # Each post rounds a sum no longer than all that has arrived; scaling to unit length adds the norm's error.
        growth, roundings = factor * arrived, ROUNDING * (totals.posts[cluster] + extent.entries + 8)
        own_error = roundings * growth * extent.length * (longest if spherical else 1.0)
        step = drift = 0.0
        if totals.posts[cluster] != seen[cluster]:
            step = max(square - 2 * factor * totals.products[cluster] + given, 0.0)
            blur = 8 * growth * (own_error + screen.error) * (extent.length + longest + screen.reach)
            drift = np.sqrt(step + blur)
        shift += step
        cost += totals.squares[cluster] - 2 * totals.products[cluster] + weight * given
        own_bulk, scatters[cluster] = (
            totals.squares_in[cluster] + peak / weight,
            totals.squares[cluster] - norm / weight,
        )
        if scatters[cluster] <= roundings * own_bulk:
            scatters[cluster] = 0.0
        scatter, bulk, reach, error = (
            scatter + scatters[cluster],
            bulk + own_bulk,
            max(reach, longest),
            max(error, own_error),
        )
        screen.erosions[0, cluster], screen.erosions[1, cluster] = drift, 0.5 * (square - given)
        screen.factors[cluster], screen.halves[cluster] = factor, 0.5 * square
        totals.products[cluster], seen[cluster] = factor * norm, totals.posts[cluster]
    _find_erosions(screen.erosions[0], screen.erosions[1], k)
    return Stock(scatter > _LEAST_SCATTER * bulk, shift, cost, reach, error)
