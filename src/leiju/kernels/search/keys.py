"""From distances back to keys."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.kernels.compiler import inline, kernel
from leiju.kernels.distances import Distance, finish
from leiju.kernels.memory import load_first, store_first
from leiju.kernels.tile_shape import WIDTH
from leiju.kernels.vectors import lane, reinterpret, splat, where

_TOP = 2.0**1020


@inline
def _greatest_keys(distance: Distance, divisor: float, wanted: Any) -> Any:
    """In each lane, the greatest finite key whose distance, over `divisor`, is at most the one wanted.

    Floats that are not negative rank as their bits, so it is found one bit at a time.
    """
    keys = reinterpret(wanted, np.int64) & 0
    for bit in range(62, -1, -1):
        trial = reinterpret(keys | (1 << bit), np.float64)
        keys = where((finish(distance, trial) / divisor <= wanted) & (trial < np.inf), keys | (1 << bit), keys)
    return reinterpret(keys, np.float64)


@kernel
def key_limit(distance: Distance, radius: float) -> float:
    """The greatest finite key whose distance is at most the radius."""
    return lane(_greatest_keys(distance, 1.0, splat(radius, 1)), 0)


@kernel
def find_keys(start: int, stop: int, distance: Distance, divisor: float, values: NDArray[np.float64]) -> None:
    """Replace each value by the greatest key whose distance, over `divisor`, does not exceed it.

    Values beyond every distance, as angles can be, get keys beyond every key, in their own order.
    """
    for at in range(start, stop, WIDTH):
        wanted = load_first(values, at, stop - at, WIDTH)
        found = where(wanted > 0.0, _greatest_keys(distance, divisor, wanted), 0.0)
        store_first(values, at, stop - at, where(found < _TOP, found, (wanted + 1.0) * _TOP))
